"""Charts of report rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from analytics.reporting.states import OBSERVED, MeasuredBy
from analytics.reporting.workload import GroupRow, ShiftRow
from warehouse.sites.models import Site
from warehouse.units import distance_text, unit_for
from warehouse.web.charts import ACCENT, LOOKS, Figure, escape_label

SPARKS = 24
DAY_MS = 86_400_000
MAX_DAYS_LABELLED = 10
MAX_DAYS_JOINED = 4  # a long weekend


@dataclass(frozen=True)
class StatusShare:
    key: str
    label: str
    colour: str
    seconds: float
    percent: float


def names_axis(names: Sequence[str]) -> Figure:
    labels = [escape_label(name if len(name) <= 32 else f"{name[:31]}…") for name in names]
    ticks = {"tickvals": list(range(len(names))), "ticktext": labels, "range": [len(names) - 0.5, -0.5]}
    return ticks | {"showgrid": False, "fixedrange": True}


def trend(site: Site, days: Sequence[GroupRow], height: int = 220) -> Figure:
    metres = [row.mean_distance_m for row in days]
    unit, unit_m = unit_for(max(value or 0 for value in metres), site.units)
    text = [
        f"{distance_text(row.mean_distance_m, site.units)} per shift<br>"
        f"{'measured ' if row.at_least else ''}{distance_text(row.distance_m, site.units)} in all"
        for row in days
    ]
    values = [None if value is None else value / unit_m for value in metres]
    points: list[tuple[date, float | None, str]] = []
    for row, value, hover in zip(days, values, text, strict=True):
        if points and (row.date - points[-1][0]).days > MAX_DAYS_JOINED:
            points.append((row.date, None, ""))
        points.append((row.date, value, hover))
    x, y, hovers = zip(*points, strict=True)
    line = {
        "type": "scatter",
        "mode": "lines+markers",
        "x": x,
        "y": y,
        "text": hovers,
        "hovertemplate": "%{x|%a %-d %b %Y}<br>%{text}<extra></extra>",
        "line": {"color": ACCENT, "width": 2},
        "cliponaxis": False,
    }
    first, last = days[0].date, days[-1].date
    xaxis: Figure = {"type": "date", "tickformat": "%-d %b", "showgrid": False, "fixedrange": True}
    if (last - first).days <= MAX_DAYS_LABELLED:
        xaxis |= {"dtick": DAY_MS, "tickformat": "%a<br>%-d %b"}
    if first == last:
        xaxis |= {"range": [f"{first - timedelta(days=1)} 12:00", f"{first} 12:00"]}
    yaxis = {"title": {"text": f"Per shift ({unit})"}, "rangemode": "tozero", "fixedrange": True}
    return {"data": [line], "layout": {"height": height, "xaxis": xaxis, "yaxis": yaxis}}


def sparkline(shifts: Sequence[tuple[date, float]], limit_m: float) -> dict[str, object]:
    """Bars for an SVG of 100 by 24, one for each of the latest shifts, and the height of the limit."""
    metres = [value for _, value in shifts[-SPARKS:]]
    scale, width = 24 / max([limit_m, *metres]), 100 / max(len(metres), 7)
    bars = [
        {"x": f"{index * width:.1f}", "y": f"{24 - value * scale:.1f}", "over": value > limit_m}
        for index, value in enumerate(metres)
    ]
    return {"bars": bars, "width": f"{0.75 * width:.1f}", "limit": f"{24 - limit_m * scale:.1f}"}


def status_shares(row: ShiftRow | GroupRow) -> list[StatusShare]:
    """Shares of the observed time, in the statuses that the row's source can tell."""
    seconds, by_phone = row.status_seconds or {}, row.source == MeasuredBy.PHONE
    keys = [key for key in OBSERVED if key in seconds and (seconds[key] or not by_phone)]
    total_s = sum(seconds[key] for key in keys)
    return [
        StatusShare(status.key, label, colour, seconds[status.key], 100 * seconds[status.key] / total_s)
        for status, (label, colour) in LOOKS.items()
        if total_s and status.key in keys
    ]
