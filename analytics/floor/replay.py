"""Everyone's place over a stretch of time."""

from typing import Any

import numpy as np
from django.db.models import QuerySet

from analytics.workload.tracks import EVERY_S, EVERY_STEPS, with_tracks
from mlcore import Status
from warehouse.periods import Period
from warehouse.sites.access import Viewer
from warehouse.web.charts import with_gaps
from warehouse.workforce.models import Shift, overlapping

MOST_PLACES = 40_000


def replay_of(viewer: Viewer, shifts: QuerySet[Shift], period: Period) -> dict[str, Any]:
    """Every two seconds, or more seldom for many people. A place is null where it is not known, and on breaks."""
    shifts = shifts.filter(overlapping(period), result__fixes__gt=0).order_by("start", "id")
    every_s = EVERY_S * (int(shifts.count() * period.length.total_seconds() / EVERY_S) // MOST_PLACES + 1)
    times_s, people = np.arange(0, period.length.total_seconds(), every_s), []
    codes = {pk: code for code, pk in viewer.site.floor_ids().items()}
    for shift, series, track in with_tracks(shifts.select_related("worker").defer("series__steps")):
        samples = np.rint((times_s + (period.start - series.start).total_seconds()) / EVERY_S).astype(int)
        within = samples.clip(0, len(track.floor) - 1)
        for floor in np.unique(track.floor[within][(within == samples) & (track.floor[within] > 0)]).tolist():
            here, at_m = (within == samples) & (track.floor[within] == floor), track.at_m[within]
            x, y = (with_gaps(np.where(here, axis, np.nan), 1) for axis in (at_m.real, at_m.imag))
            status = [
                code if seen else None
                for code, seen in zip(series.status[within * EVERY_STEPS].tolist(), here, strict=True)
            ]
            about = {
                "shift": shift.pk,
                "worker": shift.worker.shown_code,
                "worker_name": str(shift.worker),
                "floor": codes.get(floor, ""),
                "floor_id": floor,
            }
            people.append(about | {"x_m": x, "y_m": y, "status": status})
    keys = {int(status): status.key for status in Status}
    return {"start": period.start.astimezone(viewer.site.zone), "every_s": every_s, "statuses": keys, "people": people}
