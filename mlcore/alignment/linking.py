"""The clock and the wearers, which are found together: from lines confirmed at their bins, or from jobs handed in."""

from dataclasses import dataclass, replace

import numpy as np

from mlcore.alignment.clock import exact_clock, find_visits
from mlcore.alignment.clock_changes import Offsets, add_summer_time, choose_offsets
from mlcore.alignment.codes import CodeNeighbours
from mlcore.alignment.drop_offs import common_places
from mlcore.alignment.findings import Clock, Unlinked, Wearing
from mlcore.alignment.lines import Lines
from mlcore.alignment.locating import cross_located_m
from mlcore.alignment.matching import Matcher, SessionMatches
from mlcore.alignment.stops import SAME_PLACE_M, Stops
from mlcore.alignment.timing import MIN_BURSTS, Timing, timing_for
from mlcore.alignment.votes import SLACK_S, Votes
from mlcore.alignment.wearers import find_wearings
from mlcore.runs import members

MAX_ROUNDS, SETTLED_SHARE = 4, 0.01
MIN_DROP_OFF_SHARE = 0.06
NO_CLOCK = (
    "The confirmations fit no tag's stops at any clock offset, so the traces and the jobs do not belong together."
)
NO_PLACES = (
    "No user's bins fit one tag's stops: the traces and the jobs do not belong together, or all logins are shared."
)


class NoFit(Exception):
    """Its message says why, to the user."""


@dataclass(frozen=True)
class Links:
    """`t_s` has each line's likeliest time on the tags' clock, and `tag` its tag, or -1."""

    clock: Clock
    t_s: np.ndarray
    wearings: list[Wearing]
    unlinked: list[Unlinked]
    tag: np.ndarray


def link_by_picks(lines: Lines, stops: Stops, codes: CodeNeighbours) -> Links:
    """Times give the clock and a first guess at the wearers. These give the bins' places, which decide the wearers."""
    rough, tag = _guess(lines, timing_for(lines, stops))
    matcher = Matcher(stops.widened(lines.blur_s))
    t_s = rough.on_tags_clock(lines.wms_s)
    tag, expected_m = _settle_tags(lines, t_s, tag, stops, codes, matcher)
    rough = _changes_by_place(lines, rough, expected_m, matcher)
    if (rough.on_tags_clock(lines.wms_s) != t_s).any():
        tag, expected_m = _settle_tags(lines, rough.on_tags_clock(lines.wms_s), tag, stops, codes, matcher)
    clock, t_s = _clock(lines, rough, tag, expected_m, stops)
    return _links(lines, clock, t_s, _expected_m(lines, t_s, tag, stops, codes), stops, matcher)


def link_by_hand_ins(lines: Lines, stops: Stops, codes: CodeNeighbours) -> Links:
    """For jobs that are confirmed as a whole at a drop-off. All drop-offs count as one bin that each job names."""
    lines = replace(lines, by_hand_ins=True)
    rough, tag = _guess(lines, timing_for(lines, stops))
    t_s = rough.on_tags_clock(lines.wms_s)
    guessed = np.flatnonzero(lines.is_visit & (tag >= 0))
    first, last = (stops.latest(tag[guessed], t_s[guessed] + by * (lines.blur_s + SLACK_S)) for by in (-1, 1))
    stop, job = members(np.where(first >= 0, first, last + 1), last + 1)
    drop_offs_m = [at_m for at_m, _ in common_places(job, stops.at_m[stop], MIN_DROP_OFF_SHARE * len(guessed))]
    if not drop_offs_m:
        raise NoFit(NO_PLACES)
    at_drop_off = np.any([np.abs(stops.at_m - each_m) < SAME_PLACE_M for each_m in drop_offs_m], axis=0)
    stops = replace(stops, at_m=np.where(at_drop_off, drop_offs_m[0], stops.at_m))
    expected_m, matcher = np.full(len(t_s), drop_offs_m[0]), Matcher(stops.widened(lines.blur_s))
    links = _link_jobs(lines, rough, expected_m, stops, matcher)
    # Those with many jobs show where the bins are, and the bins then tell whose the other jobs were, and when.
    bins_m = cross_located_m(lines, links.t_s, links.tag, stops, codes)
    return _link_jobs(lines, rough, expected_m, stops, Matcher(stops.widened(lines.blur_s), bins_m))


