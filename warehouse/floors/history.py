"""What holds when for one zone, aisle or bin, worked out from all that files and edits have said of it.

Every statement is stored, also one that says nothing new, so that taking any of them back leaves the right history.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from datetime import date, datetime
from itertools import pairwise
from typing import NamedTuple

from django.utils import timezone

from warehouse.periods import ALWAYS, MILLISECOND, Period, joined
from warehouse.sites.models import Site
from warehouse.validity import UNDATED, Validity


class LayoutEdit(NamedTuple):
    """What one file or edit says of one thing. A `value` of None removes it, and `id` is the caller's row."""

    id: int
    value: Hashable
    made_at: datetime
    validity: Validity
    from_file: bool
    succeeds_another: bool = False  # so it is no news about the past, even if it is the first of its name
    in_whole_file: bool = False  # which describes all of a floor, so it holds as a whole from its start


class LayoutVersion(NamedTuple):
    id: int
    value: Hashable
    period: Period


Timeline = dict[datetime, LayoutEdit]  # by the time from which each holds


def versions_of(statements: Iterable[LayoutEdit]) -> list[LayoutVersion]:
    """Takes the statements in the order in which they were made, and returns what holds, in time order."""
    filed: Timeline = {}
    edited: Timeline = {}
    overruled: set[datetime] = set()  # the starts in `filed` that an edit has replaced
    last_filed = None
    for each in statements:
        start = each.validity.start(each.made_at, used=bool(filed or edited) or each.succeeds_another)
        end = max(start, each.made_at) if each.validity.correct_past else start
        replaced = {since for since in (*filed, *edited) if start <= since <= end}
        if each.from_file:
            is_undated = each.validity == UNDATED and not each.in_whole_file
            is_repeat = is_undated and each.value == last_filed
            last_filed = each.value
            if is_repeat or all(_value_at(filed, since) == each.value for since in (start, *replaced)):
                if not is_undated:  # it ends whatever is later dated before it
                    filed.setdefault(start, each)
                continue
            filed = _without(filed, replaced) | {start: each}
            edited = _without(edited, replaced)
            overruled -= replaced
        else:
            edited = _without(edited, replaced) | {start: each}
            overruled |= replaced & filed.keys()
    held = _changes(_without(_changes(filed), overruled) | edited)
    return [
        LayoutVersion(held[since].id, held[since].value, Period.between(since, until))
        for since, until in pairwise([*held, ALWAYS.end])
        if held[since].value is not None
    ]


def _value_at(timeline: Timeline, instant: datetime) -> Hashable:
    begun = [since for since in timeline if since <= instant]
    return timeline[max(begun)].value if begun else None


def _without(timeline: Timeline, starts: set[datetime]) -> Timeline:
    return {since: each for since, each in timeline.items() if since not in starts}


def _changes(timeline: Timeline) -> Timeline:
    """In time order, and without the statements that repeat the one before."""
    found, value = {}, None
    for since in sorted(timeline):
        if timeline[since].value != value:
            found[since], value = timeline[since], timeline[since].value
    return found


def differences(before: Iterable[tuple[Hashable, Period]], after: Iterable[tuple[Hashable, Period]]) -> list[Period]:
    """The times at which two histories differ. Each lists things, with their values, and when they hold."""
    steps: Mapping[Hashable, Counter[datetime]] = defaultdict(Counter)
    was, now = set(before), set(after)
    for history, sign in (was - now, 1), (now - was, -1):
        for thing, period in history:
            steps[thing][period.start] += sign
            steps[thing][period.end] -= sign
    found = set()
    for own in steps.values():
        balance = 0
        for start, end in pairwise(sorted(own)):
            balance += own[start]
            if balance:
                found.add(Period(start, end))
    return joined(found)


def end_of_date(site: Site, day: date | None) -> datetime:
    """The time whose layout is shown for a period that ends on this date. It is never later than now."""
    now = timezone.now()
    return min(now, site.days(day, day).end - MILLISECOND) if day else now
