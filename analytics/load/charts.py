"""Charts of load by week, for a worker or for a group."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from analytics.reporting.load import MIN_RUN_DAYS, WeekLoad
from warehouse.sites.models import Site
from warehouse.units import distance_text, unit_for
from warehouse.web.charts import ACCENT, MUTED, Figure

WEEK_MS = 7 * 86_400_000
MAX_WEEKS_LABELLED, FEWEST_WEEKS_WIDE = 10, 8
OVER, LIGHTER = "#d55e00", "#c5dcec"


@dataclass(frozen=True)
class WeekBar:
    """What a chart shows of a week: the mean, or where no week is whole, what is known to have been walked."""

    metres: float
    is_lower_bound: bool

    @classmethod
    def of(cls, row: WeekLoad) -> "WeekBar":
        if row.mean_week_m is None:
            return cls((row.distance_m or 0) / row.weeks, True)
        return cls(row.mean_week_m, False)


def load_charts(site: Site, weeks: Sequence[WeekLoad]) -> dict[str, Figure]:
    """Those that have something to show."""
    charts = {"weekly": _weekly(site, weeks)}
    if any(row.heavy_days for row in weeks):
        charts["heavy"] = _heavy_days(weeks)
    if any(row.kg_per_shift is not None for row in weeks):
        charts["handled"] = _handled(weeks)
    return charts


def _weekly(site: Site, weeks: Sequence[WeekLoad]) -> Figure:
    bars, limit_m, is_group = [*map(WeekBar.of, weeks)], site.max_week_km * 1000, any(row.workers > 1 for row in weeks)
    highest_m = max(limit_m, *(bar.metres for bar in bars), *(row.furthest_week_m or 0 for row in weeks))
    unit, unit_m = unit_for(highest_m, site.units)
    texts = [
        f"{'Measured ' if bar.is_lower_bound else ''}{distance_text(bar.metres, site.units)}"
        + (f" a person<br>People: {row.workers:,}" if is_group else f"<br>Shifts: {row.shifts}")
        for row, bar in zip(weeks, bars, strict=True)
    ]
    marker = {
        "color": [OVER if bar.metres > limit_m else ACCENT for bar in bars],
        "opacity": [0.45 if bar.is_lower_bound else 1 for bar in bars],
    }
    data = [_bars(weeks, [bar.metres / unit_m for bar in bars], texts) | {"name": "Average", "marker": marker}]
    if is_group and any(row.furthest_week_m for row in weeks):
        furthest = _bars(
            weeks,
            [row.furthest_week_m and row.furthest_week_m / unit_m for row in weeks],
            [f"Furthest: {row.text('furthest_week_m')}<br>People over the limit: {row.workers_over}" for row in weeks],
        )
        colours = [OVER if row.weeks_over else MUTED for row in weeks]
        del furthest["width"], furthest["textposition"]
        data.append(furthest | {"type": "scatter", "mode": "markers", "marker": {"color": colours, "size": 8}})
    at = {"xref": "paper", "y0": limit_m / unit_m, "y1": limit_m / unit_m}
    layout = _layout(weeks, f"Walked per week ({unit})", 280)
    layout["yaxis"]["range"] = [0, 1.12 * highest_m / unit_m]
    layout["shapes"] = [
        {"type": "line", "x0": 0, "x1": 1, **at, "line": {"color": MUTED, "width": 1.5, "dash": "dash"}}
    ]
    label = {"text": "limit", "xref": "paper", "x": 1, "xanchor": "left", "y": limit_m / unit_m, "showarrow": False}
    return {"data": data, "layout": layout | {"annotations": [label], "margin": {"r": 40}}}


def _heavy_days(weeks: Sequence[WeekLoad]) -> Figure:
    texts = [f"Heavy days: {row.heavy_days:,}<br>Most in a row: {row.longest_run_days}" for row in weeks]
    series = {
        f"{MIN_RUN_DAYS} or more in a row": (OVER, [row.heavy_days_in_runs for row in weeks]),
        "Others": (LIGHTER, [row.heavy_days - row.heavy_days_in_runs for row in weeks]),
    }
    data = [
        _bars(weeks, values, texts) | {"name": name, "marker": {"color": colour}}
        for name, (colour, values) in series.items()
    ]
    layout = _layout(weeks, "Heavy days", 220)
    if max(row.heavy_days for row in weeks) <= 7:
        layout["yaxis"]["dtick"] = 1
    return {
        "data": data,
        "layout": layout | {"barmode": "stack", "showlegend": True, "legend": {"traceorder": "normal"}},
    }


def _handled(weeks: Sequence[WeekLoad]) -> Figure:
    texts = [
        f"{row.text('kg_per_shift')} per shift<br>{row.text('weight_kg')} in all<br>"
        f"Lines with a weight: {row.text('weighed_share')}"
        for row in weeks
    ]
    marker = {"color": ACCENT, "opacity": [1 if row.weighed_share == 1 else 0.45 for row in weeks]}
    bars = _bars(weeks, [row.kg_per_shift for row in weeks], texts) | {"marker": marker}
    return {"data": [bars], "layout": _layout(weeks, "Handled per shift (kg)", 220)}


def _bars(weeks: Sequence[WeekLoad], values: Sequence[float | None], texts: Sequence[str]) -> Figure:
    return {
        "type": "bar",
        "x": [row.week for row in weeks],
        "y": values,
        "width": 0.75 * WEEK_MS,
        "text": texts,
        "textposition": "none",
        "hovertemplate": "Week of %{x|%-d %b %Y}<br>%{text}<extra></extra>",
    }


def _layout(weeks: Sequence[WeekLoad], title: str, height: int) -> Figure:
    """Ticks lie on Mondays, as the bars do."""
    last, margin = weeks[-1].week, timedelta(days=4)
    count = (last - weeks[0].week).days // 7 + 1
    span = [last - timedelta(weeks=max(count, FEWEST_WEEKS_WIDE) - 1) - margin, last + margin]
    labelled = [last - timedelta(weeks=ago) for ago in range(0, count, -(-count // MAX_WEEKS_LABELLED))]
    ticks = {"tickvals": labelled, "tickformat": "%-d %b"}
    return {
        "height": height,
        "xaxis": ticks | {"type": "date", "range": span, "showgrid": False, "fixedrange": True},
        "yaxis": {"title": {"text": title}, "rangemode": "tozero", "fixedrange": True},
    }
