"""What a shorter retention period will delete, said before it is saved."""

from datetime import date

from django.db.models import QuerySet

from warehouse.periods import HOUR_MS, to_ms
from warehouse.sites.models import Site
from warehouse.sites.retention import first_kept
from warehouse.traces.models import TraceBlock
from warehouse.workforce.consequences import shifts_in_words, warn
from warehouse.workforce.models import Shift
from warehouse.workforce.shift_log import MEASURED

DELETES = "The next analysis deletes for good"


def warn_of_expiry(before: Site, site: Site) -> None:
    was, now = first_kept(before), first_kept(site)
    measured = site.shifts.filter(MEASURED)
    if now.totals > was.totals:
        if dates := _dates_before(now.totals, measured):
            warn(f"{DELETES} {shifts_in_words(dates)}, with all their figures.")
        if site.log.filter(at__lt=site.days(now.totals, now.totals).start).exists():
            warn(f"{DELETES} the access log from before {_in_words(now.totals)}.")
    remaining = measured.filter(date__gte=now.totals)
    if now.timelines > was.timelines:
        if dates := _dates_before(now.timelines, remaining.filter(series__isnull=False)):
            warn(f"{DELETES} the timelines of {shifts_in_words(dates)}.")
        if site.jobs.filter(end__lt=site.days(now.timelines, now.timelines).start).exists():
            warn(f"{DELETES} the single jobs from before {_in_words(now.timelines)}.")
    if now.fixes > was.fixes:
        hour = to_ms(site.days(now.fixes, now.fixes).start) // HOUR_MS
        if dates := _dates_before(now.fixes, remaining.filter(frozen=False)):
            warn(f"{DELETES} the positions of {shifts_in_words(dates)}. Their totals stay, and no longer change.")
        elif TraceBlock.objects.published().filter(tag__site=site, hour__lt=hour).exists():
            warn(f"{DELETES} the positions from before {_in_words(now.fixes)}.")


def _dates_before(day: date, shifts: QuerySet[Shift]) -> list[date]:
    return list(shifts.filter(date__lt=day).order_by().values_list("date", flat=True))


def _in_words(day: date) -> str:
    return f"{day.day} {day:%b %Y}"
