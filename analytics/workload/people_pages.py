"""The lists of people: everyone, and the overloaded."""

from datetime import timedelta
from typing import NamedTuple

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from analytics.reporting.columns import WORKER_PK
from analytics.reporting.workload import GroupRow, by_group
from analytics.workload.charts import totals
from analytics.workload.overload import InRole, by_day, compared, overloaded, within_roles
from analytics.workload.page_state import PageState
from analytics.workload.pages import MENUS
from warehouse.sites.access import Viewer
from warehouse.web.paging import page_of
from warehouse.web.searching import found_by
from warehouse.workforce.models import Worker
from warehouse.workforce.naming import only_tags_have_shifts

PER_PAGE, SPARKLINE_DAYS = 50, 28
# The page adds up only what it shows. Its total comes from the days, which the database need not sort.
OF_DAYS = GroupRow.declared.keys() - {"workers", "shifts_pending", "on_duty_s"}
OF_WORKERS = (OF_DAYS | {"shifts_pending"}) - {"shifts_no_data", "uncertain_m", "by_phone_m"}


class Person(NamedTuple):
    row: GroupRow
    in_role: InRole

    @property
    def names(self) -> str:
        return f"{self.row.worker_name} {self.row.worker}"

    @property
    def role(self) -> str | None:
        return self.in_role.role


def workers(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """Role by role, and in each, those who walk furthest first."""
    state = PageState(request, viewer)
    if viewer.totals_only:
        return _teams(request, state)
    site = viewer.site
    days = by_group(site, state.shifts, "day", only=OF_DAYS)
    rows, total = by_group(site, state.shifts, "worker", only=OF_WORKERS).by_key(), days.total()
    in_roles = within_roles(viewer, *state.dates) if rows else {}
    present_roles = dict(viewer.sees(Worker).values_list("pk", "role__name"))
    people = [Person(row, in_roles.get(pk) or InRole(present_roles.get(pk))) for pk, row in rows.items()]
    people.sort(key=lambda each: (each.role is None, each.role, -(each.row.mean_distance_m or -1)))
    context = {
        "total": total,
        "page": page_of(request, found_by(request, people, "names", "role"), PER_PAGE),
        "with_data": sum(row.distance_m is not None for row in rows.values()),
        "has_roles": any(each.role for each in people),
        "days": list(days),
        "trend": total.mean_distance_m is not None and days.count() > 1 and totals.trend(site, list(days)),
        "only_tags": only_tags_have_shifts(viewer),
    }
    return render(request, "workload/workers.html", state.context(MENUS) | context)


def _teams(request: HttpRequest, state: PageState) -> HttpResponse:
    teams, days = (by_group(state.viewer.site, state.shifts, by, team_totals=True) for by in ("team", "day"))
    context = {
        "total": teams.total(),
        "tables": [("team", list(teams)), ("day", list(days))],
        "trend": days.count() and totals.trend(days.site, list(days)),
    }
    return render(request, "workload/teams.html", state.context(MENUS) | context)


def overload(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    state, site = PageState(request, viewer), viewer.site
    most_m, listed, count = site.max_shift_km * 1000, [], 0
    if "to" in state.chosen:  # otherwise there are no shifts yet
        first, last = state.dates
        rows = compared(viewer, overloaded(viewer, state.shifts, first, last), first, last)
        count, rows = len(rows), found_by(request, rows, "worker_name", "worker", "role")
        pks = [row.cells[WORKER_PK] for row in rows]
        days = by_day(viewer, pks, last - timedelta(days=SPARKLINE_DAYS - 1), last)
        listed = [(row, totals.sparkline(days[pk], most_m)) for row, pk in zip(rows, pks, strict=True)]
    context = {
        "page": page_of(request, listed, PER_PAGE),
        "count": count,
        "most_shift_m": most_m,
        "most_week_m": site.max_week_km * 1000,
    }
    return render(request, "workload/overloaded.html", state.context(MENUS) | context)
