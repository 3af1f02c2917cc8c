"""Who walks more than the site allows, and how they compare with others in their role."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
from django.db.models import Case, Max, OuterRef, Q, QuerySet, Subquery, Sum, When
from django.db.models.lookups import IsNull

from analytics.reporting.columns import WORKER_PK, Column, add_up, whether
from analytics.reporting.comparisons import OverloadRow, over_limit
from analytics.reporting.formulas import change, metres_per, metres_per_hour
from analytics.reporting.groupings import GROUPINGS
from analytics.reporting.report import GroupedReport
from analytics.reporting.states import HAS_DATA, RELIABLE, ranked
from analytics.reporting.workload import DISTANCE_MM, ON_DUTY_S, SHIFTS
from analytics.workload.equal_work import WITH_JOBS, change_at_equal_work, costs_of_work
from warehouse.sites.access import Viewer
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift, Worker
from warehouse.workforce.naming import without_stand_ins

MIN_PEERS = 2  # besides the worker


def _seen(viewer: Viewer, first: date, last: date) -> QuerySet[Shift]:
    return viewer.sees(Shift).filter(RELIABLE, date__range=(first, last))


def ranked_shifts(viewer: Viewer, first: date, last: date) -> QuerySet[Shift]:
    return viewer.sees(Shift).filter(ranked(viewer.site), date__range=(first, last))


class RoleSums(NamedTuple):
    worker_id: int
    role_id: int | None
    mm: int
    seconds: float


def _main_role_last(sums: Iterable[RoleSums]) -> list[RoleSums]:
    return sorted(sums, key=lambda each: (each.seconds, each.role_id or 0))


def sums_by_role(shifts: QuerySet[Shift]) -> list[RoleSums]:
    """Each worker's distance and time in each role. The role in which they worked most comes last."""
    groups = shifts.order_by().values_list("worker", "role")
    rows = groups.annotate(mm=Sum("result__distance_mm"), seconds=Sum("result__on_duty_s"))
    return _main_role_last(map(RoleSums._make, rows))


def overloaded(viewer: Viewer, chosen: QuerySet[Shift], first: date, last: date) -> list[OverloadRow]:
    """Workers with a shift or a week above the limits, the furthest above first. `compared` completes their rows.

    A week counts whole if a chosen shift lies in it. What a gappy shift is known to hold counts too.
    An unreliable shift does not count, since noise can add any distance.
    """
    site, long_weeks_m = viewer.site, _long_weeks_m(viewer, first, last)
    theirs = chosen.filter(HAS_DATA, RELIABLE, worker__in=_above_limits(viewer, chosen, long_weeks_m))
    rows = GroupedReport(OverloadRow, site, theirs, GROUPINGS["worker"]).by_key()
    for pk, row in rows.items():
        row.weeks_over, row.furthest_week_m = len(long_weeks_m[pk]), max(long_weeks_m[pk], default=None)

    def excess(row: OverloadRow) -> float:
        of_limits = (row.furthest_shift_m or 0) / site.max_shift_km, (row.furthest_week_m or 0) / site.max_week_km
        return round(max(of_limits) / 1000 - 1, 4)

    return sorted(rows.values(), key=excess, reverse=True)


def overloaded_ids(viewer: Viewer, chosen: QuerySet[Shift], first: date, last: date) -> list[int]:
    """The primary keys of those whom `overloaded` lists, which are quicker to find than their figures."""
    return _above_limits(viewer, chosen, _long_weeks_m(viewer, first, last))


def _above_limits(viewer: Viewer, chosen: QuerySet[Shift], long_weeks_m: dict[int, list[float]]) -> list[int]:
    """Looks for one chosen shift of each candidate: any if they have a long week, and else one above the limit."""
    own = chosen.filter(HAS_DATA, RELIABLE, worker=OuterRef("pk")).order_by().values("pk")
    shift = Case(
        When(pk__in=[pk for pk, weeks in long_weeks_m.items() if weeks], then=Subquery(own[:1])),
        default=Subquery(own.filter(over_limit(viewer.site))[:1]),
    )
    candidates = without_stand_ins(viewer.sees(Worker)).filter(pk__in=list(long_weeks_m))
    return list(candidates.filter(IsNull(shift, False)).values_list("pk", flat=True))


