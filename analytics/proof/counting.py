"""Keeping the amounts of work around a change up to date, a day at a time."""

import hashlib
import math
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple
from datetime import date, datetime, timedelta
from functools import cached_property

import numpy as np
import polars as pl
from django.db.models import Count, F, Max, QuerySet

from analytics.picking import goods
from analytics.picking.floor_maps import FoundDropOff, SiteMap, marked_drop_offs
from analytics.picking.halls import Hall
from analytics.picking.picks import LINES_FOR_DROP_OFFS, is_other_work, latest_lines, lines_of
from analytics.proof.models import Amounts, Baseline, Change
from analytics.proof.windows import DAY, Window
from warehouse.floors.models import aisle_lines
from warehouse.jobs.locations import location_map
from warehouse.jobs.models import Job
from warehouse.runs.lease import Lease
from warehouse.sites.models import Site
from warehouse.sites.retention import first_kept

LONGEST_LINE_S = 600  # a longer gap between two confirmations is a break or other work


class ChangeGone(Exception):
    """It was edited or deleted during this analysis, and another has been asked for."""


def digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()


def require_unchanged(change: Change) -> None:
    stored = Change.objects.filter(pk=change.pk).values_list("date", "team", "swaps").first()
    if stored != (change.date, change.team_id, change.swaps):
        raise ChangeGone


def jobs_between(site: Site, first: date, last: date) -> QuerySet[Job]:
    period = site.days(first, last)
    return site.jobs.filter(end__gte=period.start, end__lt=period.end)


def jobs_digest(site: Site, first: date, last: date) -> str:
    """A job that changes gets a new row."""
    return digest(jobs_between(site, first, last).aggregate(Count("id"), Max("id")))


def _layout_digest(site: Site, at: datetime) -> str:
    return digest(location_map(site, at).hash_rows().sum(), aisle_lines(list(site.floor_ids().values()), at))


