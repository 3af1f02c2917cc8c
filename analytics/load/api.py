from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse, HttpResponseBase
from django.utils import timezone
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, PolymorphicProxySerializer, extend_schema
from rest_framework import serializers as fields
from rest_framework.request import Request

from analytics.load.council import council_pdf
from analytics.load.weeks import WeeklyLoad, usual_weeks
from analytics.reporting.load import Load, TeamLoad, WeekLoad, WorkerLoad
from analytics.workload import schema
from analytics.workload.selection import DATES, LOOKUPS, latest_date
from analytics.workload.team_totals import ONLY_TOTALS, refuse_other_filters, selection_for
from warehouse.sites.access import MEMBERS, OFFICE
from warehouse.web.site_api import valid
from warehouse.web.table_api import Csv, TableViewSet, table_of
from warehouse.workforce.models import Shift

ROW_CLASSES: dict[str, type[Load]] = {"week": WeekLoad, "team": TeamLoad, "worker": WorkerLoad}
LOAD_ROWS = PolymorphicProxySerializer(
    component_name="LoadGroup",
    serializers=[each.serializer() for each in ROW_CLASSES.values()],
    resource_type_field_name=None,
    many=True,
)


class OfWeeks(TableViewSet):
    model = Shift

    def weekly_load(self) -> WeeklyLoad:
        """Without dates, of the latest weeks with data."""
        refuse_other_filters(self.viewer, self.request.query_params)
        selection = selection_for(self.viewer, self.request.query_params)
        chosen = selection.chosen()
        if "to" not in chosen:
            latest = latest_date(selection.within_reach()) or self.viewer.site.local_date(timezone.now())
            chosen["to"] = max(latest, chosen.get("from", latest))
        return WeeklyLoad(self.viewer, {"from": usual_weeks(chosen["to"])[0]} | chosen)


class Loads(OfWeeks):
    readers = MEMBERS

    @extend_schema(
        parameters=[*schema.FILTERS, OpenApiParameter("group_by", enum=list(ROW_CLASSES), default="week")],
        responses=table_of(LOAD_ROWS),
    )
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """Weeks against the limit, heavy days and kilograms, over whole weeks. Without dates, the latest 13."""
        if (group_by := request.query_params.get("group_by") or "week") not in ROW_CLASSES:
            raise fields.ValidationError({"group_by": f"Choose from: {', '.join(ROW_CLASSES)}."})
        if self.viewer.totals_only and group_by == "worker":
            raise PermissionDenied(ONLY_TOTALS)
        load = self.weekly_load()
        rows = {"week": load.by_week, "team": load.by_team, "worker": load.by_worker}[group_by]()
        return self.table(f"Load by {group_by}", rows, ROW_CLASSES[group_by].serializer())


class Pdf(Csv):
    format, media_type = "pdf", "application/pdf"


class Naming(fields.Serializer):
    names = fields.BooleanField(default=False, help_text="Adds the workers who are most often over the limits.")


class CouncilReport(OfWeeks):
    readers, renderer_classes, pagination_class = OFFICE, [Pdf], None

    def perform_content_negotiation(self, request: Request, force: bool = False) -> tuple[Any, str]:
        return Pdf(), Pdf.media_type

    @extend_schema(parameters=[*schema.FILTERS[:2], Naming], responses={(200, Pdf.media_type): OpenApiTypes.BINARY})
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """A PDF of two pages for a works council. It names nobody and shows no small group, unless `names` is true."""
        if others := [name for name in LOOKUPS if name not in DATES and request.query_params.get(name)]:
            why = "This report goes by dates only, since two with different filters could single someone out."
            raise fields.ValidationError({others[0]: why})
        if (with_names := valid(Naming, request.query_params.dict())["names"]) and self.viewer.totals_only:
            raise PermissionDenied(ONLY_TOTALS)
        load = self.weekly_load()
        name = f"{self.viewer.site.code}-load-{load.first}-to-{load.last}.pdf"
        headers = {"Content-Disposition": str(content_disposition_header(True, name))}
        return HttpResponse(council_pdf(load, with_names=with_names), Pdf.media_type, headers=headers)
