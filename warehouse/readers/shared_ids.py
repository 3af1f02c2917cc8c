"""Several tags that report under one id, so that its fixes leap to and fro between their tracks."""

import numpy as np

from mlcore.runs import covered

REASON = "its tag is in several places at once, so several tags seem to share that id"
LEAP_M, LEAP_MPS = 3.0, 3.0
MAX_TAGS, BACKLOG_MS = 5, 10
WINDOW_MS, MIN_LEAPS = 60_000, 10
MIN_RETURNING_SHARE = 0.8  # of the leaps of random outliers, half return
MIN_MINORITY_SHARE = 0.2  # the estimator outvotes a rarer ghost position
MAX_PAUSE_WINDOWS = 10  # the tags may pass close to each other


def is_shared(t_ms: np.ndarray, at_m: np.ndarray) -> np.ndarray:
    """Marks one id's fixes, given in time order, in the minutes in which it has several tracks."""
    hops_m = np.abs(np.diff(at_m))
    is_leap = hops_m > LEAP_M + LEAP_MPS * np.diff(t_ms) / 1000
    # More fixes at one instant than there could be tags are a backlog, whose order may be lost.
    crowds = np.flatnonzero(t_ms[MAX_TAGS:] - t_ms[:-MAX_TAGS] <= BACKLOG_MS)
    is_leap &= ~covered(len(is_leap), crowds, crowds + MAX_TAGS)
    if len(leaps := np.flatnonzero(is_leap)) < MIN_LEAPS:
        return np.zeros(len(t_ms), bool)
    # A leap to another track lands close to where an earlier leap left it. A placeholder is in the very same place.
    left_m, landed_m = at_m[leaps], at_m[leaps + 1]
    missed_m = np.full(len(leaps), np.inf)
    for back in range(1, MAX_TAGS):
        missed_m[back:] = np.minimum(missed_m[back:], np.abs(landed_m[back:] - left_m[:-back]))
    returns = (missed_m > 0) & (missed_m < hops_m[leaps] / 2)

    _, starts, window, fixes = np.unique(t_ms // WINDOW_MS, return_index=True, return_inverse=True, return_counts=True)
    leap_count, return_count = (np.bincount(window[each], minlength=len(fixes)) for each in (leaps, leaps[returns]))
    other_side = np.bincount(window[1:], np.cumsum(is_leap) % 2, len(fixes)) / fixes
    shared = np.flatnonzero(
        (leap_count >= MIN_LEAPS)
        & (return_count >= MIN_RETURNING_SHARE * leap_count)
        & (np.minimum(other_side, 1 - other_side) >= MIN_MINORITY_SHARE)
    )
    # The minutes in between, and those on either side in which it began or ended, are no better.
    bridged = np.diff(t_ms[starts[shared]]) <= MAX_PAUSE_WINDOWS * WINDOW_MS
    marked = covered(len(fixes), shared[:-1][bridged], shared[1:][bridged])
    marked[shared] = True
    beside = np.r_[marked[1:], False] | np.r_[False, marked[:-1]]
    return (marked | (beside & (return_count > 1)))[window]
