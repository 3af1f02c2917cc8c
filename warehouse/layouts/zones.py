"""Changes to a site's zones. The next analysis catches up with them."""

import json
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Any, NamedTuple

import shapely
from django.core.exceptions import ValidationError

from warehouse.floors.history import differences, versions_of
from warehouse.floors.models import Floor, LayoutChange, Zone, ZoneVersion
from warehouse.floors.zones import checked_outline, digest_of
from warehouse.layouts.dating import editing, layout_changed, record_change, shifts_during, store_periods
from warehouse.periods import Period
from warehouse.sites.models import Site
from warehouse.validity import UNDATED, Validity
from warehouse.workforce.changes import changing
from warehouse.workforce.consequences import note_may_change

ZONES = LayoutChange.Kind.ZONES
SAME_GROUND = 0.5  # of the area that two zones cover together, the share that both cover


class Drawn(NamedTuple):
    zone: Zone
    kind: str
    outline: dict[str, Any]


@contextmanager
def changing_zones(site: Site) -> Iterator[list[Period]]:
    """Settles the zones' histories after the block. The list then has the periods in which they differ."""
    before, periods = _held(site), list[Period]()
    chargers = digest_of(site, Zone.Kind.CHARGER)
    yield periods
    changes, statements = site.layout_changes.filter(kind=ZONES).in_bulk(), defaultdict(list)
    rows = site.zone_versions.order_by("change_id")
    for pk, zone, change, kind, outline, succeeds in rows.values_list(
        "pk", "zone", "change", "kind", "outline", "succeeds_another"
    ):
        statement = changes[change].statement(pk, _value(kind, outline))
        statements[zone].append(statement._replace(succeeds_another=succeeds))
    store_periods(rows, (version for own in statements.values() for version in versions_of(own)))
    periods += differences(before, _held(site))
    layout_changed(site, periods)
    if digest_of(site, Zone.Kind.CHARGER) != chargers:  # they decide when a tag was parked
        note_may_change(shifts_during(site, ZONES, periods))
    # The surveys of dates whose positions have expired may still name a zone that has no outline left.
    if not site.shifts.filter(frozen=True).exists():
        site.zones.filter(versions=None).delete()


def _held(site: Site) -> list[tuple[Hashable, Period]]:
    return [((each.zone_id, _value(each.kind, each.outline)), each.period) for each in site.zone_versions.ever()]


def _value(kind: str, outline: Any) -> Hashable:
    return (kind, json.dumps(outline, sort_keys=True)) if outline else None


def add_versions(change: LayoutChange, drawn: Sequence[Drawn]) -> None:
    """Call it inside `changing_zones`."""
    own, others = {each.zone.pk for each in drawn}, defaultdict(list)
    for version in change.site.zone_versions.ever():
        if version.zone_id not in own:
            others[version.floor_id, version.kind].append(shapely.geometry.shape(version.outline))
    trees = {key: shapely.STRtree(shapes) for key, shapes in others.items()}
    ZoneVersion.objects.bulk_create(
        ZoneVersion(
            site=change.site,
            change=change,
            zone=zone,
            kind=kind,
            outline=outline,
            succeeds_another=_has_ground_of(outline, trees.get((zone.floor_id, kind))),
        )
        for zone, kind, outline in drawn
    )


def _has_ground_of(outline: dict[str, Any], others: shapely.STRtree | None) -> bool:
    if others is None:
        return False
    shape = shapely.geometry.shape(outline)
    near = others.geometries[others.query(shape)]
    shared, covered = (shapely.area(join(shape, near)) for join in (shapely.intersection, shapely.union))
    return bool((shared > SAME_GROUND * covered).any())


def kinds_held(site: Site, at: datetime | None) -> dict[int, str]:
    """Each zone's kind at that time, by its id. A zone that was not there then has today's."""
    today, then = (dict(site.zone_versions.at(instant).values_list("zone", "kind")) for instant in (None, at))
    return today | then


def save_zone(
    site: Site, floor: str, name: str, kind: str, outline: Any, validity: Validity = UNDATED
) -> tuple[Zone, list[Period]]:
    """Draws the zone of that name on that floor, or redraws it. Also returns the periods that this changes.

    With an empty `kind`, it keeps the one that it has.
    """
    outline = checked_outline(outline)
    with editing(site, changing_zones, ZONES, validity) as periods:
        record, _ = Floor.objects.get_or_create(site=site, code=floor)
        zone, is_new = record.zones.get_or_create(site=site, name=name)
        change = record_change(site, ZONES, f"“{name}” was {'drawn' if is_new else 'redrawn'}", validity)
        kind = kind or kinds_held(site, validity.since).get(zone.pk, Zone.Kind.AREA)
        add_versions(change, [Drawn(zone, kind, outline)])
    return zone, periods


def delete_zone(zone: Zone, validity: Validity = UNDATED) -> list[Period]:
    """Returns the periods that this changes."""
    with editing(zone.site, changing_zones, ZONES, validity) as periods:
        change = record_change(zone.site, ZONES, f"“{zone}” was removed", validity)
        zone.versions.create(site=zone.site, change=change, outline=None)
    return periods


def rename_zone(zone: Zone, name: str) -> None:
    """It stays the same zone, so its past goes by the new name too, and files may go on using the old one."""
    with changing(zone.site, "A zone was renamed"):
        zone.refresh_from_db()
        if name == zone.name:
            return
        if zone.floor.zones.filter(name=name).exists():
            raise ValidationError(f"“{name}” is another zone of this floor, or was one. Choose another name.")
        zone.former_names = [each for each in (*zone.former_names, zone.name) if each != name]
        zone.name = name
        zone.save(update_fields=["name", "former_names"])
        layout_changed(zone.site, [version.period for version in zone.versions.ever()])


def purge_past(zone: Zone) -> None:
    with changing(zone.site, "A private zone's past is to be deleted"):
        if not zone.versions.at().filter(kind=Zone.Kind.PRIVATE).update(past=Zone.Past.PURGING):
            raise ValidationError("Only a private zone's past can be deleted.")
        note_may_change(zone.site.shifts.all())
