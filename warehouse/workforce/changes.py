"""Edits to a site's settings and tags, each with what must follow from it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.core.exceptions import ValidationError
from django.db.models import F, Max, Min, QuerySet

from warehouse.periods import ALWAYS, Period
from warehouse.runs.queue import request_analysis
from warehouse.sites.models import PRIVACY, SETTINGS, Site
from warehouse.traces.models import Tag
from warehouse.workforce.causes import Cause
from warehouse.workforce.consequences import shifts_in_words, warn
from warehouse.workforce.models import IN_FORCE, Assignment, Worker, overlapping
from warehouse.workforce.pseudonyms import follow_setting
from warehouse.workforce.retention_warnings import warn_of_expiry
from warehouse.workforce.shift_log import MEASURED, logged_transaction
from warehouse.workforce.shifts import inputs_changed
from warehouse.workforce.stand_ins import STANDING_IN, make_way_for_wearers, settle_stand_ins
from warehouse.workforce.wearing import Changes, settle_assignments

STAND_IN = "This is a tag standing in for a worker. Assign the tag to a worker."
LONGEST_HAND_OUT = timedelta(hours=16)


@contextmanager
def changing(site: Site, reason: str) -> Iterator[None]:
    """One action on the site's data, whose consequences are counted as a whole. An analysis follows it."""
    with logged_transaction():
        site.lock()
        yield
        request_analysis(site, reason)


def refuse_stand_in(worker: Worker) -> None:
    if worker.is_stand_in:
        raise ValidationError(STAND_IN)


def names_changed(site: Site) -> None:
    Site.objects.filter(pk=site.pk).update(names_revision=F("names_revision") + 1)


def save_site(site: Site) -> None:
    with logged_transaction():
        before = Site.objects.get(pk=site.pk)
        before.lock()
        if before.timezone != site.timezone and site.uploads.exclude(imported_at=None).filter(undone_at=None).exists():
            message = "Imported local times were read in the present zone. Undo the imports before changing it."
            raise ValidationError({"timezone": message})
        site.save(update_fields=[*SETTINGS, *PRIVACY, "retention_chosen"])
        warn_of_expiry(before, site)
        if before.has_pseudonyms != site.has_pseudonyms:
            follow_setting(before, site)
        if before.only_assigned_tags != site.only_assigned_tags:
            settle_stand_ins(site)
            request_analysis(site, "Other tags count")
        if before.riding_speed_mps != site.riding_speed_mps:
            site.shifts.changed(Cause.RIDING_SPEED)
            request_analysis(site, "The riding speed changed")
        if before.min_coverage_percent != site.min_coverage_percent:
            _warn_of_minimum_coverage(before, site)
            site.shifts.changed(Cause.MIN_COVERAGE)
            request_analysis(site, "The minimum coverage changed")
        if before.min_team_size != site.min_team_size:
            request_analysis(site, "The smallest team changed")


def _warn_of_minimum_coverage(before: Site, site: Site) -> None:
    """Shifts whose coverage lies between the two minimums change sides, also those whose positions have expired."""
    low, high = sorted(each.min_coverage_percent / 100 for each in (before, site))
    between = site.shifts.filter(MEASURED, result__coverage__gte=low, result__coverage__lt=high)
    if dates := list(between.order_by().values_list("date", flat=True)):
        if site.min_coverage_percent > before.min_coverage_percent:
            warn(f"This leaves {shifts_in_words(dates)} below the minimum coverage, and out of averages and rankings.")
        else:
            warn(f"This gives {shifts_in_words(dates)} enough coverage for averages and rankings.")


def set_tag_kind(site: Site, code: str, kind: str) -> Tag:
    with changing(site, "A tag's use changed"):
        tag, _ = Tag.objects.get_or_create(site=site, code=code)
        if kind != tag.kind:
            if tag.assignments.filter(IN_FORCE).exclude(STANDING_IN).exists():
                raise ValidationError(f"Tag {tag} is assigned to workers. Remove those assignments first.")
            tag.kind = kind
            tag.save()
            first_ms, last_ms = tag.hours.aggregate(Min("first_ms"), Max("last_ms")).values()
            if first_ms is not None:
                site.shifts.filter(overlapping(Period.of_fixes(first_ms, last_ms))).changed(Cause.FIXES)
            settle_stand_ins(site)
    return tag


def _tag_for(worker: Worker, code: str) -> Tag:
    refuse_stand_in(worker)
    tag, _ = Tag.objects.get_or_create(site=worker.site, code=code)
    if tag.kind != Tag.Kind.WORN:
        raise ValidationError(f"Tag {tag} is on a truck, so nobody wears it.")
    return tag


