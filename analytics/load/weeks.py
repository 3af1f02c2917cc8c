"""Each worker's weeks, and what they add up to by week, by team and by worker."""

from calendar import FRIDAY
from collections.abc import Mapping
from copy import copy
from datetime import date, timedelta
from typing import Any, Self, TypeVar

import polars as pl
from django.db.models import Case, CharField, Count, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Cast, Coalesce
from django.utils import timezone

from analytics.allocation.models import ShiftWork
from analytics.reporting.load import MIN_RUN_DAYS, Load, TeamLoad, WeekLoad, WorkerLoad
from analytics.reporting.report import Report
from analytics.reporting.states import HAS_DATA, RELIABLE, ranked
from analytics.workload.selection import DATES, LOOKUPS
from analytics.workload.team_totals import selection_for
from warehouse.sites.access import Viewer
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift
from warehouse.workforce.naming import without_stand_ins

L = TypeVar("L", bound=Load)

USUAL_WEEKS, FEWEST_WEEKS = 13, 4
# How far a shift's distance can be used.
NO_DATA, UNRELIABLE, AT_LEAST, COMPLETE = range(4)
SCHEMA = pl.Schema(
    dict.fromkeys(("worker", "team", "standing", "mm", "lines", "weighed_lines", "weight_g", "is_chosen"), pl.Int64)
    | {"day": pl.String}
)
# What a worker's week has of its shifts, of which a group of weeks has the sum.
SUMS = (
    *("shifts", "measured", "complete", "mm", "complete_mm"),
    *("lines", "weighed_lines", "weight_g", "weighed_shifts", "lacks_breakdown"),
)


def whole_weeks(first: date, last: date) -> tuple[date, date]:
    """From the Monday up to the first date, to the Sunday from the last."""
    return first - timedelta(days=first.weekday()), last + timedelta(days=6 - last.weekday())


def usual_weeks(last: date) -> tuple[date, date]:
    return whole_weeks(last - timedelta(weeks=USUAL_WEEKS - 1), last)


def weeks_to_chart(first: date, last: date) -> tuple[date, date]:
    """The whole weeks of these dates. If those are too few to show a trend, the usual number up to the last."""
    return whole_weeks(first, last) if (last - first).days + 1 >= 7 * FEWEST_WEEKS else usual_weeks(last)


class WeeklyLoad:
    """The workers' weeks in which a chosen shift lies. Each counts whole, since the limit is for all that they walk.

    `chosen` has a selection's filters, with both dates. Where only team totals are shown, a week has only the
    shifts that those have, and is split by team.
    """

    def __init__(self, viewer: Viewer, chosen: Mapping[str, Any]) -> None:
        self.viewer, self.site = viewer, viewer.site
        self.first, self.last = whole_weeks(chosen["from"], chosen["to"])
        keys = ["worker", "week", *(["team"] if viewer.totals_only else [])]
        self.weeks = _weeks(self.site, self._shifts(chosen), keys)
        if viewer.totals_only:
            worked = selection_for(viewer, {}).within_reach().filter(HAS_DATA, date__range=(self.first, self.last))
            self.weeks = _scaled_to_all_shifts(self.weeks, worked)

    def _shifts(self, chosen: Mapping[str, Any]) -> pl.DataFrame:
        dates, is_chosen = {"from": self.first, "to": self.last}, Q()
        shifts = selection_for(self.viewer, {**chosen, **dates}).shifts()
        if not self.viewer.totals_only:
            if is_chosen := Q(**{LOOKUPS[name]: chosen[name] for name in chosen.keys() - {*DATES, "worker"}}):
                shifts = selection_for(self.viewer, dates).shifts().filter(worker__in=shifts.values("worker"))
            shifts = shifts.filter(worker__in=without_stand_ins(self.site.workers.all()))
        return _read(self.site, shifts, is_chosen)

    def only(self, condition: pl.Expr) -> Self:
        """The same, with only those of `weeks` for which the condition holds."""
        narrowed = copy(self)
        narrowed.weeks = self.weeks.filter(condition)
        return narrowed

    def total(self) -> Load:
        (row,) = self._rows(Load, self.weeks.select(**FIGURES))
        return row

    def by_week(self) -> list[WeekLoad]:
        return self._rows(WeekLoad, self.weeks.group_by("week").agg(**FIGURES).sort("week"))

    def by_team(self) -> list[TeamLoad]:
        """A week in two teams counts in both."""
        names = dict(self.site.teams.values_list("pk", "name"))
        team = pl.col("teams").replace_strict(names, default=None, return_dtype=pl.String)
        groups = self.weeks.explode("teams").group_by(team=team).agg(**FIGURES)
        return self._rows(TeamLoad, groups.sort("team", nulls_last=True))

    def by_worker(self) -> list[WorkerLoad]:
        """Those with the most weeks over the limit first, and then by heavy days and by distance."""
        shown = self.viewer.site.workers.values_list("pk", "shown_code", "shown_name")
        people = pl.DataFrame(
            [(pk, code, name, self.site.public_id("worker", pk)) for pk, code, name in shown],
            {"pk": pl.Int64, "worker": pl.String, "worker_name": pl.String, "worker_id": pl.Int64},
            orient="row",
        )
        groups = self.weeks.group_by(pk="worker").agg(**FIGURES).join(people, "pk").drop("pk").sort("worker")
        heaviest = "weeks_over", "heavy_days", "furthest_week_m"
        return self._rows(WorkerLoad, groups.sort(heaviest, descending=True, nulls_last=True, maintain_order=True))

    def _rows(self, row_class: type[L], groups: pl.DataFrame) -> list[L]:
        figures = Report(row_class, self.site, Shift.objects.none(), team_totals=self.viewer.totals_only).figures
        return [row_class(row_class.given(self.site, **row).cells, figures) for row in groups.iter_rows(named=True)]


