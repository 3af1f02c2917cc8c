"""Who wore which tag when."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from typing import NamedTuple

from django.db.models import F, Q, QuerySet, Value

from warehouse.bulk import update_rows
from warehouse.periods import ALWAYS, EPOCH, Period
from warehouse.traces import activity
from warehouse.traces.models import TagHour
from warehouse.workforce.models import IN_FORCE, Assignment, Shift, overlapping

# Per worker or tag id, the times at which something changed.
Changes = dict[int, list[Period]]


class Stint(NamedTuple):
    """A light row for a shift or an assignment, several times faster to read than a model. A shift's tag is 0."""

    pk: int
    worker_id: int
    tag_id: int
    period: Period


def stints(rows: QuerySet[Assignment] | QuerySet[Shift]) -> Iterator[Stint]:
    values = rows.values_list("pk", "worker", "tag" if rows.model is Assignment else Value(0), "start", "end")
    return (Stint(pk, worker_id, tag_id, Period(start, end)) for pk, worker_id, tag_id, start, end in values)


def worn_tags(assignments: Iterable[Assignment | Stint], period: Period) -> list[tuple[int, Period]]:
    """One worker's tag ids over the period, in time order. Of two at once, the later hand-out counts."""
    worn: list[tuple[int, Period]] = []
    later: list[Period] = []
    for assignment in sorted(assignments, key=lambda each: (each.period.start, each.pk), reverse=True):
        if shared := assignment.period & period:
            overlapped = later[bisect_right(later, EPOCH - shared.end, key=lambda other: EPOCH - other.start) :]
            worn += [(assignment.tag_id, part) for part in shared.without(overlapped)]
            later.append(shared)
    return sorted(worn, key=lambda item: item[1])


def assignments_during(period: Period) -> QuerySet[Assignment]:
    return Assignment.objects.filter(IN_FORCE, overlapping(period))


def settle_assignments(tag_ids: Collection[int], since: datetime) -> Changes:
    """Sets each assignment's end from the hand-outs and the dockings alone, whatever order they were recorded in.

    A hand-out ends the one before it, unless that already covers it for the same worker.
    An assignment with the same start and another end corrects the earlier one.
    Returns the time that each worker gained or lost.
    """
    found = Assignment.objects.filter(tag__in=tag_ids, end__gte=since).annotate(
        void=Q(roster_entry__superseded=True) | Q(start__gte=F("worker__works_until")),
        works_until=F("worker__works_until"),
    )
    rows = list(found.order_by("tag_id", "start", "id"))
    due = _due(rows)
    changed: list[Assignment] = []
    changes: Changes = defaultdict(list)
    for _, of_tag in groupby(rows, key=lambda row: row.tag_id):
        for assignment, end in _ends(of_tag, due).items():
            if end != assignment.end:
                changes[assignment.worker_id].append(Period(*sorted([end, assignment.end])))
                changed.append(Assignment(pk=assignment.pk, end=end, planned_end=assignment.planned_end))
    # Emptied first, so that no two overlap on the way.
    Assignment.objects.filter(pk__in=[row.pk for row in changed]).update(end=F("start"))
    as_planned = [row.pk for row in changed if row.end == row.planned_end]
    Assignment.objects.filter(pk__in=as_planned).update(end=F("planned_end"))
    update_rows([row for row in changed if row.end != row.planned_end], ["end"])
    return changes


def _due(rows: Sequence[Assignment]) -> dict[Assignment, datetime]:
    """When each would end if the tag were not handed on: as planned, when its wearer leaves, or when it is put back."""
    due = {
        row: row.planned_end if row.roster_entry_id else min(row.planned_end, row.works_until)  # type: ignore[attr-defined]
        for row in rows
    }
    if pooled := [row for row in rows if row.ends != Assignment.Ends.NEVER]:
        hours = TagHour.objects.filter(tag__in={row.tag_id for row in pooled})
        hours = activity.in_period(hours, Period(min(row.start for row in pooled), ALWAYS.end))
        docks, rests = activity.marked(hours, "docks"), activity.marked(hours, "rests")
        for row in pooled:
            put_down = rests[row.tag_id] if row.ends == Assignment.Ends.PUT_DOWN else []
            for minutes in docks[row.tag_id], put_down:
                after = bisect_right(minutes, row.start, key=lambda minute: minute.start)
                due[row] = min([due[row], *(minute.end for minute in minutes[after : after + 1])])
    return due


def _ends(hand_outs: Iterable[Assignment], due: dict[Assignment, datetime]) -> dict[Assignment, datetime]:
    ends: dict[Assignment, datetime] = {}
    holder: Assignment | None = None
    for hand_out in hand_outs:
        covered = holder and holder.worker_id == hand_out.worker_id and due[holder] >= due[hand_out]
        covered = covered and not (holder and hand_out.ends == Assignment.Ends.NEVER != holder.ends)
        corrects = holder and holder.start == hand_out.start and holder.planned_end != hand_out.planned_end
        if (covered and not (corrects and not hand_out.roster_entry_id)) or hand_out.void:  # type: ignore[attr-defined]
            ends[hand_out] = hand_out.start
            continue
        if holder:
            ends[holder] = min(due[holder], hand_out.start)
        holder = hand_out
        ends[holder] = due[holder]
    return ends
