"""Rows of a table as fixes, for files and live feeds alike."""

from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import PurePosixPath

import polars as pl

from warehouse.periods import ALWAYS, to_ms
from warehouse.readers.columns import DATE, FLOOR, TAG_SPELLINGS, Field, coordinate, name_and_unit
from warehouse.readers.options import METRES_PER_UNIT, ReadOptions, origin_of
from warehouse.readers.problems import BadFile
from warehouse.readers.table import Table, invalid_name, tidy_names
from warehouse.readers.times import TimeParser
from warehouse.readers.units import stated_unit


def _time_spellings(words: str) -> str:
    """The spellings of a time that is named for each of these words, such as `device_time` and `measured_at`."""
    return " ".join(
        f"{word}{end} time{word} timestamp{word}"
        for word in words.split()
        for end in ("at", "time", "timestamp", "ts", "datetime")
    )


MEASURED = _time_spellings(
    "device tag sensor measured measurement generated generation recorded captured observed sample fix position "
    "event source client sent"
)
TIME = Field(
    "time",
    "timestamp datetime ts t epoch epochtime unixtime timestampgenerated locationts elapsed tst uhrzeit zeit "
    + MEASURED,
)
# A link that stalls delivers its backlog at once, so the time of arrival serves only where there is no other.
ARRIVAL = _time_spellings(
    "gateway received receive arrived arrival server ingested ingest ingestion inserted logged created"
)
AMBIGUOUS_TAGS = "name devicename trackerid trackername assetid assetname"  # they may as well name something else
TAG = Field("tag", f"{TAG_SPELLINGS} id walk {AMBIGUOUS_TAGS}", required=False)
POINTS = "positioncoordinates geometrycoordinates coordinates location position"
DEGREES = {"x": "longitude lon lng long", "y": "latitude lat", "z": "altitude height"}


def _axis(index: int, axis: str) -> Field:
    plain = coordinate(axis, required=axis != "z")
    numbered = " ".join(f"{point}{index}" for point in POINTS.split())
    return replace(plain, spellings=f"{plain.spellings} {numbered} {DEGREES[axis]}", within=(POINTS, index))


FIELDS = (
    replace(TIME, spellings=f"{TIME.spellings} {ARRIVAL}"),
    *(_axis(*each) for each in enumerate("xyz")),
    TAG,
    FLOOR,
    DATE,
    Field("unit", "units", required=False),
)
MAX_COORDINATE = 1e10  # a national grid in millimetres
MAX_CLOCK_LEAD = timedelta(days=2)


