"""Job lines, from plain CSV and from the exports of SAP EWM, Dynamics 365 and Odoo."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, time
from typing import IO

import polars as pl

from warehouse.periods import ALWAYS, to_ms
from warehouse.readers.columns import either_of, lookalikes, name_and_unit, words_of
from warehouse.readers.fixes import MAX_CLOCK_LEAD
from warehouse.readers.job_fields import FIELDS, JOB, TIME
from warehouse.readers.line_details import with_names, with_weights
from warehouse.readers.options import ReadOptions
from warehouse.readers.problems import OpenChoice
from warehouse.readers.spans import DATE_ALONE
from warehouse.readers.table import Table, as_whole_numbers, invalid_name, tidy_names
from warehouse.readers.times import DAY_MS, TIME_OF_DAY, TimeParser, with_dashes
from warehouse.readers.vendors import WMS_VENDORS

MAX_ROWS, MAX_LINES, MAX_QUANTITY = 2_000_000, 5000, 1e9
MANY_JOBS = 5
TEXTS = ("job", "location", "destination", "worker", "type", "line", "part", "state")
UNSET = r"^([0.,:/ -]+|(1900.0?1.0?1|0?1.0?1.1900)\b.*|(?i:null|n/a|none|false))$"
NOT_DONE = (
    r"(?i)^(open|new|draft|waiting|assigned|available|ready|partially.available|released|planned|in.?pro[cg]r?ess"
    r"|pending|created|allocated|reserved|queued|unassigned|to.?do|on.?hold|offen|not.?(started|picked|done|confirmed))"
)
DONE = r"(?i)^(c?$|done|closed|complete|confirmed|finished|picked|packed|shipped|ok|erledigt|quittiert)"
CANCELLED = r"(?i)^(cancel|skipped|storn|void|deleted|aborted)"
PRODUCT = (
    r"\b(product|sku|item|article|material)s?( (id|no|nr|number|code))?$"  # its description may be of the reference
)
UNIT_AFTER = r"(\d) ?\p{L}+\.?$"  # as in 3 EA

Check = tuple[pl.Expr, str]


def read_jobs(file: IO[bytes], options: ReadOptions, *, dates_suffice: bool = False) -> tuple[pl.DataFrame, Table]:
    """Reads job lines into TEXTS, `cancelled`, `ms`, `start_ms`, `created_ms`, `quantity` and `odd_quantity`.

    Its details are `sku`, `order`, `client`, `weight_kg`, `odd_weight` and `due_ms`.
    A line without `ms` is still open. A quantity that is missing or unreadable is null.
    Where all of a file's times are dates, its done lines are `date_only`, and have the noon of that date. A date among
    real times is rejected, unless `dates_suffice`.
    """
    table = Table(file, FIELDS, options, dialects=WMS_VENDORS)
    _check_job_column(table)
    rows = _with_time_column(table.whole(MAX_ROWS), table)
    rows = rows.with_columns(pl.lit(None, pl.String).alias(field.name) for field in FIELDS if field.name not in rows)
    if table.dialect:
        rows = table.dialect.tidy(rows)
    rows = rows.with_columns(pl.col("worker").fill_null(options.worker))
    rows = rows.with_columns(name.fill_null("") for name in tidy_names(*TEXTS))
    rows = rows.with_columns(as_whole_numbers(rows[name]) for name in TEXTS)
    rows = rows.with_columns(pl.col("part").str.replace(r"^0+(\d)", "$1"))
    rows, time_checks = _with_times(_without_unset_times(with_names(rows, table)), table, dates_suffice)
    rows = table.rejections.remove(
        with_weights(_with_quantities(rows, table), table),
        (~pl.col("job").str.contains(r"\w"), "the job is missing"),
        *map(invalid_name, TEXTS),
        *time_checks,
        (pl.len().over("job") > MAX_LINES, f"the job has over {MAX_LINES:,} lines"),
    )
    if rows.is_empty():
        raise table.rejections.nothing_usable()
    if rows["date_only"].any():
        rows = _at_noon(rows, options.timezone)
        if not dates_suffice:
            table.remarks.append(
                "The times are only dates. These jobs count for savings and changes, but no tag's walking is put "
                "down to them. For that, send them again with times of day."
            )
    # A start on the evening before a confirmation after midnight, where one date serves both.
    start_ms = pl.col("start_ms")
    evening_before = pl.col("start").str.contains(TIME_OF_DAY) & (start_ms > pl.col("ms"))
    rows = rows.with_columns(start_ms=pl.when(evening_before).then(start_ms - DAY_MS).otherwise(start_ms))
    return rows.with_columns(pl.when(start_ms <= pl.col("ms")).then(start_ms)), table


def unknown_states(rows: pl.DataFrame) -> list[str]:
    """The unrecognised states of lines that count as done only because they have a time."""
    return rows.filter(pl.col("ms").is_not_null() & ~pl.col("state").str.contains(DONE))["state"].unique().to_list()


def _check_job_column(table: Table) -> None:
    """Asks whether a “reference” column names jobs, as in Odoo, or products, as in many other systems."""
    header = table.columns["job"].header
    if name_and_unit(header)[0] != "reference" or "job" in table.options.columns:
        return
    others = [
        *table.unused_headers,
        *(table.columns[name].header for name in ("sku", "order") if name in table.columns),
    ]
    has_products = any(re.search(PRODUCT, words_of(other)) for other in others)
    seems_a_transfer = has_products or "destination" in table.columns
    if not table.dialect and (lookalikes(JOB, others) or not seems_a_transfer):
        raise OpenChoice(f"Does “{header}” name jobs or products? Say which column is the job.", option="columns.job")


def _with_time_column(rows: pl.DataFrame, table: Table) -> pl.DataFrame:
    """Without a time column, a `date` serves, as Odoo's does. It asks before it takes every line for open."""
    if "time" in rows or "time" in table.options.columns:
        return rows
    date_tells_time = "date" in rows and not rows["date"].str.contains(DATE_ALONE).all()
    if (others := lookalikes(TIME, table.unused_headers)) and not date_tells_time:
        raise OpenChoice(
            f"Is {either_of(others)} the time of confirmation? Say which column is, or that none is and all are open.",
            option="columns.time",
        )
    if "date" not in rows:
        return rows
    table.columns["time"] = table.columns.pop("date")
    return rows.rename({"date": "time"})


