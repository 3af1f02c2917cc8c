"""The charts of the savings pages."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from analytics.reporting.savings import BatchingDayRow, SwapRow
from analytics.savings.models import Scenario, Study
from analytics.savings.open_trips import OpenTrip
from mlcore.routing.aisles import Aisles
from warehouse.floors.models import Floor, aisle_lines, with_twin
from warehouse.jobs.locations import location_map
from warehouse.layouts.charts import aisle_trace, bin_trace, one_way_trace
from warehouse.layouts.maps import floor_map
from warehouse.units import unit_for
from warehouse.web.charts import ACCENT, Figure, escape_label

BLUE, ORANGE, GREEN, PALE = "#0072b2", "#d55e00", "#009e73", "#c5dcec"
SWAPS_JOINED, MOST_POINTS = 10, 5000


class FloorChart:
    """A floor's aisles and drop-off, for other traces to go on."""

    def __init__(self, floor: Floor, study: Study | None) -> None:
        self.floor, self.ids = floor, with_twin(floor)
        self.codes = list(Floor.objects.filter(pk__in=self.ids).values_list("code", flat=True))
        self.lines = aisle_lines(self.ids)
        found = (each for each in (study.drop_offs if study else []) if each["floor_id"] in self.ids)
        self.marked = floor.site.drop_offs.filter(floor__in=self.ids).last()
        self.found = next(found, None)
        self.drop_off_m = [self.marked.x_m, self.marked.y_m] if self.marked else self.found and self.found["at_m"]

    def figure(self, *traces: Figure) -> Figure:
        own = [aisle_trace(self.lines), one_way_trace(self.lines), *traces]
        if self.drop_off_m:
            own.append(_points("Drop-off", [self.drop_off_m], symbol="star", size=16, color="#1d2733"))
        seen_m = np.concatenate([np.array([each["x"], each["y"]], float).T for each in own])
        return floor_map(self.floor, own, seen_m)

    def bins(self) -> pl.DataFrame:
        return location_map(self.floor.site).filter(pl.col("floor").is_in(self.codes))

    def scenarios(self, scenarios: Sequence[Scenario]) -> Figure:
        own = (each for each in scenarios if each.floor_id in self.ids)
        return self.figure(bin_trace(self.bins()), *(trace for each in own for trace in _scenario_traces(each)))

    def swaps(self, swaps: Sequence[SwapRow]) -> Figure:
        """Only the first are joined by lines, since a hundred would hide the floor."""
        own = [each for each in swaps if each.floor in self.codes]
        labels = [escape_label(f"{each.number}. {each.location} with {each.with_location}") for each in own]
        origins, goals = [(each.x_m, each.y_m) for each in own], [(each.with_x_m, each.with_y_m) for each in own]
        joined = [end for pair in zip(origins[:SWAPS_JOINED], goals, strict=False) for end in (*pair, (None, None))]
        numbers = {"mode": "markers+text", "textposition": "top center", "hovertext": labels}
        return self.figure(
            _line(f"The first {min(len(own), SWAPS_JOINED)}", joined, color="rgba(213,94,0,0.55)", width=1.5),
            _points("Busy goods move from", origins, color=ORANGE, size=8)
            | numbers
            | {"text": [str(each.number) for each in own[:SWAPS_JOINED]] + [""] * len(own[SWAPS_JOINED:])},
            _points("to", goals, color=BLUE, size=8, symbol="square") | {"hovertext": labels},
        )

    def sequence(self, numbered: pl.DataFrame) -> Figure:
        own = numbered.filter(pl.col("floor_id").is_in(self.ids)).unique(["x", "y"], keep="first", maintain_order=True)
        own = own.gather_every(len(own) // MOST_POINTS + 1)
        key = {
            "colorscale": "Viridis",
            "colorbar": {"title": {"text": "Sort number", "side": "right"}, "thickness": 12},
        }
        marks = _points("Locations", own.select("x", "y").rows(), color=own["sort_number"].to_list(), size=8, **key)
        labels = [escape_label(f"{number}: {code}") for number, code in own.select("sort_number", "location").rows()]
        return self.figure(marks | {"hovertext": labels, "showlegend": False})

    def trip(self, trip: OpenTrip) -> Figure:
        places = {key: (x, y) for key, x, y in self.bins().select("key", "x", "y").rows()}
        stops = [(job, line) for job, line in trip.stops if line.location.upper() in places]
        stops_m = [places[line.location.upper()] for _, line in stops]
        labels = [escape_label(f"{line.location} for {job.code}") for job, line in stops]
        numbers = {"mode": "markers+text", "textposition": "middle left", "text": list(range(1, len(stops) + 1))}
        marks = _points("Stops", stops_m, color=ORANGE, size=9) | numbers | {"hovertext": labels}
        aisles = Aisles(self.lines)
        way_m = aisles.way_m(aisles.spots([trip.drop_off_m, *stops_m, trip.drop_off_m]))
        return self.figure(_line("Route", way_m.round(2).tolist(), color=BLUE, width=3), marks)


def _xy(points: Sequence[Sequence]) -> Figure:
    return {"type": "scatter", "x": [each[0] for each in points], "y": [each[1] for each in points]}


def _points(name: str, points: Sequence[Sequence], **marker: object) -> Figure:
    return _xy(points) | {"name": name, "mode": "markers", "marker": marker, "hovertext": name, "hoverinfo": "text"}


def _line(name: str, points: Sequence[Sequence], **line: object) -> Figure:
    return _xy(points) | {"name": name, "mode": "lines", "line": line, "hoverinfo": "skip"}


def _scenario_traces(scenario: Scenario) -> list[Figure]:
    name = escape_label(scenario.name)
    if scenario.kind == Scenario.Kind.DROP_OFF:
        return [_points(name, scenario.corners, symbol="star", size=16, color=GREEN)]
    if scenario.kind == Scenario.Kind.NEW_AISLE:
        return [_line(name, scenario.corners, color=GREEN, width=4)]
    heads = {"symbol": "arrow", "angleref": "previous", "size": 16, "color": ORANGE}
    return [_line(name, scenario.corners, color=ORANGE, width=4) | {"mode": "lines+markers", "marker": heads}]


def swap_curve(swaps: Sequence[SwapRow], chosen: int) -> Figure:
    def curve(name: str) -> Figure:
        return _xy([(0, 0), *((each.number, getattr(each, name)) for each in swaps)]) | {"mode": "lines"}

    edge = {"line": {"width": 0}, "hoverinfo": "skip"}
    mark = {"type": "line", "x0": chosen, "x1": chosen, "yref": "paper", "y0": 0, "y1": 1, "line": {"dash": "dot"}}
    return {
        "data": [
            curve("share_low") | edge | {"showlegend": False},
            curve("share_high") | edge | {"fill": "tonexty", "fillcolor": PALE, "name": "90 % range"},
            curve("share")
            | {"name": "Forecast", "line": {"color": ACCENT}, "hovertemplate": "%{x} swaps: %{y:.1%}<extra></extra>"},
        ],
        "layout": {
            "height": 300,
            "showlegend": True,
            "hovermode": "x",
            "shapes": [mark] if chosen < len(swaps) else [],
            "xaxis": {"title": {"text": "Swaps done"}, "dtick": 1 if len(swaps) < 10 else None},
            "yaxis": {"title": {"text": "Travel saved"}, "tickformat": ".0%", "rangemode": "tozero"},
        },
    }


def batching_days(days: Sequence[BatchingDayRow], units: str) -> Figure:
    unit, length_m = unit_for(max(each.distance_m for each in days), units)

    def bars(name: str, metres: list[float], colour: str) -> Figure:
        places = {"x": [each.date.isoformat() for each in days], "y": [round(each / length_m, 2) for each in metres]}
        return {"type": "bar", "name": name, "marker": {"color": colour}, **places}

    return {
        "data": [
            bars("With batching", [each.batched_m for each in days], ACCENT),
            bars("Saved", [each.distance_m - each.batched_m for each in days], GREEN),
        ],
        "layout": {
            "height": 300,
            "barmode": "stack",
            "showlegend": True,
            "xaxis": {"tickformat": "%-d %b", "dtick": 86_400_000 * (len(days) // 10 + 1)},
            "yaxis": {"title": {"text": f"Travel ({unit})"}},
        },
    }
