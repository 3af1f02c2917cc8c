"""Where each tag was last heard. Nothing is written for this: it comes from the live batches, or else the blocks.

Each process remembers what it has read, so that a board which asks every second decodes only what is new.
"""

import threading
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from warehouse.feeds.models import LiveBatch
from warehouse.periods import Period, from_ms, to_ms
from warehouse.readers.live import SCHEMA
from warehouse.sites.models import Site
from warehouse.traces import blocks, store
from warehouse.traces.clocks import MAX_AHEAD_MS
from warehouse.traces.frames import Frames
from warehouse.traces.models import TraceBlock
from warehouse.traces.private import MAX_OUTSIDE_MS, without_private_places

# One call reads at most this much of what waits, the newest first.
MAX_BATCHES, MAX_FIXES = 1000, 500_000
RECENT_MS = 10_000  # a tag that was heard live so lately has nothing newer in its blocks
SITES_REMEMBERED = 50


class LatestFix(NamedTuple):
    """Its place is on the site's map. It has none in a private zone, or just after one, as jitter crosses walls."""

    time: datetime
    floor: str
    x_m: float | None
    y_m: float | None


def latest_fixes(site: Site, tags: Mapping[int, str], period: Period) -> dict[int, LatestFix]:
    """The last fix in the period of each of these tags that has one, by id. A tag's clock may be a little ahead."""
    now_ms, memory = to_ms(period.end), _memory_of(site.pk, site.created_at)
    with memory.lock:
        live = memory.waiting(site, now_ms + MAX_AHEAD_MS).filter(pl.col("tag").is_in(list(tags.values())))
        heard = set(live.filter(pl.col("t_ms") > now_ms - RECENT_MS)["tag"])
        quiet = {pk: code for pk, code in tags.items() if code not in heard}
        stored = memory.stored(quiet, Period(period.start, from_ms(now_ms + MAX_AHEAD_MS)))
    fixes = _last_moments(pl.concat([live, *stored])).filter(pl.col("t_ms") >= to_ms(period.start))
    if fixes.is_empty():
        return {}
    fixes = Frames.of(site.pk).on_map(without_private_places(site, fixes))
    place_m = [pl.when(~pl.col(axis).has_nulls()).then(pl.col(axis).last() / 1000) for axis in ("x_mm", "y_mm")]
    last = fixes.sort("t_ms").group_by("tag").agg(pl.col("t_ms", "floor").last(), *place_m)
    ids = {code: pk for pk, code in tags.items()}
    return {ids[code]: LatestFix(from_ms(t_ms), *place) for code, t_ms, *place in last.iter_rows()}


def _last_moments(fixes: pl.DataFrame) -> pl.DataFrame:
    return fixes.filter(pl.col("t_ms") >= pl.col("t_ms").max().over("tag") - MAX_OUTSIDE_MS)


def _usable(fixes: pl.DataFrame, until_ms: int) -> pl.DataFrame:
    """Without fixes from the future, or at the origin, which systems send when they have no position."""
    at_origin = pl.col("x_mm").eq_missing(0) & pl.col("y_mm").eq_missing(0)
    return fixes.filter(pl.col("t_ms") <= until_ms, ~at_origin)


class _Memory:
    """Each tag's last moments. What has since been merged, undone or erased is forgotten."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self._fixes, self._newest_batch = pl.DataFrame(schema={**SCHEMA, "batch": pl.Int64}), 0
        self._of_blocks = lru_cache(2000)(self._read_block)

    def waiting(self, site: Site, until_ms: int) -> pl.DataFrame:
        """A batch that commits after a later one may be missed, and then the tag's next batch makes up for it."""
        batches = LiveBatch.objects.filter(site=site)
        oldest = batches.order_by("pk").values_list("pk", flat=True).first()
        parts, count = [self._fixes.filter(pl.col("batch") >= oldest) if oldest else self._fixes.clear()], 0
        new = batches.filter(pk__gt=self._newest_batch).order_by("-pk")[:MAX_BATCHES]
        for pk, data in new.values_list("pk", "data").iterator(20):
            self._newest_batch = max(self._newest_batch, pk)
            with suppress(pl.exceptions.PolarsError, pl.exceptions.PanicException):  # the next merge reports it
                parts.append(pl.read_parquet(bytes(data)).select(*SCHEMA, batch=pl.lit(pk, pl.Int64)))
                count += len(parts[-1])
            if count > MAX_FIXES:
                break
        self._fixes = _last_moments(_usable(pl.concat(parts, how="vertical_relaxed", rechunk=True), until_ms))
        return self._fixes.drop("batch")

    def stored(self, tags: Mapping[int, str], period: Period) -> list[pl.DataFrame]:
        found = store.in_period(TraceBlock.objects.filter(tag__in=tags), period).order_by("last_ms")
        latest = {row[0]: row[1:] for row in found.values_list("tag", "pk", "sha256", "last_ms")}
        return [
            self._of_blocks(tags[tag_id], pk, sha256, min(last_ms, to_ms(period.end)))
            for tag_id, (pk, sha256, last_ms) in latest.items()
        ]

    @staticmethod
    def _read_block(tag: str, pk: int, sha256: str, until_ms: int) -> pl.DataFrame:
        """`sha256` changes with the block's fixes, and so keeps the cache true."""
        try:
            fixes = store.merged(TraceBlock.objects.filter(pk=pk).select_related("floor"))
        except blocks.DamagedBlock:  # the analysis reports it
            return pl.DataFrame(schema=SCHEMA)
        return _last_moments(_usable(fixes.with_columns(tag=pl.lit(tag)).select(*SCHEMA), until_ms)).rechunk()


@lru_cache(SITES_REMEMBERED)
def _memory_of(site_id: int, created_at: datetime) -> _Memory:
    return _Memory()
