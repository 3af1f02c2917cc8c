"""Proposing who does which open job."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

import numpy as np
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet

from analytics.allocation.models import JobShare, Plan, PlannedJob, Seat
from analytics.reporting.states import ranked
from analytics.reporting.workload import by_group
from analytics.savings.open_trips import OpenTrip, current_trips
from analytics.staffing.need import need_for
from analytics.staffing.recent import RECENT_DAYS, RecentWalking
from mlcore.routing.balancing import NOBODY, balanced, shares_of
from mlcore.routing.predicting import GUESSED_MPS, JobFeatures, JobForecast, forecast_jobs
from mlcore.routing.tours import length_m
from warehouse.jobs.models import Job
from warehouse.jobs.ways import NoRoute, RoutePlanner
from warehouse.periods import total_s
from warehouse.sites.access import Viewer
from warehouse.workforce import breaks
from warehouse.workforce.models import Shift, Worker
from warehouse.workforce.naming import without_stand_ins

MAX_JOBS, MAX_HOURS = 20_000, 25
MIN_CAP_M, MAX_CAP_M = 1, 1e7  # what a plan's most for one worker may be
HISTORY_JOBS, JOB_DAYS = 2000, 28
# How much more than their share the others may get, so that the tired get less.
BUDGETS = {Plan.Relief.LIGHT: 0.012, Plan.Relief.STRONG: 0.1, Plan.Relief.NONE: 0.0}


@dataclass(frozen=True)
class Candidate:
    worker: Worker
    hours: float
    usually_does_jobs: bool


def crew_for(viewer: Viewer, day: date, **filters: str) -> tuple[list[Candidate], date | None]:
    """Who is on that date's shifts, or without a roster for it, was on the latest before. Also that date.

    `filters` are lookups of a shift. Those in a role that has lately done no job are marked.
    """
    shifts = viewer.sees(Shift).filter(worker__in=without_stand_ins(viewer.sees(Worker)).exclude(left_on__lt=day))
    shifts = shifts.filter(**{lookup: value for lookup, value in filters.items() if value})
    taken = shifts.filter(date__lte=day).order_by("-date").values_list("date", flat=True).first()
    with_jobs = viewer.sees(Shift).filter(date__range=(day - timedelta(days=JOB_DAYS), day), work__lines__gt=0)
    roles = set(with_jobs.order_by().values_list("role", flat=True).distinct())
    hours: dict[Worker, float] = defaultdict(float)
    usual = set()
    for shift in shifts.filter(date=taken or day).select_related("worker").order_by("worker__shown_code"):
        hours[shift.worker] += total_s(shift.period.without(breaks.restored(shift.breaks))) / 3600
        usual |= {shift.worker} if shift.role_id in roles or not roles else set()
    return [Candidate(worker, round(own, 2), worker in usual) for worker, own in hours.items()], taken


def open_jobs(viewer: Viewer, day: date) -> QuerySet[Job]:
    """The open jobs that no approved plan for that date or a later one has given to someone who is still there."""
    given = PlannedJob.objects.filter(plan__site=viewer.site, plan__date__gte=day, plan__approved_at__isnull=False)
    given = given.exclude(seat=None).exclude(seat__worker__left_on__lt=F("plan__date"))
    return viewer.sees(Job).filter(end=None).exclude(code__in=given.values("code"))


def propose(viewer: Viewer, plan: Plan, hours: Mapping[Worker, float], job_type: str = "") -> Plan:
    """`plan` is unsaved, and has its date and settings."""
    crew = [worker for worker in hours if hours[worker] > 0]
    waiting = viewer.site.in_public_order(open_jobs(viewer, plan.date))
    jobs = list((waiting.filter(type__iexact=job_type) if job_type else waiting)[: MAX_JOBS + 1])
    if not crew:
        raise ValidationError("Nobody has hours in this plan. Choose a shift that has workers, or give their hours.")
    if not waiting.exists() and viewer.sees(Job).filter(end=None).exists():
        raise ValidationError("There is no open job left to plan: each is already in an approved plan.")
    if not jobs:
        raise ValidationError("There is no open job to plan. Upload jobs whose lines have no time yet.")
    if len(jobs) > MAX_JOBS:
        raise ValidationError(f"A plan takes at most {MAX_JOBS:,} jobs. Choose one type at a time.")
    trips = _trips_among(viewer, jobs) if plan.uses_trips else []
    found, walking = _forecast(viewer, jobs, walked_alone=bool(trips)), RecentWalking(viewer, plan.date)
    (plan.distance_error, plan.time_error), plan.held_out_jobs = found.errors or (None, None), found.held_out
    sizes, group = _in_trips(jobs, found.sizes, trips)
    if plan.keeps_site_limits:
        plan.max_m = viewer.site.max_shift_km * 1000
    recent = _recent_loads(viewer, plan.date)
    seats = [Seat(plan=plan, worker=each, hours=hours[each], recent_m_per_hour=recent.get(each.pk)) for each in crew]
    for seat in seats:
        seat.max_m = walking.limit_m(seat.worker) if plan.keeps_site_limits else None
    group_sizes = np.column_stack([np.bincount(group, each) for each in sizes.T])
    if plan.only_needed:
        seats, owners = _fewest_seats(plan, seats, group_sizes, walking)
    else:
        owners = _shared_out(plan, seats, group_sizes)
    _add_rotations(viewer, plan, seats, walking)
    before, owners = _compared_owners(plan, seats, jobs, group, owners), owners[group]
    plan.site, numbers = viewer.site, {job.pk: trip.number for trip in trips for job in trip.jobs}
    planned = [
        PlannedJob(plan=plan, code=job.code, type=job.type, lines=job.line_count, trip=numbers.get(job.pk))
        for job in jobs
    ]
    with transaction.atomic():
        plan.save()
        Seat.objects.bulk_create(seats)
        for job, size, owner, was in zip(planned, sizes.tolist(), owners, before, strict=True):
            job.distance_m, job.seconds = size
            if owner != NOBODY:
                job.seat, job.before = seats[owner], seats[was]
        PlannedJob.objects.bulk_create(planned)
    return plan


def _trips_among(viewer: Viewer, jobs: Sequence[Job]) -> list[OpenTrip]:
    planned = {job.pk for job in jobs}
    if trips := [trip for trip in current_trips(viewer) if all(job.pk in planned for job in trip.jobs)]:
        return trips
    raise ValidationError("None of these jobs is in a planned trip. Plan trips under Savings first.")


def _in_trips(jobs: Sequence[Job], sizes: np.ndarray, trips: Sequence[OpenTrip]) -> tuple[np.ndarray, np.ndarray]:
    """Each job's metres and seconds less its part of what its trip saves, and the group that it is given out with."""
    place = {job.pk: index for index, job in enumerate(jobs)}
    sizes, first_of_group = sizes.copy(), np.arange(len(jobs))
    for trip in trips:
        own = [place[job.pk] for job in trip.jobs]
        alone = sizes[own].sum(0)
        saved_m = np.clip(trip.alone_m - trip.length_m, 0, max(0, alone[0] - trip.length_m))
        # Time never falls by a greater share than walking does, whatever the pace.
        sizes[own] *= 1 - np.minimum(saved_m / alone[0], np.array([saved_m, saved_m / GUESSED_MPS]) / alone)
        first_of_group[own] = min(own)
    return sizes.round(1), np.unique(first_of_group, return_inverse=True)[1]


