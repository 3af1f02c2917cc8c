"""Keeping each shift's split into jobs up to date."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
from django.db.models import F
from django.utils import timezone

from analytics.allocation.models import SUMS, JobShare, JobSubtotal, ShiftBins, ShiftWork
from analytics.picking.shift_jobs import ShiftJobs
from analytics.workload.models import ShiftSeries
from analytics.workload.tracks import Track, with_tracks
from mlcore.routing.attributing import shared_out
from mlcore.statuses import TRAVELLING, UNOBSERVED, WALKED, Status
from warehouse.floors.zones import ZoneMap
from warehouse.jobs.locations import SPAN, location_history
from warehouse.jobs.merging import match_workers_again
from warehouse.jobs.models import Job
from warehouse.jobs.ways import NoRoute, RoutePlanner
from warehouse.periods import ALWAYS, from_ms
from warehouse.runs.helping import batches
from warehouse.runs.lease import Lease, OnProgress
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift

BATCH_SHIFTS = 10
TABLES: tuple[Any, ...] = (JobShare, JobSubtotal, ShiftWork, ShiftBins)
WALKING = [Status.LONG_RANGE, Status.ON_FOOT]


def attribute_jobs(lease: Lease, watch: OnProgress) -> int:
    """Newest first. Returns how many shifts it did."""
    with lease.writing():
        match_workers_again(lease.run.site)
        _follow_renamed_zones(lease.run.site)
        _forget_shifts_not_begun(lease.run.site)
    site = Site.objects.get(pk=lease.run.site_id)
    if not (site.jobs.exclude(end=None).exists() or ShiftWork.objects.filter(site=site).exists()):
        return 0
    same = {"work__revision": F("result__revision"), "work__jobs_revision": F("jobs_revision")}
    stale = site.shifts.filter(series__isnull=False).exclude(**same)
    stale = stale.exclude(frozen=True, work__isnull=False)
    splitter_at, done = _splitters(site), 0
    for shifts in batches(lease, stale.order_by("-start", "id"), BATCH_SHIFTS, watch):
        found = {
            (shift.pk, shift.jobs_revision): splitter_at(shift.start).rows(shift, series, track)
            for shift, series, track in with_tracks(shifts.select_related("result"))
        }
        with lease.writing():  # a shift or one of its jobs may have gone meanwhile
            if not Site.objects.filter(pk=site.pk, layout_revision=site.layout_revision).exists():
                break  # whoever changed the layout has asked for another analysis
            kept = found.keys() & set(shifts.values_list("pk", "jobs_revision"))
            _replace_rows([pk for pk, _ in kept], [row for key in sorted(kept) for row in found[key]])
        done += len(kept)
    return done


def _replace_rows(shift_ids: list[int], rows: list[Any]) -> None:
    """The BI feeds send again the jobs that had a share of these shifts, and those that now have one."""
    had_shares = JobShare.objects.filter(shift__in=shift_ids).values_list("job", flat=True)
    job_ids = {*had_shares, *(row.job_id for row in rows if type(row) is JobShare)}
    Job.objects.filter(pk__in=[pk for pk in job_ids if pk]).update()
    for table in TABLES:
        table.objects.filter(shift__in=shift_ids).delete()
        table.objects.bulk_create(row for row in rows if type(row) is table)


def _forget_shifts_not_begun(site: Site) -> None:
    """A shift that was moved into the future has no series to split, and must not keep the jobs of its former hours."""
    moved = site.shifts.filter(end__gt=timezone.now(), series=None, work__isnull=False)
    if ids := list(moved.values_list("pk", flat=True)):
        _replace_rows(ids, [])


def _follow_renamed_zones(site: Site) -> None:
    """Shifts whose positions have expired are never split again, so their jobs take a zone's new name here."""
    zones = list(site.zones.all())
    for zone in (each for each in zones if each.former_names):
        former = set(zone.former_names) - {each.name for each in zones}
        subtotals = JobSubtotal.objects.filter(site=site, shift__frozen=True, grouping=JobSubtotal.Grouping.ZONE)
        if subtotals.filter(name__in=former).update(name=zone.name):
            shares = JobShare.objects.filter(site=site, shift__frozen=True, zone__in=former)
            Job.objects.filter(pk__in=shares.values("job")).update()
            shares.update(zone=zone.name)


def _splitters(site: Site) -> Callable[[datetime], "_Splitter"]:
    """Gives the splitter for the layout at a time. Shifts come in time order, so few need to be kept."""
    edges = {from_ms(ms) for ms in pl.concat(location_history(site).select(SPAN).get_columns()).unique()}
    for rows in site.zone_versions, site.aisles:
        edges.update(*rows.ever().order_by().values_list("since", "until").distinct())
    starts = sorted({ALWAYS.start, *edges})
    made = lru_cache(2)(lambda start: _Splitter(site, start))
    return lambda at: made(starts[bisect_right(starts, at) - 1])


