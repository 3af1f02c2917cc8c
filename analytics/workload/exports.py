"""A report as flat tables: CSV, xlsx, and one for a terminal."""

import csv
import io
from collections.abc import Iterator
from datetime import date, datetime
from typing import Any

from analytics.workload.models import TIMED
from analytics.workload.report import Report, Row, State
from warehouse.sites.models import Site
from warehouse.units import distance_text

KEYS = {
    "shift": ["worker", "worker_name", "team", "date", "start", "end", "shift", "state"],
    "worker": ["worker", "worker_name"],
    "team": ["team"],
    "day": ["date"],
    "week": ["week"],
}
OF_SHIFT = ["reliable", "noise_m", "rate_hz", "stale", "basis", "source", "model", "id"]
OF_GROUP = ["mean_distance_m", "workers", "shifts", *(f"shifts_{state}" for state in State), "shifts_unreliable"]
TAG_STATUSES = 7  # the others come last, since programs read columns by their place
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
CSV_PART_CHARS = 1 << 16


def columns(report: Report) -> list[str]:
    miles = ["distance_mi"] if report.site.units == Site.Units.MILES else []
    figures = ["distance_m", *miles, "distance_low_m", "distance_high_m", "at_least", "ridden_m", "coverage"]
    rest = OF_SHIFT if report.group_by == "shift" else OF_GROUP
    seconds = [f"{key}_s" for key in TIMED]
    phones = ["by_phone_m", "phone_model" if report.group_by == "shift" else "source"]
    return [*KEYS[report.group_by], *figures, *seconds[:TAG_STATUSES], *rest, *seconds[TAG_STATUSES:], *phones]


def _cells(report: Report) -> Iterator[list[Any]]:
    names = columns(report)
    for row in report:
        if seconds := row["status_seconds"]:
            row |= {f"{key}_s": seconds.get(key, 0.0) for key in TIMED}
        yield [row.get(name) for name in names]


def as_csv(report: Report) -> Iterator[bytes]:
    """UTF-8 with a byte order mark, without which Excel garbles accents."""

    def text(cell: Any) -> Any:
        if isinstance(cell, str) and cell.startswith(FORMULA_STARTS):
            return f"'{cell}"  # or a spreadsheet would run it
        return cell.isoformat() if isinstance(cell, date) else cell

    buffer = io.StringIO()
    buffer.write("\N{ZERO WIDTH NO-BREAK SPACE}")
    writer = csv.writer(buffer)
    writer.writerow(columns(report))
    for cells in _cells(report):
        writer.writerow(map(text, cells))
        if buffer.tell() > CSV_PART_CHARS:
            yield buffer.getvalue().encode()
            buffer.seek(0)
            buffer.truncate()
    yield buffer.getvalue().encode()


def as_xlsx(report: Report) -> bytes:
    """Times are the site's, since a workbook has no zones."""
    from xlsxwriter import Workbook

    names, file = columns(report), io.BytesIO()
    with Workbook(file, {"constant_memory": True, "remove_timezone": True}) as book:
        sheet = book.add_worksheet("Simulated workload" if report.site.simulated else "Workload")
        formats = {date: book.add_format({"num_format": "yyyy-mm-dd"})}
        formats[datetime] = book.add_format({"num_format": "yyyy-mm-dd hh:mm"})
        sheet.set_column(0, len(names) - 1, 17)
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, names, book.add_format({"bold": True}))
        row = 0
        for row, cells in enumerate(_cells(report), 1):
            for column, cell in enumerate(cells):
                write = sheet.write_string if isinstance(cell, str) else sheet.write
                write(row, column, cell, formats.get(type(cell)))
        sheet.autofilter(0, 0, row, len(names) - 1)
    return file.getvalue()


def readable(report: Report) -> tuple[list[str], Iterator[list[str]], int]:
    """A header, rows, and how many of the columns are text."""
    keys = [key for key in KEYS[report.group_by] if key != "state"]
    by_shift = report.group_by == "shift"

    def cells(row: Row) -> list[str]:
        shown = [f"{row[key]:%H:%M}" if key in ("start", "end") else str(row[key] or "") for key in keys]
        walked = ("at least " if row["at_least"] else "") + distance_text(row["distance_m"], report.site.units)
        if by_shift and row["distance_m"] is None:
            walked = State(row["state"]).label.lower()
        likely = (distance_text(row[f"distance_{end}_m"], report.site.units) for end in ("low", "high"))
        shown += [
            walked,
            "" if row["distance_m"] is None else " to ".join(likely),
            distance_text(row["ridden_m"], report.site.units),
        ]
        shown.append("" if row["coverage"] is None else f"{row['coverage']:.0%}")
        shown.append("" if row["distance_m"] is None else row["source"])
        return (
            shown
            if by_shift
            else [*shown, str(row["shifts"]), distance_text(row["mean_distance_m"], report.site.units)]
        )

    header = [
        *(key.removeprefix("worker_").capitalize() for key in keys),
        "Walked",
        "Likely",
        "Ridden",
        "Coverage",
        "Source",
    ]
    return header if by_shift else [*header, "Shifts", "Per shift"], map(cells, report), len(keys)
