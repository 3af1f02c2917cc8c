"""Motion that is stronger than a walker's body makes, or steady without being counted as steps.

The gait network learnt from none of it, so it is found by physics.
"""

import numpy as np
from scipy.interpolate import CubicSpline

from mlcore.pdr import stride
from mlcore.pdr.rhythm import HORIZONTAL, LAGS, NOISE_MPS2, VERTICAL, Rhythm, blurred
from mlcore.pdr.sway import SWAY_HZ, Sway
from mlcore.runs import long_runs

WINDOW_STEPS, MIN_RUN_STEPS = 9, 8
PERIODS_S = np.arange(0.6, 1.6, 0.01)  # of a stride, from a run's to a stroll's
FASTEST_WALK_HZ = 2.42
STEADY_CORRELATION = 0.6
SWINGING_PULL_MPS2, BRISK_PULL_MPS2, SLOWEST_STRIDE_S = 1.5, 3.2, 1.25
SURE_PROBABILITY = 0.9
MAX_BOUNCE_MPS2, LASTING_BOUNCE_STEPS = 4.8, 30  # a walker's body bounces harder only for a few seconds
MIN_RHYTHM_MPS2, MIN_RHYTHM_STEPS = 1.0, 20


def repetition(rhythm: Rhythm) -> tuple[np.ndarray, np.ndarray]:
    """For each half second, the period in seconds after which the sway best repeats itself, and how well it does."""
    covariance = blurred(rhythm.autocovariance[:, VERTICAL] + rhythm.autocovariance[:, HORIZONTAL], WINDOW_STEPS)
    between_lags = CubicSpline(np.arange(LAGS), np.eye(LAGS))(PERIODS_S * SWAY_HZ).astype(np.float32)
    correlation = covariance @ between_lags.T / (covariance[:, :1] + NOISE_MPS2**2)
    # Two strides repeat nearly as well as one.
    best = (correlation - 0.25 * PERIODS_S.astype(np.float32)).argmax(1)
    return PERIODS_S[best], correlation[np.arange(len(best)), best]


def is_steady(rhythm: Rhythm, correlation: np.ndarray) -> np.ndarray:
    """Where a rhythm is as strong and as lasting as a walk's."""
    strong = rhythm.total_variance > MIN_RHYTHM_MPS2**2
    return long_runs(strong & (correlation > STEADY_CORRELATION), MIN_RHYTHM_STEPS)


def swings_briskly(
    sway: Sway, period_s: np.ndarray, correlation: np.ndarray, step_probability: np.ndarray
) -> np.ndarray:
    """An arm that swings once a stride pulls the phone outwards all the time, which to-and-fro hand work does not.

    A moderate swing is left to the network, where that is sure of its steps.
    """
    pull = blurred(sway.pull_by_step, WINDOW_STEPS)
    walking_pace = (period_s > 2 / FASTEST_WALK_HZ) & (period_s < SLOWEST_STRIDE_S)
    least = np.where(blurred(step_probability, WINDOW_STEPS) > SURE_PROBABILITY, BRISK_PULL_MPS2, SWINGING_PULL_MPS2)
    return long_runs((pull > least) & walking_pace & (correlation > STEADY_CORRELATION), MIN_RUN_STEPS)


def bounces_loosely(rhythm: Rhythm, cadence_hz: np.ndarray) -> np.ndarray:
    """A runner's bounce at a walker's cadence is the bag's own. This needs gravity."""
    power = stride.bounce(rhythm, cadence_hz, True)
    power, weighted_hz = blurred(np.c_[power, power * cadence_hz], WINDOW_STEPS).T
    hard = (power > MAX_BOUNCE_MPS2**2) & (weighted_hz / power < FASTEST_WALK_HZ)
    # One lasting bout shows that the phone is in a bag, and then the short ones are the bag's too.
    return long_runs(hard, MIN_RUN_STEPS) & long_runs(hard, LASTING_BOUNCE_STEPS).any()
