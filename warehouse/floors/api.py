from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from django_filters import CharFilter, FilterSet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from warehouse.floors import aisles, changes
from warehouse.floors.models import Aisle, Anchor, Floor, FloorPlan, Zone, current_zones, in_current_layout
from warehouse.floors.pages import floor_plan
from warehouse.sites.access import STAFF
from warehouse.web.site_api import SiteViewSet, valid
from warehouse.web.table_api import Downloadable


class FloorPlanSerializer(serializers.ModelSerializer):
    class Meta:
        model = FloorPlan
        fields = ["left_m", "bottom_m", "width_m", "depth_m"]


class FloorSerializer(serializers.ModelSerializer):
    plan = FloorPlanSerializer(allow_null=True)

    class Meta:
        model = Floor
        fields = ["id", "code", "plan"]


class Floors(mixins.ListModelMixin, mixins.RetrieveModelMixin, SiteViewSet):
    """Floors come into being when a file names them."""

    model, serializer_class, readers = Floor, FloorSerializer, STAFF

    @extend_schema(responses={(200, "image/*"): OpenApiTypes.BINARY})
    @action(detail=True)
    def plan(self, request: Request, code: str, pk: str) -> FileResponse:
        """The floor-plan image."""
        return floor_plan(request, self.viewer, int(pk))


class AnchorSerializer(serializers.ModelSerializer):
    floor = serializers.CharField(source="floor.code")

    class Meta:
        model = Anchor
        fields = ["code", "floor", "x_m", "y_m", "z_m", "since", "upload"]


class AnchorFilter(FilterSet):
    floor = CharFilter("floor__code")


class Moment(serializers.Serializer):
    at = serializers.DateTimeField(required=False)


@extend_schema(parameters=[Moment])
class Anchors(mixins.ListModelMixin, SiteViewSet):
    """The layout that holds now, or `at` another time. Upload another to change it."""

    model, serializer_class, readers = Anchor, AnchorSerializer, STAFF
    filterset_class = AnchorFilter

    def get_queryset(self) -> QuerySet[Anchor]:
        at = None if getattr(self, "swagger_fake_view", False) else valid(Moment, self.request.query_params).get("at")
        return in_current_layout(super().get_queryset(), at).select_related("floor")


class ZoneSerializer(serializers.ModelSerializer):
    floor = serializers.CharField(source="floor.code", allow_blank=True, default="", max_length=100)

    class Meta:
        model = Zone
        fields = ["id", "name", "floor", "kind", "outline", "past", "upload"]
        read_only_fields = ["past", "upload"]

    def create(self, values: dict[str, Any]) -> Zone:
        site, kind = self.context["view"].viewer.site, values.get("kind", Zone.Kind.AREA)
        return changes.save_zone(site, values["floor"]["code"], values["name"], kind, values["outline"])


class Zones(mixins.CreateModelMixin, mixins.DestroyModelMixin, Downloadable):
    """A new zone replaces the one of its name on its floor. The outline may also be a list of corners."""

    model, serializer_class = Zone, ZoneSerializer
    filterset_class = AnchorFilter

    def get_queryset(self) -> QuerySet[Zone]:
        return current_zones(super().get_queryset()).select_related("floor")

    def perform_destroy(self, instance: Zone) -> None:
        changes.delete_zone(instance)

    @extend_schema(request=None, responses={202: ZoneSerializer})
    @action(detail=True, methods=["post"])
    def purge(self, request: Request, code: str, pk: str) -> Response:
        """Deletes the stored positions in this floor's private zones, for good."""
        changes.purge_past(zone := self.get_object())
        return self.answer(zone, 202)


class AisleSerializer(serializers.ModelSerializer):
    floor = serializers.CharField(source="floor.code", allow_blank=True, default="", max_length=100)

    class Meta:
        model = Aisle
        fields = ["id", "floor", *aisles.ENDS, "upload", "one_way"]
        read_only_fields = ["upload"]

    def create(self, values: dict[str, Any]) -> Aisle:
        x1, y1, x2, y2 = (values[name] for name in aisles.ENDS)
        site, floor = self.context["view"].viewer.site, values["floor"]["code"]
        return aisles.add_aisles(site, floor, [[x1, y1], [x2, y2]], values.get("one_way", False))[0]


class Aisles(mixins.CreateModelMixin, mixins.DestroyModelMixin, Downloadable):
    """Walkable centre lines, which join wherever they touch or cross."""

    model, serializer_class = Aisle, AisleSerializer
    filterset_class = AnchorFilter

    def get_queryset(self) -> QuerySet[Aisle]:
        return aisles.current_aisles(super().get_queryset()).select_related("floor")

    def perform_destroy(self, instance: Aisle) -> None:
        aisles.delete_aisle(instance)
