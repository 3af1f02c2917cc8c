"""All steps of alignment in their order."""

from collections.abc import Iterable
from contextlib import suppress

from mlcore.alignment.bins import bin_places
from mlcore.alignment.codes import CodeNeighbours
from mlcore.alignment.drop_offs import find_drop_offs
from mlcore.alignment.findings import Alignment
from mlcore.alignment.frames import LocationMap, fit_frames
from mlcore.alignment.inputs import Confirmations, TagTrace
from mlcore.alignment.lines import Lines, lines_of
from mlcore.alignment.linking import Links, NoFit, link_by_hand_ins, link_by_picks
from mlcore.alignment.locating import locate
from mlcore.alignment.network import find_aisles
from mlcore.alignment.stops import METRES_PER_UNIT, Stops, find_movements
from mlcore.alignment.timing import MAX_OFFSET_S

MIN_LINES, MOSTLY_BULK_SHARE = 20, 0.5
TOO_FEW_LINES = f"It takes at least {MIN_LINES} separate confirmations, with a user, a time and a location."
NO_STOPS = "The traces show nobody who stops anywhere."
OTHER_DAYS = "The traces and the jobs are from different days."


def align(
    traces: Iterable[TagTrace],
    confirmations: Confirmations,
    location_map: LocationMap | None = None,
    *,
    unit: str | None = None,
) -> Alignment:
    """Works out a site from its traces and its WMS. Without a `unit` of the traces, the walking pace tells it."""
    lines = lines_of(confirmations)
    count = len(lines.wms_s)
    if (lines.begins_burst & (lines.code >= 0)).sum() < MIN_LINES:
        return Alignment(count, reason=TOO_FEW_LINES)
    movements = find_movements(traces, unit)
    stops, floors = movements.stops, movements.floors
    if not len(stops.tag):
        return Alignment(count, reason=NO_STOPS)
    if not any(
        len(stops.tags_heard(*(lines.wms_s[each[[0, -1]]] + [-MAX_OFFSET_S, MAX_OFFSET_S]))) for each in lines.sessions
    ):
        return Alignment(count, reason=OTHER_DAYS)
    codes = CodeNeighbours(lines.codes)
    try:
        links = _best_links(lines, stops, codes)
    except NoFit as no_fit:
        return Alignment(count, reason=str(no_fit))

    places = locate(lines, links.t_s, links.tag, stops, codes)
    aisles = find_aisles(movements)
    bins = bin_places(lines, places, floors, aisles)
    metres_per_unit = METRES_PER_UNIT[movements.unit]
    return Alignment(
        lines=count,
        explained=sum(period.explained for period in links.clock.periods),
        unit=movements.unit,
        metres_per_unit=metres_per_unit,
        clock=links.clock,
        wearings=links.wearings,
        unlinked=links.unlinked,
        bins=bins,
        drop_offs=find_drop_offs(lines, links.t_s, links.tag, places, stops, floors),
        aisles=aisles,
        frames=fit_frames(bins, aisles, location_map or {}, metres_per_unit),
    )


def _best_links(lines: Lines, stops: Stops, codes: CodeNeighbours) -> Links:
    """Where most lines come in bulk, the rest may or may not be enough. They give the more exact clock if they are."""
    if lines.in_bulk.mean() < MOSTLY_BULK_SHARE:
        return link_by_picks(lines, stops, codes)
    found = []
    if lines.is_visit.sum() >= MIN_LINES:
        with suppress(NoFit):
            found.append(link_by_picks(lines, stops, codes))
    try:
        found.append(link_by_hand_ins(lines, stops, codes))
    except NoFit:
        if not found:
            raise
    return max(found, key=lambda links: sum(each.sure for each in links.wearings))
