"""Changes to a shift pattern, each of which holds from a date."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Any

from django.core.exceptions import ValidationError
from django.db.models import Min, Q
from django.utils import timezone

from warehouse.periods import ALWAYS, Period
from warehouse.sites.models import Site
from warehouse.spelling import is_taken, spelled
from warehouse.validity import UNDATED, Validity
from warehouse.workforce.changes import changing
from warehouse.workforce.inference import MAX_START_DIFFERENCE, occurrences
from warehouse.workforce.models import ShiftPattern
from warehouse.workforce.shift_log import MEASURED
from warehouse.workforce.shifts import refresh_shifts

HOURS = ("starts_at", "ends_at", "weekdays", "breaks")
# A site's shifts are entered one by one. Those of the first day are all its first pattern.
SETTING_UP = timedelta(days=1)
ANY_WEEK = date(2001, 1, 1), date(2001, 1, 7)


@dataclass
class PatternVersion:
    period: Period
    hours: dict[str, Any]


def save_pattern(pattern: ShiftPattern, validity: Validity = UNDATED) -> datetime:
    """Returns from when it holds. A new name is for the past too."""
    site = pattern.site
    with _changing_patterns(site):
        pattern.starts_at = pattern.starts_at.replace(microsecond=0)
        pattern.ends_at = pattern.ends_at.replace(microsecond=0)
        known, stored = site.patterns.filter(version_of=None), site.patterns.filter(pk=pattern.pk).first()
        if not stored and (removed := spelled(known.filter(until__lte=timezone.now()), "name", pattern.name).first()):
            pattern.pk, pattern.added_at, pattern._state.adding = removed.pk, removed.added_at, False
        if is_taken(pattern, "name", known):
            raise ValidationError("There is already a shift of this name, or there was.")
        pattern.validate_constraints()
        if not stored:
            return _add_pattern(pattern, validity)
        if stored.name != pattern.name:
            frozen = site.shifts.filter(frozen=True, name=stored.name)
            site.floor_days.filter(date__in=frozen.values("date"), shift=stored.name).update(shift=pattern.name)
            frozen.update(name=pattern.name)
        return _change_pattern(pattern, stored, validity)


def remove_pattern(pattern: ShiftPattern, validity: Validity = UNDATED) -> datetime:
    """Returns from when it no longer holds."""
    with _changing_patterns(pattern.site):
        return _end_pattern(pattern, validity)


@contextmanager
def _changing_patterns(site: Site) -> Iterator[None]:
    with changing(site, "The shift pattern changed"):
        yield
        refresh_shifts(site, site.workers.values_list("pk", flat=True))


def versions_of(pattern: ShiftPattern) -> list[PatternVersion]:
    rows = ShiftPattern.objects.filter(Q(pk=pattern.pk) | Q(version_of=pattern.pk)).order_by("since")
    return [PatternVersion(Period(row.since, row.until), _hours(row)) for row in rows if row.since < row.until]


def _add_pattern(pattern: ShiftPattern, validity: Validity) -> datetime:
    """Returns when it begins to hold. A pattern that was removed under this name goes on, if `pattern` has its id."""
    now = timezone.now()
    start = validity.start(now, used=_is_a_change(pattern, now))
    kept = _outside(versions_of(pattern) if pattern.pk else [], Period(start, ALWAYS.end))
    _store(pattern, [*kept, PatternVersion(Period(start, ALWAYS.end), _hours(pattern))])
    return start


def _change_pattern(pattern: ShiftPattern, stored: ShiftPattern, validity: Validity) -> datetime:
    """Returns when the change begins to hold. Without a change, a date says from when the present hours hold."""
    now, versions = timezone.now(), versions_of(stored)
    edited: Collection[str] = [name for name in HOURS if getattr(pattern, name) != getattr(stored, name)]
    if not edited and not (validity.since or validity.correct_past):
        _store(pattern, versions)
        return ALWAYS.start
    start = validity.start(now, used=_is_followed(stored, now))
    if not (validity.since or validity.correct_past):
        start = max(start, versions[0].period.start if stored.since <= now else stored.since)
    settled = max(start, now) if validity.correct_past or not validity.since or not edited else start
    end = next((each.period.start for each in versions if each.period.start > settled), versions[-1].period.end)
    holding = next((each for each in reversed(versions) if each.period.start <= settled), versions[0])
    hours = holding.hours | {name: getattr(pattern, name) for name in edited or HOURS}
    if period := Period(start, end):
        versions = [*_outside(versions, period), PatternVersion(period, hours)]
    _store(pattern, versions)
    return start


def _end_pattern(pattern: ShiftPattern, validity: Validity) -> datetime:
    """Returns when it ceases to hold."""
    now = timezone.now()
    start = validity.start(now, used=_is_followed(pattern, now))
    if kept := _outside(versions_of(pattern), Period(start, ALWAYS.end)):
        _store(pattern, kept)
    else:
        pattern.delete()
    return start


def hours_by_day(site: Site) -> dict[str, list[tuple[date, str]]]:
    """Each pattern's hours as 06:00-14:00, with the first day on which they hold, oldest first."""
    found: dict[str, list[tuple[date, str]]] = {}
    for row in site.patterns.order_by("since"):
        day = site.local_date(row.since)
        if datetime.combine(day, row.starts_at, site.zone) < row.since:
            day += timedelta(days=1)
        found.setdefault(row.name, []).append((day, f"{row.starts_at:%H:%M}-{row.ends_at:%H:%M}"))
    return found


