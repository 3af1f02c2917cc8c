"""A shift's lines as trips: what was picked at one go, from when to when.

The trace decides wherever it can. The times that the WMS states decide the rest.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mlcore.routing.drop_offs import SAME_PLACE_M, DropOff, Handover, Picks, find_handovers
from mlcore.routing.halts import Walk
from mlcore.routing.picks import Lines, PickFinder, on_the_tags_clock
from mlcore.statuses import STEP_S, Status

# With nothing else to go by, the way to a job's first line begins at the pick before it, unless that was so long ago.
MAX_LEAD_S, USUAL_LEAD_S, PER_LINE_S = 600, 60, 60
MAX_PAUSE_S = 900  # after which a job was put aside, if others were picked meanwhile
MAX_BATCH_S = 2700  # of jobs that are one trip though their picks do not interleave
AT_ONCE_S = 5  # between confirmations that are made together
LONG_HALT_S = 300
MAX_PASSES = 3
STARTED_LATE_S = 60  # a start this soon after leaving a drop-off was rounded, or scanned on the way


@dataclass(frozen=True)
class Trip:
    """`lines` are indexes, in the order picked. `spans` has the seconds from and to which each of its jobs ran.

    `start_is_known` is false where it is only taken to begin at the pick before it.
    """

    lines: list[int]
    picked_s: list[float]
    spans: dict[int, tuple[float, float]]
    drop_offs: list[DropOff]
    destinations: list[int | None]  # for each drop-off, a line that names it
    start_is_known: bool

    @property
    def start_s(self) -> float:
        return min(start_s for start_s, _ in self.spans.values())

    @property
    def end_s(self) -> float:
        return max(end_s for _, end_s in self.spans.values())


def find_trips(walk: Walk, lines: Lines) -> list[Trip]:
    """In time order. Each line is in one of them, and they do not overlap."""
    if not len(lines.job):
        return []
    lines = on_the_tags_clock(walk, lines)
    finder = PickFinder(walk, lines)
    picked_s = finder.picked_s
    shift = _PickSequence(walk, lines, picked_s)
    # Drop-offs tell which trip a late line was picked in, and the picks which halts are drop-offs.
    for _ in range(MAX_PASSES):
        stays = [(end.arrived_s, end.left_s) for handover in shift.handovers.values() for end in handover.ends[:1]]
        picked_s, before_s = finder.given_drop_offs(np.array(stays).reshape(-1, 2)), picked_s
        if np.array_equal(picked_s, before_s):
            break
        shift, before = _PickSequence(walk, lines, picked_s), shift
        if len(shift.handovers) == len(before.handovers):
            break
    return shift.trips()


class _PickSequence:
    """Its arrays are in the order picked. Gap `n` lies before pick `n`, and a block is the picks between two gaps."""

    def __init__(self, walk: Walk, lines: Lines, picked_s: np.ndarray) -> None:
        self._walk, self._resolution_s = walk, lines.resolution_s
        self._line = np.lexsort((lines.job, lines.confirmed_s, picked_s))
        self._t_s, self._job = picked_s[self._line], lines.job[self._line]
        self._confirmed_s, self._start_s = lines.confirmed_s[self._line], lines.start_s[self._line].astype(float)
        first, last = self._runs_of_jobs()
        picks = np.arange(len(picked_s))
        resumed = ~np.isin(first, np.unique(self._job, return_index=True)[1])
        self._start_s[resumed] = np.nan
        self._closing = np.r_[True, np.maximum.accumulate(last) == picks]
        # A job that was confirmed in one burst with the pick before has no time of its own.
        bursts = np.cumsum(np.diff(self._t_s, prepend=-np.inf) > AT_ONCE_S)
        self._closing[1:-1] &= bursts[last[1:]] != bursts[:-1]
        ends_job = (last == picks) & (first < picks)
        self.handovers = find_handovers(
            walk, Picks(self._t_s, self._closing, ends_job, lines.destination_m[self._line])
        )

    def _runs_of_jobs(self) -> tuple[np.ndarray, np.ndarray]:
        """For each pick, the first and the last of its job. A job that was put aside counts as two."""
        by_job = np.argsort(self._job, kind="stable")
        put_aside = (np.diff(self._t_s[by_job]) > MAX_PAUSE_S) & (np.diff(by_job) > 1)
        starts_run = np.r_[True, (np.diff(self._job[by_job]) != 0) | put_aside]
        run = np.empty(len(by_job), int)
        run[by_job] = np.cumsum(starts_run) - 1
        return by_job[starts_run][run], by_job[np.roll(starts_run, -1)][run]

    def trips(self) -> list[Trip]:
        handed_in = [gap for gap, handover in self.handovers.items() if handover.ends]
        found: list[Trip] = []
        for first, end in pairwise(sorted({0, *handed_in, len(self._t_s)})):
            for gaps in pairwise(self._cuts(first, end)):
                found.append(self._trip(*gaps, found[-1].end_s if found else -np.inf))
        return found

    def _cuts(self, first: int, end: int) -> list[int]:
        """The gaps at which trips begin or end, in a round of picks that no drop-off interrupts."""
        gaps = [first, *(first + 1 + np.flatnonzero(self._closing[first + 1 : end])).tolist(), end]
        if len(gaps) == 2:
            return gaps
        starts_s = np.array([self._stated_start_s(*block) for block in pairwise(gaps)])
        last_picks_s = self._t_s[np.array(gaps[1:]) - 1] - self._resolution_s - STEP_S
        overlaps = starts_s[1:] < last_picks_s[:-1]
        ends = self.handovers[end].ends if end in self.handovers else []
        if ends and not ends[0].listed and self._t_s[end - 1] - self._t_s[first] <= MAX_BATCH_S:
            # All was carried to the drop-off together. That is a batch, unless a job was only given out on the way.
            together = overlaps | ~(starts_s[1:] > starts_s[:-1] + AT_ONCE_S)
            together |= [self._starts_at_first_bin(*each) for each in zip(starts_s[1:], gaps[1:-1], strict=True)]
            return [first, *np.array(gaps[1:-1])[~together].tolist(), end]
        cuts = [first]
        for begin, stop in pairwise([0, *(np.flatnonzero(~overlaps) + 1).tolist(), len(starts_s)]):
            # Jobs that are each given out during the one before are a queue. A batch's are all open at once.
            all_open = (starts_s[begin + 1 : stop] < last_picks_s[begin]).all()
            is_batch = all_open and last_picks_s[stop - 1] - self._t_s[gaps[begin]] <= MAX_BATCH_S
            cuts += [gaps[stop]] if is_batch else gaps[begin + 1 : stop + 1]
        return cuts

    def _stated_start_s(self, first: int, end: int) -> float:
        return float(np.fmin.reduce(self._start_s[first:end]))

    def _starts_at_first_bin(self, start_s: float, first: int) -> bool:
        """Whether the stated start is only the scan of the first bin, and so does not tell when the worker set out."""
        if np.isnan(start_s):
            return False
        rounded_s = min(start_s + self._resolution_s, self._t_s[first])
        at_start_m, at_pick_m = self._walk.place_at(np.array([rounded_s, self._t_s[first]]))
        return bool(abs(at_start_m - at_pick_m) <= SAME_PLACE_M and self._t_s[first] - start_s <= LONG_HALT_S)

    def _trip(self, first: int, end: int, free_s: float) -> Trip:
        """`free_s` is when the trip before it ended."""
        start_s, start_is_known = self._beginning(first, end, free_s)
        drop_offs = self.handovers[end].ends if end in self.handovers else []
        end_s = float(self._t_s[end - 1])
        if drop_offs:
            settled_s = max(drop_offs[-1].arrived_s + self._walk.every_s, self._confirmed_s[first:end].max())
            end_s = min(settled_s, drop_offs[-1].left_s)
        spans = {}
        for job in dict.fromkeys(self._job[first:end].tolist()):
            own = first + np.flatnonzero(self._job[first:end] == job)
            since_s = self._start_s[own[0]]
            if own[0] == first or (drop_offs and not since_s > self._t_s[first]):
                since_s = start_s
            elif np.isnan(since_s):
                since_s = self._t_s[own[0] - 1] if self._t_s[own[0]] > self._t_s[first] + AT_ONCE_S else start_s
            elif drop_offs and self._starts_at_first_bin(since_s, own[0]):
                since_s = start_s
            since_s = min(max(since_s, start_s), self._t_s[own[0]])
            spans[job] = (float(since_s), end_s if drop_offs else float(self._t_s[own[-1]]))
        destinations = [None if each.named_by is None else int(self._line[each.named_by]) for each in drop_offs]
        lines, picked_s = self._line[first:end].tolist(), self._t_s[first:end].tolist()
        return Trip(lines, picked_s, spans, drop_offs, destinations, start_is_known)

    def _beginning(self, first: int, end: int, free_s: float) -> tuple[float, bool]:
        """When the trip began, and whether the trace or the WMS tells that."""
        picked_s, stated_s = float(self._t_s[first]), self._stated_start_s(first, end)
        at_first_bin = self._starts_at_first_bin(stated_s, first)
        if origin := self._origin(first, free_s):
            arrived_s, left_s = (min(max(each, free_s), picked_s) for each in origin)
            if np.isnan(stated_s) or stated_s < arrived_s - self._resolution_s:
                return max(arrived_s, left_s - self._walk.every_s), True
            if stated_s <= left_s + STARTED_LATE_S or at_first_bin:
                return max(arrived_s, min(stated_s, left_s - self._walk.every_s)), True
        lines = int((self._t_s[first:end] <= picked_s + AT_ONCE_S).sum())
        follows_on = picked_s - free_s <= MAX_LEAD_S + PER_LINE_S * lines
        if stated_s >= free_s - self._resolution_s - AT_ONCE_S and not (at_first_bin and follows_on):
            return min(max(stated_s, free_s), picked_s), True
        return (free_s if follows_on else picked_s - USUAL_LEAD_S - PER_LINE_S * lines), False

    def _origin(self, first: int, free_s: float) -> tuple[float, float] | None:
        """The stay from which the worker set out: at a drop-off, or a later break or long halt."""
        handover: Handover | None = self.handovers.get(first)
        stays = [(handover.origin.arrived_s, handover.origin.left_s)] if handover else []
        picked_s, halts = self._t_s[first], self._walk.halts
        since_s = max(free_s, picked_s - MAX_LEAD_S, 0)
        long = (halts.dwell_s >= LONG_HALT_S) & (halts.end_s > since_s) & (halts.end_s < picked_s)
        stays += zip(halts.start_s[long].tolist(), halts.end_s[long].tolist(), strict=True)
        steps = slice(round(since_s / STEP_S), round(max(picked_s, since_s) / STEP_S))
        if stays or not np.isnan(self._walk.at_m[self._walk.sample_at(picked_s)]):
            off_duty = np.flatnonzero(self._walk.status[steps] == Status.OFF_DUTY)
            if off_duty.size:
                back_s = (steps.start + off_duty[-1] + 1) * STEP_S + self._walk.every_s
                stays.append((back_s, back_s))
        return max(stays, key=lambda stay: stay[1], default=None)
