"""All steps of alignment in their order."""

from collections.abc import Iterable

import numpy as np

from mlcore.alignment.bins import bin_places
from mlcore.alignment.clock import exact_clock, find_visits
from mlcore.alignment.codes import CodeNeighbours
from mlcore.alignment.drop_offs import find_drop_offs
from mlcore.alignment.findings import Alignment
from mlcore.alignment.frames import LocationMap, fit_frames
from mlcore.alignment.inputs import Confirmations, TagTrace
from mlcore.alignment.lines import Lines, lines_of
from mlcore.alignment.matching import Matcher, SessionMatches
from mlcore.alignment.network import find_aisles
from mlcore.alignment.places import Votes
from mlcore.alignment.stops import METRES_PER_UNIT, Stops, find_movements
from mlcore.alignment.timing import MAX_OFFSET_S, MIN_BURSTS, Offsets, Timing, choose_offsets
from mlcore.alignment.wearers import find_wearings

MIN_LINES = 20
EXPLAINED_SCORE = 2.0
MAX_ROUNDS, SETTLED_SHARE = 4, 0.01
TOO_FEW_LINES = (
    f"It takes at least {MIN_LINES} lines that were confirmed one by one, with a user, a time and a location."
)
WHOLE_MINUTES = "The confirmations have only whole minutes, which is too coarse to match them with the tags' stops."
NO_STOPS = "The traces show nobody who stops anywhere."
OTHER_DAYS = "The traces and the jobs are from different days."
NO_CLOCK = (
    "The confirmations fit no tag's stops at any clock offset, so the traces and the jobs do not belong together."
)
NO_PLACES = (
    "No user's bins fit one tag's stops: the traces and the jobs do not belong together, or all logins are shared."
)


def align(
    traces: Iterable[TagTrace],
    confirmations: Confirmations,
    location_map: LocationMap | None = None,
    *,
    unit: str | None = None,
) -> Alignment:
    """Works out a site from its traces and its WMS. Without a `unit` of the traces, the walking pace tells it.

    Times alone give the clock and a first guess at the wearers. These give the bins' places, and the places then decide
    who wore which tag. Nothing is reported unless the places bear it out.
    """
    lines = lines_of(confirmations)
    count = len(lines.wms_s)
    if count >= MIN_LINES and not (lines.wms_s % 60).any():
        return Alignment(count, reason=WHOLE_MINUTES)
    if lines.is_visit.sum() < MIN_LINES:
        return Alignment(count, reason=TOO_FEW_LINES)
    movements = find_movements(traces, unit)
    stops, floors = movements.stops, movements.floors
    if not len(stops.tag):
        return Alignment(count, reason=NO_STOPS)
    if not any(
        len(stops.tags_heard(*(lines.wms_s[each[[0, -1]]] + [-MAX_OFFSET_S, MAX_OFFSET_S]))) for each in lines.sessions
    ):
        return Alignment(count, reason=OTHER_DAYS)
    timing = Timing(stops)
    if (rough := timing.rough_offsets(lines)) is None:
        return Alignment(count, reason=NO_CLOCK)

    codes, matcher = CodeNeighbours(lines.codes), Matcher(stops)
    t_s = rough.on_tags_clock(lines.wms_s)
    tag, expected_m = _settle_tags(lines, t_s, _tags_by_timing(lines, t_s, timing), stops, codes, matcher)
    if len(rough.offset_s) > 1:
        rough = _changes_by_place(lines, rough, expected_m, matcher)
        t_s = rough.on_tags_clock(lines.wms_s)
        tag, expected_m = _settle_tags(lines, t_s, tag, stops, codes, matcher)
    if (clock := exact_clock(lines, rough, find_visits(lines, t_s, tag, expected_m, stops), tag >= 0)) is None:
        return Alignment(count, reason=NO_PLACES)
    t_s = clock.on_tags_clock(lines.wms_s)
    expected_m = Votes(lines, t_s, tag, stops, codes).expected_m()
    sessions = matcher.match(lines, t_s, expected_m)
    wearings, unlinked = find_wearings(lines, t_s, sessions, expected_m, stops, matcher.min_score)
    if not any(each.sure for each in wearings):
        return Alignment(count, reason=NO_PLACES)

    tag = _tags_of(sessions, lines)
    places = Votes(lines, t_s, tag, stops, codes).places()
    aisles = find_aisles(movements)
    bins = bin_places(lines, places, floors, aisles)
    metres_per_unit = METRES_PER_UNIT[movements.unit]
    return Alignment(
        lines=count,
        explained=sum(period.explained for period in clock.periods),
        unit=movements.unit,
        metres_per_unit=metres_per_unit,
        clock=clock,
        wearings=wearings,
        unlinked=unlinked,
        bins=bins,
        drop_offs=find_drop_offs(lines, t_s, tag, places.at_m, stops, floors),
        aisles=aisles,
        frames=fit_frames(bins, aisles, location_map or {}, metres_per_unit),
    )


def _tags_by_timing(lines: Lines, t_s: np.ndarray, timing: Timing) -> np.ndarray:
    """A first guess for each line, or -1."""
    tag = np.full(len(t_s), -1)
    for session in lines.sessions:
        bursts = session[lines.begins_burst[session]]
        if len(bursts) >= MIN_BURSTS and (match := timing.best_match(t_s[bursts])):
            tag[bursts[match[1]]] = match[0]
    return tag


def _settle_tags(
    lines: Lines, t_s: np.ndarray, guessed: np.ndarray, stops: Stops, codes: CodeNeighbours, matcher: Matcher
) -> tuple[np.ndarray, np.ndarray]:
    """Places from tags and tags from places, in turn. Gives each line's tag, and where its bin is expected."""
    tag = matched = guessed
    for _ in range(MAX_ROUNDS):
        expected_m = Votes(lines, t_s, tag, stops, codes).expected_m()
        before, matched = matched, _tags_of(matcher.match(lines, t_s, expected_m), lines)
        if (matched != before).mean() < SETTLED_SHARE:
            break
        tag = np.where(matched >= 0, matched, guessed)
    return matched, expected_m


def _changes_by_place(lines: Lines, rough: Offsets, expected_m: np.ndarray, matcher: Matcher) -> Offsets:
    """Places tell far more surely than times when each of the offsets holds."""
    offsets_s = np.unique(rough.offset_s)
    scores = np.zeros((len(offsets_s), len(lines.wms_s)))
    for row, offset_s in zip(scores, offsets_s, strict=True):
        for session in matcher.match(lines, lines.wms_s - offset_s, expected_m):
            for match in session.matches:
                row[match.explains] = EXPLAINED_SCORE
    return choose_offsets(offsets_s, lines.wms_s, scores)


def _tags_of(sessions: list[SessionMatches], lines: Lines) -> np.ndarray:
    tag = np.full(len(lines.wms_s), -1)
    for session in sessions:
        tag[session.lines] = session.tag
    return tag
