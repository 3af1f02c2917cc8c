"""Adding, moving, renaming, merging and archiving workers, and giving them aliases."""

from collections.abc import Collection
from datetime import date, datetime, timedelta

from django.core.exceptions import ValidationError
from django.db.models import Exists, F, Model, OuterRef, QuerySet, Value
from django.db.models.functions import Concat
from django.utils import timezone

from warehouse.periods import ALWAYS, Period
from warehouse.sites.models import Site
from warehouse.spelling import is_taken
from warehouse.workforce.causes import Cause
from warehouse.workforce.changes import changing, names_changed, refuse_stand_in, settle_around
from warehouse.workforce.consequences import warn
from warehouse.workforce.leavers import end_employment, set_last_days
from warehouse.workforce.models import PLACE, Alias, Posting, Shift, Statement, Worker
from warehouse.workforce.naming import employers, held, without_stand_ins
from warehouse.workforce.postings import adopt_postings, merge_postings, post_edit, withdraw_postings
from warehouse.workforce.shifts import inputs_changed
from warehouse.workforce.stand_ins import delete_workers, settle_stand_ins


def save_worker(worker: Worker, since: date | None = None, stated: Collection[str] = ()) -> None:
    """A new team, role or employer holds from `since`, by default from today. A first one holds for the past too.

    `stated` names those of the three that hold from then even if they are the same as today's. A date without any
    change states all that the worker has.
    """
    refuse_stand_in(worker)
    site = worker.site
    with changing(site, "A worker changed"):
        before = Worker.objects.filter(pk=worker.pk).first()
        worker.origin = Worker.Origin.ENTERED
        worker.employer = employers(site)(worker.employer)
        if is_taken(worker, "code", without_stand_ins(site.workers.all())):
            raise ValidationError("There is already a worker with this id.")
        worker.save()
        if not before or before.code != worker.code:
            names_changed(site)
        if before:
            _follow_edit(worker, before, since, stated)
        settle_stand_ins(site)


def _follow_edit(worker: Worker, before: Worker, since: date | None, stated: Collection[str]) -> None:
    is_renamed = (before.code, before.name) != (worker.code, worker.name)
    if is_renamed:
        worker.shifts.changed(Cause.NAMES)
    if before.code.casefold() != worker.code.casefold():
        worker.aliases.filter(kind=Alias.Kind.ID, value=worker.code).delete()
        worker.site.aliases.create(worker=worker, kind=Alias.Kind.ID, value=before.code)
    names = [
        name for name in PLACE if name.removesuffix("_id") in stated or getattr(before, name) != getattr(worker, name)
    ]
    if since and not (names or is_renamed):
        names = [name for name in PLACE if getattr(worker, name)]
    if names:
        post_edit(before, {name: getattr(worker, name) for name in names}, since)
        worker.refresh_from_db()


def delete_posting(posting: Posting) -> None:
    """Takes back all that was posted for that day, with the later days that the same decisions covered."""
    worker = posting.worker
    with changing(worker.site, "A worker changed"):
        of_the_day = worker.postings.filter(since=posting.since)
        edits = of_the_day.filter(upload=None, kind=Posting.Kind.MOVE).values("decided_at")
        covered = worker.postings.filter(since__gt=posting.since, decided_at__in=edits)
        withdraw_postings(worker.site, of_the_day | covered)


def delete_worker(worker: Worker) -> None:
    refuse_stand_in(worker)
    with changing(worker.site, "A worker was removed"):
        if any(rows.exists() for rows in (worker.roster_entries, worker.assignments, worker.recordings)):
            raise ValidationError(
                "This worker has roster rows, tags or recordings. Archive them, or remove those first."
            )
        if worker.shifts.filter(frozen=True).exists():
            raise ValidationError("This worker has past figures. Archive them, or erase them.")
        worker.statements.update(worker=None, before="", after="")
        delete_workers(Worker.objects.filter(pk=worker.pk))
        names_changed(worker.site)
        settle_stand_ins(worker.site)


def give_alias(
    worker: Worker, kind: str, value: str, since: datetime | None = None, until: datetime | None = None
) -> Alias:
    """Without a start it holds for the past too, unless somebody else has had it.

    Taking it from someone is a consequence, which says whose it was.
    """
    refuse_stand_in(worker)
    with changing(worker.site, "An alias was given"):
        others = worker.site.aliases.filter(kind=kind, value__iexact=value).exclude(worker=worker)
        since = since or (timezone.now() if others.exists() else ALWAYS.start)
        if not ALWAYS.start <= since < (until or ALWAYS.end) <= ALWAYS.end:
            raise ValidationError(f"The end must be after the start, and both within {ALWAYS.start.year} to 2199.")
        for holder in _holders(worker, kind, value, Period(since, until or ALWAYS.end)):
            label = "Badge" if kind == Alias.Kind.BADGE else Alias.Kind(kind).label
            warn(f"{label} {value} is taken from {holder.real_name}, who has had it.")
        alias = worker.site.aliases.create(
            worker=worker, kind=kind, value=value, since=since, until=until or ALWAYS.end
        )
        aliases_changed(worker.site)
    return alias


