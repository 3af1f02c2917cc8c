"""The periods that a dashboard offers in one click."""

from dataclasses import dataclass
from datetime import date, timedelta

from django.utils.formats import date_format

DAY, WEEK = timedelta(days=1), timedelta(weeks=1)


@dataclass(frozen=True)
class NamedPeriod:
    name: str
    first: date
    last: date


def usual_periods(today: date, latest: date) -> list[NamedPeriod]:
    """Calendar weeks run from Monday to Sunday. `latest` is the last date with data.

    If the data ended before last week, "last week" would be empty. The periods are then the last whole ones with data,
    and are called by their dates.
    """
    latest = min(latest, today)
    is_current = latest >= _monday(today) - WEEK
    now = today if is_current else latest + DAY
    monday, month_end = _monday(now), now.replace(day=1) - DAY
    day_name = {today: "Today", today - DAY: "Yesterday"}.get(latest) or date_format(latest, "D j M")
    week_name = "Last week" if is_current else f"Week of {date_format(monday - WEEK, 'j M')}"
    return [
        NamedPeriod(day_name, latest, latest),
        *([NamedPeriod("This week", monday, today)] if is_current and latest >= monday else []),
        NamedPeriod(week_name, monday - WEEK, monday - DAY),
        NamedPeriod("Last month" if is_current else date_format(month_end, "F"), month_end.replace(day=1), month_end),
        *(NamedPeriod(f"{weeks} weeks", latest - weeks * WEEK + DAY, latest) for weeks in (4, 13)),
    ]


def _monday(day: date) -> date:
    return day - timedelta(days=day.weekday())
