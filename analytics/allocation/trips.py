"""One shift's jobs: when each ran, which were done together, and the routes that they could have taken."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

import numpy as np

from analytics.workload.models import ShiftSeries
from analytics.workload.tracks import EVERY_S, Track
from mlcore.routing.attributing import MAX_LEAD_S, Timing, edges_of, spans_of, trips_of
from mlcore.routing.tours import best_order, length_m
from mlcore.statuses import STEP_S, UNOBSERVED, Status
from warehouse.jobs.merging import BEARS_ON
from warehouse.jobs.models import Job, Line
from warehouse.jobs.ways import NoRoute, Ways
from warehouse.periods import to_ms
from warehouse.workforce.models import Shift

ARRIVED_M = 4.0
MAX_UNSEEN_SHARE, MAX_RIDING_SHARE = 0.05, 0.05
UNSEEN = (*UNOBSERVED, Status.OFF_DUTY)
LONGEST_JOB = timedelta(days=2)


@dataclass(frozen=True)
class Route:
    """From where the trip began, through `codes`. `order` counts that place as 0.

    Without a stated start, what was walked before the first stop beyond the shortest way may be an errand that the WMS
    does not list, such as handing in the last job. That is `unlisted_m`, and no detour.
    """

    start: tuple[int, float, float]
    codes: list[str]
    distances_m: np.ndarray
    order: np.ndarray
    unlisted_m: float

    @property
    def given_m(self) -> float:
        return self.unlisted_m + length_m(self.distances_m, closed=False)

    @cached_property
    def best_m(self) -> float:
        return self.unlisted_m + length_m(self.distances_m, self.order, closed=False)

    @property
    def costs_m(self) -> np.ndarray:
        """The best route, shared among its stops by how far each lies from its two ends."""
        far_m = self.distances_m[0, 1:] + self.distances_m[-1, 1:]
        return self.best_m * far_m / (far_m.sum() or 1)


class ShiftJobs:
    """Seconds count from the start of the shift. A trip is a list of indexes into `jobs`."""

    def __init__(self, shift: Shift, series: ShiftSeries, track: Track, ways: Ways) -> None:
        self.status, self.track, self._ways, self._start_ms = series.status, track, ways, to_ms(series.start)
        self.step_mm, self.length_s = series.step_mm, len(self.status) * STEP_S
        near = Job.objects.filter(worker=shift.worker_id, start__lt=shift.end + BEARS_ON)
        self.jobs = list(
            near.filter(end__range=(series.start - BEARS_ON, shift.end + LONGEST_JOB)).order_by("end", "code")
        )
        self.lines = [job.lines for job in self.jobs]
        self.confirmed_s = [[self._seconds(line.ms) for line in lines] for lines in self.lines]
        self._everyone_s = np.sort(np.concatenate([[np.inf], *self.confirmed_s]))
        self.spans = spans_of([self._timing(index) for index in range(len(self.jobs))])
        edges = edges_of(self.spans)
        self.trips, self._edges_s = trips_of(edges), edges.tolist()

    def _seconds(self, ms: int | None) -> float:
        return ((ms or 0) - self._start_ms) / 1000

    def _timing(self, index: int) -> Timing:
        """Where picks are confirmed at the bin, the job goes on until the worker reaches its one destination."""
        lines, times_s = self.lines[index], self.confirmed_s[index]
        starts_s = [self._seconds(line.start_ms) for line in lines if line.start_ms]
        goals = {line.destination.upper() for line in lines} & self._ways.places.keys()
        if len(goals) == 1 and len({line.destination for line in lines} - {""}) == 1:
            until_s = min(
                self._everyone_s[np.searchsorted(self._everyone_s, times_s[-1], "right")], times_s[-1] + MAX_LEAD_S
            )
            (floor, x, y), samples = (
                self._ways.places[goals.pop()],
                slice(*(max(0, int(s / EVERY_S)) for s in (times_s[-1], until_s + EVERY_S))),
            )
            off_m = np.abs(self.track.at_m[samples] - complex(x, y))
            there = np.flatnonzero((off_m < ARRIVED_M) & np.isin(self.track.floor[samples], self._ways.ids_of(floor)))
            if not there.size:
                self.lines[index] = [line._replace(destination="") for line in lines]
            elif there[0]:
                times_s = [*times_s, min(until_s, (samples.start + there[0] + 2) * EVERY_S)]
        return Timing(min(starts_s, default=None), times_s)

    def span_s(self, trip: list[int]) -> tuple[float, float]:
        starts_s, ends_s = zip(*(self._edges_s[job] for job in trip), strict=True)
        return max(min(starts_s), 0), min(max(ends_s), self.length_s)

    def is_whole(self, trip: list[int]) -> bool:
        """In the shift, observed, and not cut by a break."""
        inside = all(self.confirmed_s[job][0] >= 0 and self.confirmed_s[job][-1] <= self.length_s for job in trip)
        return inside and self._share(trip, UNSEEN) < MAX_UNSEEN_SHARE

    def _share(self, trip: list[int], statuses: Iterable[Status]) -> float:
        """All, of a trip without a length."""
        first, end = (round(seconds / STEP_S) for seconds in self.span_s(trip))
        steps = np.bincount(self.status[first : max(first, end)], minlength=len(Status)).tolist()
        return sum(steps[each] for each in statuses) / sum(steps) if any(steps) else 1

    def lines_of(self, trip: list[int]) -> list[Line]:
        return sorted((line for job in trip for line in self.lines[job]), key=lambda line: line.ms or 0)

    def route(self, trip: list[int]) -> Route:
        """The last stop stays last, since it is usually where the goods go."""
        stops = self._ways.stops_of(lines := self.lines_of(trip))
        if not self.is_whole(trip):
            raise NoRoute("some of it was unobserved, on a break, or outside the shift")
        if self._share(trip, (Status.RIDING, Status.UNCERTAIN)) > MAX_RIDING_SHARE:
            raise NoRoute("it was done on a truck")
        if (start := self.track.at(self.span_s(trip)[0])) is None:
            raise NoRoute("no tag tells where it began")
        distances_m = self._ways.distances_m(stops.codes, start)
        unlisted_m = 0.0
        at_the_bin = [line.ms for line in lines].count(lines[0].ms) < max(2, len(lines))
        if at_the_bin and not any(line.start_ms for line in lines):
            lead = slice(*(round(seconds / STEP_S) for seconds in (self.span_s(trip)[0], self._seconds(lines[0].ms))))
            unlisted_m = max(
                0, self.step_mm[lead][self.status[lead] == Status.LONG_RANGE].sum() / 1000 - distances_m[0, 1]
            )
        fixed, order = int(stops.first_is_fixed or unlisted_m > ARRIVED_M), np.arange(len(distances_m))
        if stops.reorderable:
            order[fixed:] = fixed + best_order(distances_m[fixed:, fixed:], closed=False)
        return Route(start, stops.codes, distances_m, order, float(unlisted_m))
