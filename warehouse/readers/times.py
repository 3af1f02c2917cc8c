"""Times as exports and people write them, to milliseconds since 1970 in UTC."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

import polars as pl

from warehouse.readers.columns import Column
from warehouse.readers.numbers import NumberParser
from warehouse.readers.options import ReadOptions
from warehouse.readers.problems import OpenChoice

DAY_MS = 86_400_000
MS_PER_UNIT = {"s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6}
SMALLEST_EPOCH = 1e8  # 1973, in seconds
COMPACT = (2.0e13, 2.2e13)  # as 20260302080000, which in ms since 1970 would be the year 2612
EXCEL_DAYS = (36_526, 73_050)  # 2000 to 2100
EXCEL_DAY_OF_1970 = 25_569
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
ZONE_IN_HEADER = re.compile(r"(?<=[(\[])(?:[ECMP][SD]T|[CEW]ES?T|BST|IST|JST|A[ECW][SD]T)(?=[)\]])")
TIME_OF_DAY = r"(?i)^\d{1,2}:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)?$"
AT_MIDNIGHT = r"(?i)[T ](0?0:00(:00(\.0+)?)?|12:00(:00)? ?am)$"
ODATA_V2 = r"^/Date\((-?\d+)(?:[-+]\d{4})?\)/$"  # ms since 1970, as SAP's older services write a time
SPELLED = (
    r"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?<first>[0-9]{1,4}|[a-z]{3,9})(?<mark>[-/. ]) ?"
    r"(?<middle>[0-9]{1,2}|[a-z]{3,9})[-/., ] ?(?<last>[0-9]{1,4})"
    r"(?:(?:T|,? +)(?<hour>[0-9]{1,2})[:.](?<minute>[0-9]{2})(?:[:.](?<second>[0-9]{2}(?:[.,][0-9]+)?))?"
    r"\s?(?<half>[ap]m)? ?(?<utc>z|utc|gmt)?(?:(?<sign>[-+])(?<east_h>[0-9]{2}):?(?<east_min>[0-9]{2})?)?)?$"
)


def with_dashes(date: pl.Expr) -> pl.Expr:
    """Spells 20260302 as 2026-03-02, so that it is not taken for a number."""
    return date.str.replace(r"^(\d{4})(\d\d)(\d\d)$", "$1-$2-$3")


def on_its_date(time: pl.Expr, date: pl.Expr) -> pl.Expr:
    """Puts the date before each time of day. Other cells, and those without a date, stay as they are."""
    # SAP writes 20260302 and 080000.
    bare = date.str.contains(r"^\d{8}$")
    of_day = pl.when(bare).then(time.str.replace(r"^(\d\d)(\d\d)(\d\d)$", "$1:$2:$3")).otherwise(time)
    day = with_dashes(date).str.replace(AT_MIDNIGHT, "")
    return pl.when(of_day.str.contains(TIME_OF_DAY) & date.is_not_null()).then(day + " " + of_day).otherwise(time)


class TimeParser:
    """Parses one file's times. The format that it infers from the first rows holds for the rest.

    `dense` says that rows are fixes, seconds apart, which tells elapsed seconds from Excel's day numbers.
    """

    def __init__(self, column: Column, options: ReadOptions, numbers: NumberParser, *, dense: bool = False) -> None:
        self._column = column
        self._zone = "UTC" if column.unit == "utc" or "UTC" in column.header else options.timezone
        if named := ZONE_IN_HEADER.search(column.header):
            own = {datetime(2026, month, 1, tzinfo=ZoneInfo(self._zone)).tzname() for month in (1, 7)}
            if named[0] not in own:
                raise OpenChoice(
                    f"“{column.header}” names another time zone than {self._zone}. Choose that zone.", option="timezone"
                )
        self.date_order = options.date_order
        self._numbers = numbers
        self._dense = dense
        self._style = ""

    @property
    def elapsed(self) -> bool:
        """The column counts from some start, and tells no date."""
        return self._style == "elapsed"

    def read(self, cells: pl.Series, dates: pl.Series | None = None) -> pl.DataFrame:
        """`ms`, or null if unreadable or `skipped` by the clocks. A local time that occurs twice is read
        as the first, with `again_ms` more to the second. `dated` is false for a date taken from `dates`."""
        if cells.drop_nulls().head(1).str.contains(ODATA_V2).any():
            cells = cells.str.replace(ODATA_V2, "$1")
        dated = pl.repeat(True, len(cells), eager=True)
        if dates is not None:
            joined = pl.select(on_its_date(pl.lit(cells), pl.lit(dates))).to_series()
            dated = ~cells.str.contains(TIME_OF_DAY).fill_null(False) & joined.eq_missing(cells)
            cells = joined
        self._style = self._style or self._infer_style(cells)
        clock = self._from_text(cells) if self._style == "text" else self._from_numbers(cells)
        return self._to_utc(clock).with_columns(dated=dated)

    def _as_numbers(self, cells: pl.Series) -> pl.Series:
        return self._numbers.read(cells.to_frame("value"), "value")["value"]

    def _infer_style(self, cells: pl.Series) -> str:
        cells = cells.drop_nulls()
        if cells.is_empty():
            return ""
        sample = cells.gather_every(len(cells) // 1000 + 1)
        if sample.str.contains(r"^[-+]?[\d., ]+([eE][-+]?\d+)?$").sum() <= len(sample) / 2:
            return "text"
        values = self._as_numbers(cells).drop_nulls()
        if values.is_empty():
            return "text"
        if values.is_between(*COMPACT).sum() > len(values) / 2:
            return "compact"
        if (values >= SMALLEST_EPOCH).sum() > len(values) / 100:
            return "epoch"
        if values.is_between(*EXCEL_DAYS).sum() > len(values) / 2 and self._column.unit not in MS_PER_UNIT:
            steps = values.unique().sort().diff()
            if not self._dense or (steps < 0.002).sum() > len(steps) / 2:
                return "excel"
        return "elapsed"

    def _from_numbers(self, cells: pl.Series) -> pl.DataFrame:
        value = pl.col("value")
        if self._style == "excel":
            ms = (value - EXCEL_DAY_OF_1970) * DAY_MS
        elif self._style == "compact":
            digits = value.cast(pl.Int64, strict=False).cast(pl.String)
            ms = digits.str.to_datetime("%Y%m%d%H%M%S", time_unit="ms", strict=False).dt.epoch("ms") + value % 1 * 1000
        elif self._style == "elapsed":
            ms = value * MS_PER_UNIT.get(self._column.unit, 1e3)
        else:
            # Between 1973 and 5138, the size of an epoch time tells its unit.
            ms = value * (
                pl.when(value < 1e11).then(1e3).when(value < 1e14).then(1.0).when(value < 1e17).then(1e-3)
            ).otherwise(1e-6)
        clock = (ms.clip(-1e15, 1e15) + 0.5).floor().cast(pl.Int64)
        return self._as_numbers(cells).to_frame().select(clock=clock, local=pl.lit(self._style in ("excel", "compact")))

    def _from_text(self, cells: pl.Series) -> pl.DataFrame:
        # Nearly every large file is ISO 8601 throughout, which reads many times faster than the general form.
        first = cells.drop_nulls().first() or ""
        assert isinstance(first, str)
        local = not any(mark in first[16:] for mark in "Z+-")
        iso = "%Y-%m-%d" + ("T" if "T" in first else " ") + "%H:%M:%S%.f" + ("" if local else "%#z")
        micros = cells.str.to_datetime(iso, time_unit="us", strict=False).dt.epoch("us")
        clock = pl.DataFrame({"clock": (micros + 500) // 1000}).with_columns(local=local)
        # chrono reads the 01 of 01-02-26 as a year.
        others = ((micros.is_null() | (micros < 0)) & cells.is_not_null()).arg_true()
        if others.is_empty():
            return clock
        spelled = self._from_spellings(cells.gather(others))
        return pl.DataFrame([column.scatter(others, spelled[column.name]) for column in clock])

    def _from_spellings(self, cells: pl.Series) -> pl.DataFrame:
        parts = cells.str.extract_groups(SPELLED).struct.unnest().with_columns(cell=cells)
        first, middle, last = map(_number_or_month, ("first", "middle", "last"))
        year_first = pl.col("first").str.contains(r"^\d{4}$")
        named_first, named_middle = (pl.col(name).str.contains(r"^\D") for name in ("first", "middle"))
        # No country writes month.day.year with points.
        ambiguous_order = ~(year_first | named_first | named_middle | (pl.col("mark") == "."))
        self._infer_date_order(parts.filter(ambiguous_order).select("cell", first=first, middle=middle))
        month_first = named_first | (ambiguous_order & (self.date_order == "mdy"))
        year = pl.when(year_first).then(first).when(last < 100).then(last + 2000).otherwise(last)
        month = pl.when(month_first).then(first).otherwise(middle)
        day = pl.when(year_first).then(last).when(month_first).then(middle).otherwise(first)
        date = pl.format("{}-{}-{}", year, month, day).str.to_date("%Y-%m-%d", strict=False)

        hour, minute = pl.col("hour").cast(pl.Int64), pl.col("minute").cast(pl.Int64)
        half = pl.col("half").str.to_lowercase()
        hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + pl.when(half == "pm").then(12).otherwise(0))
        second = pl.col("second").str.replace(",", ".").cast(pl.Float64).fill_null(0)
        of_day_ms = (hour * 60 + minute) * 60_000 + (second * 1000 + 0.5).floor().cast(pl.Int64)
        east_min = pl.col("east_h").cast(pl.Int64) * 60 + pl.col("east_min").cast(pl.Int64).fill_null(0)
        east_ms = pl.when(pl.col("sign") == "-").then(-east_min).otherwise(east_min).fill_null(0) * 60_000
        possible = (minute < 60) & (second < 61) & (of_day_ms <= DAY_MS)
        # A date alone is its midnight, except for a fix, whose time would be lost.
        of_day_ms = pl.when(possible).then(of_day_ms).when(minute.is_null() & (not self._dense)).then(0)
        return parts.select(
            clock=date.cast(pl.Int64) * DAY_MS + of_day_ms - east_ms,
            local=pl.col("utc").is_null() & pl.col("sign").is_null(),
        )

    def _infer_date_order(self, dates: pl.DataFrame) -> None:
        if self.date_order or dates.is_empty():
            return
        day_first, month_first = (dates["first"] > 12).any(), (dates["middle"] > 12).any()
        undecided = dates.filter(pl.col("first") != pl.col("middle"))
        if day_first != month_first:
            self.date_order = "dmy" if day_first else "mdy"
        elif not undecided.is_empty():
            raise OpenChoice(
                f"The date in “{undecided['cell'][0]}” could be day first or month first. "
                "Choose the date order (dmy or mdy), or write dates as 2026-12-31.",
                option="date_order",
            )

    def _to_utc(self, clock: pl.DataFrame) -> pl.DataFrame:
        if self._zone == "UTC" or not clock["local"].any():
            return clock.select(ms="clock", again_ms=pl.lit(0, pl.Int64), skipped=False)
        wall = pl.col("clock").cast(pl.Datetime("ms")).dt
        first, second = (
            pl.when("local")
            .then(wall.replace_time_zone(self._zone, ambiguous=which, non_existent="null").dt.epoch("ms"))
            .otherwise("clock")
            for which in ("earliest", "latest")
        )
        return clock.with_columns(ms=first, second=second).select(
            "ms",
            again_ms=pl.col("second") - pl.col("ms"),
            skipped=pl.col("ms").is_null() & pl.col("clock").is_not_null(),
        )


def _number_or_month(name: str) -> pl.Expr:
    month = pl.col(name).str.head(3).str.to_lowercase()
    named = month.replace_strict(MONTHS, range(1, 13), default=None, return_dtype=pl.Int64)
    return pl.coalesce(pl.col(name).cast(pl.Int64, strict=False), named)
