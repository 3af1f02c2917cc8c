"""One job beside its routes, for its page and the API."""

from dataclasses import dataclass, field

import numpy as np

from analytics.allocation.trips import Route, ShiftJobs
from analytics.workload.tracks import EVERY_S, with_tracks
from mlcore.routing.aisles import Aisles
from warehouse.floors.models import Floor
from warehouse.jobs.models import Job
from warehouse.jobs.ways import NoRoute, Ways
from warehouse.sites.access import Viewer
from warehouse.workforce.models import Shift


@dataclass
class JobView:
    """Of the whole trip, where the job was done with others."""

    why_not: str = ""
    floor: Floor | None = None
    others: list[Job] = field(default_factory=list)
    walked_m: np.ndarray = field(default_factory=lambda: np.zeros((0, 2)))
    stops: list[tuple[str, float, float]] = field(default_factory=list)
    routed: tuple[Route, Aisles, np.ndarray] | None = None


def view_of(viewer: Viewer, job: Job) -> JobView:
    ways, view = Ways(viewer.site), JobView()
    shifts = viewer.sees(Shift).filter(pk__in=job.shares.order_by("-lines").values("shift")[:1])
    done = next((ShiftJobs(shift, series, track, ways) for shift, series, track in with_tracks(shifts)), None)
    if not done or job not in done.jobs:
        unmeasured = (
            "its worker is not known" if not job.worker_id else "it lies in none of its worker's analysed shifts"
        )
        view.why_not, codes = unmeasured if job.end else "it is still open", ways.stops_of(job.lines).codes
        floors = [ways.places[code][0] for code in codes if code in ways.places]
    else:
        trip = next(trip for trip in done.trips if done.jobs.index(job) in trip)
        view.others, codes = (
            [done.jobs[each] for each in trip if done.jobs[each] != job],
            ways.stops_of(done.lines_of(trip)).codes,
        )
        first, last = (round(seconds / EVERY_S) for seconds in done.span_s(trip))
        at_m, on = done.track.at_m[first : last + 1], done.track.floor[first : last + 1]
        floors = [ways.floor(each) for each in on[on > 0].tolist()]
        here = np.isin(on, ways.ids_of(max(set(floors), key=floors.count, default=-1)))
        view.walked_m = np.where(here[:, None], np.c_[at_m.real, at_m.imag], np.nan)
        try:
            route = done.route(trip)
            view.routed = route, *ways.spots(route.codes, route.start)[1:]
        except NoRoute as reason:
            view.why_not = str(reason)
    shown = max(set(floors), key=floors.count, default=0)
    view.floor = viewer.sees(Floor).filter(pk=shown).first()
    view.stops = [(code, *ways.places[code][1:]) for code in codes if ways.places.get(code, [None])[0] == shown]
    return view
