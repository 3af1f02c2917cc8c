"""The search behind batching: simulated annealing that exchanges a few jobs between two trips.

Each trip keeps a tour, so it works on any aisles. Pricing a trip is the costly part. So every price is remembered, and
a trip is first priced roughly, by insertion, and properly only if the step might then be accepted. On the way a cart
may be overfilled a little, at a price, since full carts would otherwise leave hardly any step open.
"""

from typing import NamedTuple

import numpy as np

from mlcore.savings.compiling import compiled, inner
from mlcore.savings.layout import DEPOT
from mlcore.savings.local_search import copy_into, improve, insert, tour_mm

# The columns of `Trips.figures`. KEY identifies a set of jobs, and MM is the shortest tour known for it.
KEY, MM, LINES, JOBS, STOPS = range(5)
# In `Memory.prices` and `Memory.log`, KEY and MM are followed by one of these.
TRIES = END = 2
MOST_TRIES = 3
# The share by which a tour that was improved may still be too long. A step that needs more is dropped.
HOPE_ONCE_IMPROVED = 0.01
RELATED_CHANCE, NEW_TRIP_CHANCE, MERGE_CHANCE = 0.6, 0.02, 0.03
OVERFILL = 0.1
STEPS_PER_PRICE_CHANGE, PRICE_CHANGE = 500, 1.03
LATE_JOB_MM, LATE_SECOND_MM, MOST_LATE_S = 10_000_000, 1000, 300
WORK_PER_STEP, WORK_PER_LOOKUP = 40, 60


class Problem(NamedTuple):
    """Jobs are in the order in which they are due. `due_s` is infinite for those that nothing can be done for."""

    distances_mm: np.ndarray
    starts: np.ndarray
    places: np.ndarray
    lines: np.ndarray
    alone_mm: np.ndarray
    keys: np.ndarray
    related: np.ndarray
    capacity: int
    due_s: np.ndarray
    pickers: int
    s_per_mm: float
    s_per_line: float


class Trips(NamedTuple):
    """A row for each job, since each may go alone, and two more for the step that is being tried."""

    trip_of: np.ndarray
    jobs: np.ndarray
    tours: np.ndarray
    figures: np.ndarray
    overfill_mm: np.ndarray


class Memory(NamedTuple):
    """A hash table of prices, and a log of the trips that were priced properly.

    The log counts from 1 to `logged[0]`, and each trip's `jobs` begin at the END of the one before.
    """

    prices: np.ndarray
    log: np.ndarray
    jobs: np.ndarray
    logged: np.ndarray


def each_alone(problem: Problem) -> Trips:
    count, room = len(problem.lines), int(problem.capacity * (1 + OVERFILL))
    most_jobs = np.count_nonzero(np.cumsum(np.sort(problem.lines)) <= room)
    jobs, figures = np.zeros((count + 2, most_jobs), np.int32), np.zeros((count + 2, STOPS + 1), np.int64)
    tours = np.full((count + 2, min(room + 1, len(problem.distances_mm))), DEPOT, np.int32)
    stops = np.diff(problem.starts)
    jobs[:count, 0] = np.arange(count)
    tours[:count, 1:][np.arange(tours.shape[1] - 1) < stops[:, None]] = problem.places
    figures[:count] = np.c_[problem.keys, problem.alone_mm, problem.lines, np.ones(count, int), stops + 1]
    return Trips(np.arange(count, dtype=np.int32), jobs, tours, figures, np.array([problem.alone_mm.mean() + 1]))


def empty_memory(prices: int, logged: int) -> Memory:
    table, log = np.zeros((1 << prices.bit_length(), TRIES + 1), np.int64), np.zeros((logged + 1, END + 1), np.int64)
    return Memory(table, log, np.zeros(8 * logged, np.int32), np.zeros(1, np.int64))


