"""The sums of two periods, from one pass over their shifts or, without tags, over their jobs."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from operator import itemgetter

from django.db.models import Case, Count, F, Q, QuerySet, Sum, When
from django.utils import timezone

from analytics.briefing.periods import Dates, Periods, jobs_on, span_of_jobs, span_of_shifts, today_at, unmeasured
from analytics.proof.observations import beyond_exports
from analytics.reporting import briefing as figures
from analytics.reporting.briefing import BriefingRow, PeriodRow
from analytics.reporting.columns import DAY, SITE, Amount, Cells, Column, add_up
from analytics.reporting.formulas import change, ratio
from analytics.reporting.states import HAS_DATA, OVER, RELIABLE
from analytics.reporting.workload import DISTANCE_MM, ON_DUTY_S, ONE, WITH_DATA
from analytics.workload.team_totals import of_cells, selection_for
from warehouse.sites.access import Viewer
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift

MIN_KEPT_WITH_JOBS = 0.75  # of the other period's share of shifts with jobs
TeamDay = tuple[int | None, date]


def _well_observed(site: Site) -> Q:
    return HAS_DATA & RELIABLE & OVER & Q(result__coverage__gte=site.min_coverage_percent / 100)


OBSERVED_SHIFTS, OBSERVED_MM = Amount(ONE, _well_observed), Amount("result__distance_mm", _well_observed)
OBSERVED_S = Amount(F("result__on_duty_s") * F("result__coverage"), _well_observed)
UNFINISHED = Amount(ONE, lambda site: Q(end__gt=timezone.now()))
MEASURED_WHOLE = Amount(ONE, OVER & Q(result__isnull=False))
BEYOND_EXPORTS, RIDDEN_MM = Amount(ONE, Q(jobs_known=False)), Amount("result__riding_mm")
OF_JOBS = [figures.LINES, figures.JOBS, figures.RATED_SHIFTS, figures.RATED_LINES, figures.OBSERVED_LINES]
OF_JOBS += [figures.RATED_MM, figures.RATED_S]
_DECLARED = [each for figure in PeriodRow.declared.values() for each in figure.columns if isinstance(each, Amount)]
_OTHERS = ON_DUTY_S, OBSERVED_SHIFTS, OBSERVED_MM, OBSERVED_S, UNFINISHED, MEASURED_WHOLE, RIDDEN_MM
AMOUNTS = list(dict.fromkeys([*_DECLARED, *OF_JOBS, *_OTHERS]))
_amounts_of = itemgetter(*AMOUNTS)


@dataclass(frozen=True)
class Crew:
    """The sums of one team's shifts of one name on one date. Under team totals, of all its shifts on that date."""

    team_id: int | None
    date: date
    shift: str | None
    sums: Cells

    @property
    def team_day(self) -> TeamDay:
        return self.team_id, self.date


def total_of(crews: Iterable[Crew], amount: Amount) -> float:
    return sum(each.sums[amount] for each in crews)


