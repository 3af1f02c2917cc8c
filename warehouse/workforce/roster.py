"""Which roster rows are in force, and for how long their tags are held. Call these with the site locked."""

from collections import defaultdict
from collections.abc import Collection
from itertools import pairwise

from django.db.models import Exists, OuterRef, QuerySet

from warehouse.periods import Period
from warehouse.workforce.changes import settle_around
from warehouse.workforce.joining import MAX_BREAK, MAX_CHAIN
from warehouse.workforce.models import Assignment, RosterEntry, overlapping
from warehouse.workforce.wearing import Changes

Kind = RosterEntry.Kind


def settle_roster(worker_ids: Collection[int], changed: Period) -> tuple[Changes, Changes]:
    """After rows in this period were added or removed. Returns the time with a tag that workers gained or lost."""
    theirs = RosterEntry.objects.filter(worker__in=worker_ids)
    entries = theirs.filter(overlapping(changed.padded(MAX_CHAIN)))
    _supersede(entries.filter(kind=Kind.HOURS))
    shortened = _keep_tags_over_breaks(theirs, changed.padded(MAX_CHAIN))
    return shortened, settle_around(Assignment.objects.filter(roster_entry__in=entries))


def _supersede(entries: QuerySet[RosterEntry]) -> None:
    own = RosterEntry.objects.filter(worker=OuterRef("worker"))
    later = own.filter(upload__gt=OuterRef("upload"), end__gt=OuterRef("start"))
    entries.update(superseded=Exists(later.filter(kind=Kind.HOURS, start__lt=OuterRef("end"))))


def _keep_tags_over_breaks(entries: QuerySet[RosterEntry], period: Period) -> Changes:
    """Nobody gives their tag back at midnight or for lunch, so it is held until a row that soon follows."""
    rows = entries.filter(overlapping(period.padded(MAX_BREAK)), superseded=False).order_by("worker_id", "start")
    kept_until = {
        pk: next_start
        for (pk, worker_id, _, end), (_, next_worker_id, next_start, _) in pairwise(
            rows.values_list("pk", "worker_id", "start", "end")
        )
        if worker_id == next_worker_id and end <= next_start <= end + MAX_BREAK
    }
    held = Assignment.objects.filter(roster_entry__in=entries.filter(overlapping(period)))
    lost: Changes = defaultdict(list)
    changed = []
    for pk, worker_id, end, planned_end, entry_id, entry_end in held.values_list(
        "pk", "worker_id", "end", "planned_end", "roster_entry_id", "roster_entry__end"
    ):
        if (due := kept_until.get(entry_id, entry_end)) != planned_end:
            changed.append(Assignment(pk=pk, planned_end=due, end=min(end, due)))
            if end > due:
                lost[worker_id].append(Period(due, end))
    Assignment.objects.bulk_update(changed, ["planned_end", "end"], batch_size=200)
    return lost
