"""One job beside its routes, for its page and the API."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np

from analytics.picking.shift_jobs import Route, ShiftJobs
from analytics.workload.tracks import EVERY_S, with_tracks
from mlcore.routing.trips import Trip
from warehouse.floors.models import Floor
from warehouse.jobs.models import Job
from warehouse.jobs.ways import NoRoute, RoutePlanner
from warehouse.sites.access import Viewer
from warehouse.workforce.models import Shift

LINE_BREAK = np.full((1, 2), np.nan)


def _no_path() -> np.ndarray:
    return np.zeros((0, 2))


@dataclass
class JobView:
    """The whole trips that a job was part of. Paths are rows of x and y, with NaN where they break off."""

    why_not: str = ""
    floor: Floor | None = None
    at: datetime | None = None  # when the layout held that it is set beside
    others: list[Job] = field(default_factory=list)
    trips: int = 0
    stops: list[tuple[str, float, float]] = field(default_factory=list)
    routes: list[Route] = field(default_factory=list)
    walked_m: np.ndarray = field(default_factory=_no_path)
    given_m: np.ndarray = field(default_factory=_no_path)
    best_m: np.ndarray = field(default_factory=_no_path)


def view_of(viewer: Viewer, job: Job) -> JobView:
    shifts = viewer.sees(Shift).filter(pk__in=job.shares.order_by("-lines").values("shift")[:1])
    view = JobView(at=shifts.values_list("start", flat=True).first() or job.end)
    ways = RoutePlanner(viewer.site, view.at)
    done = next((ShiftJobs(shift, series, track, ways) for shift, series, track in with_tracks(shifts)), None)
    if done and job in done.jobs:
        trips = [trip for trip in done.trips if done.jobs.index(job) in trip.spans]
        others = dict.fromkeys(done.jobs[each] for trip in trips for each in trip.spans)
        view.others, view.trips = [each for each in others if each != job], len(trips)
        floor, view.walked_m = _walked(done, trips, ways)
        try:
            view.routes = [done.route(trip) for trip in trips]
        except NoRoute as reason:
            view.why_not = str(reason)
            codes = [code for trip in trips for code in ways.stops_of([done.lines[each] for each in trip.lines]).codes]
        else:
            codes = [code for route in view.routes for code in route.codes if code]
            view.given_m, view.best_m = _paths(view.routes, ways)
    else:
        unmeasured = "it lies in none of its worker's analysed shifts" if job.worker_id else "its worker is not known"
        view.why_not, codes = unmeasured if job.end else "it is still open", ways.stops_of(job.lines).codes
        floor = _commonest([ways.places[code][0] for code in codes if code in ways.places])
    view.floor = viewer.sees(Floor).filter(pk=floor).first()
    view.stops = [(code, *ways.places[code][1:]) for code in codes if ways.places.get(code, [None])[0] == floor]
    return view


def _commonest(floors: list[int]) -> int:
    return Counter(floors).most_common(1)[0][0] if floors else 0


def _walked(done: ShiftJobs, trips: list[Trip], ways: RoutePlanner) -> tuple[int, np.ndarray]:
    """The floor on which most of it was walked, and the path there."""
    edges = [[round(seconds / EVERY_S) for seconds in done.span_s(trip)] for trip in trips]
    samples = [slice(first, max(first, last + 1)) for first, last in edges]
    floor = _commonest([ways.floor(each) for own in samples for each in done.track.floor[own].tolist() if each])
    at_m = np.where(np.isin(done.track.floor, ways.ids_of(floor or -1)), done.track.at_m, complex(np.nan, np.nan))
    return floor, _joined([np.c_[at_m[own].real, at_m[own].imag] for own in samples])


def _paths(routes: list[Route], ways: RoutePlanner) -> tuple[np.ndarray, np.ndarray]:
    """The route in the order picked, and the route in the best order."""
    given = [ways.path_m(route.stops) for route in routes]
    best = [ways.path_m([route.stops[stop] for stop in route.order]) for route in routes]
    return _joined(given), _joined(best)


def _joined(paths: list[np.ndarray]) -> np.ndarray:
    return np.concatenate([part for path in paths for part in (LINE_BREAK, path)])[1:]
