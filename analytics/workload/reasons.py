"""Why someone walks as far as they do: what their distance is made of, beside that of others."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from django.db.models import QuerySet

from analytics.reporting.comparisons import Habits
from analytics.reporting.formulas import change
from analytics.reporting.report import Report
from analytics.workload.overload import MIN_PEERS, ranked_shifts, sums_by_role
from warehouse.sites.access import Viewer
from warehouse.workforce.models import Shift

PAST_DAYS = 28


@dataclass(frozen=True)
class Difference:
    label: str
    own: str
    others: str
    change: float | None


@dataclass(frozen=True)
class Reasons:
    against: Literal["role", "past"] | None
    role: str | None
    rows: list[Difference]
    has_complete_shifts: bool = True


def reasons_for(viewer: Viewer, worker_id: int, first: date, last: date) -> Reasons:
    """Against the others in their role; where those are too few, against their own weeks before in that role."""

    def habits(shifts: QuerySet[Shift]) -> Habits:
        return Report(Habits, viewer.site, shifts).total()

    shifts = ranked_shifts(viewer, first, last)
    own, others = shifts.filter(worker=worker_id), shifts.exclude(worker=worker_id)
    if not (roles := sums_by_role(own)):
        return Reasons(None, None, [], has_complete_shifts=False)
    role_id = roles[-1].role_id
    role = viewer.site.roles.get(pk=role_id).name if role_id else None
    in_role = habits(own.filter(role=role_id))
    if (peers := habits(others.filter(role=role_id))).people >= MIN_PEERS:
        return Reasons("role", role, _side_by_side(in_role, peers))
    before = ranked_shifts(viewer, first - timedelta(days=PAST_DAYS), first - timedelta(days=1))
    if (past := habits(before.filter(worker=worker_id, role=role_id))).people:
        return Reasons("past", role, _side_by_side(in_role, past, same_days=False))
    return Reasons(None, role, [])


def _side_by_side(own: Habits, others: Habits, *, same_days: bool = True) -> list[Difference]:
    figures = [Habits.per_shift_m, Habits.per_shift_s, *([Habits.shifts_each] if same_days else []), Habits.m_per_hour]
    if own.is_mostly_by_tag and others.is_mostly_by_tag:  # a phone cannot tell the two kinds of walking apart
        figures += [Habits.going, Habits.at_shelves]
    if own.lines_per_hour and others.lines_per_hour:
        figures += [Habits.lines_per_hour, Habits.m_per_line]
    return [
        Difference(each.label, own.text(each.name), others.text(each.name), change(each.of(own), each.of(others)))
        for each in figures
    ]