def _read(site: Site, shifts: QuerySet[Shift], is_chosen: Q) -> pl.DataFrame:
    """A row for each shift, as in SCHEMA. One without data counts if it has jobs, since someone then worked it."""
    standing = Case(
        When(ranked(site), COMPLETE), When(HAS_DATA & RELIABLE, AT_LEAST), When(HAS_DATA, UNRELIABLE), default=NO_DATA
    )
    # The lines of a shift that has no breakdown are known, but not their weights.
    lines = Coalesce("breakdown__lines", Subquery(ShiftWork.objects.filter(shift=OuterRef("pk")).values("lines")))
    rows = shifts.order_by().values_list(
        "worker",
        "team",
        standing,
        "result__distance_mm",
        lines,
        "breakdown__weighed_lines",
        "breakdown__weight_g",
        Case(When(is_chosen, 1), default=0) if is_chosen else Value(1),
        Cast("date", CharField()),
    )
    found = pl.DataFrame(list(rows), SCHEMA, orient="row").with_columns(
        pl.col("mm", "lines", "weighed_lines", "weight_g").fill_null(0),
        lacks_breakdown=pl.col("weighed_lines").is_null() & (pl.col("lines") > 0),
        day=pl.col("day").str.to_date("%Y-%m-%d"),
    )
    return found.filter((pl.col("standing") > NO_DATA) | (pl.col("lines") > 0))


