"""Floor plans and anchors that were entered in the traces' own coordinates follow the correction of their frame.

Like fixes, they stay as entered and are moved as they are read. So ranges are still solved with the anchors as
given, and undoing the correction puts everything back.
"""

import base64
from collections.abc import Collection, Iterable
from copy import copy
from typing import IO

import numpy as np
import shapely
from django.db.models import QuerySet

from warehouse.floors.models import Anchor, Floor, FloorPlan, with_twin
from warehouse.traces import activity
from warehouse.traces.frames import Similarity
from warehouse.traces.models import FrameCorrection, TraceBlock

CLEARLY_MORE, MOST = 0.1, 0.5  # of all places
AROUND_ANCHORS_M = 5.0
SVG_SIDE_PX = 4000


def covered_share(shape: shapely.Geometry, at_m: np.ndarray) -> float:
    shapely.prepare(shape)
    return float(shapely.intersects_xy(shape, at_m.real, at_m.imag).mean()) if len(at_m) else 0.0


def fits_unmoved(shape: shapely.Geometry, at_m: np.ndarray, move: Similarity, *, in_doubt: bool = False) -> bool:
    """Whether the shape covers clearly more of these places as they are than after the move.

    If it covers most of them either way, the answer is `in_doubt`.
    """
    unmoved, moved = covered_share(shape, at_m), covered_share(shape, move(at_m))
    return unmoved > moved if abs(unmoved - moved) > CLEARLY_MORE else in_doubt and unmoved > MOST


def correction_of(floor_ids: Collection[int]) -> Similarity:
    """The one in force, for a floor and its twin."""
    return Similarity.of(FrameCorrection.objects.filter(floor__in=floor_ids, is_drift=False).first())


class Followers:
    """Which of a floor's anchor layouts and plans follow this move of its traces, by the ids of their uploads.

    Each is judged once, when a correction first makes it matter.
    """

    def __init__(self, floor: Floor, move: Similarity) -> None:
        self._ids, self._site = with_twin(floor), floor.site
        self._anchors = Anchor.objects.filter(floor__in=self._ids)
        self._plans = FloorPlan.objects.filter(floor__in=self._ids)
        self.layouts: dict[int, bool] = {}
        self.plans: dict[int, bool] = {}
        recorded_m = activity.recent_places(floor.site, self._ids, recorded=True)
        for upload_id, follows in self._anchors.order_by().values_list("upload", "follows_traces").distinct():
            if follows is None:
                places = shapely.multipoints(list(self._anchors.filter(upload=upload_id).values_list("x_m", "y_m")))
                # Anchors belong to the positioning system, and usually have its coordinates.
                follows = fits_unmoved(places.convex_hull.buffer(AROUND_ANCHORS_M), recorded_m, move, in_doubt=True)
            self.layouts[upload_id] = follows
        for plan in self._plans:
            follows = self.layouts.get(plan.upload_id) if plan.follows_traces is None else plan.follows_traces
            if follows is None:
                ground = shapely.box(
                    plan.left_m, plan.bottom_m, plan.left_m + plan.width_m, plan.bottom_m + plan.depth_m
                )
                follows = fits_unmoved(ground, recorded_m, move, in_doubt=self._had_only_traces_to_go_by(plan))
            self.plans[plan.upload_id] = follows

    def _had_only_traces_to_go_by(self, plan: FloorPlan) -> bool:
        placed_at = plan.upload.imported_at
        traces = TraceBlock.objects.filter(floor__in=self._ids, upload__imported_at__lt=placed_at)
        aisles = self._site.aisles.filter(floor__in=self._ids, change__upload__imported_at__lt=placed_at)
        return traces.exists() and not aisles.exists()

    def save(self) -> None:
        for rows, judged in (self._anchors, self.layouts), (self._plans, self.plans):
            for upload_id, follows in judged.items():
                rows.filter(upload=upload_id, follows_traces=None).update(follows_traces=follows)


def latest_follows(judged: dict[int, bool]) -> bool | None:
    """None if the floor has no such upload."""
    return judged[max(judged)] if judged else None


def anchors_follow(stored: QuerySet[Anchor]) -> bool | None:
    """What holds for the latest of a floor's layouts, and so for an edit of it."""
    return stored.order_by("-upload_id").values_list("follows_traces", flat=True).first()


def anchors_on_map(anchors: Iterable[Anchor]) -> list[Anchor]:
    """Copies, which are not to be saved."""
    copies, moves = [copy(each) for each in anchors], dict[int, Similarity]()
    for anchor in copies:
        if anchor.follows_traces:
            if anchor.floor_id not in moves:
                moves[anchor.floor_id] = correction_of(with_twin(anchor.floor))
            anchor.x_m, anchor.y_m = moves[anchor.floor_id].point(anchor.x_m, anchor.y_m)
    return copies


def move_of(plan: FloorPlan) -> Similarity:
    return correction_of(with_twin(plan.floor)) if plan.follows_traces else Similarity()


def plan_on_map(plan: FloorPlan) -> FloorPlan:
    """The upright rectangle that its image fills there. It is not to be saved."""
    move = move_of(plan)
    return plan if move == Similarity() else FloorPlan.around(move(plan.corners_m))


def moved_image(plan: FloorPlan, image: IO[bytes]) -> str:
    """An SVG that fills `plan_on_map`. It holds the image unchanged, and leaves the turning to the browser."""
    corners_m = move_of(plan)(plan.corners_m)
    bounds = FloorPlan.around(corners_m)
    px_per_m = SVG_SIDE_PX / max(bounds.width_m, bounds.depth_m)
    # Pixels count from the upper left corner, and downwards.
    corners_px = (corners_m - complex(bounds.left_m, bounds.bottom_m + bounds.depth_m)).conj() * px_per_m
    lower_left, _, upper_left, upper_right = corners_px
    columns = upper_right - upper_left, lower_left - upper_left, upper_left
    matrix = " ".join(f"{each.real:.3f} {each.imag:.3f}" for each in columns)
    size = f"{bounds.width_m * px_per_m:.3f} {bounds.depth_m * px_per_m:.3f}"
    address = f"data:{plan.content_type};base64,{base64.b64encode(image.read()).decode()}"
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {size}">'
        f'<image width="1" height="1" preserveAspectRatio="none" transform="matrix({matrix})" href="{address}"/></svg>'
    )
