"""Routing from files alone, with no database."""

import json
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from footwork.commands.terminal import FILE, print_table, progress_bar, say, say_rejections
from warehouse.readers.options import DECIMALS, METRES_PER_UNIT, ReadOptions

if TYPE_CHECKING:
    import polars as pl

    from mlcore.routing.aisles import Aisles, Unreachable
    from warehouse.readers.table import Table

aisles_option = click.option(
    "--aisles", type=FILE, required=True, help="Centre lines: x1, y1, x2, y2, and optionally one_way."
)
unit_option = click.option(
    "--unit", type=click.Choice(METRES_PER_UNIT), help="Of coordinates, where the files do not tell."
)
decimal_option = click.option(
    "--decimal", type=click.Choice(DECIMALS), help="The decimal mark, where 1,234 could be either."
)


@click.command()
@aisles_option
@click.option("--stops", type=FILE, required=True, help="job, x, y, in the order picked.")
@unit_option
@decimal_option
@click.option("--json", "as_json", is_flag=True, help="As JSON. `best_order` counts a job's rows from 0.")
def route(aisles: Path, stops: Path, unit: str | None, decimal: str | None, as_json: bool) -> None:
    """Each job's shortest way in the order picked and in the best order, from its first stop and back to it."""
    from warehouse.readers.places import read_aisles, read_stops

    options, problems = ReadOptions(unit=unit or "", decimal=decimal or ""), list[str]()
    lines, places = read_file(aisles, read_aisles, options, problems), read_file(stops, read_stops, options, problems)
    floors = floors_of(lines, aisles)
    with progress_bar(stops.name) as watch:
        results = list(_routes(floors, places, watch, lambda text: problems.append(f"{stops}: {text}")))
    if results and not as_json:
        print_table(
            ["Job", "Best order", "As picked (m)", "Best (m)"],
            (
                [row["job"], " ".join(map(str, row["best_order"])), f"{row['given_m']:,.1f}", f"{row['best_m']:,.1f}"]
                for row in results
            ),
            text_columns=2,
        )
    finish(results if as_json else None, problems)


def finish(json_rows: Sequence[Mapping[str, object]] | None, problems: list[str]) -> None:
    """Prints the results and then the problems, and exits with an error status if there are any."""
    if json_rows is not None:
        click.echo(json.dumps(json_rows, indent=2))
    for problem in problems:
        say(f"Error: {problem}")
    sys.exit(bool(problems))


def read_file(
    path: Path,
    reader: Callable[[IO[bytes], ReadOptions], tuple["pl.DataFrame", "Table"]],
    options: ReadOptions,
    problems: list[str],
) -> "pl.DataFrame":
    from warehouse.readers.places import NO_LENGTH

    try:
        with path.open("rb") as file:
            rows, table = reader(file, options)
    except (ValueError, OSError) as error:
        raise click.ClickException(f"{path}: {error}") from None
    say_rejections(str(path), table.rejections.reasons)
    if any(each["reason"] != NO_LENGTH for each in table.rejections.reasons):
        problems.append(f"{path}: some rows were left out. Correct them, since routes may be missing or too long.")
    return rows


def floors_of(lines: "pl.DataFrame", path: Path) -> dict[str, "Aisles"]:
    from mlcore.routing.aisles import Aisles
    from warehouse.readers.places import LINE

    try:
        return {floor: Aisles(own.select(LINE).to_numpy()) for (floor,), own in lines.group_by("floor")}
    except ValueError as error:
        raise click.ClickException(f"{path}: {error}") from None


def aisles_of(floors: dict[str, "Aisles"], floor: str) -> "Aisles | None":
    """A single floor needs its name in only one of the files."""
    return floors.get(floor) or (next(iter(floors.values())) if len(floors) == 1 and "" in (floor, *floors) else None)


def no_aisles(job: str, floor: str) -> str:
    return f"job “{job}” is on the floor or layout “{floor}”, which has no aisles. Name it alike in both files."


def unreachable(error: "Unreachable", job: str, row: int, x: float, y: float) -> str:
    stop = f"row {row}: the stop at {x:g}, {y:g} of job “{job}”"
    return f"{stop} is unreachable: it {error}. Add an aisle, or correct the stop."


def _routes(
    floors: dict[str, "Aisles"], stops: "pl.DataFrame", watch: Callable[[float], None], fail: Callable[[str], None]
) -> Iterator[dict[str, Any]]:
    from mlcore.routing.aisles import Unreachable
    from mlcore.routing.tours import MAX_STOPS, best_order, length_m

    jobs = stops.group_by("floor", "job", maintain_order=True).agg("row", "x", "y")
    for done, (floor, job, rows, x, y) in enumerate(jobs.iter_rows()):
        watch(done / len(jobs))
        if not (aisles := aisles_of(floors, floor)):
            fail(no_aisles(job, floor))
        elif len(rows) > MAX_STOPS:
            fail(f"job “{job}” has over {MAX_STOPS:,} stops. Split it.")
        else:
            try:
                distances_m = aisles.distances_m(aisles.spots(list(zip(x, y, strict=True))))
            except Unreachable as error:
                fail(unreachable(error, job, rows[error.stop], x[error.stop], y[error.stop]))
                continue
            order = best_order(distances_m)
            lengths = {"given_m": round(length_m(distances_m), 3), "best_m": round(length_m(distances_m, order), 3)}
            yield {"job": job, **({"layout": floor} if floor else {}), **lengths, "best_order": order.tolist()}
