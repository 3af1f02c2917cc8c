"""Chosen shifts as a frame.

The database always says which shifts are meant, and in which edition. The stored weeks only supply the rows that
they hold in just that edition, and the others are fetched. So a week that is old, damaged or missing costs only time.
"""

from collections.abc import Collection
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from django.db.models import Aggregate, Max, Min, QuerySet, TextField

from analytics.ledger.models import LedgerWeek
from analytics.ledger.parts import EDITIONS, STAMP, TALLIES, TOTALS, Part
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift

FEW_SHIFTS = 400  # are fetched sooner than their weeks are opened
IDS_AT_ONCE = 5000


class _Listed(Aggregate):
    """Numbers as one text, which arrives several times sooner than a row for each."""

    function, output_field = "GROUP_CONCAT", TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="STRING_AGG((%(expressions)s)::text, ',')")


class Ledger:
    def __init__(self, site: Site, shifts: QuerySet[Shift]) -> None:
        self.site, self.shifts, self._parts = site, shifts, dict[Part, tuple[pl.LazyFrame, np.ndarray]]()

    @cached_property
    def totals(self) -> pl.DataFrame:
        """A row for each shift."""
        return self.read(TOTALS)

    @cached_property
    def tallies(self) -> pl.DataFrame:
        """A row for each shift's jobs of one type in one zone, or one of nulls for a shift without jobs."""
        return self.read(TALLIES)

    @cached_property
    def stale(self) -> int:
        return int(self.read(TOTALS, ["stale"])["stale"].sum())

    def dates(self, having: str = "stamp") -> list[date]:
        """In order, those with a shift, or with one in which that column is above zero."""
        return self.read(TOTALS, ["date", having]).filter(pl.col(having) > 0)["date"].unique().sort().to_list()

    @cached_property
    def stamps(self) -> pl.Series:
        return pl.Series("stamp", np.fromstring(self._chosen["stamps"] or "", np.int64, sep=","))

    def read(self, part: Part, columns: Collection[str] = ()) -> pl.DataFrame:
        """All columns, or the sooner those named. The order is fixed, so that sums of floats always come out alike."""
        if part not in self._parts:
            self._parts[part] = self._gathered(part)
        rows, order = self._parts[part]
        return (rows.select(*dict.fromkeys(columns)) if columns else rows).collect(engine="in-memory")[order]

    def _gathered(self, part: Part) -> tuple[pl.LazyFrame, np.ndarray]:
        """Rows, and the places of the chosen ones among them. A filter would be worked out anew for each week."""
        copied = self._copied(part)
        stamps = copied.select("stamp").collect(engine="in-memory")["stamp"]
        ids = (self.stamps.filter(~self.stamps.is_in(stamps.implode())) // EDITIONS).to_list()
        fetched = [
            part.fetch(self.site, Shift.objects.filter(pk__in=ids[first : first + IDS_AT_ONCE]))
            for first in range(0, len(ids), IDS_AT_ONCE)
        ]
        every = np.concatenate([stamps, *(each["stamp"] for each in fetched)])
        places = np.r_[stamps.is_in(self.stamps.implode()).arg_true(), len(stamps) : len(every)]
        return pl.concat([copied, *(each.lazy() for each in fetched)]), places[every[places].argsort(kind="stable")]

    def _copied(self, part: Part) -> pl.LazyFrame:
        if len(self.stamps) > FEW_SHIFTS:
            weeks = LedgerWeek.objects.filter(site=self.site, part=part.name, basis=part.basis(self.site))
            weeks = weeks.filter(week__range=(self._chosen["first"], self._chosen["last"]))
            if files := [bytes(each.data) for each in weeks if each.is_sound()]:
                return pl.scan_parquet(files)
        return pl.LazyFrame(schema=part.schema(self.site))

    @cached_property
    def _chosen(self) -> dict[str, Any]:
        return self.shifts.aggregate(stamps=_Listed(STAMP), first=Min("week"), last=Max("week"))
