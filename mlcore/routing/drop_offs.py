"""Where someone handed in what they had picked.

A gap is the time between two picks: gap 0 lies before the first, and the last gap after them all. A gap is closing
if no job is half done in it. A drop-off is the destination that a job names, or else a place at which the worker keeps
halting in closing gaps.
"""

from dataclasses import dataclass

import numpy as np

from mlcore.routing.halts import Walk

SAME_PLACE_M, ARRIVED_M = 3.0, 4.0
MAX_WAY_S = 600  # between a pick and its drop-off
MIN_DWELL_S, MIN_DWELL_IN_JOB_S = 4.0, 15.0
HALTS_CONSIDERED = 3  # at either end of a gap, since other work may lie between
# A halt weighs its dwell within these bounds, and a place weighs the sum of its halts.
HALT_WEIGHT_S = (5.0, 60.0)
# Shares of the heaviest place's weight, in the shift and in the gap. Below them a place is a chat or a gate.
MIN_SHARE_OF_SHIFT, MIN_SHARE_OF_GAP = 0.1, 1 / 3
MIN_GAPS_FOR_HABIT = 3
MAX_HALTING_SHARE = 0.25


@dataclass(frozen=True)
class Picks:
    """In time order. `closing` has one more element, for each gap. `ends_job` marks the last of several picks."""

    t_s: np.ndarray
    closing: np.ndarray
    ends_job: np.ndarray
    destination_m: np.ndarray


@dataclass(frozen=True)
class DropOff:
    """`listed` if it is the last line of the job before. `named_by` is a pick whose job has it as its destination."""

    arrived_s: float
    left_s: float
    listed: bool = False
    named_by: int | None = None


@dataclass(frozen=True)
class Handover:
    """The drop-offs that end one trip, and the one from which the next sets out. Mostly these are the same."""

    ends: list[DropOff]
    origin: DropOff


def find_handovers(walk: Walk, picks: Picks) -> dict[int, Handover]:
    """Returns the handovers, keyed by the gap in which each lies."""
    if not len(picks.t_s) or np.isnan(walk.at_m).all():
        return {}
    return _HandoverFinder(walk, picks).handovers()


def _near(at_m: np.ndarray, others_m: np.ndarray, reach_m: float = SAME_PLACE_M) -> np.ndarray:
    return np.abs(at_m[:, None] - others_m) <= reach_m


