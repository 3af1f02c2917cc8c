"""Logs whose clock starts again part-way."""

import numpy as np

MIN_SETBACK_S = 5.0  # rows come a little out of order without any restart
MIN_PART_ROWS = 10
MIN_IN_ORDER_SHARE = 0.8
NEAR_START_SHARE = 0.05  # of the time that had passed
ALWAYS_NEAR_S = 2.0
MIN_EPOCH_S = 3e8  # no device has been on for ten years, so this is a date


def find_restarts(t_s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns the rows at which the clock restarts, and the seconds to add from each on to make the times continuous.

    Dates, shuffled or reversed rows, and parts that are merely in the wrong order have none.
    """
    none = np.zeros(0, int), np.zeros(0)
    steps_s = np.diff(t_s)
    rows = np.flatnonzero(steps_s < -MIN_SETBACK_S) + 1
    if (
        not len(rows)
        or not (steps_s > 0).any()
        or np.median(t_s) > MIN_EPOCH_S
        or (steps_s >= 0).mean() < MIN_IN_ORDER_SHARE
    ):
        return none
    interval_s = float(np.median(steps_s[steps_s > 0]))
    # One stray time is no restart, since the rows after it, or those before it, go on as they were.
    before_s, after_s = t_s[np.maximum(rows - 3, 0)], t_s[np.minimum(rows + MIN_PART_ROWS - 1, len(t_s) - 1)]
    from_zero = t_s[rows] <= np.maximum(NEAR_START_SHARE * before_s, ALWAYS_NEAR_S)
    as_at_first = np.abs(t_s[rows] - t_s[0]) <= ALWAYS_NEAR_S
    rows = rows[(after_s < before_s) & (from_zero | as_at_first) & (rows + MIN_PART_ROWS <= len(t_s))]
    if not len(rows):
        return none
    firsts = np.r_[0, rows]
    lows_s, highs_s = np.minimum.reduceat(t_s, firsts), np.maximum.reduceat(t_s, firsts)
    by_time = np.argsort(lows_s)
    gaps_s = lows_s[by_time][1:] - highs_s[by_time][:-1]
    if ((gaps_s > 0) & (gaps_s < MIN_SETBACK_S)).all():
        return none
    return rows, np.cumsum(t_s[rows - 1] - t_s[rows] + interval_s)


def without_restarts(t_s: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
    """Returns the times in row order, with each restarted part moved to follow the one before it.

    With a row of `values` for each time, a part that only repeats earlier rows stays where it is.
    """
    rows, added_s = find_restarts(t_s)
    if not len(rows):
        return t_s
    part = np.searchsorted(rows, np.arange(len(t_s)), "right")
    moved_s = t_s + np.r_[0, added_s][part]
    if values is None:
        return moved_s
    _, firsts, same = np.unique(np.c_[t_s, values], axis=0, return_index=True, return_inverse=True)
    original = firsts[same]
    copies = np.bincount(part, part[original] < part) > np.bincount(part) / 2
    return np.where(copies[part], moved_s[original], moved_s)
