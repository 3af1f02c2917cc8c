"""Private zones. Of a fix in one, only its time is ever stored."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from django.utils import timezone

from warehouse.floors.models import Zone, ZoneVersion
from warehouse.floors.zones import ZoneMap
from warehouse.periods import ALWAYS
from warehouse.sites.models import Site
from warehouse.traces.frames import Frames

PLACE = ("x_mm", "y_mm", "z_mm")
# Jitter takes a tag across the wall for a moment, either way. One that sleeps in there is still in there.
MIN_STAY_MS, MAX_OUTSIDE_MS, MAX_SLEEP_MS = 3000, 5000, 3_600_000


def without_private_places(site: Site, fixes: pl.DataFrame) -> pl.DataFrame:
    """A zone hides the fixes of its time. One that is private now hides earlier ones too, unless it has a date."""
    private = site.zone_versions.filter(kind=Zone.Kind.PRIVATE)
    # Most sites have none, and asking that takes a fraction of the time, for every live batch.
    zones = list(private.ever()) if private.exists() else []
    for zone in zones:
        if zone.change.since is None and zone.period.end > timezone.now():
            zone.since = ALWAYS.start
    return without_places_in(site, zones, fixes, fixes["t_ms"].to_numpy()) if zones else fixes


def without_places_in(
    site: Site, zones: Sequence[ZoneVersion], fixes: pl.DataFrame, t_ms: np.ndarray | None = None
) -> pl.DataFrame:
    """Blanks the positions that lie in these zones. With `t_ms`, each zone counts only while it holds."""
    floors, named = {each.zone.floor.code: each.zone.floor for each in zones}, set(fixes["floor"].unique())
    ids, every = {code: floor.pk for code, floor in floors.items()}, named | site.floor_ids().keys()
    # The zones may name a site's only floor where the fixes do not, or the other way round.
    (code, floor), *_ = floors.items()
    same = "" in every and len(every) == 2 and len(floors) == 1 and code not in named and not floor.blocks.exists()
    floor_ids = fixes["floor"].replace_strict(ids, default=floor.pk if same else 0, return_dtype=pl.Int64).to_numpy()
    on_map = Frames.of(site.pk).on_map(fixes)
    at_m = (on_map["x_mm"].to_numpy() + 1j * on_map["y_mm"].to_numpy()) / 1000
    inside = pl.Series(ZoneMap(site, zones).index_at(floor_ids, at_m, t_ms) >= 0)
    return fixes.with_columns(pl.when(~inside).then(pl.col(name)).alias(name) for name in PLACE)


def private_spans_ms(fixes: pl.DataFrame) -> np.ndarray:
    """The start and end of each stay in a private zone, from fixes in time order."""
    inside, t_ms = fixes["x_mm"].is_null().to_numpy(), fixes["t_ms"].to_numpy()
    if not inside.any():
        return np.zeros((0, 2), np.int64)
    lasts_ms = np.diff(t_ms, append=t_ms[-1] + 500)
    starts, ends = t_ms[inside], (t_ms + np.where(lasts_ms <= MAX_SLEEP_MS, lasts_ms, 500))[inside]
    firsts = np.flatnonzero(np.r_[True, starts[1:] - ends[:-1] > MAX_OUTSIDE_MS])
    spans, within_ms = np.c_[starts[firsts], np.maximum.reduceat(ends, firsts)], np.add.reduceat(ends - starts, firsts)
    return spans[within_ms >= np.maximum(MIN_STAY_MS, np.diff(spans)[:, 0] / 2)]
