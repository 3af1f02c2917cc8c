"""Small batches of fixes as they happen: a request's body, or some MQTT messages.

A row that cannot be read is rejected by itself, whatever is wrong with it.
"""

import io
import logging
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import polars as pl

from warehouse.readers.columns import Field
from warehouse.readers.containers import members_of
from warehouse.readers.fixes import AMBIGUOUS_TAGS, FIELDS, TAG, TIME, FixParser
from warehouse.readers.frames import in_floor_mm
from warehouse.readers.live_forms import ShapeMatcher, table_of, written_alike
from warehouse.readers.options import ReadOptions
from warehouse.readers.plain_fixes import plain_fixes
from warehouse.readers.problems import (
    EXAMPLE_ROWS,
    BadFile,
    NoHeader,
    NothingUsable,
    OpenChoice,
    Rejection,
    Rejections,
)
from warehouse.readers.sheets import sheet_of
from warehouse.readers.sheets.records import FLAW, Record, Records, records_in
from warehouse.readers.table import Table
from warehouse.readers.units import MAX_SITE_WIDTH_M
from warehouse.readers.vendors import VENDORS

logger = logging.getLogger(__name__)

SCHEMA = pl.Schema({"tag": pl.String, "floor": pl.String} | dict.fromkeys(("t_ms", "x_mm", "y_mm", "z_mm"), pl.Int64))
LIVE_FIELDS = (replace(TIME, required=False), *FIELDS[1:])
# A message's topic is a surer tag than a key such as `name`.
UNAMBIGUOUS_TAG = replace(TAG, spellings=TAG.spellings.replace(AMBIGUOUS_TAGS, ""))
MESSAGE_FIELDS = (*(UNAMBIGUOUS_TAG if field is TAG else field for field in LIVE_FIELDS), Field("topic"))
MAX_ROWS, MAX_BYTES = 500_000, 16 << 20  # of one body or message
MIN_INTERVAL_MS = 40  # faster than any tag, so a backlog that a broker hands over at once
MAX_SPLITS = 64  # in search of the rows that fail, lest a feed whose rows all fail be read row by row
UNREADABLE = "it cannot be read as a fix"
READING_ERRORS = (Exception, pl.exceptions.PanicException)


@dataclass(frozen=True)
class Batch:
    """`fixes` has SCHEMA. `problem` says why rows were rejected, and is empty if none was.

    With `needs_option`, it is a question that one of the source's options answers.
    """

    fixes: pl.DataFrame
    rejections: list[Rejection]
    wrong_clocks: dict[str, int]
    problem: str
    needs_option: bool


@dataclass(frozen=True)
class Message:
    topic: str
    payload: bytes
    received_ms: int
    repeated: bool  # retained, or delivered again


def read_body(body: bytes, options: ReadOptions, received_ms: int) -> Batch:
    """Reads a request's body. Raises BadFile only if it gives no fix at all."""
    records = _records_of_body(body)
    if records and (fixes := plain_fixes(records, options, received_ms)):
        return Batch(pl.DataFrame(fixes, SCHEMA, orient="row"), [], {}, "", needs_option=False)
    reader = _BatchReader(LIVE_FIELDS, options, received_ms)
    arrival = {"message": 0, "received": received_ms, "repeated": False}
    if records is None:
        table = Table(io.BytesIO(body), LIVE_FIELDS, options, dialects=VENDORS)
        reader.add_rows(table, table.whole(MAX_ROWS).with_columns(**arrival))
    elif not records:
        raise NothingUsable("There are no records. Send at least one fix.")
    elif len(records) > MAX_ROWS:
        raise BadFile(f"There are more than {MAX_ROWS:,} rows. Split the batch.")
    else:
        reader.add_records(records, pl.select(row=pl.int_range(1, len(records) + 1)).with_columns(**arrival))
    batch = reader.batch()
    if batch.fixes.is_empty() and reader.refusal:
        raise reader.refusal
    return batch


def read_messages(messages: Iterable[Message], options: ReadOptions, received_ms: int) -> Batch:
    """Reads MQTT messages. Never raises, whatever their payloads are."""
    records, arrivals = [], []
    for number, message in enumerate(messages):
        own = _records_of(message)
        records += own
        arrivals += [(number, message.received_ms, message.repeated)] * len(own)
    reader = _BatchReader(MESSAGE_FIELDS, _with_topic(options), received_ms)
    schema = {"message": pl.Int64, "received": pl.Int64, "repeated": pl.Boolean}
    reader.add_records(records, pl.DataFrame(arrivals, schema, orient="row").with_row_index("row", 1))
    return reader.batch()