@compiled
def detours_mm(distances_mm: np.ndarray, starts: np.ndarray, places: np.ndarray) -> np.ndarray:
    """What each job adds to the tour of each earlier one. `places` has each job's in the order of its tour."""
    found_mm, tour = np.zeros((len(starts) - 1, len(starts) - 1), np.int64), np.zeros(len(distances_mm), np.int32)
    for job in range(len(found_mm)):
        for other in range(job):
            size = 1 + starts[job + 1] - starts[job]
            copy_into(tour[1:], places[starts[job] :], size - 1)
            for stop in range(starts[other], starts[other + 1]):
                size, detour_mm = insert(distances_mm, tour, size, places[stop])
                found_mm[job, other] += detour_mm
    return found_mm


@compiled
def anneal(
    problem: Problem,
    trips: Trips,
    memory: Memory,
    best: np.ndarray,
    temperature_mm: float,
    hope: float,
    work: int,
    seed: int,
) -> int:
    """Searches for that much work. Writes each job's trip in the best plan that it met, and gives that plan's cost.

    The cost is negative if every plan overfilled a cart. `hope` is the share by which a rough price may be too high.
    """
    np.random.seed(seed)
    trip_of, members, figures, overfill_mm = trips.trip_of, trips.jobs, trips.figures, trips.overfill_mm
    prices = memory.prices
    keys, lines, related, capacity = problem.keys, problem.lines, problem.related, problem.capacity
    jobs, room, mask = len(lines), int(capacity * (1 + OVERFILL)), len(prices) - 1
    pair, leaving, seen = np.zeros(2, np.int64), np.zeros(2, np.int64), np.zeros(len(problem.distances_mm), np.int32)
    hopes_mm, improved = np.zeros(2), np.zeros(2, np.int64)
    walked_mm, excess, steps, best_mm = 0, 0, 0, -1
    for trip in range(jobs):
        walked_mm += figures[trip, MM]
        excess += max(figures[trip, LINES] - capacity, 0)
    late_mm = lateness_mm(problem, trip_of, figures[:, MM], figures[:, LINES])
    while work > 0:
        if not excess and (best_mm < 0 or walked_mm + late_mm < best_mm):
            best_mm = walked_mm + late_mm
            copy_into(best, trip_of, jobs)
        work, steps = work - WORK_PER_STEP, steps + 1
        if steps % STEPS_PER_PRICE_CHANGE == 0:
            overfill_mm[0] = min(max(overfill_mm[0] * (PRICE_CHANGE if excess else 1 / PRICE_CHANGE), 1.0), 1e9)

        # Choose two trips, and move the jobs that are to leave each to the front of its row.
        job, kind = _draw(jobs), np.random.random()
        other = related[job, _draw(related.shape[1])] if np.random.random() < RELATED_CHANCE else _draw(jobs)
        pair[0], pair[1], leaving[0], leaving[1] = (
            trip_of[job],
            trip_of[other],
            1 + int(1.5 * np.random.random()),
            int(0.5 + 2 * np.random.random()),
        )
        if kind < NEW_TRIP_CHANCE:
            pair[1] = other if not figures[other, JOBS] else pair[0]
        elif kind < NEW_TRIP_CHANCE + MERGE_CHANCE:
            leaving[0], leaving[1] = jobs, 0
        if pair[0] == pair[1]:
            continue
        moved_key, moved_lines = 0, 0
        for side in range(2):
            trip, first, size = pair[side], other if side else job, figures[pair[side], JOBS]
            leaving[side] = min(leaving[side], size)
            for turn in range(leaving[side]):
                chosen = turn + _draw(size - turn) if turn else 0
                while not turn and members[trip, chosen] != first:
                    chosen += 1
                members[trip, turn], members[trip, chosen] = members[trip, chosen], members[trip, turn]
                moved_key ^= keys[members[trip, turn]]
                moved_lines += lines[members[trip, turn]] * (1 if side else -1)
        more_excess = 0
        for side in range(2):
            figures[jobs + side, KEY], figures[jobs + side, STOPS] = figures[pair[side], KEY] ^ moved_key, 0
            figures[jobs + side, LINES] = figures[pair[side], LINES] + (-moved_lines if side else moved_lines)
            more_excess += max(figures[jobs + side, LINES], capacity) - max(figures[pair[side], LINES], capacity)
        if max(figures[jobs, LINES], figures[jobs + 1, LINES]) > room or figures[jobs, KEY] == figures[pair[1], KEY]:
            continue

        # Price the two new trips ever more closely, for as long as the step may be accepted.
        before_mm = figures[pair[0], MM] + figures[pair[1], MM]
        allowed_mm = (
            before_mm + late_mm - temperature_mm * np.log(1 - np.random.random()) - more_excess * overfill_mm[0]
        )
        if allowed_mm < before_mm * 0.5 and more_excess > 0:
            continue
        work -= 2 * WORK_PER_LOOKUP
        hoped_mm, improved[0], improved[1] = 0.0, 0, 0
        for turn in range(6):
            side = turn % 2
            draft = jobs + side
            slot = figures[draft, KEY] & mask
            if turn >= 2 and hoped_mm > allowed_mm:
                break
            if turn >= 2:
                hoped_mm -= hopes_mm[side]
            known = prices[slot, KEY] == figures[draft, KEY]
            improves = (turn >= 4 or (turn >= 2 and prices[slot, TRIES] < MOST_TRIES)) and not improved[side]
            if improves or not known:
                work -= _price(problem, trips, memory, pair[side], pair[1 - side], leaving, side, seen, improves)
                improved[side] += improves
            figures[draft, MM], tries = prices[slot, MM], prices[slot, TRIES]
            slack = 0.0 if turn >= 2 or tries >= MOST_TRIES else HOPE_ONCE_IMPROVED if tries else hope
            hopes_mm[side] = figures[draft, MM] * (1 - slack)
            hoped_mm += hopes_mm[side]
        if hoped_mm > allowed_mm:
            continue

        _trade_rows(trips, pair)
        now_late_mm = lateness_mm(problem, trip_of, figures[:, MM], figures[:, LINES])
        work -= jobs * (10 if problem.pickers else 1)
        if hoped_mm + now_late_mm > allowed_mm:
            _trade_rows(trips, pair)
        else:
            walked_mm, excess, late_mm = walked_mm + int(hoped_mm) - before_mm, excess + more_excess, now_late_mm
    return best_mm


