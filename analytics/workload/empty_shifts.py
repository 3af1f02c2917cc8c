"""Shifts with nothing to measure. A long roster makes thousands, and those that are alike have the same result."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from analytics.workload.models import FINAL_AFTER
from analytics.workload.running import pushes_waiting_since
from mlcore.pdr.beside_tag import MAX_CLOCK_ERROR_S
from warehouse.periods import HOUR_MS, Period, to_ms
from warehouse.phones.models import Recording
from warehouse.sites.models import Site
from warehouse.traces.models import TagHour, TraceBlock
from warehouse.workforce.models import Shift
from warehouse.workforce.wearing import Stint, assignments_during, stints

MIN_ALIKE = 5  # fewer are as quickly measured one by one
CLOCK_ERROR = timedelta(seconds=MAX_CLOCK_ERROR_S)


class Outline(NamedTuple):
    """All that an empty shift's result depends on. One that has not begun has only its revision."""

    revision: int
    length: timedelta = timedelta()
    breaks_ms: tuple[int, ...] = ()  # their starts and ends, from the shift's start
    is_final: bool = False


def possibly_empty(shifts: QuerySet[Shift]) -> QuerySet[Shift]:
    """Those with given hours, that had no data so far, and have neither a recording nor a model of their own."""
    recordings = Recording.objects.filter(
        worker=OuterRef("worker"), start__lt=OuterRef("end") + CLOCK_ERROR, end__gt=OuterRef("start") - CLOCK_ERROR
    )
    had_nothing = Q(result=None) | Q(result__has_data=False, result__fixes=0)
    return shifts.filter(had_nothing, ~Exists(recordings), pin=None, frozen=False).exclude(basis=Shift.Basis.ACTIVITY)


def alike_and_empty(site: Site, shifts: QuerySet[Shift], until: datetime) -> list[tuple[Outline, list[int]]]:
    """Groups the ids of those `possibly_empty` shifts that have no fixes, and are not running at that time."""
    pushing, final_before = pushes_waiting_since(shifts), timezone.now() - FINAL_AFTER
    groups: dict[Outline, list[Stint]] = defaultdict(list)
    for pk, worker_id, revision, start, end, pauses in shifts.order_by().values_list(
        "pk", "worker", "revision", "start", "end", "breaks"
    ):
        if worker_id in pushing or start < until < end:
            continue
        outline = Outline(revision)
        if end <= until:
            breaks_ms = tuple(ms - to_ms(start) for pause in pauses for ms in pause)
            outline = Outline(revision, end - start, breaks_ms, end < final_before)
        groups[outline].append(Stint(pk, worker_id, 0, Period(start, end)))
    heard = _heard(site, [shift for group in groups.values() if len(group) >= MIN_ALIKE for shift in group])
    empty = ((outline, [shift.pk for shift in group if shift.pk not in heard]) for outline, group in groups.items())
    return [(outline, ids) for outline, ids in empty if len(ids) >= MIN_ALIKE]


def _heard(site: Site, shifts: Collection[Stint]) -> set[int]:
    """The ids of those in one of whose hours a tag was heard that the worker had in that hour."""
    hours_of = {period: _hours(period) for period in {shift.period for shift in shifts}}
    every_hour = {hour for hours in hours_of.values() for hour in hours}
    heard: dict[int, set[int]] = defaultdict(set)
    # Fixes in a private zone have only a block, and expired ones only a summary.
    for table in TraceBlock, TagHour:
        for tag_id, hour in table.objects.filter(tag__site=site, hour__in=every_hour).values_list("tag", "hour"):
            heard[tag_id].add(hour)
    if not heard:
        return set()
    around = Period.around(hours_of)
    worn: dict[int, set[int]] = defaultdict(set)
    for each in stints(assignments_during(around).filter(tag__in=heard).order_by()):
        worn[each.worker_id].update(heard[each.tag_id].intersection(_hours(each.period & around)))
    return {shift.pk for shift in shifts if not worn[shift.worker_id].isdisjoint(hours_of[shift.period])}


def _hours(period: Period) -> range:
    return range(to_ms(period.start) // HOUR_MS, (to_ms(period.end) - 1) // HOUR_MS + 1)
