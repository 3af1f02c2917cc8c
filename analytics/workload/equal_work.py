"""Comparing two periods at equal work: the same hours, jobs, lines and crew."""

import math

import polars as pl
from django.db.models import F, QuerySet
from django.db.models.expressions import Combinable
from django.db.models.functions import Coalesce

from analytics.reporting.states import ranked
from mlcore.effects import expected_without_change
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift

# Fewer shifts cannot tell what hours, jobs and lines each cost, so lines alone count. More take too long for a page.
MIN_FITTED_SHIFTS, MAX_FITTED_SHIFTS = 16, 3000
COLUMNS: dict[str, Combinable] = {
    "worker": F("worker"),
    "date": F("date"),
    "walked_mm": F("result__distance_mm"),
    "on_duty_s": F("result__on_duty_s"),
    "coverage": F("result__coverage"),
    "jobs": Coalesce("work__jobs", 0),
    "lines": Coalesce("work__lines", 0),
}


def work_ratio(site: Site, shifts: QuerySet[Shift], others: QuerySet[Shift]) -> float | None:
    """How much walking an hour's work called for in these shifts, against the others. None unless both have jobs."""
    if (count := shifts.count() + others.count()) > MAX_FITTED_SHIFTS:
        every = math.ceil(count / MAX_FITTED_SHIFTS)
        sample = list(site.workers.order_by("code").values_list("pk", flat=True))[::every]
        shifts, others = shifts.filter(worker__in=sample), others.filter(worker__in=sample)
    per_hour = pl.col("expected").sum() / (pl.col("on_duty_s") * pl.col("coverage")).sum()
    return _ratios(_with_expected(site, shifts, others).with_columns(group=0), per_hour).get(0)


def changes_by_worker(site: Site, shifts: QuerySet[Shift], others: QuerySet[Shift]) -> dict[int, float]:
    """Of each worker who has jobs in both: 0.1 is a tenth more walking for the same work than in the other shifts."""
    rows = _with_expected(site, shifts, others).filter(pl.col("lines") > 0).with_columns(group="worker")
    ratios = _ratios(rows, pl.col("walked_mm").sum() / pl.col("expected").sum())
    return {worker: round(ratio - 1, 4) for worker, ratio in ratios.items()}


def _ratios(rows: pl.DataFrame, figure: pl.Expr) -> dict[int, float]:
    """For each group that is in both periods, the figure in the chosen one over that in the other."""
    chosen, other = (dict(rows.filter(chosen=side).group_by("group").agg(figure).iter_rows()) for side in (True, False))
    return {group: value / other[group] for group, value in chosen.items() if value and other.get(group)}


def _with_expected(site: Site, shifts: QuerySet[Shift], others: QuerySet[Shift]) -> pl.DataFrame:
    """The complete shifts, each with a figure in proportion to the walking that its work calls for."""
    values = [
        (is_chosen, *row)
        for is_chosen, own in ((True, shifts), (False, others))
        for row in own.filter(ranked(site), result__distance_mm__gt=0).order_by().values_list(*COLUMNS.values())
    ]
    schema = {"chosen": pl.Boolean, "worker": pl.Int64, "date": pl.Date} | dict.fromkeys([*COLUMNS][2:], pl.Float64)
    # A date without any line is one that no export has covered yet.
    rows = pl.DataFrame(values, schema, orient="row").filter(pl.col("lines").sum().over("date") > 0)
    if len(rows) < MIN_FITTED_SHIFTS or rows["chosen"].n_unique() < 2:
        return rows.with_columns(expected=pl.col("lines") * pl.col("coverage"))
    work = rows.select("on_duty_s", "jobs", "lines", without_jobs_s=pl.col("on_duty_s") * (pl.col("lines") == 0))
    observed_work = work.to_numpy() * rows["coverage"].to_numpy()[:, None]
    return rows.with_columns(
        expected=expected_without_change(
            rows["walked_mm"], observed_work, rows["lines"].clip(1), rows["worker"], rows["date"], rows["chosen"]
        )
    ).drop_nans("expected")
