"""The best order of stops, by fast-tsp: exactly for a few, and else by Lin-Kernighan search."""

import numpy as np
from fast_tsp import find_tour

LARGEST_COST = 2**16 - 1  # the solver's
# It solves up to 20 stops exactly, which from 16 on takes far longer than searching. Copies of a stop make it search.
EXACT_STOPS, SEARCHED_STOPS = 15, 21
# Its budget is wall time, which a busy machine may give to others. So it searches until several searches agree.
SEARCH_S_PER_STOP_SQUARED, LONGEST_SEARCH_S = 2.5e-6, 0.5
AGREEING, MOST_SEARCHES = 3, 12
MAX_STOPS = 2000


def length_m(distances_m: np.ndarray, order: np.ndarray | None = None, *, closed: bool = True) -> float:
    order = np.arange(len(distances_m)) if order is None else order
    return float(distances_m[order[:-1], order[1:]].sum() + closed * distances_m[order[-1], order[0]])


def best_order(distances_m: np.ndarray, *, closed: bool = True) -> np.ndarray:
    """From the first stop and back to it, or else on to the last. The given order, unless another is shorter."""
    given = np.arange(len(distances_m))
    if len(given) <= 3 or not distances_m.any():
        return given
    costs = distances_m.copy()
    if not closed:  # a tour that uses the way from the last stop to the first
        toll = ((given == 0) | (given == given[-1])) * costs.max()
        costs += toll + toll[:, None]
        costs[0, 0] = costs[0, -1] = costs[-1, 0] = costs[-1, -1] = 0
    # Stops in one place count once, or they would be all that the search sees of each other's surroundings.
    first_alike = (costs + (0 if closed else np.not_equal.outer(given, given) * (toll > 0)) < 1e-6).argmax(1)
    places = np.flatnonzero(np.bincount(first_alike))
    tour = places[_tour(costs[places[:, None], places])]
    tour = tour[np.arange(len(tour)) + (tour.argmin() - len(tour))]
    if (tour[1] > tour[-1]) if closed else (tour[-1] != given[-1]):
        tour = tour[-np.arange(len(tour))]
    rank = np.empty(len(given), int)
    rank[tour] = np.arange(len(tour))
    best = np.argsort(rank[first_alike], kind="stable")
    shorter = length_m(distances_m, best, closed=closed) < length_m(distances_m, closed=closed) - 1e-6
    return best if shorter else given


def _tour(costs: np.ndarray) -> np.ndarray:
    stops = len(costs)
    whole = np.rint(np.maximum(costs, costs.T) * (LARGEST_COST / costs.max())).astype(np.uint16)
    if stops <= EXACT_STOPS:
        return np.array(find_tour(whole)) if stops > 3 else np.arange(stops)
    rng, found = np.random.default_rng(0), []
    for _ in range(MOST_SEARCHES):
        shuffled = rng.permutation(max(stops, SEARCHED_STOPS))
        seconds = min(SEARCH_S_PER_STOP_SQUARED * len(shuffled) ** 2, LONGEST_SEARCH_S)
        tour = shuffled[find_tour(whole[np.ix_(shuffled % stops, shuffled % stops)], seconds)]
        found.append((round(length_m(costs, tour := tour[tour < stops]), 3), tour))
        found.sort(key=lambda each: each[0])
        if len(found) >= AGREEING and found[0][0] == found[AGREEING - 1][0]:
            break
    return found[0][1]
