"""Rows as CSV and xlsx, in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import date

from django.http import HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

from warehouse.sites.models import Site
from warehouse.web.workbooks import workbook_parts

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
NUMBER = re.compile(r"[-+][\d.,]+([eE][-+]?\d+)?")
CSV_PART_CHARS = 1 << 16
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


def csv_parts(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, numbers_as_text: bool = False
) -> Iterator[bytes]:
    """UTF-8 with a byte order mark, without which Excel garbles accents."""

    def text(cell: object) -> object:
        if (
            isinstance(cell, str)
            and cell.startswith(FORMULA_STARTS)
            and not (numbers_as_text and NUMBER.fullmatch(cell))
        ):
            return f"'{cell}"  # or a spreadsheet would run it
        return cell.isoformat() if isinstance(cell, date) else cell

    buffer = io.StringIO()
    buffer.write("\N{ZERO WIDTH NO-BREAK SPACE}")
    writer = csv.writer(buffer)
    writer.writerow(map(text, header))
    for cells in rows:
        writer.writerow([text(cell) if isinstance(cell, (str, date)) else cell for cell in cells])
        if buffer.tell() > CSV_PART_CHARS:
            yield buffer.getvalue().encode()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue().encode()


def download(
    name: str, form: str, title: str, header: Sequence[str], rows: Iterable[Sequence[object]]
) -> HttpResponseBase:
    headers = {"Content-Disposition": str(content_disposition_header(True, f"{name}.{form}"))}
    if form == "csv":
        return StreamingHttpResponse(csv_parts(header, rows), "text/csv; charset=utf-8", headers=headers)
    return StreamingHttpResponse(workbook_parts(title, header, rows), XLSX, headers=headers)


def title_for(site: Site, title: str) -> str:
    return f"Simulated {title.lower()}" if site.simulated else title
