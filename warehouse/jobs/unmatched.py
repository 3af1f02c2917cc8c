"""The workers and bins that jobs name and the site does not know."""

from collections import Counter
from datetime import datetime
from typing import NotRequired, TypedDict

from django.db.models import Count, Exists, Max, OuterRef, Sum

from mlcore.routing.aisles import REACH_M
from warehouse.jobs.models import Job
from warehouse.jobs.ways import NoRoute, RoutePlanner
from warehouse.periods import ALWAYS
from warehouse.sites.access import Viewer
from warehouse.workforce.models import Shift

LATEST_JOBS = 10_000


class Unmatched(TypedDict):
    kind: str
    name: str
    jobs: int
    lines: int
    latest: NotRequired[datetime]
    worker_id: NotRequired[int]


def unknown_workers(viewer: Viewer) -> list[Unmatched]:
    jobs = viewer.sees(Job).filter(worker=None).exclude(user="", end=None).order_by()
    rows = jobs.values_list("user").annotate(Count("id"), total=Sum("line_count")).order_by("-total")
    return [{"kind": "worker", "name": user, "jobs": count, "lines": lines} for user, count, lines in rows]


def outside_shifts(viewer: Viewer) -> list[Unmatched]:
    """By worker, those of the latest jobs that no shift of theirs touches."""
    done = viewer.sees(Job).exclude(end=None)
    since = next(iter(done.order_by("-end").values_list("end", flat=True)[LATEST_JOBS : LATEST_JOBS + 1]), ALWAYS.start)
    shifts = Shift.objects.filter(worker=OuterRef("worker"), start__lte=OuterRef("end"), end__gte=OuterRef("start"))
    jobs = done.filter(~Exists(shifts), end__gte=since, worker__isnull=False).order_by("worker__code")
    rows = jobs.values_list("worker__code", "worker").annotate(Count("id"), Sum("line_count"), Max("end"))
    return [
        {"kind": "no_shift", "name": code, "jobs": count, "lines": lines, "latest": end, "worker_id": pk}
        for code, pk, count, lines, end in rows
    ]


def unknown_bins(viewer: Viewer) -> list[Unmatched]:
    """Of the latest jobs. Those that no aisle comes near are listed too."""
    jobs, lines, ways = Counter[str](), Counter[str](), RoutePlanner(viewer.site)
    for stored in viewer.sees(Job).order_by("-id").values_list("stored_lines", flat=True)[:LATEST_JOBS]:
        lines.update(codes := [code.upper() for line in stored for code in line[:2] if code])
        jobs.update(set(codes))

    def kind(code: str) -> str | None:
        try:
            return "unreachable" if ways.spots([code])[1][0, 2] > REACH_M else None
        except NoRoute:
            return None if code in ways.places else "location"

    return [
        {"kind": problem, "name": code, "jobs": jobs[code], "lines": count}
        for code, count in lines.most_common()
        if (problem := kind(code))
    ]