def _without_unset_times(rows: pl.DataFrame) -> pl.DataFrame:
    """Adds `cancelled`, and leaves a time and a start only to lines that are done."""

    def stated(name: str) -> pl.Expr:
        midnight = pl.col(name).str.contains(TIME_OF_DAY) & ~pl.col("date").str.contains(UNSET).fill_null(True)
        return pl.when(midnight | ~pl.col(name).str.contains(UNSET)).then(name)

    # Odoo dates a line that is not done by when it is due. SAP's A is a cancelled task.
    cancelled = pl.col("state").str.contains(CANCELLED) | (pl.col("state") == "A")
    done = ~(cancelled | pl.col("state").str.contains(NOT_DONE)) & stated("time").is_not_null()
    return rows.with_columns(
        time=pl.when(done).then("time"),
        start=pl.when(done).then(stated("start")),
        created=pl.when(~done).then(stated("created")),
        due=stated("due"),
        cancelled=cancelled,
    )


def _with_times(rows: pl.DataFrame, table: Table, dates_suffice: bool) -> tuple[pl.DataFrame, list[Check]]:
    """Adds `ms`, `start_ms`, `created_ms` and `due_ms`. Also gives the checks that reject a row for the first two."""
    options, dates = table.options, rows["date"] if "date" in table.columns else None
    earliest_ms, latest_ms = to_ms(ALWAYS.start), to_ms(datetime.now(UTC) + MAX_CLOCK_LEAD)

    def clock_for(name: str) -> TimeParser:
        column = table.columns.get(name) or table.columns["job"]
        in_utc = table.dialect and table.dialect.utc
        return TimeParser(replace(column, unit="utc") if in_utc else column, options, table.numbers())

    rows, checks = rows.with_columns(with_dashes(pl.col("time", "start"))), []
    for name, result in ("time", "ms"), ("start", "start_ms"):
        clock = clock_for(name)
        times = clock.read(rows[name], dates)
        options = replace(options, date_order=clock.date_order)
        rows = rows.with_columns(times["ms"].alias(result), times["again_ms"].alias(f"{name}_again"))
        checks += [
            (
                pl.col(name).is_not_null() & pl.col(result).is_null(),
                f"the {name} is not one such as 2026-03-02 08:00:00",
            ),
            (
                _is_date(name) & ~pl.col("date_only") & (not dates_suffice),
                f"the {name} is a date without a time of day",
            ),
            (~pl.col(result).is_between(earliest_ms, latest_ms), f"the {name} is before 2001 or in the future"),
            (pl.col(f"{name}_again") > 0, f"the {name} occurs twice that night; export it with its UTC offset"),
        ]
    rows = rows.with_columns(date_only=pl.col("ms").is_not_null() & _tells_only_dates(rows, options.timezone))
    # These help to tell a stale list from new work, and to plan trips, which is worth no question and no rejected row.
    created_ms = due_ms = pl.lit(None, pl.Int64)
    with suppress(OpenChoice):
        created_ms = pl.lit(clock_for("created").read(rows["created"])["ms"])
    with suppress(OpenChoice):
        due_ms = pl.lit(clock_for("due").read(rows["due"], dates)["ms"])
    # What is due on a date has until its end.
    due_ms += pl.when(pl.col("due").str.contains(DATE_ALONE)).then(DAY_MS - 1000).otherwise(0)
    return rows.with_columns(
        created_ms=pl.when(created_ms.is_between(earliest_ms, latest_ms)).then(created_ms),
        due_ms=pl.when(due_ms.is_between(earliest_ms, to_ms(ALWAYS.end))).then(due_ms),
    ), checks