def _link_jobs(lines: Lines, rough: Offsets, expected_m: np.ndarray, stops: Stops, matcher: Matcher) -> Links:
    rough = _changes_by_place(lines, rough, expected_m, matcher)
    tag = _tags_of(matcher.match(lines, rough.on_tags_clock(lines.wms_s), expected_m), lines)
    clock, t_s = _clock(lines, rough, tag, expected_m, stops)
    # Among all offsets, a few jobs fit one by chance.
    if not any(period.sure for period in clock.periods):
        raise NoFit(NO_PLACES)
    return _links(lines, clock, t_s, expected_m, stops, matcher)


def _guess(lines: Lines, timing: Timing) -> tuple[Offsets, np.ndarray]:
    """By times alone, the clock and each line's tag, or -1."""
    if (rough := timing.rough_offsets(lines)) is None:
        raise NoFit(NO_CLOCK)
    t_s, tag = rough.on_tags_clock(lines.wms_s), np.full(len(lines.wms_s), -1)
    for session in lines.sessions:
        bursts = session[lines.is_timed[session]]
        if len(bursts) >= MIN_BURSTS and (match := timing.best_match(t_s[bursts])):
            tag[bursts[match[1]]] = match[0]
    return rough, tag


def _expected_m(lines: Lines, t_s: np.ndarray, tag: np.ndarray, stops: Stops, codes: CodeNeighbours) -> np.ndarray:
    if lines.blur_s:
        return cross_located_m(lines, t_s, tag, stops, codes)
    return Votes(lines, t_s, tag, stops, codes).expected_m()


def _settle_tags(
    lines: Lines, t_s: np.ndarray, guessed: np.ndarray, stops: Stops, codes: CodeNeighbours, matcher: Matcher
) -> tuple[np.ndarray, np.ndarray]:
    """Places from tags and tags from places, in turn. Gives each line's tag, and where its bin is expected."""
    tag = matched = guessed
    for _ in range(MAX_ROUNDS):
        expected_m = _expected_m(lines, t_s, tag, stops, codes)
        before, matched = matched, _tags_of(matcher.match(lines, t_s, expected_m), lines)
        if (matched != before)[lines.is_visit].mean() < SETTLED_SHARE:
            break
        tag = np.where(matched >= 0, matched, guessed)
    return matched, expected_m


def _changes_by_place(lines: Lines, rough: Offsets, expected_m: np.ndarray, matcher: Matcher) -> Offsets:
    """Places tell far more surely than times when each offset holds, and show summer time where times missed it."""
    offsets_s = rough.with_summer_time()
    scores = matcher.offset_scores(lines, offsets_s, expected_m)
    if not scores.any():
        return rough
    return add_summer_time(choose_offsets(offsets_s, lines.wms_s, scores), offsets_s, lines.wms_s, scores)


def _clock(
    lines: Lines, rough: Offsets, tag: np.ndarray, expected_m: np.ndarray, stops: Stops
) -> tuple[Clock, np.ndarray]:
    visits = find_visits(lines, rough.on_tags_clock(lines.wms_s), tag, expected_m, stops)
    clock, t_s = exact_clock(lines, rough, visits, tag >= 0)
    if not clock.periods:
        raise NoFit(NO_PLACES)
    return clock, t_s


def _links(
    lines: Lines, clock: Clock, t_s: np.ndarray, expected_m: np.ndarray, stops: Stops, matcher: Matcher
) -> Links:
    sessions = matcher.match(lines, t_s, expected_m)
    wearings, unlinked = find_wearings(lines, t_s, sessions, expected_m, stops, matcher.min_score)
    if not any(each.sure for each in wearings):
        raise NoFit(NO_PLACES)
    by_job = [replace(each, tag=each.tag_by_job) for each in sessions]
    tag, user_of, tag_of = _tags_of(by_job, lines), _indices(lines.users), _indices(stops.tags)
    for each in wearings:
        own = slice(*np.searchsorted(lines.user, [user_of[each.user], user_of[each.user] + 1]))
        tag[own][(t_s[own] >= each.start_s) & (t_s[own] <= each.end_s)] = tag_of[each.tag]
    return Links(clock, t_s, wearings, unlinked, tag)


def _indices(names: list[str]) -> dict[str, int]:
    return {name: index for index, name in enumerate(names)}


def _tags_of(sessions: list[SessionMatches], lines: Lines) -> np.ndarray:
    """The lines of a burst have the tag of its first."""
    tag = np.full(len(lines.wms_s), -1)
    for session in sessions:
        tag[session.lines] = session.tag
    return tag[lines.begins_burst][lines.burst]