class WorkCounter:
    """With `modelled`, it counts WMS users' days instead of shifts, and works out their walking too."""

    def __init__(self, lease: Lease, change: Change, window: Window, *, modelled: bool) -> None:
        self._lease, self._change, self._window, self._modelled = lease, change, window, modelled
        self._site, self._jobs_kept_from = change.site, first_kept(change.site).timelines
        self._just_before = self._site.days(change.date, change.date).start - timedelta(milliseconds=1)
        same_date = self._site.changes.filter(date=change.date).order_by("id")
        self._swaps = [pair for swaps in same_date.values_list("swaps", flat=True) for pair in swaps]
        self._baseline = self._current_baseline()
        self.former_bins = goods.FormerBins(bytes(self._baseline.goods), self._swaps)
        self._later_hall: tuple[str, Hall] | None = None

    def _current_baseline(self) -> Baseline:
        site, first, last = self._site, self._window.first, self._change.date - DAY
        terms = digest(self._change.date, self._swaps)
        inputs = digest(jobs_digest(site, first, last), _layout_digest(site, self._just_before), marked_drop_offs(site))
        stored = Baseline.objects.filter(change=self._change, terms=terms).first()
        jobs_have_expired = stored and any(day < str(self._jobs_kept_from) for day in stored.counted)
        if stored and (stored.inputs == inputs or jobs_have_expired):
            return stored
        jobs = jobs_between(site, first, last)
        drop_offs = self._old_map.past_drop_offs(latest_lines(jobs, LINES_FOR_DROP_OFFS))
        baseline = Baseline(
            change=self._change,
            terms=terms,
            inputs=inputs,
            goods=goods.packed(jobs.iterator()),
            drop_offs=[[floor_id, *astuple(each)] for floor_id, each in drop_offs.items()],
        )
        with self._lease.writing():
            require_unchanged(self._change)
            self._change.amounts.all().delete()
            baseline.save()
        return baseline

    @cached_property
    def _old_map(self) -> SiteMap:
        return SiteMap(self._site, self._just_before)

    @cached_property
    def _old_drop_offs(self) -> dict[int, FoundDropOff]:
        return {floor_id: FoundDropOff((x, y), *rest) for floor_id, (x, y), *rest in self._baseline.drop_offs}

    @cached_property
    def _old_hall(self) -> Hall:
        return Hall(self._old_map, self._old_drop_offs)

    def update(self) -> None:
        """Days whose jobs have expired keep what was counted."""
        site, counted, dates = self._site, self._baseline.counted, self._window.dates
        for day in (date.fromisoformat(day) for day in list(counted)):
            if day not in dates:
                self._store(day, None, [])
        for day in (day for day in dates if day >= self._jobs_kept_from):
            if self._modelled:
                layout = _layout_digest(site, site.days(day, day).start)
                inputs = digest(jobs_digest(site, day, day), site.names_revision, layout)
            else:
                inputs = digest(site.shifts.filter(date=day).aggregate(Count("work"), Max("work__id")))
            if counted.get(str(day)) != inputs:
                self._store(day, inputs, self._of_users(day, layout) if self._modelled else self._of_shifts(day))

    def _store(self, day: date, inputs: str | None, rows: list[Amounts]) -> None:
        self._baseline.counted.pop(str(day), None)
        if inputs:
            self._baseline.counted[str(day)] = inputs
        with self._lease.writing():
            require_unchanged(self._change)
            shifts = {None, *self._site.shifts.filter(date=day).values_list("pk", flat=True)}
            workers = {None, *self._site.workers.values_list("pk", flat=True)}
            self._change.amounts.filter(date=day).delete()
            Amounts.objects.bulk_create(row for row in rows if row.shift_id in shifts and row.worker_id in workers)
            self._baseline.save(update_fields=["counted"])

    def _of_shifts(self, day: date) -> list[Amounts]:
        """A job counts in the shift in which it ended."""
        by_shift = defaultdict(list)
        jobs = Job.objects.filter(shares__shift__in=self._site.shifts.filter(date=day), shares__jobs=1)
        for job in jobs.annotate(shift_id=F("shares__shift")):
            by_shift[job.shift_id].append(job)
        rows = [self._amounts(day, own) for own in by_shift.values()]
        for row, shift_id in zip(rows, by_shift, strict=True):
            row.shift_id = shift_id
        return rows

    def _of_users(self, day: date, layout: str) -> list[Amounts]:
        jobs, by_user = list(jobs_between(self._site, day, day).order_by("end", "id")), defaultdict(list)
        for job in jobs:
            by_user[job.worker_id or job.user.casefold()].append(job)
        if not jobs:
            return []
        lines = lines_of((job.pk, job.user, job.type, job.stored_lines) for job in jobs)
        at_bins = lines.with_columns(key=pl.Series([code for job in jobs for code in goods.bins_of(job.lines)]))
        walked_m, rows = self._hall_on(day, layout, lines).walked_m(at_bins), []
        for own in by_user.values():
            row = self._amounts(day, own)
            gaps_s = np.diff(sorted(line.ms or 0 for job in own for line in job.lines)) / 1000
            row.worker_id = own[0].worker_id
            if row.worker_id or own[0].user:  # otherwise the gaps lie between different people's lines
                row.confirming_s = gaps_s[gaps_s <= LONGEST_LINE_S].sum()
            row.modelled_m = sum(walked_m.get(job.pk, 0) for job in own)
            rows.append(row)
        return rows

    def _hall_on(self, day: date, layout: str, lines: pl.DataFrame) -> Hall:
        """A drop-off has moved if the day's jobs end further from it than its benches lay apart."""
        if day < self._change.date:
            return self._old_hall
        site_map, drop_offs = SiteMap(self._site, self._site.days(day, day).start), dict(self._old_drop_offs)
        for floor_id, now in site_map.ends_of_jobs(lines).items():
            then = drop_offs.get(floor_id)
            if then is None or math.dist(then.at_m, now.at_m) > then.spread_m + now.spread_m:
                drop_offs[floor_id] = now
        inputs = digest(layout, {floor_id: each.at_m for floor_id, each in drop_offs.items()})
        if not self._later_hall or self._later_hall[0] != inputs:
            self._later_hall = inputs, Hall(site_map, drop_offs)
        return self._later_hall[1]

    def _amounts(self, day: date, jobs: Sequence[Job]) -> Amounts:
        """Of one person's jobs."""
        orders = goods.orders_of(jobs, self.former_bins if day >= self._change.date else None)
        routes_m = self._old_hall.trips_m([order.bins for order in orders], in_best_order=True)
        return Amounts(
            change=self._change,
            date=day,
            person=jobs[0].worker_id or -zlib.crc32(f"{self._site.id_key} {jobs[0].user.casefold()}".encode()),
            orders=len(orders),
            lines=self._old_hall.lines_by_region(code for order in orders for code in order.bins),
            route_m=routes_m.sum(),
            other_work_m=routes_m[[is_other_work(order.job.type) for order in orders]].sum(),
        )
