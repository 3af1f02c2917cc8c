"""How far off a distance may be."""

from dataclasses import dataclass

import numpy as np

from mlcore.statuses import STEP_S, UNOBSERVED, Status

Z_90 = 1.645
# The share of each step's own uncertainty that has the same sign throughout a trace.
CORRELATED_SHARE = 0.12
CORRELATED_SHARE_IF_UNRELIABLE = 0.4
UNOBSERVED_SPEED_MPS = 1.4
SHUFFLING_MPS = 0.06  # in steps too small or too few for a phone to notice, as at a shelf
MAX_VALIDATED_NOISE_M = 0.5
MIN_VALIDATED_HZ = 0.45
MAX_VALIDATED_STEP_ERROR_M = 0.15


@dataclass(frozen=True)
class Errors:
    """Two standard deviations and an upper bound, `unobserved_m`. Across shifts, `independent_m` adds in squares."""

    shared_m: float
    independent_m: float
    unobserved_m: float

    def range_around(self, distance_m: float) -> tuple[float, float]:
        """A 90 % interval, whose upper end allows for a walk through all unobserved time."""
        half_m = Z_90 * float(np.hypot(self.shared_m, self.independent_m))
        return max(0.0, distance_m - half_m), distance_m + half_m + self.unobserved_m


@dataclass(frozen=True)
class Calibration:
    """What labelled paths tell about a model on one site. The defaults are for a site without any."""

    scale: float = 1.0
    scale_error: float = 0.035  # no trace shows that an installation's own metre is a little long or short
    spread: float = 1.0  # the ratio of real errors to those that the method predicts

    def __post_init__(self) -> None:
        if not (0.5 <= self.scale <= 2 and 0 <= self.scale_error <= 10 and 0 <= self.spread <= 1000):
            raise ValueError("The calibration is impossible.")

    def errors(self, status: np.ndarray, distance_m: float, variance_m2: np.ndarray, *, reliable: bool) -> Errors:
        """The errors of a distance. `variance_m2` is what the method predicted for each step on foot."""
        scale_error, spread, correlated = self.scale_error, self.spread, CORRELATED_SHARE
        if not reliable:  # what held on the labelled paths says little here
            scale_error = max(scale_error, Calibration.scale_error)
            spread, correlated = max(spread, Calibration.spread), CORRELATED_SHARE_IF_UNRELIABLE
        shared_m = np.hypot(scale_error * distance_m, spread * correlated * np.sqrt(variance_m2).sum(dtype=float))
        independent_m = spread * np.sqrt(variance_m2.sum(dtype=float))
        return Errors(float(shared_m), float(independent_m), unobserved_walk_m(status))


def unobserved_walk_m(status: np.ndarray) -> float:
    """The most that someone could have walked unnoticed during these statuses."""
    seconds = np.bincount(status, minlength=len(Status)) * STEP_S
    return float(seconds[list(UNOBSERVED)].sum() * UNOBSERVED_SPEED_MPS + seconds[Status.IN_PLACE] * SHUFFLING_MPS)


def is_validated(noise_m: float, rate_hz: float, variance_m2: np.ndarray) -> bool:
    """Whether the model was validated on such a trace. `variance_m2` reveals slow drift, which `noise_m` misses."""
    step_error_m = float(np.sqrt(variance_m2).mean()) if len(variance_m2) else 0.0
    return (
        noise_m <= MAX_VALIDATED_NOISE_M and rate_hz >= MIN_VALIDATED_HZ and step_error_m <= MAX_VALIDATED_STEP_ERROR_M
    )
