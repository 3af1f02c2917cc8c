"""Edits that an admin makes on a page or over REST, each with what must follow from it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, QuerySet

from warehouse.periods import ALWAYS
from warehouse.runs.queue import request_analysis
from warehouse.sites.models import Site
from warehouse.traces.models import Tag
from warehouse.workforce.models import Assignment, ShiftPattern, Worker
from warehouse.workforce.shifts import inputs_changed, refresh_shifts
from warehouse.workforce.stand_ins import settle_stand_ins
from warehouse.workforce.wearing import Changes, settle_assignments

STAND_IN = "This is a tag standing in for a worker. Add a worker and assign the tag to them."


@contextmanager
def changing(site: Site, reason: str) -> Iterator[None]:
    with transaction.atomic():
        site.lock()
        yield
        request_analysis(site, reason)


def save_site(site: Site) -> None:
    with transaction.atomic():
        before = Site.objects.get(pk=site.pk)
        before.lock()
        if before.timezone != site.timezone and site.uploads.exclude(imported_at=None).filter(undone_at=None).exists():
            message = "Imported local times were read in the present zone. Undo the imports before changing it."
            raise ValidationError({"timezone": message})
        site.save()
        if before.riding_speed_mps != site.riding_speed_mps:
            site.shifts.update(revision=F("revision") + 1)
            request_analysis(site, "The riding speed changed")


def save_worker(worker: Worker) -> None:
    if worker.is_stand_in:
        raise ValidationError(STAND_IN)
    with transaction.atomic():
        worker.site.lock()
        worker.origin = Worker.Origin.ENTERED
        worker.validate_constraints()
        worker.save()
        worker.shifts.filter(team=None).update(team=worker.team)
        settle_stand_ins(worker.site)


def delete_worker(worker: Worker) -> None:
    if worker.is_stand_in:
        raise ValidationError(STAND_IN)
    with changing(worker.site, "A worker was removed"):
        if any(rows.exists() for rows in (worker.roster_entries, worker.assignments, worker.recordings)):
            raise ValidationError("This worker has roster rows, tags or recordings. Undo or remove those first.")
        worker.delete()
        settle_stand_ins(worker.site)


def assign_tag(worker: Worker, tag: str, start: datetime | None = None, end: datetime | None = None) -> Assignment:
    """Without a start, all of the tag's past is the worker's; that is refused if it was ever assigned."""
    if worker.is_stand_in:
        raise ValidationError(STAND_IN)
    site = worker.site
    with changing(site, "A tag was assigned"):
        record, _ = Tag.objects.get_or_create(site=site, code=tag)
        if start is None and record.assignments.exists():
            raise ValidationError(f"Tag {tag} has been assigned before. Say from when this assignment holds.")
        start = start or ALWAYS.start
        if not ALWAYS.start <= start < (end or ALWAYS.end) <= ALWAYS.end:
            raise ValidationError(f"The end must be after the start, and both within {ALWAYS.start.year} to 2199.")
        assignment = Assignment(site=site, worker=worker, tag=record, start=start, planned_end=end or ALWAYS.end)
        inputs_changed(site, add_assignments([assignment]))
        assignment.refresh_from_db()
        if not assignment.period:
            raise ValidationError(f"{worker} already has tag {tag} in all of that time.")
    return assignment


def unassign_tag(assignment: Assignment) -> None:
    if assignment.worker.is_stand_in:
        raise ValidationError(STAND_IN)
    with changing(assignment.site, "A tag assignment was removed"):
        # With its repeats and what it corrected, which would otherwise take its place.
        same = Assignment.objects.filter(tag=assignment.tag, worker=assignment.worker, start=assignment.start)
        inputs_changed(assignment.site, *remove_assignments(same))


def add_assignments(assignments: Sequence[Assignment]) -> Changes:
    for assignment in assignments:
        assignment.end = assignment.start
    Assignment.objects.bulk_create(assignments)
    return settle_around(assignments)


def remove_assignments(assignments: QuerySet[Assignment]) -> tuple[Changes, Changes]:
    removed = list(assignments)
    lost: Changes = defaultdict(list)
    for assignment in removed:
        lost[assignment.worker_id].append(assignment.period)
    assignments.delete()
    return lost, settle_around(removed)


def settle_around(assignments: Collection[Assignment]) -> Changes:
    if not assignments:
        return {}
    return settle_assignments({row.tag_id for row in assignments}, min(row.start for row in assignments))


def save_pattern(pattern: ShiftPattern) -> None:
    with _changing_patterns(pattern.site):
        pattern.starts_at = pattern.starts_at.replace(microsecond=0)
        pattern.ends_at = pattern.ends_at.replace(microsecond=0)
        pattern.validate_constraints()
        pattern.save()


def delete_pattern(pattern: ShiftPattern) -> None:
    with _changing_patterns(pattern.site):
        pattern.delete()


@contextmanager
def _changing_patterns(site: Site) -> Iterator[None]:
    with changing(site, "The shift pattern changed"):
        yield
        refresh_shifts(site, site.workers.values_list("pk", flat=True))
