"""How far someone probably walked while nothing observed them. It enters the range, and never the distance."""

from dataclasses import dataclass, replace

import numpy as np

from mlcore.distance.errors import Z_90, Errors
from mlcore.statuses import STEP_S, UNOBSERVED, WALKED, Status

NONSTOP_MPS = 1.4
# Walking comes in bouts, so the distance in t seconds has a variance proportional to t. Windows of the observed
# time show the factor, and count beside this many windows of a typical picker's.
WINDOW_S, TYPICAL_WINDOWS, TYPICAL_M2_PER_S = 600, 3, 10.0
WORK_CHANGE = 0.12  # how much the pace differs between parts of one shift, as a share
UNRECORDED_BREAKS_S = 3600
MAX_SHARED_ERROR = 0.5
MIN_SHIFT_CHANGE = 0.2  # how much it differs between one person's shifts, however alike the last few were


@dataclass(frozen=True)
class Pace:
    """Metres on foot for each second on duty, standing included."""

    mean_mps: float
    sd_mps: float

    @classmethod
    def after(cls, shifts_mps: np.ndarray) -> "Pace":
        """What to expect of a shift after at least two with these paces."""
        mean_mps = float(shifts_mps.mean())
        sd_mps = max(float(shifts_mps.std(ddof=1)), MIN_SHIFT_CHANGE * mean_mps, 0.01)
        return cls(mean_mps, sd_mps * (1 + 1 / len(shifts_mps)) ** 0.5)


ANYONES_PACE = Pace(0.5, 0.45)


def with_unheard_walk(errors: Errors, status: np.ndarray, step_mm: np.ndarray, usual: Pace) -> Errors:
    """Moves both ends of the range up, by what was probably walked in the unobserved steps."""
    steps = np.bincount(status, minlength=len(Status))
    unheard_s = float(steps[list(UNOBSERVED)].sum() * STEP_S)
    if not unheard_s:
        return errors
    heard = ~_is_in(status, (*UNOBSERVED, Status.OFF_DUTY))
    step_m = np.where(_is_in(status, (*WALKED, Status.UNCERTAIN)), step_mm, 0)[heard] / 1000
    heard_m, bouts_m2_per_s = float(step_m.sum()), _variance_per_second(step_m)
    pace = _updated(usual, step_m, bouts_m2_per_s)
    shared_share = min(errors.shared_m / heard_m, MAX_SHARED_ERROR) if heard_m else 0

    def widening_m(seconds: float) -> float:
        shared_m = errors.shared_m + shared_share * pace.mean_mps * seconds
        variance_m2 = shared_m**2 + errors.independent_m**2 + (pace.sd_mps * seconds) ** 2 + bouts_m2_per_s * seconds
        return Z_90 * (variance_m2**0.5 - errors.sd_m)

    most_m = min(pace.mean_mps * unheard_s + widening_m(unheard_s), max(NONSTOP_MPS, 1.2 * pace.mean_mps) * unheard_s)
    worked_s = _surely_worked_s(status, heard)
    walked_share = 1 - float(step_mm[status == Status.UNCERTAIN].sum()) / 1000 / heard_m if heard_m else 0
    least_m = max(0.0, walked_share * pace.mean_mps * worked_s - widening_m(worked_s))
    return replace(errors, unobserved_m=errors.unobserved_m + most_m, unobserved_low_m=least_m)


def _is_in(status: np.ndarray, statuses: tuple[Status, ...]) -> np.ndarray:
    return np.isin(np.arange(len(Status)), statuses)[status]


def _variance_per_second(step_m: np.ndarray) -> float:
    """By the method of batch means."""
    size = round(WINDOW_S / STEP_S)
    windows_m = step_m[: len(step_m) // size * size].reshape(-1, size).sum(1)
    if len(windows_m) < 2:
        return TYPICAL_M2_PER_S
    squares = float(windows_m.var()) * len(windows_m) / WINDOW_S
    return (squares + TYPICAL_WINDOWS * TYPICAL_M2_PER_S) / (len(windows_m) - 1 + TYPICAL_WINDOWS)


def _updated(usual: Pace, step_m: np.ndarray, bouts_m2_per_s: float) -> Pace:
    """The pace to expect in the unobserved time: the usual and the observed one, each weighted by its precision."""
    if not len(step_m):
        return usual
    heard_mps, heard_variance = float(step_m.mean()) / STEP_S, bouts_m2_per_s / (len(step_m) * STEP_S)
    # A short stretch may all have been one task, which its own windows cannot show.
    heard_variance += max(heard_mps, usual.mean_mps) ** 2 * WINDOW_S / (len(step_m) * STEP_S) * WORK_CHANGE
    gain = usual.sd_mps**2 / (usual.sd_mps**2 + heard_variance)
    mean_mps = usual.mean_mps + gain * (heard_mps - usual.mean_mps)
    return Pace(mean_mps, float(np.hypot((gain * heard_variance) ** 0.5, WORK_CHANGE * mean_mps)))


def _surely_worked_s(status: np.ndarray, heard: np.ndarray) -> float:
    """The unobserved time that cannot be a late start, an early end, a tag that was put down, or a break."""
    if not heard.any():
        return 0.0
    between = status[heard.argmax() : len(heard) - heard[::-1].argmax()]
    return max(0.0, float(_is_in(between, (Status.NO_SIGNAL, Status.SUSPECT)).sum()) * STEP_S - UNRECORDED_BREAKS_S)
