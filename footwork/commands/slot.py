"""Slotting from files alone, with no database."""

from contextlib import suppress
from math import isfinite
from pathlib import Path
from typing import IO, TYPE_CHECKING

import click

from footwork.commands.route import aisles_of, aisles_option, decimal_option, finish, floors_of, read_file, unit_option
from footwork.commands.terminal import FILE, print_table, progress_bar, say
from warehouse.readers.options import DATE_ORDERS, METRES_PER_UNIT, ReadOptions

if TYPE_CHECKING:
    import numpy as np
    import polars as pl

    from mlcore.savings.jobs import Jobs
    from warehouse.readers.table import Table

SKU_SPELLINGS = (
    "sku skuid skucode product productid productcode productnumber item itemid itemcode itemnumber itemno "
    "article articlenumber material materialnumber stockcode"
)
CLASS_SPELLINGS = "class binclass locationclass storageclass"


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
    from mlcore.savings.layout import Layout
    from mlcore.savings.slotting import plan_swaps
    from warehouse.readers.places import read_aisles

    options, problems = ReadOptions.given(given), list[str]()
    floors = floors_of(read_file(aisles, read_aisles, options, problems), aisles)
    bins, lines = read_file(locations, _read_bins, options, problems), read_file(jobs, _read_lines, options, problems)
    if bins["floor"].n_unique() > 1 or not (network := aisles_of(floors, bins["floor"][0])):
        raise click.ClickException(f"{locations}: give the locations of one floor, and name it as its aisles do.")
    try:
        depot_m = [each * METRES_PER_UNIT[options.unit or "m"] for each in depot]
        layout = Layout.of(network, bins.select("x", "y").to_numpy(), depot_m)
        history = _history(lines, bins["location"], layout.reachable, jobs, problems)
        with progress_bar(jobs.name) as watch:
            classes, locked = bins["class"].to_numpy(), bins["locked"].to_numpy()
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


def _read_bins(file: IO[bytes], options: ReadOptions) -> tuple["pl.DataFrame", "Table"]:
    import polars as pl

    from warehouse.readers.places import LOCATIONS, NO, YES, read_locations

    bins, table = read_locations(file, options)
    bins = _with_texts(bins, file, table, LOCATIONS, {"class": CLASS_SPELLINGS, "locked": "locked islocked"})
    word = pl.col("locked").str.to_lowercase()
    if len(odd := bins.filter(~word.is_in([*f"{YES} locked {NO}".split(), ""]))):
        raise ValueError(f"In row {odd['row'][0]}, “locked” is “{odd['locked'][0][:40]}”. Write yes or no.")
    bins = bins.with_columns(pl.col("class").str.to_lowercase(), locked=~word.is_in([*NO.split(), ""]))
    code = pl.col("location").str.to_uppercase()
    # A bin that is listed twice with different classes fits neither for certain.
    unsure = pl.col("locked").any().over(code) | (pl.col("class").n_unique().over(code) > 1)
    return bins.with_columns(locked=unsure).filter(code.is_first_distinct()), table


def _read_lines(file: IO[bytes], options: ReadOptions) -> tuple["pl.DataFrame", "Table"]:
    from warehouse.readers.job_fields import FIELDS
    from warehouse.readers.jobs import read_jobs

    lines, table = read_jobs(file, options)
    return _with_texts(lines, file, table, FIELDS, {"sku": SKU_SPELLINGS}).filter(~lines["cancelled"]), table


def _with_texts(
    rows: "pl.DataFrame", file: IO[bytes], table: "Table", fields: tuple, spellings: dict[str, str]
) -> "pl.DataFrame":
    """Adds optional columns that the reader does not know. They are empty where the file has none."""
    import polars as pl

    from warehouse.readers.columns import Field
    from warehouse.readers.jobs import MAX_ROWS
    from warehouse.readers.table import Table, tidy_names

    file.seek(0)
    more = [Field(name, spelt, required=False) for name, spelt in spellings.items()]
    texts = Table(file, (*fields, *more), table.options).whole(MAX_ROWS)
    texts = texts.select("row", *(name if name in texts else pl.lit("").alias(name) for name in spellings))
    rows = rows.join(texts, on="row", how="left", maintain_order="left")
    return rows.with_columns(name.fill_null("") for name in tidy_names(*spellings))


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
