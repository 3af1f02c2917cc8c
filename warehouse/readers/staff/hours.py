"""Times of day as rosters have them, and the instants that they mean on a date."""

import re
from dataclasses import replace

import polars as pl

from warehouse.periods import ALWAYS, HOUR_MS, to_ms
from warehouse.readers.problems import BadFile
from warehouse.readers.staff.people import StaffTable
from warehouse.readers.table import as_whole_numbers
from warehouse.readers.times import DAY_MS, TIME_OF_DAY, TimeParser

DATE_ALONE = r"^[[:alnum:]]+([-/., ]+[[:alnum:]]{1,9}){2}$"
LOOSE_TIME = re.compile(r"(?i)(\d{1,2})(?:[:.h](\d\d))? ?(?:([ap])\.?m?\.?|h|hrs|uhr)?")
DIGITS_AFTER_DATE = r"^(\d+[-/.]\d+[-/.]\d+[ T])(\d{1,2})(\d\d)$"
EXCEL_24_00 = r"^1900-01-01( 00:00:00)?$"
CLOCK_CHANGES = (
    (pl.col("skipped"), "the local time does not exist, because the clocks went forward"),
    (pl.col("twice"), "the local time occurs twice that night; add its UTC offset"),
)


def with_plain_times(rows: pl.DataFrame, *names: str) -> pl.DataFrame:
    """Rewrites 2200, 600, 22.00 and 10pm in those of the columns that are there, as 22:00 and so on.

    They are judged together: 30 is half past midnight beside 2200, and 6 is six o'clock beside 14.
    """
    if not (present := [name for name in names if name in rows]):
        return rows
    rows = rows.with_columns(
        pl.col(present).str.replace(EXCEL_24_00, "24:00").str.replace(DIGITS_AFTER_DATE, "$1$2:$3")
    )
    rows = rows.with_columns(as_whole_numbers(rows[name]) for name in present)
    cells = pl.concat(rows[name] for name in present).drop_nulls()
    short = cells.filter(cells.str.contains(r"(?i)^\d[\d:. apmhrsu]{0,9}$")).unique().sort().to_list()
    _refuse_decimal_hours(short)
    lengths = {len(cell) for cell in short if cell.isdecimal()}
    width = 6 if 6 in lengths else 4 if lengths & {3, 4} else 0
    plain = {}
    for cell in short:
        if cell.isdecimal() and len(cell) <= width:
            plain[cell] = ":".join(re.findall("..", cell.zfill(width)))
        elif found := LOOSE_TIME.fullmatch(cell):
            plain[cell] = f"{found[1]}:{found[2] or '00'}" + (f" {found[3]}m" if found[3] else "")
    return rows.with_columns(pl.col(present).replace(plain)) if plain else rows


def _refuse_decimal_hours(cells: list[str]) -> None:
    after_point = {found[1]: cell for cell in cells if (found := re.fullmatch(r"\d{1,2}\.(\d\d)", cell))}
    quarters = sorted(after_point.keys() & {"25", "50", "75"})
    if any(digits >= "60" for digits in after_point) or (quarters and after_point.keys() <= {"00", *quarters}):
        raise BadFile(f"“{after_point[max(after_point)]}” may be in decimal hours. Write times of day as 06:30.")