class ShiftTotals:
    """`now` has the crews of all the chosen days, and `compared` those of both periods that can be compared."""

    def __init__(self, viewer: Viewer, periods: Periods, filters: Mapping[str, str]) -> None:
        self.viewer, self.site, self.periods = viewer, viewer.site, periods
        self._span = span_of_shifts(self.site) or periods.now
        # The stretch before a very long one may begin earlier than a filter can.
        self._dates = min(max(periods.before[0], self._span[0]), periods.first), periods.last
        self._selection = selection_for(viewer, {**filters, "from": self._dates[0], "to": self._dates[1]})
        is_known = Case(When(beyond_exports(self.site), then=False), default=True)
        self._shifts = self._selection.shifts().alias(jobs_known=is_known)
        if (periods.first - periods.before[1]).days > 1:
            self._shifts = self._shifts.exclude(date__gt=periods.before[1], date__lt=periods.first)
        self._crews = self._team_days() if viewer.totals_only else self._by_shift_name()
        if viewer.worker_id:  # a worker's login reads no jobs
            for crew in self._crews:
                crew.sums.update(dict.fromkeys(OF_JOBS, 0))
        self.now = [each for each in self._crews if each.date >= periods.first]

    def _by_shift_name(self) -> list[Crew]:
        rows = add_up(self.site, self._shifts, AMOUNTS, Column("team"), DAY, Column("name"))
        return [Crew(team, day, name, dict(zip(AMOUNTS, sums, strict=True))) for team, day, name, *sums in rows]

    def _team_days(self) -> list[Crew]:
        """A team's day has job figures only if enough of its people had jobs.

        Its walking and hours then count whole, since leaving out the few without a job would tell theirs.
        """
        amounts, crews = [*AMOUNTS, figures.RATED_PEOPLE, BEYOND_EXPORTS], []
        for team, day, *values in add_up(self.site, self._shifts, amounts, Column("team"), DAY):
            sums: Cells = dict(zip(amounts, values, strict=True))
            sums |= {figures.RATED_MM: sums[DISTANCE_MM], figures.RATED_S: sums[ON_DUTY_S]}
            if sums[figures.RATED_PEOPLE] < self.site.min_team_size or sums[BEYOND_EXPORTS]:
                sums |= dict.fromkeys(OF_JOBS, 0)
            crews.append(Crew(team, day, None, sums))
        return crews

    @cached_property
    def _missing_days(self) -> set[date]:
        """Those that are not over or were not measured."""
        today = today_at(self.site)
        dates = {day for each in self._crews for day in (each.date, self.periods.counterpart(each.date))}
        with_data = {each.date for each in self._crews if each.sums[WITH_DATA]}
        running = {each.date for each in self._crews if each.sums[UNFINISHED]}
        return unmeasured(self.site, self._span, dates - with_data) | running | {day for day in dates if day >= today}

    @cached_property
    def left_out(self) -> list[Crew]:
        """The crews of each day that is missing or withheld, and of its counterpart."""
        counterpart, withheld = self.periods.counterpart, self._withheld() if self.viewer.totals_only else set()
        return [
            each
            for each in self._crews
            if self._missing_days & {each.date, counterpart(each.date)}
            or (each.team_id, counterpart(each.date)) in withheld
        ]

    def _withheld(self) -> set[TeamDay]:
        worked = self._selection.within_reach().filter(date__range=self._dates).order_by().values_list("team", "date")
        return set[TeamDay](worked.distinct()) - {each.team_day for each in self._crews}

    @cached_property
    def compared(self) -> tuple[list[Crew], list[Crew]]:
        """Now and before. Both are empty unless each has data."""
        left_out = {each.team_day for each in self.left_out}
        crews = [each for each in self._crews if each.team_day not in left_out]
        now, before = ([each for each in crews if (each.date >= self.periods.first) == side] for side in (True, False))
        return (now, before) if total_of(now, WITH_DATA) and total_of(before, WITH_DATA) else ([], [])

    @property
    def is_partial(self) -> bool:
        return bool(self.compared[0] and total_of(self.left_out, WITH_DATA))

    def shifts_on(self, dates: Dates) -> QuerySet[Shift]:
        return self._shifts.filter(date__range=dates)

    def compared_with_jobs(self) -> tuple[QuerySet[Shift], QuerySet[Shift]]:
        """The shifts, now and before, that the compared crews' job rates rest on."""
        left_out = {each.team_day for each in self.left_out}
        if self.viewer.totals_only:
            left_out |= {each.team_day for each in self._crews if not each.sums[figures.RATED_SHIFTS]}
        shifts = self._shifts.filter(figures.with_jobs(self.site)).exclude(of_cells(left_out))
        return shifts.filter(date__gte=self.periods.first), shifts.filter(date__lt=self.periods.first)

    @cached_property
    def days_without_jobs(self) -> list[date]:
        """The compared days with walking and no line, whose counterpart has lines."""
        crews = [*self.compared[0], *self.compared[1]]
        with_lines = {each.date for each in crews if each.sums[figures.LINES]}
        walked = {each.date for each in crews if each.sums[WITH_DATA]}
        return sorted(day for day in walked - with_lines if self.periods.counterpart(day) in with_lines)

    @cached_property
    def lacks_jobs(self) -> bool | None:
        """Whether it is the later period in which a far smaller share of the shifts has jobs. None if neither."""
        now, before = (
            ratio(total_of(crews, figures.RATED_SHIFTS), total_of(crews, OBSERVED_SHIFTS)) for crews in self.compared
        )
        if now is None or before is None or min(now, before) >= MIN_KEPT_WITH_JOBS * max(now, before):
            return None
        return now < before

    def row(self) -> BriefingRow:
        return self._row(self.now, *self.compared)

    def rows_by(self, key_of: Callable[[Crew], Hashable]) -> dict[Hashable, BriefingRow]:
        """For each group that has a shift on the chosen days."""
        groups: dict[Hashable, tuple[list[Crew], ...]] = defaultdict(lambda: ([], [], []))
        for index, crews in enumerate((self.now, *self.compared)):
            for crew in crews:
                groups[key_of(crew)][index].append(crew)
        return {key: self._row(*crews) for key, crews in groups.items() if crews[0]}

    def _row(self, *crews: list[Crew]) -> BriefingRow:
        whole, now, before = map(_sums, crews)
        row = _side_by_side(self.site, whole, now, before if self.compared[1] else None)
        if self.days_without_jobs or self.lacks_jobs is not None:
            row.update(change_lines=None, change_jobs=None)
        if self.viewer.worker_id:
            row.update(cost=None, before_cost=None, change_cost=None)
        return row


