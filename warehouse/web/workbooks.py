"""Rows as a workbook that is sent while it is written.

XlsxWriter yields nothing until it is closed. So it makes the workbook with only headers, and the rows go into that.
"""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import chain, islice
from math import isfinite
from numbers import Real
from typing import Any
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

MAX_ROWS, MAX_CHARS, MAX_TITLE_CHARS = 1_048_575, 32_767, 31  # Excel's, below a header
BATCH_ROWS = 500
DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)
DATE_STYLE, TIME_STYLE = 2, 3  # after the default and the header's
# ECMA-376, ST_Xstring: what XML cannot hold is written as _xHHHH_, and so is the first _ of text that looks like that.
UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


class _StreamBuffer(io.RawIOBase):
    """It cannot seek, so a zip file never goes back to what it has written."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: Any) -> int:
        self._parts.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        parts, self._parts = self._parts, []
        return b"".join(parts)


def workbook_parts(title: str, names: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """Times are the site's, since a workbook has no zones. Rows beyond a sheet's last go on in the next."""
    from xlsxwriter.utility import xl_col_to_name

    letters, rest, counts = [xl_col_to_name(index) for index in range(len(names))], iter(rows), list[int]()
    with ZipFile(buffer := _StreamBuffer(), "w", ZIP_DEFLATED, compresslevel=1) as book:
        while (first := list(islice(rest, 1))) or not counts:
            counts.append(0)
            member, own = f"xl/worksheets/sheet{len(counts)}.xml", enumerate(islice(chain(first, rest), MAX_ROWS), 2)
            with book.open(member, "w") as sheet:
                start = _headers_only(title, names, counts).read(member).partition(b'<row r="2"')[0]
                sheet.write(re.sub(rb"<dimension [^>]*>", b"", start))
                while batch := [_row(number, letters, cells) for number, cells in islice(own, BATCH_ROWS)]:
                    sheet.write("".join(batch).encode())
                    counts[-1] += len(batch)
                    yield buffer.drain()
                sheet.write(b"".join(_headers_only(title, names, counts).read(member).partition(b"</sheetData>")[1:]))
        whole = _headers_only(title, names, counts)
        for member in [each for each in whole.namelist() if each not in book.namelist()]:
            book.writestr(member, whole.read(member))
    yield buffer.drain()


def _headers_only(title: str, names: Sequence[str], counts: list[int]) -> ZipFile:
    """With a sheet for each count of rows. Its second row is only there so that the styles of dates are kept."""
    from xlsxwriter import Workbook

    with Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        styles = [book.add_format({"num_format": each}) for each in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm")]
        for number, count in enumerate(counts, 1):
            sheet = book.add_worksheet(
                title[:MAX_TITLE_CHARS] if number == 1 else f"{title[: MAX_TITLE_CHARS - 4]} {number}"
            )
            sheet.set_column(0, len(names) - 1, 17)
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, count, len(names) - 1)
            for column, name in enumerate(names):
                sheet.write_string(0, column, name, bold)
            for column, style in enumerate(styles):
                sheet.write_blank(1, column, None, style)
    return ZipFile(file)


def _row(number: int, letters: list[str], cells: Sequence[object]) -> str:
    filled = (
        f'<c r="{letter}{number}"{rest}</c>'
        for letter, cell in zip(letters, cells, strict=True)
        if (rest := _cell(cell))
    )
    return f'<row r="{number}">{"".join(filled)}</row>'


def _cell(value: object) -> str:
    if value is None or value == "":
        return ""
    if isinstance(value, bool):
        return f' t="b"><v>{value:d}</v>'
    if isinstance(value, (float, int, Real)):
        return f"><v>{value}</v>" if isfinite(value) else ""
    if isinstance(value, datetime):
        return f' s="{TIME_STYLE}"><v>{(value.replace(tzinfo=UTC) - DAY_ZERO) / timedelta(days=1)}</v>'
    if isinstance(value, date):
        return f' s="{DATE_STYLE}"><v>{(value - DAY_ZERO.date()).days}</v>'
    text = UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(value)[:MAX_CHARS])
    return f' t="inlineStr"><is><t xml:space="preserve">{escape(text)}</t></is>'
