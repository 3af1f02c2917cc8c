"""The floor in one period against another, for the same hours worked. What only one of them has is listed too."""

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any

import polars as pl
from django.core.exceptions import ValidationError

from analytics.floor.queries import LAYERS, UNZONED, FloorReport, Row
from analytics.floor.survey import NO_PLACE
from analytics.workload.selection import DATES, Selection
from warehouse.sites.access import Viewer

ZONE_FIGURES = ("seconds", "visits", "distance_m")
PER_S = 100 * 3600


def other_dates(viewer: Viewer, given: Mapping[str, Any]) -> dict[str, Any]:
    """The `from` and `to` that `other_from` and `other_to` give, or nothing if neither is given."""
    dates = {name: given.get(f"other_{name}") for name in DATES}
    if not any(dates.values()):
        return {}
    selection = Selection(viewer, dates)
    if not all(dates.values()) or not selection.is_valid():
        raise ValidationError({"other_to": "To compare, give a first date and a last one that is not before it."})
    return selection.chosen()


class FloorComparison:
    """Beside each figure, a row has `other_…` as it was measured, and `change_…`, in which 0.1 is a tenth more."""

    def __init__(self, report: FloorReport, other: FloorReport) -> None:
        self.report, self.other = report, other

    @property
    def is_possible(self) -> bool:
        """Whether anyone's place is known in both periods. Otherwise nothing has a change."""
        return bool(self.report.placed_s and self.other.placed_s)

    def zones(self) -> list[Row]:
        periods = self.report.zones(), self.other.zones()
        rows = _joined(*periods, lambda row: row["zone_id"] or row["zone"], (*ZONE_FIGURES, "share"))
        for row in rows:
            # Time without a place is not among the hours that are made equal.
            is_placed = row["zone_id"] or row["zone"] != UNZONED[NO_PLACE]
            row |= {f"change_{name}": self._change(row, name) if is_placed else None for name in ZONE_FIGURES}
        return sorted(rows, key=lambda row: not row["zone_id"])

    def flows(self) -> list[Row]:
        """The moves between zones in both periods, those that are commonest in either first."""
        rows = _joined(self.report.flows(), self.other.flows(), itemgetter("source_id", "target_id"), ("moves",))
        scale = self.report.placed_s / self.other.placed_s if self.is_possible else 1
        rows.sort(key=lambda row: -max(row["moves"], row["other_moves"] * scale))
        return [row | {"change_moves": self._change(row, "moves")} for row in rows]

    def cells(self) -> pl.DataFrame:
        """The cells, with `difference_…` columns: this period minus the other, per 100 hours worked."""
        keys, figures = ["floor_id", "x_m", "y_m"], list(LAYERS.values())
        other = self.other.cells().rename({name: f"other_{name}" for name in figures})
        cells = self.report.cells().join(other, keys, "full", coalesce=True).fill_null(0).sort(keys)
        return cells.with_columns(**{f"difference_{name}": self._difference(name) for name in figures})

    def _difference(self, name: str) -> pl.Expr:
        if not self.is_possible:
            return pl.lit(None, pl.Float64)
        per_s = pl.col(name) / self.report.placed_s - pl.col(f"other_{name}") / self.other.placed_s
        return (per_s * PER_S).round(3)

    def _change(self, row: Row, name: str) -> float | None:
        if not self.is_possible or not row[f"other_{name}"]:
            return None
        return round(row[name] / self.report.placed_s / (row[f"other_{name}"] / self.other.placed_s) - 1, 4)


def _joined(rows: list[Row], others: list[Row], key_of: Callable[[Row], Any], figures: Sequence[str]) -> list[Row]:
    """A row for each key of either list. Its figures are zero in a period that lacks it."""

    def unused(row: Row) -> Row:
        return row | {name: 0 for name in figures if row[name] is not None}

    now, then = ({key_of(row): row for row in each} for each in (rows, others))
    joined = []
    for key in now | then:
        row, other = now.get(key) or unused(then[key]), then.get(key) or unused(now[key])
        joined.append(row | {f"other_{name}": other[name] for name in figures})
    return joined
