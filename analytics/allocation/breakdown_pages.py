"""The allocation page by hour of the day and by client, which have figures of their own."""

from collections.abc import Sequence

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from analytics.allocation.groupings import offered_groupings
from analytics.reporting.breakdown import BREAKDOWNS, Breakdown, ClientRow, HourRow
from analytics.workload.charts.totals import names_axis
from analytics.workload.page_state import PageState
from warehouse.sites.access import Viewer
from warehouse.sites.models import Site
from warehouse.units import unit_for
from warehouse.web.charts import ACCENT, MUTED, Figure, escape_label
from warehouse.web.paging import page_of

CHARTED, PER_PAGE = 15, 100


def by_hour(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    state = PageState(request, viewer)
    report = Breakdown(HourRow, viewer.site, state.shifts)
    rated = [row for row in report if row.m_per_hour is not None]
    context = {"by": "hour", "rows": list(report), "figure": rated and _hours_chart(viewer.site, rated)}
    return render(request, "allocation/hours.html", _context(state, report) | context)


def by_client(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    state = PageState(request, viewer)
    report = Breakdown(ClientRow, viewer.site, state.shifts)
    clients = sorted((row for row in report if row.group), key=lambda row: -row.hours)
    rest = [row for row in report if not row.group]
    context = {
        "by": "client",
        "clients": clients,
        "uncharted": len(clients[CHARTED:]),
        "page": page_of(request, clients + rest, PER_PAGE),
        "figure": clients and _clients_chart(viewer.site, clients[:CHARTED] + rest),
    }
    return render(request, "allocation/clients.html", _context(state, report) | context)


PAGES = {"hour": by_hour, "client": by_client}


def _context(state: PageState, report: Breakdown) -> dict[str, object]:
    groupings = [*offered_groupings(state, "", has_jobs=True), *BREAKDOWNS]
    return state.context() | {"groupings": groupings, "total": report.total(), "lacking": report.lacking}


def _hours_chart(site: Site, rows: Sequence[HourRow]) -> Figure:
    unit, unit_m = unit_for(max(row.m_per_hour or 0 for row in rows), site.units)
    bars = {
        "type": "bar",
        "x": [int(row.name) + 0.5 for row in rows],
        "y": [(row.m_per_hour or 0) / unit_m for row in rows],
        "width": 0.85,
        "hovertext": [
            f"From {row.name}:00<br>{row.text('m_per_hour')} an hour<br>{row.text('hours')} hours on duty"
            for row in rows
        ],
        "hoverinfo": "text",
        "marker": {"color": ACCENT},
    }
    ticks = {"tickvals": list(range(0, 25, 3)), "ticktext": [f"{hour:02}:00" for hour in range(0, 25, 3)]}
    layout = {
        "height": 260,
        "xaxis": ticks | {"range": [0, 24], "showgrid": False, "fixedrange": True},
        "yaxis": {"title": {"text": f"Walked per hour on duty ({unit})"}, "fixedrange": True},
    }
    return {"data": [bars], "layout": layout}


def _clients_chart(site: Site, rows: Sequence[ClientRow]) -> Figure:
    is_priced = bool(site.labour_cost_per_hour)
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": list(range(len(rows))),
        "x": [row.cost if is_priced else row.hours for row in rows],
        "hovertext": [
            f"{escape_label(row.name)}<br>{row.text('hours')} hours<br>{row.text('distance_m')}" for row in rows
        ],
        "hoverinfo": "text",
        "marker": {"color": [ACCENT if row.group else MUTED for row in rows]},
    }
    layout = {
        "height": 80 + 26 * max(len(rows), 2),
        "bargap": 0.25,
        "xaxis": {"title": {"text": f"Labour cost ({site.currency})" if is_priced else "Hours"}, "fixedrange": True},
        "yaxis": names_axis([row.name for row in rows]),
    }
    return {"data": [bars], "layout": layout}
