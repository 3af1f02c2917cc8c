"""A briefing's figures in words, for the page, the email and the API alike."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from django.template.defaultfilters import pluralize
from django.utils.formats import date_format
from django.utils.text import get_text_list

from analytics.briefing.happenings import Happenings
from analytics.briefing.periods import Periods, week_of
from analytics.briefing.totals import ShiftTotals
from analytics.reporting.briefing import SplitRow
from warehouse.units import unit_for
from warehouse.web import formats

STEADY = 0.005  # a change that rounds to 0 %
MAX_DAYS_NAMED = 6
# Each part of a split, and what it did where it added walking, and where it took some away.
PARTS = {
    "volume_m": ("more volume added {}", "less volume took off {}"),
    "mix_m": ("the order mix added {}", "the order mix took off {}"),
    "efficiency_m": ("lower efficiency added {}", "better efficiency saved {}"),
    "per_hour_m": ("more walking an hour added {}", "less walking an hour took off {}"),
    "gaps_m": ("{} more shows since the data has fewer gaps", "gaps in the data hid {}"),
}
OF_HOURS = ("more hours on duty added {}", "fewer hours on duty took off {}")
UNCLEAR = ("efficiency added {}, which may be chance", "efficiency took off {}, which may be chance")


@dataclass(frozen=True)
class Tile:
    name: str
    label: str
    value: str
    change: str
    note: str

    @property
    def id(self) -> str:
        return "walked" if self.name == "distance_m" else self.name


@dataclass(frozen=True)
class SplitPart:
    """A part of a split, or its sum. `amount` is in the unit that `size` names, rounded so that the parts add up."""

    name: str
    label: str
    amount: float
    size: str
    may_be_chance: bool = False

    @property
    def text(self) -> str:
        sign = "+" if self.amount > 0 else "\N{MINUS SIGN}" if self.amount else ""
        return sign + self.size


def the_one_before(periods: Periods) -> str:
    days = (periods.last - periods.first).days + 1
    return "the week before" if periods.is_week else "a week before" if days <= 7 else f"the {days:,} days before"


def tiles(found: Happenings) -> list[Tile]:
    total, site = found.total, found.site
    if found.is_from_jobs:
        labels = {"lines": "Lines", "jobs": "Jobs", "lines_per_job": "Lines per job"}
    else:
        labels = {"distance_m": "Measured walking" if total["at_least"] else "Walked"}
        if total["m_per_line"] is not None:
            labels |= {"m_per_line": "Walked per line", "lines_per_hour": "Lines per hour"}
        else:
            labels |= {"mean_distance_m": "Per shift", "m_per_hour": "Per hour on duty"}
        if total["overloaded"] is not None:
            labels["overloaded"] = "Overloaded"
        labels |= {"cost": "Cost of walking"} if total["cost"] is not None else {"walking_s": "Time spent walking"}

    def text(name: str) -> str:
        if name.endswith("cost"):
            return formats.money(total.number(name), site.currency)
        return total.text(name)

    found_tiles = []
    for name, label in labels.items():
        change, note = "", ""
        if total[f"change_{name}"] is not None and name != "overloaded":
            change = total.text(f"change_{name}")
            note = "on the days compared" if found.is_partial else f"from {text(f'before_{name}')}"
        elif total[f"before_{name}"] is not None and found.periods and not found.is_partial:
            note = f"{text(f'before_{name}')} {the_one_before(found.periods)}"
        found_tiles.append(Tile(name, label, text(name), change, note))
    return found_tiles


def parts(split: SplitRow, units: str) -> list[SplitPart]:
    """The parts, and last their sum. The largest has two digits or more, and all are rounded to its last."""
    figures = [each for name in PARTS if (each := SplitRow.declared[name]).of(split) is not None]
    metres = [each.of(split) for each in figures]
    largest_m = max(map(abs, [*metres, split.change_m, 1]))
    unit, unit_m = unit_for(largest_m, units)
    decimals = max(0, 1 - math.floor(math.log10(largest_m / unit_m)))
    steps = _rounded_to_add_up([each / unit_m * 10**decimals for each in metres])
    names = [(each.name, each.label) for each in figures]
    if split.per_hour_m is not None:
        names[0] = "volume_m", "Hours on duty"
    found = []
    for (name, label), step in zip([*names, ("change_m", "In all")], [*steps, sum(steps)], strict=True):
        amount, may_be_chance = step / 10**decimals, name == "efficiency_m" and not split.efficiency_is_clear
        found.append(
            SplitPart(name, label, amount, f"{abs(amount):,.{decimals}f}\N{NO-BREAK SPACE}{unit}", may_be_chance)
        )
    return found


def _rounded_to_add_up(values: Sequence[float]) -> list[int]:
    """The largest remainder method: the whole numbers add up to the rounded sum."""
    whole = [math.floor(each) for each in values]
    by_remainder = sorted(range(len(values)), key=lambda index: whole[index] - values[index])
    for index in by_remainder[: round(sum(values)) - sum(whole)]:
        whole[index] += 1
    return whole


def headline(found: Happenings) -> str:
    if not (found.periods and found.has_figures):
        return "There are no figures for these days"
    name, subject = ("lines", "Lines") if found.is_from_jobs else ("distance_m", "Walking")
    if (change := found.total.number(f"change_{name}")) is None:
        return f"Nothing to compare with {the_one_before(found.periods)}"
    if not found.is_from_jobs and (not found.split or found.split.gaps_m):
        subject = "Measured walking"
    moved = f"{'rose' if change > 0 else 'fell'} by {formats.share(abs(change))}"
    scope = " on the days compared" if found.is_partial else ""
    return f"{subject} {moved if abs(change) >= STEADY else 'held steady'}{scope}"


def explanation(found: Happenings) -> str:
    if not (found.periods and found.has_figures):
        return ""
    if found.is_from_jobs:
        return "No tag or phone measured anyone on these days, so this is what the WMS alone tells."
    if not (split := found.split):
        if found.total["before_distance_m"] is not None:
            return "One of the two periods has no complete shift, so the change cannot be explained."
        return "A change is shown, and explained, once the same day is over and has data in both periods."
    *own, total = parts(split, found.site.units)
    clauses = []
    for part in sorted((each for each in own if each.amount), key=lambda each: -abs(each.amount)):
        phrases = OF_HOURS if part.name == "volume_m" and split.per_hour_m is not None else PARTS[part.name]
        if part.may_be_chance:
            phrases = UNCLEAR
        clauses.append(phrases[part.amount < 0].format(part.size))
    size = f"{total.size} {'more' if total.amount > 0 else 'less'} than" if total.amount else "the same as"
    start = f"That is {size} {the_one_before(found.periods)}"
    return f"{start}: {'; '.join(clauses)}." if clauses else f"{start}."


def caveats(found: Happenings) -> Iterator[str]:
    viewer, totals = found.viewer, found.shifts
    if viewer.totals_only:
        yield (
            f"Only team totals count: complete shifts, on days when {found.site.min_team_size} or more of a team "
            "have one."
        )
        if found.total["m_per_line"] is not None:
            yield "Walking per line includes that between jobs."
    if found.is_partial and (found.is_from_jobs or viewer.totals_only):
        yield "Only the days that both periods have are compared."
    if not (totals and found.has_walking):
        return
    if found.is_partial and not viewer.totals_only:
        compared = sorted({crew.date for crew in totals.compared[0]})
        yield (
            f"Only {days_named(compared)} {pluralize(compared, 'is,are')} compared, since the others are not over, "
            "or lack data in one period."
        )
    if not viewer.worker_id:
        yield from _about_jobs(found, totals)


def _about_jobs(found: Happenings, totals: ShiftTotals) -> Iterator[str]:
    has_efficiency = bool(found.split and found.split.efficiency_m is not None)
    then = "Efficiency rests on the shifts that have jobs." if has_efficiency else ""
    if days := totals.days_without_jobs:
        yield f"There are no job figures for {days_named(days)}. {then}".strip()
    elif totals.lacks_jobs is not None:
        yield f"Far fewer shifts have jobs in the {'later' if totals.lacks_jobs else 'earlier'} period. {then}".strip()
    if found.split and not has_efficiency:
        yield "Telling order mix from efficiency takes the WMS's jobs, in enough shifts of both periods."


def days_named(days: Sequence[date]) -> str:
    """Such as “Mon 2 and Tue 3 Mar”, or “12 days”. They are in order."""
    if len(days) > MAX_DAYS_NAMED:
        return f"{len(days):,} days"
    if len(days) > 2 and (days[-1] - days[0]).days == len(days) - 1:
        return f"{date_format(days[0], 'D j M')} to {date_format(days[-1], 'D j M')}"
    is_one_week = week_of(days[0]) == week_of(days[-1]) and days[0].month == days[-1].month
    names = [date_format(day, "D j" if is_one_week and day != days[-1] else "D j M") for day in days]
    return str(get_text_list([*names], "and"))
