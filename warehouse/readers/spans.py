"""Rosters and tag assignments: tables with a worker, a start and an end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import IO

import polars as pl

from warehouse.periods import ALWAYS, HOUR_MS, Period, from_ms, joined, to_ms
from warehouse.readers.columns import DATE, TAG_SPELLINGS, Field
from warehouse.readers.options import ReadOptions
from warehouse.readers.problems import BadFile
from warehouse.readers.table import Table, tidy_names, unfit_name
from warehouse.readers.times import Clock

MAX_ROWS = 500_000
MAX_SHIFT_H = 25
DATE_ALONE = r"^[[:alnum:]]+([-/., ]+[[:alnum:]]{1,9}){2}$"
NAMES = ("worker", "tag", "name", "team", "role", "employer")
BREAKS = ("break", "break2", "break3")
YES = r"(?i)^(y|yes|true|1|x|ja|oui)$"

WORKER = Field(
    "worker",
    "workerid workerno employeeid employeeno employeenumber employee staffid staffno personnelnumber "
    "personid person userid user badge name workername employeename fullname",
)
START = Field("start", "starttime startdatetime shiftstart startsat begin from clockin")
END_SPELLINGS = "endtime enddatetime shiftend endsat finish stop to until clockout"
PLACE_FIELDS = (
    Field("name", "workername employeename fullname", required=False),
    Field("team", "teamname crew department group", required=False),
    Field("role", "jobrole jobtitle position function", required=False),
    Field("employer", "agency company", required=False),
)
BREAK_FIELDS = tuple(
    Field(
        f"{name}_{edge}",
        " ".join(f"{stem}{word}{end}" for stem, end in spelled for word in words.split()),
        required=False,
    )
    for name, spelled in zip(
        BREAKS,
        (
            [("break", ""), ("break1", ""), ("break", "1"), ("pause", "")],
            [("break2", ""), ("break", "2"), ("lunch", "")],
            [("break3", ""), ("break", "3")],
        ),
        strict=True,
    )
    for edge, words in (("start", "start from begin"), ("end", "end to until"))
)
ROSTER = (
    WORKER,
    START,
    Field("end", END_SPELLINGS),
    DATE,
    Field("tag", TAG_SPELLINGS, required=False),
    *PLACE_FIELDS,
    *BREAK_FIELDS,
)
ASSIGNMENTS = (
    WORKER,
    Field("tag", TAG_SPELLINGS),
    START,
    Field("end", END_SPELLINGS, required=False),
    DATE,
    Field("own", "permanent personal", required=False),
)


@dataclass(frozen=True)
class Span:
    worker: str
    tag: str
    name: str
    team: str
    role: str
    employer: str
    period: Period
    breaks: tuple[Period, ...] = ()
    own: bool = False


def read_roster(file: IO[bytes], options: ReadOptions) -> tuple[list[Span], Table]:
    table = Table(file, ROSTER, options)
    rows = table.rejections.remove(
        _read_spans(table, options),
        (pl.col("end_ms") == to_ms(ALWAYS.end), "the end is missing"),
        (
            pl.col("end_ms") - pl.col("start_ms") > MAX_SHIFT_H * HOUR_MS,
            f"the shift is longer than {MAX_SHIFT_H} hours",
        ),
    )
    rows = _with_breaks(rows, table, options)
    # Both sides of a contradiction are left out, so that the order of rows decides nothing.
    distinct = rows.unique([*NAMES, "start_ms", "end_ms", "breaks"]).sort("start_ms", "end_ms")
    overlaps = (pl.col("start_ms") < pl.col("end_ms").cum_max().shift()) | (
        pl.col("end_ms") > pl.col("start_ms").shift(-1)
    )
    clashing = distinct.filter(overlaps.over("worker")).select(pl.struct("worker", "start_ms")).to_series()
    clash = pl.struct("worker", "start_ms").is_in(clashing.implode())
    rows = table.rejections.remove(rows, (clash, "the shift overlaps another of the same worker in this file"))
    return _spans(rows, table), table


def _with_breaks(rows: pl.DataFrame, table: Table, options: ReadOptions) -> pl.DataFrame:
    """`breaks` is a list of starts and ends in turn. A time of day is the first such time in the shift."""
    zone, edges = options.timezone, []
    days = rows["start_ms"].cast(pl.Datetime("ms", "UTC")).dt.convert_time_zone(zone).dt.date()
    for name in BREAKS:
        start, end = f"{name}_start", f"{name}_end"
        if (start in rows) != (end in rows):
            raise BadFile(f"A break needs the two columns {start} and {end}. Add the other.")
        for edge in (start, end) if start in rows else ():
            clock = Clock(table.columns[edge], replace(options, date_order=table.date_order), table.numbers())
            today, tomorrow = (
                clock.read(rows[edge], (days + timedelta(days=later)).cast(pl.String))["ms"] for later in (0, 1)
            )
            rows = rows.with_columns(tomorrow.zip_with(today < rows["start_ms"], today).alias(f"{edge}_ms"))
            edges.append(f"{edge}_ms")
    for start, end in zip(edges[::2], edges[1::2], strict=True):
        given = pl.any_horizontal(pl.col(start.removesuffix("_ms"), end.removesuffix("_ms")).is_not_null())
        within = (
            (pl.col("start_ms") <= pl.col(start)) & (pl.col(start) <= pl.col(end)) & (pl.col(end) <= pl.col("end_ms"))
        )
        rows = table.rejections.remove(
            rows, (given & ~within.fill_null(False), "the break is not a start and an end within the shift")
        )
    return rows.with_columns(breaks=pl.concat_list(edges).list.drop_nulls() if edges else pl.lit([], pl.List(pl.Int64)))


def read_assignments(file: IO[bytes], options: ReadOptions) -> tuple[list[Span], Table]:
    """An assignment without an end lasts until `ALWAYS.end`."""
    table = Table(file, ASSIGNMENTS, options)
    rows = table.rejections.remove(_read_spans(table, options), (pl.col("tag") == "", "the tag is missing"))
    return _spans(rows, table), table


def _read_spans(table: Table, options: ReadOptions) -> pl.DataFrame:
    rows = table.whole(MAX_ROWS)
    absent = [name for name in (*NAMES, "end") if name not in rows]
    rows = rows.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
    rows = rows.with_columns(name.fill_null("") for name in tidy_names(*NAMES))

    # Starts and ends are read together, so that either can settle the order of day and month.
    clock = Clock(table.columns["start"], options, table.numbers())
    dates = pl.concat([rows["date"]] * 2) if "date" in rows else None
    times = clock.read(pl.concat([rows["start"], rows["end"]]), dates)
    table.date_order = clock.date_order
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
    rows = rows.with_columns(
        breaks=pl.col("breaks") if "breaks" in rows else pl.lit([], pl.List(pl.Int64)),
        own=pl.col("own").str.contains(YES).fill_null(False) if "own" in rows else False,
    )
    return [
        Span(*row[:6], *_periods(row[6:8]), tuple(joined(filter(None, _periods(row[8])))), row[9])  # type: ignore[call-arg]
        for row in rows.select(*NAMES, "start_ms", "end_ms", "breaks", "own").iter_rows()
    ]


def _periods(edges_ms: Sequence[int]) -> list[Period]:
    return [Period(from_ms(start), from_ms(end)) for start, end in zip(edges_ms[::2], edges_ms[1::2], strict=True)]
