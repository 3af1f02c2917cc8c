"""Batching from files alone, with no database."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from footwork.commands.route import (
    aisles_of,
    aisles_option,
    decimal_option,
    finish,
    floors_of,
    no_aisles,
    read_file,
    unit_option,
    unreachable,
)
from footwork.commands.terminal import FILE, print_table, progress_bar
from warehouse.readers.options import ReadOptions

if TYPE_CHECKING:
    import polars as pl

    from mlcore.routing.aisles import Aisles


@click.command()
@aisles_option
@click.option(
    "--stops", type=FILE, required=True, help="job, x, y. A job's first row is its depot; the rest are lines."
)
@click.option("--capacity", type=click.IntRange(1), required=True, metavar="N", help="The lines that a trip holds.")
@unit_option
@decimal_option
@click.option(
    "--json", "as_json", is_flag=True, help="As JSON. `stops` has each line's job, and its row counted from 0."
)
def batch(aisles: Path, stops: Path, capacity: int, unit: str | None, decimal: str | None, as_json: bool) -> None:
    """Which jobs to pick together, so that the trips are shortest. Only jobs with the same depot share a trip."""
    from mlcore.savings.progress import part_of
    from warehouse.readers.places import read_aisles, read_stops

    options, problems = ReadOptions(unit=unit or "", decimal=decimal or ""), list[str]()
    lines, rows = read_file(aisles, read_aisles, options, problems), read_file(stops, read_stops, options, problems)
    floors, trips, done = floors_of(lines, aisles), list[dict](), 0
    with progress_bar(stops.name) as watch:
        for network, own in _by_depot(floors, rows, capacity, lambda text: problems.append(f"{stops}: {text}")):
            try:
                trips += _trips(network, own, capacity, part_of(watch, done / len(rows), (done + len(own)) / len(rows)))
            except ValueError as error:
                raise click.ClickException(str(error)) from None
            done += len(own)
    if trips and not as_json:
        table = [[" ".join(trip["jobs"]), len(trip["stops"]), f"{trip['length_m']:,.1f}"] for trip in trips]
        print_table(["Jobs", "Lines", "Length (m)"], table, text_columns=1)
    finish(trips if as_json else None, problems)


def _by_depot(
    floors: dict[str, "Aisles"], stops: "pl.DataFrame", capacity: int, fail: Callable[[str], None]
) -> list[tuple["Aisles", "pl.DataFrame"]]:
    """The stops of the jobs that can be batched, for each floor and depot. `turn` counts a job's rows from 0."""
    import polars as pl

    from mlcore.routing.aisles import Unreachable
    from mlcore.routing.tours import MAX_STOPS

    stops = stops.with_columns(turn=pl.int_range(pl.len()).over("floor", "job"))
    usable: dict[tuple[Aisles, str, complex], list[pl.DataFrame]] = {}
    for (floor, job), own in stops.group_by("floor", "job", maintain_order=True):
        if len(own) - 1 > (most := min(capacity, MAX_STOPS - 1)):
            fail(f"job “{job}” has {len(own) - 1:,} lines, over the capacity of {most:,}. It is in no trip. Split it.")
        elif not (aisles := aisles_of(floors, floor)):
            fail(no_aisles(job, floor))
        else:
            try:
                aisles.distances_m(spots := aisles.spots(own.select("x", "y").to_numpy()))
            except Unreachable as error:
                fail(unreachable(error, job, *own.select("row", "x", "y").row(error.stop)))
                continue
            usable.setdefault((aisles, floor, complex(*aisles.nearest_m(spots[:1])[0].round(3))), []).append(own)
    return [(aisles, pl.concat(jobs)) for (aisles, *_), jobs in usable.items()]


def _trips(aisles: "Aisles", stops: "pl.DataFrame", capacity: int, watch: Callable[[float], None]) -> Iterator[dict]:
    import numpy as np

    from mlcore.routing.tours import length_m
    from mlcore.savings.batching import plan_trips
    from mlcore.savings.jobs import Jobs
    from mlcore.savings.layout import Layout

    named = {"layout": floor} if (floor := stops["floor"][0]) else {}
    lines = stops.filter(stops["turn"] > 0)
    layout = Layout.of(aisles, lines.select("x", "y").to_numpy(), stops.select("x", "y").row(0))
    jobs = Jobs.from_lines(lines["job"].to_numpy(), np.arange(len(lines)))
    for trip in plan_trips(layout, jobs, capacity, watch=watch).trips:
        # Measured anew, since a large layout takes neighbouring stops as one.
        walked_m = length_m(aisles.distances_m(np.r_[layout.place_spots[:1], layout.location_spots[trip.locations]]))
        walked = lines[trip.locations].select("job", "turn").rows()
        yield {"jobs": jobs.ids[trip.jobs].tolist(), **named, "length_m": round(walked_m, 3), "stops": walked}
    for job in stops.filter(stops["job"].is_unique())["job"]:
        yield {"jobs": [job], **named, "length_m": 0.0, "stops": []}
