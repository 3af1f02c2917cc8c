"""Each floor's bins, aisles and drop-off, as they are today."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from analytics.allocation.trips import ShiftJobs
from analytics.proof.halls import NAMED_AS_DROP_OFF
from analytics.workload.tracks import with_tracks
from mlcore.routing.aisles import Aisles
from mlcore.savings.layout import Layout
from warehouse.floors.models import Floor, aisle_lines, same_floors
from warehouse.jobs.bin_rules import bins_with_rules
from warehouse.jobs.ways import MAX_OFF_AISLE_M, NoRoute, RoutePlanner
from warehouse.sites.models import Site

SHIFTS_LOOKED_AT, MOST_CANDIDATES = 6, 500

Point = tuple[float, float]


class Unusable(ValueError):
    """The text says why a floor or a scenario cannot be replayed, and what to do."""


@dataclass(frozen=True)
class FoundDropOff:
    at_m: Point
    source: str  # completes “It is”
    spread_m: float = 0  # how far from it trips end, on average


@dataclass(frozen=True)
class FloorMap:
    """`bins` has the columns of `bins_with_rules`, each one's `index` in the layout, and `is_drop_off`."""

    floor: Floor
    bins: pl.DataFrame
    aisle_lines: list
    drop_off: FoundDropOff | None

    @cached_property
    def layout(self) -> Layout:
        if not self.aisle_lines:
            raise Unusable(f"{self.floor} has no aisles. Draw or upload them under Set-up, Aisles.")
        if self.drop_off is None:
            raise Unusable(
                f"{self.floor} has no drop-off, and nothing tells where its trips begin and end. "
                "Mark it on the plan under Assumptions."
            )
        return layout_of(self.aisle_lines, self.bins.select("x", "y").to_numpy(), self.drop_off.at_m)

    @cached_property
    def reachable(self) -> pl.DataFrame:
        """The `key` and `index` of the bins that a trip can get to."""
        return self.bins.select("key", "index").filter(self.layout.reachable)


def layout_of(lines: list, bins_m: np.ndarray, drop_off_m: Point) -> Layout:
    """Trips begin at the point of an aisle that is nearest to the drop-off."""
    try:
        aisles = Aisles(lines)
        if (spot := aisles.spots(drop_off_m))[0, 2] > MAX_OFF_AISLE_M:
            raise ValueError(f"The drop-off is {spot[0, 2]:,.0f} m from the nearest aisle. Move it, or draw the way.")
        return Layout.of(aisles, bins_m, aisles.nearest_m(spot)[0])
    except ValueError as error:
        raise Unusable(str(error)) from None


class SiteMap:
    """A site's only floor may go by two ids. It then has the lower one here."""

    def __init__(self, site: Site) -> None:
        self.site, self._twins = site, same_floors(site)
        ids = {code: self.floor_id(pk) for code, pk in site.floor_ids().items()}
        floor_id = pl.col("floor").replace_strict(ids, default=None, return_dtype=pl.Int64)
        self.bins = bins_with_rules(site).with_columns(floor_id=floor_id).drop_nulls("floor_id")

    def floor_id(self, pk: int) -> int:
        return min(self._twins.get(pk, [pk]))

    def floors(self, picks: pl.DataFrame) -> list[FloorMap]:
        """Those that have any of the picks."""
        picked_on = picks.join(self.bins, "key")["floor_id"].unique().to_list()
        return [self._floor_map(floor, picks) for floor in self.site.floors.filter(pk__in=picked_on)]

    def _floor_map(self, floor: Floor, picks: pl.DataFrame) -> FloorMap:
        bins, ids = self.bins.filter(floor_id=floor.pk).with_row_index(), self._twins.get(floor.pk, [floor.pk])
        is_end = pl.col("key").is_in(picks["drop_off"].drop_nulls().unique().implode())
        is_named = pl.col("key").str.contains(NAMED_AS_DROP_OFF) & ~pl.col("key").is_in(picks["key"].unique().implode())
        bins = bins.with_columns(is_drop_off=is_end | is_named)
        return FloorMap(floor, bins, sorted(aisle_lines(ids)), self._drop_off(ids, bins, picks))

    def _drop_off(self, floor_ids: list[int], bins: pl.DataFrame, picks: pl.DataFrame) -> FoundDropOff | None:
        if marked := self.site.drop_offs.filter(floor__in=floor_ids).last():
            return FoundDropOff((marked.x_m, marked.y_m), "as it was marked")
        ends = picks.select("job", key="drop_off").unique().join(bins, "key")
        if len(ends):
            return _most_central(ends.select("x", "y").rows(), "where the jobs end")
        if seen := self._seen_drop_offs[min(floor_ids)]:
            return _most_central(seen, "where tags show that trips end")
        if len(named := bins.filter("is_drop_off")):
            return _most_central(named.select("x", "y").rows(), "taken from a location's name")
        return None

    @cached_property
    def _seen_drop_offs(self) -> dict[int, list[Point]]:
        ways, places = RoutePlanner(self.site), defaultdict(list)
        latest = self.site.shifts.filter(work__routed_jobs__gt=0).order_by("-start", "id")[:SHIFTS_LOOKED_AT]
        shifts = self.site.shifts.filter(pk__in=list(latest.values_list("pk", flat=True)))
        for shift, series, track in with_tracks(shifts.select_related("result")):
            done = ShiftJobs(shift, series, track, ways)
            for trip in done.trips:
                with suppress(NoRoute):
                    route = done.route(trip)
                    for stop in route.stops[route.first_drop_off :]:
                        floor, x, y = ways.places[stop] if isinstance(stop, str) else stop
                        places[floor].append((round(x, 1), round(y, 1)))
        return places


def _most_central(places: list[Point], source: str) -> FoundDropOff:
    """The one with the least distance to all the others."""
    points, counts = zip(*Counter(sorted(places)).most_common(MOST_CANDIDATES), strict=True)
    at_m = np.array(points) @ [1, 1j]
    mean_m = np.average(np.abs(at_m[:, None] - at_m), 1, counts)
    return FoundDropOff(points[mean_m.argmin()], source, float(mean_m.min()))
