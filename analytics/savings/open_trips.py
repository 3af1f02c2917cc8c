"""The latest trips for open jobs, as far as they still hold and a viewer may see them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from analytics.reporting.savings import TripLineRow
from analytics.savings.models import TripPlan
from analytics.savings.renewing import changed, latest_run, trip_inputs
from warehouse.jobs.models import Job, Line
from warehouse.periods import from_ms
from warehouse.runs.models import Run
from warehouse.sites.access import Viewer


@dataclass(frozen=True)
class OpenTrip:
    """`stops` are in the order to walk. `alone_m` is of the same jobs one by one, each in its best order."""

    number: int
    jobs: list[Job]
    stops: list[tuple[Job, Line]]
    late: list[Job]
    length_m: float
    alone_m: float
    seconds: float
    floor_id: int
    drop_off_m: list[float]

    @property
    def lines(self) -> int:
        return len(self.stops)

    @property
    def due(self) -> datetime | None:
        return min((from_ms(line.due_ms) for _, line in self.stops if line.due_ms), default=None)

    @property
    def weight_kg(self) -> float | None:
        """None unless each line has one."""
        weights = [line.weight_kg for _, line in self.stops if line.weight_kg is not None]
        return sum(weights) if len(weights) == self.lines else None


class OpenTrips:
    """`plan` is None until trips have been planned."""

    def __init__(self, viewer: Viewer) -> None:
        self.viewer, self.plan = viewer, viewer.sees(TripPlan).exclude(made_at=None).last()

    @cached_property
    def run(self) -> Run | None:
        return latest_run(self.viewer.site, Run.Kind.TRIPS)

    @cached_property
    def out_of_date(self) -> list[str]:
        return changed(self.plan.inputs, trip_inputs(self.viewer.site)) if self.plan else []

    @cached_property
    def _jobs(self) -> dict[int, Job]:
        """A job that changes or is done gets another id, and so is missing here."""
        return {job.pk: job for job in self.viewer.sees(Job).filter(end=None)}

    @cached_property
    def trips(self) -> list[OpenTrip]:
        jobs, found = self._jobs, []
        for number, trip in enumerate(self.plan.trips if self.plan else [], 1):
            if all(pk in jobs for pk in trip["jobs"]):
                lines = {pk: jobs[pk].lines for pk in trip["jobs"]}
                own, late = ([jobs[pk] for pk in trip[name]] for name in ("jobs", "late"))
                stops = [(jobs[pk], lines[pk][index]) for pk, index in trip["stops"]]
                figures = (trip[name] for name in ("length_m", "alone_m", "seconds", "floor_id", "drop_off_m"))
                found.append(OpenTrip(number, own, stops, late, *figures))
        return found

    @cached_property
    def left_out(self) -> list[tuple[Job, str]]:
        """With the reason. Those that came after the plan are among them, and those of trips that no longer hold."""
        reasons, planned = dict(self.plan.left_out if self.plan else []), {j.pk for t in self.trips for j in t.jobs}
        jobs = sorted((job for pk, job in self._jobs.items() if pk not in planned), key=lambda job: job.code)
        return [
            (job, reasons.get(job.pk, "It is new, or its trip has changed. Plan again.")) for job in jobs if self.plan
        ]

    def rows(self) -> Iterator[TripLineRow]:
        for trip in self.trips:
            for stop, (job, line) in enumerate(trip.stops, 1):
                own = {"trip": trip.number, "stop": stop, "late": job in trip.late, "trip_m": round(trip.length_m, 1)}
                yield self._row(job, line, why_not="", **own)
        for job, reason in self.left_out:
            for line in job.lines:
                yield self._row(job, line, why_not=reason, trip=None, stop=None, late=False, trip_m=None)

    def _row(self, job: Job, line: Line, **more: object) -> TripLineRow:
        site = self.viewer.site
        due = from_ms(line.due_ms).astimezone(site.zone) if line.due_ms else None
        stated = {name: getattr(line, name) for name in ("location", "sku", "quantity", "order")}
        return TripLineRow.given(site, job=job.code, due=due, **stated, **more)


def current_trips(viewer: Viewer) -> list[OpenTrip]:
    """Of the site's latest plan, those whose jobs are all still open and the viewer's to see."""
    return OpenTrips(viewer).trips
