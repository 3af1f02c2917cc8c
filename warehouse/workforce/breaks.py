"""Breaks, as people type them and as shifts store them."""

import re
from collections.abc import Iterable
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

from django.core.exceptions import ValidationError

from warehouse.periods import Period, from_ms, joined, to_ms

MAX_BREAKS = 8
SPAN = re.compile(r"(\d{1,2})[:.](\d\d) *(?:-|\N{EN DASH}|to) *(\d{1,2})[:.](\d\d)")
HELP = "As 10:00-10:30, with commas between several."


def times_of(text: str) -> list[tuple[time, time]]:
    found = []
    for part in filter(None, map(str.strip, re.split("[,;]", text))):
        try:
            numbers = [int(each) for each in SPAN.fullmatch(part).groups()]  # type: ignore[union-attr]
            found.append((time(numbers[0], numbers[1]), time(numbers[2], numbers[3])))
        except (AttributeError, ValueError):
            raise ValidationError(f"“{part[:30]}” is no break. Give each as 10:00-10:30.") from None
    if len(found) > MAX_BREAKS:
        raise ValidationError(f"A shift has at most {MAX_BREAKS} breaks.")
    return found


def within(text: str, shift: Period, zone: ZoneInfo, *, strict: bool = False) -> list[Period]:
    """Each break where it falls in the shift. One that lies outside it is left out, or with `strict` refused."""
    day, periods = shift.start.astimezone(zone).date(), []
    for start, end in times_of(text):
        days = (day + timedelta(days=later) for later in (0, 1))
        candidates = (
            Period.between(
                datetime.combine(each, start, zone),
                datetime.combine(each + timedelta(days=1 if end < start else 0), end, zone),
            )
            for each in days
        )
        if period := next(
            (
                candidate
                for candidate in candidates
                if candidate and candidate & shift == candidate and candidate != shift
            ),
            None,
        ):
            periods.append(period)
        elif strict:
            raise ValidationError(f"The break from {start:%H:%M} to {end:%H:%M} does not lie within the shift.")
    return joined(periods)


def as_text(periods: Iterable[Period], zone: ZoneInfo) -> str:
    return ", ".join(f"{each.start.astimezone(zone):%H:%M}-{each.end.astimezone(zone):%H:%M}" for each in periods)


def stored(periods: Iterable[Period]) -> list[list[int]]:
    return [[to_ms(each.start), to_ms(each.end)] for each in periods]


def restored(pairs: Iterable[Iterable[int]]) -> list[Period]:
    return [Period(*map(from_ms, pair)) for pair in pairs]
