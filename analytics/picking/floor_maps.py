"""Each floor's bins, aisles and drop-off, today or at another time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np
import polars as pl
from django.utils import timezone

from analytics.picking.picks import only_picks
from analytics.picking.shift_jobs import ShiftJobs
from analytics.workload.tracks import with_tracks
from mlcore.routing.aisles import Aisles
from mlcore.savings.layout import DEPOT, Layout
from warehouse.floors.models import Floor, aisle_lines, same_floors
from warehouse.jobs.bin_rules import bins_with_rules
from warehouse.jobs.locations import location_map
from warehouse.jobs.ways import MAX_OFF_AISLE_M, NoRoute, RoutePlanner
from warehouse.sites.models import Site

SHIFTS_LOOKED_AT, MOST_CANDIDATES = 6, 500
NAMED_AS_DROP_OFF = r"^(DEPOT|DROP.?OFF|PACK(ING)?|DISPATCH|SHIP(PING)?|VERSAND)([^A-Z]|$)"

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
            raise Unusable(f"{self.floor} has no aisles. Draw or upload them under Layout, Aisles.")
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


def usable(floors: Iterable[FloorMap]) -> list[FloorMap]:
    """Those on which routes can be found."""
    found = []
    for floor in floors:
        with suppress(Unusable):
            if floor.layout.reachable.any():
                found.append(floor)
    return found


def away_m(floors: Iterable[FloorMap]) -> dict[str, float]:
    """For each bin that can be reached, the shorter of the ways from and to its drop-off."""
    found: dict[str, float] = {}
    for floor in floors:
        distances_mm, places = floor.layout.distances_mm, floor.layout.places(floor.reachable["index"].to_numpy())
        ways_m = np.minimum(distances_mm[DEPOT, places], distances_mm[places, DEPOT]) / 1000
        found |= zip(floor.reachable["key"], ways_m.tolist(), strict=True)
    return found


def marked_drop_offs(site: Site) -> list[tuple[int, float, float]]:
    return list(site.drop_offs.values_list("floor", "x_m", "y_m"))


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

    def __init__(self, site: Site, at: datetime | None = None) -> None:
        self.site, self._at, self._twins = site, at, same_floors(site)
        ids = {code: self.floor_id(pk) for code, pk in site.floor_ids().items()}
        floor_id = pl.col("floor").replace_strict(ids, default=None, return_dtype=pl.Int64)
        self.bins = bins_with_rules(site, location_map(site, at)).with_columns(floor_id=floor_id).drop_nulls("floor_id")

    def floor_id(self, pk: int) -> int:
        return min(self._twins.get(pk, [pk]))

    def floors(self, picks: pl.DataFrame) -> list[FloorMap]:
        """Those that have any of the picks."""
        is_drop_off = pl.col("key").is_in(picks["drop_off"].drop_nulls().unique().implode()) | _is_named(picks)
        drop_offs = {pk: self._marked(pk) or self._told(pk, picks) for pk in self._floor_ids(picks)}
        return self.floors_with(drop_offs, is_drop_off)

    def floors_with(
        self, drop_offs: Mapping[int, FoundDropOff | None], is_drop_off: pl.Expr | bool = False
    ) -> list[FloorMap]:
        return [
            FloorMap(
                floor,
                self._bins_on(floor.pk).with_row_index().with_columns(is_drop_off=is_drop_off),
                sorted(aisle_lines(self._twins.get(floor.pk, [floor.pk]), self._at)),
                drop_offs[floor.pk],
            )
            for floor in self.site.floors.filter(pk__in=drop_offs)
        ]

    def past_drop_offs(self, lines: pl.DataFrame) -> dict[int, FoundDropOff]:
        """One for each floor that has any of these lines. Where their jobs end comes first: a mark tells only of today.

        The bin that most jobs end with is the last resort, since it may be a best seller in a far corner.
        """
        picks, ends = only_picks(lines, self.bins["key"]), self.ends_of_jobs(lines)
        return {
            pk: ends.get(pk) or self._marked(pk) or self._told(pk, picks) or self._commonest_last_bin(pk, lines)
            for pk in self._floor_ids(lines)
        }

    def ends_of_jobs(self, lines: pl.DataFrame) -> dict[int, FoundDropOff]:
        """The drop-offs of those floors whose jobs name one."""
        picks = only_picks(lines, self.bins["key"])
        return {pk: found for pk in self._floor_ids(picks) if (found := self._where_jobs_end(pk, picks))}

    def _floor_ids(self, lines: pl.DataFrame) -> list[int]:
        return lines.join(self.bins, "key")["floor_id"].unique().sort().to_list()

    def _bins_on(self, floor_id: int) -> pl.DataFrame:
        return self.bins.filter(floor_id=floor_id)

    def _marked(self, floor_id: int) -> FoundDropOff | None:
        marked = self.site.drop_offs.filter(floor__in=self._twins.get(floor_id, [floor_id])).last()
        return FoundDropOff((marked.x_m, marked.y_m), "as it was marked") if marked else None

    def _told(self, floor_id: int, picks: pl.DataFrame) -> FoundDropOff | None:
        """By the jobs, or else by tags, or else by a location's name."""
        if found := self._where_jobs_end(floor_id, picks):
            return found
        if seen := self._seen_drop_offs[floor_id]:
            return _most_central(seen, "where tags show that trips end")
        named = self._bins_on(floor_id).filter(_is_named(picks))
        return _most_central(named.select("x", "y").rows(), "taken from a location's name") if len(named) else None

    def _where_jobs_end(self, floor_id: int, picks: pl.DataFrame) -> FoundDropOff | None:
        ends = picks.select("job", key="drop_off").unique().join(self._bins_on(floor_id), "key")
        return _most_central(ends.select("x", "y").rows(), "where the jobs end") if len(ends) else None

    def _commonest_last_bin(self, floor_id: int, lines: pl.DataFrame) -> FoundDropOff:
        last = lines.join(self._bins_on(floor_id), "key").sort("line").unique("job", keep="last")
        [(at_m, _)] = Counter(sorted(last.select("x", "y").rows())).most_common(1)
        return FoundDropOff(at_m, "the bin that most jobs end with")

    @cached_property
    def _seen_drop_offs(self) -> dict[int, list[Point]]:
        routed = self.site.shifts.filter(work__routed_jobs__gt=0, start__lte=self._at or timezone.now())
        ways, places = RoutePlanner(self.site, self._at), defaultdict(list)
        latest = routed.order_by("-start", "id")[:SHIFTS_LOOKED_AT]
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


def _is_named(picks: pl.DataFrame) -> pl.Expr:
    """Whether a bin has the name of a drop-off, and is never picked from."""
    return pl.col("key").str.contains(NAMED_AS_DROP_OFF) & ~pl.col("key").is_in(picks["key"].unique().implode())


def _most_central(places: list[Point], source: str) -> FoundDropOff:
    """The one with the least distance to all the others."""
    points, counts = zip(*Counter(sorted(places)).most_common(MOST_CANDIDATES), strict=True)
    at_m = np.array(points) @ [1, 1j]
    mean_m = np.average(np.abs(at_m[:, None] - at_m), 1, counts)
    return FoundDropOff(points[mean_m.argmin()], source, float(mean_m.min()))
