"""Simulated batching instances after Henn and Wäscher's, and a lower bound on each one's optimum.

The bound shares no routing with the solver: every trip that fits the cart is routed exactly, by Ratliff and Rosenthal's
dynamic programme for a single block of aisles, and set partitioning chooses among them.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array

from mlcore.routing.aisles import Aisles
from mlcore.savings.compiling import compiled
from mlcore.savings.jobs import Jobs
from mlcore.savings.layout import Layout
from mlcore.savings.partitioning import Relaxation, relaxed

AISLES, CELLS, PITCH_M = 10, 45, 5
LENGTH_M = CELLS + 1
LEAST_LINES, MOST_LINES = 5, 25
# With class-based demand, the share of picks in the first aisle, in the next three, and in the rest.
CLASS_SHARES = np.repeat([0.52, 0.36 / 3, 0.12 / 6], [1, 3, 6])
NEVER_M = 10**6
# Powers of two all leave different remainders by 67.
BIT_BY_REMAINDER = np.zeros(67, np.int64)
BIT_BY_REMAINDER[(1 << np.arange(LENGTH_M)) % 67] = np.arange(LENGTH_M)
TRIPS_PER_ROUND = 1000
MARGINS, MOST_TRIPS, MOST_NODES = 10, 30_000, 60_000


@dataclass(frozen=True)
class Instance:
    """Location `n` is cell `n % CELLS` of aisle `n // CELLS`. The depot is at the front of the first aisle."""

    layout: Layout
    jobs: Jobs
    capacity: int


def instance(orders: int, capacity: int, seed: int, *, class_based: bool = False) -> Instance:
    rng = np.random.default_rng([orders, capacity, seed])
    lines = [(x, 0, x, LENGTH_M) for x in range(0, AISLES * PITCH_M, PITCH_M)]
    lines += [(0, y, (AISLES - 1) * PITCH_M, y) for y in (0, LENGTH_M)]
    aisle, cell = np.divmod(np.arange(AISLES * CELLS), CELLS)
    job = np.repeat(np.arange(orders), rng.integers(LEAST_LINES, MOST_LINES + 1, orders))
    location = rng.choice(len(aisle), len(job), p=CLASS_SHARES[aisle] / CELLS if class_based else None)
    layout = Layout.of(Aisles(lines), np.c_[aisle * PITCH_M, cell + 1], (0, 0))
    return Instance(layout, Jobs.from_lines(job, location), capacity)


def cells_of(jobs: Jobs) -> np.ndarray:
    """A number for each job and aisle, in which bit `y` marks a stop `y` metres from the front."""
    cells = np.zeros((len(jobs), AISLES), np.int64)
    np.bitwise_or.at(cells, (jobs.job_of_line, jobs.locations // CELLS), 1 << (jobs.locations % CELLS + 1))
    cells[:, 0] |= 1  # the depot
    return cells


def lower_bound_m(given: Instance, plan: list[np.ndarray]) -> float:
    """No plan is shorter than this. `plan` is any one to start from, as each trip's jobs.

    Column generation gives the optimum where trips may be taken in part. A plan that is at most some margin above that
    has only trips whose reduced cost is within the margin, so a search among those few can rule it out.
    """
    least_trips, trips = math.ceil(given.jobs.lines.sum() / given.capacity), list(plan)
    while True:
        bound = relaxed(*_priced(given, trips), least_trips, np.arange(len(plan)))
        if not (more := _trips_within(given, bound, -0.01, TRIPS_PER_ROUND)):
            break
        trips += more
    gap_m, proved_m = _priced(given, plan)[1].sum() - bound.cost, 0.0
    for margin_m in gap_m * np.linspace(0, 1, MARGINS + 1)[1:] - 0.01:
        near = _trips_within(given, bound, margin_m, MOST_TRIPS)
        if len(near) == MOST_TRIPS or (near and not _none_within(given, bound, near, margin_m)):
            break
        proved_m = max(margin_m, 0)
    return bound.cost + proved_m


def _none_within(given: Instance, bound: Relaxation, trips: list[np.ndarray], margin_m: float) -> bool:
    """Whether a search of limited size shows that no plan of these trips is within the margin of the bound."""
    columns, costs_m = _priced(given, trips)
    has, reduced_m, lines = columns.T.toarray() > 0, bound.reduced_costs(columns, costs_m), given.jobs.lines
    least_trips = math.ceil(lines.sum() / given.capacity)
    stack = [(np.ones(len(lines), bool), np.arange(len(trips)), margin_m, 0)]
    for _ in range(MOST_NODES):
        if not stack:
            return True
        left, usable, spare_m, taken = stack.pop()
        extra_m = bound.trip_price * (taken + math.ceil(lines[left].sum() / given.capacity) - least_trips)
        if extra_m > spare_m:
            continue
        if not left.any():
            return False
        usable = usable[reduced_m[usable] <= spare_m - extra_m]
        usable = usable[~(has[usable] & ~left).any(1)]
        hardest = np.where(left, has[usable].sum(0), len(trips) + 1).argmin()
        for trip in usable[has[usable, hardest]]:
            stack.append((left & ~has[trip], usable, spare_m - reduced_m[trip], taken + 1))
    return False


def _priced(given: Instance, trips: list[np.ndarray]) -> tuple[csc_array, np.ndarray]:
    cells, starts = cells_of(given.jobs), np.r_[0, np.cumsum([len(trip) for trip in trips])]
    costs_m = np.array([route_m(np.bitwise_or.reduce(cells[trip])) for trip in trips], float)
    return csc_array((np.ones(starts[-1]), np.concatenate(trips), starts)), costs_m


def _trips_within(given: Instance, bound: Relaxation, margin_m: float, most: int) -> list[np.ndarray]:
    """Those whose reduced cost is below the margin, but no more than `most`."""
    order = np.argsort(-bound.job_prices / given.jobs.lines)
    cells, lines, prices_m = cells_of(given.jobs)[order], given.jobs.lines[order], bound.job_prices[order]
    found = np.zeros((most, len(order)), bool)
    count = _worthwhile(cells, lines, prices_m, bound.trip_price + margin_m, given.capacity, found)
    return [order[row] for row in found[:count]]


@compiled
def _worthwhile(
    cells: np.ndarray, lines: np.ndarray, prices_m: np.ndarray, trip_price_m: float, capacity: int, found: np.ndarray
) -> int:
    """Marks trips that are shorter than their jobs' prices, by branch and bound. Jobs are sorted by price per line."""
    jobs, count, depth = len(lines), 0, 0
    # The most that the jobs from each one on can bring for so many lines.
    most_m = np.zeros((jobs + 1, capacity + 1))
    for job in range(jobs - 1, -1, -1):
        for room in range(capacity + 1):
            with_job_m = prices_m[job] + most_m[job + 1, room - lines[job]] if lines[job] <= room else 0.0
            most_m[job, room] = max(most_m[job + 1, room], with_job_m)
    chosen, rooms, sums_m = np.zeros(jobs + 1, np.int64) - 1, np.zeros(jobs + 1, np.int64), np.zeros(jobs + 1)
    union, routes_m = np.zeros((jobs + 1, AISLES), np.int64), np.zeros(jobs + 1)
    rooms[0], sums_m[0] = capacity, trip_price_m
    while depth >= 0 and count < len(found):
        job = chosen[depth] = chosen[depth] + 1
        # More jobs never shorten a route.
        if job == jobs or sums_m[depth] + most_m[job, rooms[depth]] <= routes_m[depth]:
            depth -= 1
            continue
        room, sum_m = rooms[depth] - lines[job], sums_m[depth] + prices_m[job]
        if room < 0 or sum_m + most_m[job + 1, room] <= routes_m[depth]:
            continue
        for aisle in range(AISLES):
            union[depth + 1, aisle] = union[depth, aisle] | cells[job, aisle]
        depth += 1
        chosen[depth], rooms[depth], sums_m[depth], routes_m[depth] = job, room, sum_m, route_m(union[depth])
        if routes_m[depth] < sum_m:
            for level in range(depth):
                found[count, chosen[level]] = True
            count += 1
    return count


