"""Time in which a tag was heard, and which is in nobody's shift."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from django.db.models import Max

from warehouse.periods import Period, from_ms
from warehouse.sites.access import Viewer
from warehouse.traces import store
from warehouse.traces.models import Tag, TraceBlock
from warehouse.workforce.inference import joined
from warehouse.workforce.models import IN_FORCE, Assignment, Shift, overlapping
from warehouse.workforce.wearing import worn_tags

MIN_LENGTH = timedelta(minutes=20)  # people put their tag on a little before the shift
MAX_GAP = timedelta(minutes=10)
MAX_DAYS = 31
USUAL_DAYS = 7


@dataclass(frozen=True)
class Uncounted:
    tag: str
    period: Period


def looked_at(viewer: Viewer, first: date | None, last: date | None) -> tuple[date, date]:
    """At most a month. By default, the week up to the latest fix."""
    if last is None:
        last_ms = viewer.sees(TraceBlock).aggregate(last=Max("last_ms"))["last"]
        last = viewer.site.local_date(from_ms(last_ms or 0))
    return max(first or last - timedelta(days=USUAL_DAYS - 1), last - timedelta(days=MAX_DAYS - 1)), last


def uncounted(viewer: Viewer, first: date, last: date) -> list[Uncounted]:
    """The latest first."""
    days = Period.between(
        *(datetime.combine(day, time(), viewer.site.zone) for day in (first, last + timedelta(days=1)))
    )
    heard = store.heard(store.in_period(TraceBlock.objects.filter(tag__in=viewer.sees(Tag)), days))
    if not heard:
        return []
    assignments, shifts = defaultdict(list), defaultdict(list)
    counted: dict[int, list[Period]] = defaultdict(list)
    for assignment in viewer.sees(Assignment).filter(IN_FORCE, overlapping(days)):
        assignments[assignment.worker_id].append(assignment)
    for worker_id, start, end in viewer.sees(Shift).filter(overlapping(days)).values_list("worker", "start", "end"):
        shifts[worker_id].append(Period(start, end))
    for worker_id, periods in shifts.items():
        for tag_id, worn in worn_tags(assignments[worker_id], days):
            counted[tag_id] += [shift & worn for shift in periods if shift.start < worn.end and worn.start < shift.end]
    codes = dict(viewer.sees(Tag).values_list("pk", "code"))
    found = [
        Uncounted(codes[tag_id], part)
        for tag_id, spans in heard.items()
        for stretch in joined(spans, MAX_GAP)
        for part in (stretch & days).without(counted[tag_id])
        if part.length >= MIN_LENGTH
    ]
    return sorted(found, key=lambda each: each.period, reverse=True)
