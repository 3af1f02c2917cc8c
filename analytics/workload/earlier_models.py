"""Positions and recordings remember the model that measured them, so a shift that is derived anew keeps it."""

from collections import Counter
from collections.abc import Iterable

from django.db.models import Q, QuerySet

from analytics.trained.models import Artifact
from analytics.workload.models import ShiftResult
from analytics.workload.phones import recordings_of
from warehouse.traces import activity
from warehouse.traces.models import TagHour
from warehouse.workforce.models import Shift
from warehouse.workforce.wearing import assignments_during, worn_tags


def earlier_tag_model(shift: Shift) -> Artifact | None:
    versions = (version for hours in _hours_of(shift) for version in hours.values_list("model_version", flat=True))
    return _most_common(versions, Q(site=shift.site_id, worker=None))


def earlier_phone_model(shift: Shift) -> Artifact | None:
    return _most_common(recordings_of(shift).values_list("model_version", flat=True), Q(worker=shift.worker_id))


def remember_models(shift: Shift, result: ShiftResult) -> None:
    """The first model stays, unless an admin has asked for another."""
    replaceable = Q() if hasattr(shift, "pin") else Q(model_version="")
    if result.fixes:
        for hours in _hours_of(shift):
            hours.filter(replaceable).update(model_version=result.model.version)
    if result.phone_version:
        recordings_of(shift).filter(replaceable).update(model_version=result.phone_version)


def _hours_of(shift: Shift) -> list[QuerySet[TagHour]]:
    worn = worn_tags(assignments_during(shift.period).filter(worker=shift.worker_id), shift.period)
    return [activity.in_period(TagHour.objects.filter(tag=tag_id), period) for tag_id, period in worn]


def _most_common(versions: Iterable[str], own: Q) -> Artifact | None:
    """The model that measured most of the data, or None. `own` selects those that count besides shipped ones."""
    counts = Counter(sorted(versions))
    if not (version := max(counts, key=counts.__getitem__, default="")):
        return None
    return Artifact.objects.filter(own | Q(site=None), version=version).first()
