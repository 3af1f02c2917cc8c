"""Charts of statuses over time."""

import math
from collections.abc import Mapping, Sequence
from datetime import timedelta

import numpy as np

from analytics.reporting.workload import ShiftRow
from analytics.workload.charts.totals import names_axis
from analytics.workload.models import ShiftSeries
from mlcore import STEP_S, Status
from mlcore.distance.timeline import bouts
from mlcore.statuses import BY_PHONE, MOVEMENTS, USUAL
from warehouse.periods import Period
from warehouse.sites.models import Site
from warehouse.units import distance_text
from warehouse.web.charts import LOOKS, Figure, clock, clock_axis
from warehouse.web.formats import duration

COLUMNS = 960


def shift_timeline(site: Site, series: ShiftSeries) -> Figure:
    """A lane for each status, with every bout."""
    status, zone = series.status, site.zone
    found = bouts(status, series.step_m)
    by_tag = not np.isin(status, BY_PHONE).any() or np.isin(status, MOVEMENTS).any()
    lanes: list[Figure] = []
    for each, (label, colour) in LOOKS.items():
        own = [bout for bout in found if bout.status == each.key]
        if own or (by_tag and each in USUAL):
            hover = [
                f"{label} from {clock(series.start, bout.start_s, zone)}<br>{duration(bout.end_s - bout.start_s)}, "
                + distance_text(bout.distance_m + bout.ridden_m, site.units)
                for bout in own
            ]
            starts, lengths = [bout.start_s for bout in own], [bout.end_s - bout.start_s for bout in own]
            bars = {"base": starts, "x": lengths, "y": [len(lanes)] * len(own), "hovertext": hover, "hoverinfo": "text"}
            lanes.append(
                bars
                | {"type": "bar", "orientation": "h", "name": label, "marker": {"color": colour, "line": {"width": 0}}}
            )
    layout = {
        "height": 70 + 26 * len(lanes),
        "barmode": "overlay",
        "bargap": 0.2,
        "xaxis": clock_axis(series.start, len(status) * STEP_S, zone) | {"fixedrange": True},
        "yaxis": names_axis([str(lane["name"]) for lane in lanes]),
    }
    return {"data": lanes, "layout": layout}


def side_by_side(
    site: Site, shifts: Sequence[ShiftRow], stored: Mapping[int, ShiftSeries], links: Sequence[str]
) -> Figure:
    """A row for each shift. A column shows the status at its middle, so that colours keep their true shares."""
    period = Period.around(Period.between(shift.start, shift.end) for shift in shifts)
    seconds = period.length.total_seconds()
    column_s = math.ceil(seconds / COLUMNS / STEP_S) * STEP_S
    middles_s = np.arange(column_s / 2, seconds + column_s / 2, column_s)
    rows, offsets_s = [], []
    for shift in shifts:
        series = stored.get(shift.id)
        status = series.status if series else np.zeros(0, np.uint8)
        offsets_s.append(((series.start if series else shift.start) - period.start) / timedelta(seconds=1))
        steps = np.floor((middles_s - offsets_s[-1]) / STEP_S).astype(int)
        inside = (steps >= 0) & (steps < len(status))
        row = np.full(len(steps), None, object)
        row[inside] = status[steps[inside]]
        rows.append(row.tolist())
    colours = [LOOKS.get(each, LOOKS[Status.NO_SIGNAL])[1] for each in Status]
    cells = {
        "type": "heatmap",
        "z": rows,
        "x0": column_s / 2,
        "dx": column_s,
        "zmin": -0.5,
        "zmax": len(colours) - 0.5,
        "colorscale": [
            [(code + side) / len(colours), colour] for code, colour in enumerate(colours) for side in (0, 1)
        ],
        "showscale": False,
        "hoverongaps": False,
        "hoverinfo": "none",
    }
    gaps = [
        {
            "type": "line",
            "xref": "paper",
            "x0": 0,
            "x1": 1,
            "y0": y - 0.5,
            "y1": y - 0.5,
            "line": {"color": "#fff", "width": 6},
        }
        for y in range(len(shifts) + 1)
    ]
    layout = {
        "height": 70 + 28 * max(len(shifts), 3),
        "xaxis": clock_axis(period.start, seconds, site.zone) | {"fixedrange": True, "showgrid": False},
        "yaxis": names_axis([shift.worker_name for shift in shifts]),
        "shapes": gaps,
    }
    return {"data": [cells], "layout": layout, "rows": list(zip(links, offsets_s, strict=True))}
