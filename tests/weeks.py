"""Weeks of simulated picking, stored as the results that an analysis leaves. That is far quicker than from traces."""

from datetime import date, datetime, time, timedelta

import numpy as np

from analytics.allocation.models import JobSubtotal, ShiftWork
from analytics.trained.models import Choice
from analytics.workload.models import ShiftResult
from mlcore.simulation.seasons import Season, simulate_seasons
from warehouse.jobs.models import Job
from warehouse.workforce.models import Shift

FIRST_MONDAY = date(2026, 3, 2)
MONDAY, IN_JOBS_SHARE, WALKING_MPS = FIRST_MONDAY + timedelta(days=7), 0.9, 1.25
ZEROS = dict.fromkeys(
    """shared_error_m independent_error_m unobserved_m unintentional_mm short_range_mm riding_mm stationary_s
    unintentional_s short_range_s riding_s no_signal_s suspect_s noise_m""".split(),  # noqa: SIM905
    0,
)


def store_two_weeks(site, pickers=12, seed=0, with_map=True, **second_week):
    """Monday to Friday. Even pickers are in team Red and work Early; odd ones are in Blue and work Late."""
    found = simulate_seasons(Season(weeks=1), Season(weeks=1, **second_week), pickers, seed)
    teams, model = [site.teams.create(name=name) for name in ("Red", "Blue")], Choice.current(site).model()
    workers = {
        number: site.workers.create(code=f"P{number}", name=f"Picker {number}", team=teams[number % 2])
        for number in np.unique(found.worker).tolist()
    }
    shifts = []
    for number, workday, hours in zip(found.worker.tolist(), found.day.tolist(), found.hours.tolist(), strict=True):
        day = FIRST_MONDAY + timedelta(weeks=workday // 5, days=workday % 5)
        start, worker = datetime.combine(day, time(6 + 6 * (number % 2)), site.zone), workers[number]
        times = {
            "date": day,
            "week": day - timedelta(day.weekday()),
            "start": start,
            "end": start + timedelta(hours=hours),
        }
        name = ("Early", "Late")[number % 2]
        shifts.append(Shift(site=site, worker=worker, team=worker.team, name=name, measured_revision=1, **times))
    Shift.objects.bulk_create(shifts)
    results, works, subtotals = [], [], []
    for shift, metres, hours, jobs, lines, route_m in zip(
        shifts, found.distance_m, found.hours, found.orders, found.lines, found.route_m, strict=True
    ):
        mm, seconds = round(metres * 1000), hours * 3600
        walked = {"distance_mm": mm, "long_range_mm": mm, "long_range_s": metres / WALKING_MPS, "on_duty_s": seconds}
        quality = {"revision": 1, "model": model, "fixes": 1, "coverage": 1, "reliable": True, "rate_hz": 2}
        results.append(ShiftResult(shift=shift, **walked, **quality, **ZEROS))
        own, in_jobs_ms = {"site": site, "shift": shift}, round(seconds * 1000 * IN_JOBS_SHARE)
        in_jobs = {"distance_mm": round(mm * IN_JOBS_SHARE), "on_duty_ms": in_jobs_ms, "observed_ms": in_jobs_ms}
        if with_map:
            in_jobs |= {"routed_jobs": jobs, "best_mm": round(route_m * 1000)}
        works.append(ShiftWork(**own, **in_jobs, jobs=jobs, lines=lines.sum(), revision=1, jobs_revision=0))
        subtotals += [
            JobSubtotal(**own, grouping="zone", name=zone, lines=n) for zone, n in zip("ABCD", lines, strict=True)
        ]
    for table, rows in (ShiftResult, results), (ShiftWork, works), (JobSubtotal, subtotals):
        table.objects.bulk_create(rows)
    for at in min(shift.start for shift in shifts), max(shift.end for shift in shifts):  # where the exports reach
        Job.objects.create(site=site, code=str(at), start=at, end=at, line_count=1, stored_lines=[])
