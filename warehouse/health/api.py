from dataclasses import asdict

from django.http import HttpResponseBase
from django.utils import timezone
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers as fields
from rest_framework.request import Request

from warehouse.floors.models import Anchor, in_current_layout, with_twin
from warehouse.health.alerts import alerts_of
from warehouse.health.reception import reception
from warehouse.health.tags import ADVICE, tag_health
from warehouse.layouts.following import anchors_on_map
from warehouse.layouts.pages import chosen_floor
from warehouse.traces.models import Tag
from warehouse.web.table_api import TableViewSet, table_of


class TagHealthRow(fields.Serializer):
    tag = fields.CharField()
    kind = fields.CharField()
    last_seen = fields.DateTimeField(allow_null=True)
    rate_hz = fields.FloatField(allow_null=True)
    noise_m = fields.FloatField(allow_null=True)
    coverage = fields.FloatField(allow_null=True)
    clock_offset_s = fields.FloatField(allow_null=True)
    flags = fields.CharField(allow_blank=True, help_text=f"With spaces between, any of: {', '.join(ADVICE)}.")
    advice = fields.CharField(allow_blank=True)


class TagHealth(TableViewSet):
    model, serializer_class = Tag, TagHealthRow

    @extend_schema(responses=table_of(TagHealthRow(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """Over the day up to each tag's latest fix."""
        return self.table("Tag health", tag_health(self.viewer))


class AlertRow(fields.Serializer):
    key = fields.CharField()
    text = fields.CharField()


class Alerts(TableViewSet):
    model, serializer_class = Tag, AlertRow

    @extend_schema(responses=table_of(AlertRow(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """A failed analysis, a quiet feed, or a missing or unreadable export. Empty when all is well."""
        return self.table("Alerts", [*map(asdict, alerts_of(self.viewer.site, timezone.now()))])


class ReceptionRow(fields.Serializer):
    x_m = fields.FloatField(help_text="Of a cell's middle.")
    y_m = fields.FloatField()
    dilution = fields.FloatField(allow_null=True, help_text="Predicted. Null where under three anchors reach.")
    noise_m = fields.FloatField(allow_null=True)
    dropouts = fields.FloatField(allow_null=True, help_text="The share of time lost while moving.")


class Reception(TableViewSet):
    model, serializer_class = Tag, ReceptionRow

    @extend_schema(parameters=[OpenApiParameter("floor")], responses=table_of(ReceptionRow(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        floor, _ = chosen_floor(request, self.viewer)
        ids = with_twin(floor) if floor else []
        cells, _ = reception(
            self.viewer.site, ids, anchors_on_map(in_current_layout(Anchor.objects.filter(floor__in=ids)))
        )
        return self.table("Reception", cells.to_dicts())
