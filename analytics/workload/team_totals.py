"""All that is shown where single people are not: sums over whole teams and whole days.

Every such report is a sum of the same cells, one for each team and date, so no difference of two is less than a cell.
A cell counts only once its shifts are over, and only if enough people have a complete shift in it.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import Count, Max, Q, QuerySet
from django.utils import timezone

from analytics.reporting.breakdown import BREAKDOWNS, Breakdown
from analytics.reporting.report import Report
from analytics.reporting.states import ranked
from analytics.reporting.workload import by_group, by_shift
from analytics.workload.selection import LOOKUPS, Selection
from warehouse.sites.access import Viewer
from warehouse.workforce.models import Shift, Team

FILTERS, GROUPS = ("from", "to", "team"), ("team", "day", "week", "month")
ONLY_TOTALS = "Only team totals are shown here: by team, day, week or month, and filtered by dates and team."


class TeamSelection(Selection):
    def teams(self) -> QuerySet[Team, str]:
        teams = self.viewer.site.teams.all()
        return (teams if self.viewer.team_ids is None else teams.filter(pk__in=self.viewer.team_ids)).values_list(
            "name", flat=True
        )

    def within_reach(self) -> QuerySet[Shift]:
        shifts = self.viewer.site.shifts.filter(date__lt=self.viewer.site.local_date(timezone.now()))
        return shifts if self.viewer.team_ids is None else shifts.filter(team__in=self.viewer.team_ids)

    def shifts(self) -> QuerySet[Shift]:
        site, now = self.viewer.site, timezone.now()
        shifts = self.within_reach().filter(**{LOOKUPS[name]: value for name, value in self.chosen().items()})
        cells: Any = (
            shifts.order_by()
            .values_list("team", "date")
            .annotate(people=Count("worker", distinct=True, filter=ranked(site)), last=Max("end"))
        )
        withheld = cells.filter(Q(people__lt=site.min_team_size) | Q(last__gt=now))
        return shifts.filter(ranked(site)).exclude(of_cells((team_id, day) for team_id, day, *_ in withheld))


def selection_for(viewer: Viewer, given: Mapping[str, object]) -> Selection:
    return (TeamSelection if viewer.totals_only else Selection)(viewer, given)


def refuse_other_filters(viewer: Viewer, given: Mapping[str, object]) -> None:
    if viewer.totals_only and any(given.get(name) for name in LOOKUPS.keys() - set(FILTERS)):
        raise PermissionDenied(ONLY_TOTALS)


def of_cells(cells: Iterable[tuple[int | None, date]]) -> Q:
    """The shifts of these cells, each of which is a team's key and a date."""
    by_team, found = defaultdict(list), Q(pk__in=[])
    for team_id, day in cells:
        by_team[team_id].append(day)
    for team_id, days in by_team.items():
        found |= Q(team=team_id, date__in=days)
    return found


def report_for(viewer: Viewer, given: Mapping[str, object], group_by: str | None) -> Report:
    """The workload report, as far as this viewer may see it."""
    group_by = group_by or default_grouping(viewer)
    if viewer.totals_only and group_by not in GROUPS:
        raise PermissionDenied(ONLY_TOTALS)
    refuse_other_filters(viewer, given)
    shifts = selection_for(viewer, given).shifts()
    if group_by == "shift":
        return by_shift(viewer.site, shifts)
    if row_class := BREAKDOWNS.get(group_by):
        if viewer.worker_id:
            raise PermissionDenied("These rows have the site's labour cost and clients, so they are for managers.")
        return Breakdown(row_class, viewer.site, shifts)
    return by_group(viewer.site, shifts, group_by, team_totals=viewer.totals_only)


def default_grouping(viewer: Viewer) -> str:
    return "team" if viewer.totals_only else "shift"
