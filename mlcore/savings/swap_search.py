"""Choosing the swaps that shorten past jobs most, with an eye to what will be ordered next."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from mlcore.runs import members
from mlcore.savings.detours import detours_of, exchange
from mlcore.savings.jobs import DAY_S, Jobs
from mlcore.savings.layout import Layout
from mlcore.savings.progress import Watch, part_of, unwatched

LOCKED = -1
MOST_LINES, MOST_PLACES, MOST_DETOURS = 400_000, 1500, 25_000_000
# A job's weight halves with every so many days of age, down to a floor: demand drifts, but old jobs still tell of it.
HALF_LIFE_S, OLD_WEIGHT = 14 * DAY_S, 0.05
# Goods that were first ordered lately have had less time to be ordered in.
MIN_PICKS_OF_NEW_GOODS, LEAST_EXPOSURE, EXPOSURE_POWER = 4, 0.25, 0.7
# Each job is also counted without some of its lines. Goods that are ordered together then show their cost, though
# moving one of them alone would save little.
THINNED_COPIES, DROPPED_SHARE, MOST_LINES_THINNED = 3, 0.3, 240_000
# How far the goods' own detours are trusted over those of the average line: at most, and the picks that give half that.
MOST_TRUST, PICKS_FOR_HALF_TRUST = 0.75, 10
SWAPS_PER_LOOK, GOODS_TRIED = 10, 300
MOST_ASSIGNED, PARTNERS_KEPT = 1000, 4000
MIN_GAIN = 1e-6  # of all the routes


def choose_swaps(layout: Layout, jobs: Jobs, most: int, classes: np.ndarray, watch: Watch) -> np.ndarray:
    """Pairs of locations of one class, the busier first and the best pair first. No location occurs twice.

    Swaps are chosen greedily, with the tours made anew after each. An assignment problem then deals out the target
    bins again, and the swaps are put in order by what each adds to those before it.
    """
    layout = layout.coarser(min(MOST_PLACES, MOST_DETOURS // len(classes)))
    search = _Search(layout, jobs.sample(MOST_LINES), np.where(layout.reachable, classes, LOCKED))
    swaps = search.in_order(search.reassigned(search.greedy(most, part_of(watch, 0, 0.6))))
    return np.r_[swaps, search.greedy(most - len(swaps), unwatched)]


def _thinned(jobs: Jobs) -> tuple[Jobs, np.ndarray]:
    """The jobs and their thinned copies, and the job that each came from."""
    copies = int(np.clip(MOST_LINES_THINNED // len(jobs.locations) - 1, 0, THINNED_COPIES))
    job = (jobs.job_of_line + len(jobs) * np.arange(1 + copies)[:, None]).ravel()
    kept = (job < len(jobs)) | (np.random.default_rng(0).random(len(job)) > DROPPED_SHARE)
    thinned = Jobs.from_lines(job[kept], np.tile(jobs.locations, 1 + copies)[kept])
    return thinned, thinned.ids % len(jobs)


def _unseen_share(jobs: Jobs, among: np.ndarray) -> float:
    """The mean share of later picks that went to a bin without earlier ones. No bin is expected to get less."""
    earlier, later = jobs.split()
    unseen = among & (np.bincount(earlier.locations, minlength=len(among)) == 0)
    return int(unseen[later.locations].sum()) / max(int(unseen.sum()) * len(later.locations), 1)


class _Search:
    def __init__(self, layout: Layout, jobs: Jobs, classes: np.ndarray) -> None:
        weights = 0.5 ** ((jobs.time_s[-1] - jobs.time_s) / HALF_LIFE_S) + OLD_WEIGHT
        thinned, source = _thinned(jobs)
        self._detours = detours = detours_of(layout, thinned, weights[source])
        self._homes, self._classes, self._free = layout.place_of, classes, classes != LOCKED
        self._min_gain_mm = MIN_GAIN * float(detours.weights @ detours.lengths_mm)
        picks = np.bincount(jobs.locations, minlength=len(classes))
        first_job = np.full(len(classes), len(jobs) - 1)
        np.minimum.at(first_job, jobs.locations, jobs.job_of_line)
        exposure = (np.cumsum(weights[::-1])[::-1] / weights.sum())[first_job].clip(LEAST_EXPOSURE)
        growth = np.where(picks >= MIN_PICKS_OF_NEW_GOODS, exposure**-EXPOSURE_POWER, 1)
        trust = MOST_TRUST * picks / (picks + PICKS_FOR_HALF_TRUST)
        self._demand = np.bincount(detours.goods, detours.weights[detours.job_of_line], len(classes))
        self._own = (growth * trust).astype(np.float32)
        expected = np.hypot(growth * self._demand, _unseen_share(jobs, self._free) * self._demand.sum())
        self._average = (expected - self._own * self._demand).astype(np.float32)
        self._look()

    def _look(self) -> None:
        self._average_mm = self._detours.detour_mm.sum(0) / np.float32(self._demand.sum())

    def _cost_mm(self, goods: np.ndarray, places: np.ndarray) -> np.ndarray:
        own_mm = self._own[goods] * self._detours.detour_mm[goods, places]
        return own_mm + self._average[goods] * self._average_mm[places]

    def _gain_mm(self, goods: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Of swapping them, if no job had both."""
        here, there = self._detours.place_of[goods], self._detours.place_of[others]
        now_mm = self._cost_mm(goods, here) + self._cost_mm(others, there)
        return now_mm - self._cost_mm(goods, there) - self._cost_mm(others, here)

    def _shared_mm(self, goods: int) -> np.ndarray:
        """What `_gain_mm` overstates for each partner, since a job that has both walks the same way after the swap."""
        detours = self._detours
        own = detours.lines_by_goods[detours.goods_starts[goods] : detours.goods_starts[goods + 1]]
        jobs = detours.job_of_line[own]
        lines, job = members(detours.starts[jobs], detours.starts[jobs + 1])
        others = detours.goods[lines]
        both_mm = detours.line_mm[lines] * self._own[others] + detours.line_mm[own][job] * self._own[goods]
        return np.bincount(others, both_mm, len(self._classes))

    def _most_gain_mm(self, goods: np.ndarray, open_places: np.ndarray) -> np.ndarray:
        """What each would gain at the best place that its class has open, were that bin empty."""
        costs_mm = (
            self._own[goods, None] * self._detours.detour_mm[goods] + self._average[goods, None] * self._average_mm
        )
        least_mm = costs_mm.min(1, where=open_places[self._classes[goods]], initial=np.inf)
        return self._cost_mm(goods, self._detours.place_of[goods]) - least_mm

    def greedy(self, most: int, watch: Watch) -> np.ndarray:
        """Does the best swap again and again, while there is one that gains."""
        swaps: list[tuple[int, int]] = []
        while len(swaps) < most and (found := self._next_swaps(min(most - len(swaps), SWAPS_PER_LOOK))):
            swaps += found
            watch(len(swaps) / most)
        return np.array(swaps, int).reshape(-1, 2)

    def _next_swaps(self, most: int) -> list[tuple[int, int]]:
        """A few, among the goods that have most to gain."""
        self._look()
        open_places = np.zeros((max(self._classes.max(), 0) + 1, len(self._average_mm)), bool)
        open_places[self._classes[self._free], self._homes[self._free]] = True
        tried = np.flatnonzero(self._free & (self._demand > 0))
        tried = tried[np.argsort(-self._most_gain_mm(tried, open_places), kind="stable")[:GOODS_TRIED]]
        swaps: list[tuple[int, int]] = []
        while len(swaps) < most and (swap := self._best_swap(tried[self._free[tried]], open_places)):
            swaps.append(swap)
            self._free[list(swap)] = False
            exchange(self._detours, np.array([swap]))
        return swaps

    def _best_swap(self, tried: np.ndarray, open_places: np.ndarray) -> tuple[int, int] | None:
        best, best_mm, most_mm = None, self._min_gain_mm, self._most_gain_mm(tried, open_places)
        for turn in np.argsort(-most_mm, kind="stable"):
            if most_mm[turn] <= best_mm:
                break
            others = np.flatnonzero(self._free & (self._classes == self._classes[goods := tried[turn]]))
            if (gains_mm := self._gain_mm(goods, others)).max() > best_mm:
                gains_mm -= self._shared_mm(goods)[others]
                if gains_mm.max() > best_mm:
                    best, best_mm = (int(goods), int(others[gains_mm.argmax()])), gains_mm.max()
        return best

    def reassigned(self, swaps: np.ndarray) -> np.ndarray:
        """The same goods with the best partners overall, as seen with all the swaps done. Undoes them."""
        self._look()
        dealt = swaps.copy()
        for kind in np.unique(self._classes[swaps[:, 0]]):
            rows = np.flatnonzero(self._classes[swaps[:, 0]] == kind)[:MOST_ASSIGNED]
            goods, free = swaps[rows, :1], np.flatnonzero(self._free & (self._classes == kind))
            # Busy partners share jobs with the goods, which an assignment cannot take into account.
            free = free[self._demand[free] <= self._demand[swaps[rows, 1]].max()]
            free = free[np.argsort(self._average_mm[self._homes[free]], kind="stable")[:PARTNERS_KEPT]]
            others = np.r_[swaps[rows, 1], free]
            costs_mm = self._cost_mm(goods, self._homes[others]) + self._cost_mm(others, self._homes[goods])
            dealt[rows, 1] = others[linear_sum_assignment(costs_mm - self._cost_mm(others, self._homes[others]))[1]]
        exchange(self._detours, swaps)
        self._free[swaps] = True
        return dealt

    def in_order(self, swaps: np.ndarray) -> np.ndarray:
        """Does the swaps, the best first, and leaves out those that gain nothing."""
        done = swaps[:0]
        while len(swaps):
            self._look()
            gains_mm = self._gain_mm(*swaps.T)
            order = np.argsort(-gains_mm, kind="stable")[: 1 + len(done) // 5]
            if not len(order := order[gains_mm[order] > self._min_gain_mm]):
                break
            exchange(self._detours, swaps[order])
            self._free[swaps[order]] = False
            done, swaps = np.r_[done, swaps[order]], np.delete(swaps, order, 0)
        return done
