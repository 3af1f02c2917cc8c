"""A plan as tables."""

from dataclasses import asdict

from django.db.models import Aggregate, Count, QuerySet, Sum

from analytics.allocation.models import Plan, PlannedJob
from analytics.reporting.figures import Figure
from analytics.reporting.plans import LoadRow, NeedRow, PlannedRow, RotationRow
from analytics.staffing.need import need_for
from warehouse.sites.access import Viewer
from warehouse.workforce.models import Alias, Worker
from warehouse.workforce.naming import held


def _compared_seats(plan: Plan) -> dict[int, int]:
    """The seat that is shown for each stored `before`. A round robin goes by the order in which seats are listed."""
    stored = plan.seats.values_list("pk", flat=True)
    shown = plan.site.in_public_order(stored) if plan.compared_with == "round_robin" else stored
    return dict(zip(stored, shown, strict=True))


def loads_of(plan: Plan) -> list[LoadRow]:
    """Each worker's predicted load, and with `before_`, what it is compared with."""
    sums: dict[str, Aggregate] = {"jobs": Count("id"), "distance_m": Sum("distance_m"), "seconds": Sum("seconds")}
    aggregates = {f"sum_{name}": value for name, value in sums.items()}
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
        row.over_limit = row.seconds > seat.hours * 3600 + 0.1 or row.distance_m > seat.limit_m + 0.1
        row.max_m = plan.max_m if seat.max_m is None else seat.max_m
        rows.append(row)
    return rows


def need_of(plan: Plan) -> NeedRow | None:
    """For all of the plan's jobs, also those that nobody has."""
    seats, sums = (
        list(plan.seats.order_by("-hours", "-max_m")),
        plan.jobs.aggregate(s=Sum("seconds"), m=Sum("distance_m")),
    )
    if not seats or not sums["s"]:
        return None
    need = need_for(sums["s"], sums["m"], seats)
    crew_load = round(need.work_hours / sum(seat.hours for seat in seats), 4)
    return NeedRow.given(plan.site, **asdict(need), crew=len(seats), crew_load=crew_load)


def rotations_of(viewer: Viewer, plan: Plan) -> list[RotationRow]:
    """Those with the most heavy days first. A partner whom the viewer does not see is not named."""
    seats = plan.seats.filter(heavy_days__gt=0).select_related("worker").order_by("-heavy_days", "worker__shown_code")
    partners = viewer.sees(Worker).filter(pk__in=seats.values("rotate_with")).select_related("role").in_bulk()
    rows = []
    for seat in seats:
        row, partner = RotationRow.given(plan.site, heavy_days=seat.heavy_days), partners.get(seat.rotate_with_id)
        row.worker, row.worker_name = seat.worker.shown_code, str(seat.worker)
        row.partner, row.partner_name = (partner.shown_code, str(partner)) if partner else (None, None)
        row.partner_role = partner.role.name if partner and partner.role else None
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
        row = PlannedRow.given(plan.site, job=job.code, type=job.type, lines=job.lines, trip=job.trip, conflict=None)
        row.distance_m, row.seconds, row.approved = job.distance_m, job.seconds, bool(plan.approved_at)
        row.worker, row.worker_name = (worker.shown_code, str(worker)) if worker else (None, None)
        row.wms_user, row.before = users.get(worker.pk) if worker else None, before.shown_code if before else None
        rows.append(row)
    return rows
