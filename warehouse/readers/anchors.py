"""Anchor layouts."""

from dataclasses import dataclass
from datetime import datetime
from typing import IO

import polars as pl

from warehouse.periods import ALWAYS, from_ms, to_ms
from warehouse.readers.axes import height_question
from warehouse.readers.columns import FLOOR, POSITION, Field
from warehouse.readers.fixes import MAX_COORDINATE
from warehouse.readers.options import METRES_PER_UNIT, ReadOptions
from warehouse.readers.table import Table, invalid_name, tidy_names
from warehouse.readers.times import TimeParser
from warehouse.readers.units import layout_unit

FIELDS = (
    Field("anchor", "anchorid anchorname name id label"),
    *POSITION,
    FLOOR,
    Field("since", "validfrom from date", required=False),
)
MAX_ROWS = 20_000
MAX_MOUNTING_HEIGHT_M, MIN_HALL_DEPTH_M = 15, 5


@dataclass(frozen=True)
class AnchorRow:
    floor: str
    code: str
    x_m: float
    y_m: float
    z_m: float | None
    since: datetime | None = None


def read_anchors(file: IO[bytes], options: ReadOptions) -> tuple[list[AnchorRow], Table]:
    table = Table(file, FIELDS, options)
    rows = table.whole(MAX_ROWS)
    rows = rows.with_columns(
        pl.lit(None, pl.String).alias(name) for name in ("z", "floor", "since") if name not in rows
    )
    rows = rows.with_columns(pl.col("floor").fill_null(options.floor)).with_columns(tidy_names("anchor", "floor"))
    clock = TimeParser(table.columns.get("since") or table.columns["anchor"], options, table.numbers())
    rows = rows.with_columns(since_ms=clock.read(rows["since"])["ms"])
    dated = pl.col("since_ms").is_between(to_ms(ALWAYS.start), to_ms(ALWAYS.end)).fill_null(False)
    rows = table.rejections.remove(
        table.numbers().read(rows, "x", "y", "z"),
        (pl.col("anchor").is_null(), "the anchor's id is missing"),
        invalid_name("anchor"),
        invalid_name("floor"),
        (pl.col("x").is_null() | pl.col("y").is_null(), "x or y is not a number"),
        (pl.col("since").is_not_null() & ~dated, "its date is not one such as 2026-03-02"),
        (pl.max_horizontal(pl.col("x", "y", "z").abs()) > MAX_COORDINATE, "the position is impossibly far"),
        (
            pl.struct("x", "y", "z").n_unique().over("floor", "anchor", "since_ms") > 1,
            "the anchor is listed in two places",
        ),
    )
    if rows.is_empty():
        raise table.rejections.nothing_usable()
    width = max(rows.select(pl.col("x", "y").max() - pl.col("x", "y").min()).row(0))
    unit = layout_unit(table.columns, options.unit, width, rows.select(pl.col("z").max()).item() or 0)
    rows = rows.select("floor", "anchor", (pl.col("x", "y", "z") * METRES_PER_UNIT[unit]).round(3), "since_ms")
    if "z" not in options.columns:
        _check_height(rows)
    return [AnchorRow(*row, since=ms and from_ms(ms)) for *row, ms in rows.iter_rows()], table  # type: ignore[misc]


def _check_height(rows: pl.DataFrame) -> None:
    """Asks which axis is the height if z spreads far more than x or y does, as anchors' heights never do."""
    axes = pl.col("x", "y", "z")
    spread_m = rows.group_by("floor").agg(axes.max() - axes.min()).select(axes.max().fill_null(0)).row(0, named=True)
    for axis in "yx":
        like_heights = rows[axis].is_between(0, MAX_MOUNTING_HEIGHT_M).all()
        if like_heights and spread_m["z"] >= max(MIN_HALL_DEPTH_M, 3 * spread_m[axis]):
            raise height_question(axis)
