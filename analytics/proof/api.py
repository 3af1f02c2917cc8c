from django.db.models import QuerySet
from django.http import HttpResponseBase
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request

from analytics.proof.models import Change
from analytics.proof.recording import changes_seen_by, delete_change, save_change
from analytics.proof.rows import day_rows, effect_row, results_of
from analytics.reporting.effects import DayRow, EffectRow
from warehouse.sites.access import OFFICE, STAFF
from warehouse.web.forms import DateField
from warehouse.web.site_api import Editable, SiteRecord
from warehouse.web.table_api import TableViewSet, table_of
from warehouse.workforce.models import Team


class RecordedChange(serializers.ModelSerializer):
    date = serializers.DateField(validators=DateField.default_validators, help_text="The first on which it held.")
    team = SiteRecord("name", queryset=Team.objects.all(), required=False, allow_null=True)
    swaps = serializers.ListField(
        child=serializers.ListField(child=serializers.CharField(max_length=200), min_length=2, max_length=2),
        required=False,
        help_text="Pairs of locations whose goods changed places.",
    )
    effect = serializers.SerializerMethodField(help_text="Null until an analysis has worked it out.")

    class Meta:
        model = Change
        exclude = ["site", "inputs", "proposed_swaps"]
        read_only_fields = ["proposal", "forecast_low_percent", "forecast_high_percent"]

    @extend_schema_field(EffectRow.serializer()(allow_null=True))
    def get_effect(self, change: Change) -> dict[str, object] | None:
        viewer = self.context["view"].viewer
        results = results_of(viewer, [change])[change.pk]
        return dict(effect_row(viewer, results[0])) if results else None


class Changes(Editable, TableViewSet):
    """What the site has changed, and the effect of each at equal work."""

    model, serializer_class, readers, writers = Change, RecordedChange, OFFICE, STAFF
    renderer_classes = [JSONRenderer]

    def get_queryset(self) -> QuerySet[Change]:
        return Change.objects.none() if getattr(self, "swagger_fake_view", False) else changes_seen_by(self.viewer)

    def store(self, row: Change, given: dict[str, object]) -> None:
        save_change(self.viewer, row)

    def perform_destroy(self, instance: Change) -> None:
        delete_change(self.viewer, instance)

    @extend_schema(responses=table_of(EffectRow.serializer()(many=True)))
    @action(detail=True, renderer_classes=TableViewSet.renderer_classes)
    def effects(self, request: Request, code: str, pk: str) -> HttpResponseBase:
        """On everyone, and on each team."""
        change = self.get_object()
        rows = [effect_row(self.viewer, each) for each in results_of(self.viewer, [change])[change.pk]]
        return self.table(f"Effects of change {change.pk}", rows, EffectRow.serializer())

    @extend_schema(
        parameters=[OpenApiParameter("team", description="A team's name. By default, that of the first effect.")],
        responses=table_of(DayRow.serializer()(many=True)),
    )
    @action(detail=True, renderer_classes=TableViewSet.renderer_classes)
    def days(self, request: Request, code: str, pk: str) -> HttpResponseBase:
        """Each day's walking and time, beside what its work would have taken without the change."""
        change, team = self.get_object(), request.query_params.get("team")
        results = results_of(self.viewer, [change])[change.pk]
        if team and not (results := [each for each in results if each.team and each.team.name == team]):
            raise serializers.ValidationError({"team": f"This change has no effect for a team named “{team}”."})
        rows = day_rows(self.viewer, results[0]) if results else []
        return self.table(f"Days of change {change.pk}", rows, DayRow.serializer())