class _HandoverFinder:
    def __init__(self, walk: Walk, picks: Picks) -> None:
        self._walk, self._picks, self._halts = walk, picks, walk.halts
        halts, self._edges_s = walk.halts, np.r_[-np.inf, picks.t_s, np.inf]
        self._pick_m = np.r_[np.nan, walk.place_at(picks.t_s), np.nan]
        self._gap = np.searchsorted(picks.t_s, halts.start_s)
        at_a_pick = np.searchsorted(picks.t_s, halts.end_s, "right") > self._gap
        at_a_pick |= self._lingers()
        self._unexplained = ~at_a_pick & ((halts.dwell_s >= MIN_DWELL_S) | halts.turned)
        self._closing = np.flatnonzero(picks.closing).tolist()
        self._after, self._before = {}, {}
        for gap in self._closing:
            own = self._halts_in(gap)
            own = own[self._unexplained[own]]
            self._after[gap] = own[halts.start_s[own] - self._edges_s[gap] <= MAX_WAY_S][:HALTS_CONSIDERED]
            self._before[gap] = own[self._edges_s[gap + 1] - halts.end_s[own] <= MAX_WAY_S][-HALTS_CONSIDERED:]
        self._listed = {gap: self._halts_at_last_pick(gap) for gap in self._gaps_after_listed_drop_offs()}
        self._weigh_places()

    def _lingers(self) -> np.ndarray:
        """Whether each halt is beside the pick before or after it, with no halt elsewhere in between."""
        gap, found = self._gap, np.zeros(len(self._gap), bool)
        firsts, ends = np.searchsorted(gap, gap), np.searchsorted(gap, gap, "right")
        for pick, (first, end) in (gap, (firsts, np.arange(len(gap)) + 1)), (gap + 1, (np.arange(len(gap)), ends)):
            elsewhere = np.r_[0, np.cumsum(~(np.abs(self._halts.at_m - self._pick_m[pick]) <= SAME_PLACE_M))]
            found |= elsewhere[end] == elsewhere[first]
        return found

    def _halts_in(self, gap: int) -> np.ndarray:
        first = np.searchsorted(self._halts.end_s, self._edges_s[gap], "right")
        return np.arange(first, np.searchsorted(self._halts.start_s, self._edges_s[gap + 1]))

    def _weigh_places(self) -> None:
        """Gives each halt the weight of its place, and marks those at a place that is habitual."""
        halts = self._halts
        votes = np.unique(np.concatenate([*self._after.values(), *self._before.values(), *self._listed.values()]))
        near = _near(halts.at_m, halts.at_m[votes])
        self._weight = near @ halts.dwell_s[votes].clip(*HALT_WEIGHT_S)
        gaps, nowhere = self._gap[votes], len(self._edges_s)
        recurs = np.where(near, gaps, -1).max(1, initial=-1) > np.where(near, gaps, nowhere).min(1, initial=nowhere)
        self._habitual = recurs & (self._weight >= MIN_SHARE_OF_SHIFT * self._weight.max(initial=0))

    def _gaps_after_listed_drop_offs(self) -> list[int]:
        """The gaps after a job's last line, if jobs keep ending at that place and the worker goes nowhere from it.

        A popular bin that comes last on every list is followed by the way to the real drop-off.
        """
        gaps = np.array([gap for gap in self._closing if gap and self._picks.ends_job[gap - 1]], int)
        stays = np.array([not len(self._after[gap]) for gap in gaps], bool)
        near = _near(self._pick_m[gaps], self._pick_m[gaps])
        visits, stayed = near.sum(1), (near & stays).sum(1)
        usual = (visits >= max(2, MIN_SHARE_OF_SHIFT * len(gaps))) & (2 * stayed > visits)
        return gaps[usual].tolist()

    def handovers(self) -> dict[int, Handover]:
        errands = [len(self._after[gap]) > 0 and gap not in self._listed for gap in self._closing[1:-1]]
        goes_somewhere = len(errands) >= MIN_GAPS_FOR_HABIT and np.mean(errands) >= 0.5
        on_the_move = self._hands_in_on_the_move()
        found: dict[int, Handover] = {}
        carried_since = 0
        for gap in self._closing:
            ends = self._at_destinations(gap, carried_since, on_the_move)
            ends = ends or [self._drop_off(halt, gap, listed=True) for halt in self._listed.get(gap, ())]
            ends = (
                ends
                or self._at_habitual_places(gap, self._after[gap])[:1]
                or self._at_habitual_places(gap, self._beside_picks(gap))[:1]
            )
            if not ends and goes_somewhere:
                ends = self._at_one_off_place(gap)
            if origins := [*ends, *self._at_habitual_places(gap, self._before[gap])]:
                found[gap] = Handover(ends, max(origins, key=lambda each: each.left_s))
            if ends:
                carried_since = gap
        return dict(sorted((found | self._in_mid_job(found)).items()))

    def _drop_off(self, halt: int, gap: int, *, listed: bool = False, named_by: int | None = None) -> DropOff:
        arrived_s, left_s = np.clip([self._halts.start_s[halt], self._halts.end_s[halt]], *self._edges_s[gap : gap + 2])
        return DropOff(float(arrived_s), float(left_s), listed, named_by)

    def _halts_at_last_pick(self, gap: int) -> np.ndarray:
        own = self._halts_in(gap)[:1]
        return own[np.abs(self._halts.at_m[own] - self._pick_m[gap]) <= SAME_PLACE_M]

    def _at_habitual_places(self, gap: int, candidates: np.ndarray) -> list[DropOff]:
        """Those of the halts that are at habitual places."""
        candidates = candidates[self._habitual[candidates]]
        heavy = self._weight[candidates] >= MIN_SHARE_OF_GAP * self._weight[candidates].max(initial=0)
        return [self._drop_off(halt, gap) for halt in candidates[heavy]]

    def _at_one_off_place(self, gap: int) -> list[DropOff]:
        """A place that is visited only once, such as one of many dock doors."""
        candidates = self._after[gap][self._halts.dwell_s[self._after[gap]] >= MIN_DWELL_S]
        return [self._drop_off(candidates[self._weight[candidates].argmax()], gap)] if len(candidates) else []

    def _beside_picks(self, gap: int) -> np.ndarray:
        """The halts of the gap's two picks. A bin beside a drop-off is picked in the same halt."""
        own = self._halts_in(gap)
        return own[_near(self._halts.at_m[own], self._pick_m[gap : gap + 2]).any(1) & (gap > 0)]

    def _at_destinations(self, gap: int, carried_since: int, on_the_move: bool) -> list[DropOff]:
        """At the destinations of what was picked since the last drop-off, in the order reached."""
        found = []
        places_m, picks = np.unique(self._picks.destination_m[carried_since:gap], return_index=True)
        for place_m, pick in zip(places_m, (picks + carried_since).tolist(), strict=True):
            if np.isnan(place_m):
                continue
            if (halt := self._halt_at(place_m, gap)) is not None:
                found.append(self._drop_off(halt, gap, named_by=pick))
            elif on_the_move and (passed_s := self._passing(place_m, gap)) is not None:
                found.append(DropOff(passed_s, passed_s, named_by=pick))
        return sorted(found, key=lambda each: each.arrived_s)

    def _halt_at(self, place_m: complex, gap: int) -> int | None:
        """The gap's first halt at that place. The halt of a pick counts only if there is no other."""
        halts, own = self._halts, self._halts_in(gap)
        own = own[halts.start_s[own] - self._edges_s[gap] <= MAX_WAY_S]
        own = own[np.abs(halts.at_m[own] - place_m) <= ARRIVED_M]
        return int(own[self._unexplained[own].argmax()]) if len(own) else None

    def _passing(self, place_m: complex, gap: int) -> float | None:
        """When the worker came nearest to the place in the gap, if they reached it."""
        since_s = self._edges_s[gap]
        first, last = self._walk.sample_at(np.array([since_s, min(self._edges_s[gap + 1], since_s + MAX_WAY_S)]))
        off_m = np.nan_to_num(np.abs(self._walk.at_m[first : last + 1] - place_m), nan=np.inf)
        if off_m.min() > ARRIVED_M:
            return None
        return float(np.clip((first + off_m.argmin()) * self._walk.every_s, *self._edges_s[gap : gap + 2]))

    def _hands_in_on_the_move(self) -> bool:
        """Whether the worker usually passes destinations without halting, as at a conveyor."""
        destinations_m = self._picks.destination_m
        named = [(destinations_m[gap - 1], gap) for gap in self._closing[1:] if not np.isnan(destinations_m[gap - 1])]
        halted = [self._halt_at(*each) is not None for each in named if self._passing(*each) is not None]
        return bool(halted) and sum(halted) < MAX_HALTING_SHARE * len(halted)

    def _in_mid_job(self, known: dict[int, Handover]) -> dict[int, Handover]:
        """Finds drop-offs within jobs too large for one load: stays of the usual length at a known drop-off."""
        ends = [end for handover in known.values() for end in handover.ends or [handover.origin]]
        if not ends:
            return {}
        halts = self._halts
        places_m = self._walk.place_at(np.array([(end.arrived_s + end.left_s) / 2 for end in ends]))
        usual_s = np.median([end.left_s - end.arrived_s for end in ends])
        candidates = self._unexplained & ~self._picks.closing[self._gap]
        candidates = np.flatnonzero(candidates & (halts.dwell_s >= min(usual_s / 3, MIN_DWELL_IN_JOB_S)))
        named = np.array([end.named_by is not None for end in ends])
        near = _near(halts.at_m[candidates], places_m)
        found: dict[int, Handover] = {}
        for halt in candidates[(near.sum(1) >= 2) | near[:, named].any(1)].tolist():
            drop_off = self._drop_off(halt, gap := int(self._gap[halt]))
            found[gap] = Handover(found[gap].ends if gap in found else [drop_off], drop_off)
        return found
