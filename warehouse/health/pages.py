from collections import Counter
from typing import Any

import polars as pl
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from warehouse.floors.models import Anchor, Floor, in_current_layout, with_twin
from warehouse.health.alerts import alerts_of
from warehouse.health.reception import REACH_M, reception
from warehouse.health.tags import ADVICE, tag_health
from warehouse.layouts.charts import floor_figure
from warehouse.layouts.following import anchors_on_map
from warehouse.layouts.pages import chosen_floor
from warehouse.sites.access import Viewer
from warehouse.web.paging import page_of

PER_PAGE = 100
GOOD_TO_BAD = [[0, "rgba(0,114,178,0.35)"], [0.4, "rgba(240,228,66,0.6)"], [1, "rgba(213,94,0,0.85)"]]
# Each map's column, title and unit, and the values at the two ends of its colours.
MAPS = (
    ("dilution", "Predicted error", "times the radios' own", 0.5, 4),
    ("noise_m", "Measured noise", "m", 0, 0.5),
    ("dropouts", "Measured dropouts", "% of the time", 0, 20),
)


def health(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    rows = tag_health(viewer)
    counts = Counter(flag for row in rows for flag in row["flags"].split())
    context = {"flags": [(flag, counts[flag], advice) for flag, advice in ADVICE.items() if counts[flag]]}
    return render(request, "health/tags.html", context | {"page": page_of(request, rows, PER_PAGE)})


def alerts(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    """Fetched after a page, which should not wait for it."""
    return render(request, "health/alerts.html", {"alerts": alerts_of(viewer.site, timezone.now())})


def coverage(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    floor, floors = chosen_floor(request, viewer)
    context: dict[str, Any] = {"floor": floor, "floors": floors, "reach_m": REACH_M}
    if floor:
        ids = with_twin(floor)
        anchors = anchors_on_map(in_current_layout(Anchor.objects.filter(floor__in=ids)))
        cells, side_m = reception(viewer.site, ids, anchors)
        # Between anchors, too few in reach is the worst of all.
        cells = cells.with_columns(
            pl.col("dropouts") * 100, pl.col("dilution").fill_null(99) if anchors else "dilution"
        )
        context["maps"] = [
            (title, _map(floor, cells, side_m, name, unit, low, high)) for name, title, unit, low, high in MAPS
        ]
    return render(request, "health/coverage.html", context)


def _map(
    floor: Floor, cells: pl.DataFrame, side_m: float, name: str, unit: str, low: float, high: float
) -> dict[str, Any] | None:
    if (cells := cells.drop_nulls(name)).is_empty():
        return None
    x, y = (
        cells[axis].clip(middle - 200 * side_m, middle + 200 * side_m)
        for axis in ("x_m", "y_m")
        for middle in [cells[axis].quantile(0.5) or 0]
    )
    columns, rows = (((axis - axis.min()) / side_m).round().cast(pl.Int64).to_list() for axis in (x, y))
    grid: list[list[float | None]] = [[None] * (max(columns) + 1) for _ in range(max(rows) + 1)]
    for column, row, value in zip(columns, rows, cells[name].round(2), strict=True):
        grid[row][column] = value
    trace: dict[str, object] = {
        "type": "heatmap",
        "z": grid,
        "x0": x.min(),
        "y0": y.min(),
        "dx": side_m,
        "dy": side_m,
        "zmin": low,
        "zmax": high,
    }
    trace |= {"colorscale": GOOD_TO_BAD, "hoverongaps": False, "hovertemplate": f"%{{z}} {unit}<extra></extra>"}
    trace["colorbar"] = {
        "title": {"text": unit, "side": "bottom"},
        "orientation": "h",
        "thickness": 10,
        "len": 0.6,
    }
    figure = floor_figure(floor, [trace], pl.DataFrame([x, y]).to_numpy())
    figure["layout"] |= {"showlegend": False, "height": 420}
    return figure
