"""Whole sites of many shapes, as their positioning system and their WMS would record them, with the truth."""

from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from mlcore.alignment import Confirmations, TagTrace
from mlcore.routing.aisles import Aisles
from mlcore.simulation import motion
from mlcore.simulation.motion import HZ, Journey
from mlcore.simulation.radio import Radio, observe
from mlcore.statuses import Status

FIRST_DAY_S = 1_772_431_200.0
CODE_SCHEMES = ("separated", "packed", "lettered", "serial", "random")
HABITS = ("leaving", "arriving", "anywhere")
LATE_S, STAIRS_S = (5, 90), 20


@dataclass(frozen=True)
class SitePlan:
    """A block is a row of parallel aisles between two cross aisles. `slant` shears the aisles against those."""

    aisles: int = 8
    blocks: int = 1
    bays: int = 16
    levels: int = 2
    pitch_m: float = 4.0
    bay_m: float = 1.3
    slant: float = 0.0
    floors: int = 1
    one_way: bool = False
    codes: str = CODE_SCHEMES[0]

    workers: int = 6
    silent: int = 1  # of the workers, those who confirm nothing
    sharing: int = 0  # those who share one login
    swapping: int = 0  # those who change their tag in mid-shift
    days: int = 1
    hours: float = 2.0
    pick_s: float = 12.0
    habit: str = HABITS[0]  # when in a stop its line is confirmed
    late_share: float = 0.08
    bulk_share: float = 0.1
    confirmed_share: float = 1.0  # of each shift, from its start

    clock_s: float = 0.0
    summer_time_s: float = np.inf  # since the first day began
    radio: Radio = field(default_factory=Radio)
    factor: complex = 1  # from the map to the traces, which also turns
    flipped: bool = False
    offset: complex = 0


@dataclass(frozen=True)
class Worn:
    """The user is empty for someone who confirms nothing."""

    user: str
    tag: str
    start_s: float
    end_s: float


@dataclass(frozen=True)
class SimulatedSite:
    """`bins_m`, `aisles_m` and `depot_m` are on the map. Every floor has the same aisles."""

    plan: SitePlan
    traces: list[TagTrace]
    confirmations: Confirmations
    worn: list[Worn]
    bins_m: dict[str, tuple[float, float]]
    floor_of: dict[str, int]
    aisles_m: np.ndarray
    depot_m: complex


class _SiteLayout:
    def __init__(self, plan: SitePlan, rng: Generator) -> None:
        block_m, width_m = plan.bays * plan.bay_m + 4, (plan.aisles - 1) * plan.pitch_m
        up = complex(plan.slant, 1)
        ends = [(x, x + up * block_m * plan.blocks) for x in plan.pitch_m * np.arange(plan.aisles)]
        lines = [(*each[:: -1 if number % 2 else 1], plan.one_way) for number, each in enumerate(ends)]
        lines += [(up * block_m * row, up * block_m * row + width_m, False) for row in range(plan.blocks + 1)]
        self.depot_m, self.rack_m = complex(width_m * 0.4, -6), complex(width_m * 0.4 - 8, -6)
        lines += [(self.depot_m, self.depot_m + 6j, False), (self.depot_m, self.rack_m, False)]
        self.lines_m = np.array([(start.real, start.imag, end.real, end.imag, way) for start, end, way in lines])
        self._aisles = Aisles(self.lines_m)

        shape = plan.floors, plan.aisles, plan.bays * plan.blocks, 2, plan.levels
        self.floor, aisle, bay, side, level = np.indices(shape).reshape(5, -1)
        along_m = bay // plan.bays * block_m + 2 + (bay % plan.bays + 0.5) * plan.bay_m
        self.middle_m = aisle * plan.pitch_m + up * along_m
        self.bins_m = self.middle_m + (2 * side - 1) * 0.33 * plan.pitch_m
        fields = zip(self.floor + 1, aisle + 1, bay + 1, side, level + 1, rng.permutation(len(bay)), strict=True)
        self.codes = [_code(plan.codes, number, *each) for number, each in enumerate(fields)]
        demand = rng.lognormal(0, 1.2, len(bay))
        self.demand = demand / demand.sum()

    def way_m(self, start_m: complex, end_m: complex) -> np.ndarray:
        spots = self._aisles.spots([(start_m.real, start_m.imag), (end_m.real, end_m.imag)], slack_m=1.5)
        return self._aisles.way_m(spots) @ [1, 1j]