def _limits(seats: Sequence[Seat]) -> np.ndarray:
    return np.array([(seat.limit_m, seat.hours * 3600) for seat in seats])


def _shared_out(plan: Plan, seats: Sequence[Seat], sizes: np.ndarray) -> np.ndarray:
    hours, recent = np.array([(seat.hours, seat.recent_m_per_hour) for seat in seats], float).T
    return balanced(sizes, shares_of(hours, recent, BUDGETS[Plan.Relief(plan.relief)]), _limits(seats))


def _fewest_seats(
    plan: Plan, seats: Sequence[Seat], sizes: np.ndarray, walking: RecentWalking
) -> tuple[list[Seat], np.ndarray]:
    """Those with heavy days come last. More are added while a job that could fit does not."""
    seats = sorted(seats, key=lambda seat: (walking.heavy_days(seat.worker), -seat.hours, walking.daily_m(seat.worker)))
    limits = _limits(seats)
    could_fit = np.array([(size <= limits).all(1).any() for size in sizes])
    metres, seconds = sizes[could_fit].sum(0)
    count = need_for(seconds, metres, seats).pickers
    while NOBODY in (owners := _shared_out(plan, seats[:count], sizes))[could_fit] and count < len(seats):
        count += 1 + count // 20
    return seats[:count], owners


