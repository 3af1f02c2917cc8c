"""Whether a tag that stands at a drop-off as a job is confirmed has just been to that job's bins."""

import numpy as np

from mlcore.alignment.codes import AGREE_M
from mlcore.alignment.lines import Lines
from mlcore.alignment.stops import Stops
from mlcore.runs import equal_runs, members

MAX_STOPS = 60
VISITED_SHARE = 0.7  # of a job's bins, those at whose expected place its picker is seen to stop
MAX_SCORE = 5.0  # one job's bins often lie together, so they are not separate witnesses


def round_scores(lines: Lines, bins_m: np.ndarray, stops: Stops, line: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """For each pair of a job's first line and a stop, the logarithm of the odds that the round before it was that job.

    `bins_m` has the place of each line's bin, or NaN.
    """
    first_stop = _first_of_round(stops, stop)
    picked, pair = members(*(each[lines.burst[line]] for each in equal_runs(lines.burst)))
    is_placed = ~np.isnan(bins_m[picked])
    at_m, pair = bins_m[picked[is_placed]], pair[is_placed]
    counts = (stop - first_stop)[pair]

    density = np.zeros(len(pair))  # of all stops, where the tag stood at the bin
    for step in range(counts.max(initial=0)):
        own = np.minimum(first_stop[pair] + step, stop[pair] - 1)
        is_there = (counts > 0) & (np.abs(stops.at_m[own] - at_m) < AGREE_M)
        density = np.where(is_there, np.maximum(density, stops.density[own]), density)
    by_chance = (counts * density * np.pi * AGREE_M**2).clip(1e-9, VISITED_SHARE)
    odds = np.where(density > 0, VISITED_SHARE / by_chance, 1 - VISITED_SHARE)
    return np.bincount(pair, np.log(odds), len(line)).clip(0, MAX_SCORE)


def _first_of_round(stops: Stops, last: np.ndarray) -> np.ndarray:
    """The tag's first stop since it left the place of that last one."""
    first, has_left, goes_on = last.copy(), np.zeros(len(last), bool), np.ones(len(last), bool)
    for _ in range(MAX_STOPS):
        is_there = np.abs(stops.at_m[first - 1] - stops.at_m[last]) < AGREE_M
        goes_on &= (first > 0) & (stops.tag[first - 1] == stops.tag[last]) & ~(has_left & is_there)
        has_left |= ~is_there
        first[goes_on] -= 1
    return first
