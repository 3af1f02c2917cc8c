"""Adding, moving, renaming, merging and archiving workers."""

from collections.abc import Collection
from datetime import date, datetime, time, timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Exists, F, OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Concat
from django.utils import timezone

from warehouse.periods import ALWAYS, Period
from warehouse.sites.models import Site
from warehouse.spelling import is_taken
from warehouse.workforce.changes import STAND_IN, changing, names_changed, settle_around
from warehouse.workforce.models import PLACE, Alias, Assignment, JobRole, Placed, Posting, Shift, Team, Worker
from warehouse.workforce.naming import employers, held, real
from warehouse.workforce.shifts import inputs_changed, refresh_shifts
from warehouse.workforce.stand_ins import delete_workers, settle_stand_ins

ALWAYS_SINCE = ALWAYS.start.date()


def save_worker(worker: Worker, since: date | None = None, stated: Collection[str] = ()) -> None:
    """A new team, role or employer holds from `since`, by default from today. A first one holds for the past too.

    `stated` names those of the three that hold from then even if they are the same as today's.
    """
    if worker.is_stand_in:
        raise ValidationError(STAND_IN)
    site = worker.site
    with changing(site, "A worker changed"):
        before = Worker.objects.filter(pk=worker.pk).first()
        worker.origin = Worker.Origin.ENTERED
        worker.employer = employers(site)(worker.employer)
        if is_taken(worker, "code", real(site.workers.all())):
            raise ValidationError("There is already a worker with this id.")
        worker.save()
        if before and (before.code, before.name) != (worker.code, worker.name):
            worker.shifts.touch()
        if not before or before.code != worker.code:
            names_changed(site)
        if before and (since or any(getattr(before, name) != getattr(worker, name) for name in PLACE)):
            _post(worker, before, since, [name for name in PLACE if name.removesuffix("_id") in stated])
        settle_stand_ins(site)


def _post(worker: Worker, before: Worker, since: date | None, stated: list[str]) -> None:
    """What changed holds from then until today. The others keep their own history."""
    today = worker.site.local_date(timezone.now())
    changed = {
        name: getattr(worker, name)
        for name in PLACE
        if name in stated or getattr(before, name) != getattr(worker, name)
    }
    moved = any(getattr(before, name) not in (None, "", value) for name, value in changed.items())
    if since or moved or worker.postings.exists():
        since = since or today
        if not worker.postings.exists():
            worker.postings.create(since=ALWAYS_SINCE, **_place(before))
        if (
            not worker.postings.filter(since=since, upload=None).exists()
            or worker.postings.filter(since=since).exclude(upload=None).exists()
        ):
            worker.postings.create(since=since, **_place(worker.postings.filter(since__lte=since).last() or before))
        worker.postings.filter(since__range=(since, max(since, today))).update(**changed or _place(worker))
    follow_postings(worker.site, [worker.pk])
    worker.refresh_from_db()


def _place(row: Placed) -> dict[str, Any]:
    return {name: getattr(row, name) for name in PLACE}


def follow_postings(site: Site, worker_ids: Collection[int]) -> None:
    adopt_postings(site)
    refresh_shifts(site, worker_ids)


def adopt_postings(site: Site) -> None:
    """A worker's own team, role and employer are those of today."""
    latest = Posting.objects.filter(worker=OuterRef("pk"), since__lte=site.local_date(timezone.now())).reverse()
    site.workers.filter(Exists(latest)).update(**{name: Subquery(latest.values(name)[:1]) for name in PLACE})


def delete_posting(posting: Posting) -> None:
    with changing(posting.worker.site, "A worker changed"):
        posting.delete()
        follow_postings(posting.worker.site, [posting.worker_id])


