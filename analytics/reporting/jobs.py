"""How jobs and walking fall, by any grouping and for single jobs. Rates rest on complete shifts only."""

from collections.abc import Collection, Iterable
from operator import methodcaller
from typing import Any

import numpy as np
from django.db.models import F, Q, QuerySet, Value

from analytics.reporting import groupings
from analytics.reporting.columns import WORKER_PK, Amount, Column, PerWorker, double
from analytics.reporting.figures import Figure, Formula, Output, Row
from analytics.reporting.formulas import local_time, metres, metres_per, metres_per_hour, per_hour, public_id, ratio
from analytics.reporting.groupings import Grouping
from analytics.reporting.report import GroupedReport, Report
from analytics.reporting.states import TIMED, certain, ranked
from analytics.reporting.units import (
    CHANGE,
    COUNT,
    COVERAGE,
    DATE,
    FLAG,
    ID,
    METRES,
    NUMBER,
    SECONDS,
    SECONDS_BY_STATUS,
    SHARE,
    TEXT,
    TIME,
)
from mlcore.statuses import TRAVELLING
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift

OF_JOBS = dict.fromkeys(("type", "zone"), Grouping(Column("subtotals__name")))
GROUPINGS = (
    {name: groupings.GROUPINGS[name] for name in ("worker", "team", "role", "employer", "shift_name")}
    | OF_JOBS
    | groupings.GROUPINGS
)


def _worked(site: Site) -> Q:
    return ranked(site) & Q(has_lines__gt=0)


# A lookup that starts with `sums_` is that field of the jobs' sums, and the others are the aliases in `allocation`.
JOBS, LINES, IN_JOBS_MM = Amount("sums_jobs"), Amount("sums_lines"), Amount("sums_distance_mm")
ROUTED_JOBS, ROUTED_MM = Amount("sums_routed_jobs"), Amount("sums_routed_mm")
TRAVEL_MM, TRAVEL_MS = Amount("sums_routed_travel_mm"), Amount("sums_routed_travel_ms")
GIVEN_MM, BEST_MM = Amount("sums_given_mm"), Amount("sums_best_mm")
ALL_MM, RANKED_MM, RANKED_S = Amount("all_mm"), Amount("all_mm", ranked), Amount("all_s", ranked)
WORKED_LINES, LOADS = Amount("sums_lines", _worked), PerWorker(amounts=(RANKED_MM, RANKED_S))


def _routed_m(more: Amount, *less: Amount) -> Formula:
    return Formula(lambda jobs, mm, *less_mm: (mm - sum(less_mm)) / 1000 if jobs else None, ROUTED_JOBS, more, *less)


def _routed_h(more: Amount, less: Amount) -> Formula:
    def hours(jobs: int, more_mm: int, less_mm: int, travel_ms: int, travel_mm: int) -> float | None:
        """Converts a distance to hours, at the pace at which these jobs were walked."""
        return (more_mm - less_mm) * (travel_ms / 3.6e6 / (travel_mm or 1)) if jobs else None

    return Formula(hours, ROUTED_JOBS, more, less, TRAVEL_MS, TRAVEL_MM, digits=4)


