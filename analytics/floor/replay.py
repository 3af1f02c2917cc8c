"""Everyone's place over a stretch of time."""

from typing import Any

import numpy as np
from django.db.models import QuerySet

from analytics.workload.models import ShiftSeries
from analytics.workload.tracks import EVERY_S, EVERY_STEPS, Track
from mlcore import Status
from warehouse.periods import Period
from warehouse.sites.access import Viewer
from warehouse.workforce.models import Shift, overlapping

MAX_PLACES = 40_000


def replay_of(viewer: Viewer, shifts: QuerySet[Shift], period: Period) -> dict[str, Any]:
    """Every two seconds, or more seldom for many people. A place is null where it is not known, and on breaks."""
    shifts = viewer.site.in_public_order(
        shifts.filter(overlapping(period), result__fixes__gt=0).order_by("start", "id")
    )
    # They are put in order here, since the database would move their tracks about to sort them.
    people: dict[int, list[dict[str, Any]]] = {pk: [] for pk in shifts.values_list("pk", flat=True)}
    every_s = EVERY_S * (int(len(people) * period.length.total_seconds() / EVERY_S) // MAX_PLACES + 1)
    times_s = np.arange(0, period.length.total_seconds(), every_s)
    codes = {pk: code for code, pk in viewer.site.floor_ids().items()}
    stored = (
        Shift.objects.filter(pk__in=people, series__isnull=False)
        .order_by()
        .values_list(
            "pk", "worker__shown_code", "worker__shown_name", "series__start", "series__statuses", "track__data"
        )
    )
    for pk, code, name, start, statuses, packed in stored.iterator(50):
        status = ShiftSeries(statuses=statuses).status[::EVERY_STEPS]
        samples = np.rint((times_s + (period.start - start).total_seconds()) / EVERY_S).astype(int)
        within = samples.clip(0, len(status) - 1)
        track = Track.read(packed, len(status) * EVERY_STEPS, within)
        floors = np.where(within == samples, track.floor, 0)
        shift = {"shift": viewer.site.public_id("shift", pk), "worker": code, "worker_name": name}
        for floor in sorted({*floors.tolist()} - {0}):
            columns = track.at_m.real, track.at_m.imag, status[within]
            x, y, now = (np.where(floors == floor, each, np.array(None)).tolist() for each in columns)
            about = shift | {"floor": codes.get(floor, ""), "floor_id": floor}
            people[pk].append(about | {"x_m": x, "y_m": y, "status": now})
    keys = {int(status): status.key for status in Status}
    return {
        "start": period.start.astimezone(viewer.site.zone),
        "every_s": every_s,
        "statuses": keys,
        "people": [each for own in people.values() for each in own],
    }
