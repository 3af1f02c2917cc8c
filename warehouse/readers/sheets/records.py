"""JSON and JSON Lines. Each object is a row, and its keys, joined by points where they nest, are the header."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any

import ijson
import polars as pl

from warehouse.readers.problems import BadFile, NothingUsable
from warehouse.readers.sheets.base import MAX_COLUMNS, HeaderCandidate, Sheet
from warehouse.readers.sheets.datastreams import snapshots
from warehouse.readers.sheets.text import Text

Record = dict[str, Any]

# A log of MQTT messages may have a time and a topic before each.
JSON_START = re.compile(r'\s*((\S+ ){0,2}(\[\s*)*\{\s*"|.*\n(\[\s*)*\{".*[}\]]\s*\n|\[\s*\]\s*$)')
LOG_LINE = re.compile(r"(?!\{|\[[\s\[{])(?:(\S+) )?([^\s\[{]\S*) ([\[{].*)", re.DOTALL)
LIST_KEYS = (
    "tags",
    "data",
    "results",
    "items",
    "records",
    "rows",
    "messages",
    "locations",
    "fixes",
    "positions",
    "value",
    "result",
)
RESPONSE_KEYS = ("result", "d")  # JSON-RPC and OData 2 may put an object around the list
ENVELOPE_KEYS = ("payload", "body")
WRAPPER_KEYS = {*LIST_KEYS, *ENVELOPE_KEYS, *RESPONSE_KEYS}
RECORD_KEYS = {"x", "position", "location", "datastreams"}
MAX_DEPTH = 32
MAX_RECORD_CHARS = 32 << 20
SAMPLE_RECORDS, BATCH_RECORDS = 5000, 20_000
FLAW = "\0"  # the key of what is wrong with a record
NOT_JSON = "it is not valid JSON"
TOO_DEEP = f"it is nested more than {MAX_DEPTH} deep"


class Records(Sheet):
    has_fixed_header = False

    def __init__(self, records: Callable[[], Iterator[Record]]) -> None:
        self.records = records

    def heads(self) -> list[HeaderCandidate]:
        sample = list(islice(self.records(), SAMPLE_RECORDS))
        keys = [key for key in dict.fromkeys(chain.from_iterable(sample)) if key != FLAW]
        if sample and not keys:
            raise NothingUsable(f"No record can be used. In the first, {sample[0].get(FLAW, 'there is nothing')}.")
        return [HeaderCandidate(0, [*map(_text, keys[:MAX_COLUMNS])])]

    def batches(self, head: HeaderCandidate, wanted: Sequence[int]) -> Iterator[pl.DataFrame]:
        records, keys = self.records(), {str(index): head.cells[index] for index in wanted} | {"flaw": FLAW}
        while batch := list(islice(records, BATCH_RECORDS)):
            columns = {
                name: [None if (value := record.get(key)) is None else _text(value) for record in batch]
                for name, key in keys.items()
            }
            yield pl.DataFrame(columns, dict.fromkeys(keys, pl.String), strict=False)


def _text(value: object) -> str:
    """The value as a string. JSON can escape half a surrogate pair, which is replaced."""
    return text if (text := str(value)).isascii() else text.encode(errors="replace").decode()


def records_of(text: Text) -> Iterator[Record]:
    with text.opened() as file:
        first, second, third = (file.readline(MAX_RECORD_CHARS) for _ in range(3))
    # A log may begin with a broken line. Within one document, two values would have a comma between them.
    may_open_a_document = first.lstrip().startswith(("[", "{"))
    by_line = _is_whole(first) or (_is_whole(second) and (not may_open_a_document or _is_whole(third)))
    with text.opened() as file:
        if by_line:
            while line := file.readline(MAX_RECORD_CHARS):
                yield from records_in(line, {}) if line.strip() else ()
        else:
            for value in _values(text, file):
                yield from _rows(value, {}, 0)


def _is_whole(line: str) -> bool:
    return bool(line.strip()) and next(records_in(line, {}), {}).get(FLAW) != NOT_JSON


def records_in(message: str | bytes, inherited: Record) -> Iterator[Record]:
    """Parses one line or message into records, each of which also has the keys of `inherited`."""
    if isinstance(message, str) and (logged := LOG_LINE.match(message)):
        message, inherited = logged[3], inherited | {"topic": logged[2]} | ({"tst": logged[1]} if logged[1] else {})
    try:
        value = json.loads(message)
    except RecursionError:
        return iter([{FLAW: TOO_DEEP}])
    except ValueError:
        return iter([{FLAW: NOT_JSON}])
    return _rows(value, inherited, 0)


def _values(text: Text, file: IO[str]) -> Iterator[Any]:
    """The items of one document's list, or documents that follow each other."""
    wrapped = re.match(r'\s*\{[^\[\]{}]*"(\w+)"\s*:\s*\[\s*\{', text.start)
    is_list = text.start.lstrip().startswith("[")
    prefix = f"{wrapped[1]}.item" if wrapped and wrapped[1] in LIST_KEYS else "item" if is_list else ""
    source = _LimitedReader(file)
    try:
        for value in ijson.items(source, prefix, multiple_values=True, use_float=True):
            source.unread = MAX_RECORD_CHARS
            yield value
    except (ijson.JSONError, SystemError, OverflowError) as error:
        reason = str(error).partition("\n")[0].removeprefix("b'")[:80].rstrip(".")
        raise BadFile(f"It is not valid JSON ({reason}). Export it again, whole.") from None


