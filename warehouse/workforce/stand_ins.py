"""Until a tag has a wearer, it stands in for one, so that a trace file alone gives results."""

from collections.abc import Collection
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet

from warehouse.periods import ALWAYS
from warehouse.sites.models import Site
from warehouse.traces.models import Tag, TagHour
from warehouse.workforce.causes import Cause
from warehouse.workforce.models import IN_FORCE, Assignment, RosterEntry, Shift, Worker
from warehouse.workforce.shifts import refresh_shifts

STANDING_IN = Q(worker__origin=Worker.Origin.STAND_IN)


def has_roster(site: Site) -> bool:
    return RosterEntry.objects.filter(site=site, superseded=False).exists()


def with_fixes(tags: QuerySet[Tag]) -> QuerySet[Tag]:
    return tags.filter(Exists(TagHour.objects.filter(tag=OuterRef("pk"))), kind=Tag.Kind.WORN)


def never_assigned(tags: QuerySet[Tag]) -> QuerySet[Tag]:
    """The tags that wait for a wearer. On a site without workers there is nobody to give them to."""
    workers = Worker.objects.filter(site=OuterRef("site")).exclude(origin=Worker.Origin.STAND_IN)
    worn = Assignment.objects.filter(IN_FORCE, tag=OuterRef("pk")).exclude(STANDING_IN)
    return with_fixes(tags).filter(Exists(workers), ~Exists(worn))


def other_wearer(worker: Worker, tag: str, at: datetime | None) -> Worker | None:
    """Who would lose the tag if it went to this worker then. A tag that stands in is nobody."""
    at = at or ALWAYS.start
    held = Assignment.objects.filter(site=worker.site, tag__code=tag, start__lte=at, end__gt=at).exclude(STANDING_IN)
    assignment = held.exclude(worker=worker).select_related("worker").first()
    return assignment.worker if assignment else None


def delete_workers(workers: QuerySet[Worker]) -> None:
    """Deletes workers with their shifts. One with frozen shifts stays, since those cannot be worked out again."""
    Shift.objects.filter(worker__in=workers, frozen=False).discard()
    # So that the user hears that these stay.
    Shift.objects.filter(worker__in=workers.exclude(assignments=None)).changed(Cause.FIXES)
    Assignment.objects.filter(worker__in=workers).delete()
    workers.filter(shifts=None).delete()


def make_way_for_wearers(tag_ids: Collection[int]) -> None:
    if stand_ins := list(Assignment.objects.filter(STANDING_IN, tag__in=tag_ids).values_list("worker", flat=True)):
        delete_workers(Worker.objects.filter(pk__in=stand_ins))


def settle_stand_ins(site: Site) -> None:
    """Adds or deletes the workers that stand in for unassigned tags. A site with a roster and wearers has none."""
    stand_ins = site.workers.filter(origin=Worker.Origin.STAND_IN)
    has_wearers = Assignment.objects.filter(IN_FORCE, site=site).exclude(STANDING_IN).exists()
    if has_wearers and (site.only_assigned_tags or has_roster(site)):
        delete_workers(stand_ins)
        return
    delete_workers(stand_ins.exclude(code__in=with_fixes(site.tags.all()).values("code")))
    tags = list(with_fixes(site.tags.all()).exclude(Exists(Assignment.objects.filter(IN_FORCE, tag=OuterRef("pk")))))
    by_code = {worker.code: worker for worker in stand_ins}  # one with frozen shifts has stayed
    made = Worker.objects.bulk_create(
        Worker(site=site, code=tag.code, origin=Worker.Origin.STAND_IN) for tag in tags if tag.code not in by_code
    )
    by_code |= {worker.code: worker for worker in made}
    workers = [by_code[tag.code] for tag in tags]
    Assignment.objects.bulk_create(
        Assignment(site=site, worker=worker, tag=tag, start=ALWAYS.start, end=ALWAYS.end)
        for worker, tag in zip(workers, tags, strict=True)
    )
    refresh_shifts(site, [worker.pk for worker in workers])
