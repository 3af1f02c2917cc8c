"""Which days a run reads, and their traces and confirmations."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
from django.db.models import Count, Max, QuerySet, Sum

from mlcore.alignment import Alignment, Confirmations, TagTrace, Wearing
from warehouse.jobs.clock import WmsClock
from warehouse.jobs.merging import BATCH_CODES, merged, reports_by_code
from warehouse.jobs.models import Job, JobPart, Line
from warehouse.jobs.retiming import MAX_OFFSET
from warehouse.periods import HOUR_MS, Period, from_ms, joined, to_ms
from warehouse.runs.lease import OnProgress
from warehouse.sites.models import Site
from warehouse.traces import activity, store
from warehouse.traces.blocks import DamagedBlock
from warehouse.traces.frames import Frames
from warehouse.traces.models import Tag, TagHour, TraceBlock

# A run reads at least one day, and more while they stay within both limits.
MAX_TAG_HOURS, MAX_DAYS = 2000, 14
FIRST_RUN_DAYS = 31  # how far back a site's history is read when it is first aligned


@dataclass(frozen=True)
class Day:
    """`newest_job` is the highest id of those that could be of this date, however wrong the clock is."""

    date: date
    tag_hours: int
    fixes: int
    newest_job: int

    @property
    def key(self) -> str:
        return self.date.isoformat()

    @property
    def stamp(self) -> list[int]:
        return [self.fixes, self.newest_job]


def _worn_hours(site: Site) -> QuerySet[TagHour]:
    """Those whose positions have not expired."""
    return TagHour.objects.filter(site=site, tag__kind=Tag.Kind.WORN).exclude(minutes=None)


def _jobs_near(site: Site, clock: WmsClock, period: Period) -> QuerySet[Job]:
    reach = period.padded(MAX_OFFSET)
    start, end = (from_ms(clock.corrected_ms(to_ms(edge))) for edge in (reach.start, reach.end))
    return site.jobs.filter(end__gte=start, end__lt=end, date_only=False)


def days_with_data(site: Site) -> list[Day]:
    """The local dates that have both positions and jobs, in order."""
    totals: dict[date, np.ndarray] = defaultdict(lambda: np.zeros(2, int))
    for hour, *counts in _worn_hours(site).values_list("hour").annotate(Count("pk"), Sum("fixes")).order_by("hour"):
        totals[site.local_date(from_ms(hour * HOUR_MS))] += counts
    clock = WmsClock.of(site)
    return [
        Day(day, int(tag_hours), int(fixes), newest_job)
        for day, (tag_hours, fixes) in totals.items()
        if (newest_job := _jobs_near(site, clock, site.days(day, day)).aggregate(id=Max("pk"))["id"])
    ]


def first_day_to_read(site: Site, days: list[Day]) -> str:
    """When all is read again, the date before which some days are too old or have expired. Empty if none is."""
    firsts = [days[-FIRST_RUN_DAYS].date] if len(days) > FIRST_RUN_DAYS else []
    if expired_hour := TagHour.objects.filter(site=site, minutes=None).aggregate(last=Max("hour"))["last"]:
        firsts.append(site.local_date(from_ms(expired_hour * HOUR_MS)) + timedelta(days=1))
    return max(firsts).isoformat() if firsts else ""


def next_days(days: list[Day], read: dict[str, list[int]]) -> list[Day]:
    """The oldest that have changed since they were `read`.

    New days are never read together with known ones, so that a frame which shifted in between shows.
    """
    changed = [day for day in days if read.get(day.key) != day.stamp]
    chosen: list[Day] = []
    for day in [each for each in changed if each.key in read] or changed:
        if chosen and (len(chosen) == MAX_DAYS or sum(each.tag_hours for each in (*chosen, day)) > MAX_TAG_HOURS):
            break
        chosen.append(day)
    return chosen


class Window:
    """Some days of a site."""

    def __init__(self, site: Site, days: list[Day]) -> None:
        self.site, self.dates = site, [day.date for day in days]
        self.periods = joined(site.days(day, day) for day in self.dates)

    @property
    def start(self) -> datetime:
        return self.periods[0].start

    @property
    def end(self) -> datetime:
        return self.periods[-1].end

    def contains(self, t_s: np.ndarray) -> np.ndarray:
        edges_s = [edge.timestamp() for period in self.periods for edge in (period.start, period.end)]
        return np.searchsorted(edges_s, t_s, "right") % 2 == 1

    def trace_uploads(self) -> dict[int, list[tuple[int, Period]]]:
        """By tag, the id of each upload with fixes of these days, and when they were made."""
        blocks = store.in_period(TraceBlock.objects.filter(tag__site=self.site), Period(self.start, self.end))
        uploads = defaultdict(list)
        for tag_id, upload_id, first_ms, last_ms in blocks.values_list("tag", "upload", "first_ms", "last_ms"):
            uploads[tag_id].append((upload_id, Period.of_fixes(first_ms, last_ms)))
        return uploads

    def job_uploads(self, lines: Confirmations, found: Alignment) -> dict[Wearing, list[int]]:
        """For each wearing, the ids of the uploads with the jobs that its user confirmed in it."""
        if not found.clock:
            return {}
        of_user, of_job = defaultdict(list), defaultdict(set)
        for user, job, t_s in zip(lines.user, lines.job, found.clock.on_tags_clock(np.asarray(lines.t_s)), strict=True):
            of_user[user].append((job, t_s))
        codes = sorted(set(lines.job))
        parts = JobPart.objects.filter(site=self.site, upload__in=self.site.uploads.in_force())
        for first in range(0, len(codes), BATCH_CODES):
            for job, upload_id in parts.filter(code__in=codes[first : first + BATCH_CODES]).values_list(
                "code", "upload"
            ):
                of_job[job].add(upload_id)
        return {
            each: sorted(
                {pk for job, t_s in of_user[each.user] if each.start_s <= t_s <= each.end_s for pk in of_job[job]}
            )
            for each in found.wearings
        }

    def traces(self, watch: OnProgress) -> Iterator[TagTrace]:
        """One tag at a time, named by its id, in the frame that it usually records in."""
        frames, floor_ids = Frames.of(self.site.pk), self.site.floor_ids()
        hours = _worn_hours(self.site).order_by("tag_id")
        parts = [
            (tag_id, period)
            for period in self.periods
            for tag_id in activity.in_period(hours, period).values_list("tag", flat=True).distinct()
        ]
        for done, (tag_id, period) in enumerate(parts):
            watch(done / len(parts))
            with suppress(DamagedBlock):  # which the analysis reports
                fixes = frames.without_drift(store.read_fixes(tag_id, period, recorded=True))
                floors = fixes["floor"].replace_strict(floor_ids, return_dtype=pl.Int64).to_numpy()
                xy_m = fixes.select("x_mm", "y_mm").to_numpy() / 1000
                yield TagTrace(str(tag_id), fixes["t_ms"].to_numpy() / 1000, xy_m, floors)

    def confirmations(self) -> Confirmations:
        """With the times that the uploads stated. Users and locations ignore letter case."""
        users, codes = dict[str, str](), dict[str, str]()
        rows = [
            (
                users.setdefault(line.worker.casefold(), line.worker),
                (line.ms or 0) / 1000,
                codes.setdefault(line.location.upper(), line.location),
                job,
                codes.setdefault(line.destination.upper(), line.destination),
            )
            for job, line in self._done_lines()
        ]
        return Confirmations(*(zip(*rows, strict=True) if rows else [()] * 5))

    def _done_lines(self) -> Iterator[tuple[str, Line]]:
        clock, reaches = WmsClock.of(self.site), joined(period.padded(MAX_OFFSET) for period in self.periods)
        spans_ms = [range(to_ms(each.start), to_ms(each.end)) for each in reaches]
        jobs = (_jobs_near(self.site, clock, period).values_list("code", flat=True) for period in self.periods)
        codes = sorted(set[str]().union(*jobs))
        for first in range(0, len(codes), BATCH_CODES):
            for job, reports in reports_by_code(self.site, codes[first : first + BATCH_CODES]).items():
                done = (line for line in merged(reports) if line.ms)
                yield from ((job, line) for line in done if any(line.ms in span for span in spans_ms))
