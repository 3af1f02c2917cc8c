"""Changing the correction of the WMS's clock. Stored jobs follow in the background, a few at a time."""

from datetime import timedelta

from django.db.models import Exists, F, OuterRef

from warehouse.jobs.clock import WmsClock
from warehouse.jobs.merging import settle_jobs
from warehouse.jobs.models import ClockCorrection
from warehouse.periods import ALWAYS, from_ms, to_ms
from warehouse.runs.lease import Lease
from warehouse.sites.models import Site

MAX_OFFSET = timedelta(hours=15)
BATCH_JOBS = 200


def set_clock(site: Site, clock: WmsClock) -> bool:
    """Returns whether any time is now read differently. Call it with the site locked, and ask for an analysis."""
    before = WmsClock.of(site)
    starts_ms = sorted({to_ms(ALWAYS.start), *(since_ms for since_ms, _ in before.periods + clock.periods)})
    differing_ms = [ms for ms in starts_ms if before.corrected_ms(ms) != clock.corrected_ms(ms)]
    if not differing_ms:
        return False
    stored, _ = ClockCorrection.objects.get_or_create(site=site)
    stored.periods, stored.revision = clock.periods, F("revision") + 1
    stored.stale_since = min(from_ms(differing_ms[0]) - MAX_OFFSET, stored.stale_since or ALWAYS.end)
    stored.save()
    return True


def retime_jobs(lease: Lease) -> None:
    """The jobs of a shift whose positions have expired stay, since it cannot be split into jobs again."""
    site = lease.run.site
    stored = ClockCorrection.objects.filter(site=site, stale_since__isnull=False).first()
    if stored is None:
        return
    frozen = site.shifts.filter(
        frozen=True, worker=OuterRef("worker"), start__lte=OuterRef("end"), end__gte=OuterRef("start")
    )
    jobs = site.jobs.filter(~Exists(frozen), end__gte=stored.stale_since).order_by("-end")
    codes = list(dict.fromkeys(jobs.values_list("code", flat=True).iterator()))
    for first in range(0, len(codes), BATCH_JOBS):
        with lease.writing():
            settle_jobs(site, codes[first : first + BATCH_JOBS], retimed=True)
    with lease.writing():
        ClockCorrection.objects.filter(pk=stored.pk, revision=stored.revision).update(stale_since=None)
