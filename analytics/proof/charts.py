from collections.abc import Sequence
from datetime import date

from analytics.reporting.effects import DayRow
from warehouse.sites.models import Site
from warehouse.units import unit_for
from warehouse.web.charts import ACCENT, MUTED, Figure


def walking(site: Site, days: Sequence[DayRow], first_day: date) -> Figure:
    unit, unit_m = unit_for(max(day.walked_m for day in days), site.units)
    values = [(day.walked_m / unit_m, day.expected_m / unit_m) for day in days]
    return _against_expected(days, values, first_day, "Walked", unit)


def time(days: Sequence[DayRow], first_day: date) -> Figure:
    values = [(day.time_s / 3600, day.expected_s / 3600) for day in days]
    return _against_expected(days, values, first_day, "Taken", "h")


def _against_expected(
    days: Sequence[DayRow], values: Sequence[tuple[float, float]], first_day: date, label: str, unit: str
) -> Figure:
    actual, expected = zip(*values, strict=True)
    shared = {"type": "scatter", "mode": "lines+markers", "x": [day.date for day in days], "cliponaxis": False}
    shared["hovertemplate"] = f"%{{y:,.1f}} {unit}"
    lines = [
        {"name": "Expected for that work", "y": expected, "line": {"color": MUTED, "width": 1.5, "dash": "dot"}},
        {"name": label, "y": actual, "line": {"color": ACCENT, "width": 2}},
    ]
    marker = {"type": "line", "x0": first_day, "x1": first_day, "yref": "paper", "y0": 0, "y1": 1}
    layout = {
        "height": 300,
        "hovermode": "x unified",
        "showlegend": True,
        "shapes": [marker | {"line": {"color": MUTED, "width": 1}}],
        "annotations": [
            {"text": "Change", "x": first_day, "yref": "paper", "y": 0, "xanchor": "left", "showarrow": False}
        ],
        "xaxis": {"type": "date", "tickformat": "%-d %b", "showgrid": False, "fixedrange": True},
        "yaxis": {"title": {"text": f"{label} a day ({unit})"}, "rangemode": "tozero", "fixedrange": True},
    }
    return {"data": [shared | line for line in lines], "layout": layout}
