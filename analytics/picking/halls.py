"""A site's map and aisles at one time, for measuring many round trips at once."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import polars as pl

from analytics.picking.floor_maps import FoundDropOff, SiteMap, away_m, usable
from analytics.picking.trips import in_walking_order, with_trips
from mlcore.savings.jobs import Jobs

REGIONS = 4
OFF_THE_MAP = REGIONS


class Hall:
    """Locations are codes in upper case. `drop_offs` are by floor, and a floor without one has no routes."""

    def __init__(self, site_map: SiteMap, drop_offs: Mapping[int, FoundDropOff]) -> None:
        self._region_of = _regions(site_map.bins)
        self._floors = usable(site_map.floors_with(drop_offs))
        self._index_of = [dict(floor.reachable.iter_rows()) for floor in self._floors]

    def lines_by_region(self, locations: Iterable[str]) -> list[int]:
        regions = np.fromiter((self._region_of.get(code, OFF_THE_MAP) for code in locations), int)
        return np.bincount(regions, minlength=OFF_THE_MAP + 1).tolist()

    def trips_m(self, trips: Sequence[Sequence[str]], *, in_best_order: bool) -> np.ndarray:
        """Each is a round trip from the drop-off of every floor that it visits. Unreachable locations are skipped."""
        from mlcore.savings.replay import listed_m, replay  # numba is slow to import

        total_m = np.zeros(len(trips))
        for floor, index_of in zip(self._floors, self._index_of, strict=True):
            stops = [(trip, index_of[code]) for trip, codes in enumerate(trips) for code in codes if code in index_of]
            if stops:
                jobs = Jobs.from_lines(*np.array(stops).T)
                total_m[jobs.ids] += replay(floor.layout, jobs) if in_best_order else listed_m(floor.layout, jobs)
        return total_m

    def walked_m(self, lines: pl.DataFrame) -> dict[int, float]:
        """The length of the trips as they were confirmed, each under the id of its first job."""

        def by_trip(ordered: pl.DataFrame) -> dict[int, float]:
            trips = ordered.group_by("trip", maintain_order=True).agg("key")
            return dict(zip(trips["trip"], self.trips_m(trips["key"].to_list(), in_best_order=False), strict=True))

        lines = with_trips(lines, away_m(self._floors))
        return by_trip(in_walking_order(lines, lambda ordered: sum(by_trip(ordered).values())))


def _regions(bins: pl.DataFrame) -> dict[str, int]:
    """Slices with equally many bins, floor by floor along the hall's longer side."""
    if bins.is_empty():
        return {}
    floor, *axes_m = bins.select("floor_id", "x", "y").to_numpy().T
    rank = np.lexsort((max(axes_m, key=np.ptp), floor)).argsort()
    return dict(zip(bins["key"], (rank * REGIONS // len(rank)).tolist(), strict=True))
