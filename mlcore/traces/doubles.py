"""Two tags under one id, whose fixes take turns."""

import numpy as np

from mlcore.runs import true_runs
from mlcore.statuses import Status
from mlcore.traces.readings import MAX_HOP_M
from mlcore.traces.silences import Silences

BRISK_MPS = 2.5
MAX_TURN_S = 12.0
WINDOW_LEAPS = 15
MIN_ALTERNATING_SHARE = 0.7
MIN_DOUBLED_S = 20.0


def find_doubled(t_s: np.ndarray, at_m: np.ndarray) -> Silences:
    """Stretches in which the position keeps leaping between two tracks. Outliers leap too, but each somewhere else."""
    from scipy.ndimage import uniform_filter1d

    hops_m = np.abs(np.diff(at_m))
    before = np.flatnonzero(hops_m > MAX_HOP_M + BRISK_MPS * np.diff(t_s))
    if len(before) < WINDOW_LEAPS:
        return Silences(np.zeros(0), np.zeros(0), np.zeros(0, int))
    # Each leap lands near where the one before it set off.
    left, back = before[:-1], before[1:] + 1
    soon = t_s[back] - t_s[left] <= MAX_TURN_S
    returns = soon & (np.abs(at_m[back] - at_m[left]) < hops_m[left] / 2)
    alternates = uniform_filter1d(returns.astype(float), WINDOW_LEAPS) >= MIN_ALTERNATING_SHARE
    firsts, ends = true_runs(alternates & soon)
    start_s, end_s = t_s[left[firsts]], t_s[back[ends - 1]]
    lasting = (end_s - start_s >= MIN_DOUBLED_S) & (ends - firsts >= WINDOW_LEAPS)
    return Silences(start_s[lasting], end_s[lasting], np.full(lasting.sum(), Status.SUSPECT))
