"""What happened in a period, as one viewer may see it: the figures that the words and the actions rest on."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cached_property
from operator import attrgetter

from django.db.models import Count, Min

from analytics.briefing.periods import Dates, Periods
from analytics.briefing.split import split_of
from analytics.briefing.totals import JobTotals, ShiftTotals, empty_row, total_of
from analytics.reporting.briefing import BriefingRow, SplitRow
from analytics.reporting.comparisons import OverloadRow
from analytics.reporting.formulas import change
from analytics.reporting.workload import WITH_DATA
from analytics.workload.overload import overloaded, overloaded_ids
from warehouse.sites.access import MANAGERS, Viewer
from warehouse.workforce.naming import only_tags_have_shifts


class Happenings:
    """`periods` is None on a site without any data. Each figure is worked out when it is first asked for."""

    def __init__(self, viewer: Viewer, dates: Dates | None, filters: Mapping[str, str] = {}) -> None:
        self.viewer, self.site, self.filters = viewer, viewer.site, filters
        self.periods = Periods(*dates) if dates else None
        self.shifts = ShiftTotals(viewer, self.periods, filters) if self.periods else None
        self.has_walking = bool(self.shifts and total_of(self.shifts.now, WITH_DATA))

    @cached_property
    def _jobs(self) -> JobTotals | None:
        """Only where nobody was measured. Jobs have no team totals, and the filters are those of shifts."""
        if self.has_walking or self.filters or not self.periods or not self.viewer.may(MANAGERS):
            return None
        totals = JobTotals(self.viewer, self.periods)
        return totals if totals.row()["lines"] else None

    @property
    def is_from_jobs(self) -> bool:
        return self._jobs is not None

    @property
    def has_figures(self) -> bool:
        return self.has_walking or self.is_from_jobs

    @property
    def is_partial(self) -> bool:
        totals = self._jobs or self.shifts
        return bool(totals and totals.is_partial)

    @cached_property
    def total(self) -> BriefingRow:
        totals = self._jobs or self.shifts
        row = totals.row() if totals else empty_row(self.site)
        if self.shifts and self.overloaded_ids is not None:
            row.update(overloaded=len(self.overloaded_ids))
            # A week's limit cannot be held against some of its days.
            if self.shifts.compared[1] and not self.is_partial:
                before = len(self._overloaded_on(self.shifts, self.shifts.periods.before))
                row.update(before_overloaded=before, change_overloaded=change(len(self.overloaded_ids), before))
        return row

    @cached_property
    def split(self) -> SplitRow | None:
        return split_of(self.shifts) if self.shifts else None

    @cached_property
    def overloaded_ids(self) -> list[int] | None:
        """None where single people are not shown or not known."""
        if not (self.shifts and self.has_walking and self.viewer.may(MANAGERS)) or only_tags_have_shifts(self.viewer):
            return None
        return self._overloaded_on(self.shifts, self.shifts.periods.now)

    def _overloaded_on(self, totals: ShiftTotals, dates: Dates) -> list[int]:
        return overloaded_ids(self.viewer, totals.shifts_on(dates), *dates)

    @cached_property
    def overloaded(self) -> list[OverloadRow]:
        """The same workers with their figures, which take longer to find."""
        if not (self.shifts and self.overloaded_ids):
            return []
        dates = self.shifts.periods.now
        return overloaded(self.viewer, self.shifts.shifts_on(dates), *dates)

    @cached_property
    def by_shift(self) -> list[BriefingRow]:
        """By the shifts' names, which team totals do not have."""
        return [] if self.viewer.totals_only else self._groups("shift", "shift", str)

    @cached_property
    def by_team(self) -> list[BriefingRow]:
        return self._groups("team", "team_id", dict(self.site.teams.values_list("pk", "name")).get)

    def _groups(self, grouping: str, attribute: str, name_of: Callable[..., str | None]) -> list[BriefingRow]:
        """Those who walk furthest in a shift come first."""
        if not (self.shifts and self.has_walking) or self.viewer.worker_id:
            return []
        over, rows = Counter(each[attribute] for each in self._places_of_overloaded), []
        for key, row in self.shifts.rows_by(attrgetter(attribute)).items():
            row.update(
                grouping=grouping, name=name_of(key), overloaded=None if self.overloaded_ids is None else over[key]
            )
            rows.append(row)
        return sorted(rows, key=lambda row: (-(row.number("mean_distance_m") or 0), row.name or ""))

    @cached_property
    def _places_of_overloaded(self) -> list[dict[str, object]]:
        """For each overloaded worker, the shift's name and the team in which they worked most often."""
        if not (self.shifts and self.overloaded_ids):
            return []
        shifts = self.shifts.shifts_on(self.shifts.periods.now)
        theirs = shifts.filter(worker__in=self.overloaded_ids)
        worked = theirs.values_list("worker", "name", "team").annotate(times=Count("pk"), since=Min("start"))
        commonest_last = worked.order_by("times", "-since")
        return list({pk: {"shift": name, "team_id": team_id} for pk, name, team_id, *_ in commonest_last}.values())
