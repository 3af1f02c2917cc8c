"""Tags whose clocks disagree with the server's."""

from collections.abc import Mapping
from typing import Any

import polars as pl
from django.utils import timezone

from warehouse.sites.models import Site
from warehouse.traces.models import WrongClock

MAX_AHEAD_MS, MAX_BEHIND_MS = 120_000, 900_000
MOST_NOTED = 2000


def note_clocks(
    site: Site, impossible: Mapping[str, int], latest_ms: Mapping[str, int], now_ms: int, upload: Any = None
) -> set[str]:
    """From how many rows of each tag had no possible time, and its latest fix. Only a live feed can be behind."""
    offsets_s: dict[str, float | None] = dict.fromkeys(impossible)
    offsets_s |= {
        tag: (ms - now_ms) / 1000
        for tag, ms in latest_ms.items()
        if ms - now_ms > MAX_AHEAD_MS or (not upload and now_ms - ms > MAX_BEHIND_MS)
    }
    rows = [
        WrongClock(site=site, tag=tag, upload=upload, offset_s=offset_s, seen_at=timezone.now())
        for tag, offset_s in offsets_s.items()
    ]
    WrongClock.objects.bulk_create(
        rows[:MOST_NOTED],
        update_conflicts=True,
        unique_fields=["site", "tag"],
        update_fields=["upload", "offset_s", "seen_at"],
    )
    return set(offsets_s)


def note_live_clocks(site: Site, fixes: pl.DataFrame, impossible: Mapping[str, int], now_ms: int) -> None:
    latest_ms = dict(fixes.group_by("tag").agg(pl.col("t_ms").max()).iter_rows())
    wrong = note_clocks(site, impossible, latest_ms, now_ms)
    if mended := (latest_ms.keys() - wrong) & set(site.wrong_clocks.values_list("tag", flat=True)):
        site.wrong_clocks.filter(tag__in=mended).delete()
