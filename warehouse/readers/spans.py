"""Rosters and tag assignments: tables with a worker, a start and an end."""

from dataclasses import dataclass
from typing import IO

import polars as pl

from warehouse.periods import ALWAYS, HOUR_MS, Period, from_ms, to_ms
from warehouse.readers.columns import DATE, TAG_SPELLINGS, Field
from warehouse.readers.numbers import Numbers
from warehouse.readers.options import ReadOptions
from warehouse.readers.table import Table, tidy_names, unfit_name
from warehouse.readers.times import Clock

MAX_ROWS = 500_000
MAX_SHIFT_H = 25
DATE_ALONE = r"^[[:alnum:]]+([-/., ]+[[:alnum:]]{1,9}){2}$"
NAMES = ("worker", "tag", "name", "team")

WORKER = Field(
    "worker",
    "workerid workerno employeeid employeeno employeenumber employee staffid staffno personnelnumber "
    "personid person userid user badge name workername employeename fullname",
)
START = Field("start", "starttime startdatetime shiftstart startsat begin from clockin")
END_SPELLINGS = "endtime enddatetime shiftend endsat finish stop to until clockout"
ROSTER = (
    WORKER,
    START,
    Field("end", END_SPELLINGS),
    DATE,
    Field("tag", TAG_SPELLINGS, required=False),
    Field("name", "workername employeename fullname", required=False),
    Field("team", "teamname crew department group", required=False),
)
ASSIGNMENTS = (WORKER, Field("tag", TAG_SPELLINGS), START, Field("end", END_SPELLINGS, required=False), DATE)


@dataclass(frozen=True)
class Span:
    worker: str
    tag: str
    name: str
    team: str
    period: Period


def read_roster(file: IO[bytes], options: ReadOptions) -> tuple[list[Span], Table]:
    table = Table(file, ROSTER)
    rows = table.rejections.remove(
        _read_spans(table, options),
        (pl.col("end_ms") == to_ms(ALWAYS.end), "the end is missing"),
        (
            pl.col("end_ms") - pl.col("start_ms") > MAX_SHIFT_H * HOUR_MS,
            f"the shift is longer than {MAX_SHIFT_H} hours",
        ),
    )
    # Both sides of a contradiction are left out, so that the order of rows decides nothing.
    distinct = rows.unique([*NAMES, "start_ms", "end_ms"]).sort("start_ms", "end_ms")
    overlaps = (pl.col("start_ms") < pl.col("end_ms").cum_max().shift()) | (
        pl.col("end_ms") > pl.col("start_ms").shift(-1)
    )
    clashing = distinct.filter(overlaps.over("worker")).select(pl.struct("worker", "start_ms")).to_series()
    clash = pl.struct("worker", "start_ms").is_in(clashing.implode())
    rows = table.rejections.remove(rows, (clash, "the shift overlaps another of the same worker in this file"))
    return _spans(rows, table), table


def read_assignments(file: IO[bytes], options: ReadOptions) -> tuple[list[Span], Table]:
    """An assignment without an end lasts until `ALWAYS.end`."""
    table = Table(file, ASSIGNMENTS)
    rows = table.rejections.remove(_read_spans(table, options), (pl.col("tag") == "", "the tag is missing"))
    return _spans(rows, table), table


def _read_spans(table: Table, options: ReadOptions) -> pl.DataFrame:
    rows = table.whole(MAX_ROWS)
    absent = [name for name in (*NAMES, "end") if name not in rows]
    rows = rows.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
    rows = rows.with_columns(name.fill_null("") for name in tidy_names(*NAMES))

    # Starts and ends are read together, so that either can settle the order of day and month.
    clock = Clock(table.columns["start"], options, Numbers(table.separator))
    dates = pl.concat([rows["date"]] * 2) if "date" in rows else None
    times = clock.read(pl.concat([rows["start"], rows["end"]]), dates)
    start, end = times.head(len(rows)), times.tail(len(rows))
    # 22:00 to 06:00 beside one date ends on the next day.
    overnight = ~end["dated"] & (end["ms"] < start["ms"])
    overnight |= rows["end"].str.contains(DATE_ALONE)  # the last day is included
    local_end = end["ms"].cast(pl.Datetime("ms", "UTC")).dt.convert_time_zone(options.timezone)
    next_day = local_end.dt.offset_by("1d").dt.epoch("ms").zip_with(overnight.fill_null(False), end["ms"])
    rows = rows.with_columns(
        start_ms=start["ms"] // 1000 * 1000,
        end_ms=pl.when(pl.col("end").is_null()).then(to_ms(ALWAYS.end)).otherwise(next_day // 1000 * 1000),
        skipped=start["skipped"] | end["skipped"],
        twice=(start["again_ms"] > 0) | (end["again_ms"] > 0),
    )
    start_ms, end_ms = pl.col("start_ms"), pl.col("end_ms")
    return table.rejections.remove(
        rows.with_columns(end_ms.clip(upper_bound=to_ms(ALWAYS.end))),
        (pl.col("worker") == "", "the worker is missing"),
        *map(unfit_name, NAMES),
        (pl.col("skipped"), "the local time does not exist, because the clocks went forward"),
        (pl.col("twice"), "the local time occurs twice that night; add its UTC offset"),
        (start_ms.is_null(), "the start is not a date and time such as 2026-03-02 06:00"),
        (end_ms.is_null(), "the end is not a date and time such as 2026-03-02 14:00"),
        (start_ms < to_ms(ALWAYS.start), f"the start is before {ALWAYS.start.year}"),
        (end_ms <= start_ms, "the end is not after the start"),
    )


def _spans(rows: pl.DataFrame, table: Table) -> list[Span]:
    shared = (pl.col("tag") != "") & (pl.col("worker").n_unique().over("tag", "start_ms") > 1)
    rows = table.rejections.remove(rows, (shared, "the tag is given to two workers at the same moment"))
    if rows.is_empty():
        raise table.rejections.nothing_usable()
    return [
        Span(worker, tag, name, team, Period(from_ms(start_ms), from_ms(end_ms)))
        for worker, tag, name, team, start_ms, end_ms in rows.select(*NAMES, "start_ms", "end_ms").iter_rows()
    ]
