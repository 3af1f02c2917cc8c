from datetime import timedelta
from typing import Any

from django.db.models import QuerySet
from django_filters import CharFilter, FilterSet, NumberFilter
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from warehouse.periods import Period, from_ms
from warehouse.traces import store
from warehouse.traces.models import Tag, TraceBlock
from warehouse.web.site_api import SiteViewSet
from warehouse.workforce.changes import set_tag_kind

MAX_WINDOW = timedelta(hours=1)


class TagSerializer(serializers.ModelSerializer):
    class Meta:
        model = Tag
        fields = ["id", "code", "kind"]


class Window(serializers.Serializer):
    start = serializers.DateTimeField()
    end = serializers.DateTimeField(help_text="At most an hour after the start.")

    def validate(self, values: dict[str, Any]) -> Period:
        period = Period.between(**values)
        if not period or period.length > MAX_WINDOW:
            raise serializers.ValidationError({"end": "The end must be within the hour after the start."})
        return period


class FixSerializer(serializers.Serializer):
    time_ms = serializers.IntegerField(help_text="Since 1970, in UTC.")
    x_m = serializers.FloatField()
    y_m = serializers.FloatField()
    z_m = serializers.FloatField(allow_null=True)
    floor = serializers.CharField()


class Tags(
    mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.CreateModelMixin, mixins.UpdateModelMixin, SiteViewSet
):
    """Tags come into being when a trace or an assignment names them. Only their kind can be changed."""

    model, serializer_class = Tag, TagSerializer
    filterset_fields = ["code", "kind"]

    def perform_create(self, serializer: Any) -> None:
        given = serializer.validated_data
        code = serializer.instance.code if serializer.instance else given["code"]
        if given.get("code", code) != code:
            raise serializers.ValidationError({"code": "A tag's code is permanent."})
        kind = given.get("kind", getattr(serializer.instance, "kind", Tag.Kind.WORN))
        serializer.instance = set_tag_kind(self.viewer.site, code, kind)

    perform_update = perform_create

    @extend_schema(parameters=[Window], responses=FixSerializer(many=True))
    @action(detail=True, pagination_class=None, filter_backends=[])
    def fixes(self, request: Request, code: str, pk: str) -> Response:
        """The stored positions, in time order."""
        tag, window = self.get_object(), Window(data=request.query_params)
        window.is_valid(raise_exception=True)
        fixes = store.read_fixes(tag.pk, window.validated_data)
        metres = {f"{axis}_m": (fixes[f"{axis}_mm"] / 1000).round(3) for axis in "xyz"}
        return Response(fixes.select(time_ms="t_ms", **metres, floor="floor").to_dicts())


class Instant(serializers.DateTimeField):
    def to_representation(self, value: Any) -> str:
        return super().to_representation(from_ms(value))


class TraceSerializer(serializers.ModelSerializer):
    tag = serializers.CharField(source="tag.code")
    floor = serializers.CharField(source="floor.code")
    first_fix = Instant(source="first_ms")
    last_fix = Instant(source="last_ms")

    class Meta:
        model = TraceBlock
        fields = ["tag", "floor", "first_fix", "last_fix", "fixes", "upload"]


class TraceFilter(FilterSet):
    tag = CharFilter("tag__code")
    upload = NumberFilter("upload", decimal_places=0, max_digits=18)


class Traces(mixins.ListModelMixin, SiteViewSet):
    """What is stored: a row per upload, tag, floor and hour. Upload files to add to it."""

    model, serializer_class = TraceBlock, TraceSerializer
    filterset_class = TraceFilter

    def get_queryset(self) -> QuerySet[TraceBlock]:
        stored = super().get_queryset().published()  # type: ignore[attr-defined]
        return stored.select_related("tag", "floor").defer("data").order_by("tag_id", "hour", "upload_id", "id")
