"""Until a site has workers, each tag stands in for one, so that a trace file alone gives results."""

from django.db.models import Exists, OuterRef, QuerySet

from warehouse.periods import ALWAYS
from warehouse.sites.models import Site
from warehouse.traces.models import Tag, TagHour
from warehouse.workforce.models import IN_FORCE, Assignment, Shift, Worker
from warehouse.workforce.shifts import refresh_shifts


def with_fixes(tags: QuerySet[Tag]) -> QuerySet[Tag]:
    return tags.filter(Exists(TagHour.objects.filter(tag=OuterRef("pk"))), kind=Tag.Kind.WORN)


def never_assigned(tags: QuerySet[Tag]) -> QuerySet[Tag]:
    return with_fixes(tags).exclude(Exists(Assignment.objects.filter(IN_FORCE, tag=OuterRef("pk"))))


def delete_workers(workers: QuerySet[Worker]) -> None:
    """One with frozen shifts stays for their sake, since those cannot be worked out again."""
    Shift.objects.filter(worker__in=workers, frozen=False).discard()
    Assignment.objects.filter(worker__in=workers).delete()
    workers.filter(shifts=None).delete()


def settle_stand_ins(site: Site) -> None:
    stand_ins = site.workers.filter(origin=Worker.Origin.STAND_IN)
    if site.workers.exclude(origin=Worker.Origin.STAND_IN).exists():
        delete_workers(stand_ins)
        return
    delete_workers(stand_ins.exclude(code__in=with_fixes(site.tags.all()).values("code")))
    tags = list(never_assigned(site.tags.all()))
    workers = Worker.objects.bulk_create(
        Worker(site=site, code=tag.code, origin=Worker.Origin.STAND_IN) for tag in tags
    )
    Assignment.objects.bulk_create(
        Assignment(site=site, worker=worker, tag=tag, start=ALWAYS.start, end=ALWAYS.end)
        for worker, tag in zip(workers, tags, strict=True)
    )
    refresh_shifts(site, [worker.pk for worker in workers])
