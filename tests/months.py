"""Weeks of shifts with distances that a test chooses, stored as the results that an analysis leaves."""

from datetime import date, datetime, time, timedelta

from analytics.allocation.models import ShiftBreakdown
from analytics.trained.models import Choice
from analytics.workload.models import ShiftResult
from warehouse.workforce.models import Shift

MONDAY, SHIFT = date(2026, 3, 2), timedelta(hours=8)
ZEROS = dict.fromkeys(
    """shared_error_m independent_error_m unobserved_m unintentional_mm short_range_mm riding_mm stationary_s
    unintentional_s short_range_s long_range_s riding_s no_signal_s suspect_s noise_m""".split(),  # noqa: SIM905
    0,
)


def work(site, who, days_km, team="Red", week=0, kg=None, weighed_lines=10, **result):
    """A shift a day from the week's Monday, with none where the distance is 0. With `kg`, each has ten lines."""
    team, _ = site.teams.get_or_create(name=team)
    worker, _ = site.workers.get_or_create(code=who, defaults={"name": f"Name {who}", "team": team})
    model = Choice.current(site).model()
    quality = {"revision": 1, "model": model, "fixes": 1, "coverage": 1, "reliable": True, "rate_hz": 2} | result
    for number, km in enumerate(days_km):
        if not km:
            continue
        day, mm = MONDAY + timedelta(weeks=week, days=number), round(km * 1e6)
        start = datetime.combine(day, time(6), site.zone)
        times = {"date": day, "week": day - timedelta(day.weekday()), "start": start, "end": start + SHIFT}
        shift = Shift.objects.create(site=site, worker=worker, team=team, measured_revision=1, **times)
        walked = {"distance_mm": mm, "long_range_mm": mm, "on_duty_s": SHIFT.seconds}
        ShiftResult.objects.create(shift=shift, **walked, **quality, **ZEROS)
        if kg:
            weights = {"lines": 10, "weighed_lines": weighed_lines, "weight_g": kg * 1000}
            ShiftBreakdown.objects.create(shift=shift, revision=1, **weights)
    return worker


def crew(site, team, people, days_km=(10,) * 5, **options):
    for number in range(people):
        work(site, f"{team}{number}", days_km, team, **options)
