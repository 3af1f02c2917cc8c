"""Things that lie on a floor: aisles, storage locations, and the stops of jobs to route."""

from collections.abc import Sequence
from typing import IO

import polars as pl

from warehouse.readers.columns import FLOOR, Field, coordinate
from warehouse.readers.job_fields import JOB, LOCATION
from warehouse.readers.options import METRES_PER_UNIT, ReadOptions
from warehouse.readers.problems import BadFile
from warehouse.readers.table import MAX_NAME_CHARS, Table, as_whole_numbers, invalid_name, tidy_names
from warehouse.readers.units import layout_unit

ENDS = ("x1", "y1", "x2", "y2")
LINE = (*ENDS, "one_way")
# Several layouts in one file are kept apart as floors are.
LAYOUT = Field("floor", f"{FLOOR.spellings} layout", required=False)
AISLES = (
    *(Field(f"{axis}1", f"{axis}start start{axis} from{axis} {axis}from") for axis in "xy"),
    *(Field(f"{axis}2", f"{axis}end end{axis} to{axis} {axis}to") for axis in "xy"),
    LAYOUT,
    Field(
        "one_way",
        "oneway isoneway onewayonly directed unidirectional einbahn direction traveldirection dir traffic",
        required=False,
        resembles=r"\b(one ?way|direction|flow|richtung)",
    ),
    Field("two_way", "twoway istwoway bidirectional bothways", required=False),
)
# What a cell may say of an aisle's direction, without spaces or hyphens. OpenStreetMap writes -1 for backwards.
YES, NO = "yes y true t 1 1.0 x ja wahr", "no n false f 0 0.0 nein falsch"
ONWARD, BACKWARD = "oneway forward forwards onward", "reverse reversed backward backwards back -1 -1.0"
BOTH = "both bothways twoway bidirectional none any"
# In a location map, “level” is the shelf.
STOREY = Field("floor", "floorid floorname storey", required=False)
CLASS_SPELLINGS = "binclass locationclass storageclass sizeclass temperatureclass bintype storagebintype locationtype"
LOCATIONS = (
    Field("location", f"{LOCATION.spellings} originallocation code name id"),
    *map(coordinate, "xy"),
    STOREY,
    Field("class", CLASS_SPELLINGS, required=False, worth_asking=False),
    Field("locked", "islocked lock fixedbin gesperrt", required=False, worth_asking=False),
)
STOPS = (JOB, *map(coordinate, "xy"), Field("floor", f"{STOREY.spellings} layout", required=False))
NO_LENGTH = "both ends are the same"
MAX_AISLES, MAX_LOCATIONS, MAX_STOPS = 20_000, 1_000_000, 5_000_000


def read_aisles(file: IO[bytes], options: ReadOptions) -> tuple[pl.DataFrame, Table]:
    table = Table(file, AISLES, options)
    rows = _numbers(table, table.whole(MAX_AISLES), options, ENDS)
    rows = _with_directions(table, rows)
    point = (pl.col("x1") == pl.col("x2")) & (pl.col("y1") == pl.col("y2"))
    return _in_metres(table, table.rejections.remove(rows, (point, NO_LENGTH)), options, ENDS), table


