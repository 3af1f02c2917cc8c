"""A floor's aisles: those of its latest upload, and those that were drawn."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from django.core.exceptions import ValidationError
from django.db.models import OuterRef, Q, QuerySet

from warehouse.floors.changes import changing_layout
from warehouse.floors.models import Aisle, Floor
from warehouse.floors.zones import MAX_COORDINATE_M
from warehouse.sites.models import Site

ENDS = ("x1_m", "y1_m", "x2_m", "y2_m")
MAX_CORNERS = 200
SNAP_M, STRAIGHT = 1.0, 0.06  # a click is only so exact


def current_aisles(aisles: QuerySet[Aisle]) -> QuerySet[Aisle]:
    latest = Aisle.objects.filter(floor=OuterRef("floor")).exclude(upload=None).order_by("-upload_id")
    return aisles.filter(Q(upload=None) | Q(upload=latest.values("upload")[:1]))


def aisle_lines(floor_ids: Collection[int]) -> list[Any]:
    """Each has its two ends, and whether it is one-way."""
    return list(current_aisles(Aisle.objects.filter(floor__in=floor_ids)).values_list(*ENDS, "one_way"))


def add_aisles(site: Site, floor: str, corners: Any, one_way: bool) -> list[Aisle]:
    with changing_layout(site):
        record, _ = Floor.objects.get_or_create(site=site, code=floor)
        lines = [(*start, *end) for start, end in pairwise(_checked(corners).tolist()) if start != end]
        if not lines:
            raise ValidationError("An aisle needs two different points.")
        return Aisle.objects.bulk_create(
            Aisle(site=site, floor=record, one_way=one_way, **dict(zip(ENDS, each, strict=True))) for each in lines
        )


def as_meant(clicks: Any, others: Sequence[Sequence[float]]) -> list[list[float]]:
    """A line that is nearly along an axis is made so, and a corner near another aisle is put on it."""
    import shapely

    ends = np.reshape([line[:4] for line in others], (-1, 2, 2))
    corners, lines = _checked(clicks), shapely.multilinestrings(shapely.linestrings(ends))
    for index, corner in enumerate(corners):
        if index:
            span = np.abs(corner - corners[index - 1])
            corner[:] = np.where(span < STRAIGHT * span.max(), corners[index - 1], corner)
        if others and shapely.dwithin(point := shapely.Point(corner), lines, SNAP_M):
            corner[:] = shapely.shortest_line(point, lines).coords[1]
    return corners.tolist()


def _checked(corners: Any) -> np.ndarray:
    try:
        points = np.array(corners, float)
    except (TypeError, ValueError, OverflowError):
        points = np.zeros(0)
    if points.shape[1:] != (2,) or len(points) > MAX_CORNERS or not (np.abs(points) < MAX_COORDINATE_M).all():
        raise ValidationError(f"An aisle is 2 to {MAX_CORNERS} points, each an x and a y in metres.")
    return points.round(3)


def delete_aisle(aisle: Aisle) -> None:
    with changing_layout(aisle.site):
        aisle.delete()
