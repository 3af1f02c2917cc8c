"""A floor as managers see it: a map with a scale bar, without anchors or axes."""

from collections.abc import Sequence
from datetime import datetime

import numpy as np

from warehouse.floors.models import Floor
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
    """Takes what `floor_figure` does. The page draws the scale bar, since it follows the zoom."""
    figure = floor_figure(floor, traces, path_m, zones=zones, at=at)
    figure["data"].pop()  # the anchors
    if view_m := figure["layout"]["xaxis"].get("range"):
        figure["scale_bar"] = {"unit": unit_for(0, floor.site.units)[0], "left_m": view_m[0] + MARGIN_M}
    return figure
