"""Rosters and tag assignments, as stretches of time that belong to a worker."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import IO

import polars as pl

from warehouse.periods import ALWAYS, HOUR_MS, Period, from_ms, joined, to_ms
from warehouse.readers.options import ReadOptions
from warehouse.readers.staff import punches, rota
from warehouse.readers.staff.breaks import with_break_rows, with_breaks
from warehouse.readers.staff.forms import ASSIGNMENTS, BREAKS, LATER_PAIRS, ROSTER, RosterLayout, is_roster, open_roster
from warehouse.readers.staff.hours import CLOCK_CHANGES, DATE_ALONE, RosterTimeParser, with_periods, with_plain_times
from warehouse.readers.staff.people import NO_SITE, SiteVocabulary, StaffTable
from warehouse.readers.staff.statuses import YES, says_absent, with_statuses
from warehouse.readers.table import Table, invalid_name

__all__ = ["ASSIGNMENTS", "DATE_ALONE", "ROSTER", "is_roster"]

MAX_ROWS = 500_000
MAX_SHIFT_H = 25
NAMES = ("worker", "tag", "name", "team", "role", "employer")
TIMES = (
    *("start", "end", "actual_start", "actual_end"),
    *(f"{edge}{number}" for number in LATER_PAIRS for edge in ("start", "end")),
    *(f"{name}_{edge}" for name in BREAKS for edge in ("start", "end")),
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


@dataclass
class Roster:
    """A roster's shifts and absences, and the punches whose partner may be in another file."""

    table: Table
    spans: list[Span]
    absences: list[Span] = field(default_factory=list)
    last_ins: list[Span] = field(default_factory=list)
    first_outs: list[Span] = field(default_factory=list)


def read_roster(file: IO[bytes], options: ReadOptions, site: SiteVocabulary = NO_SITE) -> tuple[list[Span], Table]:
    roster = read_whole_roster(file, options, site)
    return roster.spans, roster.table


def read_whole_roster(file: IO[bytes], options: ReadOptions, site: SiteVocabulary) -> Roster:
    layout, table = open_roster(file, options)
    rows = table.people(MAX_ROWS, NAMES, site, one_row_each=layout == RosterLayout.COLUMN_PER_DAY)
    if layout == RosterLayout.COLUMN_PER_DAY:
        rows = rota.cells_by_day(rows, table, MAX_ROWS)
    rows = _with_a_worker(rows, table)
    if rows.is_empty():
        raise table.rejections.nothing_usable()
    if layout == RosterLayout.PUNCHES:
        rows, singles = punches.pair_punches(rows, table)
        ins, outs = (_spans(singles.filter(kind=kind.value)) for kind in (punches.PunchKind.IN, punches.PunchKind.OUT))
        roster = Roster(table, _shifts(rows, table), last_ins=ins, first_outs=outs)
    else:
        rows = with_statuses(rows, table)
        if layout == RosterLayout.START_AND_END:
            rows = _one_pair_a_row(_as_clocked(with_plain_times(rows, *TIMES), table))
        else:
            rows = rota.with_hours(rows, table, site)
        roster = _from_starts_and_ends(rows, table)
    if not (roster.spans or roster.absences or roster.last_ins or roster.first_outs):
        raise table.rejections.nothing_usable()
    return roster


def read_assignments(file: IO[bytes], options: ReadOptions, site: SiteVocabulary = NO_SITE) -> tuple[list[Span], Table]:
    """Reads tag assignments. One without an end lasts until `ALWAYS.end`."""
    table = StaffTable(file, ASSIGNMENTS, options)
    rows = with_plain_times(_with_a_worker(table.people(MAX_ROWS, NAMES, site), table), "start", "end")
    rows = _with_a_period(with_periods(rows, table), table)
    rows = table.rejections.remove(rows, (pl.col("tag") == "", "the tag is missing"), _tag_is_shared())
    if rows.is_empty():
        raise table.rejections.nothing_usable()
    return _spans(rows), table


def _as_clocked(rows: pl.DataFrame, table: StaffTable) -> pl.DataFrame:
    """Times that were clocked count over those that were planned, unless the user chose the column."""
    for edge in "start", "end":
        actual = f"actual_{edge}"
        if edge in table.options.columns:
            table.leave_unused(actual)
        elif actual in rows:
            planned = pl.col(edge)
            if edge == "start" and "date" not in rows:  # a time of day is on the planned start's date
                rows = rows.with_columns(date=planned)
            rows = rows.with_columns(pl.coalesce(actual, planned).alias(edge))
            table.remarks.append(
                f"The {edge} is from {table.header_of(actual)}, and from {table.header_of(edge)} where that is empty."
            )
    return rows


