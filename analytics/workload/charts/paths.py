"""A stretch of a shift on its floor: the fixes as they came, and the cleaned path."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import polars as pl

from analytics.workload.models import ShiftSeries
from mlcore import STEP_S, Status
from mlcore.distance.path import cleaned_path
from mlcore.runs import true_runs
from mlcore.statuses import MOVEMENTS
from warehouse.floors.models import Floor
from warehouse.layouts.charts import floor_figure
from warehouse.layouts.maps import floor_map
from warehouse.periods import Period, to_ms
from warehouse.sites.access import Viewer
from warehouse.web.charts import LOOKS, Figure, clock, with_gaps
from warehouse.workforce.models import Shift
from warehouse.workforce.worn_fixes import worn_fixes

MAX_FIXES_DRAWN = 7200


@dataclass(frozen=True)
class PathExcerpt:
    """A few minutes of a shift's path. Seconds count from the start of the shift."""

    start_s: float
    end_s: float
    period: Period
    distance_m: float
    hops_m: float | None  # the sum of the raw fixes, if they are shown
    figures: list[tuple[Floor, Figure]]


def path_excerpt(
    viewer: Viewer, shift: Shift, series: ShiftSeries, middle_s: float | None, seconds: float, in_detail: bool
) -> PathExcerpt:
    """Cuts out the path around `middle_s`, or by default around the most walking. `in_detail` adds the fixes."""
    status = series.status
    walked_m = np.r_[0, np.cumsum(np.where(np.isin(status, MOVEMENTS), series.step_m, 0))]
    steps = min(int(seconds / STEP_S), len(status))
    if middle_s is None:
        first = int(np.argmax(walked_m[steps:] - walked_m[: len(walked_m) - steps]))
    else:
        first = int(np.clip(middle_s / STEP_S - steps // 2, 0, len(status) - steps))
    start_s, end_s = first * STEP_S, (first + steps) * STEP_S
    period = Period(*(series.start + timedelta(seconds=s) for s in (start_s, end_s)))

    fixes = worn_fixes(shift.worker_id, period & shift.period)
    step = ((fixes["t_ms"].to_numpy() - to_ms(series.start)) / 1000 / STEP_S).astype(int).clip(0, len(status) - 1)
    fixes = fixes.filter(status[step] != Status.OFF_DUTY)  # where someone spends their break is their business
    figures, hops_m = [], 0.0
    for floor in viewer.sees(Floor).filter(code__in=fixes["floor"].unique().to_list()):
        here = fixes.filter(pl.col("floor") == floor.code)
        t_s, xy_m = (
            (here["t_ms"].to_numpy() - to_ms(period.start)) / 1000,
            here.select("x_mm", "y_mm").to_numpy() / 1000,
        )
        hops_m += float(np.hypot(*np.diff(xy_m, axis=0).T).sum())
        path_m = cleaned_path(t_s, xy_m, status[first : first + steps], 0)
        traces = [_raw(xy_m)] if in_detail else []
        traces += _cleaned(path_m, status[first : first + steps], period, viewer)
        draw = floor_figure if in_detail else floor_map
        figures.append((floor, draw(floor, traces, path_m, at=period.start)))
    distance_m = float(walked_m[first + steps] - walked_m[first])
    return PathExcerpt(start_s, end_s, period, distance_m, hops_m if in_detail else None, figures)


def _raw(xy_m: np.ndarray) -> Figure:
    x, y = xy_m[:: len(xy_m) // (MAX_FIXES_DRAWN + 1) + 1].round(2).T.tolist()
    line = {"color": "rgba(110,118,128,0.4)", "width": 4}
    return {"type": "scatter", "mode": "lines", "name": "Raw fixes", "x": x, "y": y, "line": line, "hoverinfo": "skip"}


def _cleaned(path_m: np.ndarray, status: np.ndarray, period: Period, viewer: Viewer) -> list[Figure]:
    traces, zone = [], viewer.site.zone
    points = np.array(with_gaps(path_m, 2))
    for each in (*reversed(MOVEMENTS[1:]), Status.RIDING, Status.UNCERTAIN, Status.STATIONARY):
        label, colour = LOOKS[each]
        standing = each == Status.STATIONARY
        x, y, text = [], [], []
        for start, end in zip(*true_runs(status == each), strict=True):
            part = points[start : start + 1 if standing else end + 1]
            x += [*part[:, 0], None]
            y += [*part[:, 1], None]
            text += [clock(period.start, step * STEP_S, zone) for step in range(start, start + len(part) + 1)]
        if x:
            look = {
                "marker": {"color": colour, "size": 9, "line": {"color": "#4b6a82", "width": 1}},
                "line": {"color": colour, "width": 2},
            }
            mode = {"type": "scatter", "mode": "markers" if standing else "lines", "hoverinfo": "text+name"}
            traces.append({"name": label, "x": x, "y": y, "text": text, **mode, **look})
    return traces
