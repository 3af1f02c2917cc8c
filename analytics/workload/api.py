from typing import Any

from django.http import Http404, HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.authentication import SessionAuthentication
from rest_framework.decorators import action
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.ledger.groups import Row
from analytics.ledger.reading import Ledger
from analytics.workload import exports, feed, schema
from analytics.workload.overload import overloaded
from analytics.workload.report import GROUPS, Report
from analytics.workload.selection import Selection
from analytics.workload.team_totals import report_for
from analytics.workload.timeline import with_timelines
from warehouse.accounts.authentication import BearerToken, TokenAsPassword
from warehouse.sites.access import MANAGERS, MEMBERS, READERS
from warehouse.web.paging import Paging
from warehouse.web.public_ids import ByPublicId
from warehouse.web.site_api import SiteViewSet, valid
from warehouse.web.table_api import Csv, TableViewSet, table_of
from warehouse.workforce.models import Shift


class ReportViewSet(SiteViewSet):
    model = Shift
    readers = READERS

    def report(self) -> Report:
        return Report(self.viewer.site, Selection(self.viewer, self.request.query_params).shifts())

    def page(self, report: Report) -> list[Row]:
        return list(self.paginate_queryset(report) or [])  # type: ignore[arg-type]


class Workload(TableViewSet):
    model, readers = Shift, MEMBERS

    @extend_schema(parameters=[*schema.FILTERS, schema.GROUP_BY], responses=table_of(schema.WORKLOAD_ROWS))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """Distance, time per status and coverage. CSV and xlsx are not paged."""
        if (group_by := request.query_params.get("group_by")) and group_by not in GROUPS:
            raise ValidationError({"group_by": f"Choose from: {', '.join(GROUPS)}."})
        report = report_for(self.viewer, request.query_params, group_by)
        if self.wants_file:
            return self.file(
                "Workload", f"workload-by-{report.group_by}", exports.columns(report), exports.cells_of(report)
            )
        return self.get_paginated_response(self.paginate_queryset(report))  # type: ignore[arg-type]


class Overload(TableViewSet):
    model, serializer_class, readers = Shift, schema.OverloadRow, MANAGERS

    @extend_schema(parameters=schema.FILTERS, responses=table_of(schema.OverloadRow(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """Workers above the site's limits for a shift or a week. Without dates, in the latest week with data."""
        selection = Selection(self.viewer, request.query_params)
        selection.open_on_latest(self.get_queryset())
        days: Any = [selection.chosen().get(name) for name in ("from", "to")]
        chosen = Ledger(self.viewer.site, selection.shifts())
        return self.table("Overload", overloaded(self.viewer, chosen, *days) if all(days) else [])


class ShiftFeed(TableViewSet):
    model, readers, renderer_classes, pagination_class = Shift, MANAGERS, [Csv], None
    # The first names the scheme that a refusal asks for, and BI tools wait to be asked for Basic.
    authentication_classes = [TokenAsPassword, BearerToken, SessionAuthentication]

    def perform_content_negotiation(self, request: Request, force: bool = False) -> tuple[Any, str]:
        return Csv(), Csv.media_type

    @extend_schema(
        parameters=[*schema.FILTERS[:2], schema.Since], responses={(200, Csv.media_type): OpenApiTypes.BINARY}
    )
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """Every shift as one row of a streamed CSV, with stable ids and columns that add up."""
        # An unescaped + in an address arrives as a space.
        given = {
            name: value.replace(" ", "+") if "T" in value else value
            for name, value in request.query_params.dict().items()
            if value
        }
        since = valid(schema.Since, given).get("updated_since")
        shifts = Selection(self.viewer, {name: given.get(name) for name in ("from", "to")}).shifts()
        return self.file("Shifts", "shifts", feed.COLUMNS, feed.feed_rows(self.viewer, shifts, since))


class Shifts(ByPublicId, ReportViewSet):
    serializer_class = schema.ShiftRow

    @extend_schema(parameters=schema.FILTERS)
    def list(self, request: Request, code: str) -> Response:
        """Shifts follow from rosters, shift patterns and tag activity, and change with those."""
        return self.get_paginated_response(self.page(self.report()))

    def retrieve(self, request: Request, code: str, pk: str) -> Response:
        return Response(self._row(pk))

    @extend_schema(responses=schema.ShiftWithTimeline)
    @action(detail=True)
    def timeline(self, request: Request, code: str, pk: str) -> Response:
        return Response(with_timelines(self.viewer, [self._row(pk)])[0])

    def _row(self, pk: str) -> Any:
        for row in Report(self.viewer.site, self.get_queryset().filter(pk=pk))[:1]:
            return row
        raise Http404


class TimelinePaging(Paging):
    page_size, max_page_size = 10, 50


class Timelines(ReportViewSet):
    serializer_class = schema.ShiftWithTimeline
    pagination_class = TimelinePaging

    @extend_schema(parameters=schema.FILTERS)
    def list(self, request: Request, code: str) -> Response:
        """Shifts with their bouts, of which a picker has over a thousand."""
        return self.get_paginated_response(with_timelines(self.viewer, self.page(self.report())))
