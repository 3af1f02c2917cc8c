"""Weeks of picking as totals per shift, for testing whether a change's effect is told from a change in the work."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

AISLES, AISLE_PITCH_M, AISLE_LENGTH_M, GOODS = 16, 3.0, 30.0, 1500
LINES_PER_SHIFT, SHIFT_H, WANDERING_M_PER_H, METRES_AT_A_BIN = 400, 8.0, 120.0, 1.5
WEEKDAY_VOLUME = (1.15, 1.05, 1.0, 0.95, 0.85)
PRESENT_SHARE = 0.9
WORKER_SD, SHIFT_SD, DAY_SD, VOLUME_SD, DAY_CORRELATION = 0.08, 0.06, 0.015, 0.1, 0.3


@dataclass(frozen=True)
class Season:
    """How some weeks go. Factors are relative to the usual."""

    weeks: int
    volume: float = 1.0
    lines_per_order: float = 6.0
    far_goods: float = 1.0  # the demand for goods in the far aisles
    new_workers: float = 0.0  # the share of the crew who are new, and walk a tenth more
    walking: float = 1.0  # the true effect


@dataclass(frozen=True)
class ShiftTotals:
    """A row per shift. `route_m` is by another routing rule than the one that the pickers follow."""

    distance_m: np.ndarray
    hours: np.ndarray
    orders: np.ndarray
    lines: np.ndarray  # a column for each quarter of the hall
    route_m: np.ndarray
    worker: np.ndarray
    day: np.ndarray
    after: np.ndarray


def simulate_seasons(before: Season, after: Season, pickers: int, seed: int) -> ShiftTotals:
    """Five days a week. Days share luck with their neighbours, and each picker has habits of their own."""
    rng = np.random.default_rng(seed)
    aisle, depth_m = rng.integers(AISLES, size=GOODS), rng.uniform(0, AISLE_LENGTH_M, GOODS)
    demand, habits = rng.lognormal(0, 1.2, GOODS), rng.lognormal(0, WORKER_SD, 2 * pickers)
    habits[pickers:] *= 1.1
    rows, day, luck = [], 0, rng.normal(0, DAY_SD)
    for season in before, after:
        wanted = demand * np.where(aisle >= 0.6 * AISLES, season.far_goods, 1)
        crew = np.arange(pickers) + pickers * (np.arange(pickers) < season.new_workers * pickers)
        for weekday_volume in WEEKDAY_VOLUME * season.weeks:
            luck = DAY_CORRELATION * luck + rng.normal(0, DAY_SD * np.sqrt(1 - DAY_CORRELATION**2))
            present = crew[(rng.random(pickers) < PRESENT_SHARE) | (crew == crew[day % pickers])]
            volume = pickers * LINES_PER_SHIFT * season.volume * weekday_volume * rng.lognormal(0, VOLUME_SD)
            lines, walk_m, route_m = _orders(rng, volume, season.lines_per_order, wanted, aisle, depth_m)
            picker = rng.integers(len(present), size=len(lines))
            takes = picker == np.arange(len(present))[:, None]
            orders, lines, walk_m, route_m = takes.sum(axis=1), takes @ lines, takes @ walk_m, takes @ route_m
            hours = rng.choice([SHIFT_H - 1, SHIFT_H, SHIFT_H + 1], len(present), p=[0.1, 0.8, 0.1])
            walk_m = (walk_m + WANDERING_M_PER_H * hours) * habits[present] * season.walking
            walk_m *= rng.lognormal(luck, SHIFT_SD, len(present))
            when = np.full(len(present), day), np.full(len(present), season is after)
            rows.append((walk_m, hours, orders, lines, route_m, present, *when))
            day += 1
    return ShiftTotals(*map(np.concatenate, zip(*rows, strict=True)))


def _orders(
    rng: Generator, volume: float, mean_lines: float, demand: np.ndarray, aisle: np.ndarray, depth_m: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each order's lines by quarter, the metres through every aisle that it needs, and those in and out of each."""
    lines = rng.geometric(1 / mean_lines, round(volume / mean_lines))
    goods = rng.choice(GOODS, lines.sum(), p=demand / demand.sum())
    order, deepest_m = np.repeat(np.arange(len(lines)), lines), np.zeros((len(lines), AISLES))
    np.maximum.at(deepest_m, (order, aisle[goods]), depth_m[goods])
    visited = deepest_m > 0
    last = (visited * np.arange(AISLES)).max(axis=1)
    pairs, odd = np.divmod(visited.sum(axis=1), 2)
    across_m = 2 * AISLE_PITCH_M * last
    through_m = 2 * (pairs * AISLE_LENGTH_M + odd * deepest_m[np.arange(len(lines)), last])
    by_quarter = np.zeros((len(lines), 4))
    np.add.at(by_quarter, (order, aisle[goods] * 4 // AISLES), 1)
    return by_quarter, across_m + through_m + METRES_AT_A_BIN * lines, across_m + 2 * deepest_m.sum(axis=1)
