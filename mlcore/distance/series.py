"""What every estimate is: a status and a step length for each half second, with their totals."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlcore.distance.errors import Errors
from mlcore.distance.timeline import Bout, bouts, metres_by_status, seconds_by_status
from mlcore.statuses import UNOBSERVED, Status


@dataclass(frozen=True, eq=False)
class Series(ABC):
    status: np.ndarray
    step_mm: np.ndarray

    @property
    @abstractmethod
    def errors(self) -> Errors: ...

    @cached_property
    def status_metres(self) -> dict[str, float]:
        return metres_by_status(self.status, self.step_mm / 1000)

    @cached_property
    def status_seconds(self) -> dict[str, float]:
        return seconds_by_status(self.status)

    @cached_property
    def timeline(self) -> list[Bout]:
        return bouts(self.status, self.step_mm / 1000)

    @property
    def distance_m(self) -> float:
        """On foot."""
        return round(sum(self.status_metres.values()) - self.ridden_m, 3)

    @property
    def ridden_m(self) -> float:
        return self.status_metres[Status.RIDING.key]

    @property
    def distance_low_m(self) -> float:
        return self.errors.range_around(self.distance_m)[0]

    @property
    def distance_high_m(self) -> float:
        return self.errors.range_around(self.distance_m)[1]

    @property
    def coverage(self) -> float:
        return float(1 - np.isin(self.status, UNOBSERVED).mean()) if len(self.status) else 0.0