def _with_directions(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    """`one_way` becomes true or false, and a one-way aisle's ends are put in its direction."""
    if (name := next((name for name in ("one_way", "two_way") if name in rows), None)) is None:
        return rows.with_columns(one_way=False)
    onward, both = (YES, NO) if name == "one_way" else (NO, YES)
    signs = {f"{onward} {ONWARD}": 1, BACKWARD: -1, f"{both} {BOTH}": 0}
    word = pl.col(name).str.to_lowercase().str.replace_all(r"\b[ _-]|_", "")
    sign = word.replace_strict({each: sign for words, sign in signs.items() for each in words.split()}, default=None)
    if len(odd := rows.filter(word.is_not_null() & sign.is_null())):
        raise BadFile(
            f"In row {odd['row'][0]}, “{table.columns[name].header}” is “{odd[name][0][:40]}”. Write yes for an aisle "
            "that leads only from x1, y1 to x2, y2, and no for one that leads both ways."
        )
    ends = {
        end: pl.when(sign == -1).then(other).otherwise(end)
        for end, other in zip(ENDS, ENDS[2:] + ENDS[:2], strict=True)
    }
    return rows.with_columns(one_way=sign.fill_null(0) != 0, **ends).drop("two_way", strict=False)


def read_locations(file: IO[bytes], options: ReadOptions) -> tuple[pl.DataFrame, Table]:
    table = Table(file, LOCATIONS, options)
    rows = _numbers(table, table.whole(MAX_LOCATIONS), options, "xy").with_columns(tidy_names("location"))
    rows = table.rejections.remove(
        rows.with_columns(as_whole_numbers(rows["location"])),
        (pl.col("location").is_null(), "the location's code is missing"),
        invalid_name("location"),
        (
            pl.struct("floor", "x", "y").n_unique().over(pl.col("location").str.to_uppercase()) > 1,
            "the location is listed in two places",
        ),
    )
    return _in_metres(table, _with_rules(rows), options, "xy"), table


def _with_rules(rows: pl.DataFrame) -> pl.DataFrame:
    """Tidies `class` and `locked`, where the file has them. A bin is locked unless its cell is empty or says no."""
    code = pl.col("location").str.to_uppercase()
    if "locked" in rows:
        says_no = pl.col("locked").str.to_lowercase().is_in([*NO.split(), "unlocked", "free", "-"]).fill_null(True)
        rows = rows.with_columns(locked=~says_no.all().over(code))
    if "class" in rows:
        rows = rows.with_columns(name.str.head(MAX_NAME_CHARS).fill_null("") for name in tidy_names("class"))
        # A bin that is listed with two classes has both, and so is swapped only with its like.
        both = pl.col("class").str.replace_all(r"\p{Cc}", "").unique().sort().str.join(" + ").over(code)
        rows = rows.with_columns(both.str.strip_prefix(" + "))
    return rows


def read_stops(file: IO[bytes], options: ReadOptions) -> tuple[pl.DataFrame, Table]:
    """A job with an unreadable stop is left out whole, since its route would be wrong."""
    table = Table(file, STOPS, options)
    by_floor = "floor" in table.columns and "layout" not in table.columns["floor"].header.lower()
    rows = table.numbers().read(_with_floor(table.whole(MAX_STOPS), options), "x", "y")
    rows = table.rejections.remove(
        rows.with_columns(tidy_names("job")),
        (pl.col("job").is_null(), "the job is missing"),
        (
            (pl.col("floor").n_unique().over("job") > 1) & by_floor,
            "this job spans several floors, and no aisle joins those",
        ),
        (
            pl.any_horizontal(pl.col("x", "y").is_null()).any().over("floor", "job"),
            "a stop of this job is not a number",
        ),
    )
    return _in_metres(table, rows, options, "xy"), table


def _with_floor(rows: pl.DataFrame, options: ReadOptions) -> pl.DataFrame:
    floor = pl.col("floor").fill_null(options.floor) if "floor" in rows else pl.lit(options.floor)
    return rows.with_columns(floor=floor).with_columns(tidy_names("floor"))


def _numbers(table: Table, rows: pl.DataFrame, options: ReadOptions, axes: Sequence[str]) -> pl.DataFrame:
    return table.rejections.remove(
        table.numbers().read(_with_floor(rows, options), *axes),
        invalid_name("floor"),
        (pl.any_horizontal(pl.col(*axes).is_null()), "a coordinate is not a number"),
    )


def _in_metres(table: Table, rows: pl.DataFrame, options: ReadOptions, axes: Sequence[str]) -> pl.DataFrame:
    if rows.is_empty():
        raise table.rejections.nothing_usable()
    widths = rows.group_by("floor").agg(
        (pl.max_horizontal(pl.col(f"^{axis}\\d?$").max()) - pl.min_horizontal(pl.col(f"^{axis}\\d?$").min())).alias(
            axis
        )
        for axis in "xy"
    )
    unit = layout_unit(table.columns, options.unit, float(widths.drop("floor").to_numpy().max()))
    rows = rows.with_columns((pl.col(*axes) * METRES_PER_UNIT[unit]).round(3))
    rows = table.rejections.remove(
        rows, (pl.any_horizontal(pl.col(*axes).abs() > 1e8), "a coordinate is over 100,000 km")
    )
    if rows.is_empty():
        raise table.rejections.nothing_usable()
    return rows
