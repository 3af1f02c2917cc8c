"""The board's figures, as the page and the API both give them."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Count, Max, Q, QuerySet, Sum
from django.utils import timezone

from analytics.board.forecast import forecast
from analytics.board.whereabouts import locate
from analytics.reporting.board import BoardTotals, Feed, PersonNow, Presence
from analytics.reporting.columns import WORKER_PK
from analytics.reporting.report import Report
from warehouse.jobs.models import Job
from warehouse.sites.access import Viewer
from warehouse.workforce.inference import OPEN_FOR
from warehouse.workforce.models import Shift

FILTERS = ("team", "role", "employer", "shift", "worker")
QUIET_AFTER = timedelta(seconds=30)


@dataclass(frozen=True)
class Board:
    totals: BoardTotals
    people: list[PersonNow]

    @property
    def over_limit(self) -> list[PersonNow]:
        flagged = (each for each in self.people if each.limit)
        return sorted(flagged, key=lambda each: (each.limit_order, -(each.distance_m or 0)))

    @property
    def silent(self) -> list[PersonNow]:
        """Those who were heard last come first, since the others may not have come to work."""
        silent = (each for each in self.people if each.presence == Presence.SILENT)
        return sorted(silent, key=lambda each: (each.age_s is None, each.age_s or 0))


def board_of(viewer: Viewer, shifts: QuerySet[Shift]) -> Board:
    """Of those of these shifts that are running."""
    site, now = viewer.site, timezone.now()
    heard_at = site.sources.aggregate(last=Max("heard_at"))["last"]
    running = _running(shifts, now, heard_at).order_by("worker__shown_name", "worker__shown_code", "start")
    # Someone whose rostered shift has just begun may also have one that is only just over.
    people = list({row.cells[WORKER_PK]: row for row in Report(PersonNow, site, running)}.values())
    locate(viewer, people, now, has_feed=heard_at is not None)
    forecast(viewer, people)
    measured = [each for each in people if each.distance_m is not None]
    presences = [each.presence for each in people]
    waiting = viewer.sees(Job).filter(end=None)
    totals = BoardTotals.given(
        site,
        as_of=now.astimezone(site.zone),
        feed=Feed.NONE if heard_at is None else Feed.QUIET if now - heard_at > QUIET_AFTER else Feed.LIVE,
        feed_heard_at=heard_at and heard_at.astimezone(site.zone),
        on_shift=len(people),
        located=presences.count(Presence.LOCATED),
        off_duty=presences.count(Presence.OFF_DUTY),
        silent=presences.count(Presence.SILENT),
        over_limit=sum(each.limit is not None for each in people),
        distance_m=round(sum(each.distance_m or 0 for each in measured), 3) if measured else None,
        at_least=any(each.at_least for each in people),
        measured_until=min((each.measured_until for each in measured if each.measured_until), default=None),
        lines=sum(each.lines or 0 for each in people),
        **waiting.aggregate(open_jobs=Count("code", distinct=True), open_lines=Sum("line_count", default=0)),
    )
    return Board(totals, people)


def _running(shifts: QuerySet[Shift], now: datetime, heard_at: datetime | None) -> QuerySet[Shift]:
    """A shift that is known only from a live tag ends at its last merged fix, so it counts for a while after that."""
    if heard_at is None or now - heard_at > OPEN_FOR:
        return shifts.filter(start__lte=now, end__gt=now)
    return shifts.filter(Q(end__gt=now) | Q(basis=Shift.Basis.ACTIVITY), start__lte=now, end__gt=now - OPEN_FOR)
