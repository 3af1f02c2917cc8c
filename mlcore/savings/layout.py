"""One floor's locations and its depot, with the walking distances between them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mlcore.routing.aisles import REACH_M, Aisles

DEPOT, UNREACHABLE = 0, -1
MAX_PLACES, MAX_STRETCHES = 6000, 12_000
MAX_DISTANCE_M = 500_000  # so that sums of a few distances fit 32 bits
BATCH_ROWS = 200


@dataclass(frozen=True)
class Layout:
    """A place is a point of an aisle, shared by the locations above and opposite each other. Place 0 is the depot.

    Distances are whole millimetres, so that a search never takes a rounding error for a gain.
    """

    aisles: Aisles
    location_spots: np.ndarray
    place_spots: np.ndarray
    place_of: np.ndarray
    distances_mm: np.ndarray

    @classmethod
    def of(cls, aisles: Aisles, locations_m: ArrayLike, depot_m: ArrayLike) -> "Layout":
        depot, spots = aisles.spots(depot_m), aisles.spots(locations_m)
        if depot[0, 2] > REACH_M:
            raise ValueError(f"The depot is {depot[0, 2]:,.1f} m from the nearest aisle, over {REACH_M:g} m.")
        there_and_back_m = aisles.between_m(depot, spots)[0] + _between_m(aisles, spots, depot)[:, 0]
        reachable = (spots[:, 2] <= REACH_M) & np.isfinite(there_and_back_m)
        if there_and_back_m[reachable].max(initial=0) > MAX_DISTANCE_M:
            raise ValueError(f"The aisles are over {MAX_DISTANCE_M / 1000:g} km long. Check their unit.")
        return cls._with_places(aisles, spots, depot, reachable, MAX_PLACES)

    @classmethod
    def _with_places(
        cls, aisles: Aisles, spots: np.ndarray, depot: np.ndarray, reachable: np.ndarray, most: int
    ) -> "Layout":
        firsts, group = _grouped(spots[reachable], most)
        place_of = np.full(len(spots), UNREACHABLE, np.int32)
        place_of[reachable] = group + 1
        places = np.r_[depot, spots[reachable][firsts]]
        distances_mm = np.empty((len(places), len(places)), np.int32)
        for row in range(0, len(places), BATCH_ROWS):
            rows = slice(row, row + BATCH_ROWS)
            distances_mm[rows] = np.rint(1000 * aisles.between_m(places[rows], places).clip(max=MAX_DISTANCE_M))
        return cls(aisles, spots, places, place_of, distances_mm)

    @property
    def reachable(self) -> np.ndarray:
        """For each location, whether a way leads from the depot to it and back."""
        return self.place_of != UNREACHABLE

    def coarser(self, most_places: int) -> "Layout":
        """With neighbours along an aisle taken as one place, as far as is needed to have no more than that many."""
        if len(self.place_spots) - 1 <= most_places:
            return self
        return self._with_places(self.aisles, self.location_spots, self.place_spots[:1], self.reachable, most_places)

    def places(self, locations: np.ndarray) -> np.ndarray:
        if not self.reachable[locations].all():
            raise ValueError("A job has a location that cannot be reached from the depot.")
        return self.place_of[locations]


def _between_m(aisles: Aisles, origins: np.ndarray, goals: np.ndarray) -> np.ndarray:
    parts = np.array_split(origins, len(origins) // BATCH_ROWS + 1)
    return np.concatenate([aisles.between_m(part, goals) for part in parts])


def _grouped(spots: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """One spot of each group, and each spot's group. Groups are in order along each stretch of aisle."""
    step_mm, along_mm = 1, np.rint(spots[:, 1] * 1000).astype(np.int64)
    while True:
        cells = spots[:, 0].astype(np.int64) << 32 | along_mm // step_mm
        _, firsts, group = np.unique(cells, return_index=True, return_inverse=True)
        if len(firsts) <= most or step_mm > along_mm.max():
            break
        step_mm = max(100, step_mm * 3 // 2)
    if len(firsts) > MAX_STRETCHES:
        raise ValueError(f"The locations lie along over {MAX_STRETCHES:,} stretches of aisle. Take a part at a time.")
    return firsts, group
