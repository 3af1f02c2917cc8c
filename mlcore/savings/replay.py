"""Walking past jobs again with any combination of changes, and what that saves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from mlcore.savings.batching import QUICK, plan_trips
from mlcore.savings.jobs import DAY_S, Jobs
from mlcore.savings.layout import DEPOT, Layout
from mlcore.savings.local_search import shortest_tours
from mlcore.savings.progress import Watch, part_of, unwatched

KICKS = 10
BATCH_JOBS = 2000
CONFIDENCE = 0.9
MIN_DAYS, BLOCKS = 5, 10

# How trips are walked: a route is the weighted sum of those by some sort numbers, where None is the best order.
Habit = Sequence[tuple[float, np.ndarray | None]]
BEST_ORDER: Habit = [(1.0, None)]


@dataclass(frozen=True)
class Batching:
    """A job waits for others for at most `window_s`. `capacity` is in lines."""

    capacity: int
    window_s: float = 3600


@dataclass(frozen=True)
class Saving:
    """A share of the walk, with the 90 % range of its long-run value. `days` with jobs count from 1970."""

    share: float
    low: float
    high: float
    days: np.ndarray
    day_before_m: np.ndarray
    day_after_m: np.ndarray

    @property
    def before_m(self) -> float:
        return float(self.day_before_m.sum())

    @property
    def after_m(self) -> float:
        return float(self.day_after_m.sum())


def replay(
    layout: Layout,
    jobs: Jobs,
    *,
    swaps: np.ndarray | None = None,
    sort_numbers: np.ndarray | None = None,
    batching: Batching | None = None,
    habit: Habit = BEST_ORDER,
    watch: Watch = unwatched,
) -> np.ndarray:
    """Each job's metres: by its locations' sort numbers, or else as the habit is.

    A trip's metres are shared among its jobs as their own routes are. A job too large for the cart is walked alone.
    """
    if swaps is not None:
        jobs = replace(jobs, locations=after_swaps(swaps, len(layout.place_of))[jobs.locations])
    if sort_numbers is not None:
        habit = [(1.0, sort_numbers)]
    if batching is None:
        return _walked_m(layout, jobs, habit, watch)
    trip_of = _batched(layout, jobs, batching, part_of(watch, 0, 0.9))
    trips = jobs.merged(trip_of)
    trip_m, alone_m = np.zeros(len(jobs)), _walked_m(layout, jobs, habit, unwatched)
    trip_m[trips.ids] = _walked_m(layout, trips, habit, part_of(watch, 0.9, 1))
    return trip_m[trip_of] * alone_m / np.maximum(np.bincount(trip_of, alone_m)[trip_of], 1e-9)


def after_swaps(swaps: np.ndarray, locations: int) -> np.ndarray:
    """Where the goods of each location lie once the swaps are done, in their order."""
    goods_in = np.arange(locations)
    for one, other in swaps:
        goods_in[[one, other]] = goods_in[[other, one]]
    return np.argsort(goods_in)


def listed_m(layout: Layout, jobs: Jobs) -> np.ndarray:
    """Each job's metres, from the depot through its lines as they are listed and back."""
    places = layout.places(jobs.locations)
    before = np.roll(places, 1)
    before[jobs.starts[:-1]] = DEPOT
    out_mm = np.bincount(jobs.job_of_line, layout.distances_mm[before, places], len(jobs))
    return (out_mm + layout.distances_mm[places[jobs.starts[1:] - 1], DEPOT]) / 1000


def saving(jobs: Jobs, before_m: np.ndarray, after_m: np.ndarray) -> Saving:
    """The range is that of a ratio estimator over days, since a day's jobs are alike and share trips.

    With too few days, runs of consecutive jobs stand in for them. One job gives a range of all or nothing.
    """
    days, day = np.unique(jobs.time_s // DAY_S, return_inverse=True)
    block = day if len(days) >= MIN_DAYS else np.arange(len(jobs)) * min(BLOCKS, len(jobs)) // max(len(jobs), 1)
    walked_m, saved_m = np.bincount(block, before_m), np.bincount(block, before_m - after_m)
    total_m, blocks = max(walked_m.sum(), 1e-9), len(walked_m)
    share, margin = float(saved_m.sum() / total_m), 1.0
    if blocks > 1:
        standard_error = np.std(saved_m - share * walked_m, ddof=1) * np.sqrt(blocks) / total_m
        margin = float(stats.t.ppf((1 + CONFIDENCE) / 2, blocks - 1) * standard_error)
    by_day_m = (np.bincount(day, each_m) for each_m in (before_m, after_m))
    return Saving(share, share - margin, min(share + margin, 1), days.astype(int), *by_day_m)


def _walked_m(layout: Layout, jobs: Jobs, habit: Habit, watch: Watch) -> np.ndarray:
    return np.sum([weight * _routes_m(layout, jobs, sort_numbers, watch) for weight, sort_numbers in habit], axis=0)


def _routes_m(layout: Layout, jobs: Jobs, sort_numbers: np.ndarray | None, watch: Watch) -> np.ndarray:
    if sort_numbers is not None:
        order = np.lexsort((sort_numbers[jobs.locations], jobs.job_of_line))
        return listed_m(layout, replace(jobs, locations=jobs.locations[order]))
    walked_m = np.empty(len(jobs))
    for first in range(0, len(jobs), BATCH_JOBS):
        some = jobs.take(part := slice(first, first + BATCH_JOBS))
        tours = shortest_tours(layout.distances_mm, some.starts, layout.places(some.locations), KICKS)
        walked_m[part] = tours.lengths_mm / 1000
        watch((first + len(some)) / len(jobs))
    return walked_m


def _batched(layout: Layout, jobs: Jobs, batching: Batching, watch: Watch) -> np.ndarray:
    """For each job, the first job of its trip. A window opens with the first waiting job, and stays in its day."""
    trip_of, first = np.arange(len(jobs)), 0
    while first < len(jobs):
        watch(first / len(jobs))
        opens_s = jobs.time_s[first]
        closes_s = min(opens_s + batching.window_s, np.nextafter((opens_s // DAY_S + 1) * DAY_S, -np.inf))
        end = max(first + 1, int(np.searchsorted(jobs.time_s, closes_s, "right")))
        for trip in plan_trips(layout, jobs.take(slice(first, end)), batching.capacity, effort=QUICK).trips:
            trip_of[first + trip.jobs] = first + trip.jobs[0]
        first = end
    return trip_of