def _code(scheme: str, number: int, floor: int, aisle: int, bay: int, side: int, level: int, lot: int) -> str:
    return {
        "separated": f"{floor}-{aisle:02}-{2 * bay + side:03}-{level}",
        "packed": f"{floor}{aisle:02}{bay:02}{side}{level}",
        "lettered": f"{chr(64 + floor)}{chr(64 + aisle)}{'LR'[side]}{bay}{chr(96 + level)}",
        "serial": f"BIN{number + 1}",
        "random": f"{lot:05X}",
    }[scheme]


class _PickerShift:
    """One picker, from the tag rack and back to it. `lines` has a job, a code and a second for each."""

    def __init__(self, plan: SitePlan, layout: _SiteLayout, rng: Generator, *, swaps: bool) -> None:
        self._plan, self._layout, self._rng = plan, layout, rng
        self._speed_mps, self._on_aisle_m = rng.uniform(1.0, 1.4), layout.rack_m
        self.journey, self.floors, self.swap_s = Journey(layout.rack_m), [(0.0, 0)], 0.0
        self.lines: list[tuple[int, str, float]] = []
        length_s = plan.hours * 3600
        swap_s = rng.uniform(0.3, 0.7) * length_s if swaps else np.inf
        while self.journey.seconds < length_s:
            self._pick_a_job()
            if self.journey.seconds > swap_s:
                self._go(layout.rack_m)
                self._stand(5)
                self.swap_s, swap_s = self.journey.seconds, np.inf
                self._stand(5)
        self._go(layout.rack_m)
        self._stand(5)

    def _pick_a_job(self) -> None:
        plan, layout, rng = self._plan, self._layout, self._rng
        job, picks = len(self.lines), []
        floor = int(rng.integers(plan.floors))
        wanted = rng.choice(len(layout.codes), rng.integers(2, 16) * plan.floors, p=layout.demand)
        self._go(layout.depot_m)
        self._change_floor(floor)
        for place in np.unique(wanted[layout.floor[wanted] == floor]):
            if rng.random() < 0.05:  # a chat, or a look into the wrong bay
                self._go(layout.middle_m[rng.integers(len(layout.codes))])
                self._stand(rng.uniform(3, 40))
            aside_m = (layout.bins_m[place] - layout.middle_m[place]) * rng.uniform(0.2, 0.7)
            self._go(layout.middle_m[place], aside_m + complex(*rng.normal(0, 0.2, 2)))
            arrived_s, dwell_s = self.journey.seconds, 3 + plan.pick_s * rng.lognormal(-0.3, 0.5)
            self.journey.add(Status.SHORT_RANGE, motion.work_at_shelf(rng, dwell_s, 1j, 0.5, 0.2))
            edge_s = rng.uniform(0, 3)
            into_s = {"leaving": dwell_s - edge_s, "arriving": 1 + edge_s, "anywhere": rng.uniform(0, dwell_s)}
            late_s = rng.uniform(*LATE_S) if rng.random() < plan.late_share else 0
            picks.append((layout.codes[place], arrived_s + into_s[plan.habit] + late_s))
        self._go(layout.depot_m)
        self._change_floor(0)
        in_bulk, handed_in_s = rng.random() < plan.bulk_share, self.journey.seconds + 5
        self._stand(rng.uniform(10, 60))
        if handed_in_s < plan.confirmed_share * plan.hours * 3600 or plan.confirmed_share == 1:
            self.lines += [(job, code, handed_in_s if in_bulk else at_s) for code, at_s in picks]

    def _change_floor(self, floor: int) -> None:
        if floor != self.floors[-1][1]:
            self._stand(STAIRS_S)
            self.floors.append((self.journey.seconds, floor))

    def _go(self, to_m: complex, aside_m: complex = 0) -> None:
        way_m = self._layout.way_m(self._on_aisle_m, to_m) + complex(*self._rng.normal(0, 0.2, 2))
        if abs(to_m - self._on_aisle_m) < 2:
            way_m = way_m[:0]
        way_m, self._on_aisle_m = np.r_[self.journey.at_m, way_m, to_m + aside_m], to_m
        if np.abs(np.diff(way_m)).sum() > 0.3:
            self.journey.add(Status.LONG_RANGE, motion.follow(self._rng, way_m, self._speed_mps, 0.7))

    def _stand(self, seconds: float) -> None:
        self.journey.add(Status.STATIONARY, motion.stand(seconds))


