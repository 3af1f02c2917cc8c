"""A plan as tables."""

from typing import Any

from django.db.models import Count, QuerySet, Sum

from analytics.allocation.models import Plan, PlannedJob
from analytics.reporting.figures import Figure
from analytics.reporting.plans import LoadRow, PlannedRow
from warehouse.sites.access import Viewer
from warehouse.workforce.models import Alias
from warehouse.workforce.naming import held


def _compared_seats(plan: Plan) -> dict[int, int]:
    """The seat that is shown for each stored `before`. A round robin goes by the order in which seats are listed."""
    stored = plan.seats.values_list("pk", flat=True)
    shown = plan.site.in_public_order(stored) if plan.compared_with == "round_robin" else stored
    return dict(zip(stored, shown, strict=True))


def loads_of(plan: Plan) -> list[LoadRow]:
    """Each worker's predicted load, and with `before_`, what it is compared with."""
    sums = {"jobs": Count("id"), "distance_m": Sum("distance_m"), "seconds": Sum("seconds")}
    aggregates: Any = {f"sum_{name}": value for name, value in sums.items()}
    found = {
        prefix: {row[field]: row for row in plan.jobs.order_by().values(field).annotate(**aggregates)}
        for prefix, field in (("", "seat"), ("before_", "before"))
    }
    found["before_"] = {new: found["before_"].get(old, {}) for old, new in _compared_seats(plan).items()}
    rows = []
    for seat in plan.site.in_public_order(plan.seats.select_related("worker")):
        totals = {
            prefix + name: round(own.get(seat.pk, {}).get(f"sum_{name}", 0), 1)
            for prefix, own in found.items()
            for name in sums
        }
        row = LoadRow.given(plan.site, hours=seat.hours, recent_m_per_hour=seat.recent_m_per_hour, **totals)
        row.worker, row.worker_name = seat.worker.shown_code, str(seat.worker)
        row.over_limit = row.seconds > seat.hours * 3600 + 0.1 or row.distance_m > (plan.max_m or 1e12) + 0.1
        rows.append(row)
    return rows


def heaviest(loads: list[LoadRow], m_per_hour: Figure[float]) -> float | None:
    """How far the most metres an hour lie above the mean."""
    mean = sum(m_per_hour.of(row) * row.hours for row in loads) / (sum(row.hours for row in loads) or 1)
    return max(map(m_per_hour.of, loads)) / mean - 1 if mean else None


def job_rows(viewer: Viewer, plan: Plan, jobs: QuerySet[PlannedJob]) -> list[PlannedRow]:
    day = plan.site.days(plan.date, plan.date)
    users = {
        alias.worker_id: alias.value
        for alias, period in held(plan.site.aliases.filter(kind=Alias.Kind.WMS))
        if period & day and viewer.sees_names
    }
    workers = {seat.pk: seat.worker for seat in plan.seats.select_related("worker")}
    compared, rows = _compared_seats(plan), []
    for job in jobs:
        worker, before = workers.get(job.seat_id or 0), workers.get(compared.get(job.before_id or 0, 0))
        row = PlannedRow.given(plan.site, job=job.code, type=job.type, lines=job.lines, conflict=None)
        row.distance_m, row.seconds, row.approved = job.distance_m, job.seconds, bool(plan.approved_at)
        row.worker, row.worker_name = (worker.shown_code, str(worker)) if worker else (None, None)
        row.wms_user, row.before = users.get(worker.pk) if worker else None, before.shown_code if before else None
        rows.append(row)
    return rows
