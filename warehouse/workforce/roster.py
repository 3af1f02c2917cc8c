"""Which roster rows are in force, and for how long their tags are held. Call these with the site locked."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection
from datetime import timedelta
from itertools import pairwise

from django.db.models import Exists, Min, OuterRef, QuerySet, Subquery

from warehouse.bulk import update_rows
from warehouse.periods import Period
from warehouse.sites.models import Site
from warehouse.workforce.joining import MAX_BREAK, MAX_CHAIN, MAX_SEAM
from warehouse.workforce.models import Assignment, RosterEntry, overlapping
from warehouse.workforce.wearing import Changes, settle_assignments

Kind = RosterEntry.Kind
AT_WORK = (Kind.HOURS, Kind.PUNCHED)
PUNCH_LENGTH = timedelta(seconds=1)
MAX_STAY = timedelta(hours=14)  # from an IN in one file to an OUT in another


def settle_roster(worker_ids: Collection[int], changed: Period) -> tuple[Changes, Changes]:
    """After rows in this period were added or removed. Returns the time with a tag that workers gained or lost."""
    theirs = RosterEntry.objects.filter(worker__in=worker_ids)
    # A punch lengthens a row, which supersedes others, whose neighbours keep their tags.
    around = changed.padded(2 * MAX_CHAIN)
    _pair_punches(theirs, around)
    entries = theirs.filter(overlapping(around))
    _supersede(entries.filter(kind__in=AT_WORK))
    lost, held = _keep_tags_over_breaks(theirs, around), Assignment.objects.filter(roster_entry__in=entries)
    starts = dict(held.order_by().values_list("tag").annotate(Min("start")))
    return lost, settle_assignments(starts, min(starts.values())) if starts else {}


def starts_within(site: Site, periods: Collection[tuple[str, Period]]) -> set[tuple[str, Period]]:
    """Those of the periods, each with a worker's id, in which one of that worker's rows starts."""
    if not periods:
        return set()
    entries = RosterEntry.objects.filter(overlapping(Period.around(each for _, each in periods)), site=site)
    starts = defaultdict(list)
    for code, start in entries.filter(kind__in=AT_WORK).order_by("start").values_list("worker__code", "start"):
        starts[code].append(start)
    return {
        (code, period)
        for code, period in periods
        if bisect_left(starts[code], period.start) < bisect_left(starts[code], period.end)
    }


def _pair_punches(entries: QuerySet[RosterEntry], period: Period) -> None:
    """A daily export cuts a night between its IN and its OUT. The IN's row lasts until the OUT, if one follows."""
    punches = entries.filter(
        overlapping(period.padded(MAX_STAY)), kind__in=(Kind.PUNCH_IN, Kind.PUNCHED, Kind.PUNCH_OUT)
    )
    following: dict[int, RosterEntry] = {}
    changed = []
    for punch in punches.order_by("-start", "kind"):
        out = following.get(punch.worker_id)
        if punch.kind == Kind.PUNCH_OUT:
            following[punch.worker_id] = punch
        elif period.start <= punch.start < period.end:
            if out and punch.start < out.start <= punch.start + MAX_STAY:
                due = Kind.PUNCHED, out.start
            else:
                due = Kind.PUNCH_IN, punch.start + PUNCH_LENGTH
            if (punch.kind, punch.end) != due:
                changed.append(RosterEntry(pk=punch.pk, kind=due[0], end=due[1], superseded=True))
    update_rows(changed, ["kind", "end", "superseded"])


def _supersede(entries: QuerySet[RosterEntry]) -> None:
    own = RosterEntry.objects.filter(worker=OuterRef("worker"))
    later = own.filter(upload__gt=OuterRef("upload"), end__gt=OuterRef("start"))
    replaced = Exists(later.filter(kind__in=AT_WORK, start__lt=OuterRef("end")))
    withdrawn = Exists(later.filter(kind=Kind.ABSENCE, start__lte=OuterRef("start")))
    # A day off does not take the rest of the night before it.
    continues = Exists(own.filter(kind__in=AT_WORK, end__range=(OuterRef("start") - MAX_SEAM, OuterRef("start"))))
    entries.filter(superseded=True).update(superseded=False)
    # Nothing supersedes the newest upload's rows, and looking for it would read all of a worker's later ones.
    newest = RosterEntry.objects.order_by("-upload_id").values("upload")[:1]
    entries.filter(upload__lt=Subquery(newest)).filter(replaced | (withdrawn & ~continues)).update(superseded=True)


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
    update_rows(changed, ["planned_end", "end"])
    return lost
