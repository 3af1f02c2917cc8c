"""The order in which a site's trips are walked today, as a rule that also holds for trips that nobody has walked."""

import numpy as np
from scipy.optimize import nnls

from mlcore.savings.jobs import Jobs
from mlcore.savings.layout import Layout
from mlcore.savings.replay import BEST_ORDER, Habit, listed_m, replay

MOST_LINES = 20_000
# Short trips are as long in any order. This penalty then decides for the best order.
PENALTY = 0.003
MIN_SHARE = 0.02


def learn_habit(layout: Layout, trips: Jobs, code_numbers: np.ndarray) -> Habit:
    """Explains the trips' lengths, as their lines are listed, by the best order, that of the codes, and a random one.

    It matters for a forecast: goods that are moved near the depot may still lie far apart in the order of their codes.
    """
    trips = trips.sample(MOST_LINES)
    orders = [None, code_numbers, np.random.default_rng(0).permutation(len(code_numbers))]
    routes_m = np.column_stack([replay(layout, trips, sort_numbers=each) for each in orders])
    picked_m = listed_m(layout, trips)
    penalties = PENALTY * np.linalg.norm(picked_m) * np.eye(len(orders))[1:]
    weights, _ = nnls(np.r_[routes_m, penalties], np.r_[picked_m, np.zeros(len(penalties))])
    weights[weights < MIN_SHARE] = 0
    if not (explained_m := (routes_m @ weights).sum()):
        return BEST_ORDER
    weights *= picked_m.sum() / explained_m
    return [(weight, order) for weight, order in zip(weights.tolist(), orders, strict=True) if weight]
