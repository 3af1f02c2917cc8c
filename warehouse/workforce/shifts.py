"""Keeps shifts, and their revisions, in step with the inputs. Call these with the site locked."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import timedelta
from typing import TypeVar

from django.db.models import Q

from warehouse.periods import ALWAYS, Period
from warehouse.phones.models import Purpose, Recording
from warehouse.sites.models import Site
from warehouse.traces import activity
from warehouse.traces.models import TagHour
from warehouse.workforce import breaks
from warehouse.workforce.careers import Career
from warehouse.workforce.causes import Cause
from warehouse.workforce.inference import REACH, infer_shifts, nearest_pattern, part_of_day
from warehouse.workforce.joining import rostered_shifts
from warehouse.workforce.models import (
    Assignment,
    Correction,
    Posting,
    RosterEntry,
    Shift,
    ShiftPattern,
    Worker,
    overlapping,
)
from warehouse.workforce.wearing import Changes, assignments_during, worn_tags

Row = TypeVar("Row", Shift, Assignment, RosterEntry, Correction, Posting, Recording)
BATCH_WORKERS = 100
INPUTS = ["start", "end", "breaks", "role_id"]
DETAILS = [*INPUTS, "date", "week", "name", "basis", "team_id", "employer"]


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
    Shift.objects.filter(pk__in=stale).changed(Cause.FIXES)
    refresh_shifts(site, {pk for pk, _ in touched}, around)


def refresh_shifts(site: Site, worker_ids: Collection[int], changed: Period = ALWAYS) -> None:
    """Derives the workers' shifts around the period again. One that still overlaps its old self keeps its id."""
    patterns = list(site.patterns.all())
    ids = list(worker_ids)
    for first in range(0, len(ids), BATCH_WORKERS):
        workers = list(Worker.objects.filter(pk__in=ids[first : first + BATCH_WORKERS]))
        _refresh(site, workers, patterns, changed.padded(REACH))


def _refresh(site: Site, workers: list[Worker], patterns: Sequence[ShiftPattern], window: Period) -> None:
    context = window.padded(REACH)
    near = {"worker__in": workers, "start__lt": context.end, "end__gt": context.start}
    entries = _by_worker(RosterEntry.objects.filter(**near, superseded=False).order_by("start", "id"))
    corrections = _by_worker(Correction.objects.filter(**near))
    recordings = _by_worker(Recording.objects.filter(**near, purpose=Purpose.SHIFT).only("worker", "start", "seconds"))
    postings = _by_worker(Posting.objects.filter(worker__in=workers))
    assignments = _by_worker(assignments_during(context).filter(worker__in=workers))
    tag_ids = {assignment.tag_id for rows in assignments.values() for assignment in rows}
    in_use = activity.in_use(activity.in_period(TagHour.objects.filter(tag__in=tag_ids), context))
    existing = _by_worker(
        Shift.objects.filter(overlapping(window) | (overlapping(context) & Q(frozen=True)), worker__in=workers)
    )

    pairs: list[tuple[Shift | None, Shift | None]] = []
    for worker in workers:
        frozen = [each.period for each in existing[worker.pk] if each.frozen]
        replaced = [period for each in corrections[worker.pk] for period in each.claimed]
        career = Career(postings[worker.pk])
        given = _corrected(corrections[worker.pk], entries[worker.pk], career, site)
        given += rostered_shifts(entries[worker.pk], [*replaced, *frozen], patterns, site, career)
        claimed = [*replaced, *(each.period for each in (*entries[worker.pk], *given))]
        active = [*_while_worn(in_use, worn_tags(assignments[worker.pk], context))]
        active += filter(None, (each.period for each in recordings[worker.pk]))
        given += [
            Shift(start=each.start, end=each.end, basis=basis)
            for each, basis in infer_shifts(active, claimed, patterns, site)
        ]
        wanted = [
            _completed(shift, worker, patterns, site)
            for shift in given
            if shift.period & window and not any(shift.period & each for each in frozen)
        ]
        wanted = [shift for shift in wanted if shift.date <= (worker.left_on or shift.date)]
        for old, new in _pair_up([each for each in existing[worker.pk] if not each.frozen], wanted):
            if new:
                career.fill_in(new, old, worker)
            pairs.append((old, new))
    _apply(pairs)


def _corrected(corrections: list[Correction], entries: list[RosterEntry], career: Career, site: Site) -> list[Shift]:
    shifts: list[Shift] = []
    for row in corrections:
        # Two can overlap once their workers are merged.
        if not row.cancelled and not any(row.period & other.period for other in shifts):
            rostered = [each for each in entries if any(each.period & other for other in row.claimed)]
            place = career.given_place([row, *rostered], site.local_date(row.start))
            basis = Shift.Basis.CORRECTED.value
            shifts.append(Shift(start=row.start, end=row.end, basis=basis, breaks=row.breaks, **place))
    return shifts


def _completed(shift: Shift, worker: Worker, patterns: Sequence[ShiftPattern], site: Site) -> Shift:
    pattern = nearest_pattern(shift.start, patterns, site)
    shift.site, shift.worker, shift.date = site, worker, site.local_date(shift.start)
    shift.week = shift.date - timedelta(days=shift.date.weekday())
    shift.name = pattern.name if pattern else part_of_day(shift.start, site)
    if pattern and pattern.breaks and not shift.breaks and shift.basis != Shift.Basis.CORRECTED:
        shift.breaks = breaks.stored(breaks.within(pattern.breaks, shift.period, site.zone))
    return shift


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
    Shift.objects.filter(pk__in=[old.pk for old, new in pairs if old and not new]).discard()
    shrunk, remeasured, relabelled = [], list[Shift](), list[Shift]()
    for old, new in pairs:
        if old and new and (differing := {name for name in DETAILS if getattr(old, name) != getattr(new, name)}):
            new.pk = old.pk
            (remeasured if differing.intersection(INPUTS) else relabelled).append(new)
            if old.period != new.period:
                shared = old.period & new.period
                shrunk.append(Shift(pk=old.pk, start=shared.start, end=shared.end))
    # Shrunk first to what old and new share, so that no two overlap on the way.
    Shift.objects.rewrite(shrunk, ["start", "end"])
    Shift.objects.rewrite(remeasured, DETAILS)
    Shift.objects.rewrite(relabelled, [name for name in DETAILS if name not in INPUTS])
    Shift.objects.bulk_create(sorted((new for old, new in pairs if new and not old), key=lambda shift: shift.start))


def _by_worker(rows: Iterable[Row]) -> dict[int, list[Row]]:
    grouped = defaultdict(list)
    for row in rows:
        grouped[row.worker_id].append(row)
    return grouped
