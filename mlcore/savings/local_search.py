"""Short round trips in microseconds, for searches that price millions of them.

`mlcore.routing.tours` takes milliseconds for one, and works against the clock. Here the same input always gives the
same tour. A tour is the first `size` places of an array, and begins with the depot. Distances may differ by direction.
"""

from dataclasses import dataclass

import numpy as np

from mlcore.savings.compiling import compiled, inner
from mlcore.savings.layout import DEPOT

MAX_KICKED_STOPS = 100  # beyond this, kicks grow fewer so that a tour's work stays bounded


@inner
def copy_into(target: np.ndarray, source: np.ndarray, size: int) -> None:
    """As assigning a slice, which takes numba seconds to compile."""
    for index in range(size):
        target[index] = source[index]


@inner
def tour_mm(distances_mm: np.ndarray, tour: np.ndarray, size: int) -> int:
    total_mm = 0
    for stop in range(size - 1):
        total_mm += distances_mm[tour[stop], tour[stop + 1]]
    return total_mm + distances_mm[tour[size - 1], tour[0]]


@inner
def insert(distances_mm: np.ndarray, tour: np.ndarray, size: int, place: int) -> tuple[int, int]:
    """Adds a place where its detour is least, unless the tour has it. Gives the new size and the detour."""
    least_mm, best, before = 1 << 40, 0, tour[size - 1]
    for stop in range(size):
        after = tour[stop]
        if after == place:
            return size, 0
        detour_mm = distances_mm[before, place] + distances_mm[place, after] - distances_mm[before, after]
        if detour_mm < least_mm:
            least_mm, best = detour_mm, stop or size
        before = after
    for stop in range(size, best, -1):
        tour[stop] = tour[stop - 1]
    tour[best] = place
    return size + 1, least_mm


@inner
def improve(distances_mm: np.ndarray, tour: np.ndarray, size: int) -> int:
    """Makes 2-opt and 3-opt moves until none shortens the tour. Gives the number of moves that it looked at."""
    if size < 3:
        return 1
    # Twice round, so that a move can begin at any stop.
    ring, leg_mm, turned_mm = (
        np.empty(2 * size + 1, np.int32),
        np.empty(2 * size, np.int64),
        np.empty(2 * size + 1, np.int64),
    )
    work, start, unchanged = 0, 0, 0
    while unchanged < size:
        if unchanged == 0:
            _unroll(distances_mm, tour, size, ring, leg_mm, turned_mm)
        moved, looked_at = _move_after(distances_mm, tour, size, ring, leg_mm, turned_mm, start)
        work += looked_at
        unchanged = 0 if moved else unchanged + 1
        if not moved:
            start = (start + 1) % size
    depot = 0
    while ring[depot] != DEPOT:
        depot += 1
    copy_into(tour, ring[depot:], size)
    return work


@inner
def _unroll(
    distances_mm: np.ndarray, tour: np.ndarray, size: int, ring: np.ndarray, leg_mm: np.ndarray, turned_mm: np.ndarray
) -> None:
    """`turned_mm` sums how much longer the legs up to each stop are when walked backwards."""
    turned_mm[0], ring[2 * size] = 0, tour[0]
    for stop in range(size):
        here, onward = tour[stop], tour[stop + 1 if stop + 1 < size else 0]
        ring[stop] = ring[stop + size] = here
        leg_mm[stop] = leg_mm[stop + size] = distances_mm[here, onward]
        turned_mm[stop + 1] = turned_mm[stop] + distances_mm[onward, here] - leg_mm[stop]
    for stop in range(1, size + 1):
        turned_mm[stop + size] = turned_mm[size] + turned_mm[stop]


@inner
def _move_after(
    distances_mm: np.ndarray,
    tour: np.ndarray,
    size: int,
    ring: np.ndarray,
    leg_mm: np.ndarray,
    turned_mm: np.ndarray,
    i: int,
) -> tuple[bool, int]:
    """Makes the first gainful move that cuts the legs after stops i < j < k and gives i a nearer successor."""
    a, b, end, work = ring[i], ring[i + 1], i + size, size
    for near in range(i + 2, end):
        gain_mm = leg_mm[i] - distances_mm[a, ring[near]]
        if gain_mm <= 0:
            continue
        work += 3 * (end - near)
        # The nearer stop ends the first piece, which is walked backwards, and perhaps the second is too.
        j = near
        open_mm = gain_mm + leg_mm[j] - (turned_mm[j] - turned_mm[i + 1])
        d = ring[j + 1]
        if open_mm > distances_mm[b, d]:
            return _rejoin(tour, ring, i, size, (j, i + 1), (j + 1, j + 1)), work
        for k in range(j + 2, end):
            left_mm = open_mm - distances_mm[b, ring[k]]
            if left_mm > 0 and left_mm + leg_mm[k] - (turned_mm[k] - turned_mm[j + 1]) > distances_mm[d, ring[k + 1]]:
                return _rejoin(tour, ring, i, size, (j, i + 1), (k, j + 1)), work
        # The nearer stop begins the second piece, and the first follows it in either direction.
        j = near - 1
        open_mm, c = gain_mm + leg_mm[j], ring[j]
        for k in range(near, end):
            e, f, cut_mm = ring[k], ring[k + 1], open_mm + leg_mm[k]
            if cut_mm > distances_mm[e, b] + distances_mm[c, f]:
                return _rejoin(tour, ring, i, size, (near, k), (i + 1, j)), work
            if cut_mm - (turned_mm[j] - turned_mm[i + 1]) > distances_mm[e, c] + distances_mm[b, f]:
                return _rejoin(tour, ring, i, size, (near, k), (j, i + 1)), work
    return False, work