def simulate_site(plan: SitePlan, seed: int) -> SimulatedSite:
    """Each day, everyone takes any tag of the pool."""
    rng = np.random.default_rng(seed)
    layout, traces, worn, lines = _SiteLayout(plan, rng), [], [], []
    for day in range(plan.days):
        tags = iter(f"T{number:03}" for number in rng.permutation(plan.workers + plan.swapping))
        for worker in range(plan.workers):
            shift = _PickerShift(plan, layout, rng, swaps=plan.sharing <= worker < plan.sharing + plan.swapping)
            start_s = FIRST_DAY_S + day * 86_400 + rng.uniform(0, 600)
            user = "" if worker >= plan.workers - plan.silent else "TEMP" if worker < plan.sharing else f"U{worker:03}"
            lines += [(user, start_s + at_s, code, f"{day}-{worker}-{job}") for job, code, at_s in shift.lines if user]
            t_s, at_m = observe(rng, shift.journey.sampled()[0], plan.radio)
            at = (at_m.conj() if plan.flipped else at_m) * plan.factor + plan.offset
            since_s, floors = np.array(shift.floors).T
            floor = floors[np.searchsorted(since_s, t_s, "right") - 1].astype(int)
            for first_s, end_s in pairwise(sorted({0, shift.swap_s, shift.journey.seconds + 1 / HZ})):
                own, tag = (t_s >= first_s) & (t_s < end_s), next(tags)
                traces.append(TagTrace(tag, start_s + t_s[own], np.c_[at.real, at.imag][own], floor[own]))
                worn.append(Worn(user, tag, start_s + first_s, start_s + end_s))
    users, times_s, codes, jobs = zip(*lines, strict=True)
    wms_s = np.round(times_s) + plan.clock_s + 3600 * (np.array(times_s) > FIRST_DAY_S + plan.summer_time_s)
    bins_m = {code: (at.real, at.imag) for code, at in zip(layout.codes, layout.bins_m.tolist(), strict=True)}
    floor_of = dict(zip(layout.codes, layout.floor.tolist(), strict=True))
    confirmations = Confirmations(users, wms_s, codes, jobs)
    return SimulatedSite(plan, traces, confirmations, worn, bins_m, floor_of, layout.lines_m, layout.depot_m)


def any_plan(seed: int) -> SitePlan:
    """A site that differs from the next in all that alignment must cope with."""
    rng = np.random.default_rng(seed)
    workers, days = int(rng.choice([3, 6, 10, 20])), int(rng.choice([1, 2]))
    radio = Radio(
        hz=float(rng.choice([0.5, 1, 2, 5])),
        jitter_m=rng.uniform(0.05, 0.3),
        drift_m=rng.uniform(0.03, 0.2),
        outlier_share=rng.uniform(0, 0.02),
        dropout_share=rng.uniform(0, 0.03),
        smoothing_s=float(rng.choice([0, 0, 1])),
    )
    return SitePlan(
        aisles=2 * int(rng.integers(3, 9)),
        blocks=int(rng.integers(1, 4)),
        bays=int(rng.integers(8, 20)),
        levels=int(rng.integers(1, 4)),
        pitch_m=rng.uniform(3, 5.5),
        bay_m=rng.uniform(1, 2),
        slant=float(rng.choice([0, 0, 0, 0.5])),
        floors=int(rng.choice([1, 1, 2])),
        one_way=rng.random() < 0.35,
        codes=CODE_SCHEMES[seed % (len(CODE_SCHEMES) - 1)],
        workers=workers,
        silent=workers // 5,
        sharing=int(rng.choice([0, 2, 3])) if workers > 5 else 0,
        swapping=workers // 3,
        days=days,
        hours=rng.uniform(2, 4),
        pick_s=rng.uniform(6, 30),
        habit=HABITS[seed % len(HABITS)],
        late_share=rng.uniform(0, 0.2),
        bulk_share=rng.uniform(0, 0.2),
        clock_s=float(
            rng.choice(np.r_[0, 3600 * rng.integers(-13, 14), rng.integers(-46_800, 46_800), rng.integers(-300, 300)])
        ),
        summer_time_s=float(rng.choice([np.inf, np.inf, 70_000 if days > 1 else 4000])),
        radio=radio,
        factor=rng.choice([1, 1, 1 / 0.3048, 100, 1000]) * rng.uniform(0.9, 1.1) * motion.direction(rng),
        flipped=rng.random() < 0.5,
        offset=complex(*rng.uniform(-500, 500, 2)),
    )
