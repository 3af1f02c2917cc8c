"""The chart of why walking changed."""

from collections.abc import Sequence
from itertools import accumulate

from analytics.briefing.wording import SplitPart
from analytics.workload.charts.totals import names_axis
from warehouse.web.charts import ACCENT, MUTED, Figure

MORE, LESS, UNKNOWN = "#d55e00", "#009e73", "#98a0a8"
HEIGHT, AMOUNTS_PX = 150, 76


def _edges(parts: Sequence[SplitPart]) -> list[float]:
    """Where each part begins, and where the last one ends."""
    return [0.0, *accumulate(part.amount for part in parts[:-1])]


def colour_of(part: SplitPart) -> str:
    if part.may_be_chance or part.name == "gaps_m":
        return UNKNOWN
    if part.name == "change_m":
        return ACCENT
    return MORE if part.amount > 0 else LESS


def waterfall(parts: Sequence[SplitPart]) -> Figure:
    """Each part begins where the one above it ends. The last bar is their sum."""
    amounts, edges = [part.amount for part in parts], _edges(parts)
    room = 0.02 * (max(edges) - min(edges)) or 1
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": list(range(len(parts))),
        "x": amounts,
        "base": [*edges[:-1], 0],
        "hoverinfo": "skip",
        "marker": {"color": [colour_of(part) for part in parts]},
    }
    line = {"type": "line", "layer": "below", "line": {"color": MUTED, "width": 1}}
    joins = [line | {"x0": x, "x1": x, "y0": place, "y1": place + 1} for place, x in enumerate(edges[1:])]
    zero = line | {"x0": 0, "x1": 0, "yref": "paper", "y0": 0, "y1": 1, "opacity": 0.4}
    # In a column of their own, since beside their bars they would run into the names on a phone.
    amount = {"xref": "paper", "x": 1, "xanchor": "right", "xshift": AMOUNTS_PX, "showarrow": False}
    layout = {
        "height": HEIGHT,
        "margin": {"t": 0, "b": 0, "r": AMOUNTS_PX},
        "annotations": [amount | {"y": place, "text": part.text} for place, part in enumerate(parts)],
        "bargap": 0.3,
        "xaxis": {"visible": False, "fixedrange": True, "range": [min(edges) - room, max(edges) + room]},
        "yaxis": names_axis([part.label for part in parts]),
        "shapes": [zero, *joins],
    }
    return {"data": [bars], "layout": layout}


def email_bars(parts: Sequence[SplitPart]) -> list[tuple[SplitPart, str, int, int]]:
    """The same chart for a mail reader, which runs no script: each part's colour, and its offset and width in %."""
    edges = _edges(parts)
    low, scale = min(edges), 100 / (max(edges) - min(edges) or 1)
    return [
        (part, colour_of(part), int(scale * (start + min(part.amount, 0) - low)), int(scale * abs(part.amount)))
        for part, start in zip(parts, [*edges[:-1], 0], strict=False)
    ]