def _is_date(name: str) -> pl.Expr:
    return pl.col(name).str.contains(DATE_ALONE) & ~pl.col(name).str.contains(r"^[\d.,]{15,}$")


def _on_clocks_of(zone: str) -> pl.Expr:
    return pl.from_epoch("ms", "ms").dt.replace_time_zone("UTC").dt.convert_time_zone(zone)


def _is_midnight(zone: str) -> pl.Expr:
    return _on_clocks_of(zone).dt.time() == time()


def _tells_only_dates(rows: pl.DataFrame, zone: str) -> bool:
    """Spreadsheets and databases write a date as its midnight, so many jobs that all end then have no time either."""
    done = rows.filter(pl.col("ms").is_between(to_ms(ALWAYS.start), to_ms(ALWAYS.end)))
    at_midnight = _is_midnight(zone).all() | _is_midnight("UTC").all()
    return done.select(_is_date("time").all() | (at_midnight & (pl.col("job").n_unique() >= MANY_JOBS))).item()


def _at_noon(rows: pl.DataFrame, zone: str) -> pl.DataFrame:
    """So that every time of the same date is within half a day. Some systems' dates are read as UTC."""
    day = pl.when(_is_midnight("UTC")).then(_on_clocks_of("UTC").dt.date()).otherwise(_on_clocks_of(zone).dt.date())
    noon = day.dt.combine(time(12), "ms").dt.replace_time_zone(zone)
    return rows.with_columns(ms=noon.dt.epoch("ms"), start_ms=pl.lit(None, pl.Int64))


def _with_quantities(rows: pl.DataFrame, table: Table) -> pl.DataFrame:
    """A done line has the quantity that was moved, and an open one its target. Either serves if the other is empty."""
    chosen = table.options.columns
    if "quantity" not in chosen or "target" in chosen:
        is_open = pl.col("time").is_null()
        quantity = pl.when(is_open).then(pl.coalesce("target", "quantity")).otherwise(pl.coalesce("quantity", "target"))
        rows = rows.with_columns(quantity=quantity)
    rows = rows.with_columns(pl.col("quantity").str.replace(UNIT_AFTER, "$1"), stated=pl.col("quantity").is_not_null())
    size = pl.col("quantity").abs()
    rows = table.numbers().read(rows, "quantity").with_columns(pl.when(size <= MAX_QUANTITY).then(size))
    return rows.with_columns(odd_quantity=pl.col("stated") & pl.col("quantity").is_null())
