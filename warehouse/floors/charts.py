"""A floor as a Plotly figure."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.urls import reverse

from warehouse.floors.models import Floor, in_current_layout
from warehouse.web.charts import plain

MARGIN_M = 1.0


def floor_figure(
    floor: Floor | None, traces: Sequence[dict[str, Any]] = (), path_m: np.ndarray | None = None
) -> dict[str, Any]:
    """Its plan and anchors, under the traces. The view takes in those and the path, but no stray fix."""
    anchors, plan = (list(in_current_layout(floor.anchors.all())), floor.plan) if floor else ([], None)
    seen = [(anchor.x_m, anchor.y_m) for anchor in anchors]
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
        source = reverse("floor_plan", args=[floor.site.code, floor.pk])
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
        "mode": "markers" if traces else "markers+text",
        "name": "Anchors",
        "x": [anchor.x_m for anchor in anchors],
        "y": [anchor.y_m for anchor in anchors],
        "text": [plain(anchor.code) for anchor in anchors],
        "textposition": "middle right",
        "hovertemplate": "Anchor %{text}<br>%{x}, %{y}<extra></extra>",
        "marker": {"symbol": "triangle-up", "size": 11, "color": "#1d2733"},
    }
    return {"data": [*traces, markers], "layout": layout, "zoomable": True}