class RosterTimeParser:
    """Reads the times of one table, whose columns share one order of day and month."""

    def __init__(self, table: StaffTable) -> None:
        self._table = table

    def days(self, cells: pl.Series) -> pl.Series:
        """The dates that the cells name, whatever time follows them."""
        dates = cells.str.replace(r"[T ]\d{1,2}:\d\d.*$", "").str.replace(r"^(\d{4})(\d\d)(\d\d)$", "$1-$2-$3")
        return self._read("worker", dates, None, "UTC")["ms"].cast(pl.Datetime("ms")).dt.date()

    def local_days(self, instants_ms: pl.Series) -> pl.Series:
        within = instants_ms.clip(0, to_ms(ALWAYS.end))
        return within.cast(pl.Datetime("ms", "UTC")).dt.convert_time_zone(self._table.options.timezone).dt.date()

    def on(self, field: str, cells: pl.Series, days: pl.Series | None) -> pl.DataFrame:
        """As `TimeParser.read`, in whole seconds. A time of day is on its row's day."""
        dates = None if days is None else days.cast(pl.String)
        times = self._read(field, cells, dates, self._table.options.timezone)
        return times.select("skipped", ms=pl.col("ms") // 1000 * 1000, twice=pl.col("again_ms") > 0)

    def next_after(self, field: str, cells: pl.Series, start_ms: pl.Series) -> pl.DataFrame:
        """A time of day is the first such time from the start on, as 06:00 is on the day after 22:00."""
        days = self.local_days(start_ms)
        today, tomorrow = (self.on(field, cells, each) for each in (days, days.dt.offset_by("1d")))
        overnight = (today["ms"] < start_ms).fill_null(tomorrow["ms"] - start_ms < DAY_MS).fill_null(False)
        return _where(overnight, tomorrow, today)

    def _read(self, field: str, cells: pl.Series, dates: pl.Series | None, zone: str) -> pl.DataFrame:
        table = self._table
        options = replace(table.options, timezone=zone, date_order=table.date_order or table.options.date_order)
        clock = TimeParser(table.columns.get(field) or table.columns["worker"], options, table.numbers())
        times = clock.read(cells, dates)
        table.date_order = clock.date_order
        return times


def _where(condition: pl.Series, if_true: pl.DataFrame, if_false: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([column.zip_with(condition, if_false[column.name]) for column in if_true])


def with_periods(rows: pl.DataFrame, table: StaffTable, longest_h: int | None = None) -> pl.DataFrame:
    """Adds `start_ms` and `end_ms`, and the columns of `CLOCK_CHANGES`. A row without an end lasts until `ALWAYS.end`.

    An end that is only a date includes that day, unless that would make the row longer than `longest_h`.
    """
    clock, count = RosterTimeParser(table), len(rows)
    rows = rows.with_columns(
        pl.lit(None, pl.String).alias(name) for name in ("end", "date", "end_date") if name not in rows
    )
    # Starts and ends are read together, so that either can settle the order of day and month.
    cells = pl.concat([rows["start"], rows["end"]])
    of_day = cells.str.contains(TIME_OF_DAY).fill_null(False)
    days = clock.days(pl.concat([rows["date"], rows["end_date"]]).set(~of_day, None))
    stated = clock.on("start", cells, days)
    start, end = stated.head(count), stated.tail(count)
    if "follows" in rows:  # the day's first start, after which a later one may be past midnight
        later = rows["follows"].is_not_null() & of_day.head(count)
        first_ms = clock.on("start", rows["follows"], days.head(count))["ms"]
        start = _where(later & first_ms.is_not_null(), clock.next_after("start", rows["start"], first_ms), start)
    undated = of_day.tail(count) & rows["end_date"].is_null()
    following = clock.next_after("start", rows["end"].set(~undated, None), start["ms"])
    end = _where(undated, following, end)

    midnight = pl.repeat("24:00", count, eager=True)
    day_over_ms = clock.on("start", midnight, clock.local_days(end["ms"]))["ms"]
    includes_day = rows["end"].str.contains(DATE_ALONE)
    if longest_h:
        includes_day &= day_over_ms - start["ms"] <= longest_h * HOUR_MS
        # Some clocks date the midnight that ends a day by that day.
        includes_day |= (end["ms"] < start["ms"]) & (day_over_ms > start["ms"]) & (day_over_ms - end["ms"] >= DAY_MS)
    end_ms = day_over_ms.zip_with(includes_day.fill_null(False), end["ms"])
    return rows.with_columns(
        start_ms=start["ms"],
        end_ms=pl.when(pl.col("end").is_null()).then(to_ms(ALWAYS.end)).otherwise(end_ms.clip(None, to_ms(ALWAYS.end))),
        skipped=start["skipped"] | end["skipped"],
        twice=start["twice"] | end["twice"],
    )
