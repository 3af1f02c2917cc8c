"""A job's stops on a site's aisles."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from mlcore.routing.aisles import Aisles, Unreachable
from warehouse.floors.aisles import aisle_lines
from warehouse.floors.models import same_floors
from warehouse.jobs.locations import location_map
from warehouse.jobs.models import Line
from warehouse.sites.models import Site

MAX_STOPS = 200


class NoRoute(ValueError):
    """The text says why, and completes “There is no route, since”."""


@dataclass(frozen=True)
class Stops:
    """`first_is_fixed` where all is fetched from one place. Moves from here to there have one order only."""

    codes: list[str]
    first_is_fixed: bool = False
    reorderable: bool = True


class Ways:
    """For one piece of work: it keeps the site's layout as it first read it."""

    def __init__(self, site: Site) -> None:
        ids, twins = site.floor_ids(), same_floors(site)
        self._twins = {floor: min(both) for floor, both in twins.items()}
        self.places: dict[str, tuple[int, float, float]] = {
            key: (self.floor(ids.get(floor, 0)), x, y)
            for key, floor, x, y in location_map(site).select("key", "floor", "x", "y").iter_rows()
        }
        self._aisles = cache(lambda floor: Aisles(lines) if (lines := aisle_lines(twins.get(floor, [floor]))) else None)
        self._spots: dict[str, np.ndarray] = {}

    def floor(self, floor_id: int) -> int:
        return self._twins.get(floor_id, floor_id)

    def ids_of(self, floor: int) -> list[int]:
        return [floor, *(other for other, same in self._twins.items() if same == floor)]

    def stops_of(self, lines: Sequence[Line]) -> Stops:
        """Places that are not on the map are left out where they are only where all comes from or goes to."""
        sources, ends = ([code.upper() for code in codes] for codes in zip(*(line[:2] for line in lines), strict=True))
        goals = [code for code in dict.fromkeys(ends) if code in self.places]
        if len(set(sources)) == 1 and len(set(ends)) > 1:
            known = sources[0] in self.places
            return Stops(sources[:known] + [code for code in ends if code], first_is_fixed=known)
        if len(goals) <= 1:
            return Stops([code for code in sources if code] + goals)
        pairs = (
            code for source, end in zip(sources, ends, strict=True) for code in (source, end * (end in self.places))
        )
        return Stops([code for code in pairs if code], reorderable=False)

    def spots(
        self, codes: Sequence[str], start: tuple[int, float, float] | None = None
    ) -> tuple[int, Aisles, np.ndarray]:
        """Their floor and its aisles too. `start` is a floor and a place that comes before them."""
        if unknown := [code for code in codes if code not in self.places]:
            raise NoRoute(f"the location {unknown[0]} is not on the map")
        if not codes or len(codes) > MAX_STOPS:
            raise NoRoute(f"it has over {MAX_STOPS} stops" if codes else "it names no location")
        floor, *others = {self.places[code][0] for code in codes} | ({self.floor(start[0])} if start else set())
        if others:
            raise NoRoute("it spans several floors")
        if (aisles := self._aisles(floor)) is None:
            raise NoRoute("its floor has no aisles")
        new = [code for code in codes if code not in self._spots]
        found = aisles.spots([self.places[code][1:] for code in new] + ([start[1:]] if start else []))
        self._spots |= zip(new, found, strict=False)
        return floor, aisles, np.array([*found[len(new) :], *(self._spots[code] for code in codes)])

    def distances_m(self, codes: Sequence[str], start: tuple[int, float, float] | None = None) -> np.ndarray:
        _, aisles, spots = self.spots(codes, start)
        try:
            return aisles.distances_m(spots)
        except Unreachable as error:
            names = ["the place where it began"] * bool(start) + [f"the location {code}" for code in codes]
            raise NoRoute(f"{names[error.stop]} {error}") from None
