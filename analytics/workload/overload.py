"""Who walks more than the site allows, and how they compare with others in their role."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from datetime import date, timedelta

from django.db.models import QuerySet, Sum

from analytics.reporting.columns import SITE, WORKER_PK, Amount, Cells, add_up
from analytics.reporting.comparisons import PEOPLE, Habits, OverloadRow
from analytics.reporting.formulas import change
from analytics.reporting.groupings import GROUPINGS, ROLE_PK
from analytics.reporting.report import GroupedReport, Report
from analytics.reporting.states import HAS_DATA, RELIABLE, ranked
from analytics.reporting.workload import ON_DUTY_S
from warehouse.sites.access import Viewer
from warehouse.workforce.models import Shift, Worker
from warehouse.workforce.naming import without_stand_ins

MIN_PEERS = 2  # besides the worker


def _seen(viewer: Viewer, first: date, last: date) -> QuerySet[Shift]:
    return viewer.sees(Shift).filter(RELIABLE, date__range=(first, last))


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
    before = _seen(viewer, first - (last - first) - timedelta(days=1), first - timedelta(days=1)).filter(
        worker__in=by_pk
    )
    earlier = GroupedReport(OverloadRow, viewer.site, before, GROUPINGS["worker"], only=["mean_distance_m"]).by_key()
    comparison = Comparison(viewer, first, last, only=["m_per_hour"])
    for pk, row in by_pk.items():
        row.change = change(row.mean_distance_m or None, earlier[pk].mean_distance_m) if pk in earlier else None
        row.role, row.role_m_per_hour, row.against_role = comparison.role_of(pk), None, None
        if sides := comparison.in_role(pk):
            own, others = (each.m_per_hour or 0.0 for each in sides)
            row.role_m_per_hour, row.against_role = round(others, 1), change(own, others)
    return rows


def _long_weeks_m(viewer: Viewer, first: date, last: date) -> dict[int, list[float]]:
    monday, sunday = first - timedelta(days=first.weekday()), last + timedelta(days=6 - last.weekday())
    weeks = (
        _seen(viewer, monday, sunday).order_by().values_list("worker", "week").annotate(mm=Sum("result__distance_mm"))
    )
    found = defaultdict(list)
    for worker_id, _, mm in weeks.filter(mm__gt=viewer.site.max_week_km * 1e6):
        found[worker_id].append(mm / 1000)
    return found


class Comparison:
    """Each worker beside other workers, over the ranked shifts between two dates."""

    def __init__(self, viewer: Viewer, first: date, last: date, only: Collection[str] = ()) -> None:
        self._site, shifts = viewer.site, _seen(viewer, first, last).filter(ranked(viewer.site))
        self._amounts = [
            each for each in Report(Habits, self._site, shifts, only=only).columns if isinstance(each, Amount)
        ]
        self._sums = add_up(self._site, shifts, self._amounts, WORKER_PK, ROLE_PK)
        by_hours = sorted(self._sums, key=lambda key: (self._sums[key][ON_DUTY_S], key[1] or 0))
        self._main_role = dict(by_hours)
        self._role_names = dict(self._site.roles.values_list("pk", "name"))
        self._roles = {
            role: self._together(cells for cells in self._sums.values() if cells[ROLE_PK] == role)
            for role in set(self._main_role.values())
        }

    def role_of(self, worker_id: int) -> str | None:
        """The role in which they worked most."""
        return self._role_names.get(self._main_role.get(worker_id, 0))

    def in_role(self, worker_id: int) -> tuple[Habits, Habits] | None:
        """Their own habits in that role and those of the others in it, if there are enough others."""
        if worker_id not in self._main_role:
            return None
        role = self._main_role[worker_id]
        own, everyone = self._together([self._sums[worker_id, role]]), self._roles[role]
        others = own | {column: everyone[column] - own[column] for column in (*self._amounts, PEOPLE)}
        return (Habits(own), Habits(others)) if others[PEOPLE] >= MIN_PEERS else None

    def in_all_roles(self, worker_id: int) -> tuple[Habits, Habits]:
        """Their own habits and everyone else's."""
        own = self._together(cells for cells in self._sums.values() if cells[WORKER_PK] == worker_id)
        others = self._together(cells for cells in self._sums.values() if cells[WORKER_PK] != worker_id)
        return Habits(own), Habits(others)

    def _together(self, groups: Iterable[Cells]) -> Cells:
        groups = list(groups)
        sums: Cells = {column: sum(cells[column] for cells in groups) for column in self._amounts}
        return sums | {SITE: self._site, PEOPLE: len({cells[WORKER_PK] for cells in groups})}


def by_day(viewer: Viewer, worker_ids: list[int], first: date, last: date) -> dict[int, list[tuple[date, float]]]:
    found = defaultdict(list)
    shifts = _seen(viewer, first, last).filter(HAS_DATA, worker__in=worker_ids)
    for worker_id, day, mm in shifts.values_list("worker", "date", "result__distance_mm"):
        found[worker_id].append((day, mm / 1000))
    return found
