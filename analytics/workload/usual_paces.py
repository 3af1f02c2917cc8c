"""How each person and role usually walk, for the ranges of shifts that were mostly unobserved."""

from collections import defaultdict
from dataclasses import astuple
from datetime import date, timedelta

import numpy as np
from django.db.models import F

from analytics.reporting.states import ranked
from analytics.workload.models import ShiftResult
from mlcore.distance.unheard import ANYONES_PACE, Pace
from warehouse.runs.lease import Lease
from warehouse.sites.models import Site
from warehouse.workforce.causes import Cause
from warehouse.workforce.models import Shift

RECENT = timedelta(days=28)
MIN_OWN_SHIFTS = 3
MIN_COLLEAGUES = 3  # so that a range tells nobody one colleague's pace
RECORD = np.dtype([("worker", int), ("day", int), ("mps", float)])


def update_usual_paces(lease: Lease) -> bool:
    """Outdates the shifts whose usual pace has changed, so that the order of uploads does not matter.

    Returns whether there were any.
    """
    site, changed = lease.run.site, defaultdict(list)
    gappy = site.shifts.filter(frozen=False, result__usual_mps__isnull=False).order_by()
    rows = list(gappy.values_list("pk", "worker", "role", "date", "result__usual_mps", "result__usual_sd_mps"))
    days = [row[3] for row in rows]
    by_role = _complete_shifts(site, min(days) - RECENT, max(days)) if rows else {}
    for pk, worker_id, role_id, day, mean_mps, sd_mps in rows:
        pace = _usual(by_role.get(role_id, np.empty(0, RECORD)), worker_id, day)
        if (pace.mean_mps, pace.sd_mps) != (mean_mps, sd_mps):
            changed[pace].append(pk)
    for pace, ids in changed.items():
        with lease.writing():
            ShiftResult.objects.filter(pk__in=ids).update(usual_mps=pace.mean_mps, usual_sd_mps=pace.sd_mps)
            Shift.objects.filter(pk__in=ids).changed(Cause.USUAL_PACE)
    return bool(changed)


def _complete_shifts(site: Site, first: date, last: date) -> dict[int | None, np.ndarray]:
    """For each role's id, the records of its shifts in date order."""
    shifts = site.shifts.filter(ranked(site), date__range=(first, last), result__usual_mps=None).order_by("date")
    mps = F("result__distance_mm") / (F("result__on_duty_s") * F("result__coverage") * 1000.0)
    by_role = defaultdict(list)
    for role_id, worker_id, day, pace in shifts.filter(result__coverage__gt=0).values_list(
        "role", "worker", "date", mps
    ):
        by_role[role_id].append((worker_id, day.toordinal(), pace))
    return {role_id: np.array(records, RECORD) for role_id, records in by_role.items()}


def _usual(records: np.ndarray, worker_id: int, day: date) -> Pace:
    """The worker's own in this role, or else the role's. It is rounded, so that one more shift seldom changes it."""
    first, end = np.searchsorted(records["day"], [(day - RECENT).toordinal(), day.toordinal() + 1])
    recent = records[first:end]
    is_own = recent["worker"] == worker_id
    if is_own.sum() >= MIN_OWN_SHIFTS:
        recent = recent[is_own]
    elif len(np.unique(recent["worker"][~is_own])) < MIN_COLLEAGUES:
        return ANYONES_PACE
    return Pace(*(round(each, 2) for each in astuple(Pace.after(recent["mps"]))))
