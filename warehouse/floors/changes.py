"""Edits to a site's zones. The next analysis catches up with them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import F

from warehouse.floors.models import Floor, Zone
from warehouse.floors.zones import checked_outline
from warehouse.sites.models import Site
from warehouse.workforce.changes import changing


def layout_changed(site: Site) -> None:
    Site.objects.filter(pk=site.pk).update(layout_revision=F("layout_revision") + 1)


@contextmanager
def changing_layout(site: Site) -> Iterator[None]:
    with changing(site, "The layout changed"):
        yield
        layout_changed(site)


def save_zone(site: Site, floor: str, name: str, kind: str, outline: Any) -> Zone:
    """It replaces any zone of that name on that floor."""
    outline = checked_outline(outline)
    with changing_layout(site):
        record, _ = Floor.objects.get_or_create(site=site, code=floor)
        record.zones.filter(name=name).delete()
        return site.zones.create(floor=record, name=name, kind=kind, outline=outline)


def delete_zone(zone: Zone) -> None:
    with changing_layout(zone.site):
        # With the earlier ones of its name, which would otherwise take its place.
        Zone.objects.filter(floor=zone.floor_id, name=zone.name).delete()


def purge_past(zone: Zone) -> None:
    if zone.kind != Zone.Kind.PRIVATE:
        raise ValidationError("Only a private zone's past can be deleted.")
    with changing(zone.site, "A private zone's past is to be deleted"):
        zone.past = Zone.Past.PURGING
        zone.save(update_fields=["past"])
