"""The step of an analysis that works out each change's effect."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

import numpy as np
import polars as pl
from django.db.models import Count, Max, Sum

from analytics.picking.floor_maps import marked_drop_offs
from analytics.proof import observations
from analytics.proof.counting import ChangeGone, WorkCounter, digest, jobs_digest, require_unchanged
from analytics.proof.models import DAYS_TO_CLAIM, Caveat, Change, Result
from analytics.proof.observations import REGION_LINES
from analytics.proof.windows import Window, window_of
from mlcore.effects import MIN_DAYS, effect_at_equal_work, expected_without_change
from warehouse.runs.lease import Lease
from warehouse.sites.models import Site

logger = logging.getLogger(__name__)

DAYS_PER_YEAR = 365
WORK = ["orders", *REGION_LINES, "route_m"]


def estimate_effects(lease: Lease) -> list[str]:
    """Returns an error for each change that could not be worked out. It stops no other."""
    errors = []
    for change in Site.objects.get(pk=lease.run.site_id).changes.all():
        try:
            with suppress(ChangeGone):
                _update(lease, change)
        except (ValueError, RuntimeError):  # as NumPy and SciPy say that a fit failed
            logger.exception("The effect of change %s could not be worked out", change.pk)
            errors.append(f"The effect of the change of {change.date} could not be worked out.")
    return errors


def _update(lease: Lease, change: Change) -> None:
    window = window_of(change)
    if (inputs := _inputs(change, window)) == change.inputs:
        return
    results = list(_results(lease, change, window))
    with lease.writing():
        require_unchanged(change)
        teams = {None, *change.site.teams.values_list("pk", flat=True)}
        change.results.all().delete()
        Result.objects.bulk_create(each for each in results if each.team_id in teams)
        Change.objects.filter(pk=change.pk).update(inputs=inputs)


def _inputs(change: Change, window: Window) -> str:
    site, shifts = change.site, observations.complete_shifts(change, window)
    latest_job = site.jobs.aggregate(at=Max("end"))["at"]
    return digest(
        window,
        list(site.changes.filter(date=change.date).values_list("date", "team", "swaps")),
        shifts.aggregate(Count("id"), Sum("id"), Max("changed_at"), Sum("work__id")),
        jobs_digest(site, window.first, window.last),
        latest_job and min(site.local_date(latest_job).toordinal(), window.last.toordinal() + 2),
        list(site.workers.order_by("pk").values_list("pk", "team")),
        (site.layout_revision, site.names_revision, site.min_team_size),
        marked_drop_offs(site),
    )


def _results(lease: Lease, change: Change, window: Window) -> Iterator[Result]:
    """For everyone and for each team, once from all shifts and once from team totals."""
    before = observations.complete_shifts(change, window).filter(date__lt=change.date)
    is_modelled = before.order_by().values("date").distinct().count() < MIN_DAYS
    counter = WorkCounter(lease, change, window, modelled=is_modelled)
    counter.update()
    rows = observations.modelled(change) if is_modelled else observations.measured(change, window)
    caveats = {
        Caveat.MODELLED: is_modelled and not rows.is_empty(),
        Caveat.GOODS_NOT_FOLLOWED: not counter.former_bins.follows_goods,
        Caveat.SAME_DATE: window.shares_date,
        Caveat.CUT_SHORT: window.is_cut_short,
    }
    teams = [change.team_id] if change.team_id else [None, *rows["team"].drop_nulls().unique().sort()]
    for min_team_size, shown in (
        (0, rows),
        (change.site.min_team_size, observations.in_team_totals(change, window, rows)),
    ):
        for team_id in teams:
            own = shown.filter(team=team_id) if team_id else shown
            result = Result(change=change, team_id=team_id, min_team_size=min_team_size)
            _estimate(result, window, own, caveats)
            yield result


def _days(rows: pl.DataFrame, first_day: date) -> tuple[int, int]:
    """How many dates lie before that day, and how many from it."""
    dates = rows["date"].unique()
    return int((dates < first_day).sum()), int((dates >= first_day).sum())


def _estimate(result: Result, window: Window, rows: pl.DataFrame, caveats: dict[Caveat, bool]) -> None:
    """Fills in the result."""
    first_day, size = result.change.date, result.min_team_size
    with_jobs = observations.team_days_with_jobs(rows, size) if size else observations.with_jobs(rows)
    has_jobs = caveats[Caveat.MODELLED] or _days(with_jobs, first_day)[0] >= MIN_DAYS
    rows = with_jobs if has_jobs else rows
    before, has_routes = rows.filter(pl.col("date") < first_day), bool(rows["route_m"].sum())
    caveats = caveats | {
        Caveat.NO_JOBS: not has_jobs,
        Caveat.NO_MAP: has_jobs and not has_routes,
        Caveat.GOODS_NOT_FOLLOWED: has_jobs and has_routes and caveats[Caveat.GOODS_NOT_FOLLOWED],
        Caveat.OTHER_MODEL: rows["model"].n_unique() > 1,
    }
    result.first_day, result.last_day, result.is_open = window.first, window.last, window.is_open
    result.days_before, result.days_after = _days(rows, first_day)
    result.days_per_year, result.days = 0, []
    result.caveats = [each.value for each in Caveat if caveats[each] and not rows.is_empty()]
    if result.days_before < MIN_DAYS:
        return
    result.first_day = before["date"][0]
    result.days_per_year = DAYS_PER_YEAR * result.days_before / (first_day - result.first_day).days
    if before["routed_m"].sum():
        travel, routed, in_jobs, walked = before.select("routed_travel_m", "routed_m", "job_m", "walked_m").sum().row(0)
        route, other_work = before.select("route_m", "other_work_m").sum().row(0)
        result.travel_share = travel / routed * in_jobs / walked * (1 - other_work / (route or 1))
    if result.days_after:
        result.last_day = rows["date"][-1]
        _compare(result, rows, has_jobs=has_jobs)


def _compare(result: Result, rows: pl.DataFrame, *, has_jobs: bool) -> None:
    on_duty_s, coverage = rows["on_duty_s"].to_numpy(), rows["coverage"].to_numpy()[:, None]
    if has_jobs:
        work, volume = rows.select(WORK).to_numpy(), rows["lines"].to_numpy().clip(1)
        hours = np.c_[on_duty_s, on_duty_s * (rows["lines"] == 0).to_numpy()]
        # Busy people's time in jobs is nearly their hours, so holding those equal would hide any effect on time.
        walking_work, time_work, time_s = np.c_[hours, work] * coverage, work, rows["job_s"]
    else:
        walking_work = time_work = on_duty_s[:, None] * coverage
        volume, time_s = on_duty_s, rows["travel_s"]
    after = (rows["date"] >= result.change.date).to_numpy()
    others = volume, rows["person"].to_numpy(), rows["date"].to_numpy(), after
    walking, time = (rows["walked_m"].to_numpy(), walking_work, *others), (time_s.to_numpy(), time_work, *others)
    if result.days_after >= DAYS_TO_CLAIM or not result.is_open:
        if effect := effect_at_equal_work(*walking):
            result.walked_m, result.walking_change = effect.actual, effect.change
            result.walking_low, result.walking_high = effect.low, effect.high
        if effect := effect_at_equal_work(*time):
            result.time_s, result.time_change = effect.actual, effect.change
            result.time_low, result.time_high = effect.low, effect.high
    daily = rows.select(
        pl.col("date").cast(pl.String),
        "lines",
        "walked_m",
        shifts=1,
        expected_m=np.nan_to_num(expected_without_change(*walking)),
        time_s=time_s,
        expected_s=np.nan_to_num(expected_without_change(*time)),
    )
    result.days = daily.group_by("date").sum().sort("date").with_columns(pl.col(pl.Float64).round(1)).to_dicts()
