from datetime import timedelta
from typing import Any

import numpy as np
import polars as pl
from django.core.exceptions import ValidationError
from django.db.models import Max, Min, Q, QuerySet
from django.db.models.functions import Coalesce
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from analytics.floor import charts
from analytics.floor.comparing import FloorComparison, other_dates
from analytics.floor.queries import LAYERS, WALKS_DRAWN, FloorReport, filters_for, walks
from analytics.floor.replay import replay_of
from analytics.floor.survey import NEAR_M
from analytics.workload.page_state import PageState
from analytics.workload.selection import DATES, LOOKUPS, Selection
from mlcore.statuses import MOVEMENTS, Status
from warehouse.floors.models import Floor, with_twin
from warehouse.layouts.maps import floor_map
from warehouse.layouts.pages import chosen_floor
from warehouse.periods import Period, from_ms, to_ms
from warehouse.sites.access import Viewer
from warehouse.units import distance_text
from warehouse.web.charts import LOOKS, escape_label
from warehouse.workforce.models import Shift

VIEWS = {
    "traffic": "How far people walked at each place.",
    "dwell": "How long people stayed at each place, while not on their way somewhere.",
    "crowding": "How long people were within {near} of someone else there.",
    "paths": f"A sample of up to {WALKS_DRAWN} walks.",
}
FLOWS_LISTED = 15
REPLAYED = timedelta(minutes=30)
SPEEDS, USUAL_SPEED = (1, 10, 30, 120), 10


def _comparing(request: HttpRequest, state: PageState) -> dict[str, Any]:
    """The context for choosing dates to compare with. `other` is the chosen filters with those dates."""
    chosen, download, dates = state.chosen, state.download, {}
    if not chosen.get("to"):
        return {}
    try:
        dates = other_dates(state.viewer, request.GET)
    except ValidationError as error:
        state.problems += error.messages
        state.drop("other_from", "other_to")
    download.update({f"other_{name}": str(day) for name, day in dates.items()})
    length = chosen["to"] - chosen["from"] + timedelta(days=1)
    before = {name: chosen[name] - length for name in DATES}
    return {"other": dates and chosen | dates, "before": before, "download": download}


def heatmap(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    view = request.GET["view"] if request.GET.get("view") in VIEWS else "traffic"
    state = PageState(request, viewer, filters_for(request.GET) if view in LAYERS else LOOKUPS)
    context, (floor, floors) = _comparing(request, state), chosen_floor(request, viewer)
    other, figures = context.get("other"), list[Any]()
    if floor and view not in LAYERS:
        for period in filter(None, (state.chosen, other)):
            found = walks(Selection(viewer, period).shifts(), with_twin(floor))
            figures.append((period, charts.spaghetti(floor, found, period.get("to"))))
    elif floor:
        report = FloorReport(viewer, state.chosen)
        if other:
            context["comparison"] = FloorComparison(report, FloorReport(viewer, other))
        shown = context.get("comparison", report)
        context["days_left_out"] = shown.days_left_out
        cells = shown.cells().filter(pl.col("floor_id").is_in(with_twin(floor)))
        figures.append((None, charts.heatmap(floor, view, cells, state.chosen.get("to"), compared=bool(other))))
    if floor and len(floors) > 1 and "download" in context:
        context["download"]["floor"] = floor.code
    about = VIEWS[view].format(near=distance_text(NEAR_M, viewer.site.units))
    context |= {"view": view, "views": VIEWS, "about": about, "figures": figures, "floor": floor, "floors": floors}
    return render(request, "floor/heatmap.html", state.context() | context)


def zone_times(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    state = PageState(request, viewer, filters_for(request.GET))
    context, report = _comparing(request, state), FloorReport(viewer, state.chosen)
    if context.get("other"):
        context["comparison"] = FloorComparison(report, FloorReport(viewer, context["other"]))
    shown = context.get("comparison", report)
    zones, flows = shown.zones(), shown.flows()
    context |= {"zones": zones, "has_zones": any(row.zone_id for row in zones), "flows": flows[:FLOWS_LISTED]}
    context["days_left_out"] = shown.days_left_out
    context["matrix"] = flows and charts.flow_matrix(zones, flows)
    return render(request, "floor/zones.html", state.context() | context)


def replay(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    state, (floor, floors) = PageState(request, viewer), chosen_floor(request, viewer)
    days, context = state.days(Q(result__fixes__gt=0)), {}
    asked, day = state.focus["day"], state.one_of(days)
    if asked and day and asked != day:
        state.drop("at")
    if day and floor:
        speed = next((each for each in SPEEDS if str(each) == request.GET.get("speed")), USUAL_SPEED)
        context = {"days": days, "day": day, "floor": floor, "floors": floors, "speeds": SPEEDS, "speed": speed}
        shifts = state.shifts.filter(date=day, result__fixes__gt=0)
        context |= _replayed(viewer, shifts, floor, int(state.focus["at"] or 0))
    return render(request, "floor/replay.html", state.context() | context)


def _replayed(viewer: Viewer, shifts: QuerySet[Shift], floor: Floor, at_s: int) -> dict[str, Any]:
    """The slider spans the day's shifts, as far as they have run. One part of it is loaded at a time."""
    span = shifts.aggregate(first=Min("start"), last=Max(Coalesce("result__measured_until", "end")))
    whole = Period.between(span["first"], span["last"])
    first_s, last_s, part_s = to_ms(whole.start) // 1000, to_ms(whole.end) // 1000, int(REPLAYED.total_seconds())
    at_s = min(max(at_s, first_s), last_s - 1)
    start = from_ms((at_s - (at_s - first_s) % part_s) * 1000)
    found, ids = replay_of(viewer, shifts, Period(start, min(start + REPLAYED, whole.end))), with_twin(floor)
    people = [
        each | {"worker_name": escape_label(each["worker_name"])} for each in found["people"] if each["floor_id"] in ids
    ]
    seen_m = np.concatenate([np.zeros((0, 2)), *(np.array([each["x_m"], each["y_m"]], float).T for each in people)])
    figure = floor_map(floor, [], seen_m, zones=True, at=start)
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
