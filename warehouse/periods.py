"""Stretches of time, and instants as the milliseconds that fixes are stored in."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import pairwise

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MILLISECOND = timedelta(milliseconds=1)
HOUR_MS = 3_600_000


def to_ms(instant: datetime) -> int:
    return (instant - EPOCH) // MILLISECOND


def from_ms(ms: int) -> datetime:
    return EPOCH + ms * MILLISECOND


@dataclass(frozen=True, order=True)
class Period:
    """From `start` up to, but not including, `end`. Both are in UTC, where subtraction is elapsed time."""

    start: datetime
    end: datetime

    @classmethod
    def between(cls, start: datetime, end: datetime) -> "Period":
        return cls(start.astimezone(UTC), end.astimezone(UTC))

    @classmethod
    def of_fixes(cls, first_ms: int, last_ms: int) -> "Period":
        return cls(from_ms(first_ms), from_ms(last_ms + 1))

    @classmethod
    def around(cls, periods: "Iterable[Period]") -> "Period":
        starts, ends = zip(*((period.start, period.end) for period in periods), strict=True)
        return cls(min(starts), max(ends))

    def __bool__(self) -> bool:
        return self.end > self.start

    def __and__(self, other: "Period") -> "Period":
        """The time that both share; false when there is none."""
        start = max(self.start, other.start)
        return Period(start, max(start, min(self.end, other.end)))

    @property
    def length(self) -> timedelta:
        return self.end - self.start

    def padded(self, margin: timedelta) -> "Period":
        return Period(self.start - margin, self.end + margin)

    def rounded_up(self, step: timedelta) -> "Period":
        """Lengthened to a whole number of steps."""
        return Period(self.start, self.end + -self.length % step)

    def split(self, instants: Iterable[datetime]) -> "list[Period]":
        edges = sorted({self.start, self.end, *(each for each in instants if self.start < each < self.end)})
        return [Period(*pair) for pair in pairwise(edges)]

    def without(self, others: "Iterable[Period]") -> "list[Period]":
        parts = [self]
        for other in others:
            if other.start < self.end and self.start < other.end and other:
                if other.start <= self.start and self.end <= other.end:
                    return []
                sides = Period(self.start, other.start), Period(other.end, self.end)
                parts = [kept for part in parts for side in sides if (kept := part & side)]
        return parts


# No record lies outside this. A tag's clock that has lost its setting usually says 1970.
ALWAYS = Period(datetime(2001, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC))


def joined(periods: Iterable[Period], silence: timedelta = MILLISECOND) -> list[Period]:
    """Sorts the periods, and joins those that overlap or lie less than `silence` apart."""
    stretches: list[Period] = []
    for span in sorted(periods):
        if stretches and span.start - stretches[-1].end < silence:
            stretches[-1] = Period(stretches[-1].start, max(stretches[-1].end, span.end))
        else:
            stretches.append(span)
    return stretches


def total_s(periods: Iterable[Period]) -> float:
    return sum(period.length.total_seconds() for period in periods)
