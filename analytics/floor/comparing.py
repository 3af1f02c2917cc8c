"""The floor in one period against another, at equal work. What only one of them has is listed too."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from datetime import date
from functools import cached_property
from typing import Any, TypeVar

import polars as pl
from django.core.exceptions import ValidationError

from analytics.floor.intervals import Intervals
from analytics.floor.queries import LAYERS, UNZONED, FloorReport
from analytics.floor.survey import NO_PLACE
from analytics.floor.work import ComparedWork
from analytics.reporting.figures import Row
from analytics.reporting.floor import ComparedFlow, ComparedZoneTime
from analytics.workload.selection import DATES, Selection
from warehouse.sites.access import Viewer

PER_S = 100 * 3600
R = TypeVar("R", bound=Row)
Joined = TypeVar("Joined", bound=Row)


def other_dates(viewer: Viewer, given: Mapping[str, object]) -> dict[str, Any]:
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

    @property
    def days_left_out(self) -> list[date]:
        return sorted({*self.report.days_left_out, *self.other.days_left_out})

    @cached_property
    def work(self) -> ComparedWork:
        return ComparedWork(self.report.site, self.report.shifts(), self.other.shifts())

    @cached_property
    def _intervals(self) -> Intervals:
        return Intervals(self.report, self.other, self.work)

    @property
    def work_ratio(self) -> float | None:
        """This period's work an hour over the other's. Without jobs in both it is None, and hours alone are equal."""
        return self.work.ratio

    @property
    def _other_s(self) -> float:
        """How long the other period's work would have lasted at this period's work an hour."""
        return self.other.placed_s / (self.work_ratio or 1)

    def zones(self) -> list[ComparedZoneTime]:
        periods = self.report.zones(), self.other.zones()
        rows = self._joined(ComparedZoneTime, *periods, lambda row: row.zone_id or row.zone)
        for row in rows:
            if not row.zone_id and row.zone == UNZONED[NO_PLACE]:
                row.placed_s = 0  # that time is not among the hours that are made equal, so it has no change
        self._intervals.add_to_zones(rows)
        return sorted(rows, key=lambda row: not row.zone_id)

    def flows(self) -> list[ComparedFlow]:
        """Those that are commonest in either period first."""
        periods = self.report.flows(), self.other.flows()
        rows = self._joined(ComparedFlow, *periods, lambda row: (row.source_id, row.target_id))
        self._intervals.add_to_flows(rows)
        scale = self.report.placed_s / self._other_s if self.is_possible else 1
        return sorted(rows, key=lambda row: -max(row.moves, (row.other_moves or 0) * scale))

    def cells(self) -> pl.DataFrame:
        """The cells, with `difference_…` columns: this period minus the other, for the work of 100 of its hours."""
        keys, figures = ["floor_id", "x_m", "y_m"], list(LAYERS.values())
        other = self.other.cells().rename({name: f"other_{name}" for name in figures})
        cells = self.report.cells().join(other, keys, "full", coalesce=True).fill_null(0).sort(keys)
        return cells.with_columns(**{f"difference_{name}": self._difference(name) for name in figures})

    def _difference(self, name: str) -> pl.Expr:
        if not self.is_possible:
            return pl.lit(None, pl.Float64)
        per_s = pl.col(name) / self.report.placed_s - pl.col(f"other_{name}") / self._other_s
        return (per_s * PER_S).round(3)

    def _joined(
        self, row_class: type[Joined], rows: Sequence[R], others: Sequence[R], key_of: Callable[[R], Hashable]
    ) -> list[Joined]:
        """A row for each key of either list. Its figures are zero in a period that lacks it."""
        compared = [name for name in row_class.declared if f"other_{name}" in row_class.declared]
        now, then = ({key_of(row): row for row in each} for each in (rows, others))
        joined = []
        for key, either in (now | then).items():
            unused = dict(either) | {name: 0 for name in compared if either.get(name) is not None}
            own = {**now.get(key, unused), "placed_s": self.report.placed_s}
            other = {**then.get(key, unused), "placed_s": self._other_s}
            own |= {f"other_{name}": other[name] for name in compared}
            joined.append(row_class.given(self.report.site, **own))
        return joined