def delete_worker(worker: Worker) -> None:
    if worker.is_stand_in:
        raise ValidationError(STAND_IN)
    with changing(worker.site, "A worker was removed"):
        if any(rows.exists() for rows in (worker.roster_entries, worker.assignments, worker.recordings)):
            raise ValidationError(
                "This worker has roster rows, tags or recordings. Archive them, or remove those first."
            )
        if worker.shifts.filter(frozen=True).exists():
            raise ValidationError("This worker has past figures. Archive them, or erase them.")
        delete_workers(Worker.objects.filter(pk=worker.pk))
        names_changed(worker.site)
        settle_stand_ins(worker.site)


def save_group(group: Team | JobRole) -> None:
    with changing(group.site, "A team or role changed"):
        drove = isinstance(group, JobRole) and JobRole.objects.filter(pk=group.pk, drives=True).exists()
        if is_taken(group, "name", type(group).objects.filter(site=group.site)):
            raise ValidationError(f"There is already a {'team' if isinstance(group, Team) else 'role'} of this name.")
        group.save()
        group.shifts.touch()
        if drove != getattr(group, "drives", False):
            group.shifts.outdate()


def delete_group(group: Team | JobRole) -> None:
    with changing(group.site, "A team or role was removed"):
        group.shifts.touch()
        if getattr(group, "drives", False):
            group.shifts.outdate()
        group.delete()


def give_alias(
    worker: Worker, kind: str, value: str, since: datetime | None = None, until: datetime | None = None
) -> Alias:
    """Without a start it holds for the past too, unless somebody else has had it."""
    if worker.is_stand_in:
        raise ValidationError(STAND_IN)
    with changing(worker.site, "An alias was given"):
        others = worker.site.aliases.filter(kind=kind, value__iexact=value).exclude(worker=worker)
        since = since or (timezone.now() if others.exists() else ALWAYS.start)
        if not ALWAYS.start <= since < (until or ALWAYS.end) <= ALWAYS.end:
            raise ValidationError(f"The end must be after the start, and both within {ALWAYS.start.year} to 2199.")
        alias = worker.site.aliases.create(
            worker=worker, kind=kind, value=value, since=since, until=until or ALWAYS.end
        )
        aliases_changed(worker.site)
    return alias


def delete_alias(alias: Alias) -> None:
    with changing(alias.site, "An alias was removed"):
        Alias.objects.filter(worker=alias.worker_id, kind=alias.kind, value=alias.value, since=alias.since).delete()
        names_changed(alias.site)


def aliases_changed(site: Site) -> None:
    """A badge that a file named before anyone had it became a worker. Its rows now go to whoever held it."""
    unnamed = {each.code.casefold(): each for each in site.workers.filter(origin=Worker.Origin.IMPORTED, name="")}
    for alias, period in held(site.aliases.filter(kind=Alias.Kind.BADGE)):
        if (stray := unnamed.get(alias.value.casefold())) and stray.pk != alias.worker_id:
            within = {"start__gte": period.start, "start__lt": period.end}
            moved = list(stray.assignments.filter(**within))
            counts = [
                rows.filter(**within).update(worker=alias.worker_id)
                for rows in (stray.assignments, stray.roster_entries)
            ]
            if any(counts):
                inputs_changed(site, settle_around(moved), {stray.pk: [ALWAYS], alias.worker_id: [period]})
    forget_unmentioned_workers(site)
    names_changed(site)


def forget_unmentioned_workers(site: Site) -> None:
    mentions = ("roster_entries", "assignments", "uploads", "memberships", "aliases", "postings", "corrections")
    delete_workers(site.workers.filter(origin=Worker.Origin.IMPORTED, **dict.fromkeys(mentions)))
    settle_stand_ins(site)


