"""What slotting, batching and the pick sequence achieve, on real orders and on simulated benchmark instances."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from mlcore.evaluation import batching_benchmark
from mlcore.evaluation.page import Page, percent
from mlcore.routing.aisles import Aisles
from mlcore.savings.batching import plan_trips
from mlcore.savings.jobs import DAY_S, HORIZON_S, Jobs
from mlcore.savings.layout import Layout
from mlcore.savings.progress import Watch
from mlcore.savings.replay import Batching, replay, saving
from mlcore.savings.sequencing import learn_sequence
from mlcore.savings.slotting import plan_swaps

DEPOT_M = (20.15, 31.55)
SWAPS, HISTORY_S, CAPACITY = 100, 84 * DAY_S, 40
# The first day of each four weeks. Settings were chosen on weeks before the test's, and on none after.
TEST = date(2011, 4, 26)
PERIODS = {
    TEST - timedelta(weeks=8): "tuning",
    TEST - timedelta(weeks=4): "tuning",
    TEST: "test",
    TEST + timedelta(weeks=4): "later",
}
# Orders, capacity, and whether demand is class-based. With more of both, the lower bound takes too long.
CASES = [
    (40, 30, True),
    (40, 45, False),
    (40, 60, True),
    (40, 75, False),
    (60, 60, True),
    (100, 30, False),
    (100, 45, False),
]
SEED = 1  # seed 0 chose the settings
INTRODUCTION = (
    "The orders are a wholesaler's (Chen, Online Retail, doi:10.24432/C5BW33, CC BY 4.0), in the hall of another "
    "warehouse (de Assis, doi:10.17632/pf2w725pw3.1, CC BY 4.0). Where their goods lie is invented. The batching "
    "instances are simulated."
)


@dataclass(frozen=True)
class Hall:
    layout: Layout
    jobs: Jobs

    @classmethod
    def read(cls, folder: Path) -> "Hall":
        hall = folder / "picking" / "hall"
        bins = pl.read_csv(hall / "locations.csv").with_row_index("number")
        lines = pl.read_parquet(hall / "orders.parquet").join(bins, on="location", maintain_order="left")
        layout = Layout.of(
            Aisles(pl.read_csv(hall / "aisles.csv").to_numpy()), bins.select("x", "y").to_numpy(), DEPOT_M
        )
        return cls(
            layout, Jobs.from_lines(lines["job"], lines["number"], lines["time"].str.to_datetime().dt.epoch("s"))
        )

    def around(self, day: date) -> tuple[Jobs, Jobs]:
        """The twelve weeks before that day, and the four from it."""
        since_s = self.jobs.time_s - (day - date(1970, 1, 1)).days * DAY_S
        before, after = (since_s >= -HISTORY_S) & (since_s < 0), (since_s >= 0) & (since_s < HORIZON_S)
        return self.jobs.take(before), self.jobs.take(after)


def write_savings(page: Page, folder: Path, watch: Watch, *, quick: bool = False) -> None:
    hall = Hall.read(folder)
    page.heading("Savings", INTRODUCTION, level=2)
    page.heading(f"{SWAPS} swaps, chosen on the twelve weeks before")
    header = ["Four weeks from", "Split", "Saved", "Forecast", "Its range", "By ABC rank", "Times ABC", "CPU seconds"]
    page.table(header, [slotting_row(hall, day) for day in ([TEST] if quick else PERIODS)])
    watch(0.1)
    page.heading("Pick sequence and batching on the test weeks")
    page.table(["", "Share"], replay_rows(hall))
    rows, cases = [], CASES[: 1 if quick else None]
    for done, (orders, capacity, class_based) in enumerate(cases):
        watch(0.2 + 0.8 * done / len(cases))
        rows.append(batching_row(orders, capacity, class_based=class_based))
    page.heading("Batching against a lower bound on the optimum")
    page.table(["Orders", "Capacity", "Demand", "Length (m)", "Lower bound (m)", "At most above", "CPU seconds"], rows)


def abc_swaps(layout: Layout, jobs: Jobs, count: int) -> np.ndarray:
    """The usual rule: the swaps that most lower the sum of picks times distance from the depot."""
    picks = np.bincount(jobs.locations, minlength=len(layout.place_of)).astype(np.float32)
    away_mm = layout.distances_mm[0, layout.place_of].astype(np.float32)
    gains, swaps = np.subtract.outer(picks, picks) * np.subtract.outer(away_mm, away_mm), []
    for _ in range(count):
        swaps.append(pair := list(np.unravel_index(gains.argmax(), gains.shape)))
        gains[pair] = gains[:, pair] = -np.inf
    return np.array(swaps)


def slotting_row(hall: Hall, day: date) -> list[str]:
    history, later = hall.around(day)
    started_s = time.process_time()
    plan = plan_swaps(hall.layout, history, SWAPS)
    spent_s, before_m = time.process_time() - started_s, replay(hall.layout, later)
    saved, by_abc = (
        saving(later, before_m, replay(hall.layout, later, swaps=swaps)).share
        for swaps in (plan.swaps, abc_swaps(hall.layout, history, SWAPS))
    )
    forecast = percent(plan.saving[-1], 1), f"{percent(plan.low[-1], 1)} to {percent(plan.high[-1], 1)}"
    return [
        str(day),
        PERIODS[day],
        percent(saved),
        *forecast,
        percent(by_abc),
        f"{saved / by_abc:.2f}",
        f"{spent_s:.0f}",
    ]


def replay_rows(hall: Hall) -> Iterator[tuple[str, str]]:
    layout, (history, later) = hall.layout, hall.around(TEST)
    best_m, found = replay(layout, later), learn_sequence(layout, history)
    for name, numbers in (
        ("the learnt sequence", found.sort_numbers),
        ("the list of bins", np.arange(len(layout.place_of))),
    ):
        excess = replay(layout, later, sort_numbers=numbers).sum() / best_m.sum() - 1
        yield f"Routes by {name}, above the best order", percent(excess, 1)
    yield "The learnt sequence, as forecast", percent(found.excess, 1)
    batched_m = replay(layout, later, batching=Batching(CAPACITY))
    yield f"Saved by trips of {CAPACITY} lines, within an hour", percent(saving(later, best_m, batched_m).share, 1)


def batching_row(orders: int, capacity: int, *, class_based: bool) -> list[str]:
    given = batching_benchmark.instance(orders, capacity, SEED, class_based=class_based)
    started_s = time.process_time()
    found = plan_trips(given.layout, given.jobs, capacity)
    spent_s = time.process_time() - started_s
    bound_m = batching_benchmark.lower_bound_m(given, [trip.jobs for trip in found.trips])
    lengths = f"{found.length_m:,.0f}", f"{bound_m:,.0f}", percent(found.length_m / bound_m - 1)
    return [str(orders), str(capacity), "class-based" if class_based else "uniform", *lengths, f"{spent_s:.0f}"]
