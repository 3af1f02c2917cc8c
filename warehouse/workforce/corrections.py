"""A manager's word on a shift's hours."""

from datetime import timedelta
from typing import Any

from django.core.exceptions import ValidationError

from warehouse.periods import ALWAYS, Period
from warehouse.sites.access import Viewer
from warehouse.workforce import breaks
from warehouse.workforce.changes import add_assignments, changing, refuse_stand_in, remove_assignments
from warehouse.workforce.consequences import warn
from warehouse.workforce.models import Assignment, Correction, Shift, Worker, overlapping
from warehouse.workforce.naming import employers
from warehouse.workforce.shifts import inputs_changed
from warehouse.workforce.wearing import assignments_during, worn_tags

LONGEST = timedelta(hours=25)


def correction_of(shift: Shift) -> Correction | None:
    return shift.worker.corrections.filter(start=shift.start, end=shift.end, cancelled=False).first()


def correct(
    worker: Worker, shift: Shift | None, period: Period, pauses: list[Period], user: Any = None, **place: Any
) -> Correction:
    """Gives the shift these hours, or adds one. `place` may have a team, a role and an employer."""
    refuse_stand_in(worker)
    if not (ALWAYS.start <= period.start < period.end <= ALWAYS.end and period.length <= LONGEST):
        raise ValidationError("The end must be after the start, and within 25 hours of it.")
    with changing(worker.site, "A shift was corrected"):
        if other := worker.shifts.filter(overlapping(period)).exclude(pk=shift.pk if shift else 0).first():
            raise ValidationError(
                f"{worker} has another shift in those hours, on {other.date:%d %b}. Correct that first."
            )
        correction = _correction(worker, shift, user)
        vars(correction).update(
            start=period.start, end=period.end, breaks=breaks.stored(each for each in pauses if each & period == each)
        )
        _set_place(correction, shift, place)
        correction.employer = employers(worker.site)(correction.employer)
        correction.save()
        gained = add_assignments(_longer_with_the_same_tag(shift, correction)) if shift else {}
        inputs_changed(worker.site, gained, rostered={worker.pk: correction.claimed})
    return correction


def _set_place(correction: Correction, shift: Shift | None, place: dict[str, Any]) -> None:
    """A team, role or employer that the shift has anyway is no decision, so it goes on following the worker's."""
    for name in "team", "role", "employer":
        present = getattr(shift or correction, name)
        value = place.get(name, present)
        if value != present or getattr(correction, name):
            setattr(correction, name, value)


def amend(
    viewer: Viewer, shift: Shift, period: Period, pauses: list[Period], user: Any = None, **place: Any
) -> Correction:
    """A manager of some teams is warned before they give a shift to another, since they cannot take that back."""
    with changing(shift.site, "A shift was corrected"):
        correction = correct(shift.worker, shift, period, pauses, user, **place)
        if not viewer.sees(Correction).filter(pk=correction.pk).exists():
            team = f"“{correction.team}”" if correction.team else "another team"
            warn(f"This gives the shift to {team}, which you do not manage. You can then neither see it nor undo this.")
    return correction


def add(
    viewer: Viewer, worker: Worker, period: Period, pauses: list[Period], user: Any = None, **place: Any
) -> Correction:
    """A manager of some teams adds shifts to those only, and none in place of one that another team cancelled."""
    with changing(worker.site, "A shift was added"):
        own = viewer.sees(Correction)
        if worker.corrections.filter(overlapping(period), cancelled=True).exclude(pk__in=own).exists():
            raise ValidationError(f"{worker} had a shift in another team in those hours, which was cancelled.")
        correction = correct(worker, None, period, pauses, user, **place)
        if not own.filter(pk=correction.pk).exists():
            raise ValidationError("That shift would not be in one of your teams. If it was, name the team.")
    return correction


def cancel(shift: Shift, user: Any = None) -> Correction:
    refuse_stand_in(shift.worker)
    with changing(shift.site, "A shift was cancelled"):
        correction = _correction(shift.worker, shift, user)
        correction.cancelled, correction.team_id = True, shift.team_id  # which no shift tells any more
        correction.save()
        inputs_changed(shift.site, rostered={shift.worker_id: correction.claimed})
    return correction


def withdraw(correction: Correction) -> None:
    with changing(correction.site, "A correction was withdrawn"):
        lost = remove_assignments(correction.assignments.all())
        Correction.objects.filter(pk=correction.pk).delete()
        inputs_changed(correction.site, *lost, rostered={correction.worker_id: correction.claimed})


def _correction(worker: Worker, shift: Shift | None, user: Any) -> Correction:
    if shift and shift.frozen:
        raise ValidationError("This shift's positions have expired, so it can no longer be changed.")
    correction = (shift and correction_of(shift)) or Correction(site=worker.site, worker=worker)
    if shift and not correction.pk:
        correction.start, correction.end, correction.replaces = shift.start, shift.end, breaks.stored([shift.period])
    correction.user = user
    return correction


def _longer_with_the_same_tag(shift: Shift, correction: Correction) -> list[Assignment]:
    """A roster's tag goes with its hours. So it is kept for the longer hours, as far as nobody else has it."""
    new, added = correction.period, []
    worn = worn_tags(assignments_during(shift.period).filter(worker=shift.worker), shift.period)
    for (tag_id, _), extra in zip(
        worn[:1] + worn[-1:], (Period(new.start, shift.start), Period(shift.end, new.end)), strict=False
    ):
        taken = assignments_during(new).filter(tag=tag_id) | assignments_during(new).filter(worker=shift.worker)
        for part in filter(None, (extra & new).without(each.period for each in taken)):
            own = {"worker": shift.worker, "tag_id": tag_id, "start": part.start, "planned_end": part.end}
            added.append(Assignment(site=shift.site, correction=correction, **own))
    return added