@inner
def lateness_mm(problem: Problem, trip_of: np.ndarray, lengths_mm: np.ndarray, lines: np.ndarray) -> int:
    """The penalty for late jobs, in the search's unit."""
    if not problem.pickers:
        return 0
    durations_s = np.empty(len(lines))
    for trip in range(len(lines)):
        durations_s[trip] = lengths_mm[trip] * problem.s_per_mm + lines[trip] * problem.s_per_line
    order = start_order(trip_of, durations_s, problem.due_s, problem.pickers)
    end_s, penalty_mm = ends_s(order, durations_s, problem.pickers), 0
    for job in range(len(trip_of)):
        if end_s[trip_of[job]] > problem.due_s[job]:
            penalty_mm += LATE_JOB_MM + int(LATE_SECOND_MM * min(end_s[trip_of[job]] - problem.due_s[job], MOST_LATE_S))
    return penalty_mm


@inner
def start_order(trip_of: np.ndarray, durations_s: np.ndarray, due_s: np.ndarray, pickers: int) -> np.ndarray:
    """A trip starts when its first job that it can still bring in time is next due. The others follow, as they are due.

    Sending out trips that are late anyway in their turn would make those behind them late too.
    """
    order, has_started = np.empty(len(trip_of), np.int64), np.zeros(len(durations_s), np.bool_)
    free_s, picker, started = np.zeros(pickers), 0, 0
    for job, trip in enumerate(trip_of):
        if not has_started[trip] and free_s[picker] + durations_s[trip] <= due_s[job] < np.inf:
            free_s[picker] += durations_s[trip]
            order[started], has_started[trip], started = trip, True, started + 1
            picker = _first_free(free_s, started)
    for trip in trip_of:
        if not has_started[trip]:
            order[started], has_started[trip], started = trip, True, started + 1
    return order[:started]


