"""Who walks more than the site allows, and how they compare with others in their role."""

from collections import defaultdict
from datetime import date, timedelta
from typing import NamedTuple

from django.db.models import QuerySet, Sum

from analytics.reporting.columns import WORKER_PK
from analytics.reporting.comparisons import OverloadRow
from analytics.reporting.formulas import change, metres_per_hour
from analytics.reporting.groupings import GROUPINGS
from analytics.reporting.report import GroupedReport
from analytics.reporting.states import HAS_DATA, RELIABLE, ranked
from analytics.workload.equal_work import changes_by_worker
from warehouse.sites.access import Viewer
from warehouse.workforce.models import Shift, Worker
from warehouse.workforce.naming import without_stand_ins

MIN_PEERS = 2  # besides the worker
MAX_WORKERS_LOOKED_UP = 100  # for more, reading everyone's shifts in date order is quicker


def _seen(viewer: Viewer, first: date, last: date) -> QuerySet[Shift]:
    return viewer.sees(Shift).filter(RELIABLE, date__range=(first, last))


def ranked_shifts(viewer: Viewer, first: date, last: date) -> QuerySet[Shift]:
    return viewer.sees(Shift).filter(ranked(viewer.site), date__range=(first, last))


class RoleSums(NamedTuple):
    worker_id: int
    role_id: int | None
    mm: int
    seconds: float


def sums_by_role(shifts: QuerySet[Shift]) -> list[RoleSums]:
    """Each worker's distance and time in each role. The role in which they worked most comes last."""
    groups = shifts.order_by().values_list("worker", "role")
    rows = groups.annotate(mm=Sum("result__distance_mm"), seconds=Sum("result__on_duty_s"))
    return sorted(map(RoleSums._make, rows), key=lambda each: (each.seconds, each.role_id or 0))


def overloaded(viewer: Viewer, chosen: QuerySet[Shift], first: date, last: date) -> list[OverloadRow]:
    """Workers with a shift or a week above the limits, the furthest above first. `compared` completes their rows.

    A week counts whole if a chosen shift lies in it. What a gappy shift is known to hold counts too.
    An unreliable shift does not count, since noise can add any distance.
    """
    site = viewer.site
    long_weeks_m, people = (
        _long_weeks_m(viewer, first, last),
        set(without_stand_ins(viewer.sees(Worker)).values_list("pk", flat=True)),
    )
    everyone = GroupedReport(OverloadRow, site, chosen.filter(HAS_DATA, RELIABLE), GROUPINGS["worker"]).by_key()
    rows = {pk: row for pk, row in everyone.items() if pk in people and (row.shifts_over or long_weeks_m[pk])}
    for pk, row in rows.items():
        row.weeks_over, row.furthest_week_m = len(long_weeks_m[pk]), max(long_weeks_m[pk], default=None)

    def excess(row: OverloadRow) -> float:
        of_limits = (row.furthest_shift_m or 0) / site.max_shift_km, (row.furthest_week_m or 0) / site.max_week_km
        return round(max(of_limits) / 1000 - 1, 4)

    return sorted(rows.values(), key=excess, reverse=True)


def compared(viewer: Viewer, rows: list[OverloadRow], first: date, last: date) -> list[OverloadRow]:
    """The same rows, with how each worker compares with the period before and with the others in their role."""
    if not rows:
        return []
    by_pk = {row.cells[WORKER_PK]: row for row in rows}
    before = _seen(viewer, first - (last - first) - timedelta(days=1), first - timedelta(days=1))
    at_equal_work = changes_by_worker(viewer.site, _seen(viewer, first, last), before, by_pk)
    if len(rows) <= MAX_WORKERS_LOOKED_UP:
        before = before.filter(worker__in=by_pk)
    earlier = GroupedReport(OverloadRow, viewer.site, before, GROUPINGS["worker"], only=["mean_distance_m"]).by_key()
    standings = within_roles(viewer, first, last)
    for pk, row in by_pk.items():
        row.change_at_equal_work = at_equal_work.get(pk)
        row.change = change(row.mean_distance_m or None, earlier[pk].mean_distance_m) if pk in earlier else None
        row.role, row.role_m_per_hour, row.against_role = standings.get(pk, InRole())
    return rows


class InRole(NamedTuple):
    """How a worker's metres an hour compare with those of the others in the role in which they worked most."""

    role: str | None = None
    others_m_per_hour: float | None = None
    difference: float | None = None  # 0.1 is a tenth more


def within_roles(viewer: Viewer, first: date, last: date) -> dict[int, InRole]:
    """For each worker with a complete shift. A role with too few others has no comparison."""
    sums, names = sums_by_role(ranked_shifts(viewer, first, last)), dict(viewer.site.roles.values_list("pk", "name"))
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
    monday, sunday = first - timedelta(days=first.weekday()), last + timedelta(days=6 - last.weekday())
    weeks = (
        _seen(viewer, monday, sunday).order_by().values_list("worker", "week").annotate(mm=Sum("result__distance_mm"))
    )
    found = defaultdict(list)
    for worker_id, _, mm in weeks.filter(mm__gt=viewer.site.max_week_km * 1e6):
        found[worker_id].append(mm / 1000)
    return found


def by_day(viewer: Viewer, worker_ids: list[int], first: date, last: date) -> dict[int, list[tuple[date, float]]]:
    found = defaultdict(list)
    shifts = _seen(viewer, first, last).filter(HAS_DATA, worker__in=worker_ids).order_by("worker", "date", "start")
    for worker_id, day, mm in shifts.values_list("worker", "date", "result__distance_mm"):
        found[worker_id].append((day, mm / 1000))
    return found