def archive(worker: Worker, last_day: date | None) -> None:
    """Their figures stay. After that day their tags and aliases are free and their login is shut. None undoes it."""
    if worker.is_stand_in:
        raise ValidationError(STAND_IN)
    with changing(worker.site, "A worker left"):
        worker.refresh_from_db()
        if worker.left_on:
            end = _end_of_work(worker, worker.left_on)
            worker.aliases.filter(until=end).update(until=ALWAYS.end)
            cut = list(
                running := worker.assignments.filter(planned_end=end, roster_entry=None).exclude(
                    ends=Assignment.Ends.PUT_DOWN
                )
            )
            running.update(planned_end=ALWAYS.end)
            inputs_changed(worker.site, settle_around(cut))
        worker.left_on = last_day
        Worker.objects.filter(pk=worker.pk).update(left_on=last_day)
        if last_day:
            end = _end_of_work(worker, last_day)
            worker.aliases.exclude(kind=Alias.Kind.ID).filter(since__lt=end, until__gt=end).update(until=end)
            cut = list(running := worker.assignments.filter(start__lt=end, planned_end__gt=end))
            running.filter(end__gt=end).update(end=end)
            running.update(planned_end=end)
            inputs_changed(worker.site, settle_around(cut), {worker.pk: [Period(end, ALWAYS.end)]})
        names_changed(worker.site)
        refresh_shifts(worker.site, [worker.pk])


def _end_of_work(worker: Worker, last_day: date) -> datetime:
    """A night shift that starts on the last day is still theirs."""
    midnight = datetime.combine(last_day + timedelta(days=1), time(), worker.site.zone)
    return max([midnight, *worker.shifts.filter(date=last_day).values_list("end", flat=True)])


def merge(kept: Worker, duplicate: Worker) -> None:
    """All that was the duplicate's becomes the other's, and files that use the old id still find them."""
    if kept == duplicate or kept.is_stand_in or duplicate.is_stand_in:
        raise ValidationError("Choose two different workers.")
    site = kept.site
    with changing(site, "Two workers were merged"):
        clashing = Shift.objects.filter(worker=kept, start__lt=OuterRef("end"), end__gt=OuterRef("start"))
        duplicate.shifts.filter(Exists(clashing)).discard()
        duplicate.recordings.filter(fingerprint__in=kept.recordings.values("fingerprint")).delete()
        _merge_postings(kept, duplicate)
        twins = duplicate.artifacts.filter(version__in=kept.artifacts.values("version"))
        twins.update(version=Concat(F("version"), Value(f"-{duplicate.pk}")))
        for relation in Worker._meta.get_fields(include_hidden=True):
            if relation.one_to_many:
                rows: QuerySet = relation.related_model._default_manager.filter(**{relation.field.name: duplicate})  # type: ignore[union-attr]
                rows.update(**{relation.field.name: kept})  # type: ignore[union-attr]
        for name in ("name", *PLACE):
            setattr(kept, name, getattr(kept, name) or getattr(duplicate, name))
        kept.origin = Worker.Origin.ENTERED
        kept.save()
        site.aliases.create(worker=kept, kind=Alias.Kind.ID, value=duplicate.code)
        duplicate.delete()
        names_changed(site)
        inputs_changed(site, settle_around(list(kept.assignments.all())), {kept.pk: [ALWAYS]})


def _merge_postings(kept: Worker, duplicate: Worker) -> None:
    """The kept one's history holds, but on the dates of the duplicate's shifts, which keep what they had."""
    if not (kept.postings.exists() or (kept.shifts.exists() and duplicate.postings.exists())):
        return
    duplicate.postings.all().delete()
    if not kept.postings.exists():
        kept.postings.create(since=ALWAYS_SINCE, **_place(kept))
    history, theirs = list(kept.postings.all()), {shift.date: _place(shift) for shift in duplicate.shifts.all()}
    for day in sorted({each + timedelta(days=later) for each in theirs for later in (0, 1)}):
        own = _place(next((each for each in reversed(history) if each.since <= day), history[0]))
        due = {name: theirs.get(day, own)[name] or own[name] for name in PLACE}
        if due != _place(kept.postings.filter(since__lte=day).last() or history[0]):
            kept.postings.create(since=day, **due)