@compiled
def ends_s(order: np.ndarray, durations_s: np.ndarray, pickers: int) -> np.ndarray:
    """When each trip ends, if the picker who is free first always takes the next one."""
    end_s, free_s = np.zeros(len(durations_s)), np.zeros(pickers)
    for started, trip in enumerate(order):
        picker = _first_free(free_s, started)
        free_s[picker] = end_s[trip] = free_s[picker] + durations_s[trip]
    return end_s


@inner
def _first_free(free_s: np.ndarray, started: int) -> int:
    if started < len(free_s):
        return started
    picker = 0
    for other in range(len(free_s)):
        if free_s[other] < free_s[picker]:
            picker = other
    return picker


@inner
def _draw(choices: int) -> int:
    return int(np.random.random() * choices)


@inner
def _price(
    problem: Problem,
    trips: Trips,
    memory: Memory,
    trip: int,
    other: int,
    leaving: np.ndarray,
    side: int,
    seen: np.ndarray,
    improves: bool,
) -> int:
    """Drafts what the step makes of a trip unless that is done, and remembers its price. Gives the work."""
    distances_mm, starts, places, draft = (
        problem.distances_mm,
        problem.starts,
        problem.places,
        len(problem.lines) + side,
    )
    figures, members, tour, work = trips.figures[draft], trips.jobs[draft], trips.tours[draft], 200
    if not figures[STOPS]:
        staying, size = trips.figures[trip, JOBS] - leaving[side], 1
        copy_into(members, trips.jobs[trip][leaving[side] :], staying)
        copy_into(members[staying:], trips.jobs[other], leaving[1 - side])
        for turn in range(staying):
            for stop in range(starts[members[turn]], starts[members[turn] + 1]):
                seen[places[stop]] = 1
        for stop in range(1, trips.figures[trip, STOPS]):
            place = trips.tours[trip, stop]
            if seen[place]:
                seen[place], tour[size] = 0, place
                size += 1
        for turn in range(staying, staying + leaving[1 - side]):
            for stop in range(starts[members[turn]], starts[members[turn] + 1]):
                size = insert(distances_mm, tour, size, places[stop])[0]
                work += size
        figures[JOBS], figures[STOPS], work = staying + leaving[1 - side], size, work + 4 * size
    if improves:
        work += improve(distances_mm, tour, figures[STOPS])
    length_mm, price = (
        tour_mm(distances_mm, tour, figures[STOPS]),
        memory.prices[figures[KEY] & (len(memory.prices) - 1)],
    )
    if price[KEY] != figures[KEY]:
        price[KEY], price[MM], price[TRIES] = figures[KEY], length_mm, 0
    if improves and (length_mm < price[MM] or not price[TRIES]) and 0 < figures[LINES] <= problem.capacity:
        entry, end = memory.logged[0] + 1, memory.log[memory.logged[0], END]
        if entry < len(memory.log) and end + figures[JOBS] <= len(memory.jobs):
            copy_into(memory.jobs[end:], members, figures[JOBS])
            memory.log[entry, KEY], memory.log[entry, MM] = figures[KEY], min(length_mm, price[MM])
            memory.log[entry, END], memory.logged[0] = end + figures[JOBS], entry
    price[MM], price[TRIES] = min(price[MM], length_mm), price[TRIES] + improves
    return work


@inner
def _trade_rows(trips: Trips, pair: np.ndarray) -> None:
    """Puts the drafts in the place of the two trips. Doing it again undoes it."""
    for side in range(2):
        trip, draft = pair[side], len(trips.trip_of) + side
        for rows in trips.jobs, trips.tours:
            for column in range(rows.shape[1]):
                rows[trip, column], rows[draft, column] = rows[draft, column], rows[trip, column]
        for column in range(STOPS + 1):
            trips.figures[trip, column], trips.figures[draft, column] = (
                trips.figures[draft, column],
                trips.figures[trip, column],
            )
        for turn in range(trips.figures[trip, JOBS]):
            trips.trip_of[trips.jobs[trip, turn]] = trip
