"""Heatmaps, spaghetti diagrams and flows."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import polars as pl

from analytics.floor.queries import LAYERS
from analytics.reporting.floor import Flow, ZoneTime
from analytics.workload.charts.totals import names_axis
from warehouse.floors.history import end_of_date
from warehouse.floors.models import Floor
from warehouse.layouts.maps import floor_map
from warehouse.units import unit_for
from warehouse.web.charts import Figure, escape_label, with_gaps

MAX_CELLS = 30_000
STRAY_SHARE = 0.0005
TOP_SHARE = 0.99  # one busy bench must not wash out the rest
WARM = [
    [0, "rgba(255,237,160,0.15)"],
    [0.15, "rgba(254,217,118,0.75)"],
    [0.45, "rgba(253,141,60,0.85)"],
    [1, "rgba(153,0,38,0.92)"],
]
LESS_OR_MORE = [[0, "rgba(0,114,178,0.92)"], [0.5, "rgba(255,255,255,0.1)"], [1, "rgba(213,94,0,0.92)"]]
MAX_ZONES = 20


def heatmap(
    floor: Floor, layer: str, cells: pl.DataFrame, last: date | None, *, compared: bool = False
) -> Figure | None:
    """A layer for each square metre or foot. The cells of a comparison show their difference.

    It lies over the zones of the `last` date.
    """
    length, length_m = unit_for(0, floor.site.units)
    unit, size = (length, length_m) if layer == "traffic" else ("min", 60)
    column = f"difference_{LAYERS[layer]}" if compared else LAYERS[layer]
    x, y, values = cells.select("x_m", "y_m", value=pl.col(column) / size).filter(pl.col("value") != 0).to_numpy().T
    if not len(values):
        return None
    low, high = np.quantile(
        [x, y], [STRAY_SHARE, 1 - STRAY_SHARE], 1, weights=np.abs(values), method="inverted_cdf"
    ) + np.array([[-2], [3]])
    side_m = np.ceil(max(np.sqrt(np.prod(high - low) / MAX_CELLS), (high - low).max() / 1000))
    edges = [np.arange(first, last + side_m, side_m) for first, last in zip(low, high, strict=True)]
    grid = np.histogram2d(x, y, edges, weights=values)[0].T / (side_m / length_m) ** 2
    top = float(np.quantile(np.abs(grid[grid != 0]), TOP_SHARE)) if grid.any() else 1.0
    title = f"{unit} per {length}²" + (" in 100 h worked" if compared else "")
    trace = {
        "type": "heatmap",
        "z": with_gaps(np.where(np.abs(grid) > top / 500, grid, np.nan), max(0, 2 - int(np.floor(np.log10(top))))),
        **{f"{axis}0": first + side_m / 2 for axis, first in zip("xy", low.tolist(), strict=True)},
        **{"dx": side_m, "dy": side_m, "zmin": -top if compared else 0, "zmax": top, "hoverongaps": False},
        "colorscale": LESS_OR_MORE if compared else WARM,
        "colorbar": {
            "title": {"text": title, "side": "right"},
            "y": 0,
            "yanchor": "bottom",
            "thickness": 12,
            "len": 0.65,
            "outlinewidth": 0,
        },
        "hovertemplate": f"%{{z:,}} {title}<extra></extra>",
    }
    return _on_floor(floor, trace, np.array([low, high]), last)


def spaghetti(floor: Floor, walks: Sequence[tuple[int, np.ndarray]], last: date | None) -> Figure | None:
    if not walks:
        return None
    at_m = np.concatenate([np.r_[walk, np.nan + 1j * np.nan] for _, walk in walks])
    x, y = with_gaps(at_m.real, 1), with_gaps(at_m.imag, 1)
    look = {
        "line": {"color": "rgba(0,114,178,0.35)", "width": 1, "shape": "spline", "smoothing": 0.5},
        "hoverinfo": "skip",
    }
    return _on_floor(
        floor, {"type": "scatter", "mode": "lines", "x": x, "y": y, **look}, np.c_[at_m.real, at_m.imag], last
    )


def _on_floor(floor: Floor, trace: Figure, seen_m: np.ndarray, last: date | None) -> Figure:
    figure = floor_map(floor, [trace], seen_m, zones=True, at=end_of_date(floor.site, last))
    figure["layout"] |= {"showlegend": False, "height": 640}
    return figure


def flow_matrix(zones: Sequence[ZoneTime], flows: Sequence[Flow]) -> Figure:
    """Between the zones in which the most time is spent."""
    named = [zone for zone in zones if zone.zone_id][:MAX_ZONES]
    moves: dict[tuple[int | None, int | None], int | None] = {
        (flow.source_id, flow.target_id): flow.moves or None for flow in flows
    }
    trace = {
        "type": "heatmap",
        "z": [[moves.get((source.zone_id, target.zone_id)) for target in named] for source in named],
        "hovertext": [
            [f"{escape_label(source.zone)} to {escape_label(target.zone)}" for target in named] for source in named
        ],
        **{"hovertemplate": "%{hovertext}: %{z:,}<extra></extra>", "texttemplate": "%{z:,}", "hoverongaps": False},
        **{"colorscale": [[0, "#eef4f8"], [1, "#7fb2d8"]], "zmin": 0, "showscale": False, "xgap": 2, "ygap": 2},
    }
    axis = names_axis([zone.zone for zone in named])
    across = axis | {"range": axis["range"][::-1], "side": "top", "title": {"text": "To"}}
    return {
        "data": [trace],
        "layout": {"height": 130 + 34 * len(named), "xaxis": across, "yaxis": axis | {"title": {"text": "From"}}},
    }
