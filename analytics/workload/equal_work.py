"""Comparing two periods at equal work: the same hours, jobs, lines and crew."""

import math
from collections.abc import Collection

import numpy as np
import polars as pl
from django.db.models import F, FloatField, QuerySet, Sum
from django.db.models.expressions import Combinable
from django.db.models.functions import Coalesce
from scipy.optimize import nnls

from analytics.reporting.states import ranked
from mlcore.effects import expected_without_change
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift

# Fewer shifts cannot tell what hours, jobs and lines each cost, so lines alone count. More take too long for a page.
MIN_FITTED_SHIFTS, MAX_FITTED_SHIFTS = 16, 3000
WORK = ["on_duty_s", "jobs", "lines"]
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
    per_hour = pl.col("expected").sum() / (pl.col("on_duty_s") * pl.col("coverage")).sum()
    found = dict(_sample_with_expected(site, shifts, others).group_by("chosen").agg(per_hour).iter_rows())
    return found[True] / found[False] if found.get(True) and found.get(False) else None


def changes_by_worker(
    site: Site, shifts: QuerySet[Shift], others: QuerySet[Shift], worker_ids: Collection[int]
) -> dict[int, float]:
    """Of each of these workers who has jobs in both: 0.1 is a tenth more walking for the same work than in the others.

    What the work costs comes from everyone's shifts, so that a worker's figure does not depend on who else is listed.
    """
    sample = _sample_with_expected(site, shifts, others).filter(pl.col("lines") > 0)
    if sample.is_empty():
        return {}
    costs = np.array([0, 0, 1.0])
    if len(sample) >= MIN_FITTED_SHIFTS:
        observed_work = sample.select(pl.col(WORK) * pl.col("coverage")).to_numpy()
        costs, _ = nnls(observed_work, sample["expected"].to_numpy())
    now, before = (_walked_by_expected(site, own.filter(worker__in=worker_ids), costs) for own in (shifts, others))
    return {worker: round(ratio / before[worker] - 1, 4) for worker, ratio in now.items() if before.get(worker)}


def _walked_by_expected(site: Site, shifts: QuerySet[Shift], costs: np.ndarray) -> dict[int, float]:
    """For each worker, over their complete shifts with jobs."""
    with_jobs = shifts.filter(ranked(site), result__distance_mm__gt=0, work__lines__gt=0).order_by()
    work = {name: Sum(COLUMNS[name] * COLUMNS["coverage"], output_field=FloatField()) for name in WORK}
    sums = with_jobs.values_list("worker").annotate(walked_mm=Sum(COLUMNS["walked_mm"]), **work)
    return {worker: mm / expected for worker, mm, *amounts in sums if (expected := float(costs @ amounts))}


def _sample_with_expected(site: Site, shifts: QuerySet[Shift], others: QuerySet[Shift]) -> pl.DataFrame:
    """Some workers' complete shifts, each with a figure in proportion to the walking that its work calls for."""
    if (count := shifts.count() + others.count()) > MAX_FITTED_SHIFTS:
        every = math.ceil(count / MAX_FITTED_SHIFTS)
        sample = list(site.workers.order_by("code").values_list("pk", flat=True))[::every]
        shifts, others = shifts.filter(worker__in=sample), others.filter(worker__in=sample)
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
    work = rows.select(*WORK, without_jobs_s=pl.col("on_duty_s") * (pl.col("lines") == 0))
    observed_work = work.to_numpy() * rows["coverage"].to_numpy()[:, None]
    return rows.with_columns(
        expected=expected_without_change(
            rows["walked_mm"], observed_work, rows["lines"].clip(1), rows["worker"], rows["date"], rows["chosen"]
        )
    ).drop_nans("expected")
