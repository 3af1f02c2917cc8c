"""What was learnt of a floor, drawn on its plan."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from analytics.alignment.effects.layout import learnt_changes
from analytics.alignment.models import Finding, SiteAlignment
from warehouse.floors.models import Floor
from warehouse.jobs.locations import location_map
from warehouse.layouts.charts import aisle_trace, bin_trace, floor_figure, one_way_trace
from warehouse.readers.options import METRES_PER_UNIT
from warehouse.traces.frames import Frames, Similarity
from warehouse.web.charts import escape_label

Trace = dict[str, Any]


def learnt_figure(alignment: SiteAlignment, floor: Floor) -> Trace:
    """As it will lie once a sure frame is accepted."""
    site, stored = floor.site, alignment.places["floors"][str(floor.pk)]
    findings = site.findings.filter(floor=floor)
    offered = findings.filter(kind=Finding.Kind.FRAME, state=Finding.State.OPEN, sure=True).first()
    onto_map = Similarity(**offered.change["similarity"]) if offered else Frames.of(site.pk).onto_map(floor.pk)

    def placed(xy_m: Sequence[Sequence[float]]) -> np.ndarray:
        return onto_map(np.reshape(xy_m, (-1, 2)) @ [1, 1j] / METRES_PER_UNIT[alignment.places["unit"]]).round(2)

    def table(places: list[dict[str, Any]]) -> pl.DataFrame:
        at_m = placed([(each["x_m"], each["y_m"]) for each in places])
        return pl.DataFrame({"location": [each["code"] for each in places], "x": at_m.real, "y": at_m.imag})

    bins = table(stored["bins"])
    entered = location_map(site, without=learnt_changes(site))
    floors = entered.filter(pl.col("key").is_in(bins["location"].str.to_uppercase().implode()))["floor"].mode()
    traces = [_marks(entered.filter(floor=floors[0]), "On the map", "square", 4, "#c3cad2")] if len(floors) else []
    if network := stored["aisles"]:
        ends_m = placed([line[:4] for line in network["lines_m"]]).view(float).reshape(-1, 4).tolist()
        lines = [[*ends, line[4]] for ends, line in zip(ends_m, network["lines_m"], strict=True)]
        traces += [aisle_trace(lines), one_way_trace(lines)]
    traces.append(bin_trace(bins) | {"name": "Bins, as picked"})
    if drop_offs := [each | {"code": each["code"] or "Drop-off"} for each in stored["drop_offs"] if each["sure"]]:
        traces.append(_marks(table(drop_offs), "Drop-offs", "diamond", 14, "#009e73"))
    if misplaced := list(findings.filter(kind=Finding.Kind.MISPLACED_BIN, state=Finding.State.REVIEW)):
        traces.append(_misplaced_trace(misplaced))
    seen = [(x, y) for each in traces for x, y in zip(each["x"], each["y"], strict=True) if x is not None]
    return floor_figure(floor, traces, np.array(seen), zones=True)


def _marks(places: pl.DataFrame, name: str, symbol: str, size: int, colour: str) -> Trace:
    return bin_trace(places) | {"name": name, "marker": {"symbol": symbol, "size": size, "color": colour}}


def _misplaced_trace(findings: list[Finding]) -> Trace:
    """A line from where the map has each bin to where it is picked."""
    x, y = (
        [value for each in findings for value in (each.evidence[f"mapped_{axis}"], each.evidence[axis], None)]
        for axis in ("x_m", "y_m")
    )
    text = [
        label
        for each in findings
        for label in (f"{escape_label(each.subject)} on the map", escape_label(each.subject), "")
    ]
    look = {
        "line": {"color": "#d55e00", "width": 1},
        "marker": {"size": [4, 9, 0] * len(findings)},
        "hoverinfo": "text",
    }
    return {"type": "scatter", "mode": "lines+markers", "name": "Misplaced", "x": x, "y": y, "text": text, **look}
