"""Charts of report rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from analytics.reporting.states import OBSERVED, MeasuredBy
from analytics.reporting.workload import GroupRow, ShiftRow
from warehouse.sites.models import Site
from warehouse.units import distance_text, unit_for
from warehouse.web.charts import ACCENT, LOOKS, MUTED, Figure, escape_label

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

    @property
    def hours(self) -> float:
        return self.seconds / 3600


def ranking(site: Site, workers: Sequence[GroupRow], links: Sequence[str], mean_m: float) -> Figure:
    """A bar for each worker who has a complete shift, the furthest first."""
    metres = [row.mean_distance_m or 0 for row in workers]
    unit, unit_m = unit_for(max(metres), site.units)
    places = list(range(len(workers)))
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": places,
        "x": [value / unit_m for value in metres],
        "text": [distance_text(value, site.units) for value in metres],
        "textposition": "auto",
        "hovertext": [
            f"{escape_label(row.worker_name)}<br>Complete shifts: {row.shifts_complete}<br>Coverage: {row.coverage:.0%}"
            for row in workers
        ],
        "hoverinfo": "text",
        "customdata": links,
        "marker": {"color": ACCENT},
    }
    average = {"type": "line", "x0": mean_m / unit_m, "x1": mean_m / unit_m, "yref": "paper", "y0": 0, "y1": 1}
    layout = {
        "height": 90 + 26 * max(len(workers), 2),
        "margin": {"t": 24},
        "bargap": 0.25,
        "xaxis": {"title": {"text": f"Walked per shift ({unit})"}, "fixedrange": True},
        # Places, not names, since two people can share a name.
        "yaxis": names_axis([row.worker_name for row in workers]),
        "shapes": [average | {"layer": "below", "line": {"color": MUTED, "width": 1, "dash": "dot"}}],
        "annotations": [
            {"x": mean_m / unit_m, "yref": "paper", "y": 1, "yanchor": "bottom", "text": "average", "showarrow": False}
        ],
    }
    return {"data": [bars], "layout": layout}


def names_axis(names: Sequence[str]) -> Figure:
    labels = [escape_label(name if len(name) <= 32 else f"{name[:31]}…") for name in names]
    ticks = {"tickvals": list(range(len(names))), "ticktext": labels, "range": [len(names) - 0.5, -0.5]}
    return ticks | {"showgrid": False, "fixedrange": True}


def trend(site: Site, days: Sequence[GroupRow]) -> Figure:
    metres = [row.mean_distance_m for row in days]
    unit, unit_m = unit_for(max(value or 0 for value in metres), site.units)
    text = [
        f"{distance_text(row.mean_distance_m, site.units)} per shift<br>"
        f"{'at least ' if row.at_least else ''}{distance_text(row.distance_m, site.units)} in all"
        for row in days
    ]
    values = [None if value is None else value / unit_m for value in metres]
    return _by_day(days, values, text, {"title": {"text": f"Walked per shift ({unit})"}, "rangemode": "tozero"})


def coverage(site: Site, days: Sequence[GroupRow]) -> Figure:
    values = [None if row.coverage is None else 100 * row.coverage for row in days]
    text = [
        f"{row.coverage or 0:.1%} observed<br>Shifts with low coverage: {row.shifts_partial}<br>"
        f"Shifts without data: {row.shifts_no_data}"
        for row in days
    ]
    figure = _by_day(days, values, text, {"title": {"text": "Time observed (%)"}, "range": [0, 106]})
    minimum = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "line": {"color": MUTED, "width": 1, "dash": "dot"}}
    figure["layout"]["shapes"] = [minimum | {"y0": site.min_coverage_percent, "y1": site.min_coverage_percent}]
    return figure


def _by_day(days: Sequence[GroupRow], values: Sequence[float | None], text: Sequence[str], yaxis: Figure) -> Figure:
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
    return {"data": [line], "layout": {"height": 220, "xaxis": xaxis, "yaxis": yaxis | {"fixedrange": True}}}


def sparkline(shifts: Sequence[tuple[date, float]], limit_m: float) -> dict[str, object]:
    """Bars for an SVG of 100 by 24, one for each of the latest shifts, and the height of the limit."""
    metres = [value for _, value in shifts[-SPARKS:]]
    scale, width = 24 / max(limit_m, *metres), 100 / max(len(metres), 7)
    bars = [
        {"x": f"{index * width:.1f}", "y": f"{24 - value * scale:.1f}", "over": value > limit_m}
        for index, value in enumerate(metres)
    ]
    return {"bars": bars, "width": f"{0.75 * width:.1f}", "limit": f"{24 - limit_m * scale:.1f}"}


def status_mix(shares: Sequence[StatusShare]) -> Figure:
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": [part.label for part in shares],
        "x": [part.percent for part in shares],
        "text": [f"{part.percent:.0f} %" for part in shares],
        "textposition": "outside",
        "cliponaxis": False,
        "hovertext": [f"{part.hours:,.2f} h" for part in shares],
        "hoverinfo": "text+y",
        "marker": {"color": [part.colour for part in shares]},
    }
    layout = {
        "height": 70 + 28 * len(shares),
        "margin": {"r": 44},
        "xaxis": {"title": {"text": "Share of observed time (%)"}, "fixedrange": True},
        "yaxis": {"autorange": "reversed", "fixedrange": True},
    }
    return {"data": [bars], "layout": layout}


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