class _StatusTotals:
    """Millimetres and milliseconds by status, for each job in each trip, and last for what lies between jobs."""

    def __init__(self, done: ShiftJobs) -> None:
        self._done = done
        self._job = [job for trip in done.trips for job in trip.spans]
        edges_s = np.array([span for trip in done.trips for span in trip.spans.values()]).reshape(-1, 2)
        self._mm, self._ms = shared_out(edges_s, done.status, done.step_mm)

    def by_job(self) -> tuple[list[list[int]], list[list[int]]]:
        found = np.zeros((2, len(self._done.jobs) + 1, len(Status)), np.int64)
        for sums, amounts in zip(found, (self._mm, self._ms), strict=True):
            np.add.at(sums, [*self._job, -1], amounts)
        return found[0].tolist(), found[1].tolist()

    def set_routes(self, shares: list[JobShare]) -> list[list]:
        """A trip's jobs share its routes as they share its walking. Returns what each stop costs."""
        done, costs = self._done, []
        travel_mm, travel_ms = (each[:, WALKING].sum(1).tolist() for each in (self._mm, self._ms))
        routed: dict[int, list[tuple[float, float, int, int] | None]] = defaultdict(list)
        first = 0
        for trip in done.trips:
            parts, first = range(first, first + len(trip.spans)), first + len(trip.spans)
            whole, route = done.is_whole(trip), None
            with suppress(NoRoute):
                route = done.route(trip)
                costs += [[code, round(1000 * cost_m)] for code, cost_m in route.costs_m]
            weight = sum(travel_mm[part] + 1 for part in parts)
            for job, part in zip(trip.spans, parts, strict=True):
                share, mm_per_m = shares[job], 1000 * (travel_mm[part] + 1) / weight
                share.whole = whole and (share.whole or job not in routed)
                share.batch = max(share.batch, len(parts))
                routes_mm = (mm_per_m * route.given_m, mm_per_m * route.best_m) if route else None
                routed[job].append((*routes_mm, travel_mm[part], travel_ms[part]) if routes_mm else None)
        for job, own in routed.items():
            if all(own):
                share, sums = shares[job], [round(sum(each)) for each in zip(*filter(None, own), strict=True)]
                share.given_mm, share.best_mm, share.routed_travel_mm, share.routed_travel_ms = sums
                share.routed_jobs, share.routed_mm = 1, share.distance_mm
        return costs


class _Splitter:
    def __init__(self, site: Site, at: datetime) -> None:
        self._site, self._ways, self._zones = site, RoutePlanner(site, at), ZoneMap(site, site.zone_versions.at(at))
        self._zone_of = dict(zip(self._ways.places, self._zone_names(self._ways.places.values()), strict=True))

    def _zone_names(self, places: Iterable[tuple[int, float, float]]) -> list[str]:
        floor, x, y = np.array(list(places)).reshape(-1, 3).T
        names = [zone.name for zone in self._zones.zones] + [""]
        return [names[index] for index in self._zones.index_at(floor, x + 1j * y).tolist()]

    def rows(self, shift: Shift, series: ShiftSeries, track: Track) -> list[Any]:
        done, owner = ShiftJobs(shift, series, track, self._ways), {"site": self._site, "shift": shift}
        parts = _StatusTotals(done)
        shares = [
            JobShare(**owner, job=job, **_figures(*own))
            for job, *own in zip([*done.jobs, None], *parts.by_job(), strict=True)
        ]
        for index, share in enumerate(shares[:-1]):
            inside = [0 <= at_s < done.length_s for at_s in done.confirmed_s[index]]
            share.lines, share.jobs, share.zone = sum(inside), int(inside[-1]), self._zone(done, index)
        costs = parts.set_routes(shares)
        of_jobs, groups = [share for share in shares[:-1] if share.lines or share.on_duty_ms], defaultdict(list)
        for share in of_jobs:
            groups[JobSubtotal.Grouping.TYPE, share.job.type if share.job else ""].append(share)
            groups[JobSubtotal.Grouping.ZONE, share.zone].append(share)
        revisions = {"revision": shift.result.revision, "jobs_revision": shift.jobs_revision}
        return [
            *of_jobs,
            shares[-1],
            *(JobSubtotal(**owner, grouping=by, name=name, **_summed(own)) for (by, name), own in groups.items()),
            ShiftWork(**owner, **revisions, **_summed(of_jobs)),
            *([ShiftBins(shift=shift, costs=costs)] if costs else []),
        ]

    def _zone(self, done: ShiftJobs, job: int) -> str:
        """Where most of its bins are, or without a map, where the worker was at its confirmations."""
        names = [self._zone_of.get(line.location.upper()) for line in done.lines_of_job[job]]
        if self._zones.zones and all(name is None for name in names):
            names = [*self._zone_names(filter(None, map(done.track.at, done.confirmed_s[job])))]
        return next((name for name, _ in Counter(names).most_common() if name), "")


def _figures(mm: list[int], ms: list[int]) -> dict[str, Any]:
    on_duty_ms = sum(ms) - ms[Status.OFF_DUTY]
    return {
        "distance_mm": _of(mm, WALKED),
        "ridden_mm": mm[Status.RIDING],
        "on_duty_ms": on_duty_ms,
        "observed_ms": on_duty_ms - _of(ms, UNOBSERVED),
        "travel_ms": _of(ms, TRAVELLING),
        "status_seconds": {status.key: value / 1000 for status, value in zip(Status, ms, strict=True) if value},
    }


def _of(amounts: list[int], statuses: Iterable[Status]) -> int:
    return sum(amounts[each] for each in statuses)


def _summed(shares: list[JobShare]) -> dict[str, int]:
    return {name: sum(getattr(share, name) for share in shares) for name in SUMS}
