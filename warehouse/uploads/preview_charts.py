"""A previewed file's points, on the floors and plans where an import would put them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from warehouse.floors.models import Anchor, Floor, are_twins, with_twin
from warehouse.layouts.charts import floor_figure
from warehouse.layouts.following import anchors_follow, correction_of
from warehouse.traces.frames import Similarity
from warehouse.uploads.anchors import floor_of_plan, plan_with
from warehouse.uploads.models import Upload
from warehouse.uploads.plans import as_address, reduced
from warehouse.uploads.previews import Preview
from warehouse.web.charts import ACCENT

FLOORS_DRAWN = 3


@dataclass(frozen=True)
class FloorChart:
    code: str
    figure: dict[str, Any]
    is_another_floor: bool  # than any that the site has


def floor_charts(upload: Upload, seen: Preview) -> list[FloorChart]:
    """Raises BadFile if the upload's floor plan cannot be placed."""
    floors, is_layout = {floor.code: floor for floor in upload.site.floors.all()}, upload.kind == Upload.Kind.ANCHORS
    twins = are_twins(floors, seen.floors, get_fixes=upload.kind == Upload.Kind.TRACES, get_anchors=is_layout)
    plans = {}
    if upload.plan and seen.floors:
        plans[floor_of_plan(seen.floors, str(seen.options.get("floor", "")))] = (
            plan_with(upload),
            as_address(reduced(upload.plan)[0]),
        )
    charts = []
    for code in sorted(seen.floors, key=lambda code: code not in plans)[:FLOORS_DRAWN]:
        xy_m = np.array([(each["x"], each["y"]) for each in seen.points if (each["floor"] or "") == code], float)
        floor = floors.get(code) or (next(iter(floors.values()), None) if twins else None)
        at_m = _move_for(upload, floor)(xy_m.reshape(-1, 2) @ [1, 1j]).round(3)
        x, y = at_m.real.tolist(), at_m.imag.tolist()
        marker = {"size": 8 if len(x) < 200 else 3, "color": ACCENT}
        trace = {"type": "scatter", "mode": "markers", "name": "This file", "marker": marker, "x": x, "y": y}
        figure = floor_figure(floor, [trace], np.c_[x, y], zones=True, alone=not twins, new_plan=plans.get(code))
        figure["layout"]["height"] = 420
        is_another_floor = bool(floors) and floor is None and upload.kind != Upload.Kind.LABELLED_PATHS
        charts.append(FloorChart(code, figure, is_another_floor))
    return charts


def _move_for(upload: Upload, floor: Floor | None) -> Similarity:
    """A file in the traces' own coordinates is shown where the correction of their frame will put it."""
    ids = with_twin(floor) if floor else []
    if upload.kind == Upload.Kind.ANCHORS and not upload.plan:
        follows = anchors_follow(Anchor.objects.filter(floor__in=ids))
    else:
        follows = upload.kind in (Upload.Kind.TRACES, Upload.Kind.LABELLED_PATHS)
    return correction_of(ids) if follows else Similarity()
