from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import urlencode

from analytics.load.charts import load_charts
from analytics.load.weeks import WeeklyLoad, weeks_to_chart
from analytics.reporting.load import MIN_RUN_DAYS
from analytics.workload.page_state import PageState
from analytics.workload.selection import DATES
from warehouse.sites.access import Viewer
from warehouse.web.paging import page_of
from warehouse.web.searching import found_by

MENUS = ("team", "role", "employer", "shift")  # a worker is chosen by a click on their name
WORKERS_PER_PAGE = 25


def load(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """The dates that it widens are only its own, so the other pages keep those of the address."""
    state = PageState(request, viewer)
    context = state.context(MENUS)
    if state.chosen.get("to"):
        report, charted = charted_load(viewer, state.chosen)
        context |= charted | {"teams": report.by_team()}
        if not viewer.totals_only:
            workers = found_by(request, report.by_worker(), "worker_name", "worker")
            context["page"] = page_of(request, workers, WORKERS_PER_PAGE)
    return render(request, "load/load.html", context)


def charted_load(viewer: Viewer, chosen: Mapping[str, Any]) -> tuple[WeeklyLoad, dict[str, object]]:
    """The load around the chosen dates, and the context for `load/weeks.html`."""
    chosen = {**chosen, **dict(zip(DATES, weeks_to_chart(chosen["from"], chosen["to"]), strict=True))}
    report = WeeklyLoad(viewer, chosen)
    weeks = report.by_week()
    return report, {
        "chosen": chosen,
        "download": urlencode({name: str(value) for name, value in chosen.items()}),
        "total": report.total(),
        "weeks": weeks[::-1],
        "charts": load_charts(viewer.site, weeks) if weeks else {},
        "week_limit_m": viewer.site.max_week_km * 1000,
        "shift_limit_m": viewer.site.max_shift_km * 1000,
        "min_run_days": MIN_RUN_DAYS,
    }