def message_shapes(options: ReadOptions) -> ShapeMatcher:
    return ShapeMatcher(MESSAGE_FIELDS, _with_topic(options))


def has_time(message: Message, shapes: ShapeMatcher) -> bool:
    """Whether it may hold a fix with a time of its own, and so would be of use if it came again."""
    return any(shapes.of(record).has_time for record in _records_of(message))


def merged(rejections: Iterable[Rejection]) -> list[Rejection]:
    """One entry for each reason, the commonest first."""
    by_reason: dict[str, Rejection] = {}
    for each in rejections:
        entry = by_reason.setdefault(each["reason"], {"reason": each["reason"], "count": 0, "rows": []})
        entry["count"] += each["count"]
        entry["rows"] = sorted([*entry["rows"], *each["rows"]])[:EXAMPLE_ROWS]
    return sorted(by_reason.values(), key=lambda entry: -entry["count"])


def _records_of_body(body: bytes) -> list[Record] | None:
    """None unless it is JSON. One whole document is read as a message is, which no single value can spoil."""
    if body.lstrip().startswith((b"[", b"{")):
        records = list(islice(records_in(body, {}), MAX_ROWS + 1))
        if not all(FLAW in record for record in records):
            return records
    parts = members_of(io.BytesIO(body), "")
    # An archive's members are left to Table, since their names may be their tags.
    sheet = sheet_of(parts[0]) if [part.name for part in parts] == [""] else None
    return list(islice(sheet.records(), MAX_ROWS + 1)) if isinstance(sheet, Records) else None


def _with_topic(options: ReadOptions) -> ReadOptions:
    """The topic is read from the very key that `_records_of` sets, and never from a payload's “Topic”."""
    return replace(options, columns={**options.columns, "topic": "topic"})


def _records_of(message: Message) -> list[Record]:
    """A payload's own `topic` counts only in a bridge's envelope, which has the original message as `payload`."""
    if len(message.payload) > MAX_BYTES:
        return [{FLAW: f"it is over {MAX_BYTES >> 20} MB"}]
    try:
        records = list(records_in(message.payload, {}))
    except Exception:
        logger.exception("A message could not be read")
        return [{FLAW: UNREADABLE}]
    for record in records:
        if not (record.get("topic") and b'"payload"' in message.payload):
            record["topic"] = message.topic
    return records


