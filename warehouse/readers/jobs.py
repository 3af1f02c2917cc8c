"""Job lines, from plain CSV and from the exports of SAP EWM, Dynamics 365 and Odoo."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from typing import IO

import polars as pl

from warehouse.periods import ALWAYS, to_ms
from warehouse.readers.columns import DATE, Field
from warehouse.readers.fixes import MAX_CLOCK_LEAD
from warehouse.readers.options import ReadOptions
from warehouse.readers.problems import OpenChoice
from warehouse.readers.spans import DATE_ALONE
from warehouse.readers.table import Table, tidy_names, unfit_name
from warehouse.readers.times import TIME_OF_DAY, Clock

MAX_ROWS, MAX_LINES = 2_000_000, 5000


def _optional(name: str, spellings: str) -> Field:
    return Field(name, spellings, required=False)


JOB = Field(
    "job",
    "jobid jobno jobnumber warehouseorder workid reference picklist picklistid picklistno pickingid transfer "
    "order orderid orderno ordernumber warehousetask task taskid",
)
LOCATION = _optional(
    "location",
    "sourcestoragebin sourcebin wmslocationid locationid locationcode storagebin storagelocation bin bincode binid "
    "binlocation slot sourcelocation fromlocation from",
)
FIELDS = (
    JOB,
    LOCATION,
    _optional("destination", "destinationstoragebin destinationbin locationdestid destinationlocation tolocation to"),
    _optional(
        "worker",
        "confirmedbyuser confirmedby workerid userid workuserid wmsuser user username picker operator employee "
        "employeeid responsible pickingiduserid doneby",
    ),
    _optional(
        "time",
        "whsetaskconfutcdatetime workclosedutcdatetime confirmedat confirmationtime confirmed pickedat picktime "
        "completedat completed timestamp datetime datedone end endtime",
    ),
    _optional("start", "workinprocessutcdatetime starttime startedat started"),
    DATE,
    _optional("type", "jobtype worktranstype workordertype worktype warehouseprocesstype operationtype pickingtypeid"),
    _optional("quantity", "qty qtydone qtywork actualquantityinbaseunit targetquantityinbaseunit quantitydone units"),
    _optional("line", "lineid warehousetask linenumber linenum lineno"),
    _optional("state", "warehousetaskstatus workstatus status"),
)
TEXTS = ("job", "location", "destination", "worker", "type", "line", "state")
UNSET = r"^([0.,:/ -]+|(1900.0?1.0?1|0?1.0?1.1900)\b.*|(?i:null|n/a|none|false))$"
NOT_DONE = (
    r"(?i)^(open|new|draft|waiting|assigned|available|ready|partially.available|released|planned|in ?pro[cg]r?ess)"
)
TIMELIKE = r"(?i)^(?!.*(due|creat|plan|sched|releas|deliver|ship|cut))(?=.*(time|date|zeit|datum|when))"
UNIT_AFTER = r"(\d) ?\p{L}+\.?$"  # as in 3 EA
CANCELLED = r"(?i)^(cancel|skipped|storn)"


def read_jobs(file: IO[bytes], options: ReadOptions) -> tuple[pl.DataFrame, Table]:
    """TEXTS, `quantity`, `odd_quantity`, `start_ms` and `ms`. A line without `ms` is still open."""
    table = Table(file, FIELDS, options)
    rows, numbers = table.whole(MAX_ROWS), table.numbers()
    if "time" not in rows and "date" in rows:  # Odoo's one column
        rows, table.columns["time"] = rows.rename({"date": "time"}), table.columns.pop("date")
    dated = [header for header in table.unused_headers if re.search(TIMELIKE, header)]
    if "time" not in rows and "time" not in options.columns and dated:
        raise OpenChoice(
            f"Is “{dated[0]}” the time of confirmation? Say which column is, or that none is and all are open.",
            option="columns.time",
        )
    rows = rows.with_columns(pl.lit(None, pl.String).alias(field.name) for field in FIELDS if field.name not in rows)
    rows = rows.with_columns(pl.col("worker").fill_null(options.worker))
    rows = rows.with_columns(name.fill_null("") for name in tidy_names(*TEXTS))
    rows = rows.with_columns(pl.when(~pl.col(name).str.contains(UNSET)).then(name) for name in ("time", "start"))
    # Odoo dates a line that is not done by when it is due. SAP's A is a cancelled task.
    cancelled = pl.col("state").str.contains(CANCELLED) | (pl.col("state") == "A")
    rows = rows.with_columns(time=pl.when(~(cancelled | pl.col("state").str.contains(NOT_DONE))).then("time"))
    rows = rows.with_columns(start=pl.when(pl.col("time").is_not_null()).then("start"), cancelled=cancelled)

    dates = rows["date"] if "date" in table.columns else None
    checks = []
    for name, result in ("time", "ms"), ("start", "start_ms"):
        clock = Clock(table.columns.get(name) or table.columns["job"], options, table.numbers())
        times = clock.read(rows[name], dates)
        options = replace(options, date_order=clock.date_order)
        rows = rows.with_columns(times["ms"].alias(result), times["again_ms"].alias(f"{name}_again"))
        given, latest_ms = pl.col(name).is_not_null(), to_ms(datetime.now(UTC) + MAX_CLOCK_LEAD)
        undated = pl.col(name).str.contains(TIME_OF_DAY) & pl.col("date").is_null()
        checks += [
            (given & (undated | pl.col(result).is_null()), f"the {name} is not one such as 2026-03-02 08:00:00"),
            (
                pl.col(name).str.contains(DATE_ALONE) & ~pl.col(name).str.contains(r"^[\d.,]{15,}$"),
                f"the {name} is a date without a time of day",
            ),
            (~pl.col(result).is_between(to_ms(ALWAYS.start), latest_ms), f"the {name} is before 2001 or in the future"),
            (pl.col(f"{name}_again") > 0, f"the {name} occurs twice that night; export it with its UTC offset"),
        ]
    rows = rows.with_columns(pl.col("quantity").str.replace(UNIT_AFTER, "$1"), stated=pl.col("quantity").is_not_null())
    rows = table.rejections.remove(
        numbers.read(rows, "quantity").with_columns(odd_quantity=pl.col("stated") & pl.col("quantity").is_null()),
        (pl.col("job") == "", "the job is missing"),
        *map(unfit_name, TEXTS),
        *checks,
        (pl.len().over("job") > MAX_LINES, f"the job has over {MAX_LINES:,} lines"),
    )
    if rows.is_empty():
        raise table.rejections.nothing_usable()
    # A start on the evening before a confirmation after midnight, where one date serves both.
    before = pl.col("start").str.contains(TIME_OF_DAY) & (pl.col("start_ms") > pl.col("ms"))
    rows = rows.with_columns(pl.col("start_ms") - before.fill_null(False) * 86_400_000)
    return rows.with_columns(
        pl.when(pl.col("start_ms") <= pl.col("ms")).then("start_ms"), pl.col("quantity").fill_null(0).abs().clip(0, 1e9)
    ), table
