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
from mlcore.routing.balancing import NOBODY, balanced, shares_of
from mlcore.routing.predicting import JobFeatures, JobForecast, forecast_jobs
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
HISTORY_JOBS, RECENT_DAYS, JOB_DAYS = 2000, 7, 28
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
    crew, waiting = (
        [worker for worker in hours if hours[worker] > 0],
        viewer.site.in_public_order(open_jobs(viewer, plan.date)),
    )
    jobs = list((waiting.filter(type__iexact=job_type) if job_type else waiting)[: MAX_JOBS + 1])
    if not crew:
        raise ValidationError("Nobody has hours in this plan. Choose a shift that has workers, or give their hours.")
    if not waiting.exists() and viewer.sees(Job).filter(end=None).exists():
        raise ValidationError("There is no open job left to plan: each is already in an approved plan.")
    if not jobs:
        raise ValidationError("There is no open job to plan. Upload jobs whose lines have no time yet.")
    if len(jobs) > MAX_JOBS:
        raise ValidationError(f"A plan takes at most {MAX_JOBS:,} jobs. Choose one type at a time.")
    found, recent = _forecast(viewer, jobs), _recent_loads(viewer, plan.date)
    own_hours, own_recent = np.array([(hours[each], recent.get(each.pk)) for each in crew], float).T
    shares = shares_of(own_hours, own_recent, BUDGETS[Plan.Relief(plan.relief)])
    owners = balanced(found.sizes.round(1), shares, np.c_[np.full(len(crew), plan.max_m or np.inf), own_hours * 3600])

    places = {worker.pk: place for place, worker in enumerate(crew)}
    before = [places.get(job.worker_id or 0, NOBODY) for job in jobs]
    plan.site, plan.compared_with = viewer.site, "round_robin" if before.count(NOBODY) > len(jobs) / 2 else "present"
    dealt = (index for index, place in enumerate(before) if place == NOBODY or plan.compared_with == "round_robin")
    for turn, index in enumerate(index for index in list(dealt) if owners[index] != NOBODY):
        before[index] = turn % len(crew)
    (plan.distance_error, plan.time_error), plan.held_out_jobs = found.errors or (None, None), found.held_out
    with transaction.atomic():
        plan.save()
        seats: list[Any] = Seat.objects.bulk_create(
            Seat(plan=plan, worker=worker, hours=hours[worker], recent_m_per_hour=recent.get(worker.pk))
            for worker in crew
        )
        PlannedJob.objects.bulk_create(
            PlannedJob(
                **{"plan": plan, "code": job.code, "type": job.type, "lines": job.line_count},
                **{
                    "distance_m": metres,
                    "seconds": seconds,
                    "seat": None if owner == NOBODY else seats[owner],
                    "before": None if owner == NOBODY else seats[was],
                },
            )
            for job, (metres, seconds), owner, was in zip(
                jobs, found.sizes.round(1).tolist(), owners, before, strict=True
            )
        )
    return plan


def _recent_loads(viewer: Viewer, day: date) -> dict[int, float | None]:
    shifts = viewer.sees(Shift).filter(date__gte=day - timedelta(days=RECENT_DAYS), date__lt=day)
    rows = by_group(viewer.site, shifts, "worker", only=["m_per_hour"]).by_key()
    return {pk: row.m_per_hour for pk, row in rows.items()}


def _forecast(viewer: Viewer, jobs: Sequence[Job]) -> JobForecast:
    is_ranked = Exists(Shift.objects.filter(ranked(viewer.site), pk=OuterRef("shift")))
    shares = viewer.sees(JobShare).filter(is_ranked, whole=True, job__site=viewer.site)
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