@compiled
def route_m(cells: np.ndarray) -> int:
    """The shortest round trip through a row of `cells_of`.

    A state tells how the part of the tour up to an aisle meets its two ends: an odd number of times each, or an even
    number at the front alone, at the back alone, at both in one piece, or at both in two pieces.
    """
    last = AISLES - 1
    while not cells[last]:
        last -= 1
    odd = front = back = joined = apart = NEVER_M
    for aisle in range(last + 1):
        nearest, farthest, gap = _extent(cells[aisle])
        from_front, from_back, from_both = 2 * farthest, 2 * (LENGTH_M - nearest), 2 * (LENGTH_M - gap)
        either = min(from_front, from_back, from_both)
        if aisle == 0:  # the front of the first aisle is always on the tour
            odd, front, joined, apart = LENGTH_M, from_front, 2 * LENGTH_M, from_both
            continue
        one_side, both_sides = 2 * PITCH_M, 4 * PITCH_M
        odd, front, back = odd + one_side, min(front, joined) + one_side, min(back, joined) + one_side
        joined, apart = joined + both_sides, apart + both_sides
        even = min(front, back, joined, apart)
        odd, front, back, joined, apart = (
            min(odd + either, even + LENGTH_M),
            front + from_front,
            back + from_back,
            min(odd + LENGTH_M, joined + either, even + 2 * LENGTH_M),
            min(apart + either, front + min(from_back, from_both), back + min(from_front, from_both)),
        )
    return min(front, back, joined)


@compiled
def _extent(cells: int) -> tuple[int, int, int]:
    """An aisle's nearest and farthest stop, and its largest gap between stops or ends."""
    nearest, farthest, gap = LENGTH_M, 0, 0
    while cells:
        lowest = cells & -cells
        y = BIT_BY_REMAINDER[lowest % 67]
        nearest, farthest, gap, cells = min(nearest, y), y, max(gap, y - farthest), cells ^ lowest
    return nearest, farthest, max(gap, LENGTH_M - farthest)
