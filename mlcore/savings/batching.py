"""Order batching: which jobs to pick together, for the shortest trips within a cart's capacity and due times."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csc_array, hstack

from mlcore.routing.predicting import GUESSED_MPS, GUESSED_S_PER_LINE
from mlcore.routing.tours import MAX_STOPS
from mlcore.savings import trip_search
from mlcore.savings.jobs import Jobs
from mlcore.savings.layout import MAX_PLACES, Layout
from mlcore.savings.local_search import shortest_tours
from mlcore.savings.partitioning import cheapest, relaxed
from mlcore.savings.progress import Watch, part_of, unwatched
from mlcore.savings.trip_search import END, KEY, MM, Memory, Problem

MAX_CAPACITY = MAX_STOPS - 1
# More are batched in parts, in the order in which they are due, so that time grows in step with their number.
MAX_JOBS_PER_PART, MAX_LINES_PER_PART = 1200, 24_000
RELATED_JOBS = 24
# The share by which a tour made by insertion may yet be shortened. A step that needs more is dropped unpriced.
HOPE = 0.05
HOT, COLD = 0.025, 0.004  # temperatures, as shares of the mean route of a job alone
MOST_JOBS_PARTITIONED, COLUMNS_PER_JOB, MOST_NODES = 150, 5, 20
ALONE_KICKS, POOL_KICKS, MOST_LOGGED = 30, 3, 300_000
MOST_PRICES, WORK_PER_PRICE = 2_000_000, 1000


@dataclass(frozen=True)
class Effort:
    """Work is counted in distances looked up, about 300 million a second. Very few or many jobs get less each."""

    work_per_job: int
    most_work: int
    stages: int
    kicks: int
    partitions: bool
    most_places: int  # in the search, which is several times as fast while the distances fit the processor's cache


THOROUGH = Effort(
    work_per_job=35_000_000, most_work=8_000_000_000, stages=50, kicks=200, partitions=True, most_places=1200
)
QUICK = Effort(
    work_per_job=200_000, most_work=240_000_000, stages=4, kicks=10, partitions=False, most_places=MAX_PLACES
)


@dataclass(frozen=True)
class Deadlines:
    """Seconds from now for each job, or infinity. Without a number of pickers, every trip sets out now."""

    due_s: np.ndarray
    pickers: int | None = None
    speed_mps: float = GUESSED_MPS
    line_s: float = GUESSED_S_PER_LINE

    def __post_init__(self) -> None:
        if np.isnan(self.due_s).any() or self.speed_mps <= 0 or (self.pickers is not None and self.pickers < 1):
            raise ValueError("Deadlines need a due time or infinity for each job, a speed, and at least one picker.")

    def duration_s(self, length_mm: np.ndarray, lines: np.ndarray) -> np.ndarray:
        return length_mm / (1000 * self.speed_mps) + lines * self.line_s


@dataclass(frozen=True)
class Trip:
    """`jobs` are indices, and `locations` has one for each of their lines, in the order to walk."""

    jobs: np.ndarray
    locations: np.ndarray
    length_m: float
    start_s: float
    end_s: float


@dataclass(frozen=True)
class Batches:
    """Trips in the order to start them. Jobs that are `too_large` for the cart are in none, nor in the lengths."""

    trips: list[Trip]
    too_large: np.ndarray
    late: np.ndarray
    alone_m: float

    @property
    def length_m(self) -> float:
        return sum(trip.length_m for trip in self.trips)


def plan_trips(
    layout: Layout,
    jobs: Jobs,
    capacity: int,
    deadlines: Deadlines | None = None,
    effort: Effort = THOROUGH,
    watch: Watch = unwatched,
) -> Batches:
    """No job is split. The search keeps down the number of late jobs first, and then the walk."""
    if capacity < 1:
        raise ValueError("A cart holds at least one line.")
    capacity = min(capacity, MAX_CAPACITY)
    deadlines = deadlines or Deadlines(np.full(len(jobs), np.inf))
    by_due = np.argsort(deadlines.due_s, kind="stable")
    by_due, too_large = by_due[jobs.lines[by_due] <= capacity], np.flatnonzero(jobs.lines > capacity)
    if not len(by_due):
        return Batches([], too_large, by_due, 0.0)
    jobs, deadlines = jobs.take(by_due), replace(deadlines, due_s=deadlines.due_s[by_due].astype(float))
    alone = shortest_tours(
        layout.distances_mm, jobs.starts, layout.places(jobs.locations), min(effort.kicks, ALONE_KICKS)
    )
    trip_of = _trip_of_each(
        layout.coarser(effort.most_places), jobs, capacity, deadlines, effort, part_of(watch, 0, 0.95)
    )
    together = jobs.merged(trip_of)
    tours = shortest_tours(layout.distances_mm, together.starts, layout.places(together.locations), effort.kicks)
    durations_s = deadlines.duration_s(tours.lengths_mm, together.lines)
    pickers = min(deadlines.pickers or len(jobs), len(jobs))
    order = _start_order(trip_of, durations_s, deadlines.due_s, pickers)
    ends_s, trips = trip_search.ends_s(order, durations_s, pickers), []
    for trip in order.tolist():
        first, end = together.starts[trip : trip + 2]
        locations = together.locations[first:end]
        locations = locations[tours.order(trip, layout.place_of[locations])]
        start_s, length_m = float(ends_s[trip] - durations_s[trip]), int(tours.lengths_mm[trip]) / 1000
        trips.append(Trip(np.sort(by_due[trip_of == trip]), locations, length_m, start_s, float(ends_s[trip])))
    watch(1)
    return Batches(
        trips, too_large, np.sort(by_due[ends_s[trip_of] > deadlines.due_s]), int(alone.lengths_mm.sum()) / 1000
    )


def _start_order(trip_of: np.ndarray, durations_s: np.ndarray, due_s: np.ndarray, pickers: int) -> np.ndarray:
    """A trip that is late anyway starts as near to its turn as it can without making another job late."""

    def late(order: np.ndarray) -> np.ndarray:
        return trip_search.ends_s(order, durations_s, pickers)[trip_of] > due_s

    def moved(trip: int, place: int) -> np.ndarray:
        return np.insert(order[order != trip], place, trip)

    order = trip_search.start_order(trip_of, durations_s, due_s, pickers)
    for trip in np.unique(trip_of[late(order)]).tolist():  # trips are numbered as they are due
        in_time, now = ~late(order), int(np.argmax(order == trip))
        turn = int(np.argmax(order >= trip))
        steps = bisect_left(range(turn, now), True, key=lambda place: not late(moved(trip, place))[in_time].any())
        order = moved(trip, turn + steps)
    return order


def _trip_of_each(
    layout: Layout, jobs: Jobs, capacity: int, deadlines: Deadlines, effort: Effort, watch: Watch
) -> np.ndarray:
    """Numbers the trips by their first jobs."""
    parts = math.ceil(max(len(jobs) / MAX_JOBS_PER_PART, len(jobs.locations) / MAX_LINES_PER_PART))
    trip_of, busy_s = np.empty(len(jobs), np.int32), 0.0
    for done, part in enumerate(np.array_split(np.arange(len(jobs)), parts)):
        own = replace(deadlines, due_s=deadlines.due_s[part] - busy_s)
        problem = _problem(layout, jobs.take(part), capacity, own, effort)
        found = _solved(problem, effort, part_of(watch, done / parts, (done + 1) / parts))
        trip_of[part] = part[np.unique(found, return_index=True)[1][np.unique(found, return_inverse=True)[1]]]
        if deadlines.pickers:
            busy_s += deadlines.duration_s(*_sizes(problem, found, POOL_KICKS)).sum() / deadlines.pickers
    return np.unique(trip_of, return_inverse=True)[1].astype(np.int32)


def _problem(layout: Layout, jobs: Jobs, capacity: int, deadlines: Deadlines, effort: Effort) -> Problem:
    alone = shortest_tours(layout.distances_mm, jobs.starts, layout.places(jobs.locations), effort.kicks)
    # A job that is late even alone and at once keeps no others out of its trip.
    due_s = np.where(deadlines.duration_s(alone.lengths_mm, jobs.lines) > deadlines.due_s, np.inf, deadlines.due_s)
    # Jobs are related by the share of their joint route that both would walk.
    joint_mm = np.tril(
        trip_search.detours_mm(layout.distances_mm, alone.starts, alone.places) + alone.lengths_mm[:, None], -1
    )
    shared = np.add.outer(alone.lengths_mm, alone.lengths_mm) / np.maximum(joint_mm + joint_mm.T, 1)
    np.fill_diagonal(shared, -np.inf)
    return Problem(
        distances_mm=layout.distances_mm,
        starts=alone.starts,
        places=alone.places,
        lines=jobs.lines,
        alone_mm=alone.lengths_mm,
        keys=np.random.default_rng(0).integers(1, 2**62, len(jobs)),
        related=np.argsort(-shared, kind="stable")[:, :RELATED_JOBS].copy(),
        capacity=int(capacity),
        due_s=due_s,
        pickers=min(deadlines.pickers or len(jobs), len(jobs)) if np.isfinite(due_s).any() else 0,
        s_per_mm=1 / (1000 * deadlines.speed_mps),
        s_per_line=float(deadlines.line_s),
    )


def _solved(problem: Problem, effort: Effort, watch: Watch) -> np.ndarray:
    """Each job's trip."""
    jobs = len(problem.lines)
    if jobs == 1:
        return np.zeros(1, np.int32)
    work = int(min(effort.work_per_job * jobs * min(1, (jobs / 30) ** 2 + 0.01), effort.most_work))
    partitions = effort.partitions and jobs <= MOST_JOBS_PARTITIONED
    trips = trip_search.each_alone(problem)
    memory = trip_search.empty_memory(min(work // WORK_PER_PRICE + 1, MOST_PRICES), MOST_LOGGED if partitions else 0)
    plans = []
    for stage, temperature_mm in enumerate(np.geomspace(HOT, COLD, effort.stages) * problem.alone_mm.mean()):
        watch(stage / effort.stages)
        best = np.empty(jobs, np.int32)
        cost_mm = trip_search.anneal(problem, trips, memory, best, temperature_mm, HOPE, work // effort.stages, stage)
        if cost_mm >= 0:
            plans.append((cost_mm, best))
    best = min(plans, key=lambda plan: plan[0])[1]
    if not partitions:
        return best
    return min(best, _recombined(problem, memory, best), key=lambda plan: _cost_mm(problem, plan, effort.kicks))


def _recombined(problem: Problem, memory: Memory, best: np.ndarray) -> np.ndarray:
    """The best plan that can be made of trips that the search met at any time."""
    log, own = memory.log[: memory.logged[0] + 1], _columns(np.unique(best, return_inverse=True)[1])
    met = csc_array((np.ones(log[-1, END]), memory.jobs[: log[-1, END]], log[:, END]), (len(best), len(log) - 1))
    latest = len(log) - 2 - np.unique(log[:0:-1, KEY], return_index=True)[1]
    trips, known = hstack([own, met[:, latest]], format="csc"), np.arange(own.shape[1])
    costs_mm = np.r_[_lengths_mm(problem, own, POOL_KICKS), log[1 + latest, MM]]
    least_trips = math.ceil(problem.lines.sum() / problem.capacity)
    reduced_m = relaxed(trips, costs_mm / 1000, least_trips, known).reduced_costs(trips, costs_mm / 1000)
    likely = np.union1d(known, np.argsort(reduced_m, kind="stable")[: COLUMNS_PER_JOB * len(best)])
    costs_mm = np.minimum(costs_mm[likely], _lengths_mm(problem, trips[:, likely], POOL_KICKS))
    chosen = cheapest(trips[:, likely], costs_mm / 1000, least_trips, MOST_NODES)
    return best if chosen is None else trips[:, likely[chosen]].tocsr().indices.astype(np.int32)


def _lengths_mm(problem: Problem, trips: csc_array, kicks: int) -> np.ndarray:
    """Of each column's jobs together."""
    stops = csc_array((np.ones(len(problem.places)), problem.places, problem.starts)) @ trips
    stops.sort_indices()
    starts, places = stops.indptr.astype(np.int64), stops.indices.astype(np.int32)
    return shortest_tours(problem.distances_mm, starts, places, kicks).lengths_mm


def _columns(trip_of: np.ndarray) -> csc_array:
    return csc_array((np.ones(len(trip_of)), (np.arange(len(trip_of)), trip_of)))


def _sizes(problem: Problem, trip_of: np.ndarray, kicks: int) -> tuple[np.ndarray, np.ndarray]:
    """Each trip's millimetres and lines."""
    trips = _columns(trip_of)
    return _lengths_mm(problem, trips, kicks), problem.lines @ trips


def _cost_mm(problem: Problem, trip_of: np.ndarray, kicks: int) -> int:
    lengths_mm, lines = _sizes(problem, trip_of, kicks)
    return int(lengths_mm.sum()) + trip_search.lateness_mm(problem, trip_of, lengths_mm, lines)
