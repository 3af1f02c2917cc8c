"""A phone's accelerometer log at one even rate, with whatever is known about the distance covered."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from mlcore.runs import covered, long_runs
from mlcore.statuses import STEP_S

HZ = 32
PER_STEP = int(HZ * STEP_S)
GRAVITY_MPS2 = 9.81
RESOLUTION_MPS2 = 0.005  # what is stored, so that a file and its stored form give the same result
MAX_MPS2 = 160.0
MAX_GAP_S = 1.0
MAX_HOURS = 26
MIN_HZ = 9.0
MAX_SPEED_MPS = 7.0


@dataclass(frozen=True, eq=False)
class Recording:
    """`heard` and `speed_mps` have a value for each half second. An unknown speed is NaN."""

    acceleration_mps2: np.ndarray  # (steps * PER_STEP, 3), along the phone's own axes
    heard: np.ndarray
    rate_hz: float  # of the log
    speed_mps: np.ndarray | None = None
    length_m: float | None = None  # of the whole walk
    up: np.ndarray | None = None  # a unit vector for each sample, where the phone logged its orientation
    name: str = ""

    @property
    def steps(self) -> int:
        return len(self.heard)

    @cached_property
    def has_gravity(self) -> bool:
        return bool(self.heard.any()) and steady_mps2(self.acceleration_mps2[np.repeat(self.heard, PER_STEP)], HZ) > 5

    def part(self, first: int, end: int) -> "Recording":
        """Slices the recording by half seconds. `length_m` is dropped, since it is that of the whole walk."""
        samples = slice(first * PER_STEP, end * PER_STEP)
        return replace(
            self,
            acceleration_mps2=self.acceleration_mps2[samples],
            heard=self.heard[first:end],
            speed_mps=None if self.speed_mps is None else self.speed_mps[first:end],
            length_m=None,
            up=None if self.up is None else self.up[samples],
        )


def steady_mps2(acceleration_mps2: np.ndarray, rate_hz: float) -> float:
    """The median size of the two-second mean acceleration: gravity if the log has it, and else nearly zero."""
    size = max(1, min(round(2 * rate_hz), len(acceleration_mps2)))
    blocks = acceleration_mps2[: len(acceleration_mps2) // size * size].reshape(-1, size, 3)
    return float(np.median(np.linalg.norm(blocks[:: len(blocks) // 2000 + 1].mean(1), axis=1)))


def recording_of(
    t_s: ArrayLike, acceleration_mps2: ArrayLike, *, speed_mps: ArrayLike | None = None, up: ArrayLike | None = None
) -> Recording:
    """Resamples n times, in any order, and n rows of x, y and z. The recording starts at the first sample."""
    t_s, values = np.asarray(t_s, float), np.asarray(acceleration_mps2, float)
    if values.shape != (len(t_s), 3):
        raise ValueError("Give one time and three values of acceleration for each sample.")
    rows = np.flatnonzero(np.isfinite(t_s) & np.isfinite(values.sum(1)))
    if not (np.diff(t_s[rows]) > 0).all():
        rows = rows[np.lexsort([*values[rows].T, t_s[rows]])]
        rows = rows[np.r_[True, np.diff(t_s[rows]) > 0]]
    if len(rows) < 2:
        raise ValueError("A recording needs at least two samples at different times.")
    t_s = t_s[rows] - t_s[rows[0]]
    if t_s[-1] > MAX_HOURS * 3600:
        raise ValueError(f"The recording spans {t_s[-1] / 3600:,.0f} hours, more than {MAX_HOURS}. Split it.")
    intervals_s = np.diff(t_s)
    gaps = intervals_s > MAX_GAP_S
    interval_s = float(intervals_s[~gaps].mean() if not gaps.all() else intervals_s.min())
    if 1 / interval_s < MIN_HZ:
        raise ValueError(
            f"It has {1 / interval_s:.2g} samples a second, too few to show steps. Record at 20 a second or more, "
            "and check the unit of the times."
        )
    steps = max(1, round(t_s[-1] / STEP_S))
    gap_edges = (np.rint(edge[gaps] / STEP_S).astype(int) for edge in (t_s[:-1], t_s[1:]))
    even = _resampled(t_s, values[rows].clip(-MAX_MPS2, MAX_MPS2), steps, interval_s)
    return Recording(
        from_counts(np.rint(even.clip(-MAX_MPS2, MAX_MPS2) / RESOLUTION_MPS2)),
        ~covered(steps, *gap_edges),
        1 / interval_s,
        None if speed_mps is None else _per_step(t_s, np.asarray(speed_mps, float)[rows], steps),
        up=None if up is None else _resampled(t_s, np.asarray(up, float)[rows], steps, interval_s).astype(np.float32),
    )


def from_counts(counts: np.ndarray) -> np.ndarray:
    return counts.astype(np.float32) * np.float32(RESOLUTION_MPS2)


def _resampled(t_s: np.ndarray, values: np.ndarray, steps: int, interval_s: float) -> np.ndarray:
    """Resamples to HZ by averaging a linear interpolation, then undoes the blur, so the log's rate matters little."""
    edges_s = np.arange(steps * PER_STEP + 1) / HZ
    t_s, values = np.r_[t_s, edges_s[-1] + 1], np.r_[values, values[-1:]]
    intervals_s = np.diff(t_s)
    before = np.searchsorted(t_s, edges_s, "right") - 1
    since_s = edges_s - t_s[before]
    even = np.empty((len(edges_s) - 1, 3))
    for axis, column in enumerate(values.T):
        areas = np.r_[0, np.cumsum((column[1:] + column[:-1]) / 2 * intervals_s)]
        slopes = (column[before + 1] - column[before]) / intervals_s[before]
        even[:, axis] = np.diff(areas[before] + since_s * (column[before] + slopes * since_s / 2)) * HZ
    even[1:-1] -= ((interval_s * HZ) ** 2 / 12 + 1 / 24) * np.diff(even, 2, axis=0)
    return even


def _per_step(t_s: np.ndarray, speed_mps: np.ndarray, steps: int) -> np.ndarray:
    known = (speed_mps >= 0) & (speed_mps <= MAX_SPEED_MPS)
    step = np.minimum(t_s[known] / STEP_S, steps - 1).astype(int)
    counts = np.bincount(step, minlength=steps)
    means = np.bincount(step, speed_mps[known], steps)[counts > 0] / counts[counts > 0]
    # A speed that is given once a second holds for the half seconds between.
    between = np.interp(np.arange(steps), np.flatnonzero(counts), means, np.nan, np.nan) if known.any() else np.nan
    return np.where(long_runs(counts == 0, MAX_GAP_S / STEP_S + 1), np.nan, between)
