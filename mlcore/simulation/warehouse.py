"""One person's shift of picking, packing or driving."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from mlcore.runs import covered
from mlcore.simulation import hall, motion
from mlcore.simulation.motion import HZ, Journey
from mlcore.simulation.radio import Radio, observe
from mlcore.statuses import STEP_S, Status

ROLES = ("picker", "packer", "driver")
# An operator rides a slow truck that stops and starts, and a porter walks behind one. Speed alone tells neither.
TRUCK_MPS = {"driver": (3.2, 3.8), "operator": (1.0, 2.4), "porter": (0.9, 1.2)}
WAY_BACK_S = 150
MAST_M, TILLER_S = 0.5 + 0.4j, 1.6
SAMPLES_PER_STEP = int(STEP_S * HZ)


@dataclass(frozen=True)
class Order:
    """From the bench and back, with its batch. Each line is a location and the time of its confirmation."""

    start_s: float
    lines: list[tuple[str, float]]


@dataclass(frozen=True, eq=False)
class SimulatedTrace:
    """Fixes, and the truth for each half second. The true paths have `motion.HZ` points a second."""

    t_s: np.ndarray
    xy_m: np.ndarray
    status: np.ndarray
    step_m: np.ndarray
    true_m: np.ndarray
    truck_m: np.ndarray
    orders: list[Order]

    @property
    def distance_m(self) -> float:
        return self.walked_m(0, len(self.status) * STEP_S)

    def walked_m(self, start_s: float, end_s: float) -> float:
        steps = slice(round(start_s / STEP_S), round(end_s / STEP_S))
        return float(self.step_m[steps][self.status[steps] != Status.RIDING].sum())


def simulate_shift(
    duration_s: float,
    seed: int,
    *,
    role: str = "picker",
    pace: float = 1.0,
    radio: Radio | None = None,
    breaks_s: Sequence[tuple[float, float]] = (),
    swap_s: float | None = None,
    batch: int = 1,
) -> SimulatedTrace:
    """From the charging rack and back to it, also at `swap_s`. `pace` scales how much time is spent on the move.

    A picker takes `batch` orders on each trip.
    """
    rng = np.random.default_rng(seed)
    worker = _Worker(rng, pace, role, batch)
    pauses = [(start_s, end_s, hall.BREAK_ROOM_M + complex(*rng.uniform(-2, 2, 2))) for start_s, end_s in breaks_s]
    pauses += [(at_s - 5, at_s + 5, hall.RACK_M) for at_s in (swap_s, duration_s) if at_s]
    for start_s, end_s, place_m in sorted(pauses, key=lambda pause: pause[0]):
        worker.work_until(start_s - WAY_BACK_S)
        worker.go(place_m)
        worker.journey.add(Status.STATIONARY, motion.stand(end_s - worker.journey.seconds))
    true_m, status = (series[: int(duration_s * HZ) + 1] for series in worker.journey.sampled())
    t_s, at_m = observe(rng, true_m[:-1], radio or Radio())
    step_m = np.abs(np.diff(true_m[::SAMPLES_PER_STEP]))
    orders = [order for order in worker.orders if order.lines[-1][1] < duration_s]
    xy_m, status = np.c_[at_m.real, at_m.imag], status[SAMPLES_PER_STEP // 2 :: SAMPLES_PER_STEP][: len(step_m)]
    return SimulatedTrace(t_s, xy_m, status, step_m, true_m, worker.truck_path(true_m), orders)


def any_picks(rng: Generator) -> list[str]:
    """Aisle by aisle, as a WMS lists them. The front aisles are the busiest, but a few bins at the back sell well."""
    names = list(hall.BINS_M)
    weights = np.repeat(np.arange(10, 0, -1.0), len(names) // 10)
    weights[[-5, -31, -62]] = 60
    return sorted(rng.choice(names, rng.integers(3, 9), replace=False, p=weights / weights.sum()).tolist())


class _Worker:
    def __init__(self, rng: Generator, pace: float, role: str, batch: int) -> None:
        self.rng, self.pace, self.role, self.batch = rng, pace, role, batch
        self.speed_mps = rng.uniform(1.05, 1.35)
        self.bench = str(rng.choice(list(hall.BENCHES_M)))
        self.journey, self.until_s = Journey(hall.RACK_M), 0.0
        self.orders: list[Order] = []
        self.truck_at_m, self.with_truck_s = complex(20, hall.DOCKS_Y_M), np.zeros((0, 2))

    def work_until(self, until_s: float) -> None:
        self.until_s = until_s
        task = {"picker": self._pick_orders, "packer": self._pack_a_parcel}.get(self.role, self._move_a_pallet)
        while self.journey.seconds < until_s:
            task()

    def _pick_orders(self) -> None:
        self.go(hall.BENCHES_M[self.bench])
        orders = [Order(self.journey.seconds, []) for _ in range(self.batch)]
        picks = sorted((name, number) for number in range(self.batch) for name in any_picks(self.rng))
        for done, (name, number) in enumerate(picks):
            if done and self.journey.seconds > self.until_s - 40:
                break
            if self.rng.random() < 0.06:  # into the wrong aisle first
                self.go(complex(self.rng.choice(hall.AISLES_X_M), self.rng.uniform(12, 30)))
            self.go(hall.BINS_M[name] + 1.5)
            self._work(self.rng.uniform(8, 30), along=1j)
            orders[number].lines.append((name, self.journey.seconds))
            self._linger(self.rng.uniform(15, 50))
        self.go(hall.BENCHES_M[self.bench])
        self.journey.add(Status.STATIONARY, motion.stand(3))
        for order in orders:
            if order.lines:
                order.lines.append((self.bench, self.journey.seconds))
                self.orders.append(order)
        self._linger(self.rng.uniform(40, 150))

    def _pack_a_parcel(self) -> None:
        self.go(hall.BENCHES_M[self.bench] - 2)
        self._work(self.rng.uniform(20, 60), along=1)
        self._linger(self.rng.uniform(30, 120))
        if self.rng.random() < 0.15:
            self.go(complex(self.rng.uniform(20, 45), hall.DOCKS_Y_M))
            self._linger(self.rng.uniform(10, 40))

    def _move_a_pallet(self) -> None:
        rack_m = complex(self.rng.choice(hall.AISLES_X_M), self.rng.uniform(20, 35.5))
        for place_m in complex(self.rng.uniform(20, 68), hall.DOCKS_Y_M), rack_m:
            if self.journey.seconds < self.until_s:
                self._take_the_truck(place_m)
                self._linger(self.rng.uniform(4, 10))
                self._work(self.rng.uniform(8, 25), along=1j)
                self._linger(self.rng.uniform(20, 60))

    def _take_the_truck(self, to_m: complex) -> None:
        self.go(self.truck_at_m)
        self.journey.add(Status.STATIONARY, motion.stand(2))
        start_s, waypoints = self.journey.seconds, hall.route(self.journey.at_m, to_m)
        status = Status.LONG_RANGE if self.role == "porter" else Status.RIDING
        legs = (
            [waypoints[index : index + 2] for index in range(len(waypoints) - 1)]
            if self.role == "operator"
            else [waypoints]
        )
        for leg in legs:
            length_m = np.abs(np.diff(leg)).sum()
            if length_m > 0.5:
                speed_mps = self.rng.uniform(*TRUCK_MPS[self.role])
                self.journey.add(status, motion.follow(self.rng, leg, speed_mps, 1.2))
                self.journey.add(Status.STATIONARY, motion.stand(self.rng.uniform(0.5, 6)))
        self.truck_at_m, self.with_truck_s = (
            self.journey.at_m,
            np.r_[self.with_truck_s, [[start_s, self.journey.seconds]]],
        )

    def truck_path(self, true_m: np.ndarray) -> np.ndarray:
        """It stays where it was left. A walk-behind truck runs a little ahead."""
        together = covered(len(true_m), *(self.with_truck_s.T * HZ).astype(int))
        latest = np.maximum.accumulate(np.where(together, np.arange(len(true_m)), together.argmax()))
        lead = int(TILLER_S * HZ) if self.role == "porter" else 0
        return true_m[latest[np.minimum(np.arange(len(true_m)) + lead, len(true_m) - 1)]] + MAST_M

    def go(self, to_m: complex) -> None:
        waypoints = hall.route(self.journey.at_m, to_m)
        if (length_m := np.abs(np.diff(waypoints)).sum()) >= 0.5:
            status = Status.LONG_RANGE if length_m > 2.5 else Status.SHORT_RANGE
            self.journey.add(status, motion.follow(self.rng, waypoints, self.speed_mps, 0.7))

    def _work(self, seconds: float, along: complex) -> None:
        self.journey.add(Status.SHORT_RANGE, motion.work_at_shelf(self.rng, seconds, along, 1.4, 0.5))

    def _linger(self, seconds: float) -> None:
        seconds = min(seconds / self.pace, max(2, self.until_s - self.journey.seconds))
        if self.rng.random() < 0.35:
            self.journey.add(Status.UNINTENTIONAL, motion.shift_on_the_spot(self.rng, seconds))
        else:
            self.journey.add(Status.STATIONARY, motion.stand(seconds))
