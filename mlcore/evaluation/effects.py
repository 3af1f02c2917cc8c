"""How often an effect is claimed on simulated sites, with and without a real one."""

from dataclasses import dataclass

import numpy as np

from mlcore.effects import Effect, effect_at_equal_work
from mlcore.simulation.seasons import Season, simulate_seasons

BEFORE, PICKERS = Season(weeks=4), 20
CASES = {
    "nothing changes": Season(weeks=2),
    "a fifth less volume": Season(weeks=2, volume=0.8),
    "orders half as large again": Season(weeks=2, lines_per_order=9),
    "orders a third smaller": Season(weeks=2, lines_per_order=4),
    "half the demand for far goods": Season(weeks=2, far_goods=0.5),
    "a third of the crew is new": Season(weeks=2, new_workers=1 / 3),
    "5 % less walking": Season(weeks=2, walking=0.95),
    "5 % less walking, and a fifth less volume": Season(weeks=2, walking=0.95, volume=0.8),
}


@dataclass(frozen=True)
class Claims:
    """Shares of the simulated sites."""

    claimed: float
    truth_in_interval: float
    mean_change: float


def simulated_effect(after: Season, seed: int, pickers: int = PICKERS) -> Effect | None:
    shifts = simulate_seasons(BEFORE, after, pickers, seed)
    work = np.column_stack([shifts.hours, shifts.orders, shifts.lines, shifts.route_m])
    return effect_at_equal_work(
        shifts.distance_m, work, shifts.lines.sum(axis=1), shifts.worker, shifts.day, shifts.after
    )


def claims(after: Season, seeds: range) -> Claims:
    effects = [effect for seed in seeds if (effect := simulated_effect(after, seed))]
    rows = [(each.is_clear, each.low <= after.walking - 1 <= each.high, each.change) for each in effects]
    return Claims(*np.mean(rows, axis=0).tolist())
