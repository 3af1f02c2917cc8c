"""The workload report as CSV, as xlsx, and as a table for a terminal."""

from collections.abc import Iterator
from functools import partial

from analytics.reporting.breakdown import Breakdown
from analytics.reporting.figures import Row
from analytics.reporting.report import Report, naming_columns
from analytics.reporting.states import State
from analytics.reporting.workload import GroupRow, ShiftRow
from warehouse.units import distance_text
from warehouse.web.tables import csv_parts, title_for
from warehouse.web.workbooks import workbook_parts

SHIFT_KEYS = ("worker", "worker_name", "team", "date", "start", "end", "shift")


def as_csv(report: Report) -> Iterator[bytes]:
    return csv_parts(report.header, report.file_rows())


def as_xlsx(report: Report) -> Iterator[bytes]:
    return workbook_parts(title_for(report.site, "Workload"), report.header, report.file_rows())


def readable(report: Report) -> tuple[list[str], Iterator[list[str]], int]:
    """A header, rows, and how many of the columns are text."""
    if isinstance(report, Breakdown):
        return _readable_parts(report)
    by_shift = report.row_class is ShiftRow
    keys = SHIFT_KEYS if by_shift else [name for name in report.header if naming_columns(report.figures[name])]

    distance = partial(distance_text, units=report.site.units, digits=4)

    def cells(row: ShiftRow | GroupRow) -> list[str]:
        walked = ("measured " if row.at_least else "") + distance(row.distance_m)
        if isinstance(row, ShiftRow) and row.distance_m is None:
            walked = State(row.state).label.lower()
        elif isinstance(row, ShiftRow) and not row.reliable:
            walked += " (unreliable)"
        if isinstance(row, ShiftRow) and row.state == State.RUNNING:
            walked += " so far"
        return [
            *(f"{row[key]:%H:%M}" if key in ("start", "end") else str(row[key] or "") for key in keys),
            walked,
            "" if row.distance_m is None else f"{distance(row.distance_low_m)} to {distance(row.distance_high_m)}",
            distance(row.ridden_m),
            "" if row.coverage is None else f"{row.coverage:.0%}",
            "" if row.distance_m is None else row.source or "",
            *([str(row.shifts), distance(row.mean_distance_m)] if isinstance(row, GroupRow) else []),
        ]

    header = [
        *(key.removeprefix("worker_").removesuffix("_name").capitalize() for key in keys),
        "Walked",
        "Likely",
        "Ridden",
        "Coverage",
        "Source",
    ]
    return header if by_shift else [*header, "Shifts", "Per shift"], map(cells, report), len(keys)


def _readable_parts(report: Breakdown) -> tuple[list[str], Iterator[list[str]], int]:
    names = [name for name in report.header if name not in ("group", "at_least", "weighed_share")]

    def cell(row: Row, name: str) -> str:
        if name == "distance_m" and row["at_least"]:
            return f"measured {row.text(name)}"
        if name == "weight_kg" and row[name] and row["weighed_share"] != 1:
            return f"at least {row.text(name)}"
        return row.text(name)

    header = [report.figures[name].label or name.capitalize() for name in names]
    return header, ([cell(row, name) for name in names] for row in report), 1