def _holders(worker: Worker, kind: str, value: str, period: Period) -> list[Worker]:
    """The others who have the alias at some time in the period."""
    aliases = held(worker.site.aliases.filter(kind=kind, value__iexact=value).select_related("worker"))
    return list({alias.worker: None for alias, theirs in aliases if theirs & period and alias.worker != worker})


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
                said = stray.statements.filter(matter=Statement.Matter.WEARER, **within)
                said.update(worker=alias.worker_id)
                inputs_changed(site, settle_around(moved), {stray.pk: [ALWAYS], alias.worker_id: [period]})
    forget_unmentioned_workers(site)
    names_changed(site)


def forget_unmentioned_workers(site: Site) -> None:
    mentions = ("roster_entries", "assignments", "uploads", "memberships", "aliases", "corrections")
    posted = Posting.objects.filter(worker=OuterRef("pk"))
    stated = Statement.objects.filter(worker=OuterRef("pk"))
    imported = site.workers.filter(~Exists(posted), ~Exists(stated), origin=Worker.Origin.IMPORTED)
    delete_workers(imported.filter(**dict.fromkeys(mentions)))
    settle_stand_ins(site)


def archive(worker: Worker, last_day: date | None) -> None:
    """After that day they have no shifts, their tags and aliases are free and their login is shut. None undoes it."""
    refuse_stand_in(worker)
    with changing(worker.site, "A worker left"):
        set_last_days(worker.site, {worker.pk: last_day})
        worker.refresh_from_db()


def merge(kept: Worker, duplicate: Worker) -> None:
    """All that was the duplicate's becomes the other's, and files that use the old id still find them."""
    if kept == duplicate or kept.is_stand_in or duplicate.is_stand_in:
        raise ValidationError("Choose two different workers.")
    site = kept.site
    with changing(site, "Two workers were merged"):
        for worker in kept, duplicate:
            worker.refresh_from_db()
        rehired_on = kept.left_on + timedelta(days=1) if kept.left_on and _came_back(kept, duplicate) else None
        if duplicate.left_on:
            end_employment(duplicate)
        if rehired_on:
            end_employment(kept)
            kept.left_on, kept.works_until = duplicate.left_on, duplicate.works_until
        merge_postings(kept, duplicate, rehired_on)
        clashing = Shift.objects.filter(worker=kept, start__lt=OuterRef("end"), end__gt=OuterRef("start"))
        duplicate.shifts.filter(Exists(clashing)).discard()
        duplicate.recordings.filter(fingerprint__in=kept.recordings.values("fingerprint")).delete()
        twins = duplicate.artifacts.filter(version__in=kept.artifacts.values("version"))
        twins.update(version=Concat(F("version"), Value(f"-{duplicate.pk}")))
        hand_over_rows(duplicate, kept)
        for name in ("name", *PLACE):
            setattr(kept, name, getattr(kept, name) or getattr(duplicate, name))
        kept.origin = Worker.Origin.ENTERED
        kept.save()
        site.aliases.create(worker=kept, kind=Alias.Kind.ID, value=duplicate.code)
        duplicate.delete()
        names_changed(site)
        adopt_postings(site)
        inputs_changed(site, settle_around(list(kept.assignments.all())), {kept.pk: [ALWAYS]})
        kept.refresh_from_db()


def _came_back(leaver: Worker, other: Worker) -> bool:
    """Whether the other record goes on after the leaver's last day. One that has only earlier shifts does not."""
    assert leaver.left_on
    if other.left_on:
        return other.left_on > leaver.left_on
    return not other.shifts.exists() or other.shifts.filter(date__gt=leaver.left_on).exists()


def hand_over_rows(duplicate: Model, kept: Model) -> None:
    """Makes every row that refers to the duplicate refer to the other record."""
    for relation in kept._meta.get_fields(include_hidden=True):
        if relation.one_to_many:
            rows: QuerySet = relation.related_model._default_manager.filter(**{relation.field.name: duplicate})  # type: ignore[union-attr]
            rows.update(**{relation.field.name: kept})  # type: ignore[union-attr]
