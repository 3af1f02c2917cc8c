"""Whether a shift's range holds its whole distance when a part of it goes unheard."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from numpy.random import Generator

from mlcore.distance.unheard import Pace
from mlcore.estimator import Estimate, estimate
from mlcore.evaluation.page import Page, percent
from mlcore.runs import covered
from mlcore.simulation.warehouse import simulate_shift
from mlcore.statuses import STEP_S, Status

SEED = 1000  # the ranges' constants were chosen on other seeds
HALL_SCALE = 0.94
SHIFT_S = 8 * 3600
DRAWS = 12
# The share that is unheard, and in how many gaps.
LOSSES = ((0.25, 1), (0.25, 6), (0.25, 60), (0.5, 1), (0.9, 1))

Shifts = Sequence[tuple[Estimate, float]]  # of one role, each with its true distance


def simulated_shifts(role: str, seeds: range) -> Shifts:
    paces = np.random.default_rng(seeds[0]).uniform(0.75, 1.25, len(seeds))
    traces = (simulate_shift(SHIFT_S, seed, role=role, pace=pace) for seed, pace in zip(seeds, paces, strict=True))
    return [(estimate(each.t_s, each.xy_m), each.distance_m) for each in traces]


def hall_shifts(folder: Path, scale: float) -> Shifts:
    fixes, truth = (pl.read_csv(folder / "picking" / "hall" / name) for name in ("traces.csv.gz", "truth.csv"))
    shifts = []
    for _, tag, start_s, end_s, true_m in truth.rows():
        own = fixes.filter(pl.col("tag") == tag, pl.col("time").is_between(start_s, end_s))
        shifts.append((estimate(own["time"].to_numpy(), own["x", "y"].to_numpy() / scale), true_m))
    return shifts


def range_ends(shifts: Shifts, share: float, gaps: int, rng: Generator) -> np.ndarray:
    """Rows of a range's two ends, over the true distance. The role's usual pace is that of the other shifts."""
    paces_mps, rows = np.array([found.distance_m / (len(found.status) * STEP_S) for found, _ in shifts]), []
    for index, (whole, true_m) in enumerate(shifts):
        for unheard in _gaps(len(whole.status), share, gaps, rng):
            found = whole.blanked(unheard, Status.NO_SIGNAL)
            if found.needs_usual_pace:
                found = replace(found, usual_pace=Pace.after(np.delete(paces_mps, index)))
            rows.append((found.distance_low_m / true_m, found.distance_high_m / true_m))
    return np.array(rows)


def _gaps(steps: int, share: float, gaps: int, rng: Generator) -> Iterator[np.ndarray]:
    length = round(steps * share / gaps)
    for _ in range(DRAWS):
        starts = np.sort(rng.integers(0, steps - gaps * length, gaps)) + length * np.arange(gaps)
        yield covered(steps, starts, starts + length)


def write_gaps(page: Page, folder: Path, watch: Callable[[float], None], *, quick: bool = False) -> None:
    seeds = range(SEED, SEED + (3 if quick else 12))
    sets: dict[str, Callable[[], Shifts]] = {
        "Pickers, simulated": lambda: simulated_shifts("picker", seeds),
        "Packers, simulated": lambda: simulated_shifts("packer", seeds),
        "picking/hall, at its true scale": lambda: hall_shifts(folder, HALL_SCALE),
        "picking/hall, 6 % short as recorded": lambda: hall_shifts(folder, 1),
    }
    rng, rows = np.random.default_rng(SEED), []
    for done, (name, load) in enumerate(sets.items()):
        watch(done / len(sets))
        shifts = load()
        for share, gaps in LOSSES:
            low, high = range_ends(shifts, share, gaps, rng).T
            ends = (f"{(each - 1) * 100:+.1f} %" for each in (np.median(low), *np.quantile(high, [0.5, 0.9])))
            rows.append([name, percent(share, 0), gaps, percent(np.mean((low <= 1) & (high >= 1)), 0), *ends])
    page.heading("Ranges of shifts with gaps", "No site is calibrated. The ends are against the truth.", level=2)
    page.table(["", "Unheard", "Gaps", "Truth in range", "Lower end", "Upper end", "Its 90th percentile"], rows)
