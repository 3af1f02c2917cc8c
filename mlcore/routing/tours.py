"""The best order of stops, by fast-tsp: exactly for a few, and else by Lin-Kernighan search."""

import numpy as np
from fast_tsp import find_tour

LARGEST_COST = 2**16 - 1  # the solver's
# It solves up to 20 stops exactly, which from 16 on takes far longer than searching. Copies of a stop make it search.
EXACT_STOPS, SEARCHED_STOPS = 15, 21
# Its budget is wall time, which a busy machine may give to others. So it searches until several searches agree.
SEARCH_S_PER_STOP_SQUARED, LONGEST_SEARCH_S = 2.5e-6, 0.5
MIN_AGREEING, MAX_SEARCHES = 3, 12
EXACT_ONE_WAY_STOPS = 13
MAX_STOPS = 2000


def length_m(distances_m: np.ndarray, order: np.ndarray | None = None, *, closed: bool = True) -> float:
    order = np.arange(len(distances_m)) if order is None else order
    back_m = distances_m[order[-1], order[0]] if closed else 0
    return float(distances_m[order[:-1], order[1:]].sum() + back_m)


def best_order(distances_m: np.ndarray, *, closed: bool = True) -> np.ndarray:
    """From the first stop and back to it, or else on to the last. The given order, unless another is shorter."""
    given = np.arange(len(distances_m))
    if len(given) <= (2 if closed else 3) or not distances_m.any():
        return given
    symmetric = np.abs(distances_m - distances_m.T).max() < 1e-6
    best = (_best_two_way if symmetric else _best_one_way)(distances_m, closed)
    shorter = length_m(distances_m, best, closed=closed) < length_m(distances_m, closed=closed) - 1e-6
    return best if shorter else given


def _best_two_way(distances_m: np.ndarray, closed: bool) -> np.ndarray:
    given, costs = np.arange(len(distances_m)), distances_m.copy()
    if not closed:  # a tour that uses the way from the last stop to the first
        toll = np.where((given == 0) | (given == given[-1]), costs.max(), 0)
        costs += toll + toll[:, None]
        costs[0, 0] = costs[0, -1] = costs[-1, 0] = costs[-1, -1] = 0
    # Stops in one place count once, or they would be all that the search sees of each other's surroundings.
    first_duplicate = (costs + (0 if closed else np.not_equal.outer(given, given) * (toll > 0)) < 1e-6).argmax(1)
    places = np.flatnonzero(np.bincount(first_duplicate))
    tour = places[_tour(costs[places[:, None], places])]
    tour = tour[np.arange(len(tour)) + (tour.argmin() - len(tour))]
    if (tour[1] > tour[-1]) if closed else (tour[-1] != given[-1]):
        tour = tour[-np.arange(len(tour))]
    return _with_duplicates(tour, first_duplicate)


def _with_duplicates(tour: np.ndarray, first_duplicate: np.ndarray) -> np.ndarray:
    rank = np.empty(len(first_duplicate), int)
    rank[tour] = np.arange(len(tour))
    return np.argsort(rank[first_duplicate], kind="stable")


def _best_one_way(distances_m: np.ndarray, closed: bool) -> np.ndarray:
    """For distances that differ by direction."""
    costs = distances_m.copy()
    if not closed:  # coming back to the first stop stands for reaching the last
        costs[:, 0] = costs[:, -1]
        costs = costs[:-1, :-1]
    first_duplicate = (np.eye(len(costs), dtype=bool) | (costs + costs.T < 1e-6)).argmax(1)
    first_duplicate = np.where(first_duplicate == 0, np.arange(len(costs)), first_duplicate)
    places = np.flatnonzero(np.bincount(first_duplicate))
    solve = _held_karp if len(places) <= EXACT_ONE_WAY_STOPS else _search_one_way
    order = _with_duplicates(places[solve(costs[places[:, None], places])], first_duplicate)
    return order if closed else np.r_[order, len(order)]


def _held_karp(costs: np.ndarray) -> np.ndarray:
    """The shortest tour from stop 0, by dynamic programming over the sets of the other stops."""
    others = np.arange(len(costs) - 1)
    sets, bits = np.arange(1 << len(others)), 1 << others
    shortest = np.full((len(sets), len(others)), np.inf)  # through a set, and ending at one of its stops
    shortest[bits, others] = costs[0, 1:]
    sizes = np.bitwise_count(sets)
    for size in range(2, len(others) + 1):
        own = sets[sizes == size]
        onward = (shortest[own[:, None] ^ bits] + costs[1:, 1:].T).min(2)
        shortest[own] = np.where(own[:, None] & bits, onward, np.inf)
    backwards, left = [0], sets[-1]
    while left:
        backwards.append(1 + int((shortest[left] + costs[1:, backwards[-1]]).argmin()))
        left ^= bits[backwards[-1] - 1]
    return np.array([0, *backwards[:0:-1]])


def _search_one_way(costs: np.ndarray) -> np.ndarray:
    """As a two-way tour in which each stop has an entrance and an exit (Jonker and Volgenant, 1983)."""
    stops, longest = len(costs), costs.max()
    between = costs + longest
    np.fill_diagonal(between, 0)
    barred = np.full((stops, stops), 4 * longest)
    np.fill_diagonal(barred, 0)
    tour = _tour(np.block([[barred, between.T], [between, barred]]))
    tour = np.roll(tour, -tour.argmin())
    entrances = tour[tour < stops]
    return min(entrances, entrances[-np.arange(stops)], key=lambda order: length_m(costs, order))


def _tour(costs: np.ndarray) -> np.ndarray:
    stops = len(costs)
    whole = np.rint(np.maximum(costs, costs.T) * (LARGEST_COST / costs.max())).astype(np.uint16)
    if stops <= EXACT_STOPS:
        return np.array(find_tour(whole)) if stops > 3 else np.arange(stops)
    rng, found = np.random.default_rng(0), []
    for _ in range(MAX_SEARCHES):
        shuffled = rng.permutation(max(stops, SEARCHED_STOPS))
        seconds = min(SEARCH_S_PER_STOP_SQUARED * len(shuffled) ** 2, LONGEST_SEARCH_S)
        tour = shuffled[find_tour(whole[np.ix_(shuffled % stops, shuffled % stops)], seconds)]
        found.append((round(length_m(costs, tour := tour[tour < stops]), 3), tour))
        found.sort(key=lambda each: each[0])
        if len(found) >= MIN_AGREEING and found[0][0] == found[MIN_AGREEING - 1][0]:
            break
    return found[0][1]
