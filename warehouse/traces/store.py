"""Reading and writing fixes. Every source goes through `add_fixes`."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass

import polars as pl
from django.db.models import Max, Min

from mlcore.runs import equal_runs
from warehouse.periods import HOUR_MS, Period, to_ms
from warehouse.sites.models import Site
from warehouse.traces import activity, blocks
from warehouse.traces.frames import Frames
from warehouse.traces.merging import IDENTITY, distinct
from warehouse.traces.models import Tag, TagHour, TraceBlock, TraceBlockQuerySet
from warehouse.traces.private import without_private_places

SCHEMA = {**dict.fromkeys(blocks.VALUES, pl.Int64), "floor": pl.String}


@dataclass(frozen=True)
class Added:
    tag: Tag
    new_ms: pl.Series  # the times of the fixes that the site did not have
    together: pl.DataFrame  # all of the tag's fixes in those hours
    earlier: list[TraceBlock]  # what was stored for those hours before
    floor_ids: dict[str, int]

    def hours(self) -> list[TagHour]:
        """Builds the TagHour rows to store when the upload is published, without a query."""
        return activity.hours_of(self.tag, self.together, self.floor_ids) if len(self.new_ms) else []


def in_period(stored: TraceBlockQuerySet, period: Period) -> TraceBlockQuerySet:
    start_ms, end_ms = to_ms(period.start), to_ms(period.end)
    hours = (start_ms // HOUR_MS, end_ms // HOUR_MS)
    return stored.published().filter(hour__range=hours, first_ms__lt=end_ms, last_ms__gte=start_ms)


def read_fixes(tag_id: int, period: Period, *, private: bool = False, recorded: bool = False) -> pl.DataFrame:
    """The tag's distinct fixes in time order, whichever imports brought them and in whatever order.

    With `private`, those in private zones are among them, without a place. They lie on the site's map,
    unless they are asked for as they were `recorded`.
    """
    fixes = merged(in_period(TraceBlock.objects.filter(tag=tag_id), period).select_related("floor"))
    if not recorded:
        fixes = Frames.of_tag(tag_id).on_map(fixes)
    return (fixes if private else fixes.drop_nulls("x_mm")).filter(
        pl.col("t_ms").is_between(to_ms(period.start), to_ms(period.end), closed="left")
    )


def add_fixes(
    site: Site, upload_id: int, by_tag: Mapping[str, pl.DataFrame], writing: Callable[[], AbstractContextManager[None]]
) -> list[Added]:
    """Stores the fixes of these tags under the upload, in one transaction.

    Repeats are stored too, so that undoing the import that first brought them takes nothing from this one.
    The upload's own blocks for the same hours are replaced by ones that hold both.
    """
    replaced, new_blocks, found = [], [], {}
    for code, given in by_tag.items():
        fixes = whole = new = together = distinct(without_private_places(site, given))
        hours = [to_ms(span.start) // HOUR_MS for span in hourly_spans(fixes["t_ms"])]
        visible = TraceBlock.objects.published() | TraceBlock.objects.filter(upload=upload_id)
        visible = visible.filter(tag__site=site, tag__code=code, hour__in=hours)
        if stored := list(visible.select_related("floor")):
            known = merged(stored)
            new = fixes.join(known, on=IDENTITY, how="anti", nulls_equal=True, maintain_order="left")
            together = distinct(pl.concat([known, new.select(known.columns)]))
            if own := [block for block in stored if block.upload_id == upload_id]:
                earlier = known if len(own) == len(stored) else merged(own)
                whole = distinct(pl.concat([earlier, fixes.select(earlier.columns)]))
                replaced += [block.pk for block in own]
        new_blocks += [
            (code, floor, each) for (floor,), part in whole.group_by("floor") for each in blocks.encode(part)
        ]
        found[code] = new["t_ms"], together, stored
    with writing():
        tags = {code: site.tags.get_or_create(code=code)[0] for code in by_tag}
        floors = {code: site.floors.get_or_create(code=code)[0] for code in sorted({each[1] for each in new_blocks})}
        TraceBlock.objects.filter(pk__in=replaced).delete()
        for code, floor, block in new_blocks:
            block.site, block.upload_id, block.tag, block.floor = site, upload_id, tags[code], floors[floor]
        TraceBlock.objects.bulk_create((block for *_, block in new_blocks), batch_size=100)
    floor_ids = site.floor_ids()
    return [Added(tags[code], *each, floor_ids) for code, each in found.items()]


def hourly_spans(t_ms: pl.Series) -> list[Period]:
    """From the first to the last of these times in each hour."""
    ms = t_ms.sort().to_numpy()
    firsts, ends = equal_runs(ms // HOUR_MS)
    return list(map(Period.of_fixes, ms[firsts].tolist(), ms[ends - 1].tolist()))


def hours_as_stored(tag: Tag, hours: Collection[int]) -> list[TagHour]:
    in_order, stored = sorted(hours), tag.blocks.published().select_related("floor")
    days = (merged(stored.filter(hour__in=in_order[first : first + 24])) for first in range(0, len(in_order), 24))
    return [row for fixes in days for row in activity.hours_of(tag, fixes, tag.site.floor_ids())]


def heard(stored: TraceBlockQuerySet) -> dict[int, list[Period]]:
    """Per tag, the first to last fix of each hour: the same however the fixes were split between imports."""
    hours = stored.values_list("tag", "hour").annotate(Min("first_ms"), Max("last_ms")).order_by("tag_id", "hour")
    spans = defaultdict(list)
    for tag_id, _, first_ms, last_ms in hours:
        spans[tag_id].append(Period.of_fixes(first_ms, last_ms))
    return spans


def merged(stored: Iterable[TraceBlock]) -> pl.DataFrame:
    """The distinct fixes of these blocks of one tag, in time order."""
    in_order = sorted(stored, key=lambda block: (block.first_ms, block.last_ms, block.sha256))
    # The same file imported twice gives the same bytes.
    different = {(block.sha256, block.floor_id): block for block in in_order}.values()
    parts = [blocks.decode(block).with_columns(floor=pl.lit(block.floor.code)) for block in different]
    return distinct(pl.concat(parts).collect(engine="in-memory")) if parts else pl.DataFrame(schema=SCHEMA)
