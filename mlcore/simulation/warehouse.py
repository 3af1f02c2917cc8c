"""A small warehouse, and shifts of picking, packing and driving in it."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from mlcore.simulation import motion
from mlcore.simulation.motion import HZ, Journey
from mlcore.simulation.radio import Radio, observe
from mlcore.statuses import STEP_S, Status

Box = tuple[float, float, float, float]  # left, bottom, right, top

WIDTH_M, DEPTH_M = 72.0, 42.0
AISLES_X_M = 22.0 + 5.2 * np.arange(10)
FRONT_Y_M, BACK_Y_M = 8.0, 39.5
RACKS: list[Box] = [(x + 1.5, 10.0, x + 3.7, 37.5) for x in np.r_[AISLES_X_M[0] - 5.2, AISLES_X_M[:-1]].tolist()]
AREAS: dict[str, Box] = {"Packing": (2, 11, 13, 29), "Break room": (2, 32, 13, 40), "Docks": (18, 1, 70, 5.5)}
ANCHORS_M = [(x, y, 6.0) for y in (1.0, 21.0, 41.0) for x in (1.0, 24.6, 45.4, 71.0)]
CORRIDOR_X_M = 15.5
BREAK_ROOM_M = 8 + 36j
BREAK_EVERY_S, BREAK_S = 2.6 * 3600, 18 * 60
ROLES = ("picker", "packer", "driver")


@dataclass(frozen=True, eq=False)
class SimulatedTrace:
    """Fixes, and the truth for each half second."""

    t_s: np.ndarray
    xy_m: np.ndarray
    status: np.ndarray
    step_m: np.ndarray

    @property
    def distance_m(self) -> float:
        return float(self.step_m[self.status != Status.RIDING].sum())


def simulate_shift(
    duration_s: float, seed: int, *, role: str = "picker", pace: float = 1.0, radio: Radio | None = None
) -> SimulatedTrace:
    """`pace` scales how much of the time is spent on the move."""
    rng = np.random.default_rng(seed)
    worker = _Worker(rng, pace)
    task = {"picker": worker.pick_an_order, "packer": worker.pack_a_parcel, "driver": worker.move_a_pallet}[role]
    next_break_s = BREAK_EVERY_S * rng.uniform(0.9, 1.1)
    while worker.journey.seconds <= duration_s:
        if worker.journey.seconds > next_break_s:
            worker.take_a_break()
            next_break_s += BREAK_EVERY_S
        task()
    true_m, status = (series[: int(duration_s * HZ) + 1] for series in worker.journey.sampled())
    t_s, at_m = observe(rng, true_m[:-1], radio or Radio())
    every = int(STEP_S * HZ)
    step_m = np.abs(np.diff(true_m[::every]))
    return SimulatedTrace(t_s, np.c_[at_m.real, at_m.imag], status[every // 2 :: every][: len(step_m)], step_m)


class _Worker:
    def __init__(self, rng: Generator, pace: float) -> None:
        self.rng, self.pace = rng, pace
        self.speed_mps = rng.uniform(1.05, 1.35)
        self.bench_m = complex(rng.uniform(5, 10), rng.uniform(13, 27))
        self.journey = Journey(BREAK_ROOM_M)

    def pick_an_order(self) -> None:
        aisles = self.rng.choice(len(AISLES_X_M), self.rng.integers(3, 9), p=np.arange(10, 0, -1) / 55)
        for aisle in np.sort(aisles):
            self._go(complex(AISLES_X_M[aisle], self.rng.uniform(12, 35.5)))
            self._work(self.rng.uniform(8, 30), along=1j)
            self._linger(self.rng.uniform(15, 50))
        self._go(self.bench_m)
        self._linger(self.rng.uniform(40, 150))

    def pack_a_parcel(self) -> None:
        self._go(self.bench_m)
        self._work(self.rng.uniform(20, 60), along=1)
        self._linger(self.rng.uniform(30, 120))
        if self.rng.random() < 0.15:
            self._go(complex(self.rng.uniform(20, 45), 4))
            self._linger(self.rng.uniform(10, 40))

    def move_a_pallet(self) -> None:
        rack_m = complex(self.rng.choice(AISLES_X_M), self.rng.uniform(20, 35.5))
        for place_m in complex(self.rng.uniform(20, 68), 4), rack_m:
            self._go(place_m, on_truck=True)
            self._linger(self.rng.uniform(4, 10))
            self._work(self.rng.uniform(8, 25), along=1j)
            self._linger(self.rng.uniform(20, 60))

    def take_a_break(self) -> None:
        self._go(BREAK_ROOM_M + complex(self.rng.uniform(-4, 3), self.rng.uniform(-2, 2)))
        self.journey.add(Status.STATIONARY, motion.stand(BREAK_S))

    def _go(self, to_m: complex, *, on_truck: bool = False) -> None:
        waypoints = _route(self.journey.at_m, to_m)
        if (length_m := np.abs(np.diff(waypoints)).sum()) < 0.5:
            return
        if on_truck and length_m > 20:
            self.journey.add(Status.RIDING, motion.follow(self.rng, waypoints, self.rng.uniform(3.2, 3.8), 1.2))
        else:
            status = Status.LONG_RANGE if length_m > 2.5 else Status.SHORT_RANGE
            self.journey.add(status, motion.follow(self.rng, waypoints, self.speed_mps, 0.7))

    def _work(self, seconds: float, along: complex) -> None:
        self.journey.add(Status.SHORT_RANGE, motion.work_at_shelf(self.rng, seconds, along, 1.4, 0.5))

    def _linger(self, seconds: float) -> None:
        if self.rng.random() < 0.35:
            self.journey.add(Status.UNINTENTIONAL, motion.shift_on_the_spot(self.rng, seconds / self.pace))
        else:
            self.journey.add(Status.STATIONARY, motion.stand(seconds / self.pace))


def _route(start_m: complex, end_m: complex) -> np.ndarray:
    """Out of one aisle and into the next by the nearer cross aisle. The corridor beside the rooms is an aisle."""
    xs = [max(place.real, CORRIDOR_X_M) for place in (start_m, end_m)]
    if abs(xs[0] - xs[1]) < 1.5:
        return np.array([start_m, end_m])
    y = FRONT_Y_M if start_m.imag + end_m.imag < FRONT_Y_M + BACK_Y_M else BACK_Y_M
    return np.array(
        [start_m, xs[0] + 1j * start_m.imag, xs[0] + 1j * y, xs[1] + 1j * y, xs[1] + 1j * end_m.imag, end_m]
    )
