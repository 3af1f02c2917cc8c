"""One self-contained HTML page of tables and plots."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

STYLE = """
body { max-width: 1150px; margin: 32px auto; padding: 0 20px; color: #1d2733; font: 15px/1.5 system-ui, sans-serif; }
h2 { margin-top: 44px; } h3 { margin: 28px 0 4px; } p { color: #45505c; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 12px; border-bottom: 1px solid #e1e6eb; text-align: right; }
td + td { white-space: nowrap; }
th { color: #5f6b78; font-size: 0.85em; vertical-align: bottom; } :is(th, td):first-child { text-align: left; }
"""
COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7"]


def percent(share: float | None, decimals: int = 2) -> str:
    return "" if share is None else f"{share * 100:.{decimals}f} %"


class Page:
    def __init__(self, title: str) -> None:
        self._parts = [
            f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>',
            f"<style>{STYLE}</style><script>{get_plotlyjs()}</script><h1>{escape(title)}</h1>",
        ]

    def heading(self, title: str, text: str = "", level: int = 3) -> None:
        self._parts.append(f"<h{level}>{escape(title)}</h{level}>")
        self.text(text)

    def text(self, text: str) -> None:
        self._parts.append(f"<p>{escape(text)}</p>" if text else "")

    def table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        lines = [("th", header), *(("td", row) for row in rows)]
        cells = ("".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in line) for tag, line in lines)
        self._parts.append("<table>" + "\n".join(f"<tr>{line}</tr>" for line in cells) + "</table>")

    def plot(self, figure: go.Figure, height: int = 340, **layout: Any) -> None:
        figure.update_layout(template="simple_white", colorway=COLOURS, height=height, margin={"t": 40}, **layout)
        config = {"displayModeBar": False, "showSendToCloud": False}
        self._parts.append(figure.to_html(config, include_plotlyjs=False, full_html=False))

    def html(self) -> str:
        return "\n".join(self._parts)
