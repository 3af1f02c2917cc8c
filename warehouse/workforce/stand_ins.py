"""Until a tag has a wearer, it stands in for one, so that a trace file alone gives results."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet

from warehouse.periods import ALWAYS, Period, total_s
from warehouse.sites.models import Site
from warehouse.traces import activity
from warehouse.traces.models import Tag, TagHour
from warehouse.workforce.causes import Cause
from warehouse.workforce.models import IN_FORCE, Assignment, RosterEntry, Shift, Worker
from warehouse.workforce.shifts import inputs_changed, refresh_shifts
from warehouse.workforce.wearing import Changes, Stint, stints

STANDING_IN = Q(worker__origin=Worker.Origin.STAND_IN)
CONFINED = STANDING_IN & Q(start__gt=ALWAYS.start)
MIN_REMAINDER_S = 600  # of movement; less is the edge of the wearer's own shift


def has_roster(site: Site) -> bool:
    return RosterEntry.objects.filter(site=site, superseded=False).exists()


def counts_only_wearers(site: Site) -> bool:
    """Whether no tag stands in once any has a wearer."""
    return site.only_assigned_tags or has_roster(site)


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


def confine_stand_ins(site: Site, tag_ids: Collection[int]) -> None:
    """These tags stand in only for the shifts that they have now, and keep those that no wearer gets."""
    unconfined = Assignment.objects.filter(STANDING_IN, tag__in=tag_ids).exclude(CONFINED)
    tag_of = dict(unconfined.values_list("worker", "tag"))
    shifts = list(stints(Shift.objects.filter(worker__in=tag_of, frozen=False)))
    unconfined.filter(worker__in={shift.worker_id for shift in shifts}).delete()
    _stand_in(site, [shift._replace(tag_id=tag_of[shift.worker_id]) for shift in shifts])


def make_way_for_wearers(assignments: Sequence[Assignment]) -> None:
    """A tag stops standing in altogether. One that is confined gives up only the time of these assignments."""
    given = defaultdict(list)
    for new in assignments:
        given[new.tag_id].append(Period.between(new.start, new.planned_end))
    if not (held := list(stints(Assignment.objects.filter(STANDING_IN, tag__in=given)))):
        return
    site = assignments[0].site
    ended = [each for each in held if each.period == ALWAYS or any(each.period & one for one in given[each.tag_id])]
    remainders = _remainders([each for each in ended if each.period != ALWAYS], given)
    staying = {each.worker_id for each in (set(held) - set(ended)).union(remainders)}
    delete_workers(Worker.objects.filter(pk__in={each.worker_id for each in held} - staying))
    Assignment.objects.filter(pk__in=[each.pk for each in ended]).delete()
    _stand_in(site, remainders)
    lost: Changes = defaultdict(list)
    for each in ended:
        if each.worker_id in staying:
            lost[each.worker_id].append(each.period)
    inputs_changed(site, lost)


def _remainders(held: list[Stint], given: dict[int, list[Period]]) -> list[Stint]:
    """The parts that are not given away, and in which someone else must have worn the tag."""
    parts = [each._replace(period=part) for each in held for part in each.period.without(given[each.tag_id])]
    if not (parts := [each for each in parts if total_s([each.period]) >= MIN_REMAINDER_S]):
        return []
    hours = TagHour.objects.filter(tag__in={each.tag_id for each in parts})
    moving = activity.marked(activity.in_period(hours, Period.around(each.period for each in parts)), "moving")
    return [each for each in parts if total_s(each.period & one for one in moving[each.tag_id]) >= MIN_REMAINDER_S]


def _stand_in(site: Site, held: list[Stint]) -> None:
    Assignment.objects.bulk_create(
        Assignment(site=site, worker_id=worker_id, tag_id=tag_id, start=part.start, end=part.end, planned_end=part.end)
        for _, worker_id, tag_id, part in held
    )


def settle_stand_ins(site: Site) -> None:
    """Adds or deletes the workers that stand in for unassigned tags. A site with a roster and wearers has none."""
    stand_ins = site.workers.filter(origin=Worker.Origin.STAND_IN)
    has_wearers = Assignment.objects.filter(IN_FORCE, site=site).exclude(STANDING_IN).exists()
    if has_wearers and counts_only_wearers(site):
        delete_workers(stand_ins)
        return
    delete_workers(stand_ins.exclude(code__in=with_fixes(site.tags.all()).values("code")))
    settled = Assignment.objects.filter(IN_FORCE, tag=OuterRef("pk")).exclude(CONFINED)
    tags = list(with_fixes(site.tags.all()).exclude(Exists(settled)))
    had = defaultdict(list)  # by those that were confined, and whose tag has lost its last wearer
    for each in stints(confined := Assignment.objects.filter(CONFINED, tag__in=tags)):
        had[each.worker_id].append(each.period)
    if had:
        confined.delete()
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
    inputs_changed(site, {worker_id: ALWAYS.without(periods) for worker_id, periods in had.items()})
    refresh_shifts(site, [worker.pk for worker in workers if worker.pk not in had])
