"""Giving a site's workers pseudonyms, and taking them away."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Case, Value, When

from warehouse.runs.models import Run
from warehouse.sites.models import Site
from warehouse.workforce.models import Worker
from warehouse.workforce.models.people import new_pseudonym, random_id

AT_ONCE = 200


def follow_setting(site: Site) -> None:
    """With the site locked. Ids change too, since they are in addresses and follow the order of the staff list."""
    if site.has_pseudonyms and site.runs.filter(state=Run.State.RUNNING).exists():
        raise ValidationError("Background work is under way. Choose pseudonyms once it is done.")
    workers = list(site.workers.all())
    for worker in workers:
        worker.pseudonym = new_pseudonym() if site.has_pseudonyms else ""
    Worker.objects.bulk_update(workers, ["pseudonym"], batch_size=AT_ONCE)
    site.shifts.touch()
    links: list[Any] = [each for each in Worker._meta.get_fields(include_hidden=True) if each.one_to_many]
    for first in range(0, len(workers) * site.has_pseudonyms, AT_ONCE):
        ids = {worker.pk: random_id() for worker in workers[first : first + AT_ONCE]}
        for model, name in (Worker, "id"), *((each.related_model, each.field.attname) for each in links):
            new = Case(*(When(**{name: old}, then=Value(pk)) for old, pk in ids.items()))
            model._base_manager.filter(**{f"{name}__in": ids}).update(**{name: new})
