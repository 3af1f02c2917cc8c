"""Telling a ride from a walk by its speed."""

import numpy as np

from mlcore.runs import covered, true_runs
from mlcore.statuses import STEP_S

SMOOTHING_S = 0.5
SUSTAINED_S = 3.0
MIN_ACCELERATION_MPS2 = 0.12
MAX_SLOWDOWN_S = 12.0  # at a corner or a crossing
STOPPED_MPS = 0.3


def is_riding(step_m: np.ndarray, riding_speed_mps: float) -> np.ndarray:
    """Marks the steps that stay above the speed limit, with the speeding up before and the slowing down after."""
    from scipy.ndimage import gaussian_filter1d

    length = len(step_m)
    if length < SUSTAINED_S / STEP_S or step_m.max() <= riding_speed_mps * STEP_S:
        return np.zeros(length, bool)
    speed_mps = gaussian_filter1d(step_m, SMOOTHING_S / STEP_S) / STEP_S
    starts, ends = true_runs(speed_mps > riding_speed_mps)
    sustained = (ends - starts) * STEP_S >= SUSTAINED_S
    starts, ends = starts[sustained], ends[sustained]

    stops = np.r_[0, np.cumsum(speed_mps < STOPPED_MPS)]
    rolls_on = ((starts[1:] - ends[:-1]) * STEP_S <= MAX_SLOWDOWN_S) & (stops[starts[1:]] == stops[ends[:-1]])
    ends[:-1][rolls_on] = starts[1:][rolls_on]

    acceleration = np.gradient(speed_mps, STEP_S)
    not_rising = np.r_[-1, np.flatnonzero(acceleration < MIN_ACCELERATION_MPS2)]
    not_falling = np.r_[np.flatnonzero(acceleration > -MIN_ACCELERATION_MPS2), length]
    starts = not_rising[np.searchsorted(not_rising, starts) - 1] + 1
    return covered(length, starts, not_falling[np.searchsorted(not_falling, ends)])