def _add_rotations(viewer: Viewer, plan: Plan, seats: Sequence[Seat], walking: RecentWalking) -> None:
    seated = {seat.worker: seat for seat in seats}
    others = [each.worker for each in crew_for(viewer, plan.date, name=plan.shift)[0] if each.worker not in seated]
    for worker, rotation in walking.rotations(seated, others).items():
        seated[worker].heavy_days, seated[worker].rotate_with = rotation.heavy_days, rotation.partner


def _compared_owners(
    plan: Plan, seats: Sequence[Seat], jobs: Sequence[Job], group: np.ndarray, group_owners: np.ndarray
) -> list[int]:
    """Each job's seat as the WMS has it, the rest dealt out in turn. Also sets what the plan is compared with."""
    places = {seat.worker.pk: place for place, seat in enumerate(seats)}
    before = [places.get(job.worker_id or 0, NOBODY) for job in jobs]
    plan.compared_with = "round_robin" if before.count(NOBODY) > len(jobs) / 2 else "present"
    turns: dict[int, int] = {}
    for index, own in enumerate(group.tolist()):
        if group_owners[own] != NOBODY and (before[index] == NOBODY or plan.compared_with == "round_robin"):
            before[index] = turns.setdefault(own, len(turns)) % len(seats)
    return before


def _recent_loads(viewer: Viewer, day: date) -> dict[int, float | None]:
    shifts = viewer.sees(Shift).filter(date__gte=day - timedelta(days=RECENT_DAYS), date__lt=day)
    rows = by_group(viewer.site, shifts, "worker", only=["m_per_hour"]).by_key()
    return {pk: row.m_per_hour for pk, row in rows.items()}


def _forecast(viewer: Viewer, jobs: Sequence[Job], *, walked_alone: bool) -> JobForecast:
    """With `walked_alone`, past batches are left out, or a trip's saving would count twice."""
    is_ranked = Exists(Shift.objects.filter(ranked(viewer.site), pk=OuterRef("shift")))
    shares = viewer.sees(JobShare).filter(is_ranked, whole=True, job__site=viewer.site)
    if walked_alone:
        shares = shares.filter(batch=1)
    history: list[Any] = list(shares.select_related("job").order_by("-job__end", "job__code")[:HISTORY_JOBS])[::-1]
    ways = RoutePlanner(viewer.site)
    ends = Counter(
        code for share in history for code in ways.stops_of(share.job.lines).codes[-1:] if code in ways.places
    )
    home = [code for code, _ in ends.most_common(1)]

    def features(job: Job) -> JobFeatures:
        stated = [line.quantity for line in job.lines if line.quantity is not None]
        loop_m, route_m = _loops_m(ways, job, home)
        return JobFeatures(job.type, job.line_count, sum(stated), loop_m, route_m, job.line_count - len(stated))

    measured = np.array([(share.distance_mm, share.on_duty_ms) for share in history]) / 1000
    return forecast_jobs([features(job) for job in jobs], [features(share.job) for share in history], measured)


def _loops_m(ways: RoutePlanner, job: Job, home: list[str]) -> tuple[float, float]:
    """Round its stops as they are listed, and the same by way of where jobs most often end."""
    codes = ways.stops_of(job.lines).codes
    for via in home, []:
        try:
            distances_m = ways.distances_m([*codes, *via] if codes else [])
        except NoRoute:
            continue
        return length_m(distances_m[: len(codes), : len(codes)]), length_m(distances_m)
    return np.nan, np.nan
