"""Keeping the amounts of work around a change up to date, a day at a time."""

import hashlib
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from functools import cached_property

import numpy as np
from django.db.models import Count, F, Max, QuerySet

from analytics.proof import goods
from analytics.proof.halls import Hall, likely_depots, marked_drop_offs
from analytics.proof.models import Amounts, Baseline, Change
from analytics.proof.windows import DAY, Window
from warehouse.floors.models import aisle_lines
from warehouse.jobs.locations import location_map
from warehouse.jobs.models import Job
from warehouse.runs.lease import Lease
from warehouse.sites.models import Site
from warehouse.sites.retention import first_kept

MINUTE_MS, FASTEST_WALK_MPS = 60_000, 1.8
LONGEST_LINE_S = 600  # a longer gap between two confirmations is a break or other work

Trip = list[tuple[int, str]]  # each pick's time in ms and its bin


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


def _commonest_ends(jobs: Iterable[Job]) -> Counter[str]:
    return Counter(job.lines[-1].destination.upper() for job in jobs)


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
        picks, destinations, last_bins = Counter[tuple[str, str, str]](), Counter[str](), Counter[str]()
        for day in (day for day in self._window.dates if day <= last):
            for job in jobs_between(site, day, day):
                lines = job.lines
                bins = goods.bins_of(lines)
                picks.update((job.type, line.sku, code) for line, code in zip(lines, bins, strict=True) if line.sku)
                destinations[lines[-1].destination.upper()] += 1
                last_bins[bins[-1]] += 1
        self._old_hall = Hall(site, self._just_before, likely_depots(site, self._just_before, destinations, last_bins))
        baseline = Baseline(
            change=self._change, terms=terms, inputs=inputs, goods=goods.packed(picks), depots=self._old_hall.depots
        )
        with self._lease.writing():
            require_unchanged(self._change)
            self._change.amounts.all().delete()
            baseline.save()
        return baseline

    @cached_property
    def _old_hall(self) -> Hall:
        return Hall(self._site, self._just_before, self._baseline.depots)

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
        hall, rows = self._hall_on(day, layout, jobs), []
        for own in by_user.values():
            row = self._amounts(day, own)
            gaps_s = np.diff(sorted(line.ms or 0 for job in own for line in job.lines)) / 1000
            row.worker_id, row.confirming_s = own[0].worker_id, gaps_s[gaps_s <= LONGEST_LINE_S].sum()
            row.modelled_m = _walked_m(_trips_as_confirmed(own, hall), hall)
            rows.append(row)
        return rows

    def _hall_on(self, day: date, layout: str, jobs: Sequence[Job]) -> Hall:
        """A drop-off that has moved shows in the jobs' destinations."""
        if day < self._change.date:
            return self._old_hall
        depots = [*(code for code, _ in _commonest_ends(jobs).most_common(1)), *self._baseline.depots]
        if not self._later_hall or self._later_hall[0] != digest(layout, depots):
            self._later_hall = digest(layout, depots), Hall(self._site, self._site.days(day, day).start, depots)
        return self._later_hall[1]

    def _amounts(self, day: date, jobs: Sequence[Job]) -> Amounts:
        """Of one person's jobs. Orders count singly, so that putting several into one job is an effect."""
        orders = defaultdict(list)
        for job in jobs:
            lines = job.lines
            for line, code in zip(lines, goods.bins_of(lines), strict=True):
                former = self.former_bins.of(job.type, line.sku, code) if day >= self._change.date else code
                orders[job.pk, line.order].append(former)
        return Amounts(
            change=self._change,
            date=day,
            person=jobs[0].worker_id or -zlib.crc32(f"{self._site.id_key} {jobs[0].user.casefold()}".encode()),
            orders=len(orders),
            lines=self._old_hall.lines_by_region(code for codes in orders.values() for code in codes),
            route_m=self._old_hall.trips_m(list(orders.values()), in_best_order=True).sum(),
        )


def _walked_m(trips: list[Trip], hall: Hall) -> float:
    """Trips that were confirmed at once are walked as listed or by their codes, whichever is shorter, as in savings."""
    by_code = [sorted(trip) if trip[0][0] == trip[-1][0] else trip for trip in trips]
    orders = ([[code for _, code in trip] for trip in each] for each in (trips, by_code))
    return min(hall.trips_m(each, in_best_order=False).sum() for each in orders)


def _trips_as_confirmed(jobs: Iterable[Job], hall: Hall) -> list[Trip]:
    """One person's trips. Jobs share one if their confirmations leave no time to walk to the depot in between."""
    picks = [list(zip((line.ms or 0 for line in job.lines), goods.bins_of(job.lines), strict=True)) for job in jobs]
    codes = list({code for own in picks for _, code in own})
    to_depot_m = dict(zip(codes, hall.trips_m([[code] for code in codes], in_best_order=False) / 2, strict=True))
    rounding_ms = 0 if any(ms % MINUTE_MS for own in picks for ms, _ in own) else MINUTE_MS
    trips: list[Trip] = []
    for own in sorted(picks, key=lambda own: own[0][0]):
        if trips:
            (last_ms, last), (next_ms, following) = trips[-1][-1], own[0]
            by_depot_ms = 1000 * (to_depot_m[last] + to_depot_m[following]) / FASTEST_WALK_MPS
            if next_ms < last_ms or next_ms + rounding_ms - last_ms < by_depot_ms:
                trips[-1] = sorted(trips[-1] + own, key=lambda pick: pick[0])
                continue
        trips.append(own)
    return trips
