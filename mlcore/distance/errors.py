"""How far off a distance may be."""

from dataclasses import dataclass, replace

import numpy as np

Z_90 = 1.645
# The share of each step's own uncertainty that has the same sign throughout a trace.
CORRELATED_SHARE = 0.12
CORRELATED_SHARE_IF_UNRELIABLE = 0.4
# Ranges to the anchors are too long or short by about this much, which distorts a small room more than a hall.
RANGING_BIAS_M, SMALLEST_ROOM_M = 0.25, 4.0
MAX_VALIDATED_NOISE_M = 0.5
MIN_VALIDATED_HZ = 0.45
MAX_VALIDATED_STEP_ERROR_M = 0.15


@dataclass(frozen=True)
class Errors:
    """Two standard deviations of what was measured, and what the rest adds to the upper and the lower end of a range.

    Across shifts, `independent_m` adds in squares, and the others add up.
    """

    shared_m: float
    independent_m: float
    unobserved_m: float = 0.0
    unobserved_low_m: float = 0.0

    @property
    def sd_m(self) -> float:
        return float(np.hypot(self.shared_m, self.independent_m))

    def range_around(self, distance_m: float) -> tuple[float, float]:
        """A 90 % interval for all that was walked, observed or not."""
        half_m = Z_90 * self.sd_m
        return max(0.0, distance_m - half_m + self.unobserved_low_m), distance_m + half_m + self.unobserved_m


@dataclass(frozen=True)
class Calibration:
    """What labelled paths tell about a model on one site. The defaults are for a site without any."""

    scale: float = 1.0
    scale_error: float = 0.06  # no trace shows that an installation's own metre is long or short
    spread: float = 1.0  # the ratio of real errors to those that the method predicts

    def __post_init__(self) -> None:
        if not (0.5 <= self.scale <= 2 and 0 <= self.scale_error <= 10 and 0 <= self.spread <= 1000):
            raise ValueError("The calibration is impossible.")

    def over(self, extent_m: float) -> "Calibration":
        """For a trace that spans this far. Only a scale that was never calibrated depends on that."""
        if self.scale != 1:
            return self
        least = np.hypot(Calibration.scale_error, RANGING_BIAS_M / max(extent_m, SMALLEST_ROOM_M))
        return replace(self, scale_error=max(self.scale_error, float(least)))

    def errors(self, distance_m: float, variance_m2: np.ndarray, *, reliable: bool) -> Errors:
        """The errors of a distance. `variance_m2` is what the method predicted for each step on foot."""
        scale_error, spread, correlated = self.scale_error, self.spread, CORRELATED_SHARE
        if not reliable:  # what held on the labelled paths says little here
            scale_error = max(scale_error, Calibration.scale_error)
            spread, correlated = max(spread, Calibration.spread), CORRELATED_SHARE_IF_UNRELIABLE
        shared_m = np.hypot(scale_error * distance_m, spread * correlated * np.sqrt(variance_m2).sum(dtype=float))
        independent_m = spread * np.sqrt(variance_m2.sum(dtype=float))
        return Errors(float(shared_m), float(independent_m))


def is_validated(noise_m: float, rate_hz: float, variance_m2: np.ndarray) -> bool:
    """Whether the model was validated on such a trace. `variance_m2` reveals slow drift, which `noise_m` misses."""
    step_error_m = float(np.sqrt(variance_m2).mean()) if len(variance_m2) else 0.0
    return (
        noise_m <= MAX_VALIDATED_NOISE_M and rate_hz >= MIN_VALIDATED_HZ and step_error_m <= MAX_VALIDATED_STEP_ERROR_M
    )
