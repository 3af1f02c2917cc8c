"""What all charts share."""

from datetime import datetime, timedelta
from html import escape
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from mlcore.statuses import LABELS

Figure = dict[str, Any]

# From Okabe and Ito's colour-blind-safe palette, with a pale tone for the commonest status.
COLOURS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#c5dcec",
    "#cc79a7",
    "#565d66",
    "#d55e00",
    "#56b4e9",
    "#e3dcc3",
    "#8f7fc4",
    "#98a0a8",
    "#eef0f2",
)
LOOKS = {status: (label, colour) for (status, label), colour in zip(LABELS.items(), COLOURS, strict=True)}
ACCENT, MUTED = "#28587b", "#66717d"
TICK_STEPS_S = (1, 2, 5, 10, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600)
MAX_TICKS = 12


def escape_label(text: str) -> str:
    """Escapes users' text, since Plotly reads tags and entities in labels."""
    return escape(text, quote=False)


def with_gaps(values: np.ndarray, decimals: int) -> list[float | None]:
    """The values as a list for JSON, with None for NaN."""
    cells = values.round(decimals).astype(object)
    cells[np.isnan(values)] = None
    return cells.tolist()


def clock_axis(start: datetime, seconds: float, zone: ZoneInfo) -> dict[str, Any]:
    """Elapsed seconds, labelled with local times. A date axis would fold the night when clocks go back."""
    step_s = next((step for step in TICK_STEPS_S if seconds / step <= MAX_TICKS), TICK_STEPS_S[-1])
    local = start.astimezone(zone)
    first_s = -(local.hour * 3600 + local.minute * 60 + local.second + local.microsecond / 1e6) % step_s
    ticks = [first_s + index * step_s for index in range(int((seconds - first_s) // step_s) + 1)]
    labels = [clock(start, tick, zone)[: 8 if step_s < 60 else 5] for tick in ticks]
    return {"range": [0, seconds], "tickvals": ticks, "ticktext": labels, "title": {"text": f"Time ({zone.key})"}}


def clock(start: datetime, after_s: float, zone: ZoneInfo) -> str:
    """`start` is in UTC."""
    return (start + timedelta(seconds=after_s)).astimezone(zone).time().isoformat("seconds")
