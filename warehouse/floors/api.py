from django.db.models import QuerySet
from django.http import FileResponse
from django_filters import CharFilter, FilterSet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request

from warehouse.floors.models import Anchor, Floor, FloorPlan, in_current_layout
from warehouse.floors.pages import floor_plan
from warehouse.sites.access import MANAGERS
from warehouse.web.site_api import SiteViewSet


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

    model, serializer_class, readers = Floor, FloorSerializer, MANAGERS

    @extend_schema(responses={(200, "image/*"): OpenApiTypes.BINARY})
    @action(detail=True)
    def plan(self, request: Request, code: str, pk: str) -> FileResponse:
        """The floor-plan image."""
        return floor_plan(request, self.viewer, int(pk))


class AnchorSerializer(serializers.ModelSerializer):
    floor = serializers.CharField(source="floor.code")

    class Meta:
        model = Anchor
        fields = ["code", "floor", "x_m", "y_m", "z_m", "upload"]


class AnchorFilter(FilterSet):
    floor = CharFilter("floor__code")


class Anchors(mixins.ListModelMixin, SiteViewSet):
    """The present layout. Upload another to change it."""

    model, serializer_class, readers = Anchor, AnchorSerializer, MANAGERS
    filterset_class = AnchorFilter

    def get_queryset(self) -> QuerySet[Anchor]:
        return in_current_layout(super().get_queryset()).select_related("floor")
