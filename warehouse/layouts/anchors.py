"""Anchor layouts through time, and what may be wrong with one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np
from django.db.models import Max

from warehouse.floors.models import Anchor
from warehouse.readers.anchors import AnchorRow
from warehouse.readers.problems import some_of
from warehouse.sites.models import Site
from warehouse.traces import activity

SAME_PLACE_M, MIN_BREADTH_M, MIN_WIDTH_M = 0.2, 0.5, 2.0
MAX_SCALE_RATIO = 8


def anchor_rows(site: Site) -> list[AnchorRow]:
    """Of every version. Of several uploads for one date, the latest counts."""
    anchors = Anchor.objects.filter(site=site).order_by()
    latest = set(anchors.values_list("floor", "since").annotate(Max("upload")))
    return [
        AnchorRow(each.floor.code, each.code, each.x_m, each.y_m, each.z_m, each.since)
        for each in anchors.select_related("floor")
        if (each.floor_id, each.since, each.upload_id) in latest
    ]


def warnings_about(site: Site, rows: Sequence[AnchorRow]) -> list[str]:
    layouts, floors = defaultdict(list), site.floor_ids()
    for row in dict.fromkeys(rows):
        layouts[row.floor, row.since].append(row)
    found = (
        f"Floor {floor}: {text}" if floor else text
        for (floor, _), own in layouts.items()
        for text in _warnings(own, activity.recent_places(site, [floors.get(floor, 0)]))
    )
    return list(dict.fromkeys(found))[:20]


def _warnings(anchors: Sequence[AnchorRow], tags_m: np.ndarray) -> Iterator[str]:
    from scipy.spatial import KDTree

    at_m = np.array([(each.x_m, each.y_m, each.z_m or 0) for each in anchors])
    near = KDTree(at_m).query(at_m, [2], distance_upper_bound=SAME_PLACE_M)[0][:, 0] < np.inf
    width_m = float(np.ptp(at_m[:, :2], axis=0).max())
    if len(anchors) < 3:
        yield "A position needs at least three anchors, and four to notice a bad one."
    elif width_m < MIN_WIDTH_M:
        yield f"The anchors lie within {width_m:.2f} m of each other. Check the unit."
    else:
        if near.any():
            yield f"These anchors share a place: {some_of([each.code for each in compress(anchors, near)])}."
        if np.sqrt(np.abs(np.linalg.eigvalsh(np.cov(at_m[:, :2].T, bias=True))[0])) < max(
            MIN_BREADTH_M / 2, width_m / 100
        ):
            yield "The anchors lie on one line, so they cannot tell which side of it a tag is on."
        roamed_m = (
            max(np.ptp(np.percentile(axis, [2, 98])) for axis in (tags_m.real, tags_m.imag)) if len(tags_m) > 100 else 0
        )
        if roamed_m > 5 and not 1 / MAX_SCALE_RATIO * 3 < width_m / roamed_m < MAX_SCALE_RATIO:
            yield f"The anchors span {width_m:,.0f} m, and the tags lately {roamed_m:,.0f} m. Check the unit."