def compared(viewer: Viewer, rows: list[OverloadRow], first: date, last: date) -> list[OverloadRow]:
    """The same rows, with how each worker compares with the period before and with the others in their role."""
    if not rows:
        return []
    site, by_pk = viewer.site, {row.cells[WORKER_PK]: row for row in rows}
    shifts, is_now = viewer.sees(Shift), Q(date__gte=first)
    earliest, eve = first - (last - first) - timedelta(days=1), first - timedelta(days=1)
    costs = costs_of_work(site, shifts.filter(date__range=(first, last)), shifts.filter(date__range=(earliest, eve)))
    # One pass for both periods. Of the one before, only the listed workers' shifts are needed.
    needed = ranked_shifts(viewer, earliest, last).filter(is_now | Q(worker__in=by_pk))
    keys = WORKER_PK, GROUPINGS["role"].key, Column(whether(is_now))
    in_roles, by_period = [], defaultdict[tuple[int, bool], np.ndarray](lambda: np.zeros(2 + len(WITH_JOBS)))
    for pk, role_id, now, seconds, *sums in add_up(site, needed, (ON_DUTY_S, DISTANCE_MM, SHIFTS, *WITH_JOBS), *keys):
        by_period[pk, now] += sums
        if now:
            in_roles.append(RoleSums(pk, role_id, sums[0], seconds))
    standings = _standings(site, _main_role_last(in_roles))
    for pk, row in by_pk.items():
        (_, _, *work), (mm_before, shifts_before, *work_before) = (by_period[pk, now].tolist() for now in (True, False))
        row.change = change(row.mean_distance_m or None, metres_per(mm_before, shifts_before))
        row.change_at_equal_work = change_at_equal_work(costs, work, work_before)
        row.role, row.role_m_per_hour, row.against_role = standings.get(pk, InRole())
    return rows


class InRole(NamedTuple):
    """How a worker's metres an hour compare with those of the others in the role in which they worked most."""

    role: str | None = None
    others_m_per_hour: float | None = None
    difference: float | None = None  # 0.1 is a tenth more


def within_roles(viewer: Viewer, first: date, last: date) -> dict[int, InRole]:
    """For each worker with a complete shift. A role with too few others has no comparison."""
    return _standings(viewer.site, sums_by_role(ranked_shifts(viewer, first, last)))


def _standings(site: Site, sums: Sequence[RoleSums]) -> dict[int, InRole]:
    names = dict(site.roles.values_list("pk", "name"))
    main_roles, in_role, found = {each.worker_id: each for each in sums}, defaultdict(list), {}
    for each in sums:
        in_role[each.role_id].append(each)
    totals = {role: (sum(each.mm for each in own), sum(each.seconds for each in own)) for role, own in in_role.items()}
    for pk, own in main_roles.items():
        name, (mm, seconds) = names.get(own.role_id or 0), totals[own.role_id]
        found[pk] = InRole(name)
        if len(in_role[own.role_id]) > MIN_PEERS:
            others = metres_per_hour(mm - own.mm, seconds - own.seconds) or 0.0
            found[pk] = InRole(name, round(others, 1), change(metres_per_hour(own.mm, own.seconds), others))
    return found


def _long_weeks_m(viewer: Viewer, first: date, last: date) -> dict[int, list[float]]:
    """The weeks above the limit, for each worker who has one, or has a shift above the limit in any of these weeks."""
    monday, sunday = first - timedelta(days=first.weekday()), last + timedelta(days=6 - last.weekday())
    weeks = _seen(viewer, monday, sunday).order_by().values_list("worker", "week")
    weeks = weeks.annotate(mm=Sum("result__distance_mm"), furthest_mm=Max("result__distance_mm"))
    week_mm, shift_mm = viewer.site.max_week_km * 1e6, viewer.site.max_shift_km * 1e6
    found = defaultdict[int, list[float]](list)
    for worker_id, mm in weeks.filter(Q(mm__gt=week_mm) | Q(furthest_mm__gt=shift_mm)).values_list("worker", "mm"):
        found[worker_id] += [mm / 1000] if mm > week_mm else []
    return found


def by_day(viewer: Viewer, worker_ids: list[int], first: date, last: date) -> dict[int, list[tuple[date, float]]]:
    found = defaultdict(list)
    shifts = _seen(viewer, first, last).filter(HAS_DATA, worker__in=worker_ids).order_by("worker", "date", "start")
    for worker_id, day, mm in shifts.values_list("worker", "date", "result__distance_mm"):
        found[worker_id].append((day, mm / 1000))
    return found
