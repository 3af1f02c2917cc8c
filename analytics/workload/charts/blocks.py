"""A shift's statuses in blocks of clock time, such as quarters of an hour."""

import math
from dataclasses import dataclass
from datetime import timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np

from analytics.workload.models import ShiftSeries
from mlcore import STEP_S, Status
from mlcore.statuses import UNOBSERVED
from warehouse.periods import Period
from warehouse.web.charts import LOOKS, clock

BLOCK_LENGTHS_S = (5, 10, 30, 60, 120, 300, 600, 900, 1800, 3600)
MOST_BLOCKS = 40
TRAVEL_ON_FOOT = [Status.LONG_RANGE, Status.ON_FOOT]
# A block on foot is the darker, the more of it was spent going somewhere.
WALKING_LIMITS = (0.15, 0.3, 0.45)
WALKING_LOOKS = (
    ("Walking under 15\N{NO-BREAK SPACE}% of the time", "#d3e5f2"),
    ("15 to 30\N{NO-BREAK SPACE}%", "#93c1e0"),
    ("30 to 45\N{NO-BREAK SPACE}%", "#4493c6"),
    ("over 45\N{NO-BREAK SPACE}%", "#005a91"),
)
NOT_ON_FOOT = (Status.RIDING, Status.UNCERTAIN, *UNOBSERVED, Status.OFF_DUTY)
BLOCK_LOOKS = (*WALKING_LOOKS, *(LOOKS[status] for status in NOT_ON_FOOT))


@dataclass(frozen=True)
class Blocks:
    """The blocks that cover a period. The first begins `first_s` after its start, which is 0 or less."""

    period: Period
    zone: ZoneInfo
    first_s: float
    length_s: int
    count: int

    @classmethod
    def over(cls, period: Period, zone: ZoneInfo) -> "Blocks":
        seconds, local = period.length.total_seconds(), period.start.astimezone(zone)
        length_s = next((each for each in BLOCK_LENGTHS_S if seconds / each <= MOST_BLOCKS), BLOCK_LENGTHS_S[-1])
        first_s = -((local.minute * 60 + local.second + local.microsecond / 1e6) % length_s)
        return cls(period, zone, first_s, length_s, max(1, math.ceil((seconds - first_s) / length_s)))

    @property
    def middles_s(self) -> list[float]:
        return [self.first_s + (index + 0.5) * self.length_s for index in range(self.count)]

    @property
    def range_s(self) -> list[float]:
        return [self.first_s, self.first_s + self.count * self.length_s]

    @property
    def names(self) -> list[str]:
        """Such as "06:15 to 06:30"."""
        edges_s = (self.first_s + index * self.length_s for index in range(self.count + 1))
        edges = [clock(self.period.start, at_s, self.zone)[: 8 if self.length_s < 60 else 5] for at_s in edges_s]
        return [f"{start} to {end}" for start, end in pairwise(edges)]

    def seconds(self, series: ShiftSeries) -> np.ndarray:
        """The time in each status, with a row for each block and a column for each status code."""
        status = series.status
        offset_s = (series.start - self.period.start) / timedelta(seconds=1) - self.first_s
        block = ((offset_s + (np.arange(len(status)) + 0.5) * STEP_S) // self.length_s).astype(int)
        cells = block.clip(0, self.count - 1) * len(Status) + status
        return np.bincount(cells, minlength=self.count * len(Status)).reshape(self.count, -1) * STEP_S


def walking_shares(seconds: np.ndarray) -> np.ndarray:
    """The share of each block's time on foot that was spent going somewhere."""
    return seconds[:, TRAVEL_ON_FOOT].sum(axis=1) / np.maximum(_on_foot_s(seconds), STEP_S)


def looks_of(seconds: np.ndarray) -> list[int | None]:
    """Each block's index in `BLOCK_LOOKS`, by what took most of its time, or None outside the shift."""
    most = np.c_[_on_foot_s(seconds), seconds[:, list(NOT_ON_FOOT)]].argmax(axis=1)
    looks = np.where(most == 0, np.digitize(walking_shares(seconds), WALKING_LIMITS), most + len(WALKING_LOOKS) - 1)
    return [int(look) if row.any() else None for look, row in zip(looks, seconds, strict=True)]


def _on_foot_s(seconds: np.ndarray) -> np.ndarray:
    return np.delete(seconds, NOT_ON_FOOT, axis=1).sum(axis=1)
