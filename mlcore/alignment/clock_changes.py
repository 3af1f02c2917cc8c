"""Which of several offsets of the WMS's clock holds when. Scores are logarithms of the odds against chance."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mlcore.alignment.lines import MINUTE_S
from mlcore.alignment.sequences import best_states, best_stretches
from mlcore.runs import equal_runs

SUMMER_TIME_S = 3600.0
CHANGE_COST = 25.0
SKIPPED_HOUR_S = SUMMER_TIME_S - MINUTE_S  # the shortest pause that going forward leaves in the stated times
# A pause of just an hour is itself evidence, enough for a doubt if the few lines beyond it fit nothing.
JUST_AN_HOUR_S, JUST_AN_HOUR_SCORE = 4500.0, 4.0
GOING_BACK_COST, SURE_SCORE = 6.0, 10.0


@dataclass(frozen=True)
class Offsets:
    """How far the WMS's clock is ahead, from each of the times on that clock. A `doubtful` one is only likelier."""

    since_s: np.ndarray
    offset_s: np.ndarray
    doubtful: np.ndarray

    def period_of(self, wms_s: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.since_s[1:], wms_s, "right")

    def on_tags_clock(self, wms_s: np.ndarray) -> np.ndarray:
        return wms_s - self.offset_s[self.period_of(wms_s)]

    def with_summer_time(self) -> np.ndarray:
        """These offsets, and those an hour to either side."""
        return np.unique(np.add.outer(self.offset_s, [-SUMMER_TIME_S, 0, SUMMER_TIME_S]))


class _Change(NamedTuple):
    score: float
    at_s: float
    by_s: float


def choose_offsets(offsets_s: np.ndarray, wms_s: np.ndarray, scores: np.ndarray) -> Offsets:
    """Given a row for each offset with how much each of those times favours it."""
    order = np.argsort(wms_s, kind="stable")
    scores, wms_s = scores[:, order], wms_s[order]
    runs = _convincing_runs(scores)
    rows, since_s = [runs[0][0]], [wms_s[0]]
    for (earlier, first, _), (later, _, end) in pairwise(runs):
        if earlier != later:
            both = slice(max(first, np.searchsorted(wms_s, since_s[-1]) - 1), end)
            rows.append(later)
            since_s.append(_change_s(wms_s[both], scores[earlier, both] - scores[later, both]))
    # When the clock goes back, an hour's times come twice, and the two offsets take turns in it.
    lasting = np.diff([-np.inf, *since_s[1:], np.inf]) > SUMMER_TIME_S
    return Offsets(np.array(since_s)[lasting], offsets_s[rows][lasting], np.zeros(lasting.sum(), bool))


def _convincing_runs(scores: np.ndarray) -> list[tuple[int, int, int]]:
    """The row, first column and end of each run that is worth a change, or else of the best one.

    A further row stands for times that no offset explains, lest they go to whichever has the most chance hits.
    """
    scores = np.r_[scores, np.zeros((1, scores.shape[1]))]
    chosen = best_states(scores, CHANGE_COST)
    runs = [(int(chosen[first]), first, end) for first, end in zip(*equal_runs(chosen), strict=True)]
    convincing = [(row, first, end) for row, first, end in runs if scores[row, first:end].sum() >= CHANGE_COST]
    return convincing or [(int(best_stretches(scores[:-1])[0].argmax()), 0, len(chosen))]


def _change_s(wms_s: np.ndarray, for_earlier: np.ndarray) -> float:
    """The likeliest pause for the change, given how much each line favours the earlier offset.

    Any pause that holds a skipped hour is as likely as a night, and the longest of equals is taken.
    """
    pauses_s = np.abs(np.diff(wms_s))
    evidence = np.cumsum(for_earlier)[:-1] + 2 * np.log(pauses_s.clip(1e-9, SKIPPED_HOUR_S))
    before = np.where(evidence >= evidence.max() - 1, pauses_s, -1).argmax()
    return float(wms_s[before : before + 2].mean())


def add_summer_time(chosen: Offsets, offsets_s: np.ndarray, wms_s: np.ndarray, scores: np.ndarray) -> Offsets:
    """Adds a change by an hour that has too few lines before or after it to be chosen otherwise."""
    order = np.argsort(wms_s, kind="stable")
    scores, wms_s = scores[:, order], wms_s[order]
    by_offset = defaultdict(lambda: np.zeros(len(wms_s)), zip(offsets_s, scores, strict=True))
    period, (first_s, last_s) = chosen.period_of(wms_s), chosen.offset_s[[0, -1]]
    first, last = np.flatnonzero(period == 0), np.flatnonzero(period == period[-1])[::-1]
    head, tail = (
        _change_near_edge(wms_s[own], *(by_offset[offset_s + by_s][own] for by_s in (0, forward_s, -forward_s)))
        for own, offset_s, forward_s in ((first, first_s, -SUMMER_TIME_S), (last, last_s, SUMMER_TIME_S))
    )
    periods = list(zip(chosen.since_s, chosen.offset_s, chosen.doubtful, strict=True))
    if head.score > max(tail.score, 0):
        periods[:1] = (wms_s[0], first_s - head.by_s, head.score < SURE_SCORE), (head.at_s, first_s, False)
    elif tail.score > 0:
        periods.append((tail.at_s, last_s + tail.by_s, tail.score < SURE_SCORE))
    return Offsets(*map(np.array, zip(*periods, strict=True)))


def _change_near_edge(wms_s: np.ndarray, unchanged: np.ndarray, forward: np.ndarray, back: np.ndarray) -> _Change:
    """The likeliest, given the times from the edge inwards, and the lines' scores if it went either way.

    Going forward leaves a pause of an hour. Few pauses are that long, so little evidence settles it.
    Going back mixes the lines of two hours, so the other offset is judged by the lines that are left unexplained.
    """
    found, judged = [_Change(0, 0, 0)], np.flatnonzero(unchanged)
    if not len(judged):
        return found[0]
    pauses_s = np.abs(np.diff(wms_s))
    for before in np.flatnonzero(pauses_s >= SKIPPED_HOUR_S):
        without, score = best_stretches(np.array([unchanged, forward])[:, : before + 1])[0]
        if pauses_s[before] < JUST_AN_HOUR_S and judged[0] <= before:
            score = max(score, forward[: before + 1].sum() + JUST_AN_HOUR_SCORE)
        found.append(_Change(score - without, wms_s[before : before + 2].mean(), SUMMER_TIME_S))
    near = np.abs(wms_s - wms_s[judged[0]]) < 2 * SUMMER_TIME_S
    if len(left := back[near & (unchanged < 0)]) > 1:
        score = best_stretches(left[None])[0][0] - np.log(len(left)) - GOING_BACK_COST
        found.append(_Change(score, _change_s(wms_s[near], (back - unchanged)[near]), -SUMMER_TIME_S))
    return max(found)