@inner
def _rejoin(
    tour: np.ndarray, ring: np.ndarray, after: int, size: int, first: tuple[int, int], second: tuple[int, int]
) -> bool:
    """Writes two pieces of the ring, each from one of its ends to the other, behind a stop of the tour."""
    for begin, end in (first, second):
        step = 1 if end >= begin else -1
        for stop in range(begin, end + step, step):
            after = after + 1 if after + 1 < size else 0
            tour[after] = ring[stop]
    return True


@inner
def shorten(distances_mm: np.ndarray, tour: np.ndarray, size: int, kicks: int) -> int:
    """Iterated local search: reverses three pieces and improves the tour, that many times. Gives its length."""
    improve(distances_mm, tour, size)
    best_mm, trial, state = tour_mm(distances_mm, tour, size), np.empty(size, np.int32), 1
    if size > MAX_KICKED_STOPS:
        kicks = kicks * MAX_KICKED_STOPS**2 // size**2
    for _ in range(min(kicks, (size - 1) * (size - 2) // 2)):
        copy_into(trial, tour, size)
        for _ in range(3):
            state = state * 48_271 % 2_147_483_647  # Park and Miller's generator, which leaves numba's own alone
            one, other = 1 + state % (size - 1), 1 + state // size % (size - 1)
            low, high = (one, other) if one < other else (other, one)
            for step in range((high - low + 1) // 2):
                trial[low + step], trial[high - step] = trial[high - step], trial[low + step]
        improve(distances_mm, trial, size)
        trial_mm = tour_mm(distances_mm, trial, size)
        if trial_mm <= best_mm:
            best_mm = trial_mm
            copy_into(tour, trial, size)
    return best_mm


@inner
def build(distances_mm: np.ndarray, tour: np.ndarray, places: np.ndarray, kicks: int) -> tuple[int, int]:
    """Writes a short tour through the places. Gives its size and its length."""
    tour[0], size = DEPOT, 1
    for place in places:
        size = insert(distances_mm, tour, size, place)[0]
    return size, shorten(distances_mm, tour, size, kicks)


@dataclass(frozen=True)
class Tours:
    """Tour `n` leads from the depot through `places[starts[n] : starts[n + 1]]` and back."""

    starts: np.ndarray
    places: np.ndarray
    lengths_mm: np.ndarray

    def order(self, tour: int, places: np.ndarray) -> np.ndarray:
        """The indices that put lines at these places in the order of that tour."""
        visited = self.places[self.starts[tour] : self.starts[tour + 1]]
        by_place = np.argsort(visited)
        return np.argsort(by_place[np.searchsorted(visited[by_place], places)], kind="stable")


def shortest_tours(distances_mm: np.ndarray, starts: np.ndarray, places: np.ndarray, kicks: int) -> Tours:
    """A short tour through each run of places."""
    tours = Tours(np.zeros_like(starts), np.empty_like(places), np.empty(len(starts) - 1, np.int64))
    _build_each(distances_mm, starts, places, kicks, tours.starts, tours.places, tours.lengths_mm)
    return Tours(tours.starts, tours.places[: tours.starts[-1]], tours.lengths_mm)


@compiled
def _build_each(
    distances_mm: np.ndarray,
    starts: np.ndarray,
    places: np.ndarray,
    kicks: int,
    tour_starts: np.ndarray,
    tour_places: np.ndarray,
    lengths_mm: np.ndarray,
) -> None:
    tour = np.empty(len(distances_mm), np.int32)
    for run in range(len(lengths_mm)):
        size, lengths_mm[run] = build(distances_mm, tour, places[starts[run] : starts[run + 1]], kicks)
        copy_into(tour_places[tour_starts[run] :], tour[1:], size - 1)
        tour_starts[run + 1] = tour_starts[run] + size - 1
