"""Charts of loads and routes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from analytics.allocation.job_view import JobView
from analytics.reporting.jobs import AllocationRow
from analytics.reporting.plans import LoadRow
from analytics.workload.charts.totals import names_axis
from warehouse.floors.models import Floor
from warehouse.layouts.maps import floor_map
from warehouse.sites.models import Site
from warehouse.units import distance_text, unit_for
from warehouse.web.charts import ACCENT, MUTED, Figure, escape_label, with_gaps

PARTS = {
    AllocationRow.best_m: ("Shortest route", ACCENT),
    AllocationRow.ordering_m: ("Pick sequence", "#e69f00"),
    AllocationRow.detours_m: ("Detours", "#b0508c"),
    AllocationRow.at_shelves_m: ("At shelves", "#c5dcec"),
}


def _bars(
    site: Site, names: Sequence[str], series: Sequence[tuple[str, str, list[float]]], title: str, **layout: Any
) -> Figure:
    """Each series is a name, a colour and metres."""
    unit, unit_m = unit_for(max(max(metres, default=0) for *_, metres in series), site.units)
    data = [
        {"type": "bar", "orientation": "h", "name": name, "marker": {"color": colour}, "y": list(range(len(names)))}
        | {"x": [value / unit_m for value in metres], "hoverinfo": "text"}
        | {
            "hovertext": [
                f"{escape_label(who)}<br>{name}: {distance_text(value, site.units)}"
                for who, value in zip(names, metres, strict=True)
            ]
        }
        for name, colour, metres in series
    ]
    axes = {"xaxis": {"title": {"text": f"{title} ({unit})"}, "fixedrange": True}, "yaxis": names_axis(names)}
    legend = {"showlegend": len(series) > 1, "legend": {"traceorder": "normal"}}
    return {
        "data": data,
        "layout": {"height": 110 + 26 * max(len(names), 2), "bargap": 0.25, **axes, **legend, **layout},
    }


def load_balance(site: Site, rows: Sequence[AllocationRow], mean_m: float) -> Figure:
    metres = [row.m_per_hour or 0 for row in rows]
    figure = _bars(
        site, [row.name or "Not given" for row in rows], [("Walked an hour", ACCENT, metres)], "Walked per hour worked"
    )
    x = mean_m / unit_for(max(metres), site.units)[1]
    figure["layout"] |= {
        "margin": {"t": 24},
        "shapes": [
            {
                "type": "line",
                "x0": x,
                "x1": x,
                "yref": "paper",
                "y0": 0,
                "y1": 1,
                "line": {"color": MUTED, "width": 1, "dash": "dot"},
            }
        ],
        "annotations": [{"x": x, "yref": "paper", "y": 1, "yanchor": "bottom", "text": "average", "showarrow": False}],
    }
    return figure


def route_parts(site: Site, rows: Sequence[AllocationRow]) -> Figure:
    series = [
        (name, colour, [(figure.of(row) or 0) / row.routed_jobs for row in rows])
        for figure, (name, colour) in PARTS.items()
    ]
    return _bars(site, [row.name or "Not given" for row in rows], series, "Walked per job", barmode="relative")


def planned_loads(site: Site, loads: Sequence[LoadRow], before: str) -> Figure:
    series = [
        ("This plan", ACCENT, [row.m_per_hour for row in loads]),
        (before, "#b9c3cd", [row.before_m_per_hour for row in loads]),
    ]
    return _bars(
        site, [row.worker_name for row in loads], series, "Predicted walking per hour", height=110 + 36 * len(loads)
    )


def three_routes(floor: Floor, view: JobView) -> Figure:
    """The two routes are drawn a little to either side, or one would hide the other."""

    def line(name: str, xy_m: np.ndarray, **look: Any) -> Figure:
        x, y = with_gaps(xy_m.T, 2)
        return {"type": "scatter", "mode": "lines", "name": name, "x": x, "y": y, "line": look, "hoverinfo": "name"}

    traces = [line("Walked", view.walked_m, color="rgba(0,114,178,0.55)", width=4)]
    if view.routes:
        traces.append(line("Shortest as picked", view.given_m + 0.4, color="#e69f00", width=2))
        traces.append(line("Shortest in the best sequence", view.best_m - 0.4, color="#009e73", width=2, dash="dash"))
    codes, x, y = zip(*view.stops, strict=True) if view.stops else ((), (), ())
    marks = {
        "marker": {"size": 18, "color": "#fff", "line": {"color": "#1d2733", "width": 1}},
        "textfont": {"size": 10},
    }
    numbers = {
        "text": [str(number) for number in range(1, len(codes) + 1)],
        "hovertext": [*map(escape_label, codes)],
        "hoverinfo": "text",
    }
    traces.append({"type": "scatter", "mode": "markers+text", "name": "Stops", "x": x, "y": y, **marks, **numbers})
    return floor_map(floor, traces, np.r_[view.walked_m, np.c_[x, y]], at=view.at)
