"""Deleting what is older than a site keeps. It goes by whole dates, after everything has been analysed."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from functools import partial
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from analytics.alignment.models import UNDECIDED, Finding
from analytics.alignment.people import personal_findings
from analytics.allocation.models import BinDay, JobShare, ShiftBins
from analytics.floor.models import FloorDay
from analytics.reporting.states import stale
from analytics.workload.models import ShiftSeries, ShiftTrack
from warehouse.jobs.models import Job, JobPart, JobQuerySet
from warehouse.periods import HOUR_MS, to_ms
from warehouse.phones.models import Purpose, Recording
from warehouse.runs.lease import Lease
from warehouse.runs.queue import request_analysis
from warehouse.sites.models import Site
from warehouse.sites.retention import first_kept
from warehouse.traces.models import TagHour, TraceBlock
from warehouse.uploads import expired
from warehouse.uploads.models import ExpiredSpan
from warehouse.workforce.models import Assignment, Correction, Dismissal, RosterEntry, Shift
from warehouse.workforce.models.hours import ShiftQuerySet
from warehouse.workforce.stand_ins import settle_stand_ins

BATCH_ROWS = 500
WITH_FIGURES = Q(result__has_data=True) | Q(result__fixes__gt=0)


class _Postponed(Exception):
    """An old shift's inputs have changed during this analysis, so the next one measures it before anything goes."""


def apply_retention(lease: Lease) -> str:
    """Returns what it deleted, in words."""
    site = Site.objects.get(pk=lease.run.site_id)
    counts: Counter[str] = Counter()
    with suppress(_Postponed):
        for expire, day in zip((_expire_fixes, _expire_timelines, _expire_totals), first_kept(site), strict=True):
            if day > date.min:
                counts += expire(lease, site, day)
    return ", ".join(f"{count:,} {noun}{'' if count == 1 else 's'}" for noun, count in counts.items())


def _delete(lease: Lease, rows: QuerySet[Any], act: Callable[[Any], object] = QuerySet.delete) -> int:
    """In many short transactions. Returns how many rows there were."""
    count = 0
    while ids := list(rows.values_list("pk", flat=True)[:BATCH_ROWS]):
        with lease.writing():
            act(rows.model._default_manager.filter(pk__in=ids).only("pk"))
        count += len(ids)
    return count


def _expire_fixes(lease: Lease, site: Site, kept_from: date) -> Counter[str]:
    """Shifts with figures are frozen first, so that none is ever computed again from what is left."""
    start = site.days(kept_from, kept_from).start
    hour, old = to_ms(start) // HOUR_MS, site.shifts.filter(date__lt=kept_from)
    to_freeze = old.filter(WITH_FIGURES, frozen=False)
    for day in list(to_freeze.order_by("date").values_list("date", flat=True).distinct()):
        with lease.writing():
            _require_measured(lease, old)
            expired.freeze(to_freeze.filter(date=day))
    with lease.writing():
        _require_measured(lease, old)
        TagHour.objects.filter(site=site, hour__lt=hour).exclude(minutes=None).update(minutes=None)
        measured_uploads = Q(upload__imported_at__lte=timezone.now())
    blocks = TraceBlock.objects.published().filter(measured_uploads, tag__in=site.tags.all(), hour__lt=hour)
    fixes: list[int] = []
    _delete(lease, blocks, lambda some: fixes.append(expired.delete_blocks(some)))
    _delete(lease, ShiftTrack.objects.filter(shift__in=old.filter(frozen=True)))
    _delete(lease, FloorDay.objects.filter(site=site, date__lt=kept_from).exclude(worker=None))
    _join_small_shifts(lease, site, kept_from)
    _delete(lease, personal_findings(site).filter(state__in=(*UNDECIDED, Finding.State.ACCEPTING), start__lt=start))
    recordings = Recording.objects.filter(measured_uploads, site=site, purpose=Purpose.SHIFT, end__lt=start)
    return Counter({"position": sum(fixes), "phone recording": _delete(lease, recordings)})


def _join_small_shifts(lease: Lease, site: Site, kept_from: date) -> None:
    """The heatmap of a shift that few people worked is as good as theirs, and so is the whole less the other parts."""
    small = site.floor_days.filter(worker=None, date__lt=kept_from, fewest_people__range=(1, site.min_team_size - 1))
    _delete(lease, small.filter(kind=FloorDay.Kind.SPLIT), lambda some: some.update(kind=FloorDay.Kind.MIXED))
    _delete(lease, small.filter(kind=FloorDay.Kind.PART))


def _require_measured(lease: Lease, shifts: QuerySet[Shift]) -> None:
    """A shift that failed holds nothing up, or its positions would stay for ever."""
    if stale(shifts).filter(changed_at__gte=lease.run.started_at).exists():
        raise _Postponed


def _expire_timelines(lease: Lease, site: Site, kept_from: date) -> Counter[str]:
    old, start = {"shift__site": site, "shift__date__lt": kept_from}, site.days(kept_from, kept_from).start
    counts = Counter({"timeline": _delete(lease, ShiftSeries.objects.filter(**old))})
    _delete(lease, JobShare.objects.filter(**old), partial(_delete_shares, start))
    _delete(lease, ShiftBins.objects.filter(**old))
    _delete(lease, personal_findings(site).filter(start__lt=start))
    counts["job"] = _delete(lease, site.jobs.filter(end__lt=start), JobQuerySet.discard)
    jobs = Job.objects.filter(site=site, code=OuterRef("code"))
    _delete(lease, JobPart.objects.filter(~Exists(jobs), site=site, upload__imported_at__isnull=False))
    return counts


def _delete_shares(kept_from: datetime, shares: QuerySet[JobShare]) -> None:
    """A job that a night shift did after midnight stays for another day, and the BI feeds send it again."""
    Job.objects.filter(pk__in=shares.values("job"), end__gte=kept_from).update()
    shares.delete()


def _expire_totals(lease: Lease, site: Site, kept_from: date) -> Counter[str]:
    start = site.days(kept_from, kept_from).start
    for rows in (
        TagHour.objects.filter(site=site, hour__lt=to_ms(start) // HOUR_MS),
        ExpiredSpan.objects.filter(tag__site=site, end__lte=start),
        *(table.objects.filter(site=site, start__lt=start) for table in (Correction, Dismissal)),
        *(table.objects.filter(site=site, date__lt=kept_from) for table in (FloorDay, BinDay)),
    ):
        _delete(lease, rows)
    counted = {
        "roster row": RosterEntry.objects.filter(site=site, start__lt=start),
        "tag assignment": Assignment.objects.filter(site=site, end__lt=start),
        "plan": site.plans.filter(date__lt=kept_from),
        "access log line": site.log.filter(at__lt=start),
    }
    counts = Counter({noun: _delete(lease, rows) for noun, rows in counted.items()})
    counts["shift"] = _delete(lease, site.shifts.filter(date__lt=kept_from), ShiftQuerySet.discard)
    if counts["tag assignment"]:
        with lease.writing():
            site.lock()
            settle_stand_ins(site)  # for a tag whose last wearer is now forgotten
            if stale(site.shifts.all()).exists():
                request_analysis(site, "A tag stands in again")
    return counts
