"""Taking positions out of stored blocks for good. Call it with the site locked."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress

import polars as pl

from warehouse.periods import Period
from warehouse.sites.models import Site
from warehouse.traces import activity, blocks, store
from warehouse.traces.merging import distinct
from warehouse.traces.models import TraceBlock


def rewrite(
    site: Site, stored: Iterable[TraceBlock], change: Callable[[pl.DataFrame], pl.DataFrame]
) -> list[dict[int, list[Period]]]:
    """Each block is replaced by one with what `change` leaves. Returns, per tag, where anything changed."""
    hours, changed = defaultdict(set), defaultdict(list)
    for block in stored:
        after = pl.DataFrame(schema=store.SCHEMA)  # what cannot be read cannot be kept
        with suppress(blocks.DamagedBlock):
            before = blocks.decode(block).with_columns(floor=pl.lit(block.floor.code)).collect()
            if (after := change(before)).equals(before):
                continue
        hours[block.tag_id].add(block.hour)
        changed[block.tag_id].append(Period.of_fixes(block.first_ms, block.last_ms))
        block.delete()
        for new in blocks.encode(distinct(after)):
            new.site_id, new.upload_id, new.tag_id, new.floor_id = (
                block.site_id,
                block.upload_id,
                block.tag_id,
                block.floor_id,
            )
            new.save()
    rows = [row for tag in site.tags.filter(pk__in=hours) for row in store.hours_as_stored(tag, hours[tag.pk])]
    return [changed, activity.replace_hours(site, hours, rows)]
