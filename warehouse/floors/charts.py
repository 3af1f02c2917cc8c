"""A floor as a Plotly figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely
from django.urls import reverse

from warehouse.floors.models import Anchor, Floor, FloorPlan, Zone, current_zones, in_current_layout, with_twin
from warehouse.web.charts import plain

MARGIN_M = 1.0
ZONE_COLOURS = {"area": "40,88,123", "charger": "0,158,115", "private": "213,94,0"}


def floor_figure(
    floor: Floor | None,
    traces: Sequence[dict[str, Any]] = (),
    path_m: np.ndarray | None = None,
    *,
    zones: bool = False,
    named: bool = False,
) -> dict[str, Any]:
    """Its plan and anchors, under the traces. The view takes in those and the path, but no stray fix."""
    ids = with_twin(floor) if floor else []
    anchors = list(in_current_layout(Anchor.objects.filter(floor__in=ids)))
    plan = FloorPlan.objects.filter(floor__in=ids).order_by("upload_id").last()
    outlines = [_outline(zone) for zone in current_zones(Zone.objects.filter(floor__in=ids))] if zones else []
    seen = [(anchor.x_m, anchor.y_m) for anchor in anchors]
    seen += [corner for each in outlines for corner in zip(each["x"], each["y"], strict=True) if corner[0] is not None]
    layout: dict[str, Any] = {"height": 560, "showlegend": bool(traces), "dragmode": "pan"}
    if floor and plan:
        seen += [(plan.left_m, plan.bottom_m), (plan.left_m + plan.width_m, plan.bottom_m + plan.depth_m)]
        place = {
            "x": plan.left_m,
            "y": plan.bottom_m,
            "sizex": plan.width_m,
            "sizey": plan.depth_m,
            "yanchor": "bottom",
        }
        source = reverse("floor_plan", args=[floor.site.code, plan.floor_id])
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
        "text": [plain(anchor.code) for anchor in anchors],
        "textposition": "middle right",
        "hovertemplate": "Anchor %{text}<br>%{x}, %{y}<extra></extra>",
        "marker": {"symbol": "triangle-up", "size": 11, "color": "#1d2733"},
    }
    layout["annotations"] = [each.pop("label") for each in outlines]
    return {"data": [*outlines, *traces, markers], "layout": layout, "zoomable": True}


def _outline(zone: Zone) -> dict[str, Any]:
    shape, colour = shapely.geometry.shape(zone.outline), ZONE_COLOURS[zone.kind]
    rings = [[*part.exterior.coords, (None, None)] for part in shapely.get_parts(shape)]
    x, y = zip(*(corner for ring in rings for corner in ring), strict=True)
    middle = shape.representative_point()
    label = {"x": middle.x, "y": middle.y, "text": plain(zone.name), "showarrow": False, "font": {"size": 11}}
    look = {"line": {"color": f"rgb({colour})", "width": 1}, "fill": "toself", "fillcolor": f"rgba({colour},0.07)"}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "showlegend": False, "hoverinfo": "skip", **look} | {
        "label": label | {"bgcolor": "rgba(255,255,255,0.75)"}
    }
