"""Small batches of fixes as they happen: a request's body, or some MQTT messages."""

import io
from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import polars as pl

from warehouse.readers.columns import Field
from warehouse.readers.fixes import FIELDS, TIME, FixParser
from warehouse.readers.frames import in_floor_mm
from warehouse.readers.options import ReadOptions
from warehouse.readers.problems import OpenChoice, Rejections
from warehouse.readers.sheets.records import Records, records_in
from warehouse.readers.table import Table
from warehouse.readers.units import MAX_SITE_WIDTH_M
from warehouse.readers.vendors import VENDORS

COLUMNS = ("tag", "floor", "t_ms", "x_mm", "y_mm", "z_mm")
LIVE_FIELDS = (replace(TIME, required=False), *FIELDS[1:])
MAX_ROWS = 500_000
MIN_INTERVAL_MS = 40  # faster than any tag, so a backlog that a broker hands over at once


@dataclass(frozen=True)
class Batch:
    """`fixes` has COLUMNS."""

    fixes: pl.DataFrame
    rejections: Rejections
    wrong_clocks: dict[str, int]


@dataclass(frozen=True)
class Message:
    topic: str
    payload: bytes
    received_ms: int
    repeated: bool  # retained, or delivered again


def read_body(body: bytes, options: ReadOptions, received_ms: int) -> Batch:
    table = Table(io.BytesIO(body), LIVE_FIELDS, options, dialects=VENDORS)
    return _read(
        table, table.whole(MAX_ROWS).with_columns(received=pl.lit(str(received_ms)), repeated=None), received_ms
    )


def by_form(messages: Iterable[Message]) -> list[list[Message]]:
    """One listener may hear several systems, and a table has one form."""
    groups = defaultdict(list)
    for each in messages:
        groups[_form(tuple(next(records_in(each.payload, {}), {})))].append(each)
    return list(groups.values())


@lru_cache(256)
def _form(keys: tuple[str, ...]) -> Hashable:
    return next((each for each in VENDORS if each.fits(keys)), frozenset(keys))


def read_messages(messages: Iterable[Message], options: ReadOptions, received_ms: int) -> Batch:
    records: list[dict[str, Any]] = [
        record
        for each in messages
        for record in records_in(
            each.payload, {"topic": each.topic, "received": each.received_ms, "repeated": each.repeated or None}
        )
    ]
    fields = (*LIVE_FIELDS, Field("received"), Field("repeated"), Field("topic"))
    table = Table(Records(lambda: iter(records)), fields, options, dialects=VENDORS)
    rows = table.whole(MAX_ROWS)
    if "tag" not in rows and not table.dialect:
        rows = rows.with_columns(tag="topic")
    return _read(table, rows, received_ms)


def _read(table: Table, rows: pl.DataFrame, received_ms: int) -> Batch:
    parser, repeated = FixParser(table), rows.filter(pl.col("repeated").is_not_null())["row"]
    rows, t_ms = parser.parse(rows), pl.col("t_ms")
    rows = table.rejections.remove(
        rows,
        ((pl.col("x") == 0) & (pl.col("y") == 0), "the position is 0, 0, which means no fix"),
        (pl.col("untimed") & pl.col("row").is_in(repeated.implode()), "it has no time, and was retained or sent again"),
    )
    if rows["untimed"].any():
        backlog = pl.col("untimed") & (t_ms.diff().over("tag") < MIN_INTERVAL_MS)
        rows = table.rejections.remove(rows, (backlog, "it has no time, and came together with another of its tag"))
    # Of a local time that occurs twice, the one that is nearer to now.
    rows = rows.with_columns(t_ms + pl.col("again_ms") * (t_ms + pl.col("again_ms") // 2 < received_ms))
    usual = rows.select(pl.max_horizontal(pl.col("x", "y").abs()).median()).item() or 0
    if not parser.unit and usual > MAX_SITE_WIDTH_M:
        raise OpenChoice(
            f"Read as metres, the positions lie {usual:,.0f} m out. Choose the source's unit under Data, Sources."
        )
    if not parser.unit and table.options.origin:
        rows = rows.with_columns(degrees=True)
    return Batch(
        in_floor_mm(rows, parser.unit or "m", table.options).select(COLUMNS), table.rejections, parser.wrong_clocks
    )
