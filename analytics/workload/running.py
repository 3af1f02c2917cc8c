"""A shift that is not over is measured only up to now, and again as time passes, whether or not data comes."""

from datetime import datetime, timedelta

from django.db.models import F, Min, Q, QuerySet
from django.utils import timezone

from analytics.reporting.states import HAS_DATA, NOT_OVER, STALE
from warehouse.feeds.live import request_refresh
from warehouse.feeds.models import LiveBatch
from warehouse.periods import Period
from warehouse.pushes.models import PushedBatch
from warehouse.sites.models import Site
from warehouse.workforce.causes import Cause
from warehouse.workforce.inference import OPEN_FOR, STEP
from warehouse.workforce.models import Shift

# An analysis leaves a running shift alone that is fresher than the first. One that is older than the second starts one.
FRESH, OUTDATED = timedelta(seconds=30), timedelta(minutes=15)


def known_until(site: Site) -> datetime:
    """The time up to which the stored fixes are all that has come. Call it before reading them.

    Live fixes that wait to be merged are not lost signal, so it is the arrival of the oldest of those, or else now.
    """
    now = timezone.now()
    return min(now, LiveBatch.objects.filter(site=site).aggregate(oldest=Min("received_at"))["oldest"] or now)


def pushes_waiting_since(shifts: QuerySet[Shift]) -> dict[int, datetime]:
    """The same for each of their workers whose phone has sent samples that wait to be merged."""
    waiting = PushedBatch.objects.filter(worker__in=shifts.values("worker")).values_list("worker")
    return dict(waiting.annotate(Min("received_at")))


def elapsed(shift: Shift, until: datetime) -> Period:
    """The part of the shift before that time, in whole steps unless it is all of it. It is empty before the start."""
    if until >= shift.end:
        return shift.period
    return Period(shift.start, shift.start + max(0, (until - shift.start) // STEP) * STEP)


def is_over(shift: Shift, until: datetime) -> bool:
    """A shift that is known only from a live tag's activity ends at its last fix, but goes on while more may come."""
    if shift.basis == Shift.Basis.ACTIVITY and shift.end <= until < shift.end + OPEN_FOR:
        return not shift.site.sources.filter(heard_at__gt=until - OPEN_FOR).exists()
    return shift.end <= until


def outdate_running_shifts(site: Site) -> None:
    now = timezone.now()
    due = _begun(now).filter(_crossed_an_edge(now) | Q(result__measured_until__lt=now - FRESH), site=site)
    Shift.objects.filter(pk__in=list(due.values_list("pk", flat=True))).changed(Cause.TIME)


def request_catching_up(now: datetime) -> None:
    """Asks for an analysis of each site at which a shift has begun or ended, or has run on for long without one."""
    due = _begun(now).filter(_crossed_an_edge(now) | (HAS_DATA & Q(result__measured_until__lt=now - OUTDATED)))
    for site in Site.objects.filter(pk__in=due.values("site")):
        request_refresh(site, "A shift began, ran on or ended", now)


def _begun(now: datetime) -> QuerySet[Shift]:
    """Those not yet measured to their end. A stale one is due anyway, and may have failed, so it asks for nothing."""
    return Shift.objects.filter(NOT_OVER, ~STALE, frozen=False, start__lte=now - STEP)


def _crossed_an_edge(now: datetime) -> Q:
    """Whether a shift has begun or ended since it was measured."""
    ended = Q(end__lte=now, result__measured_until__lt=F("end")) | Q(end__lte=now - OPEN_FOR)
    return Q(result__measured_until=F("start")) | ended
