"""A site's map and aisles at one time, for measuring many round trips at once."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime

import numpy as np

from mlcore.savings.jobs import Jobs
from mlcore.savings.layout import Layout
from warehouse.jobs.ways import Place, RoutePlanner
from warehouse.sites.models import Site

REGIONS = 4
OFF_THE_MAP = REGIONS
NAMED_AS_DROP_OFF = r"^(DEPOT|DROP.?OFF|PACK(ING)?|DISPATCH|SHIP(PING)?|VERSAND)([^A-Z]|$)"
# Rarer destinations are bins that goods were put into.
MIN_DEPOT_SHARE = 0.05


def marked_drop_offs(site: Site) -> list[Place]:
    return list(site.drop_offs.values_list("floor", "x_m", "y_m"))


def likely_depots(site: Site, at: datetime, destinations: Counter[str], last_bins: Counter[str]) -> list[str]:
    """Locations, the likeliest first. Jobs' destinations lead, since a mark tells only of today.

    The bin that most jobs end with is the last resort: it may be a best seller in a far corner.
    """
    planner = RoutePlanner(site, at)
    depots = [code for code, jobs in destinations.most_common() if jobs >= MIN_DEPOT_SHARE * destinations.total()]
    for floor, *mark_m in marked_drop_offs(site):
        places = planner.places.items()
        away_m = [(math.dist(mark_m, at_m), code) for code, (on, *at_m) in places if on == planner.floor(floor)]
        depots += [code for _, code in heapq.nsmallest(1, away_m)]
    depots += sorted(code for code in planner.places if re.search(NAMED_AS_DROP_OFF, code) and code not in last_bins)
    return depots + [code for counts in (destinations, last_bins) for code, _ in counts.most_common()]


class Hall:
    """Locations are codes in upper case. A floor's depot is the first of `depots` that lies at one of its aisles."""

    def __init__(self, site: Site, at: datetime, depots: Sequence[str]) -> None:
        planner, by_floor = RoutePlanner(site, at), defaultdict(list)
        self._places = planner.places
        for code, (floor, *_) in self._places.items():
            by_floor[floor].append(code)
        self._region_of = self._regions()
        self._floors: dict[str, tuple[Layout, dict[str, int]]] = {}
        for depot, place in zip(depots, planner.on_aisles(depots), strict=True):
            if place and (codes := by_floor.pop(place[0], None)):
                with suppress(ValueError):  # a floor that is too large to route still has regions
                    locations_m = [self._places[code][1:] for code in codes]
                    layout = Layout.of(planner.spots([depot])[0], locations_m, place[1:])
                    reachable = {codes[index]: index for index in np.flatnonzero(layout.reachable).tolist()}
                    self._floors[depot] = layout, reachable

    @property
    def depots(self) -> list[str]:
        return list(self._floors)

    def _regions(self) -> dict[str, int]:
        """Slices with equally many bins, floor by floor along the hall's longer side."""
        if not self._places:
            return {}
        floor, *axes_m = np.array(list(self._places.values())).T
        rank = np.lexsort((max(axes_m, key=np.ptp), floor)).argsort()
        return dict(zip(self._places, (rank * REGIONS // len(rank)).tolist(), strict=True))

    def lines_by_region(self, locations: Iterable[str]) -> list[int]:
        regions = np.fromiter((self._region_of.get(code, OFF_THE_MAP) for code in locations), int)
        return np.bincount(regions, minlength=OFF_THE_MAP + 1).tolist()

    def trips_m(self, trips: Sequence[Sequence[str]], *, in_best_order: bool) -> np.ndarray:
        """Each is a round trip from the depot of every floor that it visits. Unreachable locations are skipped."""
        from mlcore.savings.replay import listed_m, replay  # numba is slow to import

        total_m = np.zeros(len(trips))
        for layout, index_of in self._floors.values():
            stops = [(trip, index_of[code]) for trip, codes in enumerate(trips) for code in codes if code in index_of]
            if stops:
                jobs = Jobs.from_lines(*np.array(stops).T)
                total_m[jobs.ids] += replay(layout, jobs) if in_best_order else listed_m(layout, jobs)
        return total_m
