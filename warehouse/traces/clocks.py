"""Tags whose clocks disagree with the server's."""

from collections.abc import Mapping

import polars as pl
from django.db.models import Q, Sum
from django.utils import timezone

from warehouse.sites.models import Site
from warehouse.traces.models import TraceBlock, WrongClock

MAX_AHEAD_MS, MAX_BEHIND_MS = 120_000, 900_000
MAX_STRAY_ROWS, MAX_STRAY_SHARE = 2, 0.01
MAX_FLAGGED = 2000


def note_clocks(
    site: Site, impossible: Mapping[str, int], latest_ms: Mapping[str, int], now_ms: int, upload_id: int
) -> None:
    """Flags the tags of a file, from how many rows of each had no possible time, and its latest fix."""
    ahead = Sum("fixes", filter=Q(last_ms__gt=now_ms + MAX_AHEAD_MS), default=0)
    offsets_s: dict[str, float | None] = {}
    stored = {}
    blocks = TraceBlock.objects.filter(upload=upload_id)
    for tag, count, count_ahead in blocks.values_list("tag__code").annotate(count=Sum("fixes"), ahead=ahead):
        stored[tag] = count
        if _is_more_than_strays(count_ahead, count - count_ahead):
            offsets_s[tag] = (latest_ms[tag] - now_ms) / 1000
    _flag(site, _impossible_clocks(impossible, stored) | offsets_s, upload_id)


def note_live_clocks(site: Site, fixes: pl.DataFrame, impossible: Mapping[str, int], now_ms: int) -> None:
    """Flags the tags of a batch, or takes their flags away. Only a live feed can be behind."""
    ahead = pl.col("t_ms") > now_ms + MAX_AHEAD_MS
    offsets_s: dict[str, float | None] = {}
    stored = {}
    by_tag = fixes.group_by("tag").agg(pl.len(), latest=pl.col("t_ms").max(), ahead=ahead.sum())
    for tag, count, latest_ms, count_ahead in by_tag.iter_rows():
        stored[tag] = count
        if _is_more_than_strays(count_ahead, count - count_ahead) or now_ms - latest_ms > MAX_BEHIND_MS:
            offsets_s[tag] = (latest_ms - now_ms) / 1000
    offsets_s = _impossible_clocks(impossible, stored) | offsets_s
    _flag(site, offsets_s, None)
    if mended := (stored.keys() - offsets_s.keys()) & set(site.wrong_clocks.values_list("tag", flat=True)):
        site.wrong_clocks.filter(tag__in=mended).delete()


def _is_more_than_strays(wrong: int, right: int) -> bool:
    """A garbled time here and there says nothing about the clock."""
    return wrong > right or wrong > max(MAX_STRAY_ROWS, MAX_STRAY_SHARE * (wrong + right))


def _impossible_clocks(impossible: Mapping[str, int], stored: Mapping[str, int]) -> dict[str, float | None]:
    return {tag: None for tag, count in impossible.items() if _is_more_than_strays(count, stored.get(tag, 0))}


def _flag(site: Site, offsets_s: Mapping[str, float | None], upload_id: int | None) -> None:
    rows = [
        WrongClock(site=site, tag=tag, upload_id=upload_id, offset_s=offset_s, seen_at=timezone.now())
        for tag, offset_s in offsets_s.items()
    ]
    WrongClock.objects.bulk_create(
        rows[:MAX_FLAGGED],
        update_conflicts=True,
        unique_fields=["site", "tag"],
        update_fields=["upload", "offset_s", "seen_at"],
    )
