"""A shift as places over time, and where it came to a halt."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlcore.statuses import STEP_S, TRAVELLING, Status

# Someone has turned round if they end up less than this share of their path away. A right angle gives 0.7.
TURNING_SHARE = 0.55
SAME_HALT_M, SAME_HALT_S = 1.5, 6.0


@dataclass(frozen=True)
class Halts:
    """Stretches in which someone went nowhere, or `turned` round without standing. One element for each."""

    start_s: np.ndarray
    end_s: np.ndarray
    at_m: np.ndarray
    turned: np.ndarray

    @property
    def dwell_s(self) -> np.ndarray:
        return self.end_s - self.start_s


@dataclass(frozen=True)
class Walk:
    """`at_m` has a complex place every `every_s`, or NaN. `status` and `step_m` are for each half second."""

    at_m: np.ndarray
    every_s: float
    status: np.ndarray
    step_m: np.ndarray

    @property
    def length_s(self) -> float:
        return len(self.status) * STEP_S

    def sample_at(self, seconds: np.ndarray | float) -> np.ndarray:
        return np.rint(np.divide(seconds, self.every_s)).clip(0, len(self.at_m) - 1).astype(int)

    def place_at(self, seconds: np.ndarray) -> np.ndarray:
        """NaN outside the shift."""
        inside = (seconds >= 0) & (seconds <= self.length_s)
        return np.where(inside, self.at_m[self.sample_at(seconds)], np.nan)

    @cached_property
    def halted(self) -> np.ndarray:
        """For each sample, whether it belongs to a halt."""
        travelling = self._around_samples(np.isin(self.status, TRAVELLING), self.every_s / 2)
        return ~np.isnan(self.at_m) & ((travelling <= self.every_s / STEP_S / 2) | self._turning)

    @cached_property
    def _turning(self) -> np.ndarray:
        path_m = self._around_samples(self.step_m, self.every_s)
        padded_m = np.pad(self.at_m, 1, constant_values=np.nan)
        turning = (path_m > SAME_HALT_M) & (np.abs(padded_m[2:] - padded_m[:-2]) < TURNING_SHARE * path_m)
        # A walk also ends where the shift does, or a break begins.
        off_duty = self.status[:: round(self.every_s / STEP_S)] == Status.OFF_DUTY
        off_duty = np.pad(off_duty, 1, constant_values=True)
        return turning | off_duty[2:] | off_duty[:-2]

    def _around_samples(self, per_step: np.ndarray, reach_s: float) -> np.ndarray:
        """The sum over the steps within `reach_s` of each sample."""
        cumulative = np.r_[0, np.cumsum(per_step)]
        steps, reach = np.arange(len(self.at_m)) * round(self.every_s / STEP_S), round(reach_s / STEP_S)
        return cumulative.take(steps + reach, mode="clip") - cumulative.take(steps - reach, mode="clip")

    @cached_property
    def halts(self) -> Halts:
        samples = np.flatnonzero(self.halted)
        if not samples.size:
            return Halts(np.zeros(0), np.zeros(0), np.zeros(0, complex), np.zeros(0, bool))
        at_m, t_s = self.at_m[samples], samples * self.every_s
        moved_on = (np.diff(t_s) > SAME_HALT_S) | (np.abs(np.diff(at_m)) > SAME_HALT_M)
        firsts = np.flatnonzero(np.r_[True, moved_on])
        lasts = np.r_[firsts[1:], len(samples)] - 1
        return Halts(
            t_s[firsts] - self.every_s / 2,
            t_s[lasts] + self.every_s / 2,
            np.add.reduceat(at_m, firsts) / (lasts - firsts + 1),
            np.logical_or.reduceat(self._turning[samples], firsts),
        )
