"""What an admin must look into now. Each goes away by itself once it is mended."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from operator import attrgetter

from django.db.models import Q
from django.utils import timezone

from warehouse.feeds.arrivals import missing_files
from warehouse.periods import Period
from warehouse.runs.models import Run
from warehouse.runs.queue import is_stalled
from warehouse.sites.models import Site
from warehouse.workforce.models import RosterEntry, Shift

QUIET, RECENT = timedelta(minutes=15), timedelta(days=3)


@dataclass(frozen=True)
class Alert:
    key: str  # the same for as long as it lasts
    text: str


def alerts_of(site: Site, now: datetime) -> Iterator[Alert]:
    last = site.runs.filter(kind=Run.Kind.ANALYSIS, state__in=(Run.State.DONE, Run.State.FAILED)).first()
    if last and last.state == Run.State.FAILED:
        yield Alert(
            "analysis", "The latest analysis failed, so some figures are not up to date. The Runs page says why."
        )
    for shift in site.findings.filter(kind="frame_shift", state="open"):
        yield Alert(f"frame {shift.pk}", f"{shift.summary} Check that, and decide under Layout, Findings.")
    if is_stalled(now):
        yield Alert(
            "stalled", "Background work has waited for over ten minutes. Check that Celery's workers and beat run."
        )
    for source in site.sources.filter(heard_at__lt=now - QUIET):
        if _at_work(site, Period(now - QUIET, now)):
            since = f"{timezone.localtime(source.heard_at, site.zone):%a %d %b, %H:%M}"
            yield Alert(
                f"feed {source.pk} {since}",
                f"The feed “{source}” has been quiet since {since}. Check the system that sends it.",
            )
    for source in site.sources.filter(needs_setup_at__gt=now - QUIET):
        yield Alert(
            f"setup {source.pk} {site.local_date(now)}",
            f"The feed “{source}” cannot be read rightly until it is set up. Data, Sources says what it needs.",
        )
    for kind, text in missing_files(site, now):
        yield Alert(f"missing {kind} {site.local_date(now)}", text)
    failed = ~Q(problem="") | Q(upload__run__state=Run.State.FAILED)
    for each in site.watched_files.filter(failed, seen_at__gt=now - RECENT).order_by("-seen_at")[:5]:
        yield Alert(
            f"file {each.pk} {each.stamp}",
            f"{each.path} in the watched folder was not imported. {each.problem or 'Its upload says why.'}",
        )
    yield from _unsent_reports(site)


def _unsent_reports(site: Site) -> Iterator[Alert]:
    """One alert for each reason, so that an outage does not make one for each subscriber."""
    failed = site.subscriptions.exclude(problem="").select_related("user").order_by("problem", "pk")
    for problem, group in groupby(failed, attrgetter("problem")):
        subscriptions = list(group)
        names = ", ".join(str(each.user) for each in subscriptions)
        digest = hashlib.sha256(f"{problem} {[each.pk for each in subscriptions]}".encode()).hexdigest()
        yield Alert(f"report {digest}", f"The report by email to {names} was not sent, and is tried again. {problem}")


def _at_work(site: Site, period: Period) -> bool:
    """Whether the roster or a pattern covers the whole period. A site with neither is always at work."""
    days = [site.local_date(period.end) - timedelta(days=back) for back in (0, 1)]
    planned = [pattern.on(day, site) for pattern in site.patterns.all() for day in days]
    rostered = site.shifts.filter(date__in=days, basis=Shift.Basis.ROSTER, start__lte=period.start, end__gte=period.end)
    unplanned = not planned and not RosterEntry.objects.filter(site=site).exists()
    return unplanned or any(each and each & period == period for each in planned) or rostered.exists()