class JobTotals:
    """What the WMS alone tells. Only the days that lie within its exports in both periods are compared."""

    def __init__(self, viewer: Viewer, periods: Periods) -> None:
        self._viewer, span, counterpart = viewer, span_of_jobs(viewer.site) or periods.now, periods.counterpart
        first = periods.first + max(span[0] - periods.before[0], timedelta())
        last = min(periods.last, span[1], today_at(viewer.site) - timedelta(days=1))
        self._whole, self._now, self.is_partial = self._sums(*periods.now), _sums([]), False
        self._before: Cells | None = None
        if first <= last and (before := self._sums(counterpart(first), counterpart(last)))[figures.LINES]:
            self._now, self._before = self._sums(first, last), before
            earlier = self._sums(max(periods.before[0], span[0]), periods.before[1])
            self.is_partial = (self._now, before) != (self._whole, earlier)

    def _sums(self, first: date, last: date) -> Cells:
        found = jobs_on(self._viewer, (first, last)).aggregate(lines=Sum("line_count", default=0), jobs=Count("id"))
        return _sums([]) | {figures.LINES: found["lines"], figures.JOBS: found["jobs"]}

    def row(self) -> BriefingRow:
        return _side_by_side(self._viewer.site, self._whole, self._now, self._before)


def _sums(crews: Collection[Crew]) -> Cells:
    columns = zip([0] * len(AMOUNTS), *(_amounts_of(crew.sums) for crew in crews), strict=True)
    return dict(zip(AMOUNTS, map(sum, columns), strict=True))


def _side_by_side(site: Site, whole: Cells, now: Cells, before: Cells | None) -> BriefingRow:
    def figures_of(sums: Cells) -> PeriodRow:
        return PeriodRow(sums | {SITE: site, figures.OVERLOADED: None})

    values = dict.fromkeys(BriefingRow.declared) | {"grouping": "total"} | dict(figures_of(whole))
    if before:
        later, earlier = figures_of(now), figures_of(before)
        for name in figures.COMPARED:
            figure = PeriodRow.declared[name]
            values[f"before_{name}"] = figure.of(earlier)
            values[f"change_{name}"] = change(figure.of(later), figure.of(earlier))
    return BriefingRow.given(site, **values)


def empty_row(site: Site) -> BriefingRow:
    return _side_by_side(site, _sums([]), _sums([]), None)
