"""From the lines that a tag explains to the whole time for which the user wore it."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mlcore.alignment.codes import AGREE_M
from mlcore.alignment.findings import Unlinked, Wearing
from mlcore.alignment.lines import Lines
from mlcore.alignment.matching import Match, SessionMatches
from mlcore.alignment.stops import SAME_PLACE_M, Stops
from mlcore.alignment.votes import SLACK_S

SILENT_S, REST_S, HANDLING_S = 300.0, 600.0, 45.0
RACK_CELL_M, RACK_SHARE, MIN_RACK_RESTS = 4.0, 0.3, 3
LONGEST_UNCONFIRMED_S, MARGIN_S = 8 * 3600.0, 600.0
SWAP_SLACK_S = 120.0
SURE_SCORE, SURE_MARGIN = 5.0, 8.0  # the former is above what any match needs
MIN_SHARE, MIN_SHARE_OF_USUAL, LATE_STOPS = 0.35, 0.65, 6
MIN_HANDED_IN_SHARE = 0.75
ENOUGH_LINES = 30


@dataclass
class _Link:
    """`first_s` and `last_s` are the times of the first and the last line that the tag explains."""

    user: int
    match: Match
    first_s: float
    last_s: float
    start_s: float
    end_s: float
    sure: bool


class _Spells:
    """A tag may change hands wherever it is silent, rests, or is at a place where tags mostly rest: a rack."""

    def __init__(self, stops: Stops) -> None:
        self._stops = stops
        tag, first_s, last_s = stops.heard.T
        begins = np.r_[True, (np.diff(tag) != 0) | (first_s[1:] - last_s[:-1] > SILENT_S)]
        self._heard = np.c_[tag[begins], first_s[begins], last_s[np.roll(begins, -1)]]
        rests = stops.end_s - stops.start_s > REST_S
        at_edge = rests.copy()
        for edge_s in self._heard[:, 1:].T:
            stop = stops.during(self._heard[:, 0].astype(int), edge_s, 5)
            at_edge[stop[stop >= 0]] = True
        cell = np.unique(np.round(stops.at_m / RACK_CELL_M), return_inverse=True)[1]
        edges = np.bincount(cell, at_edge)
        self._put_down = np.flatnonzero(
            rests | ((edges >= MIN_RACK_RESTS) & (edges > RACK_SHARE * np.bincount(cell)))[cell]
        )
        self._put_down_tag = stops.tag[self._put_down]

    def around(self, tag: int, first_s: float, last_s: float) -> tuple[float, float]:
        """From when the tag was last taken up before that time until it was next put down."""
        heard = self._heard[slice(*np.searchsorted(self._heard[:, 0], [tag, tag + 1]))]
        stop = self._put_down[slice(*np.searchsorted(self._put_down_tag, [tag, tag + 1]))]
        starts_s, ends_s = self._stops.start_s[stop], self._stops.end_s[stop]
        taken_s = np.r_[heard[:, 1], np.maximum(starts_s, ends_s - HANDLING_S)]
        left_s = np.r_[heard[:, 2], np.minimum(ends_s, starts_s + HANDLING_S)]
        start_s = taken_s[taken_s <= first_s + 5].max(initial=-np.inf)
        end_s = left_s[left_s >= last_s - 5].min(initial=np.inf)
        return (
            min(start_s, first_s) if first_s - start_s < LONGEST_UNCONFIRMED_S else first_s - MARGIN_S,
            max(end_s, last_s) if end_s - last_s < LONGEST_UNCONFIRMED_S else last_s + MARGIN_S,
        )


def find_wearings(
    lines: Lines,
    t_s: np.ndarray,
    sessions: list[SessionMatches],
    expected_m: np.ndarray,
    stops: Stops,
    min_score: float,
) -> tuple[list[Wearing], list[Unlinked]]:
    """`t_s` and `expected_m` are each line's time and the place of its bin."""
    spells, is_judged = _Spells(stops), lines.is_visit & ~np.isnan(expected_m)

    def link_of(match: Match) -> _Link:
        first_s, last_s = t_s[match.explains].min() + lines.blur_s, t_s[match.explains].max() - lines.blur_s
        sure = match.score >= min_score + SURE_SCORE and match.margin >= SURE_MARGIN
        user = int(lines.user[match.explains[0]])
        return _Link(user, match, first_s, last_s, *spells.around(match.tag, first_s, last_s), sure)

    by_session = [[link_of(match) for match in session.matches] for session in sessions]
    kept = {id(link) for link in _one_wearer_at_a_time([link for links in by_session for link in links], stops)}
    by_session = [[link for link in own if id(link) in kept] for own in by_session]
    one_person = [
        not session.interleaved and _settle_swaps(own, stops) for session, own in zip(sessions, by_session, strict=True)
    ]
    shares = [
        [_visited_share(link, lines, session.lines[is_judged[session.lines]], t_s, expected_m, stops) for link in own]
        for session, own in zip(sessions, by_session, strict=True)
    ]
    # A tag that misses far more bins than others do shares the login with someone who has no tag.
    usual_share = float(np.quantile([share for own in shares for share, _ in own] or [0], 0.75))
    min_share = max(MIN_HANDED_IN_SHARE if lines.by_hand_ins else MIN_SHARE, MIN_SHARE_OF_USUAL * usual_share)

    links, unlinked = [], []
    for session, own, alone, own_shares in zip(sessions, by_session, one_person, shares, strict=True):
        shared = not alone or any(share + error < min_share for share, error in own_shares)
        if own and not shared:
            links += own
            continue
        reason = "too few lines" if len(session.lines) < ENOUGH_LINES else "no tag fits"
        user, times_s = lines.users[lines.user[session.lines[0]]], t_s[session.lines]
        start_s, end_s = float(times_s.min()), float(times_s.max())
        unlinked.append(Unlinked(user, start_s, end_s, len(times_s), "shared login" if shared else reason))

    links.sort(key=lambda link: (link.user, link.first_s))
    for earlier, later in pairwise(links):
        if earlier.user == later.user and earlier.end_s > later.start_s:
            _cut(earlier, later, (earlier.end_s + later.start_s) / 2)
    return [_wearing(link, lines, t_s, stops) for link in links if link.end_s > link.start_s], unlinked


