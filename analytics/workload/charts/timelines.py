"""Charts of statuses over time."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta

import numpy as np

from analytics.reporting.workload import ShiftRow
from analytics.workload.charts.blocks import BLOCK_LOOKS, WALKING_LOOKS, Blocks, looks_of, walking_shares
from analytics.workload.charts.totals import names_axis
from analytics.workload.models import ShiftSeries
from mlcore import STEP_S, Status
from mlcore.distance.timeline import bouts
from mlcore.statuses import BY_PHONE, MOVEMENTS, USUAL
from warehouse.periods import Period
from warehouse.sites.models import Site
from warehouse.units import distance_text
from warehouse.web.charts import LOOKS, Figure, clock, clock_axis
from warehouse.web.formats import duration, share


def shift_in_blocks(site: Site, series: ShiftSeries, end: datetime) -> Figure:
    """A column for each block of a shift, filled with its statuses. One that still runs is empty from now to `end`."""
    blocks = Blocks.over(Period.between(series.start, end), site.zone)
    seconds, names = blocks.seconds(series), blocks.names
    columns = [
        {
            "type": "bar",
            "name": label,
            "x": blocks.middles_s,
            "y": (seconds[:, status] / blocks.length_s).round(3).tolist(),
            "width": 0.9 * blocks.length_s,
            "marker": {"color": colour, "line": {"width": 0}},
            "hovertext": [
                f"{name}<br>{label}: {duration(s)}" for name, s in zip(names, seconds[:, status], strict=True)
            ],
            "hoverinfo": "text",
        }
        for status, (label, colour) in LOOKS.items()
        if seconds[:, status].any()
    ]
    layout = {
        "height": 200,
        "barmode": "stack",
        "xaxis": _axis_of(blocks),
        "yaxis": {"range": [0, 1], "dtick": 0.5, "tickformat": ".0%", "fixedrange": True},
    }
    return {"data": columns, "layout": layout}


def _axis_of(blocks: Blocks) -> Figure:
    axis = clock_axis(blocks.period.start, blocks.period.length.total_seconds(), blocks.zone)
    return axis | {"range": blocks.range_s, "title": None, "fixedrange": True, "showgrid": False}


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
    """A row of blocks for each shift, on one clock."""
    blocks = Blocks.over(Period.around(Period.between(shift.start, shift.end) for shift in shifts), site.zone)
    names, rows, hints, offsets_s = blocks.names, [], [], []
    for shift in shifts:
        series = stored.get(shift.id)
        seconds = blocks.seconds(series) if series else np.zeros((blocks.count, len(Status)))
        rows.append(looks := looks_of(seconds))
        hints.append(list(map(_hint, names, looks, walking_shares(seconds))))
        offsets_s.append(((series.start if series else shift.start) - blocks.period.start) / timedelta(seconds=1))
    colours = [colour for _, colour in BLOCK_LOOKS]
    cells = {
        "type": "heatmap",
        "z": rows,
        "text": hints,
        "x0": blocks.middles_s[0],
        "dx": blocks.length_s,
        "xgap": 2,
        "ygap": 6,
        "zmin": -0.5,
        "zmax": len(colours) - 0.5,
        "colorscale": [
            [(code + side) / len(colours), colour] for code, colour in enumerate(colours) for side in (0, 1)
        ],
        "showscale": False,
        "hoverongaps": False,
        "hoverinfo": "text",
    }
    layout = {
        "height": 40 + 28 * len(shifts),
        "margin": {"l": 84, "t": 28, "b": 12},
        "minreducedheight": 20,
        "xaxis": _axis_of(blocks) | {"side": "top"},  # the last row may be a screen away
        "yaxis": names_axis([shift.worker_name for shift in shifts]),
    }
    return {"data": [cells], "layout": layout, "rows": list(zip(links, offsets_s, strict=True))}


def legend_of(figures: Iterable[Figure]) -> list[tuple[str, str]]:
    """The labels and colours of the blocks in these figures from `side_by_side`."""
    used = {look for figure in figures for row in figure["data"][0]["z"] for look in row}
    return [look for index, look in enumerate(BLOCK_LOOKS) if index in used or look in WALKING_LOOKS]


def _hint(name: str, look: int | None, walking_share: float) -> str:
    if look is None:
        return ""
    what = f"Walking {share(walking_share)} of the time" if look < len(WALKING_LOOKS) else BLOCK_LOOKS[look][0]
    return f"{name}<br>{what}"