def _one_pair_a_row(rows: pl.DataFrame) -> pl.DataFrame:
    """Gives each later start and end of a timecard its own row."""
    rows = rows.with_columns(pl.col("is_absence") | says_absent(pl.col("start")))
    parts = [rows]
    for start, end in ((f"start{number}", f"end{number}") for number in LATER_PAIRS):
        if start in rows and end in rows:
            later = rows.filter(pl.any_horizontal(pl.col(start, end).is_not_null()))
            parts.append(later.with_columns(start=start, end=end, follows="start").drop("^break.*$"))
    return pl.concat(parts, how="diagonal")


def _from_starts_and_ends(rows: pl.DataFrame, table: StaffTable) -> Roster:
    absences = _absences(rows.filter("is_absence"), table)
    rows = with_periods(rows.filter(~pl.col("is_absence")), table, MAX_SHIFT_H)
    rows = table.rejections.remove(
        _with_a_period(rows, table),
        (pl.col("end_ms") == to_ms(ALWAYS.end), "the end is missing"),
        (
            pl.col("end_ms") - pl.col("start_ms") > MAX_SHIFT_H * HOUR_MS,
            f"the shift is longer than {MAX_SHIFT_H} hours",
        ),
    )
    if absences:
        table.remarks.append(f"Days off and absences: {len(absences):,}. Each withdraws an earlier upload's shift.")
    return Roster(table, _shifts(with_break_rows(with_breaks(rows, table)), table), absences)


def _absences(rows: pl.DataFrame, table: StaffTable) -> list[Span]:
    """Reads absences. Each lasts for its hours, or else for its date, and one with neither is ignored."""
    clock = RosterTimeParser(table)
    has_hours = pl.all_horizontal(pl.col("start", "end").str.contains(r"\d")).fill_null(False)
    if "date" in rows:
        day = pl.lit(clock.days(rows["date"]).cast(pl.String))
        rows = rows.with_columns(pl.when(has_hours).then(edge).otherwise(day).alias(edge) for edge in ("start", "end"))
    rows = with_periods(rows.drop_nulls(["start", "end"]), table)
    return _spans(rows.filter(pl.col("start_ms").is_between(to_ms(ALWAYS.start), pl.col("end_ms"), "left")))


def _shifts(rows: pl.DataFrame, table: Table) -> list[Span]:
    # Both sides of a contradiction are left out, so that the order of rows decides nothing.
    distinct = rows.unique([name for name in (*NAMES, "start_ms", "end_ms", "breaks") if name in rows])
    overlaps = (pl.col("start_ms") < pl.col("end_ms").cum_max().shift()) | (
        pl.col("end_ms") > pl.col("start_ms").shift(-1)
    )
    clashing = distinct.sort("start_ms", "end_ms").filter(overlaps.over("worker"))
    clash = pl.struct("worker", "start_ms").is_in(
        clashing.select(pl.struct("worker", "start_ms")).to_series().implode()
    )
    checks = (clash, "the shift overlaps another of the same worker in this file"), _tag_is_shared()
    return _spans(table.rejections.remove(rows, *checks))


def _with_a_worker(rows: pl.DataFrame, table: Table) -> pl.DataFrame:
    return table.rejections.remove(rows, (pl.col("worker") == "", "the worker is missing"), *map(invalid_name, NAMES))


def _with_a_period(rows: pl.DataFrame, table: Table) -> pl.DataFrame:
    start_ms, end_ms = pl.col("start_ms"), pl.col("end_ms")
    return table.rejections.remove(
        rows,
        *CLOCK_CHANGES,
        (start_ms.is_null(), "the start is not a date and time such as 2026-03-02 06:00"),
        (end_ms.is_null(), "the end is not a date and time such as 2026-03-02 14:00"),
        (start_ms < to_ms(ALWAYS.start), f"the start is before {ALWAYS.start.year}"),
        (end_ms <= start_ms, "the end is not after the start"),
    )


def _tag_is_shared() -> tuple[pl.Expr, str]:
    shared = (pl.col("tag") != "") & (pl.col("worker").n_unique().over("tag", "start_ms") > 1)
    return shared, "the tag is given to two workers at the same moment"


def _spans(rows: pl.DataFrame) -> list[Span]:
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
