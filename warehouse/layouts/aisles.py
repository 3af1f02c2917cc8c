"""A floor's aisles through time: those of its files, each of which replaces the last, and those that were drawn."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from itertools import pairwise

import numpy as np
from django.core.exceptions import ValidationError
from numpy.typing import ArrayLike

from warehouse.floors.history import LayoutEdit, LayoutVersion, differences, versions_of
from warehouse.floors.models import LINE, Aisle, Floor, LayoutChange
from warehouse.floors.zones import MAX_COORDINATE_M
from warehouse.layouts.dating import editing, layout_changed, record_change, store_periods
from warehouse.periods import Period
from warehouse.sites.models import Site
from warehouse.validity import UNDATED, Validity

AISLES = LayoutChange.Kind.AISLES
MAX_CORNERS = 200
SNAP_M, MAX_SKEW = 1.0, 0.06  # a click is only so exact
FIRST_DRAWING = timedelta(days=1)  # a floor's first aisles are drawn one by one, and all of them explain the past

Rows = dict[tuple, tuple[int, bool]]  # for each line, its row's id and whether that removes it


@contextmanager
def changing_aisles(site: Site) -> Iterator[list[Period]]:
    """Settles the aisles' histories after the block. The list then has the periods in which they differ."""
    before, periods = _history(site), list[Period]()
    yield periods
    changes = site.layout_changes.filter(kind=AISLES).in_bulk()
    floors: dict[int, dict[LayoutChange, Rows]] = defaultdict(lambda: defaultdict(dict))
    rows = site.aisles.order_by("change_id", "id")
    for pk, floor, change, removed, *line in rows.values_list("pk", "floor", "change", "removed", *LINE):
        floors[floor][changes[change]][tuple(line)] = pk, removed
    store_periods(rows, (version for own in floors.values() for version in _versions(own)))
    periods += differences(before, _history(site))
    layout_changed(site, periods)


def _history(site: Site) -> list[tuple[Hashable, Period]]:
    return [(row[2:], Period(*row[:2])) for row in site.aisles.ever().values_list("since", "until", "floor", *LINE)]


def _versions(changes: dict[LayoutChange, Rows]) -> list[LayoutVersion]:
    """Of one floor, from its changes in order. A file also speaks of the lines that only other files list."""
    listed = {line for change, rows in changes.items() if change.upload_id for line in rows}
    statements: dict[tuple, list[LayoutEdit]] = defaultdict(list)
    first, last_file, last_lines = next(iter(changes)), None, None
    for change, rows in changes.items():
        statement = change.statement(0, None)._replace(succeeds_another=change != first, in_whole_file=True)
        if statement.from_file:
            if last_file and rows.keys() == last_lines and statement.validity in (UNDATED, last_file.validity):
                continue
            last_file, last_lines = statement, rows.keys()
            for line in listed - rows.keys():
                statements[line].append(statement)
        elif not last_file and change.made_at - first.made_at < FIRST_DRAWING:
            statement = statement._replace(succeeds_another=False)
        for line, (pk, removed) in rows.items():
            statements[line].append(statement._replace(id=pk, value=None if removed else True))
    return [version for own in statements.values() for version in versions_of(own)]


def add_aisles(site: Site, floor: str, corners: ArrayLike, one_way: bool, validity: Validity = UNDATED) -> list[Period]:
    """Adds one from each corner to the next. Returns the periods that this changes."""
    points = checked_corners(corners).tolist()
    if not (lines := [(*start, *end, one_way) for start, end in pairwise(points) if start != end]):
        raise ValidationError("An aisle needs two different points.")
    summary = "An aisle was drawn from {:g}, {:g} to {:g}, {:g}".format(*points[0], *points[-1])
    return _edit(site, floor, lines, summary, validity, removed=False)


def delete_aisle(aisle: Aisle, validity: Validity = UNDATED) -> list[Period]:
    """Returns the periods that this changes."""
    line = tuple(getattr(aisle, name) for name in LINE)
    summary = f"The aisle {str(aisle).lower()} was removed"
    return _edit(aisle.site, aisle.floor.code, [line], summary, validity, removed=True)


def _edit(site: Site, floor: str, lines: list[tuple], summary: str, validity: Validity, removed: bool) -> list[Period]:
    with editing(site, changing_aisles, AISLES, validity) as periods:
        record, _ = Floor.objects.get_or_create(site=site, code=floor)
        change = record_change(site, AISLES, summary, validity)
        Aisle.objects.bulk_create(
            Aisle(site=site, floor=record, change=change, removed=removed, **dict(zip(LINE, line, strict=True)))
            for line in lines
        )
    return periods


def snapped(points: ArrayLike, others: Sequence[Sequence[float]], typed: Collection[int] = ()) -> list[list[float]]:
    """Tidies clicks: a line nearly along an axis is made so, and a corner near another aisle is put on it.

    `typed` has the indexes of the points that were typed, which stay as they are.
    """
    import shapely

    ends = np.reshape([line[:4] for line in others], (-1, 2, 2))
    corners, lines = checked_corners(points), shapely.multilinestrings(shapely.linestrings(ends))
    for index, corner in enumerate(corners):
        if index in typed:
            continue
        if index:
            span = np.abs(corner - corners[index - 1])
            corner[:] = np.where(span < MAX_SKEW * span.max(), corners[index - 1], corner)
        if others and shapely.dwithin(point := shapely.Point(corner), lines, SNAP_M):
            corner[:] = shapely.shortest_line(point, lines).coords[1]
    return corners.tolist()


def checked_corners(corners: ArrayLike) -> np.ndarray:
    try:
        points = np.array(corners, float)
    except (TypeError, ValueError, OverflowError):
        points = np.zeros(0)
    if points.shape[1:] != (2,) or len(points) > MAX_CORNERS or not (np.abs(points) < MAX_COORDINATE_M).all():
        raise ValidationError(f"An aisle is 2 to {MAX_CORNERS} points, each an x and a y in metres.")
    return points.round(3)
