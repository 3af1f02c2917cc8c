"""A shift's bouts, with their local times."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import QuerySet

from analytics.reporting.workload import ShiftRow
from analytics.workload.models import ShiftSeries
from mlcore.distance.timeline import bouts
from warehouse.sites.access import Viewer
from warehouse.sites.models import Site


def series_of(stored: QuerySet[ShiftSeries], site: Site, shifts: Sequence[ShiftRow]) -> dict[int, ShiftSeries]:
    """The series of these report rows, by the rows' ids."""
    ids = {site.pk_of("shift", shift.id): shift.id for shift in shifts}
    return {ids[pk]: series for pk, series in stored.in_bulk(ids).items()}


def with_timelines(viewer: Viewer, shifts: Sequence[ShiftRow]) -> list[dict[str, object]]:
    """The API's rows, each with its `timeline`, which is empty until the shift is analysed."""
    stored = series_of(viewer.sees(ShiftSeries), viewer.site, shifts)
    return [{**row, "timeline": timeline_of(viewer.site, stored[row.id]) if row.id in stored else []} for row in shifts]


def timeline_of(site: Site, series: ShiftSeries) -> list[dict[str, object]]:
    found, zone = bouts(series.status, series.step_m), site.zone
    edges = [(series.start + timedelta(seconds=s)).astimezone(zone) for s in (0, *(bout.end_s for bout in found))]
    return [
        {"start": start, "end": end, **vars(bout)} for bout, start, end in zip(found, edges, edges[1:], strict=False)
    ]