def _against_mean(loads: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Each worker's metres an hour over the mean, less one, and their seconds. None unless there are several."""
    if loads.shape[1] < 2:
        return None
    _, mm, seconds = loads[:, loads[2] > 0]
    return (mm / seconds / (mm.sum() / seconds.sum()) - 1, seconds) if len(mm) > 1 and mm.any() else None


def _spread(loads: np.ndarray) -> float | None:
    found = _against_mean(loads)
    return float(np.average(found[0] ** 2, weights=found[1]) ** 0.5) if found else None


def _heaviest(loads: np.ndarray) -> float | None:
    found = _against_mean(loads)
    return float(found[0].max()) if found else None


class Routed(Row):
    """What the walking in jobs that have a route is made of."""

    routed_m = Figure(
        METRES.or_null,
        _routed_m(ROUTED_MM),
        "Walked in jobs that have a route: best_m + ordering_m + detours_m + at_shelves_m.",
        label="Walked",
    )
    given_m = Figure(METRES.or_null, _routed_m(GIVEN_MM), "The shortest in the order picked.", label="As picked")
    best_m = Figure(METRES.or_null, _routed_m(BEST_MM), "The shortest in the best order.", label="Shortest route")
    ordering_m = Figure(METRES.or_null, _routed_m(GIVEN_MM, BEST_MM), label="Lost to sequence")
    detours_m = Figure(METRES.or_null, _routed_m(TRAVEL_MM, GIVEN_MM), label="Lost to detours")
    at_shelves_m = Figure(METRES.or_null, _routed_m(ROUTED_MM, TRAVEL_MM))
    ordering_h = Figure(NUMBER.or_null, _routed_h(GIVEN_MM, BEST_MM), label="in hours")
    detours_h = Figure(NUMBER.or_null, _routed_h(TRAVEL_MM, GIVEN_MM), label="in hours")
    excess_m = Figure(METRES.or_null, _routed_m(TRAVEL_MM, BEST_MM), listed_in=Output.NONE)


class Allocation(Row):
    group = Figure(TEXT.or_null, groupings.GROUP, "A worker's id, a name, a date or a month.")
    name = Figure(TEXT, groupings.GROUP_NAME)
    worker_id = Figure(ID, public_id("worker", WORKER_PK), listed_in=Output.NONE)
    jobs = Figure(COUNT, JOBS)
    lines = Figure(COUNT, LINES)
    hours = Figure(
        NUMBER, Formula(lambda s: s / 3600, Amount("all_s"), digits=3), "On duty; for a type or a zone, in those jobs."
    )
    distance_m = Figure(METRES, metres(ALL_MM))
    at_least = Figure(FLAG, Formula(bool, Amount("all_s", lambda site: ~certain(site))))
    in_jobs_m = Figure(METRES, metres(IN_JOBS_MM), label="In jobs")
    between_jobs_m = Figure(METRES, Formula(lambda mm, in_jobs_mm: (mm - in_jobs_mm) / 1000, ALL_MM, IN_JOBS_MM))
    m_per_hour = Figure(METRES.or_null, Formula(metres_per_hour, RANKED_MM, RANKED_S, digits=1), label="Per hour")
    m_per_line = Figure(
        METRES.or_null,
        Formula(metres_per, Amount("sums_distance_mm", _worked), WORKED_LINES, digits=2),
        label="Per line",
    )
    lines_per_hour = Figure(
        NUMBER.or_null, Formula(per_hour, WORKED_LINES, Amount("all_s", _worked), digits=2), label="Lines an hour"
    )
    travel_share = Figure(
        SHARE.or_null,
        Formula(ratio, Amount("travel_s", ranked), Amount("seen_s", ranked), digits=4),
        "Of observed time.",
        label="Travelling",
    )
    workers = Figure(COUNT, Formula(lambda loads: int(np.count_nonzero(loads[2])), LOADS))
    spread = Figure(
        SHARE.or_null,
        Formula(_spread, LOADS, digits=4),
        "The standard deviation of workers' metres an hour, over their mean.",
    )
    heaviest = Figure(CHANGE.or_null, Formula(_heaviest, LOADS, digits=4), "How far the highest lies above that mean.")
    routed_jobs = Figure(COUNT, ROUTED_JOBS, label="Jobs")


class AllocationRow(Routed, Allocation):
    pass


STATUS_SECONDS = Column("status_seconds")


class Share(Row):
    shift = Figure(ID, public_id("shift", Column("shift")))
    date = Figure(DATE, "shift__date")
    worker = Figure(TEXT, "shift__worker__shown_code")
    worker_name = Figure(TEXT, "shift__worker__shown_name")
    job = Figure(TEXT.or_null, "job__code", "Null for what lies between jobs.")
    job_id = Figure(ID.or_null, public_id("job", Column("job")))
    type = Figure(TEXT.or_null, "job__type")
    zone = Figure(TEXT, "zone")
    start = Figure(TIME.or_null, local_time("job__start"))
    end = Figure(TIME.or_null, local_time("job__end"))
    lines = Figure(COUNT, "lines")
    batch = Figure(COUNT, "batch", "How many jobs shared the trip.")
    distance_m = Figure(METRES, metres(Column("distance_mm")))
    ridden_m = Figure(METRES, metres(Column("ridden_mm")))
    seconds = Figure(SECONDS, Formula(lambda seconds: sum(seconds.values()), STATUS_SECONDS, digits=3))
    coverage = Figure(COVERAGE.or_null, Formula(ratio, Column("observed_ms"), Column("on_duty_ms"), digits=4))
    status_seconds = Figure(SECONDS_BY_STATUS, STATUS_SECONDS, listed_in=Output.NONE)
    routed_jobs = Figure(COUNT, ROUTED_JOBS, listed_in=Output.NONE)


class ShareRow(
    Routed,
    Share,
    more={f"{key}_s": Figure(SECONDS, Formula(methodcaller("get", key, 0.0), STATUS_SECONDS)) for key in TIMED},
):
    """A job's part of a shift."""


class BinRow(Row):
    location = Figure(TEXT)
    floor = Figure(TEXT)
    x_m = Figure(METRES)
    y_m = Figure(METRES)
    stops = Figure(COUNT)
    distance_m = Figure(METRES, None, "Its part of the best routes that it was on.", label="Travel")
    m_per_stop = Figure(METRES, label="Per stop")
    share = Figure(SHARE)


def _job_sums(row_class: type[Row], table: str) -> dict[str, F]:
    """The alias for each `sums_` lookup of these rows."""
    lookups = (column.source for figure in row_class.declared.values() for column in figure.columns)
    return {name: F(name.replace("sums_", table)) for name in map(str, lookups) if name.startswith("sums_")}


def most_excess_first(shares: QuerySet[Any]) -> QuerySet[Any]:
    """The job shares that have a route, by how much further than the best one they were walked."""
    return shares.filter(routed_jobs=1).order_by(F("best_mm") - F("routed_travel_mm"), *shares.model.PUBLIC_ORDER)


def by_job(site: Site, shares: QuerySet[Any]) -> Report[ShareRow]:
    return Report(ShareRow, site, shares.alias(**_job_sums(ShareRow, "")))


def allocation(
    site: Site, shifts: QuerySet[Shift], group_by: str, only: Collection[str] = ()
) -> GroupedReport[AllocationRow]:
    """A group of shifts has all of their walking and time, in jobs or not. A type or a zone has that in its jobs."""
    if group_by in OF_JOBS:
        shifts = shifts.filter(subtotals__grouping=group_by).alias(
            **_job_sums(AllocationRow, "subtotals__"),
            all_mm=F("subtotals__distance_mm"),
            all_s=F("subtotals__on_duty_ms") / double(1e3),
            seen_s=F("subtotals__observed_ms") / double(1e3),
            travel_s=F("subtotals__travel_ms") / double(1e3),
            has_lines=Value(1),
        )
    else:
        shifts = shifts.filter(result__isnull=False).alias(
            **_job_sums(AllocationRow, "work__"),
            all_mm=F("result__distance_mm"),
            all_s=F("result__on_duty_s"),
            seen_s=F("result__on_duty_s") * F("result__coverage"),
            travel_s=sum((F(f"result__{status.key}_s") for status in TRAVELLING), Value(0.0)),
            has_lines=F("work__lines"),
        )
    return GroupedReport(AllocationRow, site, shifts, GROUPINGS[group_by], only=only)


def unnamed_last(rows: Iterable[AllocationRow]) -> list[AllocationRow]:
    return sorted(rows, key=lambda row: not row.group)
