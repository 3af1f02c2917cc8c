"""A stretch of a trace, to label or as labelled. No model has a say in it, so that labels stay independent."""

from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter1d

from mlcore.labelled import LabelledPath
from mlcore.runs import equal_runs
from mlcore.statuses import STEP_S
from mlcore.traces.readings import readings_of
from warehouse.floors.models import Floor
from warehouse.layouts.charts import floor_figure
from warehouse.web.charts import ACCENT, LOOKS, Figure

SMOOTHING_S = 1.0


def path_figures(path: LabelledPath, floor: Floor | None = None) -> dict[str, Figure]:
    """`plan`, and `pace` over time."""
    readings = readings_of(path.t_s, path.xy_m @ [1, 1j])
    at_m = readings.at_m.round(2)
    line = {"type": "scatter", "mode": "lines", "hoverinfo": "skip"}
    traces: list[dict[str, Any]] = [
        {
            **line,
            "name": "Fixes",
            "x": at_m.real.tolist(),
            "y": at_m.imag.tolist(),
            "line": {"color": "#9aa3ad", "width": 1.5},
        },
        {
            **line,
            "name": "Start",
            "mode": "markers",
            "x": [at_m[0].real],
            "y": [at_m[0].imag],
            "marker": {"color": "#009e73", "size": 11},
        },
    ]
    if path.true_xy_m is not None:
        true_m = path.true_xy_m[~np.isnan(path.true_xy_m).any(axis=1)]
        x, y = true_m[:: len(true_m) // len(at_m) or 1].round(2).T.tolist()
        traces.append({**line, "name": "True path", "x": x, "y": y, "line": {"color": ACCENT, "width": 2}})

    steps_s = np.arange(path.t_s[0], path.t_s[-1] + 2 * STEP_S, STEP_S)
    smooth_m = gaussian_filter1d(np.interp(steps_s, readings.t_s, readings.at_m), SMOOTHING_S / STEP_S, mode="nearest")
    speed = {"x": steps_s.round(2).tolist(), "y": np.abs(np.gradient(smooth_m, STEP_S)).round(2).tolist()}
    layout = {
        "height": 210,
        "xaxis": {"title": {"text": "Seconds from the start"}, "range": [0, steps_s[-1]], "fixedrange": True},
        "yaxis": {"title": {"text": "Speed (m/s)"}, "rangemode": "tozero", "fixedrange": True},
        "shapes": _bands(path),
    }
    pace = {"data": [{**line, **speed, "line": {"color": "#1d2733", "width": 1.5}}], "layout": layout}
    return {"plan": floor_figure(floor, traces, np.c_[at_m.real, at_m.imag]), "pace": pace}


def _bands(path: LabelledPath) -> list[Figure]:
    if path.status is None:
        return []
    band = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below", "line": {"width": 0}, "opacity": 0.55}
    edges_s = np.r_[path.t_s, path.t_s[-1]]
    return [
        band | {"x0": edges_s[start], "x1": edges_s[end], "fillcolor": LOOKS[path.status[start]][1]}
        for start, end in zip(*equal_runs(path.status), strict=True)
        if path.status[start]
    ]