def _hours(pattern: ShiftPattern) -> dict[str, Any]:
    return {name: getattr(pattern, name) for name in HOURS}


def _outside(versions: list[PatternVersion], period: Period) -> list[PatternVersion]:
    return [replace(each, period=part) for each in versions for part in each.period.without([period])]


def _store(pattern: ShiftPattern, versions: list[PatternVersion]) -> None:
    """The pattern's own row gets the last version, so that its id stays the same."""
    joined: list[PatternVersion] = []
    for version in sorted(versions, key=lambda each: each.period):
        if joined and (joined[-1].hours, joined[-1].period.end) == (version.hours, version.period.start):
            joined[-1].period = Period(joined[-1].period.start, version.period.end)
        else:
            joined.append(version)
    *earlier, last = joined
    vars(pattern).update(last.hours, since=last.period.start, until=last.period.end)
    pattern.check_breaks()
    pattern.save()
    pattern.earlier_versions.all().delete()
    for version in earlier:
        period = {"since": version.period.start, "until": version.period.end}
        same = {"site": pattern.site, "name": pattern.name, "added_at": pattern.added_at}
        row = ShiftPattern(version_of=pattern, **same, **period, **version.hours)
        row.validate_constraints()
        row.check_breaks()
        row.save()


def _is_followed(pattern: ShiftPattern, now: datetime) -> bool:
    return pattern.site.shifts.filter(name=pattern.name, start__lt=now).exists()


def _is_a_change(new: ShiftPattern, now: datetime) -> bool:
    """Whether measured shifts rest on the site's pattern as it is without the new shift."""
    site = new.site
    first_added = site.patterns.aggregate(first=Min("added_at"))["first"]
    if first_added is None or not site.shifts.filter(MEASURED).exists():
        return False
    return bool(new.pk) or first_added < now - SETTING_UP or _competes_with_another(new, now)


def _competes_with_another(new: ShiftPattern, now: datetime) -> bool:
    """Whether it would take past shifts from another pattern, which starts at about the same time."""
    site, others = new.site, [copy(each) for each in new.site.patterns.all() if _is_followed(each, now)]
    for other in others:
        other.since, other.until = ALWAYS.start, ALWAYS.end
    week = site.days(*ANY_WEEK)
    starts = [slot.start for _, slot in occurrences(others, week, site)]
    return any(
        abs(slot.start - start) <= MAX_START_DIFFERENCE
        for _, slot in occurrences([new], week, site)
        for start in starts
    )
