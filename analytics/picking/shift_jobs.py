"""One shift's jobs as trips, and the routes that those could have taken."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

import numpy as np

from analytics.workload.models import ShiftSeries
from analytics.workload.scaling import metres_per_map_metre
from analytics.workload.tracks import EVERY_S, Track
from mlcore.routing.drop_offs import ARRIVED_M
from mlcore.routing.halts import Walk
from mlcore.routing.picks import Lines
from mlcore.routing.tours import best_order, length_m
from mlcore.routing.trips import Trip, find_trips
from mlcore.statuses import STEP_S, UNOBSERVED, Status
from warehouse.jobs.merging import SHIFT_MARGIN
from warehouse.jobs.models import Job, Line
from warehouse.jobs.ways import NoRoute, Place, RoutePlanner
from warehouse.periods import to_ms
from warehouse.workforce.models import Shift

MAX_UNSEEN_SHARE, MAX_RIDING_SHARE = 0.05, 0.05
UNSEEN = (*UNOBSERVED, Status.OFF_DUTY)
LONGEST_JOB = timedelta(days=2)
SEEN_NEAR_M = 8.0  # a bin may be 5 m from its aisle, and a tag is not exact
FLOORS_APART_M = 1e6
MINUTE_MS = 60_000


@dataclass(frozen=True)
class Route:
    """Through `stops`, which are locations' codes or places from the trace. The first is where the trip began.

    `codes` names them, where they have a name. Those from `first_drop_off` on are drop-offs.

    Where nothing tells when the trip began, what was walked before the first stop beyond the shortest way may be an
    errand that the WMS does not list. That is `unlisted_m`, and no detour.
    """

    stops: list[str | Place]
    codes: list[str]
    first_drop_off: int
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
    def costs_m(self) -> list[tuple[str, float]]:
        """The best route, shared among its locations by how far each lies from its two ends."""
        far_m = self.distances_m[0] + self.distances_m[:, -1]
        back_home = (np.arange(len(far_m)) >= self.first_drop_off) & (self.distances_m[0] <= ARRIVED_M)
        counted = np.flatnonzero(np.array(self.codes, bool) & ~back_home)
        share = self.best_m / (far_m[counted].sum() or 1)
        return [(self.codes[stop], share * float(far_m[stop])) for stop in counted]


class ShiftJobs:
    """Seconds count from the start of the shift. Trips refer to `jobs` and `lines` by index."""

    def __init__(self, shift: Shift, series: ShiftSeries, track: Track, ways: RoutePlanner) -> None:
        self.status, self.track, self._ways, self._start_ms = series.status, track, ways, to_ms(series.start)
        self._scales = {ways.floor(floor): scale for floor, scale in metres_per_map_metre(shift).items()}
        self.step_mm, self.length_s = series.step_mm, len(self.status) * STEP_S
        near = Job.objects.filter(worker=shift.worker_id, start__lt=shift.end + SHIFT_MARGIN, date_only=False)
        self.jobs = list(
            near.filter(end__range=(series.start - SHIFT_MARGIN, shift.end + LONGEST_JOB)).order_by("end", "code")
        )
        self.lines_of_job = [job.lines for job in self.jobs]
        self.lines = [line for lines in self.lines_of_job for line in lines]
        self.confirmed_s = [[self._seconds(line.ms) for line in lines] for lines in self.lines_of_job]
        self._floor_ranks: dict[int, int] = {}
        self._walk = Walk(self._places_m(), EVERY_S, self.status, self.step_mm / 1000)
        self._timed = self._timed_lines()
        self.trips = find_trips(self._walk, self._timed)

    def _seconds(self, ms: int | None) -> float:
        return (ms - self._start_ms) / 1000 if ms else np.nan

    def _flat_m(self, place: Place | None) -> complex:
        """Floors are laid out far from each other in one plane."""
        if place is None:
            return complex(np.nan)
        floor, x, y = place
        return complex(x + FLOORS_APART_M * self._floor_ranks.setdefault(floor, len(self._floor_ranks)), y)

    def _places_m(self) -> np.ndarray:
        floors, which = np.unique(self.track.floor, return_inverse=True)
        corners = [(self._ways.floor(floor), 0.0, 0.0) if floor else None for floor in floors.tolist()]
        return self.track.at_m + np.array([*map(self._flat_m, corners)])[which]

    def _timed_lines(self) -> Lines:
        """A pick is looked for at its source and a put-away at its destination. Other moves keep their stated times."""
        codes, destinations, starts_s = list[str](), list[str](), list[float]()
        for lines in self.lines_of_job:
            sources, ends = [line.location for line in lines], [line.destination for line in lines]
            if (destination := _one_destination(lines)) or not any(ends):
                codes += sources
            elif len(set(sources)) == 1:
                codes += ends
            else:
                codes, destination = codes + [""] * len(lines), ends[-1]
            destinations += [destination] * len(lines)
            starts_s += [self._seconds(min(filter(None, (line.start_ms for line in lines)), default=None))] * len(lines)
        keys, places = [code.upper() for code in codes], self._ways.places
        whole_minutes = not any((line.ms or 0) % MINUTE_MS for line in self.lines)
        return Lines(
            job=np.repeat(np.arange(len(self.jobs)), [len(lines) for lines in self.lines_of_job]),
            confirmed_s=np.array([at_s for own in self.confirmed_s for at_s in own]),
            start_s=np.array(starts_s),
            bin_m=np.array([self._flat_m(places.get(key)) for key in keys]),
            aisle_m=np.array([*map(self._flat_m, self._ways.on_aisles(keys))]),
            destination_m=np.array([self._flat_m(places.get(code.upper())) for code in destinations]),
            resolution_s=60.0 if whole_minutes and len(self.lines) > 1 else 0.0,
        )

    def span_s(self, trip: Trip) -> tuple[float, float]:
        return max(trip.start_s, 0), min(trip.end_s, self.length_s)

    def is_whole(self, trip: Trip) -> bool:
        """Whether the trip lies within the shift, was observed, and is not cut by a break."""
        inside = trip.picked_s[0] >= 0 and trip.picked_s[-1] <= self.length_s
        return inside and self._share(trip, UNSEEN) < MAX_UNSEEN_SHARE

    def _share(self, trip: Trip, statuses: Iterable[Status]) -> float:
        """All, of a trip without a length."""
        first, end = (round(seconds / STEP_S) for seconds in self.span_s(trip))
        steps = np.bincount(self.status[first : max(first, end)], minlength=len(Status)).tolist()
        return sum(steps[each] for each in statuses) / sum(steps) if any(steps) else 1

    def picked(self, trip: Trip) -> list[Line]:
        """Its lines in order. A job's one destination is left out, since the trace tells whether it was reached."""
        carried = {job for job in trip.spans if _one_destination(self.lines_of_job[job])}
        return [
            self.lines[line]._replace(destination="") if self._timed.job[line] in carried else self.lines[line]
            for line in trip.lines
        ]

    def route(self, trip: Trip) -> Route:
        """The trip's route. Without a drop-off, the last stop stays last in the best order too."""
        if not self.is_whole(trip):
            raise NoRoute("some of it was unobserved, on a break, or outside the shift")
        if self._share(trip, (Status.RIDING, Status.UNCERTAIN)) > MAX_RIDING_SHARE:
            raise NoRoute("it was done on a truck")
        if (start := self._place_near(self.span_s(trip)[0])) is None:
            raise NoRoute("no tag tells where it began")
        visits = self._ways.stops_of(self.picked(trip))
        bins, ends = list(visits.codes), self._drop_offs(trip)
        if ends and trip.drop_offs[0].listed and len(set(bins)) > 1:
            ends[0] = (bins[-1], ends[0][1])
            while bins[-1] == ends[0][0]:
                bins.pop()
        stops: list[str | Place] = [start, *bins, *(place for _, place in ends)]
        # In the metres that the walk was measured in, or their difference would count as a detour.
        distances_m = self._ways.distances_m(stops) * self._scales.get(start[0], 1)
        self._check_bins_were_reached(trip)
        unlisted_m = 0.0 if trip.start_is_known else max(0, self._lead_m(trip) - distances_m[0, 1])
        order = np.arange(len(stops))
        if visits.reorderable:
            first = int(visits.first_is_fixed or unlisted_m > ARRIVED_M)
            for part in order[first : len(bins) + 2], order[len(bins) :]:  # the bins, and then the drop-offs
                part[:] = part[best_order(distances_m[part[:, None], part], closed=False)]
        codes = ["", *bins, *(code for code, _ in ends)]
        return Route(stops, codes, len(bins) + 1, distances_m, order, float(unlisted_m))

    def _place_near(self, seconds: float) -> Place | None:
        place = self.track.at(seconds) or self.track.at(seconds + EVERY_S) or self.track.at(seconds - EVERY_S)
        return place and (self._ways.floor(place[0]), *place[1:])

    def _drop_offs(self, trip: Trip) -> list[tuple[str, Place]]:
        """The code of each, where a job names it, and where the worker stood."""
        found = []
        for drop_off, line in zip(trip.drop_offs, trip.destinations, strict=True):
            if place := self._place_near(min(drop_off.arrived_s + EVERY_S, drop_off.left_s)):
                found.append(("" if line is None else self.lines[line].destination.upper(), place))
        return found

    def _check_bins_were_reached(self, trip: Trip) -> None:
        """A wrong map, clock or tag would otherwise give a route that has nothing to do with the walk."""
        first, last = self._walk.sample_at(np.array(self.span_s(trip)))
        off_m = np.fmin.reduce(self._timed.off_m(np.array(trip.lines), self._walk.at_m[first : last + 1]), 1)
        if (missed := np.flatnonzero(off_m > SEEN_NEAR_M)).size:
            line = self.lines[trip.lines[missed[0]]]
            raise NoRoute(f"the tag did not come near {line.location or line.destination}, as the map has it")

    def _lead_m(self, trip: Trip) -> float:
        lead = slice(*(round(seconds / STEP_S) for seconds in (self.span_s(trip)[0], trip.picked_s[0])))
        return self.step_mm[lead][self.status[lead] == Status.LONG_RANGE].sum() / 1000


def _one_destination(lines: Iterable[Line]) -> str:
    """Where all of a job's goods go, if that is one place."""
    destinations = {line.destination.upper() for line in lines} - {""}
    return destinations.pop() if len(destinations) == 1 else ""
