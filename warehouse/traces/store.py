"""Reading and writing fixes. Every source goes through `add_fixes`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass

import polars as pl
from django.db.models import Max, Min

from warehouse.floors.models import Floor
from warehouse.periods import HOUR_MS, Period, to_ms
from warehouse.traces import activity, blocks
from warehouse.traces.merging import IDENTITY, distinct
from warehouse.traces.models import Tag, TagHour, TraceBlock, TraceBlockQuerySet
from warehouse.traces.private import without_private_places
from warehouse.uploads.models import Upload

SCHEMA = {**dict.fromkeys(blocks.VALUES, pl.Int64), "floor": pl.String}


@dataclass(frozen=True)
class Added:
    tag_id: int
    new_ms: pl.Series  # the times of the fixes that the site did not have
    hours: list[TagHour]  # to store when the upload is published


def in_period(stored: TraceBlockQuerySet, period: Period) -> TraceBlockQuerySet:
    start_ms, end_ms = to_ms(period.start), to_ms(period.end)
    hours = (start_ms // HOUR_MS, end_ms // HOUR_MS)
    return stored.published().filter(hour__range=hours, first_ms__lt=end_ms, last_ms__gte=start_ms)


def read_fixes(tag_id: int, period: Period, *, private: bool = False) -> pl.DataFrame:
    """The tag's distinct fixes in time order, whichever imports brought them and in whatever order.

    With `private`, those in private zones are among them, without a place.
    """
    fixes = _merge(in_period(TraceBlock.objects.filter(tag=tag_id), period).select_related("floor"))
    return (fixes if private else fixes.drop_nulls("x_mm")).filter(
        pl.col("t_ms").is_between(to_ms(period.start), to_ms(period.end), closed="left")
    )


def add_fixes(
    upload: Upload, tag_code: str, fixes: pl.DataFrame, writing: Callable[[], AbstractContextManager[None]]
) -> Added:
    """Stores the fixes under the upload.

    Repeats are stored too, so that undoing the import that first brought them takes nothing from this one.
    A live upload's blocks for the same hours are replaced by ones that hold both.
    """
    fixes = distinct(without_private_places(upload.site, fixes))
    there = {"tag__site": upload.site, "tag__code": tag_code, "hour__in": (fixes["t_ms"] // HOUR_MS).unique().to_list()}
    stored = list(TraceBlock.objects.published().filter(**there).select_related("floor"))
    own = [block for block in stored if block.upload_id == upload.pk]
    known = _merge(stored)
    earlier = known if len(own) == len(stored) else _merge(own)
    whole = distinct(pl.concat([earlier, fixes.select(earlier.columns)])) if own else fixes
    by_floor = {code: list(blocks.encode(part)) for (code,), part in whole.group_by("floor")}
    with writing():
        tag, _ = Tag.objects.get_or_create(site=upload.site, code=tag_code)
        tag.site = upload.site
        TraceBlock.objects.filter(pk__in=[block.pk for block in own]).delete()
        for code, floor_blocks in by_floor.items():
            floor, _ = Floor.objects.get_or_create(site=upload.site, code=code)
            for block in floor_blocks:
                block.site, block.upload, block.tag, block.floor = upload.site, upload, tag, floor
            TraceBlock.objects.bulk_create(floor_blocks, batch_size=100)
    new = fixes.join(known, on=IDENTITY, how="anti", nulls_equal=True) if len(known) else fixes
    together = distinct(pl.concat([known, new.select(known.columns)])) if len(known) else fixes
    return Added(tag.pk, new["t_ms"], activity.hours_of(tag, together) if len(new) else [])


def hours_as_stored(tag: Tag, hours: Collection[int]) -> list[TagHour]:
    in_order = sorted(hours)
    days = (in_order[first : first + 24] for first in range(0, len(in_order), 24))
    return [
        row
        for day in days
        for row in activity.hours_of(tag, _merge(tag.blocks.published().filter(hour__in=day).select_related("floor")))
    ]


def heard(stored: TraceBlockQuerySet) -> dict[int, list[Period]]:
    """Per tag, the first to last fix of each hour: the same however the fixes were split between imports."""
    hours = stored.values_list("tag", "hour").annotate(Min("first_ms"), Max("last_ms")).order_by("tag_id", "hour")
    spans = defaultdict(list)
    for tag_id, _, first_ms, last_ms in hours:
        spans[tag_id].append(Period.of_fixes(first_ms, last_ms))
    return spans


def _merge(stored: Iterable[TraceBlock]) -> pl.DataFrame:
    in_order = sorted(stored, key=lambda block: block.first_ms)
    # The same file imported twice gives the same bytes.
    different = {(block.sha256, block.floor_id): block for block in in_order}.values()
    parts = [blocks.decode(block).with_columns(floor=pl.lit(block.floor.code)) for block in different]
    return distinct(pl.concat(parts).collect(engine="in-memory")) if parts else pl.DataFrame(schema=SCHEMA)
