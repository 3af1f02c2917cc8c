"""The rows that a change's effect is estimated from: one for each complete shift, or without tags, each user's day."""

from datetime import timedelta

import polars as pl
from django.db.models import F, Max, Min, Q, QuerySet
from django.db.models.expressions import Combinable
from django.db.models.functions import Coalesce
from django.utils import timezone

from analytics.picking.halls import OFF_THE_MAP
from analytics.proof.models import Change
from analytics.proof.windows import Window
from analytics.reporting.states import STALE, ranked
from analytics.workload.team_totals import TeamSelection
from warehouse.sites.access import Viewer
from warehouse.sites.models import Role, Site
from warehouse.workforce.models import Shift

REGION_LINES = [f"lines_{region}" for region in range(OFF_THE_MAP + 1)]
Schema = dict[str, pl.DataType | type[pl.DataType]]
WHO: Schema = {"shift": pl.Int64, "date": pl.Date, "person": pl.Int64, "team": pl.Int64}
AMOUNTS: Schema = {"orders": pl.Int64, "lines": pl.List(pl.Int64), "route_m": pl.Float64, "other_work_m": pl.Float64}
MEASURED: dict[str, Combinable] = {
    "on_duty_s": F("result__on_duty_s"),
    "coverage": F("result__coverage"),
    "walked_m": F("result__distance_mm") / 1000.0,
    "travel_s": F("result__long_range_s") + F("result__on_foot_s") + F("result__riding_s"),
    "job_s": Coalesce("work__on_duty_ms", 0) / 1000.0,
    "routed_m": Coalesce("work__routed_mm", 0) / 1000.0,
    "routed_travel_m": Coalesce("work__routed_travel_mm", 0) / 1000.0,
    "job_m": Coalesce("work__distance_mm", 0) / 1000.0,
    "model": F("result__model"),
}
# A shift that reaches further than this beyond the first or last known job may lack some of its jobs.
EXPORT_MARGIN = timedelta(hours=1)
CELL = ("team", "date")


def complete_shifts(change: Change, window: Window) -> QuerySet[Shift]:
    shifts = change.site.shifts.filter(date__range=(window.first, window.last), end__lte=timezone.now())
    return shifts.filter(ranked(change.site)).exclude(STALE)


def measured(change: Change, window: Window) -> pl.DataFrame:
    """`jobs_known` is false for a shift that the WMS exports may not cover yet."""
    shifts = complete_shifts(change, window)
    rows = shifts.values_list("pk", "date", "worker", "team", *MEASURED.values())
    table = pl.DataFrame(list(rows), WHO | dict.fromkeys(MEASURED, pl.Float64), orient="row")
    amounts = pl.DataFrame(
        list(change.amounts.values_list("shift", *AMOUNTS)), {"shift": pl.Int64} | AMOUNTS, orient="row"
    )
    uncovered = list(shifts.filter(beyond_exports(change.site)).values_list("pk", flat=True))
    return _with_lines(table.join(amounts, "shift", "left")).with_columns(jobs_known=~pl.col("shift").is_in(uncovered))


def beyond_exports(site: Site) -> Q:
    """The shifts that may lack some of their jobs. Where earlier jobs have expired, the first one left says nothing."""
    first, last = (site.jobs.aggregate(at=extreme("end"))["at"] for extreme in (Min, Max))
    if last is None:
        return Q(pk=None)
    too_late = Q(end__gt=last + EXPORT_MARGIN)
    return (
        too_late if site.keep_timelines_days or site.keep_totals_days else too_late | Q(start__lt=first - EXPORT_MARGIN)
    )


def modelled(change: Change) -> pl.DataFrame:
    """All of the modelled walking is travel in jobs."""
    rows = change.amounts.values_list("shift", "date", "person", "worker__team", *AMOUNTS, "modelled_m", "confirming_s")
    table = pl.DataFrame(list(rows), WHO | AMOUNTS | {"walked_m": pl.Float64, "job_s": pl.Float64}, orient="row")
    same = dict.fromkeys(("routed_m", "routed_travel_m", "job_m"), "walked_m")
    return _with_lines(table).with_columns(**same, on_duty_s=0, travel_s=0, coverage=1, model=0, jobs_known=True)


def _with_lines(table: pl.DataFrame) -> pl.DataFrame:
    regions = {name: pl.col("lines").list.get(index) for index, name in enumerate(REGION_LINES)}
    table = table.with_columns(**regions, lines=pl.col("lines").list.sum())
    return table.with_columns(pl.col(*AMOUNTS, *REGION_LINES).fill_null(0)).sort("date", "person", "shift")


def with_jobs(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter("jobs_known", pl.col("lines") > 0)


def in_team_totals(change: Change, window: Window, rows: pl.DataFrame) -> pl.DataFrame:
    """The rows of those days of a team that are shown where single people are not."""
    days = {"from": window.first, "to": max(window.first, window.last)}
    shown = TeamSelection(Viewer(change.site, Role.OBSERVER), days).shifts().values_list("pk", flat=True)
    rows = rows.filter(pl.col("shift").is_null() | pl.col("shift").is_in(list(shown)))
    return rows.filter(pl.col("person").n_unique().over(CELL) >= change.site.min_team_size)


def team_days_with_jobs(rows: pl.DataFrame, min_team_size: int) -> pl.DataFrame:
    """Whole days of a team, with its people who did no job, since leaving them out would tell their distance."""
    with_lines = pl.col("person").filter(pl.col("lines") > 0).n_unique().over(CELL)
    return rows.filter(pl.col("jobs_known").all().over(CELL), with_lines >= min_team_size)
