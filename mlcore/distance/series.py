"""What every estimate is: a status and a step length for each half second, with their totals."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from mlcore.distance.errors import Errors
from mlcore.distance.timeline import Bout, bouts, metres_by_status, seconds_by_status
from mlcore.distance.unheard import ANYONES_PACE, Pace, with_unheard_walk
from mlcore.statuses import UNOBSERVED, WALKED, Status

MOSTLY_UNHEARD = 0.5


@dataclass(frozen=True, eq=False)
class Series(ABC):
    status: np.ndarray
    step_mm: np.ndarray
    usual_pace: Pace = field(default=ANYONES_PACE, kw_only=True)

    @property
    @abstractmethod
    def observed_errors(self) -> Errors:
        """Those of the observed time alone."""

    @cached_property
    def errors(self) -> Errors:
        return with_unheard_walk(self.observed_errors, self.status, self.step_mm, self.usual_pace)

    @property
    def needs_usual_pace(self) -> bool:
        """Whether so little was observed that other shifts have something to add to the range."""
        return self.coverage < MOSTLY_UNHEARD

    def blanked(self, steps: np.ndarray, status: Status) -> Self:
        """Returns a copy in which the masked steps have this status and no distance."""
        if not steps.any():
            return self
        return replace(
            self, status=np.where(steps, np.uint8(status), self.status), step_mm=np.where(steps, 0, self.step_mm)
        )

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
        """The distance on foot, without rides."""
        return round(sum(self.status_metres[each.key] for each in WALKED), 3)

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
        """The observed share of the time on duty."""
        steps = np.bincount(self.status, minlength=len(Status))
        on_duty = len(self.status) - steps[Status.OFF_DUTY]
        return float(1 - steps[list(UNOBSERVED)].sum() / on_duty) if on_duty else 0.0
