"""Which days a briefing is about, and which of them can be compared with the days before."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime, time

from django.db.models import QuerySet
from django.utils import timezone

from analytics.reporting.states import HAS_DATA
from analytics.workload.team_totals import selection_for
from warehouse.jobs.models import Job
from warehouse.sites.access import MANAGERS, Viewer
from warehouse.sites.models import Site
from warehouse.web.usual_periods import DAY, WEEK
from warehouse.workforce.models import Shift

MAX_DAYS_LOOKED_UP = 14
Dates = tuple[date, date]


@dataclass(frozen=True)
class Periods:
    """The chosen days, and as many just before them. Each day has its counterpart in the other period.

    Less than a week is set against the same weekdays a week before, since a Monday is not like a Sunday.
    """

    first: date
    last: date

    @property
    def now(self) -> Dates:
        return self.first, self.last

    @property
    def before(self) -> Dates:
        return self.counterpart(self.first), self.counterpart(self.last)

    @property
    def is_week(self) -> bool:
        return self.now == week_of(self.first)

    def counterpart(self, day: date) -> date:
        apart = max(self.last - self.first + DAY, WEEK)
        return day - apart if day >= self.first else day + apart


def week_of(day: date) -> Dates:
    monday = day - day.weekday() * DAY
    return monday, monday + WEEK - DAY


def today_at(site: Site) -> date:
    return site.local_date(timezone.now())


def last_week(site: Site) -> Dates:
    return week_of(today_at(site) - WEEK)


def opening_week(viewer: Viewer) -> Dates | None:
    """Last calendar week, or if that has no data, the latest that has. Without tags, the WMS's jobs are the data."""
    site, week = viewer.site, last_week(viewer.site)
    with_data = selection_for(viewer, {}).within_reach().filter(HAS_DATA)
    if with_data.filter(date__range=week).exists():
        return week
    if latest := _dates(with_data).last():
        return week_of(latest)
    if viewer.may(MANAGERS) and (span := span_of_jobs(site)):
        return week if jobs_on(viewer, week).exists() else week_of(span[1])
    return None


def _dates(shifts: QuerySet[Shift]) -> QuerySet[Shift, date]:
    return shifts.order_by("date").values_list("date", flat=True)


def span_of_shifts(site: Site) -> Dates | None:
    """The first and the last date on which the site measured anyone."""
    dates = _dates(site.shifts.filter(HAS_DATA))
    first, last = dates.first(), dates.last()
    return (first, last) if first and last else None


def span_of_jobs(site: Site) -> Dates | None:
    ends = site.jobs.filter(end__isnull=False).order_by("end").values_list("end", flat=True)
    first, last = ends.first(), ends.last()
    return (site.local_date(first), site.local_date(last)) if first and last else None


def jobs_on(viewer: Viewer, dates: Dates) -> QuerySet[Job]:
    period = viewer.site.days(*dates)
    return viewer.sees(Job).filter(end__gte=period.start, end__lt=period.end)


def unmeasured(site: Site, span: Dates, days: Collection[date]) -> set[date]:
    """Those of the days that lie outside the site's data, or on which it worked and measured nobody.

    A day on which it did not work, such as a holiday, is not among them: that really is less volume.
    """
    inside = {day for day in days if span[0] <= day <= span[1]}
    shifts = site.shifts.filter(date__in=inside)
    silent = inside - set(_dates(shifts.filter(HAS_DATA)).distinct())
    rostered = set(_dates(shifts.filter(date__in=silent)).distinct())
    with_jobs = {day for day in sorted(silent - rostered)[-MAX_DAYS_LOOKED_UP:] if _has_jobs_after_noon(site, day)}
    return (set(days) - inside) | rostered | with_jobs


def _has_jobs_after_noon(site: Site, day: date) -> bool:
    """The morning's may be those of the night shift before."""
    noon = datetime.combine(day, time(12), site.zone)
    return site.jobs.filter(end__gte=noon, end__lt=site.days(day, day).end).exists()
