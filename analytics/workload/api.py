from typing import Any

from django.http import Http404, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.exceptions import ValidationError
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.workload import exports, schema
from analytics.workload.report import GROUPS, Report, Row
from analytics.workload.selection import Selection
from analytics.workload.timeline import with_timelines
from warehouse.sites.access import READERS
from warehouse.web.paging import Paging
from warehouse.web.site_api import SiteViewSet
from warehouse.workforce.models import Shift


class Csv(JSONRenderer):
    """Only names a format for negotiation. The view writes the file, and errors stay JSON."""

    format, media_type = "csv", "text/csv"


class Xlsx(Csv):
    format, media_type = "xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


class ReportViewSet(SiteViewSet):
    model = Shift
    readers = READERS

    def report(self, group_by: str = "shift") -> Report:
        return Report(self.viewer.site, Selection(self.viewer, self.request.query_params).shifts(), group_by)

    def page(self, report: Report) -> list[Row]:
        return list(self.paginate_queryset(report) or [])  # type: ignore[arg-type]


class Workload(ReportViewSet):
    renderer_classes = [JSONRenderer, Csv, Xlsx]

    @extend_schema(
        parameters=[*schema.FILTERS, schema.GROUP_BY],
        responses={
            (200, "application/json"): schema.WORKLOAD_ROWS,
            **{(200, each.media_type): OpenApiTypes.BINARY for each in (Csv, Xlsx)},
        },
    )
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """Distance, time per status and coverage. CSV and xlsx are not paged."""
        group_by = request.query_params.get("group_by") or "shift"
        if group_by not in GROUPS:
            raise ValidationError({"group_by": f"Choose from: {', '.join(GROUPS)}."})
        report, renderer = self.report(group_by), request.accepted_renderer
        if renderer.format == "json":
            return self.get_paginated_response(self.page(report))
        name = f"{code}-workload-by-{group_by}.{renderer.format}"
        headers = {"Content-Disposition": str(content_disposition_header(True, name))}
        if renderer.format == "csv":
            return StreamingHttpResponse(exports.as_csv(report), "text/csv; charset=utf-8", headers=headers)
        return HttpResponse(exports.as_xlsx(report), renderer.media_type, headers=headers)

    def handle_exception(self, exc: Exception) -> Response:
        self.request.accepted_renderer, self.request.accepted_media_type = JSONRenderer(), "application/json"
        return super().handle_exception(exc)


class Shifts(ReportViewSet):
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
