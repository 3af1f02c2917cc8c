from collections.abc import Sequence

from django.http import HttpResponseBase
from drf_spectacular.helpers import forced_singular_serializer
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.briefing.briefing import Briefing
from analytics.briefing.periods import opening_week
from analytics.reporting.briefing import ActionRow, BriefingRow, SplitRow, SummaryRow
from analytics.reporting.figures import Row
from analytics.workload import schema
from analytics.workload.team_totals import refuse_other_filters, selection_for
from warehouse.sites.access import OFFICE
from warehouse.web.table_api import TableViewSet, table_of
from warehouse.workforce.models import Shift


class WholeBriefing(SummaryRow.serializer()):  # type: ignore[misc]
    total = BriefingRow.serializer()()
    split = SplitRow.serializer()(allow_null=True)
    actions = ActionRow.serializer()(many=True)
    shifts = BriefingRow.serializer()(many=True)
    teams = BriefingRow.serializer()(many=True)


class Briefings(TableViewSet):
    model, serializer_class, readers, pagination_class = Shift, WholeBriefing, OFFICE, None

    @extend_schema(parameters=schema.FILTERS, responses=table_of(forced_singular_serializer(WholeBriefing)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """What the overview says. Without dates, of last calendar week. A file has the total, shifts and teams."""
        refuse_other_filters(self.viewer, request.query_params)
        selection = selection_for(self.viewer, request.query_params)
        selection.open_on(opening_week(self.viewer))
        selection.open_on_latest(selection.within_reach())
        found = Briefing.of(self.viewer, selection.chosen())
        if self.wants_file:
            return self.table("Briefing", [found.total, *found.by_shift, *found.by_team], BriefingRow.serializer())
        lists: dict[str, Sequence[Row]] = {"actions": found.actions, "shifts": found.by_shift, "teams": found.by_team}
        answer = {**found.summary, "total": dict(found.total), "split": found.split and dict(found.split)}
        return Response(answer | {name: [*map(dict, rows)] for name, rows in lists.items()})