def assign_tag(
    worker: Worker, tag: str, start: datetime | None = None, end: datetime | None = None, own: bool = False
) -> Assignment:
    """Without a start, all of the tag's past is the worker's; that is refused if it was ever assigned.

    With a start and no end it lasts until the tag is docked, unless the tag is their `own`.
    """
    with changing(worker.site, "A tag was assigned"):
        record = _tag_for(worker, tag)
        if start is None and record.assignments.exclude(STANDING_IN).exists():
            raise ValidationError(f"Tag {tag} has been assigned before. Say from when this assignment holds.")
        ends = Assignment.Ends.DOCKED if start and not (end or own) else Assignment.Ends.NEVER
        return _assign(worker, record, Period(start or ALWAYS.start, end or ALWAYS.end), ends)


def hand_out(worker: Worker, tag: str, at: datetime) -> Assignment:
    """For one shift, from a pool. Taking another tag gives the last one back."""
    with changing(worker.site, "A tag was handed out"):
        record, pooled = _tag_for(worker, tag), worker.assignments.filter(ends=Assignment.Ends.PUT_DOWN)
        if worker.left_on and worker.left_on < worker.site.local_date(at):
            raise ValidationError(f"{worker.real_name} has left. Ask a supervisor.")
        if again := pooled.filter(tag=record, start__lte=at, end__gt=at, start__gt=at - timedelta(minutes=5)).first():
            return again
        for earlier in pooled.filter(start__lt=at, planned_end__gt=at):
            Assignment.objects.filter(pk=earlier.pk).update(planned_end=at, end=min(earlier.end, at))
            inputs_changed(worker.site, {worker.pk: [Period(at, max(at, earlier.end))]})
        return _assign(worker, record, Period(at, _end_of_hand_out(pooled, at)), Assignment.Ends.PUT_DOWN)


def _end_of_hand_out(hand_outs: QuerySet[Assignment], start: datetime) -> datetime:
    """At the latest. `hand_outs` are the worker's."""
    return min([start + LONGEST_HAND_OUT, *hand_outs.filter(start__gt=start).values_list("start", flat=True)[:1]])


def _assign(worker: Worker, tag: Tag, period: Period, ends: str) -> Assignment:
    if not ALWAYS.start <= period.start < period.end <= ALWAYS.end:
        raise ValidationError(f"The end must be after the start, and both within {ALWAYS.start.year} to 2199.")
    assignment = Assignment(
        site=worker.site, worker=worker, tag=tag, start=period.start, planned_end=period.end, ends=ends
    )
    inputs_changed(worker.site, add_assignments([assignment]))
    settle_stand_ins(worker.site)
    assignment.refresh_from_db()
    if not assignment.period and ends != Assignment.Ends.PUT_DOWN:
        raise ValidationError(f"{worker.real_name} already has tag {tag} in all of that time.")
    return assignment


def unassign_tag(assignment: Assignment) -> None:
    refuse_stand_in(assignment.worker)
    with changing(assignment.site, "A tag assignment was removed"):
        # With its repeats and what it corrected, which would otherwise take its place.
        same = Assignment.objects.filter(tag=assignment.tag, worker=assignment.worker, start=assignment.start)
        inputs_changed(assignment.site, *remove_assignments(same), _resume_hand_out_before(assignment))
        settle_stand_ins(assignment.site)


def _resume_hand_out_before(removed: Assignment) -> Changes:
    """The tag that the worker gave back for the removed one is theirs again, as if they had never swapped."""
    pooled = removed.worker.assignments.filter(ends=Assignment.Ends.PUT_DOWN)
    given_back = list(pooled.filter(planned_end=removed.start))
    for earlier in given_back:
        pooled.filter(pk=earlier.pk).update(planned_end=_end_of_hand_out(pooled, earlier.start))
    return settle_around(given_back)


@logged_transaction()
def reassign_tag(
    assignment: Assignment, worker: Worker, tag: str, start: datetime | None, end: datetime | None, own: bool
) -> Assignment:
    unassign_tag(assignment)
    return assign_tag(worker, tag, start or ALWAYS.start, end, own or not start)


def add_assignments(assignments: Sequence[Assignment]) -> Changes:
    add_unsettled(assignments)
    return settle_around(assignments)


def add_unsettled(assignments: Sequence[Assignment]) -> None:
    """They have no length until the caller settles them."""
    make_way_for_wearers(assignments)
    for assignment in assignments:
        assignment.end = assignment.start
    Assignment.objects.bulk_create(assignments)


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
