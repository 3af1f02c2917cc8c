"""A report as flat tables: CSV, xlsx, and one for a terminal."""

from collections.abc import Iterator
from typing import Any

from analytics.ledger.groups import Row
from analytics.workload.models import TIMED
from analytics.workload.report import Report
from analytics.workload.states import State
from warehouse.sites.models import Site
from warehouse.units import distance_text
from warehouse.web.tables import csv_parts, title_for
from warehouse.web.workbooks import workbook_parts

KEYS = {
    "shift": ["worker", "worker_name", "team", "date", "start", "end", "shift", "state"],
    "worker": ["worker", "worker_name"],
    "team": ["team"],
    "role": ["role"],
    "employer": ["employer"],
    "day": ["date"],
    "week": ["week"],
}
OF_SHIFT = ["reliable", "noise_m", "rate_hz", "stale", "basis", "source", "model", "id"]
OF_GROUP = [
    "mean_distance_m",
    "workers",
    "shifts",
    *(f"shifts_{state}" for state in State if state not in (State.UNCERTAIN, State.UNRELIABLE)),
    "shifts_unreliable",
]
TAG_STATUSES = 7  # the others come last, since programs read columns by their place


def columns(report: Report) -> list[str]:
    miles = ["distance_mi"] if report.site.units == Site.Units.MILES else []
    figures = ["distance_m", *miles, "distance_low_m", "distance_high_m", "at_least", "ridden_m", "coverage"]
    rest = OF_SHIFT if report.group_by == "shift" else OF_GROUP
    seconds = [f"{key}_s" for key in TIMED]
    later = ["by_phone_m", "uncertain_m", "on_duty_s", "m_per_hour"]
    later += ["phone_model", "role", "employer"] if report.group_by == "shift" else ["source", "shifts_uncertain"]
    return [*KEYS[report.group_by], *figures, *seconds[:TAG_STATUSES], *rest, *seconds[TAG_STATUSES:], *later]


def cells_of(report: Report) -> Iterator[list[Any]]:
    names = columns(report)
    for row in report:
        if seconds := row["status_seconds"]:
            row |= {f"{key}_s": seconds.get(key, 0.0) for key in TIMED}
        yield [row.get(name) for name in names]


def as_csv(report: Report) -> Iterator[bytes]:
    return csv_parts(columns(report), cells_of(report))


def as_xlsx(report: Report) -> Iterator[bytes]:
    return workbook_parts(title_for(report.site, "Workload"), columns(report), cells_of(report))


def readable(report: Report) -> tuple[list[str], Iterator[list[str]], int]:
    """A header, rows, and how many of the columns are text."""
    keys = [key for key in KEYS[report.group_by] if key != "state"]
    by_shift = report.group_by == "shift"

    def cells(row: Row) -> list[str]:
        shown = [f"{row[key]:%H:%M}" if key in ("start", "end") else str(row[key] or "") for key in keys]
        walked = ("at least " if row["at_least"] else "") + distance_text(row["distance_m"], report.site.units)
        if by_shift and row["distance_m"] is None:
            walked = State(row["state"]).label.lower()
        elif by_shift and not row["reliable"]:
            walked += " (unreliable)"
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
