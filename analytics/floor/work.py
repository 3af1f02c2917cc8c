"""The work of two periods, by which the floor's figures are made comparable."""

from datetime import date
from functools import cached_property

import numpy as np
import polars as pl
from django.db.models import QuerySet

from analytics.workload.equal_work import MIN_FITTED_SHIFTS, WORK, model_inputs, with_expected, work_table
from mlcore.effects import Effect, effect_at_equal_work
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift

AMOUNTS = pl.Schema(
    {"shift": pl.Float64(), "orders": pl.Int64(), "by_region": pl.List(pl.Int64), "route_m": pl.Float64()}
)
PER_HOUR = pl.col("expected").sum() / (pl.col("on_duty_s") * pl.col("coverage")).sum()


class ComparedWork:
    """Hours, jobs, lines and crew. Goods count too on the dates for which a recorded change has followed them."""

    def __init__(self, site: Site, shifts: QuerySet[Shift], others: QuerySet[Shift]) -> None:
        self._rows, self._work = work_table(site, shifts, others), WORK
        self._is_fitted = len(self._rows) >= MIN_FITTED_SHIFTS and self._rows["chosen"].n_unique() == 2
        goods = _goods(site, set(self._rows["date"])) if self._is_fitted else None
        self.has_goods = goods is not None
        if goods is not None:
            self._rows = self._rows.join(goods, "shift", "left").fill_null(0)
            self._work = ["on_duty_s", *goods.drop("shift").columns]
        self._expected = with_expected(self._rows, self._work)

    @cached_property
    def ratio(self) -> float | None:
        """How much walking an hour's work called for, against the other period. None unless both have jobs."""
        found = dict(self._expected.group_by("chosen").agg(PER_HOUR).iter_rows())
        return found[True] / found[False] if found.get(True) and found.get(False) else None

    @cached_property
    def effect(self) -> Effect | None:
        """On all walking. None with too few shifts or days."""
        return effect_at_equal_work(*model_inputs(self._rows, self._work)) if self._is_fitted else None

    def per_hour(self, dates: list[date]) -> np.ndarray:
        """In proportion to each date's work an hour. One without known jobs has the mean of the others."""
        found = dict(self._expected.group_by("date").agg(PER_HOUR).iter_rows()) if self.ratio else {}
        usual = np.mean([found[day] for day in dates if day in found] or [1])
        return np.array([found.get(day, usual) for day in dates])


def _goods(site: Site, dates: set[date]) -> pl.DataFrame | None:
    """Each shift's orders, lines by region and routes, with all goods in the bins that they had before one change."""
    for change in site.changes.filter(amounts__date=min(dates)).distinct():
        amounts = change.amounts.filter(date__in=dates)
        if change.holds_goods_equal and amounts.values("date").distinct().count() == len(dates):
            table = pl.DataFrame(
                list(amounts.values_list("shift", "orders", "lines", "route_m")), AMOUNTS, orient="row"
            )
            regions = pl.col("by_region").list.get
            in_regions = {f"lines_{each}": regions(each) for each in range(len(table["by_region"][0]))}
            return table.select("shift", "orders", "route_m", **in_regions)
    return None