def _visited_share(
    link: _Link, lines: Lines, judged: np.ndarray, t_s: np.ndarray, expected_m: np.ndarray, stops: Stops
) -> tuple[float, float]:
    """Of those lines in the link's time, the share beyond chance whose bin the tag had just been to, and its error."""
    judged = judged[(t_s[judged] >= link.start_s) & (t_s[judged] <= link.end_s)]
    if lines.by_hand_ins:
        jobs = max(len(judged), len(link.match.explains))
        return len(link.match.explains) / jobs, 0.0
    stop = (stops.latest(link.match.tag, t_s[judged] + SLACK_S + lines.blur_s)[:, None] - np.arange(LATE_STOPS)).clip(0)
    stood_m = np.where(stops.tag[stop] == link.match.tag, stops.at_m[stop], np.nan)
    visited, by_chance = (
        (np.abs(stood_m - bins_m[:, None]) < AGREE_M).any(1).sum()
        for bins_m in (expected_m[judged], np.roll(expected_m[judged], len(judged) // 2))
    )
    telling = max(len(judged) - by_chance, 1)
    return float((visited - by_chance) / telling), float(0.5 / np.sqrt(telling))


def _wearing(link: _Link, lines: Lines, t_s: np.ndarray, stops: Stops) -> Wearing:
    own_s = t_s[slice(*np.searchsorted(lines.user, [link.user, link.user + 1]))]
    explained = int(lines.stands_for[link.match.explains].sum())
    count = max(int(((own_s >= link.start_s) & (own_s <= link.end_s)).sum()), explained)
    return Wearing(
        user=lines.users[link.user],
        tag=stops.tags[link.match.tag],
        start_s=float(link.start_s),
        end_s=float(link.end_s),
        lines=count,
        explained=explained,
        runner_up=round(link.match.runner_up * explained / len(link.match.explains)),
        sure=bool(link.sure),
    )


def _one_wearer_at_a_time(links: list[_Link], stops: Stops) -> list[_Link]:
    """Of two users on one tag at once the likelier stays. Those who follow each other part at its longest stop."""
    by_tag: dict[int, list[_Link]] = {}
    for link in sorted(links, key=lambda each: -each.match.score):
        kept = by_tag.setdefault(link.match.tag, [])
        rivals = [each for each in kept if each.first_s < link.last_s and link.first_s < each.last_s]
        for rival in rivals:
            rival.sure = rival.sure and (rival.user == link.user or rival.match.score > 3 * link.match.score)
        if not rivals:
            kept.append(link)
    for tag, kept in by_tag.items():
        for earlier, later in pairwise(sorted(kept, key=lambda each: each.first_s)):
            if earlier.end_s > later.start_s:
                between = _stops_between(stops, tag, earlier.last_s, later.first_s)
                middles_s = np.r_[stops.start_s[between] + stops.end_s[between], earlier.last_s + later.first_s] / 2
                _cut(earlier, later, middles_s[np.r_[stops.end_s[between] - stops.start_s[between], 0].argmax()])
    return [link for kept in by_tag.values() for link in kept]


def _settle_swaps(links: list[_Link], stops: Stops) -> bool:
    """Parts a session's links where the tags were swapped. False if they are rather those of several people.

    At a swap one tag is put down and the other taken up, or else the two meet.
    """
    returns = len({link.match.tag for link in links}) < len(links)
    for earlier, later in pairwise(links):
        if earlier.end_s <= later.first_s + SWAP_SLACK_S and later.start_s >= earlier.last_s - SWAP_SLACK_S:
            if earlier.end_s > later.start_s:
                _cut(earlier, later, (earlier.end_s + later.start_s) / 2)
        elif not returns and (met_s := _meeting_s(earlier, later, stops)) is not None:
            _cut(earlier, later, met_s)
        else:
            return False
    return True


def _meeting_s(earlier: _Link, later: _Link, stops: Stops) -> float | None:
    """The middle of the longest time for which the two tags stood together between the two links' lines."""
    one, other = (_stops_between(stops, link.match.tag, earlier.last_s, later.first_s) for link in (earlier, later))
    since_s = np.maximum.outer(stops.start_s[one], stops.start_s[other])
    until_s = np.minimum.outer(stops.end_s[one], stops.end_s[other])
    together_s = np.where(np.abs(stops.at_m[one, None] - stops.at_m[other]) < SAME_PLACE_M, until_s - since_s, 0)
    return float((since_s + until_s).flat[together_s.argmax()] / 2) if together_s.max(initial=0) > 0 else None


def _stops_between(stops: Stops, tag: int, start_s: float, end_s: float) -> np.ndarray:
    first, last = stops.latest(tag, np.array([start_s, end_s]))
    return np.arange(first if first >= 0 else np.searchsorted(stops.tag, tag), last + 1)


def _cut(earlier: _Link, later: _Link, at_s: float) -> None:
    at_s = min(max(at_s, earlier.last_s), later.first_s)
    earlier.end_s, later.start_s = min(earlier.end_s, at_s), max(later.start_s, at_s)
