"""A pick sequence: one sort number for each location, such that sorting a job's lines by it gives a short route."""

from dataclasses import dataclass

import numpy as np

from mlcore.runs import equal_runs
from mlcore.savings.compiling import compiled
from mlcore.savings.jobs import Jobs
from mlcore.savings.layout import DEPOT, Layout
from mlcore.savings.local_search import shortest_tours
from mlcore.savings.progress import Watch, part_of, unwatched
from mlcore.savings.replay import listed_m, replay

MIN_JOBS = 6
MOST_LINES, MOST_LINES_REPLAYED = 16_000, 100_000
MOST_STEPS, STEPS_PER_PIECE = 30_000, 400
PLACES_TOURED, KICKS = 600, 300
# Random jobs, added so that aisles which nobody has picked from yet also get a sensible place.
RANDOM_JOBS, RANDOM_LINES, RANDOM_WEIGHT = 200, 8, 0.02
HOT, COLD = 0.1, 0.001  # temperatures, as shares of all routes over the number of pieces
NEARBY_PIECES = 8


@dataclass(frozen=True)
class PickSequence:
    """`sort_numbers` count from 1, and were learnt from all jobs. `trial_numbers` were learnt without `held_out`.

    `excess` is the share by which those jobs' routes, sorted by the trial numbers, are longer than in their best order.
    `listed_excess` is the same for the order in which they were picked. Both are None with too few jobs.
    """

    sort_numbers: np.ndarray
    excess: float | None
    listed_excess: float | None
    trial_numbers: np.ndarray
    held_out: Jobs


def learn_sequence(layout: Layout, jobs: Jobs, watch: Watch = unwatched, held_from_s: float = -np.inf) -> PickSequence:
    numbers = sort_numbers(layout, jobs, part_of(watch, 0, 0.5))
    if len(jobs) < MIN_JOBS:
        return PickSequence(numbers, None, None, numbers, jobs.take(slice(0)))
    earlier, held_out = jobs.split(held_from_s)
    trial, tested = sort_numbers(layout, earlier, part_of(watch, 0.5, 0.95)), held_out.sample(MOST_LINES_REPLAYED)
    routes_m = replay(layout, tested, sort_numbers=trial), listed_m(layout, tested)
    best_m = np.minimum.reduce([replay(layout, tested), *routes_m]).sum()
    excess, listed_excess = (float(each_m.sum() / best_m - 1) if best_m else 0.0 for each_m in routes_m)
    watch(1)
    return PickSequence(numbers, excess, listed_excess, trial, held_out)


def sort_numbers(layout: Layout, jobs: Jobs, watch: Watch = unwatched) -> np.ndarray:
    """Anneals the order and direction of the stretches of aisle between junctions, and then of their halves.

    It starts from a short tour through all of them. Locations that cannot be reached come last.
    """
    rank = np.full(len(layout.place_spots), len(layout.place_spots))
    if layout.reachable.any():
        search = _Search(layout, jobs.sample(MOST_LINES))
        order = search.annealed(_toured(layout), HOT, part_of(watch, 0, 0.6))
        halves = [half for piece in order for half in np.array_split(piece, min(2, len(piece)))]
        order = search.annealed(halves, np.sqrt(HOT * COLD), part_of(watch, 0.6, 1))
        rank[np.concatenate(order)] = np.arange(len(rank) - 1)
    by_number = np.argsort(np.where(layout.reachable, rank[layout.place_of], len(rank)), kind="stable")
    return np.argsort(by_number) + 1


