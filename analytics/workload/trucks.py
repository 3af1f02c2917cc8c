"""The tracks of a site's trucks, for telling who rode them."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import polars as pl

from mlcore.distance.trucks import StepPositions
from mlcore.runs import equal_runs
from mlcore.traces.fixes import usable_fixes
from warehouse.periods import HOUR_MS, Period, from_ms, to_ms
from warehouse.sites.models import Site
from warehouse.traces import activity, store
from warehouse.traces.models import Tag, TagHour

KEPT_HOURS = 1000  # of one truck each; about 200 MB at most
EVERY_MS = 400

Track = tuple[np.ndarray, np.ndarray, np.ndarray]


def track_of(fixes: pl.DataFrame, floor_ids: dict[str, int]) -> Track:
    """Times in ms, places in metres, and floor ids, without placeholders and with backlogs spread out."""
    floors = fixes["floor"].replace_strict(floor_ids, return_dtype=pl.Int32).to_numpy()
    xy_m = fixes.select("x_mm", "y_mm").to_numpy() / 1000
    usable = usable_fixes(fixes["t_ms"].to_numpy() / 1000, xy_m, floors)
    return np.rint(usable.t_s * 1000).astype(np.int64), usable.at_m, usable.frame


def places_of(track: Track, period: Period, steps: int) -> StepPositions:
    return StepPositions.of((track[0] - to_ms(period.start)) / 1000, track[1], track[2], steps)


class Trucks:
    """Caches trucks' positions for one analysis, since many shifts share their hours."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._hour, self._places = lru_cache(KEPT_HOURS)(self._read), lru_cache(128)(self._joined)

    def during(self, period: Period, steps: int) -> dict[str, list[StepPositions]]:
        """The trucks' positions in the period, by the kind of their tags."""
        rows = activity.in_period(TagHour.objects.filter(tag__in=self._site.tags.exclude(kind=Tag.Kind.WORN)), period)
        hours = defaultdict(list)
        for kind, tag_id, hour, row_id in rows.order_by("tag_id", "hour").values_list("tag__kind", "tag", "hour", "pk"):
            hours[kind, tag_id].append((hour, row_id))
        found = defaultdict(list)
        for (kind, tag_id), own in hours.items():
            found[kind].append(self._places(tag_id, tuple(own), period, steps))
        return found

    def _joined(self, tag_id: int, hours: tuple[tuple[int, int], ...], period: Period, steps: int) -> StepPositions:
        parts: Iterator[Track] = (self._hour(tag_id, *each) for each in hours)
        t_ms, at_m, floors = map(np.concatenate, zip(*parts, strict=True))
        return places_of((t_ms, at_m, floors), period, steps)

    def _read(self, tag_id: int, hour: int, row_id: int) -> Track:
        """`row_id` changes with the hour's fixes, and so keeps the cache true."""
        fixes = store.read_fixes(tag_id, Period(from_ms(hour * HOUR_MS), from_ms((hour + 1) * HOUR_MS)))
        t_ms, at_m, floors = track_of(fixes, self._site.floor_ids())
        kept, _ = equal_runs(t_ms // EVERY_MS)
        return t_ms[kept], at_m[kept], floors[kept]
