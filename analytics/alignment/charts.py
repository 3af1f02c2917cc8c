"""What was learnt of a floor, drawn on its plan."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import polars as pl

from analytics.alignment.effects.layout import learnt_changes
from analytics.alignment.effects.zones import zones_of_the_traces
from analytics.alignment.models import Finding, SiteAlignment
from warehouse.floors.models import Floor
from warehouse.jobs.locations import location_map
from warehouse.layouts.charts import aisle_trace, bin_trace, floor_figure, one_way_trace
from warehouse.layouts.following import Followers, latest_follows
from warehouse.readers.options import METRES_PER_UNIT
from warehouse.traces.frames import Frames, Similarity
from warehouse.web.charts import escape_label

Trace = dict[str, Any]


def learnt_figure(alignment: SiteAlignment, floor: Floor) -> Trace:
    site, stored = floor.site, alignment.places["floors"][str(floor.pk)]
    findings = site.findings.filter(floor=floor)
    onto_map, from_map = _moves_for_showing(floor)

    def placed(xy_m: Sequence[Sequence[float]]) -> np.ndarray:
        return onto_map(np.reshape(xy_m, (-1, 2)) @ [1, 1j] / METRES_PER_UNIT[alignment.places["unit"]]).round(2)

    def table(places: list[dict[str, Any]]) -> pl.DataFrame:
        at_m = placed([(each["x_m"], each["y_m"]) for each in places])
        return pl.DataFrame({"location": [each["code"] for each in places], "x": at_m.real, "y": at_m.imag})

    bins = table(stored["bins"])
    entered = location_map(site, without=learnt_changes(site))
    floors = entered.filter(pl.col("key").is_in(bins["location"].str.to_uppercase().implode()))["floor"].mode()
    traces = []
    if len(floors):
        mapped = entered.filter(floor=floors[0])
        at_m = from_map(mapped["x"].to_numpy() + 1j * mapped["y"].to_numpy()).round(2)
        mapped = pl.DataFrame({"location": mapped["location"], "x": at_m.real, "y": at_m.imag})
        traces.append(_marks(mapped, "On the map", "square", 4, "#c3cad2"))
    if network := stored["aisles"]:
        ends_m = placed([line[:4] for line in network["lines_m"]]).view(float).reshape(-1, 4).tolist()
        lines = [[*ends, line[4]] for ends, line in zip(ends_m, network["lines_m"], strict=True)]
        traces += [aisle_trace(lines), one_way_trace(lines)]
    traces.append(bin_trace(bins) | {"name": "Bins, as picked"})
    if drop_offs := [each | {"code": each["code"] or "Drop-off"} for each in stored["drop_offs"] if each["sure"]]:
        traces.append(_marks(table(drop_offs), "Drop-offs", "diamond", 14, "#009e73"))
    if misplaced := list(findings.filter(kind=Finding.Kind.MISPLACED_BIN, state=Finding.State.REVIEW)):
        traces.append(_misplaced_trace(misplaced, from_map))
    seen = [(x, y) for each in traces for x, y in zip(each["x"], each["y"], strict=True) if x is not None]
    return floor_figure(floor, traces, np.array(seen), zones=True)


def _moves_for_showing(floor: Floor) -> tuple[Similarity, Callable[[np.ndarray], np.ndarray]]:
    """For the traces and for the location map, so that both lie on the plan while a sure frame waits to be accepted."""
    applied = Frames.of(floor.site_id).onto_map(floor.pk)
    offered = floor.site.findings.filter(floor=floor, kind=Finding.Kind.FRAME, state=Finding.State.OPEN, sure=True)
    if not (finding := offered.first()):
        return applied, Similarity()
    move = Similarity(**finding.change["similarity"])
    followers = Followers(floor, move)
    if latest_follows(followers.plans or followers.layouts) or (
        not followers.plans and zones_of_the_traces(floor, move)
    ):
        return applied, lambda at_m: applied(move.inverse(at_m))
    return move, Similarity()


def _marks(places: pl.DataFrame, name: str, symbol: str, size: int, colour: str) -> Trace:
    return bin_trace(places) | {"name": name, "marker": {"symbol": symbol, "size": size, "color": colour}}


def _misplaced_trace(findings: list[Finding], from_map: Callable[[np.ndarray], np.ndarray]) -> Trace:
    """A line from where the map has each bin to where it is picked."""
    ends = [[each.evidence[name] for name in ("mapped_x_m", "mapped_y_m", "x_m", "y_m")] for each in findings]
    ends_m = from_map(np.array(ends, float).view(complex)).round(2)
    x, y = ([value for line in axis.tolist() for value in (*line, None)] for axis in (ends_m.real, ends_m.imag))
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
