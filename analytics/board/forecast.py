"""Who is over a limit, or will be if they go on as they have so far."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import Sum

from analytics.reporting.board import BREAKS, SHIFT_PK, WEEK, Limit, PersonNow
from analytics.reporting.columns import WORKER_PK
from analytics.reporting.states import RELIABLE
from warehouse.periods import EPOCH, Period, total_s
from warehouse.sites.access import Viewer
from warehouse.sites.models import Site
from warehouse.workforce import breaks
from warehouse.workforce.models import Shift

# A rate counts once either was observed: this long, or this share of the shift.
MIN_OBSERVED_S, MIN_OBSERVED_SHARE = 900, 0.25
PRECISION = timedelta(minutes=5)


def forecast(viewer: Viewer, people: Sequence[PersonNow]) -> None:
    """Gives each row its expected distance and its limit. As for overload, an unreliable distance does not count."""
    if not (mondays := {person.cells[WEEK] for person in people}):
        return
    others = viewer.sees(Shift).filter(RELIABLE, date__range=(min(mondays), max(mondays) + timedelta(days=6)))
    others = others.exclude(pk__in=[person.cells[SHIFT_PK] for person in people]).order_by()
    sums = others.values_list("worker", "week").annotate(mm=Sum("result__distance_mm"))
    others_m = {(worker_id, week): mm / 1000 for worker_id, week, mm in sums}
    for person in people:
        _forecast(viewer.site, person, others_m.get((person.cells[WORKER_PK], person.cells[WEEK]), 0.0))


def _forecast(site: Site, person: PersonNow, other_shifts_m: float) -> None:
    walked_m = (person.distance_m or 0.0) if person.reliable else 0.0
    person.week_m = round(other_shifts_m + walked_m, 3)
    person.expected_m = person.limit = person.limit_at = None
    left_m, limit = min(
        (site.max_shift_km * 1000 - walked_m, Limit.SHIFT), (site.max_week_km * 1000 - person.week_m, Limit.WEEK)
    )
    if left_m < 0:
        person.limit = Limit.SHIFT if walked_m > site.max_shift_km * 1000 else Limit.WEEK
    if (speed_mps := _speed_mps(person)) is None or not person.measured_until:
        return
    ahead = Period.between(person.measured_until, person.end).without(breaks.restored(person.cells[BREAKS]))
    person.expected_m = round(walked_m + speed_mps * total_s(ahead))
    if 0 <= left_m < speed_mps * total_s(ahead):
        reached = _after(ahead, left_m / speed_mps)
        rounded = min(reached + (EPOCH - reached) % PRECISION, ahead[-1].end)
        person.limit, person.limit_at = limit, rounded.astimezone(site.zone)


def _speed_mps(person: PersonNow) -> float | None:
    """Over the time that was observed. None where that is too little, or the shift's end is not known."""
    observed_s = (person.on_duty_s or 0) * (person.coverage or 0)
    enough_s = min(MIN_OBSERVED_S, MIN_OBSERVED_SHARE * Period.between(person.start, person.end).length.total_seconds())
    if not person.reliable or person.basis == Shift.Basis.ACTIVITY or observed_s < enough_s:
        return None
    return (person.distance_m or 0) / observed_s


def _after(on_duty: list[Period], seconds: float) -> datetime:
    """When so many seconds of these periods have passed."""
    left = timedelta(seconds=round(seconds))
    for part in on_duty:
        if left <= part.length:
            return part.start + left
        left -= part.length
    return on_duty[-1].end
