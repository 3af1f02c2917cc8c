"""Slotting from files alone, with no database."""

from contextlib import suppress
from functools import partial
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING

import click

from footwork.commands.route import aisles_of, aisles_option, decimal_option, finish, floors_of, read_file, unit_option
from footwork.commands.terminal import FILE, print_table, progress_bar, say
from warehouse.readers.options import DATE_ORDERS, METRES_PER_UNIT, ReadOptions

if TYPE_CHECKING:
    import numpy as np
    import polars as pl

    from mlcore.savings.jobs import Jobs


def _point(context: click.Context, parameter: click.Parameter, text: str) -> tuple[float, float]:
    with suppress(ValueError):
        x, y = map(float, text.split(","))
        if isfinite(x + y):
            return x, y
    raise click.BadParameter("Give it as X,Y with decimal points, such as 20.15,31.55.")


@click.command()
@aisles_option
@click.option("--locations", type=FILE, required=True, help="location, x, y, and optionally class and locked.")
@click.option("--jobs", type=FILE, required=True, help="Past lines: job, time, location, and optionally sku.")
@click.option("--depot", required=True, metavar="X,Y", callback=_point, help="In metres, or in --unit.")
@click.option("--swaps", type=click.IntRange(0), required=True, metavar="N", help="The most to propose.")
@unit_option
@decimal_option
@click.option("--date-order", type=click.Choice(DATE_ORDERS), help="Where 03/04/2026 could be either.")
@click.option("--json", "as_json", is_flag=True, help="As JSON, with savings as shares of the route length.")
def slot(
    aisles: Path,
    locations: Path,
    jobs: Path,
    depot: tuple[float, float],
    swaps: int,
    as_json: bool,
    **given: str | None,
) -> None:
    """Which bins' goods to swap, in order, and the share of route length that this will save in the next four weeks.

    Each job is a round trip from the depot, in its best order.
    """
    import polars as pl

    from mlcore.savings.layout import Layout
    from mlcore.savings.slotting import plan_swaps
    from warehouse.readers.jobs import read_jobs
    from warehouse.readers.places import read_aisles, read_locations

    options, problems = ReadOptions.given(given), list[str]()
    floors = floors_of(read_file(aisles, read_aisles, options, problems), aisles)
    bins = read_file(locations, read_locations, options, problems)
    bins = bins.filter(pl.col("location").str.to_uppercase().is_first_distinct())
    lines = read_file(jobs, partial(read_jobs, dates_suffice=True), options, problems).filter(~pl.col("cancelled"))
    if bins["floor"].n_unique() > 1 or not (network := aisles_of(floors, bins["floor"][0])):
        raise click.ClickException(f"{locations}: give the locations of one floor, and name it as its aisles do.")
    try:
        depot_m = [each * METRES_PER_UNIT[options.unit or "m"] for each in depot]
        layout = Layout.of(network, bins.select("x", "y").to_numpy(), depot_m)
        history = _history(lines, bins["location"], layout.reachable, jobs, problems)
        with progress_bar(jobs.name) as watch:
            classes = bins["class"].str.to_lowercase().to_numpy() if "class" in bins else None
            locked = bins["locked"].to_numpy() if "locked" in bins else None
            plan = plan_swaps(layout, history, swaps, classes=classes, locked=locked, watch=watch)
    except ValueError as error:
        raise click.ClickException(str(error)) from None
    codes, shares = bins["location"].to_numpy()[plan.swaps], (plan.saving, plan.low, plan.high)
    rows = list(zip(*codes.T, *(each.round(5).tolist() for each in shares), strict=True))
    if not plan.tested:
        say("There are too few jobs to test a forecast on, so no swap is proposed.")
    elif len(rows) < swaps:
        say(f"After {len(rows):,} swaps, no other would shorten the routes.")
    if rows and not as_json:
        table = [[one, other, *(f"{100 * share:.1f}" for share in shares)] for one, other, *shares in rows]
        print_table(["Swap", "With", "Saving so far (%)", "At least", "At most"], table, text_columns=2)
    keys = "location", "with", "saving", "saving_low", "saving_high"
    finish([dict(zip(keys, row, strict=True)) for row in rows] if as_json else None, problems)


def _history(
    lines: "pl.DataFrame", codes: "pl.Series", reachable: "np.ndarray", path: Path, problems: list[str]
) -> "Jobs":
    """The lines as jobs, with their goods where they lie now. Lines that have no time yet count as the latest."""
    import numpy as np
    import polars as pl

    from mlcore.savings.goods import NO_SKU, current_locations
    from mlcore.savings.jobs import Jobs

    named = lines["location"].str.to_uppercase()
    # Goods may have come from a location that is gone, so unknown ones are numbered too.
    every = pl.concat([codes.str.to_uppercase(), named]).unique(maintain_order=True)
    time_s = lines.select(pl.coalesce("ms", pl.col("ms").max(), 0) / 1000).to_series().to_numpy()
    sku = np.where(lines["sku"] == "", NO_SKU, lines["sku"].rank("dense").cast(pl.Int64))
    location = current_locations(named.replace_strict(every, range(len(every))).to_numpy(), sku, time_s)
    usable = np.r_[reachable, np.zeros(len(every) - len(codes), bool)][location]
    for lost, reason in (
        (location >= len(codes), "is not among the locations"),
        (~usable & (location < len(codes)), "cannot be reached from the depot"),
    ):
        if len(at := np.flatnonzero(lost)):
            first = f"first in row {lines['row'][int(at[0])]}: “{every[int(location[at[0]])]}”"
            problems.append(f"{path}: {len(at):,} lines were left out, since their location {reason}, {first}.")
    return Jobs.from_lines(lines["job"].to_numpy()[usable], location[usable], time_s[usable])