class _LimitedReader:
    """Bounds what the parser builds of one record."""

    def __init__(self, file: IO[str]) -> None:
        self._file, self.unread, self._open = file, MAX_RECORD_CHARS, 0

    def read(self, size: int) -> bytes:
        text = self._file.read(size)
        self.unread -= len(text)
        self._open += text.count("[") + text.count("{") - text.count("]") - text.count("}")
        if self.unread < 0 or self._open > 1000:
            raise BadFile(f"A record is over {MAX_RECORD_CHARS >> 20} MB, or {TOO_DEEP}. Save it as JSON Lines.")
        # Python writes a bare NaN, which is no JSON.
        return re.sub(r"(?<=[:,\[ ])NaN(?=\s*[,\]}])", "null", text + self._rest_of_word(text)).encode()

    def _rest_of_word(self, text: str) -> str:
        return self._file.read(4) if "N" in text[-3:] else ""


def _rows(value: Any, inherited: Record, depth: int) -> Iterator[Record]:
    if depth > MAX_DEPTH:
        yield {FLAW: TOO_DEEP}
    elif isinstance(value, list):
        for item in value:
            yield from _rows(item, inherited, depth + 1)
    elif not isinstance(value, dict):
        yield {FLAW: "it is no JSON object"}
    elif inner := next((key for key in value if key in WRAPPER_KEYS and _holds_rows(value, key)), None):
        plain = {key: each for key, each in value.items() if not isinstance(each, dict | list)}
        inherited = inherited | {key: each for key, each in plain.items() if key not in (inner, FLAW)}
        yield from (
            records_in(value[inner], inherited)
            if isinstance(value[inner], str)
            else _rows(value[inner], inherited, depth + 1)
        )
    elif type(value.get("datastreams")) is list:
        yield from (_flatten(snapshot, dict(inherited), "", depth) for snapshot in snapshots(value))
    else:
        yield _flatten(value, dict(inherited), "", depth)


def _holds_rows(parent: Record, key: str) -> bool:
    value = parent[key]
    if key in ENVELOPE_KEYS:
        return isinstance(value, dict | list) or (isinstance(value, str) and value.startswith(("{", "[")))
    if key in RESPONSE_KEYS and isinstance(value, dict):
        return any(_holds_rows(value, inner) for inner in ("records", "results") if inner in value)
    if value == []:  # an empty answer, unless it is a record's own list, such as its "tags"
        return RECORD_KEYS.isdisjoint(parent)
    return isinstance(value, list) and isinstance(value[0], dict)


def _flatten(value: Record, row: Record, prefix: str, depth: int) -> Record:
    """Flattens nested keys. A list of objects is keyed by their ids, and a link like [8, "Shelf 1"] is its name."""
    if depth > MAX_DEPTH:
        return row | {FLAW: TOO_DEEP}
    for key, each in value.items():
        if type(each) is list and each and type(each[0]) in (dict, list):
            each = {item["id"]: item for item in each if type(item) is dict and type(item.get("id")) is str}
        elif type(each) is list and len(each) == 2 and type(each[0]) is int and type(each[1]) is str:
            row[f"{prefix}{key}.0"], each = each
        if type(each) is dict:
            row = _flatten(each, row, f"{prefix}{key}.", depth + 1)
        elif key != FLAW:
            row[prefix + key] = each
    return row
