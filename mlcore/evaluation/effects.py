"""How often an effect is claimed on simulated sites, with and without a real one."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mlcore.effects import Effect, effect_at_equal_work
from mlcore.evaluation.page import Page, percent
from mlcore.simulation.seasons import Season, simulate_seasons

BEFORE, PICKERS = Season(weeks=4), 20
SEEDS, QUICK_SEEDS = range(1000, 1300), range(1000, 1002)  # those below 100 served to develop the estimator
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


def write_effects(page: Page, watch: Callable[[float], None], *, quick: bool = False) -> None:
    seeds, rows = QUICK_SEEDS if quick else SEEDS, []
    for done, (name, after) in enumerate(CASES.items()):
        watch(done / len(CASES))
        found = claims(after, seeds)
        rows.append([name, *(percent(each, 1) for each in (found.claimed, found.truth_in_interval, found.mean_change))])
    page.heading(
        "A change's effect at equal work",
        f"Each case has {len(seeds)} simulated sites of {PICKERS} pickers, with four weeks before and two after.",
        level=2,
    )
    page.table(["In the two weeks", "An effect is claimed", "Truth in the 90 % interval", "Mean estimate"], rows)
