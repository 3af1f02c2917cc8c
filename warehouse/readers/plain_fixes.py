"""A short cut for live fixes in Footwork's own form, as setting up a table takes longer than the rest of a request.

It takes only what is beyond doubt. Anything else, and every rejection, is left to the table's reader.
"""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from warehouse.periods import ALWAYS, MILLISECOND, to_ms
from warehouse.readers.options import ReadOptions
from warehouse.readers.sheets.records import Record
from warehouse.readers.table import MAX_NAME_CHARS, TOTAL
from warehouse.readers.units import MAX_SITE_WIDTH_M

MAX_RECORDS = 200  # more are read faster as a table
KEYS = {"tag", "floor", "time", "x", "y", "z"}
NAME = re.compile(rf"[\w.:-]{{1,{MAX_NAME_CHARS}}}", re.ASCII)
ISO_WITH_OFFSET = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,6})?(Z|[-+]\d\d:[0-5]\d)", re.ASCII)
MAX_LEAD = timedelta(hours=1)

Fix = tuple[str, str, int, int, int, int | None]  # tag, floor, t_ms, x_mm, y_mm and z_mm


def plain_fixes(records: Sequence[Record], options: ReadOptions, received_ms: int) -> list[Fix] | None:
    """None unless every record is plain, and the source has no options that could change them."""
    defaults = (ReadOptions(timezone=options.timezone, unit=unit) for unit in ("", "m"))
    if len(records) > MAX_RECORDS or options not in defaults:
        return None
    fixes = [fix for record in records if (fix := _fix(record, received_ms))]
    return fixes if len(fixes) == len(records) else None


def _fix(record: Record, received_ms: int) -> Fix | None:
    names = [record.get("tag"), *([record["floor"]] if "floor" in record else [])]
    metres = [record.get("x"), record.get("y"), *([record["z"]] if "z" in record else [])]
    if record.keys() - KEYS or not all(map(_is_name, names)) or not all(map(_is_near, metres)):
        return None
    t_ms = _ms(record.get("time"))
    if not to_ms(ALWAYS.start) <= t_ms <= received_ms + MAX_LEAD // MILLISECOND or record["x"] == record["y"] == 0:
        return None
    x_mm, y_mm = round(record["x"] * 1000), round(record["y"] * 1000)
    return (
        record["tag"],
        record.get("floor", ""),
        t_ms,
        x_mm,
        y_mm,
        round(record["z"] * 1000) if "z" in record else None,
    )


def _is_name(value: object) -> bool:
    return isinstance(value, str) and bool(NAME.fullmatch(value)) and not re.search(TOTAL, value)


def _is_near(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) <= MAX_SITE_WIDTH_M


def _ms(time: object) -> int:
    """From ISO 8601, or from seconds or milliseconds since 1970. Anything else gives 0."""
    if isinstance(time, int | float) and 0 < time < 1e14:
        return math.floor(time * (1e3 if time < 1e11 else 1.0) + 0.5)
    if isinstance(time, str) and ISO_WITH_OFFSET.fullmatch(time):
        with suppress(ValueError, OverflowError):
            return to_ms(datetime.fromisoformat(time) + MILLISECOND / 2)
    return 0
