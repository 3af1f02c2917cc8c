"""Giving past shifts the present models, which only an admin's request does."""

from functools import cache

from django.db.models import F, OuterRef, Q, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce

from analytics.trained.models import Choice
from analytics.workload.models import Pin
from mlcore.model_file import model_bytes, read_model, shipped_model
from mlcore.pdr.methods import DEFAULT_METHOD as PHONE_METHOD
from warehouse.sites.models import Site
from warehouse.workforce.causes import Cause
from warehouse.workforce.changes import changing
from warehouse.workforce.consequences import Consequences
from warehouse.workforce.models import Shift
from warehouse.workforce.shift_log import MEASURED

BATCH_SHIFTS = 500


@cache
def _shipped_version(method: str) -> str:
    return read_model(model_bytes(shipped_model(method))).version


def by_other_models(site: Site, shifts: QuerySet[Shift], *, tags: bool = True) -> QuerySet[Shift]:
    """Without `tags`, only the phones' models count."""
    choice = Choice.current(site)
    version = choice.artifact.version if choice.artifact else _shipped_version(choice.method)
    personal = Choice.objects.filter(worker=OuterRef("worker"), rolled_back_at=None).values("artifact__version")[:1]
    versions = {
        "tag_version": Coalesce("pin__model__version", "result__model__version"),
        "phone_version": Coalesce("pin__phone_model__version", "result__phone_version"),
        "present": Coalesce(Subquery(personal), Value(_shipped_version(PHONE_METHOD))),
    }
    other = ~Q(result__phone_version="") & ~Q(phone_version=F("present"))
    if tags:
        other |= Q(result__fixes__gt=0) & ~Q(tag_version=version)
    return shifts.alias(**versions).filter(other, result__isnull=False, frozen=False)


def consequences_of_reanalysing(site: Site, shifts: QuerySet[Shift]) -> Consequences:
    dates = by_other_models(site, shifts).filter(MEASURED).order_by().values_list("date", flat=True)
    return Consequences(changed=list(dates))


def reanalyse(site: Site, shifts: QuerySet[Shift], *, tags: bool = True) -> int:
    """Returns how many shifts that affects."""
    with changing(site, "Past shifts get the present model"):
        model, phone_model = Choice.current(site).model(), cache(lambda worker: Choice.current(site, worker).model())
        ids = list(by_other_models(site, shifts, tags=tags).values_list("pk", flat=True))
        for first in range(0, len(ids), BATCH_SHIFTS):
            part = Shift.objects.filter(pk__in=ids[first : first + BATCH_SHIFTS])
            pins = []
            for shift in part.select_related("result", "pin", "worker"):
                pin = Pin(
                    shift_id=shift.pk, model_id=model.pk if tags else getattr(shift, "pin", shift.result).model_id
                )
                pin.phone_model = phone_model(shift.worker) if shift.result.phone_version else None
                pins.append(pin)
            Pin.objects.filter(shift__in=part).delete()
            Pin.objects.bulk_create(pins)
            part.changed(Cause.MODEL)
    return len(ids)
