"""The workers and bins that jobs name and the site does not know."""

from collections import Counter
from typing import Any

from django.db.models import Count, Sum

from mlcore.routing.aisles import REACH_M
from warehouse.jobs.models import Job
from warehouse.jobs.ways import NoRoute, Ways
from warehouse.sites.access import Viewer

LATEST_JOBS = 10_000


def unknown_workers(viewer: Viewer) -> list[dict[str, Any]]:
    jobs = viewer.sees(Job).filter(worker=None).exclude(user="", end=None).order_by()
    rows = jobs.values_list("user").annotate(Count("id"), total=Sum("line_count")).order_by("-total")
    return [{"kind": "worker", "name": user, "jobs": count, "lines": lines} for user, count, lines in rows]


def unknown_bins(viewer: Viewer) -> list[dict[str, Any]]:
    """Of the latest jobs. Those that no aisle comes near are listed too."""
    jobs, lines, ways = Counter[str](), Counter[str](), Ways(viewer.site)
    for stored in viewer.sees(Job).order_by("-id").values_list("stored_lines", flat=True)[:LATEST_JOBS]:
        lines.update(codes := [code.upper() for line in stored for code in line[:2] if code])
        jobs.update(set(codes))

    def kind(code: str) -> str | None:
        try:
            return "unreachable" if ways.spots([code])[2][0, 2] > REACH_M else None
        except NoRoute:
            return None if code in ways.places else "location"

    rows = (
        {"kind": kind(code), "name": code, "jobs": jobs[code], "lines": count} for code, count in lines.most_common()
    )
    return [row for row in rows if row["kind"]]
