"""Keeps shifts, and their revisions, in step with the inputs. Call these with the site locked."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TypeVar

from django.db.models import F

from warehouse.periods import ALWAYS, Period
from warehouse.phones.models import Purpose, Recording
from warehouse.sites.models import Site
from warehouse.traces import store
from warehouse.traces.models import TraceBlock
from warehouse.workforce.inference import REACH, infer_shifts, shift_name
from warehouse.workforce.models import Assignment, RosterEntry, Shift, ShiftPattern, Worker, overlapping
from warehouse.workforce.wearing import Changes, assignments_during, worn_tags

Row = TypeVar("Row", Shift, Assignment, RosterEntry)
WORKERS_AT_ONCE = 100
DETAILS = ["start", "end", "date", "name", "basis", "team_id"]


def inputs_changed(site: Site, *changes: Changes, rostered: Changes | None = None) -> None:
    """These workers' fixes are different in these periods: their shifts there are stale, and may have moved.

    `rostered` is where only their hours may have changed.
    """
    merged: Changes = defaultdict(list)
    for each in changes:
        for worker_id, periods in each.items():
            merged[worker_id] += filter(None, periods)
    touched = [(pk, period) for each in (merged, rostered or {}) for pk, periods in each.items() for period in periods]
    if not touched:
        return
    around = Period.around(period for _, period in touched)
    candidates = Shift.objects.filter(overlapping(around), worker__in=merged).values_list(
        "pk", "worker", "start", "end"
    )
    stale = [
        pk
        for pk, worker_id, start, end in candidates
        if any(start < period.end and period.start < end for period in merged[worker_id])
    ]
    Shift.objects.filter(pk__in=stale).update(revision=F("revision") + 1)
    refresh_shifts(site, {pk for pk, _ in touched}, around)


def refresh_shifts(site: Site, worker_ids: Collection[int], changed: Period = ALWAYS) -> None:
    """Derives the workers' shifts around the period again. One that still overlaps its old self keeps its id."""
    patterns = list(site.patterns.all())
    ids = list(worker_ids)
    for first in range(0, len(ids), WORKERS_AT_ONCE):
        workers = list(Worker.objects.filter(pk__in=ids[first : first + WORKERS_AT_ONCE]))
        _refresh(site, workers, patterns, changed.padded(REACH))


def _refresh(site: Site, workers: list[Worker], patterns: Sequence[ShiftPattern], window: Period) -> None:
    context = window.padded(REACH)
    entries = _by_worker(RosterEntry.objects.filter(overlapping(context), worker__in=workers, superseded=False))
    assignments = _by_worker(assignments_during(context).filter(worker__in=workers))
    tag_ids = {assignment.tag_id for rows in assignments.values() for assignment in rows}
    heard = store.heard(store.in_period(TraceBlock.objects.filter(tag__in=tag_ids), context))
    phones = Recording.objects.filter(overlapping(context), worker__in=workers, purpose=Purpose.SHIFT)
    recorded: Changes = defaultdict(list)
    for recording in phones.only("worker", "start", "seconds"):
        recorded[recording.worker_id] += filter(None, [recording.period])
    existing = _by_worker(Shift.objects.filter(overlapping(window), worker__in=workers))

    pairs: list[tuple[Shift | None, Shift | None]] = []
    for worker in workers:
        rostered = [(entry.period, Shift.Basis.ROSTER.value, entry.team_id) for entry in entries[worker.pk]]
        active = [*_while_worn(heard, worn_tags(assignments[worker.pk], context)), *recorded[worker.pk]]
        inferred = infer_shifts(active, [period for period, _, _ in rostered], patterns, site)
        wanted = [
            Shift(
                site=site,
                worker=worker,
                start=period.start,
                end=period.end,
                date=site.local_date(period.start),
                name=shift_name(period.start, patterns, site),
                basis=basis,
                team_id=team_id,
            )
            for period, basis, team_id in [*rostered, *((period, basis, None) for period, basis in inferred)]
            if period & window
        ]
        for old, new in _pair_up(existing[worker.pk], wanted):
            if new:
                # A past shift keeps the team that the worker was in then.
                new.team_id = new.team_id or (old and old.team_id) or worker.team_id
            pairs.append((old, new))
    _apply(pairs)


def _while_worn(heard: dict[int, list[Period]], worn: list[tuple[int, Period]]) -> Iterator[Period]:
    for tag_id, period in worn:
        spans = heard.get(tag_id, [])
        first = bisect_right(spans, period.start, key=lambda span: span.end)
        last = bisect_left(spans, period.end, key=lambda span: span.start)
        yield from (span & period for span in spans[first:last])


def _pair_up(old: list[Shift], new: list[Shift]) -> Iterator[tuple[Shift | None, Shift | None]]:
    old, new = (sorted(shifts, key=lambda shift: shift.start) for shifts in (old, new))
    while old and new:
        if old[-1].period & new[-1].period:
            yield old.pop(), new.pop()
        elif old[-1].start > new[-1].start:
            yield old.pop(), None
        else:
            yield None, new.pop()
    yield from ((shift, None) for shift in old)
    yield from ((None, shift) for shift in new)


def _apply(pairs: list[tuple[Shift | None, Shift | None]]) -> None:
    Shift.objects.filter(pk__in=[old.pk for old, new in pairs if old and not new]).delete()
    shrunk, changed = [], []
    for old, new in pairs:
        if old and new and any(getattr(old, name) != getattr(new, name) for name in DETAILS):
            new.pk, new.revision = old.pk, old.revision + (old.period != new.period)
            changed.append(new)
            if old.period != new.period:
                shared = old.period & new.period
                shrunk.append(Shift(pk=old.pk, start=shared.start, end=shared.end))
    # Shrunk first to what old and new share, so that no two overlap on the way.
    Shift.objects.bulk_update(shrunk, ["start", "end"], batch_size=200)
    Shift.objects.bulk_update(changed, [*DETAILS, "revision"], batch_size=50)
    Shift.objects.bulk_create(sorted((new for old, new in pairs if new and not old), key=lambda shift: shift.start))


def _by_worker(rows: Iterable[Row]) -> dict[int, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.worker_id].append(row)
    return grouped
