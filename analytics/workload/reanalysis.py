"""Giving past shifts the site's present model, which only an admin's request does."""

from django.db.models import F, Q, QuerySet

from analytics.trained.models import Choice
from analytics.workload.models import Pin
from analytics.workload.report import HAS_DATA
from mlcore.model_file import model_bytes, read_model, shipped_model
from warehouse.sites.models import Site
from warehouse.workforce.changes import changing
from warehouse.workforce.models import Shift

AT_ONCE = 500


def by_other_models(site: Site, shifts: QuerySet[Shift]) -> QuerySet[Shift]:
    choice = Choice.current(site)
    version = (choice.artifact or read_model(model_bytes(shipped_model(choice.method)))).version
    settled = Q(pin__model__version=version) | Q(pin=None, result__model__version=version)
    return shifts.filter(HAS_DATA).exclude(settled)


def reanalyse(site: Site, shifts: QuerySet[Shift]) -> int:
    """Returns how many shifts that affects."""
    with changing(site, "Past shifts get the present model"):
        model, ids = Choice.current(site).model(), list(by_other_models(site, shifts).values_list("pk", flat=True))
        for first in range(0, len(ids), AT_ONCE):
            part = ids[first : first + AT_ONCE]
            Pin.objects.filter(pk__in=part).delete()
            Pin.objects.bulk_create(Pin(shift_id=pk, model=model) for pk in part)
            Shift.objects.filter(pk__in=part).update(revision=F("revision") + 1)
    return len(ids)
