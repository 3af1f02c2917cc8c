"""What each bin's goods add to the routes of past jobs, where they lie and wherever else they might."""

from typing import NamedTuple

import numpy as np

from mlcore.savings.compiling import compiled, inner
from mlcore.savings.jobs import Jobs
from mlcore.savings.layout import Layout
from mlcore.savings.local_search import build

KICKS = 1
FAR_MM = 2**31 - 1


class Detours(NamedTuple):
    """Goods are numbered by the location in which they lie at first. A job lists its goods once each.

    `detour_mm[goods, place]` is the weighted sum, over the jobs with those goods, of the detour that fetching them
    from that place adds to the tour through the job's other goods. `line_mm` is each line's part where it lies now.
    """

    distances_mm: np.ndarray
    reverse_mm: np.ndarray
    place_of: np.ndarray
    starts: np.ndarray
    goods: np.ndarray
    job_of_line: np.ndarray
    weights: np.ndarray
    goods_starts: np.ndarray
    lines_by_goods: np.ndarray
    tours: np.ndarray
    sizes: np.ndarray
    lengths_mm: np.ndarray
    line_mm: np.ndarray
    detour_mm: np.ndarray


def detours_of(layout: Layout, jobs: Jobs, weights: np.ndarray) -> Detours:
    locations = len(layout.place_of)
    layout.places(jobs.locations)
    job_of_line, goods = np.divmod(np.unique(jobs.job_of_line * locations + jobs.locations), locations)
    detours = Detours(
        distances_mm=layout.distances_mm,
        reverse_mm=np.ascontiguousarray(layout.distances_mm.T),
        place_of=layout.place_of.copy(),
        starts=np.r_[0, np.cumsum(np.bincount(job_of_line))],
        goods=goods,
        job_of_line=job_of_line,
        weights=weights.astype(np.float32),
        goods_starts=np.r_[0, np.cumsum(np.bincount(goods, minlength=locations))],
        lines_by_goods=np.argsort(goods, kind="stable"),
        tours=np.zeros(len(goods) + len(jobs), np.int32),
        sizes=np.zeros(len(jobs), np.int64),
        lengths_mm=np.zeros(len(jobs), np.int64),
        line_mm=np.zeros(len(goods), np.float32),
        detour_mm=np.zeros((locations, len(layout.distances_mm)), np.float32),
    )
    _route(detours, np.arange(len(jobs)))
    _count(detours, np.arange(len(jobs)), 1.0)
    return detours


def exchange(detours: Detours, swaps: np.ndarray) -> None:
    """Each pair of goods changes places. No goods may be in two pairs."""
    lines = [detours.lines_by_goods[detours.goods_starts[each] : detours.goods_starts[each + 1]] for each in swaps.flat]
    jobs = np.unique(detours.job_of_line[np.concatenate([np.zeros(0, int), *lines])])
    _count(detours, jobs, -1.0)
    detours.place_of[swaps] = detours.place_of[swaps[:, ::-1]]
    _route(detours, jobs)
    _count(detours, jobs, 1.0)


@compiled
def _route(detours: Detours, jobs: np.ndarray) -> None:
    for job in jobs:
        first, end = detours.starts[job], detours.starts[job + 1]
        places = np.empty(end - first, np.int32)
        for line in range(first, end):
            places[line - first] = detours.place_of[detours.goods[line]]
        tour = detours.tours[first + job :]
        detours.sizes[job], detours.lengths_mm[job] = build(detours.distances_mm, tour, places, KICKS)


@compiled
def _count(detours: Detours, jobs: np.ndarray, sign: float) -> None:
    """Adds the jobs' detours to the sums, or takes them out."""
    places, longest = len(detours.distances_mm), 0
    for job in jobs:
        longest = max(longest, detours.sizes[job])
    # The least detour to each place from the legs before a stop, and from those after it.
    before_mm, after_mm = np.empty((longest + 1, places), np.int32), np.empty((longest + 1, places), np.int32)
    without_mm, stop_at, goods_at = np.empty(places, np.int32), np.empty(places, np.int32), np.empty(places, np.int32)
    for job in jobs:
        first, end, size = detours.starts[job], detours.starts[job + 1], detours.sizes[job]
        tour, weight = detours.tours[first + job :], np.float32(sign * detours.weights[job])
        for place in range(places):
            before_mm[0, place] = after_mm[size, place] = FAR_MM
        for stop in range(size):
            back = size - 1 - stop
            _with_leg(detours, before_mm[stop + 1], before_mm[stop], tour[stop], tour[(stop + 1) % size])
            _with_leg(detours, after_mm[back], after_mm[back + 1], tour[back], tour[(back + 1) % size])
            stop_at[tour[stop]], goods_at[tour[stop]] = stop, 0
        for line in range(first, end):
            goods_at[detours.place_of[detours.goods[line]]] += 1
        for line in range(first, end):
            own = detours.place_of[detours.goods[line]]
            stop, least_mm, others_mm = stop_at[own], before_mm[size], before_mm[size]
            if goods_at[own] == 1:
                _with_leg(detours, without_mm, before_mm[stop - 1], tour[stop - 1], tour[(stop + 1) % size])
                least_mm, others_mm = without_mm, after_mm[stop + 1]
            sums_mm = detours.detour_mm[detours.goods[line]]
            for place in range(places):
                sums_mm[place] += weight * np.float32(min(least_mm[place], others_mm[place]))
            detours.line_mm[line] = weight * min(least_mm[own], others_mm[own])


@inner
def _with_leg(detours: Detours, least_mm: np.ndarray, so_far_mm: np.ndarray, origin: int, goal: int) -> None:
    out_mm, back_mm, leg_mm = detours.distances_mm[origin], detours.reverse_mm[goal], detours.distances_mm[origin, goal]
    for place in range(len(least_mm)):
        least_mm[place] = min(so_far_mm[place], np.int32(out_mm[place] + back_mm[place] - leg_mm))