class _BatchReader:
    """Collects one batch. Rows carry their number, and `message`, `received` and `repeated` from their arrival."""

    def __init__(self, fields: Sequence[Field], options: ReadOptions, received_ms: int) -> None:
        self._fields, self._options, self._received_ms = fields, options, received_ms
        self._fixes = [pl.DataFrame(schema={**SCHEMA, "row": pl.Int64, "untimed": pl.Boolean})]
        self._rejections: list[Rejection] = []
        self._wrong_clocks = Counter[str]()
        self.refusal: BadFile | None = None

    def add_records(self, records: Sequence[Record], arrivals: pl.DataFrame) -> None:
        for indices in ShapeMatcher(self._fields, self._options).sort(records):
            group, arrival_rows = [records[index] for index in indices], arrivals[indices]
            if FLAW in group[0]:
                self._reject(arrival_rows, flaw := str(group[0][FLAW]))
                self.refusal = self.refusal or NothingUsable(
                    f"No record can be used. In record {indices[0] + 1}, {flaw}."
                )
                continue
            try:
                table = table_of(group, self._fields, self._options)
                cells = pl.concat(table.batches())
            except READING_ERRORS as error:
                self._refuse(arrival_rows, error)
                continue
            # The table numbers only this group, and leaves out records in which every field is empty.
            rows = cells.drop("row").hstack(arrival_rows[cells["row"] - 1])
            if len(rows) < len(arrival_rows):
                self._reject(arrival_rows.join(rows, "row", how="anti"), "x or y is missing or not a number")
            table.rejections = Rejections()
            self.add_rows(table, rows)

    def add_rows(self, table: Table, rows: pl.DataFrame) -> None:
        self._rejections += table.rejections.reasons
        if "topic" in rows and "tag" not in rows and not table.dialect:
            rows = rows.with_columns(tag="topic")
        for alike in written_alike(table, rows):
            self._read_around_failures(table, alike)

    def batch(self) -> Batch:
        fixes, late = pl.concat(self._fixes).sort("row"), Rejections()
        if fixes["untimed"].any():
            backlog = pl.col("untimed") & (pl.col("t_ms").diff().over("tag", "untimed") < MIN_INTERVAL_MS)
            fixes = late.remove(fixes, (backlog, "it has no time, and came together with another of its tag"))
        rejections, problem = merged([*self._rejections, *late.reasons]), ""
        needs_option = isinstance(self.refusal, OpenChoice)
        if needs_option or (self.refusal and fixes.is_empty()):
            problem = str(self.refusal)
        elif rejections:
            problem = f"{rejections[0]['reason'][0].upper()}{rejections[0]['reason'][1:]}."
        return Batch(fixes.select(SCHEMA.names()), rejections, self._wrong_clocks, problem, needs_option)

    def _read_around_failures(self, table: Table, rows: pl.DataFrame) -> None:
        """Bisects rows that fail together, so that only those at fault are rejected."""
        waiting, splits = deque([rows]), 0
        while waiting:
            rows = waiting.popleft()
            try:
                self._read(table, rows)
            except READING_ERRORS as error:
                if len(rows) == 1 or splits == MAX_SPLITS:
                    self._refuse(rows, error)
                else:
                    splits += 1
                    waiting += [rows[: len(rows) // 2], rows[len(rows) // 2 :]]

    def _read(self, table: Table, given: pl.DataFrame) -> None:
        """Parses the rows and adds their fixes. Adds nothing if it raises."""
        table.rejections, t_ms, again_ms = Rejections(), pl.col("t_ms"), pl.col("again_ms")
        parser = FixParser(table)
        rows = parser.parse(given).join(given.select("row", "message", "repeated"), "row")
        rows = table.rejections.remove(
            rows,
            ((pl.col("x") == 0) & (pl.col("y") == 0), "the position is 0, 0, which means no fix"),
            (pl.col("untimed") & pl.col("repeated"), "it has no time, and was retained or sent again"),
        )
        # Of a local time that occurs twice, the one that is nearer to now.
        rows = rows.with_columns(
            t_ms=pl.when(t_ms + again_ms // 2 < self._received_ms).then(t_ms + again_ms).otherwise(t_ms)
        )
        far = rows.clear()
        if not parser.unit:
            # If most of a tag's positions in a message, or nearly all in it, cannot be metres, the rest are not either.
            is_far = pl.max_horizontal(pl.col("x", "y").abs()) > MAX_SITE_WIDTH_M
            is_far |= (is_far.mean().over("message", "tag") > 0.5) | (is_far.mean().over("message") > 0.9)
            far, rows = rows.filter(is_far), rows.filter(~is_far)
            if table.options.origin:
                rows = rows.with_columns(degrees=True)
        fixes = in_floor_mm(rows, parser.unit or "m", table.options)
        self._fixes.append(fixes.select(self._fixes[0].columns).cast(self._fixes[0].schema))
        self._rejections += table.rejections.reasons
        self._wrong_clocks.update(parser.wrong_clocks)
        if len(far):
            out_m = far.select(pl.max_horizontal(pl.col("x", "y").abs()).median()).item()
            text = f"Read as metres, positions lie {out_m:,.0f} m out. Choose the source's unit under Data, Sources."
            self._refuse(far, OpenChoice(text, option="unit"))

    def _refuse(self, rows: pl.DataFrame, error: BaseException) -> None:
        """Rejects rows under a reason that quotes none of them, so that a day has few reasons."""
        if not isinstance(error, BadFile):
            if not self.refusal:
                logger.error("Live rows could not be read", exc_info=error)
            error = BadFile(f"Unexpected {type(error).__name__}. The server's log has the details.")
        if isinstance(error, NoHeader):
            self._reject(rows, f"it has no {error.option.removeprefix('columns.')}")
        elif error.option:
            self._reject(rows, f"it is unclear without the source's option “{error.option}”")
        else:
            self._reject(rows, UNREADABLE)
        if not isinstance(self.refusal, OpenChoice):  # which the user can mend
            self.refusal = error

    def _reject(self, rows: pl.DataFrame, reason: str) -> None:
        self._rejections.append(
            {"reason": reason, "count": len(rows), "rows": rows["row"].head(EXAMPLE_ROWS).to_list()}
        )
