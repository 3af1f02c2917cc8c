"""A job's stops on a site's aisles."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache

import numpy as np

from mlcore.routing.aisles import REACH_M, Aisles, Unreachable
from warehouse.floors.models import aisle_lines, same_floors
from warehouse.jobs.locations import location_map
from warehouse.jobs.models import Line
from warehouse.sites.models import Site

MAX_STOPS = 200
# Of a place from the trace, such as a bench. Beyond the aisle's own width, the way to it is walked like any other.
HALF_AISLE_M, MAX_OFF_AISLE_M, TAG_SLACK_M = 1.0, 25.0, 2.5

Place = tuple[int, float, float]  # a floor's id, x and y


class NoRoute(ValueError):
    """The text says why, and completes “There is no route, since”."""


@dataclass(frozen=True)
class JobStops:
    """A job's locations. `first_is_fixed` if all is fetched from one place; moves are not `reorderable`."""

    codes: list[str]
    first_is_fixed: bool = False
    reorderable: bool = True


class RoutePlanner:
    """Finds routes between a site's locations. It reads the layout once: today's, or that `at` another time."""

    def __init__(self, site: Site, at: datetime | None = None) -> None:
        ids, twins = site.floor_ids(), same_floors(site)
        self._twins = {floor: min(both) for floor, both in twins.items()}
        self.places: dict[str, Place] = {
            key: (self.floor(ids.get(floor, 0)), x, y)
            for key, floor, x, y in location_map(site, at).select("key", "floor", "x", "y").iter_rows()
        }
        self._aisles = cache(
            lambda floor: Aisles(lines) if (lines := aisle_lines(twins.get(floor, [floor]), at)) else None
        )
        self._spots: dict[str, np.ndarray] = {}
        self._on_aisle: dict[str, Place] = {}

    def floor(self, floor_id: int) -> int:
        return self._twins.get(floor_id, floor_id)

    def ids_of(self, floor: int) -> list[int]:
        return [floor, *(other for other, same in self._twins.items() if same == floor)]

    def stops_of(self, lines: Sequence[Line]) -> JobStops:
        """The stops of a job's lines. A common source or destination that is not on the map is left out."""
        sources, ends = ([code.upper() for code in codes] for codes in zip(*(line[:2] for line in lines), strict=True))
        goals = [code for code in dict.fromkeys(ends) if code in self.places]
        if len(set(sources)) == 1 and len(set(ends)) > 1:
            first = [sources[0]] if sources[0] in self.places else []
            return JobStops(first + [code for code in ends if code], first_is_fixed=bool(first))
        if len(goals) <= 1:
            return JobStops([code for code in sources if code] + goals)
        pairs = (
            code
            for source, end in zip(sources, ends, strict=True)
            for code in (source, end if end in self.places else "")
        )
        return JobStops([code for code in pairs if code], reorderable=False)

    def on_aisles(self, codes: Sequence[str]) -> list[Place | None]:
        """For each location, the nearest point of an aisle, if one is within reach."""
        self._find_spots(codes)
        return [self._on_aisle.get(code) for code in codes]

    def _find_spots(self, codes: Sequence[str]) -> None:
        by_floor = defaultdict(list)
        for code in dict.fromkeys(codes):
            if code in self.places and code not in self._spots:
                by_floor[self.places[code][0]].append(code)
        for floor, new in by_floor.items():
            if aisles := self._aisles(floor):
                spots = aisles.spots([self.places[code][1:] for code in new])
                self._spots |= zip(new, spots, strict=True)
                points = zip(new, spots[:, 2] <= REACH_M, aisles.nearest_m(spots).tolist(), strict=True)
                self._on_aisle |= {code: (floor, x, y) for code, within_reach, (x, y) in points if within_reach}

    def spots(self, stops: Sequence[str | Place]) -> tuple[Aisles, np.ndarray]:
        """Returns the floor's aisles and each stop's spot on them. A stop is a location's code, or a traced place."""
        codes = [stop for stop in stops if isinstance(stop, str)]
        seen = [stop for stop in stops if not isinstance(stop, str)]
        if unknown := [code for code in codes if code not in self.places]:
            raise NoRoute(f"the location {unknown[0]} is not on the map")
        if not codes or len(codes) > MAX_STOPS:
            raise NoRoute(f"it has over {MAX_STOPS} stops" if codes else "it names no location")
        floor, *others = {place[0] for place in (*seen, *map(self.places.__getitem__, codes))}
        if others:
            raise NoRoute("it spans several floors")
        if (aisles := self._aisles(floor)) is None:
            raise NoRoute("its floor has no aisles")
        self._find_spots(codes)
        found = iter(aisles.spots([place[1:] for place in seen], TAG_SLACK_M) if seen else ())
        return aisles, np.array([self._spots[stop] if isinstance(stop, str) else next(found) for stop in stops])

    def distances_m(self, stops: Sequence[str | Place]) -> np.ndarray:
        aisles, spots = self.spots(stops)
        is_bin = np.array([isinstance(stop, str) for stop in stops])
        try:
            along_m = aisles.distances_m(spots, np.where(is_bin, REACH_M, MAX_OFF_AISLE_M))
        except Unreachable as error:
            place = f"the place where it {'ended' if error.stop else 'began'}"
            raise NoRoute(f"{f'the location {stops[error.stop]}' if is_bin[error.stop] else place} {error}") from None
        aside_m = np.where(is_bin, 0, (spots[:, 2] - HALF_AISLE_M).clip(0))
        along_m += aside_m + aside_m[:, None]
        np.fill_diagonal(along_m, 0)
        return along_m

    def path_m(self, stops: Sequence[str | Place]) -> np.ndarray:
        """The corners of the shortest way through stops that can reach each other, in their order."""
        aisles, spots = self.spots(stops)
        first, last = (
            [] if isinstance(stops[end], str) or spots[end, 2] <= HALF_AISLE_M else [stops[end][1:]] for end in (0, -1)
        )
        return np.array([*first, *aisles.way_m(spots), *last])
