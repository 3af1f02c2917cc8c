"""Every shift as one flat row that can be added up, for BI tools that keep a copy."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db.models import F, Max, QuerySet

from analytics.workload.models import MEASURED, TIMED
from analytics.workload.report import shown_phone_version
from analytics.workload.states import State, state_of
from warehouse.sites.access import Viewer
from warehouse.sites.models import Site
from warehouse.workforce.models import DeletedShift, Shift

TICK = timedelta(microseconds=1)  # SQLite compares times as text, in which 0.5 is less than 0.500
ABOUT = ("worker_id", "worker", "worker_name", "team", "role", "employer", "date", "start", "end", "shift", "basis")
COLUMNS = (
    *("id", "deleted", "updated_at", "state", *ABOUT, "data", "source", "model", "phone_model", "reliable"),
    *("shifts", "ranked_shifts", "distance_m", "ranked_distance_m", "on_duty_s", "ranked_on_duty_s", "observed_s"),
    *(f"{key}_m" for key in MEASURED),
    *(f"{key}_s" for key in TIMED),
    *("shared_error_m", "variance_m2", "unobserved_m"),
)
RESULTS = (
    *(
        "revision",
        "final",
        "source",
        "model__version",
        "phone_version",
        "reliable",
        "coverage",
        "distance_mm",
        "on_duty_s",
    ),
    *(
        "shared_error_m",
        "independent_error_m",
        "unobserved_m",
        *(f"{key}_mm" for key in MEASURED),
        *(f"{key}_s" for key in TIMED),
    ),
)


def feed_rows(viewer: Viewer, shifts: QuerySet[Shift], since: datetime | None) -> Iterator[list[Any]]:
    """With `since`, only what changed then or later, deletions included.

    Nothing that changes while this is read is in it, so the latest `updated_at` is safe to ask from next time.
    """
    site = viewer.site
    deleted = DeletedShift.objects.filter(site=site).order_by("public_id")
    stamps = [rows.aggregate(last=Max("changed_at"))["last"] for rows in (site.shifts.all(), deleted)]
    if not any(stamps):
        return
    within = {"changed_at__lt": max(filter(None, stamps)) + TICK}
    if since:
        within["changed_at__gt"] = site.public_time(since) - TICK
    names = {
        "code": F("worker__shown_code"),
        "person": F("worker__shown_name"),
        "team_name": F("team__name"),
        "role_name": F("role__name"),
    }
    values = site.in_public_order(shifts.filter(**within).order_by("id")).values(
        *("id", "changed_at", "revision", "worker_id", "employer", "date", "start", "end", "name", "basis"),
        *(f"result__{name}" for name in RESULTS),
        data=state_of(site),
        **names,
    )
    for row in values.iterator():
        yield _cells(site, row)
    for shift_id, changed_at in (
        deleted.filter(**within).values_list("public_id", "changed_at").iterator() if since else ()
    ):
        yield [shift_id, 1, _stamp(site, changed_at), "final", *[None] * (len(COLUMNS) - 4)]


def _stamp(site: Site, changed_at: datetime) -> str:
    """With a Z, which needs no escaping in an address."""
    return f"{site.public_time(changed_at).astimezone(UTC):%Y-%m-%dT%H:%M:%S.%f}Z"


def _cells(site: Site, row: dict[str, Any]) -> list[Any]:
    result = {name: row[f"result__{name}"] for name in RESULTS}
    data = State.NO_DATA if row["data"] == State.UPCOMING else row["data"]  # which only time tells apart
    measured, ranked = data not in (State.NO_DATA, State.PENDING), data == State.COMPLETE
    distance_m, on_duty_s = (result["distance_mm"] or 0) / 1000, result["on_duty_s"] or 0
    phone_version = shown_phone_version(site, result["phone_version"] or "")
    errors = (
        (result["shared_error_m"], result["independent_error_m"] ** 2, result["unobserved_m"])
        if measured
        else (0, 0, 0)
    )
    return [
        *(site.public_id("shift", row["id"]), 0, _stamp(site, row["changed_at"])),
        "final" if result["final"] and result["revision"] == row["revision"] else "provisional",
        site.public_id("worker", row["worker_id"]),
        *(row["code"], row["person"], row["team_name"], row["role_name"]),
        *(
            row["employer"],
            row["date"],
            row["start"].astimezone(site.zone),
            row["end"].astimezone(site.zone),
            row["name"],
            row["basis"],
        ),
        data,
        *(
            (result["source"], result["model__version"], phone_version, int(result["reliable"]))
            if measured
            else [None] * 4
        ),
        *(1, int(ranked), distance_m, distance_m * ranked, on_duty_s, on_duty_s * ranked),
        round(on_duty_s * (result["coverage"] or 0), 1),
        *((result[f"{key}_mm"] or 0) / 1000 for key in MEASURED),
        *(result[f"{key}_s"] or 0 for key in TIMED),
        *(round(each, 3) for each in errors),
    ]
