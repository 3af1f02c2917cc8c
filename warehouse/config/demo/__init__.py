"""A simulated week in a warehouse, written as files and put through the real imports and analysis."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date, time, timedelta
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from django.utils import timezone
from PIL import Image, ImageDraw

from mlcore.simulation import warehouse
from mlcore.simulation.radio import Radio
from warehouse.config.commands.terminal import progress_bar
from warehouse.config.demo.importing import check, import_rows
from warehouse.config.demo.phones import add_phone_workers
from warehouse.periods import Period, to_ms
from warehouse.runs.execution import analyse_now
from warehouse.runs.lease import Watcher
from warehouse.sites.models import Site

DAYS = 7
PATTERNS = {"Early": (6, 14), "Late": (14, 22), "Night": (22, 6)}
CREW = [("Picking", "picker")] * 5 + [("Packing", "packer")] * 2 + [("Inbound", "driver")]
GIVEN_NAMES = "Ada Bruno Chloé Dev Elif Farid Greta Hugo Inês Jonas Kemi Luca Mei Noor Omar Pia Quinn Rosa Sami Tomek"
PIXELS_PER_M = 20
RADIO = Radio(jitter_m=0.15)
TEST_WALKS, TEST_WALK_S = 12, 300


@dataclass(frozen=True)
class Turn:
    """One worker's shift."""

    number: int
    day: int
    period: Period

    @property
    def tag(self) -> str:
        return f"T{101 + self.number}"


def build_demo(days: int = DAYS) -> Site:
    site = Site.objects.create(code="demo", name="Demo warehouse", timezone="Europe/Berlin", simulated=True)
    for name, (start, end) in PATTERNS.items():
        site.patterns.create(name=name, starts_at=time(start), ends_at=time(end))
    # The last night shift must be over.
    turns = list(_turns(site, site.local_date(timezone.now()) - timedelta(days=days + 1), days))
    with (
        ThreadPoolExecutor(1) as simulator,
        TemporaryDirectory(prefix="footwork-") as name,
        progress_bar("Simulating and importing", keep=True) as watch,
    ):
        folder = Path(name)
        _draw_plan().save(folder / "plan.png")
        anchors = pl.DataFrame(warehouse.ANCHORS_M, ["x", "y", "z"], orient="row").with_row_index("anchor", 1)
        plan = {"options": {"plan_width_m": warehouse.WIDTH_M}, "plan": folder / "plan.png"}
        import_rows(site, "anchors", anchors, folder / "simulated-anchors.csv", **plan)
        import_rows(site, "roster", pl.DataFrame(map(_roster_row, turns)), folder / "simulated-roster.csv")
        walks = pl.concat(map(_test_walk, range(TEST_WALKS)))
        import_rows(site, "labelled-paths", walks, folder / "simulated-test-walks.csv")
        each_day = simulator.map(lambda day: pl.concat(_fixes(turn) for turn in turns if turn.day == day), range(days))
        for day, fixes in enumerate(each_day):
            path = folder / f"simulated-traces-day-{day + 1}.csv"
            import_rows(site, "traces", fixes, path, watch=_part_of(watch, day, days))
        add_phone_workers(site, site.local_date(turns[-1].period.start), days, folder)
    with progress_bar("Analysing", keep=True) as watch:
        check(analyse_now(site, "The demo was made", watch))
    return site


def _part_of(watch: Watcher, part: int, parts: int) -> Watcher:
    return lambda share: watch((part + share) / parts)


def _turns(site: Site, first_day: date, days: int) -> Iterator[Turn]:
    for day, (rank, pattern), place in product(range(days), enumerate(site.patterns.all()), range(len(CREW))):
        if period := pattern.on(first_day + timedelta(days=day), site):
            yield Turn(rank * len(CREW) + place, day, period)


def _roster_row(turn: Turn) -> dict[str, str]:
    names = GIVEN_NAMES.split()
    return {
        "worker": f"W{turn.number + 1:02}",
        "name": f"{names[turn.number * 7 % len(names)]} {chr(ord('A') + turn.number * 5 % 23)}.",
        "team": CREW[turn.number % len(CREW)][0],
        "tag": turn.tag,
        "start": turn.period.start.isoformat(),
        "end": turn.period.end.isoformat(),
    }


def _fixes(turn: Turn) -> pl.DataFrame:
    habit, today = np.random.default_rng(turn.number), np.random.default_rng([turn.number, turn.day])
    trace = warehouse.simulate_shift(
        turn.period.length.total_seconds(),
        seed=turn.day * 100 + turn.number,
        role=CREW[turn.number % len(CREW)][1],
        pace=habit.uniform(0.45, 1.1) * today.uniform(0.9, 1.1) * (1 + 0.15 * np.sin(turn.day)),
        radio=RADIO,
    )
    # Now and then someone steps out of range, and rarely a battery runs flat.
    away_s, flat_s = today.uniform(0, 60_000), today.uniform(12_000, 400_000)
    heard = ((trace.t_s < away_s) | (trace.t_s > away_s + today.uniform(700, 1800))) & (trace.t_s < flat_s)
    t_ms = to_ms(turn.period.start) + np.rint(trace.t_s * 1000).astype(np.int64)
    columns = {"tag": turn.tag, "time": t_ms, "x": trace.xy_m[:, 0], "y": trace.xy_m[:, 1]}
    return pl.DataFrame(columns).filter(heard)


def _test_walk(number: int) -> pl.DataFrame:
    trace = warehouse.simulate_shift(TEST_WALK_S, seed=10_000 + number, radio=RADIO)
    columns = {"time": trace.t_s, "x": trace.xy_m[:, 0], "y": trace.xy_m[:, 1], "length": trace.distance_m}
    return pl.DataFrame({"walk": f"Simulated order {number + 1}", **columns})


def _draw_plan() -> Image.Image:
    def pixels(box: warehouse.Box) -> list[float]:
        left, bottom, right, top = box
        return [m * PIXELS_PER_M for m in (left, warehouse.DEPTH_M - top, right, warehouse.DEPTH_M - bottom)]

    hall = pixels((0, 0, warehouse.WIDTH_M, warehouse.DEPTH_M))
    image = Image.new("RGB", (int(hall[2]), int(hall[3])), "#fbfbfa")
    draw = ImageDraw.Draw(image)
    draw.rectangle(hall, outline="#9aa3ad", width=5)
    for rack in warehouse.RACKS:
        draw.rectangle(pixels(rack), fill="#dfe3e8", outline="#c3cad2")
    for name, area in warehouse.AREAS.items():
        draw.rectangle(corners := pixels(area), fill="#f0f2f0", outline="#d3d8d3", width=2)
        draw.text((corners[0] + 10, corners[1] + 8), name, fill="#6b7480", font_size=22)
    return image
