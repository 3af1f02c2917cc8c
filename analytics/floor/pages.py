from datetime import timedelta
from typing import Any

import numpy as np
import polars as pl
from django import forms
from django.db.models import Max, Min, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from analytics.floor import charts
from analytics.floor.queries import FILTERS, LAYERS, UNZONED, WALKS_DRAWN, FloorReport, walks
from analytics.floor.replay import replay_of
from analytics.floor.survey import NO_PLACE
from analytics.workload.page_filters import selected
from analytics.workload.selection import Selection
from mlcore.statuses import MOVEMENTS, Status
from warehouse.floors.charts import floor_figure
from warehouse.floors.models import with_twin
from warehouse.floors.pages import chosen_floor
from warehouse.periods import Period, from_ms, to_ms
from warehouse.sites.access import Viewer
from warehouse.web.charts import LOOKS, plain
from warehouse.web.forms import DateField
from warehouse.workforce.models import Shift

VIEWS = {
    "traffic": "How far people walked in each square metre.",
    "dwell": "How long people stayed in each square metre, while not on their way somewhere.",
    "crowding": "How long people were within 2.5 m of someone else there.",
    "paths": f"A sample of up to {WALKS_DRAWN} walks.",
}
FLOWS_LISTED = 15
REPLAYED = timedelta(minutes=30)


class Shown(forms.Form):
    """A value that makes no sense is ignored."""

    day = DateField(required=False)
    at = forms.IntegerField(required=False)


def _periods(request: HttpRequest, viewer: Viewer) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The chosen filters, then the same with the dates to compare with, if any; and the page's context."""
    _, context = selected(request, viewer, filters=FILTERS)
    periods = [chosen := context["chosen"]]
    dates = {name: request.GET.get(f"other_{name}") for name in ("from", "to")}
    if all(dates.values()) and (other := Selection(viewer, dates)).is_valid():
        periods.append(chosen | other.chosen())
        context["other"] = periods[1]
    elif any(dates.values()):
        context["problems"].append("To compare, give a first date and a last one that is not before it.")
    if chosen.get("to"):
        days = chosen["to"] - chosen["from"] + timedelta(days=1)
        context["before"] = {name: chosen[name] - days for name in ("from", "to")}
    context["kept"] = {
        name: request.GET[name] for name in ("view", "floor", "other_from", "other_to") if request.GET.get(name)
    }
    return periods, context


def heatmap(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    (periods, context), (floor, floors) = _periods(request, viewer), chosen_floor(request, viewer)
    view = request.GET.get("view") if request.GET.get("view") in VIEWS else "traffic"
    figures, ids = list[Any](), with_twin(floor) if floor else []
    if floor and view in LAYERS:
        reports = [FloorReport(viewer, each) for each in periods]
        cells = [
            (each.cells().filter(pl.col("floor_id").is_in(ids)), each.placed_s if periods[1:] else 0)
            for each in reports
        ]
        if all(len(each) for each, _ in cells):
            figures = [(None, charts.heatmap(floor, str(view), cells))]
    elif floor:
        figures = [(each, charts.spaghetti(floor, walks(Selection(viewer, each).shifts(), ids))) for each in periods]
    shown = {"view": view, "views": VIEWS, "about": VIEWS[str(view)], "figures": [each for each in figures if each[1]]}
    return render(request, "floor/heatmap.html", context | shown | {"floor": floor, "floors": floors})


def zone_times(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    periods, context = _periods(request, viewer)
    report = FloorReport(viewer, periods[0])
    zones, flows = report.zones(), report.flows()
    if periods[1:]:
        other = FloorReport(viewer, periods[1])
        ratio = other.placed_s / (report.placed_s or 1)
        then = {(row["zone"], row["zone_id"]): row for row in other.zones()}
        moves = {(row["source_id"], row["target_id"]): row["moves"] for row in other.flows()}
        for row in zones:
            before = then.get((row["zone"], row["zone_id"]), {}) if row["zone"] != UNZONED[NO_PLACE] else {}
            row["change"] = {
                name: row[name] * ratio / before[name] - 1 if before.get(name) else None
                for name in ("seconds", "visits", "distance_m")
            }
        for row in flows:
            count = moves.get((row["source_id"], row["target_id"]))
            row["change"] = row["moves"] * ratio / count - 1 if count else None
    context |= {"zones": zones, "has_zones": any(row["zone_id"] for row in zones), "flows": flows[:FLOWS_LISTED]}
    return render(request, "floor/zones.html", context | {"matrix": flows and charts.flow_matrix(zones, flows)})


def replay(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    ledger, context = selected(request, viewer, filters=(*FILTERS, "shift"))
    (form := Shown(request.GET)).is_valid()
    floor, floors = chosen_floor(request, viewer)
    if (days := ledger.dates("fixes")) and floor:
        day = form.cleaned_data["day"] if form.cleaned_data.get("day") in days else days[-1]
        context |= {"days": days, "day": day, "floor": floor, "floors": floors}
        context |= _replayed(
            viewer, ledger.shifts.filter(date=day, result__fixes__gt=0), floor, form.cleaned_data.get("at")
        )
    return render(request, "floor/replay.html", context)


def _replayed(viewer: Viewer, shifts: QuerySet[Shift], floor: Any, at_s: int | None) -> dict[str, Any]:
    """The slider spans the day's shifts. One part of it is loaded at a time."""
    whole = Period.between(*shifts.aggregate(Min("start"), Max("end")).values())
    first_s, last_s, part_s = to_ms(whole.start) // 1000, to_ms(whole.end) // 1000, int(REPLAYED.total_seconds())
    at_s = min(max(at_s or first_s, first_s), last_s - 1)
    start = from_ms((at_s - (at_s - first_s) % part_s) * 1000)
    found, ids = replay_of(viewer, shifts, Period(start, min(start + REPLAYED, whole.end))), with_twin(floor)
    people = [each | {"worker_name": plain(each["worker_name"])} for each in found["people"] if each["floor_id"] in ids]
    seen_m = np.concatenate([np.zeros((0, 2)), *(np.array([each["x_m"], each["y_m"]], float).T for each in people)])
    figure = floor_figure(floor, [], seen_m, zones=True)
    figure["layout"]["height"] = 600
    return {
        "figure": figure,
        "clock": {"first": first_s, "last": last_s - 1, "at": at_s},
        "replay": {
            "start": start.timestamp(),
            "length": part_s,
            "every": found["every_s"],
            "zone": viewer.site.timezone,
            "people": people,
            "looks": LOOKS,
        },
        "legend": [LOOKS[status] for status in (*reversed(MOVEMENTS), Status.RIDING)],
    }
