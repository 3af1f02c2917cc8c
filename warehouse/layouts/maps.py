"""A floor as managers see it: a map with a scale bar, without anchors or axes."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np

from warehouse.floors.models import Floor, FloorPlan, aisle_lines, with_twin
from warehouse.layouts.charts import MARGIN_M, floor_figure
from warehouse.units import unit_for
from warehouse.web.charts import Figure


def floor_map(
    floor: Floor,
    traces: Sequence[Figure] = (),
    path_m: np.ndarray | None = None,
    *,
    zones: bool = False,
    at: datetime | None = None,
) -> Figure:
    """Takes what `floor_figure` does. The page draws the scale bar, since it follows the zoom.

    Where there is no plan, the aisles take its place.
    """
    ids = with_twin(floor)
    lines = [] if FloorPlan.objects.filter(floor__in=ids).exists() else [line[:4] for line in aisle_lines(ids, at)]
    seen_m = np.reshape(lines, (-1, 2))
    figure = floor_figure(floor, traces, seen_m if path_m is None else np.r_[seen_m, path_m], zones=zones, at=at)
    figure["data"].pop()  # the anchors
    figure["layout"]["shapes"] = [_aisles(lines)] if lines else []
    for axis in "xaxis", "yaxis":
        figure["layout"][axis]["showgrid"] = False
    if view_m := figure["layout"]["xaxis"].get("range"):
        figure["scale_bar"] = {"unit": unit_for(0, floor.site.units)[0], "left_m": view_m[0] + MARGIN_M}
    return figure


def _aisles(lines: Sequence[Sequence[float]]) -> Figure:
    """A shape, since a trace would lie over a heatmap."""
    path = "".join(f"M{x1:.2f},{y1:.2f}L{x2:.2f},{y2:.2f}" for x1, y1, x2, y2 in lines)
    return {"type": "path", "path": path, "layer": "below", "line": {"color": "#e1e6eb", "width": 5}}