class FixParser:
    """Parses rows into `row`, `tag`, `floor`, `t_ms`, `again_ms` and coordinates.

    With `elapsed_ok`, times may count from any start.
    """

    def __init__(self, table: Table, *, elapsed_ok: bool = False) -> None:
        self._table, self._elapsed_ok, options, dialect = table, elapsed_ok, table.options, table.dialect
        self.unit = stated_unit(table.columns, options.unit) or (dialect.unit if dialect else "")
        self._in_degrees = "x" in table.columns and name_and_unit(table.columns["x"].header)[0] in DEGREES["x"].split()
        self.unit = self.unit or ("m" if self._in_degrees else "")
        self._numbers, self.wrong_clocks = table.numbers(), Counter[str]()
        column = table.columns.get("time") or next(iter(table.columns.values()))
        self.clock = TimeParser(
            replace(column, unit="utc") if dialect and dialect.utc else column, options, table.numbers(), dense=True
        )
        self.tag_column = table.columns.get("tag")
        spelling = name_and_unit(self.tag_column.header)[0] if self.tag_column else ""
        ambiguous = spelling in AMBIGUOUS_TAGS.split() and "tag" not in options.columns
        if self.tag_column and options.tag:
            if not ambiguous and spelling != "id":
                raise BadFile(f"The file names its tags in “{self.tag_column.header}”. Give no tag of your own.")
            self.tag_column = None
        self.tag_is_ambiguous = ambiguous and not options.tag
        self.tags_are_file_names = not (self.tag_column or options.tag or "topic" in table.columns)

    def parse(self, rows: pl.DataFrame) -> pl.DataFrame:
        if "unit" in rows:
            self._follow_unit_column(rows["unit"])
        rows = self.with_tags_and_times(rows)
        rows = self._numbers.read(rows, *(axis for axis in "xyz" if axis in self._table.columns))
        x, y = pl.col("x"), pl.col("y")
        rows = rows.select(
            "row", "tag", "floor", "t_ms", "again_ms", "degrees", "untimed", pl.col("x", "y", "z").cast(pl.Float64)
        )
        return self._table.rejections.remove(
            rows,
            (x.is_null() | y.is_null(), "x or y is missing or not a number"),
            (pl.max_horizontal(pl.col("x", "y", "z").abs()) > MAX_COORDINATE, "the position is impossibly far"),
            (pl.col("degrees") & ((x.abs() > 180) | (y.abs() > 90)), "the position is no longitude and latitude"),
        )

    def _follow_unit_column(self, cells: pl.Series) -> None:
        named = {name_and_unit(f"x {cell}")[1] for cell in cells.drop_nulls().unique()} & METRES_PER_UNIT.keys()
        if len(units := sorted(named | {self.unit} - {""})) > 1:
            raise BadFile(f"With its unit column, the file is in both {units[0]} and {units[1]}. Use one unit.")
        self.unit = next(iter(units), "")

    def with_tags_and_times(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Adds each row's tag, floor and time. A live row without a time gets that of `received`."""
        table, options, dialect = self._table, self._table.options, self._table.dialect
        wanted = ("tag", "floor", "time", "z", "received", *(dialect.keys if dialect else ()))
        rows = rows.with_columns(
            pl.lit(None, pl.String).alias(name) for name in dict.fromkeys(wanted) if name not in rows
        )
        rows = rows.with_columns(degrees=self._in_degrees)
        if dialect:
            rows = table.rejections.remove(dialect.tidy(rows), *filter(None, [dialect.no_fix]))
        if not self.tag_column and (options.tag or "topic" not in table.columns):
            rows = rows.with_columns(tag=pl.lit(options.tag or PurePosixPath(table.part_name).stem or None, pl.String))
        times = self.clock.read(rows["time"], rows.get_column("date", default=None))
        if self.clock.elapsed and not self._elapsed_ok:
            raise BadFile(
                f"The times, such as “{rows['time'].drop_nulls()[0]}” in row {rows['row'][0]}, tell no date. "
                "Export ISO 8601 or epoch times."
            )
        rows = rows.with_columns(
            pl.col("floor").fill_null(options.floor),
            untimed=pl.col("time").is_null(),
            t_ms=pl.when(pl.col("time").is_null()).then(pl.col("received").cast(pl.Int64)).otherwise(times["ms"]),
            again_ms=times["again_ms"].fill_null(0).cast(pl.Int32),
            skipped=times["skipped"],
        )
        rows = table.rejections.remove(
            self._with_tidy_ids(rows),
            (pl.col("tag").is_null(), "the tag is missing"),
            (pl.col("skipped"), "the local time does not exist, because the clocks went forward"),
            (pl.col("t_ms").is_null(), "the time is missing, or is not like 2026-03-02T08:00:00 or an epoch time"),
        )
        impossible = ~pl.col("t_ms").is_between(to_ms(ALWAYS.start), to_ms(datetime.now(UTC) + MAX_CLOCK_LEAD))
        impossible &= not self.clock.elapsed
        self.wrong_clocks.update(dict(rows.select("tag", "t_ms").filter(impossible)["tag"].value_counts().iter_rows()))
        reason = f"the time is before {ALWAYS.start.year} or in the future; check the tag's clock"
        return table.rejections.remove(rows, (impossible, reason))

    def _with_tidy_ids(self, rows: pl.DataFrame) -> pl.DataFrame:
        # Ids repeat on every row, so the few distinct ones show whether any row needs the work.
        for name in ("tag", "floor"):
            ids = rows.select(pl.col(name).unique())
            if not ids.select(tidy_names(name)).equals(ids):
                rows = rows.with_columns(tidy_names(name))
            if ids.select(invalid_name(name)[0].any()).item():
                rows = self._table.rejections.remove(rows, invalid_name(name))
        return rows


def look_like_degrees(rows: pl.DataFrame, options: ReadOptions) -> bool:
    """Bare coordinates that stay within a centimetre, with digits finer than any tag's, or that lie at the origin."""
    x, y = (rows[axis].filter(rows[axis] != 0).head(20_000).to_numpy() for axis in "xy")
    if not (len(x) and len(y)) or abs(x).max() > 180 or abs(y).max() > 90:
        return False
    if options.origin:
        longitude, latitude = origin_of(options.origin)
        return max(abs(x - longitude).mean(), abs(y - latitude).mean()) < 0.05
    return (
        len(x) > 20 and 0 < max(x.max() - x.min(), y.max() - y.min()) < 0.005 and bool((x.round(4) != x).mean() > 0.5)
    )