def _weeks(site: Site, shifts: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """What a gappy shift is known to hold counts. An unreliable one does not, since noise can add any distance."""
    standing, mm = pl.col("standing"), pl.col("mm")
    shifts = shifts.with_columns(
        week=pl.col("day").dt.truncate("1w"),
        shifts=1,
        measured=standing >= AT_LEAST,
        complete=standing == COMPLETE,
        mm=pl.when(standing >= AT_LEAST).then(mm).otherwise(0),
        complete_mm=pl.when(standing == COMPLETE).then(mm).otherwise(0),
        weighed_shifts=pl.col("weighed_lines") > 0,
    )
    weeks = shifts.group_by(keys).agg(pl.col(SUMS).sum(), pl.col("is_chosen").max(), teams=pl.col("team").unique())
    return (
        weeks.filter(is_chosen=1)
        .join(_heavy_days(shifts, site.max_shift_km * 1e6), ["worker", "week"], "left")
        .with_columns(
            pl.col("heavy_days", "days_in_runs", "run_days").fill_null(0),
            week_mm=mm,
            is_over=mm > site.max_week_km * 1e6,
            is_whole=(pl.col("complete") == pl.col("shifts")) & pl.col("week").is_between(*_full_weeks(site)),
        )
    )


def _scaled_to_all_shifts(weeks: pl.DataFrame, worked: QuerySet[Shift]) -> pl.DataFrame:
    """Makes a team's average week its average shift, times the shifts that its people worked each.

    Team totals withhold some days, and the weeks would seem light without them. Only their shifts' number is used.
    """
    keys = ["team", "week"]
    counts = worked.order_by().values_list(*keys).annotate(shifts=Count("pk"), people=Count("worker", distinct=True))
    rows = [(team, week, shifts / people) for team, week, shifts, people in counts]
    each = pl.DataFrame(rows, {"team": pl.Int64, "week": pl.Date, "shifts_each": pl.Float64}, orient="row")
    scale = pl.col("shifts_each") / pl.col("shifts").mean().over(keys)
    return weeks.join(each, keys, "left", nulls_equal=True).with_columns(week_mm=pl.col("mm") * scale)


def _full_weeks(site: Site) -> tuple[date, date]:
    """The Mondays between which weeks are over, and are not cut short by the beginning or the end of the site's data.

    The last week is cut short if it ends on an earlier weekday than the one before it or, if it is the only one,
    before Friday.
    """
    week, today = timedelta(weeks=1), site.local_date(timezone.now())
    dates = site.shifts.filter(HAS_DATA).order_by("date").values_list("date", flat=True)
    first, last = dates.first() or today, dates.last() or today
    monday = whole_weeks(last, last)[0]
    is_cut_short = dates.filter(date__gt=last - week, date__lt=monday).exists()
    is_cut_short |= first >= monday and last.weekday() < FRIDAY
    return first, min(today - week, monday - week if is_cut_short else monday)


def _heavy_days(shifts: pl.DataFrame, limit_mm: float) -> pl.DataFrame:
    """For each worker's week: its heavy days, and the longest run that has one of them. A day off ends a run."""
    days = shifts.group_by("worker", "week", "day").agg(pl.col("mm").sum()).filter(pl.col("mm") > limit_mm)
    # Within a run, the date and the row's number rise together.
    days = days.sort("worker", "day").with_columns(run=pl.col("day").cast(pl.Int64) - pl.int_range(pl.len()))
    days = days.with_columns(
        run_days=pl.len().over("worker", "run"), run_from=pl.col("day").min().over("worker", "run")
    )
    return days.group_by("worker", "week").agg(
        heavy_days=pl.len(),
        days_in_runs=(pl.col("run_days") >= MIN_RUN_DAYS).sum(),
        run_days=pl.col("run_days").max(),
        run_from=LONGEST_RUN_FROM,
    )


def _sum(name: str) -> pl.Expr:
    return pl.col(name).sum()


def _per(amount: pl.Expr, base: pl.Expr, digits: int) -> pl.Expr:
    return pl.when(base > 0).then(amount / base).round(digits)


def _workers(condition: pl.Expr) -> pl.Expr:
    return pl.col("worker").filter(condition).n_unique()


LONGEST_RUN_FROM = pl.col("run_from").sort_by("run_days", "run_from").last()
# The figures that `reporting.load` declares, for a group of workers' weeks.
FIGURES = {
    "workers": pl.col("worker").n_unique(),
    "shifts": _sum("shifts"),
    "weeks": pl.len(),
    "distance_m": pl.when(_sum("measured") > 0).then(_sum("mm") / 1000).round(3),
    "at_least": _sum("complete") < _sum("shifts"),
    "mean_week_m": _per(pl.col("week_mm").filter("is_whole").sum() / 1000, _sum("is_whole"), 3),
    "mean_distance_m": _per(_sum("complete_mm") / 1000, _sum("complete"), 3),
    "furthest_week_m": (pl.col("mm").filter(pl.col("measured") > 0).max() / 1000).round(3),
    "weeks_over": _sum("is_over"),
    "workers_over": _workers(pl.col("is_over")),
    "heavy_days": _sum("heavy_days"),
    "heavy_days_in_runs": _sum("days_in_runs"),
    "workers_with_runs": _workers(pl.col("days_in_runs") > 0),
    "longest_run_days": pl.col("run_days").max().fill_null(0),
    "longest_run_from": LONGEST_RUN_FROM,
    "lines": _sum("lines"),
    "weight_kg": pl.when(_sum("weighed_lines") > 0).then(_sum("weight_g") / 1000).round(3),
    # Rounded down, so that it is 1 only if every line has a weight.
    "weighed_share": _per(_sum("weighed_lines") * 10_000 // _sum("lines"), pl.lit(10_000), 4),
    "shifts_not_weighed": _sum("lacks_breakdown"),
    "kg_per_shift": _per(_sum("weight_g") / 1000, _sum("weighed_shifts"), 3),
}
