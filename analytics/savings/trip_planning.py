"""The run that batches the open jobs into trips."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from django.utils import timezone

from analytics.picking.floor_maps import FloorMap, SiteMap, Unusable
from analytics.picking.picks import JOB_COLUMNS, LINES_FOR_DROP_OFFS, done_lines, lines_of, only_picks
from analytics.savings.models import TripPlan
from analytics.savings.proposals import Savings
from analytics.savings.renewing import trip_inputs
from mlcore.routing.predicting import GUESSED_S_PER_LINE
from mlcore.savings.batching import Deadlines, plan_trips
from mlcore.savings.jobs import Jobs
from mlcore.savings.progress import Watch, part_of
from mlcore.savings.replay import replay
from warehouse.periods import to_ms
from warehouse.runs.execution import Outcome
from warehouse.runs.lease import Lease
from warehouse.sites.access import Viewer
from warehouse.sites.models import Site

MAX_JOBS = 5000


def run_trips(lease: Lease) -> Outcome:
    site = Site.objects.get(pk=lease.run.site_id)
    if (plan := site.trip_plans.last()) is None or plan.made_at:
        return Outcome("The trips were up to date")
    plan.inputs, plan.made_at = trip_inputs(site), timezone.now()
    _Planner(site, plan).fill(lease.report)
    with lease.writing():
        plan.save()
        site.trip_plans.filter(pk__lt=plan.pk).delete()
    jobs = sum(len(trip["jobs"]) for trip in plan.trips)
    return Outcome(f"{jobs:,} open jobs were put into {len(plan.trips):,} trips")


class _Planner:
    def __init__(self, site: Site, plan: TripPlan) -> None:
        self._site, self._plan, self._map, savings = site, plan, SiteMap(site), Savings(Viewer(site))
        self._route_mps = 1 / (3600 * savings.hours(1))
        self._line_s = savings.measured.line_s if savings.measured else GUESSED_S_PER_LINE
        self._now_ms = to_ms(timezone.now())

    def fill(self, watch: Watch) -> None:
        """Jobs share a trip only on one floor, and only if the WMS has given them to nobody or to the same user."""
        waiting = lines_of(self._site.jobs.filter(end=None).values_list(*JOB_COLUMNS).iterator())
        picks = only_picks(pl.concat([done_lines(self._site, LINES_FOR_DROP_OFFS), waiting]), self._map.bins["key"])
        self._leave_out(waiting.join(picks, "job", "anti"), "It picks from no bin.")
        lines = self._on_one_floor(picks.filter(pl.col("ms").is_null()))
        done, total = 0, len(lines)
        for floor_map in self._map.floors(picks):
            for _, own in self._within_reach(lines, floor_map).group_by("user", maintain_order=True):
                self._plan.trips += self._trips(floor_map, own, part_of(watch, done / total, (done + len(own)) / total))
                done += len(own)
        self._plan.trips.sort(key=lambda trip: trip["start_s"])

    def _leave_out(self, lines: pl.DataFrame, reason: str) -> None:
        self._plan.left_out += [[job, reason] for job in lines["job"].unique(maintain_order=True)]

    def _without(self, lines: pl.DataFrame, condition: pl.Expr, reason: str) -> pl.DataFrame:
        self._leave_out(lines.filter(condition.over("job")), reason)
        return lines.filter(~condition.over("job"))

    def _on_one_floor(self, lines: pl.DataFrame) -> pl.DataFrame:
        floor = pl.col("floor_id")
        lines = lines.join(self._map.bins.select("key", floor), "key", "left", maintain_order="left")
        lines = self._without(lines, floor.is_null().any(), "It has a location that is not on the map.")
        lines = self._without(lines, floor.n_unique() > 1, "It spans several floors.")
        lines = self._without(lines, pl.len() > self._plan.cart_lines, "It has more lines than a cart holds.")
        soonest = lines.sort("due_ms", "job", nulls_last=True)["job"].unique(maintain_order=True).head(MAX_JOBS)
        is_later = ~pl.col("job").is_in(soonest.implode()).any()
        return self._without(lines, is_later, f"Only the {MAX_JOBS:,} jobs that are due first are planned.")

    def _within_reach(self, lines: pl.DataFrame, floor_map: FloorMap) -> pl.DataFrame:
        lines = lines.filter(floor_id=floor_map.floor.pk)
        try:
            lines = lines.join(floor_map.reachable, "key", "left", maintain_order="left")
        except Unusable as problem:
            self._leave_out(lines, str(problem))
            return lines.clear()
        return self._without(lines, pl.col("index").is_null().any(), "No aisle leads to one of its bins and back.")

    def _trips(self, floor_map: FloorMap, lines: pl.DataFrame, watch: Watch) -> Iterator[dict]:
        jobs = Jobs.from_lines(lines["job"], lines["index"])
        by_job = {job: own for (job,), own in lines.group_by("job")}
        due_ms = np.array([by_job[job]["due_ms"].min() or np.inf for job in jobs.ids.tolist()], float)
        pickers = 1 if lines["user"][0] else self._plan.pickers
        deadlines = Deadlines((due_ms - self._now_ms) / 1000, pickers, self._route_mps, self._line_s)
        found = plan_trips(floor_map.layout, jobs, self._plan.cart_lines, deadlines, watch=watch)
        alone_m, late = replay(floor_map.layout, jobs), set(jobs.ids[found.late].tolist())
        for trip in found.trips:
            ids, turn = jobs.ids[trip.jobs].tolist(), {index: at for at, index in enumerate(trip.locations.tolist())}
            stops = sorted(
                (turn[index], job, line) for job in ids for line, index in by_job[job]["line", "index"].rows()
            )
            yield {
                "floor_id": floor_map.floor.pk,
                "drop_off_m": floor_map.drop_off and floor_map.drop_off.at_m,
                "jobs": ids,
                "stops": [stop[1:] for stop in stops],
                "late": sorted(late.intersection(ids)),
                "length_m": trip.length_m,
                "alone_m": float(alone_m[trip.jobs].sum()),
                "start_s": trip.start_s,
                "seconds": trip.end_s - trip.start_s,
            }
