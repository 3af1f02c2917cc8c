"""A crew that shares a pool of tags: what the positioning system, the kiosk and the WMS would each record."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import polars as pl

from mlcore.simulation import hall
from mlcore.simulation.motion import HZ
from mlcore.simulation.radio import Radio, observe
from mlcore.simulation.warehouse import SimulatedTrace, any_picks, simulate_shift

RESTING_HZ = 0.1  # tags slow down when they do not move
CHARGING_S = 1800


@dataclass(frozen=True)
class PlannedShift:
    """One worker's shift, in seconds since 1970. `swap_s` counts from its start."""

    worker: str
    role: str
    start_s: float
    end_s: float
    seed: int
    pace: float = 1.0
    breaks_s: Sequence[tuple[float, float]] = ()
    overtime_s: float = 0.0
    scans: bool = True  # or forgets to
    swap_s: float | None = None
    truck: str = ""  # its tag, if it has one
    batch: int = 1  # orders on a trip


@dataclass(frozen=True)
class WorkedShift:
    turn: PlannedShift
    truth: SimulatedTrace
    tags: list[str]

    @property
    def on_duty_m(self) -> float:
        """Walked within the planned hours, less the breaks."""
        turn = self.turn
        on_break_m = sum(self.truth.walked_m(start - turn.start_s, end - turn.start_s) for start, end in turn.breaks_s)
        return self.truth.walked_m(0, turn.end_s - turn.start_s) - on_break_m


@dataclass
class Records:
    worked: list[WorkedShift] = field(default_factory=list)
    fixes: list[pl.DataFrame] = field(default_factory=list)
    hand_outs: list[dict] = field(default_factory=list)
    job_lines: list[dict] = field(default_factory=list)


class TagPool:
    """Each worker takes the tag that has been on the rack for longest. A tag on the rack goes on reporting."""

    def __init__(self, tags: int, since_s: float, radio: Radio | None = None, first_number: int = 101) -> None:
        self._radio, self._rng = radio or Radio(), np.random.default_rng(tags)
        self._free_s = {f"T{first_number + number}": since_s - CHARGING_S for number in range(tags)}

    def work(self, turns: Sequence[PlannedShift], *, rest_until_s: float | None = None) -> Records:
        """Simulates these shifts. Each call's shifts must be later than the last call's."""
        records = Records()
        for turn in sorted(turns, key=lambda each: each.start_s):
            length_s = turn.end_s - turn.start_s + turn.overtime_s
            breaks_s = [(start - turn.start_s, end - turn.start_s) for start, end in turn.breaks_s]
            truth = simulate_shift(
                length_s,
                turn.seed,
                role=turn.role,
                pace=turn.pace,
                radio=self._radio,
                breaks_s=breaks_s,
                swap_s=turn.swap_s,
                batch=turn.batch,
            )
            tags = []
            edges_s = [0, *filter(None, [turn.swap_s]), length_s]
            for first_s, end_s in pairwise(edges_s):
                tags.append(tag := self._take(turn.start_s + first_s, turn.start_s + end_s, records))
                worn = (truth.t_s >= first_s) & (truth.t_s < end_s)
                records.fixes.append(_table(tag, turn.start_s + truth.t_s[worn], truth.xy_m[worn] @ [1, 1j]))
                if turn.scans:
                    records.hand_outs.append({"worker": turn.worker, "tag": tag, "start": turn.start_s + first_s})
            if turn.truck:
                t_s, at_m = observe(self._rng, truth.truck_m[: int((turn.end_s - turn.start_s) * HZ)], self._radio)
                records.fixes.append(_table(turn.truck, turn.start_s + t_s, at_m))
            records.job_lines += _job_lines(turn, truth)
            records.worked.append(WorkedShift(turn, truth, tags))
        if rest_until_s:
            for tag in self._free_s:
                self._rest(tag, rest_until_s, records)
        return records

    def _take(self, start_s: float, end_s: float, records: Records) -> str:
        tag = min(self._free_s, key=lambda each: self._free_s[each])
        if self._free_s[tag] > start_s:
            raise ValueError("The pool has too few tags.")
        self._rest(tag, start_s, records)
        self._free_s[tag] = end_s
        return tag

    def _rest(self, tag: str, until_s: float, records: Records) -> None:
        if (seconds := until_s - self._free_s[tag]) > 2 / RESTING_HZ:
            slot_m = hall.RACK_M + complex(*self._rng.uniform(-0.5, 0.5, 2))
            t_s, at_m = observe(self._rng, np.full(int(seconds * HZ), slot_m), replace(self._radio, hz=RESTING_HZ))
            records.fixes.append(_table(tag, self._free_s[tag] + t_s, at_m))


def _table(tag: str, t_s: np.ndarray, at_m: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame({"tag": tag, "time": np.rint(t_s * 1000).astype(np.int64), "x": at_m.real, "y": at_m.imag})


def job_name(turn: PlannedShift, number: int) -> str:
    return f"{turn.seed:04}-{number + 1:03}"


def _job_lines(turn: PlannedShift, truth: SimulatedTrace) -> list[dict]:
    return [
        {
            "job": job_name(turn, number),
            "worker": turn.worker,
            "type": _type_of(len(order.lines)),
        }
        | {"location": location, "start": round(turn.start_s + order.start_s), "time": round(turn.start_s + at_s)}
        for number, order in enumerate(truth.orders)
        for location, at_s in order.lines
    ]


def _type_of(lines: int) -> str:
    return "Small order" if lines < 7 else "Large order"


def open_lines(jobs: int, seed: int = 0) -> list[dict]:
    """Orders that nobody has picked yet."""
    rng = np.random.default_rng(seed)
    orders = ([*any_picks(rng), str(rng.choice(list(hall.BENCHES_M)))] for _ in range(jobs))
    return [
        {"job": f"OPEN-{number:04}", "type": _type_of(len(places)), "location": place}
        for number, places in enumerate(orders, 1)
        for place in places
    ]
