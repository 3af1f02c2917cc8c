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
from analytics.ledger.parts import EDITIONS, STAMP, TOTALS, Part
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
    """It keeps no frame that it has read, since pages and API views leave it to the garbage collector."""

    def __init__(self, site: Site, shifts: QuerySet[Shift]) -> None:
        self.site, self.shifts, self._parts = site, shifts, dict[Part, tuple[pl.LazyFrame, pl.Series]]()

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
        """All columns, or the sooner those named."""
        if part not in self._parts:
            self._parts[part] = self._gathered(part)
        rows, chosen = self._parts[part]
        return (rows.select(*dict.fromkeys(columns)) if columns else rows).collect(engine="in-memory").filter(chosen)

    def _gathered(self, part: Part) -> tuple[pl.LazyFrame, pl.Series]:
        """Rows, and which of them are chosen. A lazy filter would be worked out anew for each week."""
        copied = self._copied(part)
        stamps = copied.select("stamp").collect(engine="in-memory")["stamp"]
        ids = (self.stamps.filter(~self.stamps.is_in(stamps.implode())) // EDITIONS).to_list()
        fetched = [
            part.fetch(self.site, Shift.objects.filter(pk__in=ids[first : first + IDS_AT_ONCE]))
            for first in range(0, len(ids), IDS_AT_ONCE)
        ]
        chosen = stamps.is_in(self.stamps.implode()).extend_constant(True, sum(map(len, fetched)))
        return pl.concat([copied, *(each.lazy() for each in fetched)]), chosen

    def _copied(self, part: Part) -> pl.LazyFrame:
        if len(self.stamps) > FEW_SHIFTS:
            weeks = LedgerWeek.objects.filter(site=self.site, part=part.name, basis=part.basis(self.site))
            weeks = weeks.filter(week__range=(self._chosen["first"], self._chosen["last"])).order_by("week")
            if files := [bytes(each.data) for each in weeks if each.is_sound()]:
                return pl.scan_parquet(files)
        return pl.LazyFrame(schema=part.schema(self.site))

    @cached_property
    def _chosen(self) -> dict[str, Any]:
        return self.shifts.aggregate(stamps=_Listed(STAMP), first=Min("week"), last=Max("week"))
