"""Lists of workers, with their teams, roles, employers and aliases."""

from dataclasses import dataclass
from datetime import datetime
from typing import IO

import polars as pl

from warehouse.periods import ALWAYS, from_ms, to_ms
from warehouse.readers.columns import TAG_SPELLINGS, Field
from warehouse.readers.options import ReadOptions
from warehouse.readers.staff.hours import DATE_ALONE
from warehouse.readers.staff.people import (
    ID_SPELLINGS,
    NAME_SPELLINGS,
    NO_SITE,
    PERSON_SPELLINGS,
    PLACE_FIELDS,
    SiteVocabulary,
    StaffTable,
)
from warehouse.readers.table import Table, invalid_name
from warehouse.readers.times import TimeParser

MAX_ROWS = 100_000
FIELDS = (
    Field("worker", f"{ID_SPELLINGS} {PERSON_SPELLINGS} id name {NAME_SPELLINGS}"),
    *PLACE_FIELDS,
    Field("badge", "badgeid badgeno badgenumber card cardnumber", required=False),
    Field("wms", "wmsuser wmsid wmslogin userid user login", required=False),
    Field("tag", TAG_SPELLINGS, required=False),
    Field("start", "since from startdate validfrom hiredate", required=False),
    Field("end", "until to enddate validto lefton leavingdate terminationdate", required=False),
)
TEXTS = ("worker", "name", "team", "role", "employer", "badge", "wms", "tag")


@dataclass(frozen=True)
class WorkerRow:
    worker: str
    name: str
    team: str
    role: str
    employer: str
    badge: str
    wms: str
    tag: str
    start: datetime
    end: datetime


def read_workers(
    file: IO[bytes], options: ReadOptions, site: SiteVocabulary = NO_SITE
) -> tuple[list[WorkerRow], Table]:
    table = StaffTable(file, FIELDS, options)
    rows = table.people(MAX_ROWS, TEXTS, site, one_row_each=True)
    rows = rows.with_columns(pl.lit(None, pl.String).alias(name) for name in ("start", "end") if name not in rows)
    clock = TimeParser(table.columns.get("start") or table.columns["worker"], options, table.numbers())
    times = clock.read(pl.concat([rows["start"], rows["end"]]))["ms"]
    start_ms, end_ms = times.head(len(rows)), times.tail(len(rows))
    next_day = (
        end_ms.cast(pl.Datetime("ms", "UTC")).dt.convert_time_zone(options.timezone).dt.offset_by("1d").dt.epoch("ms")
    )
    rows = rows.with_columns(
        start_ms=pl.when(pl.col("start").is_null()).then(to_ms(ALWAYS.start)).otherwise(start_ms),
        end_ms=pl.when(pl.col("end").is_null())
        .then(to_ms(ALWAYS.end))
        .when(pl.col("end").str.contains(DATE_ALONE))
        .then(next_day)
        .otherwise(end_ms),
    ).with_columns(pl.col("start_ms", "end_ms").clip(to_ms(ALWAYS.start), to_ms(ALWAYS.end)))

    def shared(alias: str) -> tuple[pl.Expr, str]:
        twice = pl.col("worker").n_unique().over(pl.col(alias).str.to_lowercase(), "start_ms") > 1
        return (
            pl.col(alias) != ""
        ) & twice, f"two workers have this {alias.replace('wms', 'WMS user')} from the same start"

    rows = table.rejections.remove(
        rows,
        (pl.col("worker") == "", "the worker is missing"),
        *map(invalid_name, TEXTS),
        (
            pl.col("start_ms").is_null() | pl.col("end_ms").is_null(),
            "the start or end is not a date such as 2026-03-02",
        ),
        (pl.col("end_ms") <= pl.col("start_ms"), "the end is before the start"),
        *map(shared, ("badge", "wms")),
    )
    if rows.is_empty():
        raise table.rejections.nothing_usable()
    values = rows.sort("start_ms", *TEXTS).select(*TEXTS, "start_ms", "end_ms").iter_rows()
    return [WorkerRow(*texts, from_ms(start), from_ms(end)) for *texts, start, end in values], table  # type: ignore[call-arg]
