"""Sharing jobs out so that metres and seconds both fall evenly: largest first, then moves and swaps."""

from bisect import bisect_left

import numpy as np

NOBODY = -1
TIME_WEIGHT = 0.3  # where both cannot be even, walking matters more
EXCESS_WEIGHT = (100, 0)  # and above all that nobody walks more than their share
MAX_RELIEF = 0.25
ROUNDS = 60
MAX_OWN_CANDIDATES, MAX_OTHER_CANDIDATES, MAX_EVALUATIONS = 40, 2000, 60_000_000


def shares_of(hours: np.ndarray, recent: np.ndarray, budget: float) -> np.ndarray:
    """Each worker's part of the work, by their hours. `recent` is their load of late, and NaN where it is unknown.

    Those who walked more than the mean get less, by half of that excess, but so that nobody gets over `budget` more.
    """
    known = ~np.isnan(recent)
    usual = np.average(recent[known], weights=hours[known]) if known.any() else 0
    relief = (np.nan_to_num(recent / usual - 1) / 2).clip(0, MAX_RELIEF) if usual else np.zeros(len(hours))
    relief *= min(1, budget / (1 + budget) / (np.average(relief, weights=hours) or 1))
    return hours * (1 - relief) / (hours @ (1 - relief))


def balanced(sizes: np.ndarray, shares: np.ndarray, limits: np.ndarray) -> np.ndarray:
    """Each job's worker, or NOBODY. `sizes` and `limits` have a row of metres and seconds for each job and worker.

    Where not all fit, those that are listed first are taken.
    """
    owner = np.full(len(sizes), NOBODY)
    possible = np.flatnonzero([(size <= limits).all(1).any() for size in sizes])
    scale = np.maximum(sizes[possible].sum(0), 1e-9) / np.sqrt([1, TIME_WEIGHT])
    sizes, limits = sizes / scale, limits / scale
    loads = np.zeros_like(limits)

    def place(job: int) -> bool:
        if (fits := (loads + sizes[job] <= limits).all(1)).any():
            owner[job] = np.where(fits, (2 * loads + sizes[job]) @ sizes[job] / shares, np.inf).argmin()
            loads[owner[job]] += sizes[job]
        return bool(fits.any())

    def too_many(count: int) -> bool:
        owner[:], loads[:], first = NOBODY, 0, possible[:count]
        return not all(map(place, first[np.argsort(-(sizes[first] ** 2).sum(1), kind="stable")]))

    if too_many(taken := len(possible)):
        too_many(taken := bisect_left(range(taken), True, key=too_many) - 1)
    _even_out(owner, sizes, loads, shares, limits)
    if sum(map(place, possible[taken:])):
        _even_out(owner, sizes, loads, shares, limits)
    return owner


def _even_out(owner: np.ndarray, sizes: np.ndarray, loads: np.ndarray, shares: np.ndarray, limits: np.ndarray) -> None:
    """Lowers the sum of load² / share, which is least where each load is in proportion to its share."""
    rng, workers, tried = np.random.default_rng(0), np.arange(len(shares)), 0
    # Swapping with one of these empty jobs, of which each worker has one, is a move.
    size, held = np.r_[sizes, np.zeros_like(loads)], np.r_[owner, workers]
    empty = len(sizes) + workers

    def sample(jobs: np.ndarray, most: int) -> np.ndarray:
        return jobs if len(jobs) <= most else rng.choice(jobs, most, replace=False)

    def cost(who: np.ndarray | np.intp, axis: int, load: np.ndarray) -> np.ndarray:
        over = np.maximum(load - shares[who] * loads[:, axis].sum(), 0)
        return (load**2 + EXCESS_WEIGHT[axis] * over**2) / shares[who]

    for _ in range(ROUNDS):
        improved = False
        for worker in np.argsort(-loads[:, 0] / shares):
            jobs = held[: len(sizes)]
            own = np.r_[sample(np.flatnonzero(jobs == worker), MAX_OWN_CANDIDATES), empty[worker]]
            others = np.r_[sample(np.flatnonzero((jobs != worker) & (jobs != NOBODY)), MAX_OTHER_CANDIDATES), empty]
            other, change = held[others], np.zeros((len(own), len(others)))
            for axis in range(2):
                gain = size[others, axis] - size[own, axis][:, None]
                for who, more in (worker, gain), (other, -gain):
                    change += cost(who, axis, loads[who, axis] + more) - cost(who, axis, loads[who, axis])
                    change[loads[who, axis] + more > limits[who, axis]] = np.inf
            row, column = np.unravel_index(change.argmin(), change.shape)
            if change[row, column] < -1e-10:
                given, got, partner = own[row], others[column], other[column]
                loads[[worker, partner]] += np.outer([1, -1], size[got] - size[given])
                held[[given, got]], improved = (partner, worker), True
                held[empty] = workers
            tried += change.size
        if not improved or tried > MAX_EVALUATIONS:
            break
    owner[:] = held[: len(sizes)]