def _toured(layout: Layout) -> list[np.ndarray]:
    """The places of each stretch, with the stretches ordered and turned as a short tour of the floor meets them."""
    starts, ends = equal_runs(layout.place_spots[1:, 0])
    pieces = [np.arange(start, end, dtype=np.int32) + 1 for start, end in zip(starts, ends, strict=True)]
    marks = np.linspace(0, 1, np.clip(PLACES_TOURED // len(pieces), 2, 4))
    marked = np.array([piece[np.rint(marks * (len(piece) - 1)).astype(int)] for piece in pieces])
    tour = shortest_tours(layout.distances_mm, np.array([0, marked.size]), marked.ravel(), KICKS)
    turn = np.argsort(tour.order(0, marked.ravel())).reshape(marked.shape)
    order = np.argsort(np.median(turn, 1), kind="stable")
    return [pieces[each][:: 1 if turn[each, 0] <= turn[each, -1] else -1] for each in order]


class _Search:
    def __init__(self, layout: Layout, jobs: Jobs) -> None:
        self._rng, self._distances_mm = np.random.default_rng(0), layout.distances_mm
        places = np.r_[
            layout.places(jobs.locations), self._rng.integers(1, len(layout.place_spots), RANDOM_JOBS * RANDOM_LINES)
        ]
        job = np.r_[jobs.job_of_line, len(jobs) + np.repeat(np.arange(RANDOM_JOBS), RANDOM_LINES)]
        self._weights = np.r_[np.ones(len(jobs)), np.full(RANDOM_JOBS, RANDOM_WEIGHT * (len(jobs) + 1) / RANDOM_JOBS)]
        self._starts = np.r_[0, np.cumsum(np.bincount(places, minlength=len(layout.place_spots)))]
        self._jobs_by_place = job[np.argsort(places, kind="stable")].astype(np.uint32)

    def _length_mm(self, pieces: list[np.ndarray]) -> float:
        order = np.concatenate(pieces)
        return _sorted_routes_mm(self._distances_mm, order, self._starts, self._jobs_by_place, self._weights)

    def annealed(self, pieces: list[np.ndarray], hot: float, watch: Watch) -> list[np.ndarray]:
        best, steps = pieces, min(MOST_STEPS, STEPS_PER_PIECE * len(pieces))
        best_mm = now_mm = self._length_mm(pieces)
        # Many pieces get few steps each, which would not undo what heat does to the first tour.
        scale_mm = now_mm / len(pieces) * (steps / STEPS_PER_PIECE / len(pieces)) ** 2
        for step, temperature_mm in enumerate(np.geomspace(hot, COLD, steps) * scale_mm):
            if step % 1000 == 0:
                watch(step / steps)
            trial_mm = self._length_mm(trial := self._changed(pieces))
            if trial_mm < now_mm + temperature_mm * self._rng.exponential():
                pieces, now_mm = trial, trial_mm
                if now_mm < best_mm:
                    best, best_mm = pieces, now_mm
        return best

    def _changed(self, pieces: list[np.ndarray]) -> list[np.ndarray]:
        """A run of pieces is perhaps reversed, perhaps each turned round, and perhaps moved."""
        where, size, reverse, turn, move, target = self._rng.random(6)
        first = int(where * len(pieces))
        end = first + int(len(pieces) ** size)
        run, rest = pieces[first:end][:: -1 if reverse < 0.5 else 1], pieces[:first] + pieces[end:]
        if turn < 0.5:
            run = [piece[::-1] for piece in run]
        if move < 0.3:
            first = int(target * (len(rest) + 1))
        elif move < 0.6:
            first = max(0, first + round((2 * target - 1) * NEARBY_PIECES))
        return rest[:first] + run + rest[first:]


@compiled
def _sorted_routes_mm(
    distances_mm: np.ndarray, order: np.ndarray, starts: np.ndarray, jobs_by_place: np.ndarray, weights: np.ndarray
) -> float:
    """The weighted length of all jobs, if each visits its places in that order."""
    at, walked_mm, total_mm = np.zeros(len(weights), np.uint32), np.zeros(len(weights), np.int64), 0.0
    for place in order:
        for job in jobs_by_place[starts[place] : starts[place + 1]]:
            walked_mm[job] += distances_mm[at[job], place]
            at[job] = place
    for job in range(len(weights)):
        total_mm += weights[job] * (walked_mm[job] + distances_mm[at[job], DEPOT])
    return total_mm
