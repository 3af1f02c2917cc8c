"""How far off a distance may be."""

from dataclasses import dataclass

import numpy as np

from mlcore.statuses import STEP_S, UNOBSERVED, Status

Z_90 = 1.645
# No trace shows that an installation's own metre is a little long or short.
SCALE_ERROR = 0.03
# The share of each step's own uncertainty that leans the same way throughout a trace.
LEANING = 0.08
UNSEEN_PACE_MPS = 1.4
MAX_VALIDATED_NOISE_M = 0.5
MIN_VALIDATED_HZ = 0.45


@dataclass(frozen=True)
class Errors:
    """Standard deviations, but for `unobserved_m`. Across shifts the independent one adds in squares."""

    shared_m: float
    independent_m: float
    unobserved_m: float

    def range_around(self, distance_m: float) -> tuple[float, float]:
        """A 90 % interval, whose upper end allows for a walk through all unobserved time."""
        half_m = Z_90 * float(np.hypot(self.shared_m, self.independent_m))
        return max(0.0, distance_m - half_m), distance_m + half_m + self.unobserved_m


def errors_of(status: np.ndarray, distance_m: float, variance_m2: np.ndarray) -> Errors:
    """`variance_m2` is the network's own, for the steps on foot."""
    shared_m = np.hypot(SCALE_ERROR * distance_m, LEANING * np.sqrt(variance_m2).sum(dtype=float))
    unseen_s = np.bincount(status, minlength=len(Status))[list(UNOBSERVED)].sum() * STEP_S
    return Errors(float(shared_m), float(np.sqrt(variance_m2.sum(dtype=float))), float(unseen_s * UNSEEN_PACE_MPS))


def is_validated(noise_m: float, rate_hz: float) -> bool:
    return noise_m <= MAX_VALIDATED_NOISE_M and rate_hz >= MIN_VALIDATED_HZ
