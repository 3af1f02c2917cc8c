"""Deleting what is older than a site keeps. It goes by whole dates, after everything has been analysed."""

from datetime import date, timedelta
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from analytics.allocation.models import BinDay, JobShare, ShiftBins
from analytics.floor.models import FloorDay
from analytics.workload.models import ShiftSeries, ShiftTrack
from warehouse.jobs.models import Job, JobPart
from warehouse.periods import HOUR_MS, to_ms
from warehouse.phones.models import Purpose, Recording
from warehouse.runs.lease import Lease
from warehouse.sites.models import Site
from warehouse.traces.models import TagHour, TraceBlock
from warehouse.workforce.models import Assignment, Correction, Dismissal, RosterEntry

ROWS_AT_ONCE = 500


def apply_retention(lease: Lease) -> None:
    """Whatever is kept for less long takes what it is made from with it."""
    site = Site.objects.get(pk=lease.run.site_id)
    today, periods = (
        site.local_date(timezone.now()),
        (site.keep_fixes_days, site.keep_timelines_days, site.keep_totals_days),
    )
    for index, expire in enumerate((_expire_fixes, _expire_timelines, _expire_totals)):
        if days := min(filter(None, periods[index:]), default=0):
            expire(lease, site, today - timedelta(days=days))


def _delete(lease: Lease, *tables: QuerySet[Any], how: str = "delete") -> None:
    for rows in tables:
        while ids := list(rows.values_list("pk", flat=True)[:ROWS_AT_ONCE]):
            with lease.writing():
                getattr(rows.model._default_manager.filter(pk__in=ids).only("pk"), how)()


def _expire_fixes(lease: Lease, site: Site, first_kept: date) -> None:
    """Shifts are frozen first, so that no figure is ever computed again from what is left."""
    start = site.days(first_kept, first_kept).start
    hour, old = to_ms(start) // HOUR_MS, site.shifts.filter(date__lt=first_kept)
    with lease.writing():
        old.filter(frozen=False, result__isnull=False).touch(frozen=True)
        TagHour.objects.filter(site=site, hour__lt=hour).exclude(minutes=None).update(minutes=None)
    _delete(
        lease,
        TraceBlock.objects.published().filter(tag__in=site.tags.all(), hour__lt=hour),
        ShiftTrack.objects.filter(shift__in=old),
        FloorDay.objects.filter(site=site, date__lt=first_kept).exclude(worker=None),
        Recording.objects.filter(site=site, purpose=Purpose.SHIFT, end__lt=start),
    )


def _expire_timelines(lease: Lease, site: Site, first_kept: date) -> None:
    old, start = {"shift__site": site, "shift__date__lt": first_kept}, site.days(first_kept, first_kept).start
    jobs = Job.objects.filter(site=site, code=OuterRef("code"))
    _delete(
        lease,
        *(table.objects.filter(**old) for table in (ShiftSeries, JobShare, ShiftBins)),
        site.jobs.filter(end__lt=start),
        JobPart.objects.filter(~Exists(jobs), site=site, upload__imported_at__isnull=False),
    )


def _expire_totals(lease: Lease, site: Site, first_kept: date) -> None:
    start = site.days(first_kept, first_kept).start
    _delete(
        lease,
        TagHour.objects.filter(site=site, hour__lt=to_ms(start) // HOUR_MS),
        *(table.objects.filter(site=site, start__lt=start) for table in (RosterEntry, Correction, Dismissal)),
        Assignment.objects.filter(site=site, end__lt=start),
        *(table.objects.filter(site=site, date__lt=first_kept) for table in (FloorDay, BinDay)),
        site.plans.filter(date__lt=first_kept),
        site.log.filter(at__lt=start),
    )
    _delete(lease, site.shifts.filter(date__lt=first_kept), how="discard")
