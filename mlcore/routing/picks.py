"""When each line was really picked. Its confirmation may be rounded, late, or one of many at the drop-off.

A moment in the trace has a cost for a line, which grows with the distance from its bin and with the time from its
confirmation. The cheapest counts, unless even that is too dear.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mlcore.routing.halts import Walk

AT_BIN_M = 2.5
USUAL_OFF_M = 1.5
NOT_FOUND_COST = 9.0  # the cost at 4.5 m from the bin
PASSING_COST, OTHER_ROUND_COST, DROP_OFF_COST, TAKEN_COST = 3.0, 4.0, 4.0, 2.0
EARLY_S = 10.0  # some confirm as they come up to the bin
USUAL_DELAY_S, DELAY_WEIGHT = 60.0, 1.5
# A pick is looked for back to this long before the previous run of confirmations ended.
LOOK_BACK_S, RUN_PAUSE_S = 1200.0, 60.0
MAX_CLOCK_ERROR_S, MIN_LINES_FOR_CLOCK = 180.0, 10


@dataclass(frozen=True)
class Lines:
    """One element for each line. Seconds count from the shift's start, places are complex, and NaN is unknown.

    `start_s` and `destination_m` are those of its job, and `aisle_m` is the point of an aisle nearest to its bin.
    `resolution_s` is 60 where the times are whole minutes, and else 0.
    """

    job: np.ndarray
    confirmed_s: np.ndarray
    start_s: np.ndarray
    bin_m: np.ndarray
    aisle_m: np.ndarray
    destination_m: np.ndarray
    resolution_s: float = 0.0

    def off_m(self, which: np.ndarray, at_m: np.ndarray) -> np.ndarray:
        """A row for each of those lines, with the distance of each place from its bin."""
        return np.fmin(np.abs(at_m - self.bin_m[which, None]), np.abs(at_m - self.aisle_m[which, None]))


def on_the_tags_clock(walk: Walk, lines: Lines) -> Lines:
    """Corrects a WMS clock that is a minute or two off, by the shift that puts most confirmations at their bins."""
    which = np.flatnonzero(~np.isnan(lines.bin_m + walk.place_at(lines.confirmed_s)))
    if len(which) < MIN_LINES_FOR_CLOCK:
        return lines

    def share_at_bin(leads_s: np.ndarray) -> np.ndarray:
        samples = walk.sample_at(lines.confirmed_s[which, None] + lines.resolution_s / 2 - leads_s)
        return ((lines.off_m(which, walk.at_m[samples]) <= AT_BIN_M) & walk.halted[samples]).mean(0)

    if (as_stated := share_at_bin(np.zeros(1))[0]) >= 0.5:
        return lines
    leads_s = np.arange(-MAX_CLOCK_ERROR_S, MAX_CLOCK_ERROR_S, walk.every_s)
    shares = share_at_bin(leads_s)
    if shares.max() < max(1.5 * as_stated, 0.25 if lines.resolution_s else 0.5):
        return lines
    lead_s = np.median(leads_s[shares >= 0.95 * shares.max()])
    return replace(lines, confirmed_s=lines.confirmed_s - lead_s, start_s=lines.start_s - lead_s)


@dataclass(frozen=True)
class _Moments:
    """The samples that lie somewhere else than the one before. `halt` counts the halts that have begun."""

    t_s: np.ndarray
    at_m: np.ndarray
    passing: np.ndarray
    halt: np.ndarray


class PickFinder:
    """`picked_s` is a first answer, line by line. `given_drop_offs` improves on it job by job."""

    def __init__(self, walk: Walk, lines: Lines) -> None:
        self._walk, self._lines = walk, lines
        self.picked_s = lines.confirmed_s + lines.resolution_s / 2
        at_m = walk.place_at(lines.confirmed_s)
        self._placed = ~np.isnan(lines.bin_m) & ~np.isnan(at_m)
        self._on_time = self._placed & (lines.off_m(np.arange(len(at_m)), at_m[:, None])[:, 0] <= AT_BIN_M)
        self._on_time &= lines.resolution_s == 0
        self._late = self._placed & ~self._on_time
        if self._late.any():
            self._look_around_confirmations(np.flatnonzero(self._late))
        self._late_jobs = np.unique(lines.job[self._late])
        for job in self._late_jobs:
            which = np.flatnonzero(self._late & (lines.job == job))
            window, costs, delays = self._look_back(which)
            self._take_cheapest(self.picked_s, which, self._moments.t_s[window], costs + delays)

    def _look_around_confirmations(self, which: np.ndarray) -> None:
        walk, reach_s = self._walk, self._lines.resolution_s + 2 * EARLY_S
        samples = walk.sample_at(self.picked_s[which, None] + np.arange(-reach_s, reach_s, walk.every_s))
        t_s, off_m = samples * walk.every_s, self._lines.off_m(which, walk.at_m[samples])
        costs = self._distance_costs(which, t_s, off_m) + self._delay_costs(which, t_s)
        costs[~(walk.halted[samples] & (off_m <= AT_BIN_M))] = np.inf
        self._late[which] = ~self._take_cheapest(self.picked_s, which, t_s, costs)

    def given_drop_offs(self, drop_offs_s: np.ndarray) -> np.ndarray:
        """Refines the pick times, preferring one round between drop-offs for each job. Rows are (arrival, leaving)."""
        lines, picked_s = self._lines, self.picked_s.copy()
        if not len(drop_offs_s) or not self._late_jobs.size:
            return picked_s
        (arrived_s, left_s), moments, halts_s = drop_offs_s.T, self._moments, self._walk.halts.start_s

        def at_drop_off(t_s: np.ndarray) -> np.ndarray:
            return np.searchsorted(arrived_s, t_s, "right") > np.searchsorted(left_s, t_s)

        certain = self._on_time & ~at_drop_off(picked_s)
        rounds, drop_off_costs = np.searchsorted(left_s, moments.t_s), DROP_OFF_COST * at_drop_off(moments.t_s)
        # A halt that one job explains is less likely to be another's.
        taken = np.zeros(len(halts_s) + 1, bool)
        taken[np.searchsorted(halts_s, picked_s[~np.isin(lines.job, self._late_jobs)], "right")] = True
        for job in self._late_jobs[::-1]:
            own = lines.job == job
            which = np.flatnonzero(own & self._placed & ~certain)
            window, costs, delays = self._look_back(which)
            costs += drop_off_costs[window]
            numbers, firsts = np.unique(rounds[window], return_index=True)
            by_round = np.minimum.reduceat(costs + TAKEN_COST * taken[moments.halt[window]], firsts, axis=1)
            by_round = by_round.clip(max=NOT_FOUND_COST).sum(0) + np.minimum.reduceat(delays.min(0), firsts)
            by_round += NOT_FOUND_COST * (np.searchsorted(left_s, picked_s[own & certain])[:, None] != numbers).sum(0)
            # Within the job's round a delay says little, and only chooses between two visits.
            costs += np.where(rounds[window] == numbers[by_round.argmin()], delays / 10, delays + OTHER_ROUND_COST)
            self._take_cheapest(picked_s, which, moments.t_s[window], costs)
            taken[np.searchsorted(halts_s, picked_s[own], "right")] = True
        return picked_s

    @staticmethod
    def _take_cheapest(picked_s: np.ndarray, which: np.ndarray, t_s: np.ndarray, costs: np.ndarray) -> np.ndarray:
        """Sets the times of those lines for which one is found, and says which they are."""
        found = costs.min(1) < NOT_FOUND_COST
        picked_s[which[found]] = np.broadcast_to(t_s, costs.shape)[np.arange(len(which)), costs.argmin(1)][found]
        return found

    def _look_back(self, which: np.ndarray) -> tuple[slice, np.ndarray, np.ndarray]:
        """The moments that come into question for those lines, and the costs of their places and of their delays."""
        lines, moments = self._lines, self._moments
        confirmed_s = lines.confirmed_s[which]
        since_s = self._runs_end_s[np.searchsorted(self._runs_end_s, confirmed_s.min()) - 1] - LOOK_BACK_S
        first, end = np.searchsorted(moments.t_s, [since_s, confirmed_s.max() + lines.resolution_s + EARLY_S], "right")
        window = slice(max(first - 1, 0), end)
        t_s, off_m = moments.t_s[window], lines.off_m(which, moments.at_m[window])
        costs = self._distance_costs(which, t_s, off_m) + PASSING_COST * moments.passing[window]
        return window, costs, self._delay_costs(which, t_s)

    @cached_property
    def _runs_end_s(self) -> np.ndarray:
        times_s = np.r_[-np.inf, np.unique(self._lines.confirmed_s)]
        return times_s[np.diff(times_s, append=np.inf) > RUN_PAUSE_S]

    @cached_property
    def _moments(self) -> _Moments:
        walk = self._walk
        new = (np.diff(np.round(walk.at_m * 2), prepend=np.nan) != 0) | np.diff(walk.halted, prepend=False)
        samples = np.flatnonzero(new & ~np.isnan(walk.at_m))
        t_s = samples * walk.every_s
        return _Moments(t_s, walk.at_m[samples], ~walk.halted[samples], np.searchsorted(walk.halts.start_s, t_s))

    def _distance_costs(self, which: np.ndarray, t_s: np.ndarray, off_m: np.ndarray) -> np.ndarray:
        latest_s = self._lines.confirmed_s[which, None] + self._lines.resolution_s + EARLY_S
        return np.where(t_s <= latest_s, (off_m / USUAL_OFF_M) ** 2, np.inf)

    def _delay_costs(self, which: np.ndarray, t_s: np.ndarray) -> np.ndarray:
        delay_s = self._lines.confirmed_s[which, None] - self._lines.resolution_s / 2 - t_s
        return DELAY_WEIGHT * np.log1p(delay_s.clip(0) / USUAL_DELAY_S)
