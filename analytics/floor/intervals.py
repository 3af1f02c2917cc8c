"""The 90 % intervals of the changes in a comparison of the floor."""

import math
from collections.abc import Iterable

import numpy as np
import polars as pl

from analytics.floor import survey
from analytics.floor.queries import FloorReport
from analytics.floor.work import ComparedWork
from analytics.reporting.figures import Row
from analytics.reporting.floor import ComparedFlow, ComparedZoneTime
from mlcore.rates import log_ratio_margins

ZONE_FIGURES = {"seconds": "on_duty_ms", "visits": "visits", "distance_m": "walked_mm"}
Key = tuple[int, ...]


class Intervals:
    """From the scatter between days. None is narrower than that of all walking, which has the model's error."""

    def __init__(self, report: FloorReport, other: FloorReport, work: ComparedWork) -> None:
        self._periods = [_Days(each, work) for each in (report, other)]
        effect = work.effect
        self._least_margin = math.log((1 + effect.high) / (1 + effect.change)) if effect else 0

    def add_to_zones(self, rows: list[ComparedZoneTime]) -> None:
        keys: list[Key] = [(row.zone_id or survey.NO_ZONE,) for row in rows]
        for figure, column in ZONE_FIGURES.items():
            self._add(rows, figure, survey.ZONE, ["zone_id"], keys, column)

    def add_to_flows(self, rows: list[ComparedFlow]) -> None:
        keys: list[Key] = [(row.source_id, row.target_id) for row in rows]
        self._add(rows, "moves", survey.FLOW, ["source_id", "target_id"], keys, "moves")

    def _add(self, rows: Iterable[Row], figure: str, kind: int, by: list[str], keys: list[Key], column: str) -> None:
        now, then = ((days.amounts(kind, by, keys, column), days.work) for days in self._periods)
        margins = np.maximum(log_ratio_margins(*now, *then), self._least_margin)
        for row, margin in zip(rows, margins.tolist(), strict=True):
            change = getattr(row, f"change_{figure}")
            is_known = change is not None and not math.isnan(margin)
            for end, sign in ("low", -1), ("high", 1):
                value = round((1 + change) * math.exp(sign * margin) - 1, 4) if is_known else None
                setattr(row, f"change_{figure}_{end}", value)


class _Days:
    """A period's dates on which anyone's place is known."""

    def __init__(self, report: FloorReport, work: ComparedWork) -> None:
        self._surveys = report.zoned_by_date
        zones = survey.rows_of(self._surveys, survey.ZONE, "date").filter(pl.col("zone_id") != survey.NO_PLACE)
        placed = zones.group_by("date").agg(pl.sum("on_duty_ms")).filter(pl.col("on_duty_ms") > 0).sort("date")
        self._dates = placed.select("date").with_row_index("day")
        self.work = placed["on_duty_ms"].to_numpy() * work.per_hour(placed["date"].to_list())

    def amounts(self, kind: int, by: list[str], keys: list[Key], column: str) -> np.ndarray:
        """A row for each date, and a column for each key."""
        places = pl.DataFrame(keys, dict.fromkeys(by, pl.Int32), orient="row").with_row_index("place")
        cells = survey.rows_of(self._surveys, kind, "date").join(self._dates, "date").join(places, by)
        found = np.zeros((len(self._dates), len(keys)))
        np.add.at(found, (cells["day"].to_numpy(), cells["place"].to_numpy()), cells[column].to_numpy())
        return found
