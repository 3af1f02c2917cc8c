"""Which of a worker's roster rows are parts of one shift. Time clocks start a new row at midnight and after a break."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import pairwise

from warehouse.periods import Period, joined
from warehouse.sites.models import Site
from warehouse.workforce import breaks
from warehouse.workforce.careers import Career
from warehouse.workforce.inference import occurrences
from warehouse.workforce.models import PLACE, RosterEntry, Shift, ShiftPattern

MAX_SEAM = timedelta(minutes=2)  # as from 23:59 to 00:01, which is no break
MAX_BREAK = timedelta(hours=2)  # a longer gap makes a split shift
MIN_DOUBLE = timedelta(hours=15)
MAX_CHAIN = timedelta(hours=25)  # so that no row moves a shift that is days away
PATTERN_TOLERANCE = timedelta(minutes=30)

Rows = list[RosterEntry]


def rostered_shifts(
    entries: Sequence[RosterEntry],
    taken: Sequence[Period],
    patterns: Sequence[ShiftPattern],
    site: Site,
    career: Career,
) -> list[Shift]:
    """The shifts of one worker's rows, which are in time order. None reaches into a period that is `taken`."""
    chains: list[Rows] = []
    for entry in entries:
        last = chains[-1][-1] if chains else None
        # Two rows can overlap once their workers are merged.
        if any(entry.period & other for other in taken) or (last and last.end > entry.start):
            continue
        if last and _continues(last, entry, site) and not any(Period(last.end, entry.start) & each for each in taken):
            chains[-1].append(entry)
        else:
            chains.append([entry])
    return [_shift_of(rows, career, site) for chain in chains for rows in _cut_doubles(chain, patterns, site)]


def _continues(earlier: RosterEntry, later: RosterEntry, site: Site) -> bool:
    gap = later.start - earlier.end
    if gap > MAX_BREAK or later.end - earlier.start >= MIN_DOUBLE or (earlier.stands_alone and later.stands_alone):
        return False
    if gap <= MAX_SEAM and site.local_date(earlier.end - MAX_SEAM) != site.local_date(later.start + MAX_SEAM):
        return True
    # A shift has one team and one role, so someone who is moved starts another, and each team keeps its own metres.
    places = ((getattr(earlier, name), getattr(later, name)) for name in PLACE)
    return all(before == after for before, after in places if before and after)


def _cut_doubles(rows: Rows, patterns: Sequence[ShiftPattern], site: Site) -> Iterator[Rows]:
    """Cuts between two whole shifts of the pattern, and else near the middle of what is too long for one."""
    whole = _period_of(rows)
    if len(rows) == 1 or whole.length > MAX_CHAIN:
        yield from ([row] for row in rows)
        return
    slots = [slot for _, slot in occurrences(patterns, whole, site)]

    def fills_a_slot(part: Rows) -> bool:
        hours = _period_of(part)
        return any(max(abs(slot.start - hours.start), abs(slot.end - hours.end)) <= PATTERN_TOLERANCE for slot in slots)

    seams = range(1, len(rows))
    cuts = [seam for seam in seams if fills_a_slot(rows[:seam]) and fills_a_slot(rows[seam:])]
    if not cuts and whole.length >= MIN_DOUBLE:
        cuts = [min(seams, key=lambda seam: abs(rows[seam].start - whole.start - whole.length / 2))]
    if cuts and not fills_a_slot(rows):
        yield from _cut_doubles(rows[: cuts[0]], patterns, site)
        yield from _cut_doubles(rows[cuts[0] :], patterns, site)
    else:
        yield rows


def _shift_of(rows: Rows, career: Career, site: Site) -> Shift:
    gaps = (Period(earlier.period.end, later.period.start) for earlier, later in pairwise(rows))
    pauses = [gap for gap in gaps if gap.length > MAX_SEAM]
    pauses += (pause for row in rows for pause in breaks.restored(row.breaks))
    longest_first = sorted(rows, key=lambda row: row.period.length, reverse=True)
    return Shift(
        start=rows[0].start,
        end=rows[-1].end,
        basis=Shift.Basis.ROSTER.value,
        breaks=breaks.stored(joined(pauses)),
        **career.given_place(longest_first, site.local_date(rows[0].start)),
    )


def _period_of(rows: Rows) -> Period:
    return Period.between(rows[0].start, rows[-1].end)
