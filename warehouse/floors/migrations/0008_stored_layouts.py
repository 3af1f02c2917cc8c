"""Stored zones and aisles held for all time, so each file and each drawing becomes a correction of the past."""

from collections import defaultdict
from datetime import UTC, datetime
from typing import Any

from django.db import migrations

ALWAYS = {"since": datetime(2001, 1, 1, tzinfo=UTC), "until": datetime(2200, 1, 1, tzinfo=UTC)}


def _change(site: Any, kind: str, upload: Any, summary: str) -> Any:
    if upload and (known := site.layout_changes.filter(upload=upload).first()):
        return known
    return site.layout_changes.create(
        kind=kind,
        upload=upload,
        summary=upload.name if upload else summary,
        made_at=upload.imported_at if upload else site.created_at,
        corrects=True,
    )


def date_zones(apps: Any, schema_editor: Any) -> None:
    """Of the rows with one name, the latest counted. It stays as the zone, and all of them become its versions."""
    for site in apps.get_model("sites", "Site").objects.all():
        rows, versions = list(site.zones.order_by("pk")), defaultdict(list)
        zones = {(row.floor_id, row.name): row for row in rows}
        for row in rows:
            zone, change = zones[row.floor_id, row.name], _change(site, "zones", row.upload, f"“{row.name}” was drawn")
            version = zone.versions.create(site=site, change=change, kind=row.kind, outline=row.outline, past=row.past)
            versions[zone].append(version)
        for zone, own in versions.items():
            site.zone_versions.filter(pk=own[-1].pk).update(**ALWAYS)
            alike = [each.pk for each in own if (each.kind, each.outline) == (zone.kind, zone.outline)]
            site.zone_versions.filter(pk__in=alike).update(past=zone.past)


def date_aisles(apps: Any, schema_editor: Any) -> None:
    """A floor had the aisles of its latest file, and those that were drawn."""
    for site in apps.get_model("sites", "Site").objects.all():
        latest: dict[int, Any] = {}
        for upload in site.uploads.filter(aisles__isnull=False).distinct().order_by("pk"):
            upload.aisles.update(change=_change(site, "aisles", upload, ""))
            latest |= dict.fromkeys(upload.aisles.values_list("floor", flat=True), upload)
        for floor, upload in latest.items():
            upload.aisles.filter(floor=floor).update(**ALWAYS)
        for aisle in site.aisles.filter(upload=None).order_by("pk"):
            summary = f"An aisle was drawn from {aisle.x1_m:g}, {aisle.y1_m:g} to {aisle.x2_m:g}, {aisle.y2_m:g}"
            site.aisles.filter(pk=aisle.pk).update(change=_change(site, "aisles", None, summary), **ALWAYS)


class Migration(migrations.Migration):
    dependencies = [("floors", "0007_dated_layouts")]

    operations = [migrations.RunPython(date_zones), migrations.RunPython(date_aisles)]
