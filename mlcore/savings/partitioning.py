"""Set partitioning with HiGHS: the cheapest choice of trips that has every job once."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, linprog, milp
from scipy.sparse import csc_array

COLUMNS_PER_ROUND = 500


@dataclass(frozen=True)
class Relaxation:
    """The optimum where trips may be taken in part, which bounds the true one from below, and its dual prices."""

    cost: float
    job_prices: np.ndarray
    trip_price: float

    def reduced_costs(self, trips: csc_array, costs: np.ndarray) -> np.ndarray:
        return costs - self.job_prices @ trips - self.trip_price


def relaxed(trips: csc_array, costs: np.ndarray, least_trips: int, known: np.ndarray) -> Relaxation:
    """`trips` has a row for each job and a column for each trip. `known` are columns that have every job once.

    Other columns are brought in as they become worthwhile, so there may be millions.
    """
    used = known
    while True:
        solved = linprog(costs[used], -np.ones((1, len(used))), -least_trips, trips[:, used], np.ones(trips.shape[0]))
        found = Relaxation(float(solved.fun), solved.eqlin.marginals, -float(solved.ineqlin.marginals[0]))
        reduced = found.reduced_costs(trips, costs)
        worthwhile = np.setdiff1d(np.flatnonzero(reduced < -1e-6 * costs.max()), used)
        if not len(worthwhile):
            return found
        used = np.r_[used, worthwhile[np.argsort(reduced[worthwhile], kind="stable")[:COLUMNS_PER_ROUND]]]


def cheapest(trips: csc_array, costs: np.ndarray, least_trips: int, most_nodes: int) -> np.ndarray | None:
    """The best columns that so many nodes of branch and bound find, if any."""
    found = milp(
        costs,
        integrality=np.ones(len(costs)),
        bounds=Bounds(0, 1),
        constraints=[LinearConstraint(trips, 1, 1), LinearConstraint(np.ones(len(costs)), least_trips)],
        options={"node_limit": most_nodes, "presolve": False, "mip_rel_gap": 1e-3},
    )
    return None if found.x is None else np.flatnonzero(found.x > 0.5)
