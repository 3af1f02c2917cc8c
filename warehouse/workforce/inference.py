"""When someone without a roster was at work, judged from when their tag was heard."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, time, timedelta

from mlcore import STEP_S
from warehouse.periods import Period, joined
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift, ShiftPattern

STEP = timedelta(seconds=STEP_S)
DAY = timedelta(days=1)
MIN_REST = timedelta(hours=4)  # a shorter silence lies within a shift
OPEN_FOR = timedelta(minutes=15)  # for this long after its last live fix, a shift without given hours still runs
MAX_SHIFT = timedelta(hours=16)
MIN_ACTIVITY = timedelta(seconds=3)  # a lone fix is no shift
MAX_BLIP, MIN_WORK = timedelta(minutes=1), timedelta(minutes=30)
MAX_OUTSIDE_PATTERN = 0.25
# A change to the inputs moves no inferred shift that is further from it than this.
REACH = 2 * DAY
MAX_START_DIFFERENCE = timedelta(hours=2)


def infer_shifts(
    heard: Iterable[Period], rostered: Sequence[Period], patterns: Sequence[ShiftPattern], site: Site
) -> list[tuple[Period, str]]:
    """Periods with their basis, overlapping neither each other nor the roster."""
    parts = [
        (part, stretch.length > MAX_SHIFT)
        for stretch in joined(_without_blips(heard, rostered), MIN_REST)
        for part in _cut_if_endless(stretch, site)
        if part.length >= MIN_ACTIVITY and not any(part & shift for shift in rostered)
    ]
    stretches = [part for part, _ in parts]
    candidates = [
        (-((slot & stretch).length / Period.around([slot, stretch]).length), rank, slot, stretch)
        for stretch, endless in parts
        if endless or _follows_pattern(stretch, patterns, site)
        for rank, slot in occurrences(patterns, stretch, site)
    ]
    taken, shifts, explained = list(rostered), [], set()
    for _, _, slot, stretch in sorted(candidates):
        free = max(slot.without(taken), key=lambda part: part.length, default=None)
        shared = (free & stretch).length if free else timedelta()
        if free and (shared >= slot.length / 2 or (shared >= stretch.length / 2 and stretch not in explained)):
            taken.append(free)
            explained.add(stretch)
            shifts.append((free, Shift.Basis.PATTERN.value))
    for stretch in stretches:
        covered = sum(((stretch & shift).length for shift in taken), timedelta())
        if stretch not in explained and covered < stretch.length / 2:
            free = max(stretch.rounded_up(STEP).without(taken), key=lambda part: part.length)
            taken.append(free)
            shifts.append((Period(free.start, free.end - free.length % STEP), Shift.Basis.ACTIVITY.value))
    return shifts


def nearest_pattern(start: datetime, patterns: Sequence[ShiftPattern], site: Site) -> ShiftPattern | None:
    nearby = [
        (abs(slot.start - start), rank)
        for rank, slot in occurrences(patterns, Period(start, start).padded(MAX_START_DIFFERENCE), site)
        if abs(slot.start - start) <= MAX_START_DIFFERENCE
    ]
    return patterns[min(nearby)[1]] if nearby else None


def part_of_day(start: datetime, site: Site) -> str:
    hour = start.astimezone(site.zone).hour
    return "Morning" if 4 <= hour < 12 else "Afternoon" if 12 <= hour < 18 else "Night"


def _without_blips(heard: Iterable[Period], rostered: Sequence[Period]) -> list[Period]:
    """A tag that wakes for a moment in its locker is not at work. A short test walk with nothing around it is."""
    spells = joined(heard, MIN_WORK)
    work = [spell.padded(DAY) for spell in (*spells, *rostered) if spell.length >= MIN_WORK]
    return [spell for spell in spells if spell.length > MAX_BLIP or not any(spell & around for around in work)]


def _follows_pattern(stretch: Period, patterns: Sequence[ShiftPattern], site: Site) -> bool:
    slots = (slot for _, slot in occurrences(patterns, stretch, site))
    fitting = [slot for slot in slots if (slot & stretch).length >= min(slot.length, stretch.length) / 2]
    return sum((part.length for part in stretch.without(fitting)), timedelta()) <= stretch.length * MAX_OUTSIDE_PATTERN


def _cut_if_endless(stretch: Period, site: Site) -> Iterator[Period]:
    """A tag that never rests is counted by the calendar day."""
    if stretch.length <= MAX_SHIFT:
        yield stretch
        return
    while stretch:
        midnight = datetime.combine(site.local_date(stretch.start) + DAY, time(), site.zone)
        today = stretch & Period.between(stretch.start, midnight)
        yield today
        stretch = Period(today.end, stretch.end)


def occurrences(patterns: Sequence[ShiftPattern], period: Period, site: Site) -> Iterator[tuple[int, Period]]:
    """Each occurrence of a pattern that touches the period, with the pattern's place in the list."""
    day, last_day = site.local_date(period.start) - DAY, site.local_date(period.end)
    while day <= last_day:
        for rank, pattern in enumerate(patterns):
            if (slot := pattern.on(day, site)) and slot & period:
                yield rank, slot
        day += DAY
