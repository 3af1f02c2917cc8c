"""A floor as a Plotly figure."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import numpy as np
import polars as pl
import shapely
from django.urls import reverse

from warehouse.floors.models import Anchor, Floor, FloorPlan, ZoneVersion, in_current_layout, with_twin
from warehouse.layouts.following import anchors_on_map, plan_on_map
from warehouse.web.charts import escape_label

MARGIN_M = 1.0
MAX_BINS_DRAWN = 5000
ZONE_COLOURS = {"area": "40,88,123", "charger": "0,158,115", "private": "213,94,0"}


def floor_figure(
    floor: Floor | None,
    traces: Sequence[dict[str, Any]] = (),
    path_m: np.ndarray | None = None,
    *,
    zones: bool = False,
    named: bool = False,
    alone: bool = False,
    new_plan: tuple[FloorPlan, str] | None = None,
    at: datetime | None = None,
) -> dict[str, Any]:
    """Its plan and anchors, under the traces. The view takes in those and the path, but no stray fix.

    The layout is today's, or that `at` another time. A preview may show the floor `alone`, without its twin, or with a
    `new_plan` and the address of its image.
    """
    ids = [] if floor is None else [floor.pk] if alone else with_twin(floor)
    anchors = anchors_on_map(in_current_layout(Anchor.objects.filter(floor__in=ids), at))
    plan = new_plan[0] if new_plan else FloorPlan.objects.filter(floor__in=ids).order_by("upload_id").last()
    outlines = [_outline(zone) for zone in ZoneVersion.objects.filter(zone__floor__in=ids).at(at)] if zones else []
    seen = [(anchor.x_m, anchor.y_m) for anchor in anchors]
    seen += [corner for each in outlines for corner in zip(each["x"], each["y"], strict=True) if corner[0] is not None]
    layout: dict[str, Any] = {"height": 560, "showlegend": bool(traces), "dragmode": "pan"}
    if plan:
        source = new_plan[1] if new_plan else reverse("floor_plan", args=[plan.site.code, plan.floor_id])
        plan = plan_on_map(plan)
        seen += [(plan.left_m, plan.bottom_m), (plan.left_m + plan.width_m, plan.bottom_m + plan.depth_m)]
        place = {
            "x": plan.left_m,
            "y": plan.bottom_m,
            "sizex": plan.width_m,
            "sizey": plan.depth_m,
            "yanchor": "bottom",
        }
        layout["images"] = [
            {"source": source, "xref": "x", "yref": "y", "sizing": "stretch", "layer": "below", **place}
        ]
    points = np.vstack([np.reshape(seen, (-1, 2)), np.zeros((0, 2)) if path_m is None else path_m])
    points = points[~np.isnan(points).any(axis=1)]
    for name, values in zip("xy", points.T, strict=True):
        layout[f"{name}axis"] = {"title": {"text": f"{name} (m)"}, "showgrid": not plan}
        if len(values):
            layout[f"{name}axis"]["range"] = [values.min() - MARGIN_M, values.max() + MARGIN_M]
    layout["yaxis"]["scaleanchor"] = "x"
    markers = {
        "type": "scatter",
        "mode": "markers+text" if named else "markers",
        "name": "Anchors",
        "x": [anchor.x_m for anchor in anchors],
        "y": [anchor.y_m for anchor in anchors],
        "text": [escape_label(anchor.code) for anchor in anchors],
        "textposition": "middle right",
        "hovertemplate": "Anchor %{text}<br>%{x}, %{y}<extra></extra>",
        "marker": {"symbol": "triangle-up", "size": 11, "color": "#1d2733"},
    }
    return {"data": [*outlines, *traces, markers], "layout": layout, "zoomable": True}


def aisle_trace(lines: Sequence[Sequence[float]]) -> dict[str, Any]:
    x, y = ([value for line in lines for value in (line[axis], line[axis + 2], None)] for axis in range(2))
    look = {"line": {"color": "rgba(40,88,123,0.45)", "width": 2}, "hoverinfo": "skip"}
    return {"type": "scatter", "mode": "lines", "name": "Aisles", "x": x, "y": y, **look}


def one_way_trace(lines: Sequence[Sequence[float]]) -> dict[str, Any]:
    """An arrowhead in the middle of each one-way aisle."""
    x1, y1, x2, y2 = np.reshape([line[:4] for line in lines if line[4]], (-1, 4)).T
    headings = np.degrees(np.arctan2(x2 - x1, y2 - y1))  # clockwise from up
    marker = {"symbol": "arrow", "size": 12, "color": "rgb(40,88,123)", "angle": headings.tolist()}
    places = {"x": ((x1 + x2) / 2).tolist(), "y": ((y1 + y2) / 2).tolist()}
    return {"type": "scatter", "mode": "markers", "name": "One-way", "marker": marker, "hoverinfo": "skip", **places}


def bin_trace(bins: pl.DataFrame) -> dict[str, Any]:
    """One mark for each place, however many shelves it has."""
    bins = bins.unique(["x", "y"], keep="first", maintain_order=True)
    bins = bins.gather_every(len(bins) // MAX_BINS_DRAWN + 1)
    places = {"x": bins["x"].to_list(), "y": bins["y"].to_list(), "text": [*map(escape_label, bins["location"])]}
    look = {"marker": {"symbol": "square", "size": 4, "color": "#e69f00"}, "hoverinfo": "text"}
    return {"type": "scatter", "mode": "markers", "name": "Locations", **places, **look}


def _outline(zone: ZoneVersion) -> dict[str, Any]:
    shape, colour = shapely.geometry.shape(zone.outline), ZONE_COLOURS[zone.kind]
    rings = [[*part.exterior.coords, (None, None)] for part in shapely.get_parts(shape)]
    x, y = zip(*(corner for ring in rings for corner in ring), strict=True)
    look = {"line": {"color": f"rgb({colour})", "width": 1}, "fill": "toself", "fillcolor": f"rgba({colour},0.07)"}
    corner = min(range(len(rings[0]) - 1), key=lambda index: x[index] - y[index])  # the upper left one
    label = {
        "text": [escape_label(zone.name) if index == corner else "" for index in range(len(x))],
        "textposition": "bottom right",
        "marker": {"size": 5, "opacity": 0},  # keeps the name clear of the outline
    }
    trace = {"type": "scatter", "mode": "lines+markers+text", "x": x, "y": y, "showlegend": False, "hoverinfo": "skip"}
    return trace | look | label | {"textfont": {"size": 11, "color": f"rgb({colour})"}}
