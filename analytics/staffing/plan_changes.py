"""A manager's changes to a plan, its approval, and what has overtaken it since it was proposed."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.db.models import F
from django.utils import timezone

from analytics.allocation.models import Plan, PlannedJob, Seat
from warehouse.accounts.models import User
from warehouse.readers.problems import some_of
from warehouse.spelling import Spellings
from warehouse.web.editing import locked


@dataclass(frozen=True)
class Outdated:
    """Some jobs of a plan, and what has become of them."""

    kind: str
    jobs: list[str]
    text: str

    @property
    def needs_confirming(self) -> bool:
        """Planning again what was left over from a past day is routine."""
        return self.kind != "left_over"


def adjust(plan: Plan, moves: Mapping[str, str | None]) -> None:
    """Reassigns jobs. `moves` maps job codes to workers' ids, or None. An approved plan becomes a draft again.

    A job takes the rest of its trip along.
    """
    with locked(plan.site):
        seats = {seat.worker.shown_code: seat for seat in plan.seats.select_related("worker")}
        jobs, moved, trip_seats = {job.code: job for job in plan.jobs.all()}, [], dict[int, Seat | None]()
        job_code, worker_code = Spellings(jobs), Spellings(seats)
        for code, worker in moves.items():
            if not (job := jobs.get(job_code(code))):
                raise ValidationError(f"The plan has no job “{code}”.")
            seat = seats.get(worker_code(worker)) if worker else None
            if worker and not seat:
                raise ValidationError(f"The plan has no worker “{worker}”.")
            if job.seat_id != (seat.pk if seat else None):
                job.seat = seat
                moved.append(job)
                if job.trip and trip_seats.setdefault(job.trip, seat) != seat:
                    raise ValidationError(f"The jobs of trip {job.trip} are picked together. Give them to one worker.")
        for job in jobs.values():
            if job.trip in trip_seats and job not in moved:
                job.seat = trip_seats[job.trip]
                moved.append(job)
        if PlannedJob.objects.bulk_update(moved, ["seat"], batch_size=500):
            plan.approved_at = plan.approved_by = None
            plan.save(update_fields=["approved_at", "approved_by"])


def outdated(plan: Plan) -> list[Outdated]:
    """What changed since the plan was made. An approved plan's jobs are meant to get done, so only leavers count."""
    given = plan.jobs.exclude(seat=None)
    if plan.approved_at:
        return _of_leavers(plan)
    jobs = plan.site.jobs.filter(code__in=given.values("code"))
    still_open = jobs.filter(end=None).values("code")
    closed = set(given.exclude(code__in=still_open).values_list("code", flat=True))
    done = closed & set(jobs.exclude(end=None).values_list("code", flat=True))
    found = [
        _named(kind, codes, f"{what} since, and taken out of the plan on approval.")
        for kind, codes, what in (("done", done, "done"), ("cancelled", closed - done, "cancelled or withdrawn"))
        if codes
    ]
    elsewhere = PlannedJob.objects.filter(plan__site=plan.site, plan__approved_at__isnull=False).exclude(seat=None)
    elsewhere = elsewhere.exclude(seat__worker__left_on__lt=F("plan__date"))
    by_plan = defaultdict(set)
    for job in elsewhere.filter(code__in=still_open).select_related("plan"):
        by_plan[job.plan].add(job.code)
    today = plan.site.local_date(timezone.now())
    for other, codes in sorted(by_plan.items(), key=lambda item: item[0].pk):
        if other.date == plan.date:
            kind, text = "taken", f"already in the approved plan “{other}”. Delete that one, or plan again."
        elif other.date < min(today, plan.date):
            kind, text = "left_over", f"left over from the approved plan “{other}”."
        else:
            kind, text = "planned_twice", f"also in the approved plan “{other}”, which stays as it is."
        found.append(_named(kind, codes, text))
    return found + _of_leavers(plan)


def approve(plan: Plan, user: User, *, confirmed: bool = False) -> None:
    """A plan that is out of date is refused, unless that is `confirmed`. It is then brought up to date."""
    with locked(plan.site):
        plan.refresh_from_db()
        if plan.approved_at:
            return
        found = outdated(plan)
        if refused := [each for each in found if each.kind == "taken" or (each.needs_confirming and not confirmed)]:
            raise ValidationError([ValidationError(each.text, each.kind) for each in refused])
        given = plan.jobs.exclude(seat=None)
        given.exclude(code__in=plan.site.jobs.filter(end=None).values("code")).delete()
        given.filter(seat__worker__left_on__lt=plan.date).update(seat=None, before=None)
        if found and not given.exists():
            raise ValidationError("No job would be left in this plan. Delete it, and plan again.")
        plan.approved_at, plan.approved_by = timezone.now(), user
        plan.save(update_fields=["approved_at", "approved_by"])


def _of_leavers(plan: Plan) -> list[Outdated]:
    by_worker = defaultdict(set)
    for job in plan.jobs.filter(seat__worker__left_on__lt=plan.date).select_related("seat__worker"):
        assert job.seat
        by_worker[str(job.seat.worker)].add(job.code)
    advice = "Choose someone else." if plan.approved_at else "Choose someone else, or on approval it is nobody."
    return [
        _named("worker_left", codes, f"given to {name}, who has left by then. {advice}")
        for name, codes in sorted(by_worker.items())
    ]


def _named(kind: str, codes: set[str], text: str) -> Outdated:
    count = "1 job" if len(codes) == 1 else f"{len(codes):,} jobs"
    return Outdated(kind, sorted(codes), f"{count} ({some_of(codes)}): {text}")
