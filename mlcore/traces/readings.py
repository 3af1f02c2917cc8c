"""One position per half second in which the tag said something new and believable."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mlcore.runs import covered, equal_runs, true_runs
from mlcore.statuses import STEP_S

MAX_HOLD_S = 2.6  # a feed that repeats a fix for longer means that the tag has not moved
SPIKE_WINDOW = 9
# Someone who turns back at 2 m/s ends up two intervals' walk from the median of the window.
SPIKE_MARGIN_M = 1.0
SPIKE_MARGIN_MPS = 4.0
BURST_WINDOW = 25
LEAP_M, LEAP_MPS = 2.0, 5.0
MAX_HOP_M = 4.0
MAX_SPEED_MPS = 9.0
BATCH_READINGS = 100_000


@dataclass(frozen=True)
class Readings:
    t_s: np.ndarray
    at_m: np.ndarray
    fixes: np.ndarray  # how many went into each
    jitter_m: np.ndarray  # the root mean square of the hops that led to them


def readings_of(t_s: np.ndarray, at_m: np.ndarray) -> Readings:
    """Bins at least one fix, in time order, by half second, without held repeats and spikes."""
    is_new = ~_held(t_s, at_m)
    binned = _per_half_second(t_s[is_new], at_m[is_new])
    kept = ~_spikes(binned.t_s, binned.at_m)
    return Readings(binned.t_s[kept], binned.at_m[kept], binned.fixes[kept], binned.jitter_m[kept])


def knot_of(t_s: np.ndarray) -> np.ndarray:
    """The nearest whole half second, as an index."""
    return np.floor(t_s / STEP_S + 0.5).astype(np.int64)


def impossible_hops(readings: Readings) -> np.ndarray:
    return np.abs(np.diff(readings.at_m)) > MAX_HOP_M + MAX_SPEED_MPS * np.diff(readings.t_s)


def without_hops(at_m: np.ndarray, impossible: np.ndarray) -> np.ndarray:
    """Shifts what follows each marked hop, so that the hop has no length."""
    if not impossible.any():
        return at_m
    return at_m[0] + np.r_[0, np.cumsum(np.where(impossible, 0, np.diff(at_m)))]


def _held(t_s: np.ndarray, at_m: np.ndarray) -> np.ndarray:
    """Repeats that only fill the time until the next measurement."""
    starts, ends = equal_runs(at_m)
    if len(starts) == len(t_s):
        return np.zeros(len(t_s), bool)
    held = np.repeat(np.r_[t_s, np.inf][ends], ends - starts) - t_s < MAX_HOLD_S
    held[starts] = False
    return held


def _per_half_second(t_s: np.ndarray, at_m: np.ndarray) -> Readings:
    """The mean of the middle half of the values along each axis, which a minority of outliers cannot move."""
    starts, ends = equal_runs(knot_of(t_s))
    counts = ends - starts
    jitter_m = np.sqrt(np.add.reduceat(np.abs(np.diff(at_m, prepend=at_m[0])) ** 2, starts) / counts)
    if len(starts) == len(t_s):
        return Readings(t_s, at_m, counts, jitter_m)
    group = np.repeat(np.arange(len(starts)), counts)
    trimmed = (counts + 1) // 4
    rank = np.arange(len(t_s)) - starts[group]
    middle = (rank >= trimmed[group]) & (rank < (counts - trimmed)[group])
    # Complex numbers sort by their real part first, so this orders the values within each group.
    x, y = (np.sort(group + 1j * values, kind="stable").imag for values in (at_m.real, at_m.imag))
    mean_m = np.add.reduceat((x + 1j * y) * middle, starts) / (counts - 2 * trimmed)
    return Readings(np.add.reduceat(t_s, starts) / counts, mean_m, counts, jitter_m)


def _spikes(t_s: np.ndarray, at_m: np.ndarray) -> np.ndarray:
    if len(t_s) < 4:
        return np.zeros(len(t_s), bool)
    allowed_m = SPIKE_MARGIN_M + SPIKE_MARGIN_MPS * np.maximum(np.gradient(t_s), STEP_S)
    # Any five of the window have its median between them, so only few readings can be far from it.
    hops_m = np.abs(np.diff(at_m))
    around_m = np.convolve(np.pad(hops_m, 2, "symmetric"), [1, 1], "valid")
    spikes = _off_median(at_m, SPIKE_WINDOW, allowed_m, np.maximum(around_m[:-2], around_m[2:]) * 2**0.5 > allowed_m)
    # A longer burst could pass for walking there and back, but for the leap with which it begins or ends.
    leaps = np.r_[False, hops_m > LEAP_M + LEAP_MPS * np.diff(t_s), False]
    if leaps.any():
        near = covered(
            len(t_s), *(np.clip(np.flatnonzero(leaps) + by, 0, len(t_s)) for by in (-BURST_WINDOW, BURST_WINDOW))
        )
        starts, ends = true_runs(_off_median(at_m, BURST_WINDOW, allowed_m, near))
        leapt = leaps[starts] | leaps[ends]
        spikes |= covered(len(t_s), starts[leapt], ends[leapt])
    return spikes & ~spikes.all()


def _off_median(at_m: np.ndarray, window: int, allowed_m: np.ndarray, among: np.ndarray) -> np.ndarray:
    half, off = min(window, len(at_m) | 1) // 2, np.zeros(len(at_m), bool)
    windows = sliding_window_view(np.pad(at_m, half, "reflect"), 2 * half + 1)
    for some in np.array_split(np.flatnonzero(among), among.sum() // BATCH_READINGS + 1):
        x, y = (np.sort(axis[some])[:, half] for axis in (windows.real, windows.imag))
        off[some] = np.abs(at_m[some] - (x + 1j * y)) > allowed_m[some]
    return off
