"""Comparing two periods at equal work: the same hours, jobs, lines and crew."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from django.db.models import F, Q, QuerySet
from django.db.models.expressions import Combinable
from django.db.models.functions import Coalesce
from numpy.typing import ArrayLike
from scipy.optimize import nnls

from analytics.reporting.columns import Amount
from analytics.reporting.formulas import change, ratio
from analytics.reporting.states import ranked
from mlcore.effects import expected_without_change
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift

# Fewer shifts cannot tell what hours, jobs and lines each cost, so lines alone count. More take too long for a page.
MIN_FITTED_SHIFTS, MAX_FITTED_SHIFTS = 16, 3000
WORK = ["on_duty_s", "jobs", "lines"]
COLUMNS: dict[str, Combinable] = {
    "walked_mm": F("result__distance_mm"),
    "on_duty_s": F("result__on_duty_s"),
    "coverage": F("result__coverage"),
    "jobs": Coalesce("work__jobs", 0),
    "lines": Coalesce("work__lines", 0),
}
_HAS_JOBS = Q(work__lines__gt=0, result__distance_mm__gt=0)
# Of the shifts with jobs: the distance, and then each kind of WORK as far as it was observed.
WITH_JOBS = (
    Amount(COLUMNS["walked_mm"], _HAS_JOBS),
    *(Amount(COLUMNS[name] * COLUMNS["coverage"], _HAS_JOBS) for name in WORK),
)


def costs_of_work(site: Site, shifts: QuerySet[Shift], others: QuerySet[Shift]) -> np.ndarray:
    """In proportion to the walking that each kind of WORK calls for. Zeros if there are no jobs.

    Give it everyone's shifts, so that a worker's figure does not depend on who else is listed.
    """
    sample = with_expected(work_table(site, shifts, others), WORK).filter(pl.col("lines") > 0)
    if len(sample) < MIN_FITTED_SHIFTS:
        return np.array([0, 0, 1.0 if len(sample) else 0])
    observed_work = sample.select(pl.col(WORK) * pl.col("coverage")).to_numpy()
    return nnls(observed_work, sample["expected"].to_numpy())[0]


def change_at_equal_work(costs: np.ndarray, now: Sequence[float], before: Sequence[float]) -> float | None:
    """From two periods' sums of WITH_JOBS. 0.1 is a tenth more walking for the same work than before."""
    return change(*(ratio(mm, float(costs @ work)) for mm, *work in (now, before)))


def sampled(
    site: Site, shifts: QuerySet[Shift], others: QuerySet[Shift], count: int | None = None
) -> tuple[QuerySet[Shift], QuerySet[Shift]]:
    """The complete shifts of both. If they are too many to fit, those of the same sample of the workers.

    A caller that knows their `count` saves two queries.
    """
    usable = ranked(site) & Q(result__distance_mm__gt=0)
    if (count := count or shifts.count() + others.count()) > MAX_FITTED_SHIFTS:
        every = math.ceil(count / MAX_FITTED_SHIFTS)
        usable &= Q(worker__in=list(site.workers.order_by("code").values_list("pk", flat=True))[::every])
    return shifts.filter(usable).order_by(), others.filter(usable).order_by()


def as_table(shifts: QuerySet[Shift], others: QuerySet[Shift], columns: Mapping[str, Combinable]) -> pl.DataFrame:
    """A row for each shift, with its `worker`, its `date` and those columns. `chosen` is false for the others."""
    values = [
        (is_chosen, *row)
        for is_chosen, own in ((True, shifts), (False, others))
        for row in own.values_list("worker", "date", *columns.values())
    ]
    schema = {"chosen": pl.Boolean, "worker": pl.Int64, "date": pl.Date} | dict.fromkeys(columns, pl.Float64)
    return pl.DataFrame(values, schema, orient="row")


def work_table(site: Site, shifts: QuerySet[Shift], others: QuerySet[Shift]) -> pl.DataFrame:
    """The sampled shifts with their COLUMNS. A date without any line is left out: no export covers it yet."""
    rows = as_table(*sampled(site, shifts, others), COLUMNS | {"shift": F("pk")})
    return rows.filter(pl.col("lines").sum().over("date") > 0)


def model_inputs(rows: pl.DataFrame, work: Sequence[str]) -> tuple[ArrayLike, ...]:
    """The arguments of `mlcore.effects`, from a `work_table` and the names of its amounts of work."""
    amounts = rows.select(*work, without_jobs_s=pl.col("on_duty_s") * (pl.col("lines") == 0))
    observed = amounts.to_numpy() * rows["coverage"].to_numpy()[:, None]
    return rows["walked_mm"], observed, rows["lines"].clip(1), rows["worker"], rows["date"], rows["chosen"]


def with_expected(rows: pl.DataFrame, work: Sequence[str]) -> pl.DataFrame:
    """Gives each shift a figure in proportion to the walking that its work calls for."""
    if len(rows) < MIN_FITTED_SHIFTS or rows["chosen"].n_unique() < 2:
        return rows.with_columns(expected=pl.col("lines") * pl.col("coverage"))
    return rows.with_columns(expected=expected_without_change(*model_inputs(rows, work))).drop_nans("expected")
