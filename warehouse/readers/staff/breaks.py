"""The breaks of a roster's rows. The column `breaks` is a list of starts and ends in turn, in ms."""

import polars as pl

from warehouse.readers.problems import BadFile
from warehouse.readers.staff.forms import BREAKS
from warehouse.readers.staff.hours import RosterTimeParser
from warehouse.readers.staff.people import StaffTable
from warehouse.readers.staff.rota import hours_in

WHOLE_MINUTES = r"(?i)^(\d{1,3}) ?(?:m|mins?|minutes)?$"
CLOCK_LENGTH = r"^0?(\d):(\d\d)(?::00)?$"
MIN_MINUTES = 5  # a smaller number is in hours


def with_breaks(rows: pl.DataFrame, table: StaffTable) -> pl.DataFrame:
    """Adds `breaks`, from pairs of columns, from a start and a length, or from a cell such as 10:00-10:30."""
    clock, rows = RosterTimeParser(table), rows.with_columns(breaks=pl.lit([], pl.List(pl.Int64)))
    length_is_used = False
    for start, end in ((f"{name}_start", f"{name}_end") for name in BREAKS):
        by_length = start in rows and end not in rows and "break" in rows and not length_is_used
        if (start in rows) != (end in rows) and not by_length:
            raise BadFile(f"A break needs the two columns {start} and {end}. Add the other.")
        if start in rows:
            start_ms = clock.next_after(start, rows[start], rows["start_ms"])["ms"]
            if by_length:
                end_ms = start_ms + rows.select(_minutes(pl.col("break")) * 60_000).to_series()
            else:
                end_ms = clock.next_after(end, rows[end], rows["start_ms"])["ms"]
            given = rows[start].is_not_null() | rows[start if by_length else end].is_not_null()
            rows, length_is_used = _with_break(rows, table, given, start_ms, end_ms), length_is_used or by_length
    if "break" in rows and not length_is_used:
        rows = _with_written_breaks(rows, table)
    return rows


def _with_written_breaks(rows: pl.DataFrame, table: StaffTable) -> pl.DataFrame:
    clock, hours = RosterTimeParser(table), {cell: hours_in(cell) for cell in rows["break"].drop_nulls().unique()}
    for place in range(max(map(len, hours.values()), default=0)):
        starts, ends = (
            rows["break"].replace_strict(
                {cell: own[place][edge] for cell, own in hours.items() if place < len(own)}, default=None
            )
            for edge in (0, 1)
        )
        start_ms, end_ms = (clock.next_after("break", cells, rows["start_ms"])["ms"] for cells in (starts, ends))
        rows = _with_break(rows, table, starts.is_not_null(), start_ms, end_ms)
    if (rows["break"].str.contains("[1-9]") & (rows["breaks"].list.len() == 0)).any():
        table.remarks.append(
            f"{table.header_of('break')} says how long breaks were, but not when, so it was not used. "
            "Add break_start, or give the shift pattern its breaks."
        )
    return rows


def _minutes(cell: pl.Expr) -> pl.Expr:
    whole = cell.str.extract(WHOLE_MINUTES).cast(pl.Int64, strict=False)
    hours, minutes = (cell.str.extract(CLOCK_LENGTH, group).cast(pl.Int64, strict=False) for group in (1, 2))
    return pl.when(whole >= MIN_MINUTES).then(whole).otherwise(hours * 60 + minutes)


def _with_break(
    rows: pl.DataFrame, table: StaffTable, given: pl.Series, start_ms: pl.Series, end_ms: pl.Series
) -> pl.DataFrame:
    within = (rows["start_ms"] <= start_ms) & (start_ms <= end_ms) & (end_ms <= rows["end_ms"])
    rows = rows.with_columns(pause_start=start_ms, pause_end=end_ms, unfit=given & ~within.fill_null(False))
    rows = rows.with_columns(pl.concat_list("breaks", "pause_start", "pause_end").list.drop_nulls())
    return table.rejections.remove(rows, (pl.col("unfit"), "the break is not a start and an end within the shift"))


def with_break_rows(rows: pl.DataFrame) -> pl.DataFrame:
    """Moves each row that is a break into the row that holds it. One between two rows is their gap anyway."""
    if not rows["is_break"].any():
        return rows
    work = rows.filter(~pl.col("is_break"))
    holders = work.select("worker", "start_ms", "end_ms").unique().sort("start_ms")
    pauses = rows.filter("is_break").select("worker", pause_start="start_ms", pause_end="end_ms").sort("pause_start")
    held = pauses.join_asof(holders, left_on="pause_start", right_on="start_ms", by="worker", check_sortedness=False)
    edges = pl.concat_list("pause_start", "pause_end").explode().alias("pauses")
    held = held.filter(pl.col("pause_end") <= pl.col("end_ms")).group_by("worker", "start_ms").agg(edges)
    work = work.join(held, ["worker", "start_ms"], "left", maintain_order="left")
    return work.with_columns(pl.concat_list("breaks", pl.col("pauses").fill_null([])))
