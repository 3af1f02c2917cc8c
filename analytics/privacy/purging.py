"""Taking the past's positions out of private zones, once an admin has asked for it."""

from functools import partial

import polars as pl

from warehouse.floors.models import Zone, with_twin
from warehouse.periods import to_ms
from warehouse.runs.lease import Lease
from warehouse.traces.models import TraceBlock
from warehouse.traces.private import without_places_in
from warehouse.traces.rewriting import rewrite
from warehouse.workforce.tag_changes import tags_changed

BATCH_BLOCKS = 50


def purge_private_zones(lease: Lease) -> None:
    site = lease.run.site
    if not (zones := list(site.zone_versions.ever().filter(past=Zone.Past.PURGING))):
        return
    stored = TraceBlock.objects.filter(floor__in={pk for each in zones for pk in with_twin(each.zone.floor)})
    ids = list(stored.order_by("tag_id", "hour").values_list("pk", flat=True))
    for first in range(0, len(ids), BATCH_BLOCKS):
        with lease.writing():
            some = TraceBlock.objects.filter(pk__in=ids[first : first + BATCH_BLOCKS]).select_related("floor")
            tags_changed(site, *rewrite(site, some, partial(without_places_in, site, zones)))
    with lease.writing():
        for path in site.labelled_paths.exclude(tag="").filter(start__isnull=False):
            x_mm, y_mm = path.read().xy_m.T * 1000
            for each in zones:
                places = pl.DataFrame({"floor": each.zone.floor.code, "x_mm": x_mm, "y_mm": y_mm, "z_mm": 0})
                places = places.with_columns(t_ms=to_ms(path.period.start))
                if path.pk and without_places_in(site, [each], places)["x_mm"].has_nulls():
                    path.delete()
        for upload in site.uploads.filter(kind="traces").exclude(rejects=""):
            upload.rejects.delete()
        site.zone_versions.filter(pk__in=[each.pk for each in zones]).update(past=Zone.Past.PURGED)
