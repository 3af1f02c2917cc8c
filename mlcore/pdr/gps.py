"""Walking speeds from a phone's GPS."""

import numpy as np

from mlcore.pdr.recording import MAX_SPEED_MPS
from mlcore.statuses import STEP_S

MAX_UNCERTAINTY_M = 20.0
MAX_INTERVAL_S = 3.5
SPIKE_MPS = 0.7
EARTH_RADIUS_M = 6_371_000
CHORD_S = 20
STRAIGHT = 0.98
MIN_STRAIGHT_S = 30
PLAUSIBLE_SCALE = (0.88, 1.25)


def speeds_of(fixes: np.ndarray, steps: int) -> np.ndarray:
    """The speed in each half second, or NaN. A fix is a time, speed, latitude, longitude and uncertainty in metres.

    A receiver's own speed follows changes well but often reads several per cent low. A chord across a straight
    stretch is slow but unbiased, since jitter hardly lengthens it. So chords set the scale, and stand in for a
    missing speed.
    """
    fixes = fixes[np.isfinite(fixes[:, 0]) & ~(fixes[:, 4] > MAX_UNCERTAINTY_M) & ~(fixes[:, 4] < 0)]
    t_s, speed_mps, latitude, longitude, _ = fixes[np.unique(fixes[:, 0], return_index=True)[1]].T
    middles_s = (np.arange(steps) + 0.5) * STEP_S
    valid = (speed_mps >= 0) & (speed_mps <= MAX_SPEED_MPS)
    valid[valid] = np.abs(speed_mps[valid] - _running_median(speed_mps[valid])) < SPIKE_MPS
    receiver_mps = _interpolated(middles_s, t_s[valid], speed_mps[valid])

    placed = (np.abs(latitude) <= 90) & (np.abs(longitude) <= 180) & ((latitude != 0) | (longitude != 0))
    north, east = np.radians(latitude[placed]), np.unwrap(np.radians(longitude[placed]))
    at_m = EARTH_RADIUS_M * ((east - east[:1]) * np.cos(north[:1]) + 1j * north)
    quarters = [_interpolated(middles_s + share * CHORD_S, t_s[placed], at_m) for share in np.linspace(-0.5, 0.5, 5)]
    legs_m, chord_m = np.abs(np.diff(quarters, axis=0)), np.abs(quarters[-1] - quarters[0])
    steady = (chord_m > STRAIGHT * legs_m.sum(0)) & (legs_m.min(0) > 0.5 * legs_m.max(0))
    chord_mps = np.where(steady & (chord_m < MAX_SPEED_MPS * CHORD_S), chord_m / CHORD_S, np.nan)

    both = (chord_mps > 0.5) & (receiver_mps > 0.3)
    if both.sum() * STEP_S >= MIN_STRAIGHT_S:
        scale = chord_mps[both].sum() / receiver_mps[both].sum()
        receiver_mps *= scale if PLAUSIBLE_SCALE[0] <= scale <= PLAUSIBLE_SCALE[1] else 1
    # Some receivers say zero when they do not know.
    return np.where(np.isnan(receiver_mps) | ((receiver_mps == 0) & (chord_mps > 0.5)), chord_mps, receiver_mps)


def _running_median(values: np.ndarray) -> np.ndarray:
    from scipy.ndimage import median_filter

    return median_filter(values, 5, mode="nearest") if len(values) else values


def _interpolated(at_s: np.ndarray, t_s: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Interpolates the values, with NaN where no two fixes lie close on either side."""
    if len(t_s) < 2:
        return np.full(len(at_s), np.nan, values.dtype)
    intervals_s = np.r_[np.inf, np.diff(t_s), np.inf][np.searchsorted(t_s, at_s)]
    return np.where(intervals_s <= MAX_INTERVAL_S, np.interp(at_s, t_s, values), np.nan)
