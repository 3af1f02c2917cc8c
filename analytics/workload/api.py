from typing import Any

from django.http import Http404, HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.reporting import shift_feed
from analytics.reporting.comparisons import OverloadRow
from analytics.reporting.report import Report
from analytics.reporting.workload import ShiftRow, by_shift
from analytics.workload import schema
from analytics.workload.feed_api import FeedViewSet
from analytics.workload.overload import compared, overloaded
from analytics.workload.selection import Selection
from analytics.workload.team_totals import default_grouping, report_for
from analytics.workload.timeline import with_timelines
from warehouse.sites.access import MANAGERS, MEMBERS, READERS
from warehouse.web.paging import Paging
from warehouse.web.public_ids import ByPublicId
from warehouse.web.site_api import SiteViewSet
from warehouse.web.table_api import TableViewSet, table_of
from warehouse.workforce.models import Shift


class ReportViewSet(SiteViewSet):
    model = Shift
    readers = READERS

    def report(self) -> Report[ShiftRow]:
        return by_shift(self.viewer.site, Selection(self.viewer, self.request.query_params).shifts())

    def page(self, report: Report[ShiftRow]) -> list[ShiftRow]:
        return list(self.paginate_queryset(report) or [])  # type: ignore[arg-type]


class Workload(TableViewSet):
    model, readers = Shift, MEMBERS

    @extend_schema(parameters=[*schema.FILTERS, schema.GROUP_BY], responses=table_of(schema.WORKLOAD_ROWS))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """Distance, time per status and coverage. CSV and xlsx are not paged."""
        group_by = request.query_params.get("group_by") or default_grouping(self.viewer)
        if group_by not in schema.GROUPS:
            raise ValidationError({"group_by": f"Choose from: {', '.join(schema.GROUPS)}."})
        report = report_for(self.viewer, request.query_params, group_by)
        if self.wants_file:
            return self.file("Workload", f"workload-by-{group_by}", report.header, report.file_rows())
        return self.get_paginated_response([*map(dict, self.paginate_queryset(report))])  # type: ignore[arg-type]


class Overload(TableViewSet):
    model, serializer_class, readers = Shift, OverloadRow.serializer(), MANAGERS

    @extend_schema(parameters=schema.FILTERS, responses=table_of(OverloadRow.serializer()(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """Workers above the site's limits for a shift or a week. Without dates, in the latest week with data."""
        selection = Selection(self.viewer, request.query_params)
        selection.open_on_latest(self.get_queryset())
        days: Any = [selection.chosen().get(name) for name in ("from", "to")]
        rows = overloaded(self.viewer, selection.shifts(), *days) if all(days) else []
        return self.table("Overload", compared(self.viewer, rows, *days))


class ShiftFeed(FeedViewSet):
    """Every shift as one row of a streamed CSV, with stable ids and columns that add up."""

    feed_class = shift_feed.ShiftFeed


class Shifts(ByPublicId, ReportViewSet):
    serializer_class = ShiftRow.serializer()

    @extend_schema(parameters=schema.FILTERS)
    def list(self, request: Request, code: str) -> Response:
        """Shifts follow from rosters, shift patterns and tag activity, and change with those."""
        return self.get_paginated_response([*map(dict, self.page(self.report()))])

    def retrieve(self, request: Request, code: str, pk: str) -> Response:
        return Response(dict(self._row(pk)))

    @extend_schema(responses=schema.ShiftWithTimeline)
    @action(detail=True)
    def timeline(self, request: Request, code: str, pk: str) -> Response:
        return Response(with_timelines(self.viewer, [self._row(pk)])[0])

    def _row(self, pk: str) -> ShiftRow:
        for row in by_shift(self.viewer.site, self.get_queryset().filter(pk=pk))[:1]:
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
