from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django_filters import CharFilter, FilterSet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from warehouse.floors.models import ENDS, Aisle, Anchor, Floor, FloorPlan, LayoutChange, ZoneVersion, in_current_layout
from warehouse.floors.zones import MAX_COORDINATE_M
from warehouse.jobs.bin_rules import bins_with_rules
from warehouse.jobs.locations import location_map
from warehouse.jobs.models import LocationSheet
from warehouse.layouts import aisles, zones
from warehouse.layouts.following import anchors_on_map, plan_on_map
from warehouse.layouts.locations import place_location
from warehouse.layouts.pages import floor_plan
from warehouse.layouts.undoing import undo_change
from warehouse.periods import Period
from warehouse.sites.access import STAFF
from warehouse.validity import Validity
from warehouse.web.site_api import SiteViewSet, valid
from warehouse.web.table_api import Downloadable, TableViewSet, table_of
from warehouse.web.validity import VALIDITY_PARAMETERS, ValiditySerializer, validity_in_address


class FloorPlanSerializer(serializers.ModelSerializer):
    class Meta:
        model = FloorPlan
        fields = ["left_m", "bottom_m", "width_m", "depth_m"]

    def to_representation(self, plan: FloorPlan) -> dict[str, Any]:
        return super().to_representation(plan_on_map(plan))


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
    def plan(self, request: Request, code: str, pk: str) -> HttpResponseBase:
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


def moment_of(view: SiteViewSet) -> datetime | None:
    return None if getattr(view, "swagger_fake_view", False) else valid(Moment, view.request.query_params).get("at")


@extend_schema(parameters=[Moment])
class Anchors(mixins.ListModelMixin, SiteViewSet):
    """The layout that holds now, or `at` another time. Upload another to change it."""

    model, serializer_class, readers = Anchor, AnchorSerializer, STAFF
    filterset_class = AnchorFilter

    def get_queryset(self) -> QuerySet[Anchor]:
        return in_current_layout(super().get_queryset(), moment_of(self)).select_related("floor")

    def paginate_queryset(self, queryset: Any) -> list[Any]:
        return anchors_on_map(super().paginate_queryset(queryset) or [])


def _require_removal(changed: list[Period]) -> None:
    if not changed:
        message = "Nothing was removed, because it is not there at that time. Give a time at which it is."
        raise serializers.ValidationError({"since": message})


dated_views = extend_schema_view(
    list=extend_schema(parameters=[Moment]),
    retrieve=extend_schema(parameters=[Moment]),
    destroy=extend_schema(parameters=VALIDITY_PARAMETERS),
)


class ZoneSerializer(ValiditySerializer, serializers.ModelSerializer):
    id = serializers.IntegerField(source="zone_id", read_only=True, help_text="It stays when the zone is redrawn.")
    name = serializers.CharField(max_length=100)
    floor = serializers.CharField(source="zone.floor.code", allow_blank=True, default="", max_length=100)
    outline = serializers.JSONField(help_text="A GeoJSON polygon or multipolygon, in metres.")
    upload = serializers.IntegerField(source="change.upload_id", read_only=True, allow_null=True)

    class Meta:
        model = ZoneVersion
        fields = ["id", "name", "floor", "kind", "outline", "past", "upload", "since", "correct_past"]
        read_only_fields = ["past"]
        extra_kwargs = {"kind": {"help_text": "Without it, a zone keeps its kind, and a new one is an area."}}

    def create(self, values: dict[str, Any]) -> ZoneVersion:
        site, kind = self.context["view"].viewer.site, values.get("kind", "")
        floor, validity = values["zone"]["floor"]["code"], Validity.given(site, values)
        zone, _ = zones.save_zone(site, floor, values["name"], kind, values["outline"], validity)
        return zone.versions.at(validity.since).get()


class ZoneName(serializers.Serializer):
    name = serializers.CharField(max_length=100)


class ZoneFilter(FilterSet):
    floor = CharFilter("zone__floor__code")


@dated_views
class Zones(mixins.CreateModelMixin, mixins.DestroyModelMixin, Downloadable):
    """The zones now, or `at` another time. Posting a zone's name again redraws it, also from a list of corners."""

    model, serializer_class = ZoneVersion, ZoneSerializer
    filterset_class, file_title = ZoneFilter, "Zones"

    def get_queryset(self) -> QuerySet[ZoneVersion]:
        return super().get_queryset().at(moment_of(self))  # type: ignore[attr-defined]

    def get_object(self) -> ZoneVersion:
        return get_object_or_404(self.get_queryset(), zone=self.kwargs["pk"])

    def perform_destroy(self, instance: ZoneVersion) -> None:
        _require_removal(zones.delete_zone(instance.zone, validity_in_address(self)))

    @extend_schema(request=ZoneName, responses=ZoneSerializer)
    @action(detail=True, methods=["post"])
    def rename(self, request: Request, code: str, pk: str) -> Response:
        """It stays the same zone, so its past goes by the new name too."""
        zones.rename_zone(self.get_object().zone, self.given(ZoneName)["name"])
        return self.answer(self.get_object())

    @extend_schema(request=None, responses={202: ZoneSerializer})
    @action(detail=True, methods=["post"])
    def purge(self, request: Request, code: str, pk: str) -> Response:
        """Deletes the stored positions in this private zone, for good."""
        zones.purge_past(self.get_object().zone)
        return self.answer(self.get_object(), 202)


class AisleSerializer(ValiditySerializer, serializers.ModelSerializer):
    floor = serializers.CharField(source="floor.code", allow_blank=True, default="", max_length=100)
    upload = serializers.IntegerField(source="change.upload_id", read_only=True, allow_null=True)

    class Meta:
        model = Aisle
        fields = ["id", "floor", *ENDS, "upload", "one_way", "since", "correct_past"]

    def create(self, values: dict[str, Any]) -> Aisle:
        site, floor, one_way = self.context["view"].viewer.site, values["floor"]["code"], values.get("one_way", False)
        x1, y1, x2, y2 = (values[name] for name in ENDS)
        corners, validity = aisles.checked_corners([[x1, y1], [x2, y2]]), Validity.given(site, values)
        aisles.add_aisles(site, floor, corners, one_way, validity)
        ends = dict(zip(ENDS, corners.ravel().tolist(), strict=True))
        return site.aisles.at(validity.since).filter(floor__code=floor, one_way=one_way, **ends).latest("pk")


@dated_views
class Aisles(mixins.CreateModelMixin, mixins.DestroyModelMixin, Downloadable):
    """Walkable centre lines, now or `at` another time. They join wherever they touch or cross."""

    model, serializer_class = Aisle, AisleSerializer
    filterset_class = AnchorFilter

    def get_queryset(self) -> QuerySet[Aisle]:
        return super().get_queryset().at(moment_of(self)).select_related("floor", "change")  # type: ignore[attr-defined]

    def perform_destroy(self, instance: Aisle) -> None:
        _require_removal(aisles.delete_aisle(instance, validity_in_address(self)))


class LayoutChangeSerializer(serializers.ModelSerializer):
    class Meta:
        model = LayoutChange
        fields = ["id", "kind", "summary", "upload", "made_at", "since", "corrects"]


class LayoutChanges(mixins.ListModelMixin, mixins.DestroyModelMixin, SiteViewSet):
    """The files and edits that made the zones, aisles and locations, the newest first. Deleting an edit undoes it."""

    model, serializer_class = LayoutChange, LayoutChangeSerializer

    def perform_destroy(self, instance: LayoutChange) -> None:
        if instance.upload_id:
            raise serializers.ValidationError(f"A file made this change. Undo upload {instance.upload_id}.")
        undo_change(instance)


class Place(serializers.Serializer):
    location = serializers.CharField(max_length=100)
    floor = serializers.CharField(max_length=100, allow_blank=True, default="")
    x_m = serializers.FloatField(min_value=-MAX_COORDINATE_M, max_value=MAX_COORDINATE_M)
    y_m = serializers.FloatField(min_value=-MAX_COORDINATE_M, max_value=MAX_COORDINATE_M)


class LocationRow(Place):
    bin_class = serializers.CharField(allow_blank=True, help_text="Proposed swaps keep to it. Set it in `bin-rules/`.")
    locked = serializers.BooleanField(help_text="No proposed swap touches it.")


class NewLocation(ValiditySerializer, Place):
    pass


class Locations(TableViewSet):
    model, serializer_class, readers = LocationSheet, LocationRow, STAFF

    @extend_schema(parameters=[Moment], responses=table_of(LocationRow(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """The location map now, or `at` another time."""
        bins = bins_with_rules(self.viewer.site, location_map(self.viewer.site, moment_of(self)))
        return self.table("Locations", bins.rename({"x": "x_m", "y": "y_m", "class": "bin_class"}).to_dicts())

    @extend_schema(request=NewLocation, responses={201: Place})
    def create(self, request: Request, code: str) -> Response:
        """Adds or moves one. Upload a file for many."""
        site, given = self.viewer.site, self.given(NewLocation)
        place_location(site, given["location"], given["floor"], given["x_m"], given["y_m"], Validity.given(site, given))
        return Response(Place(given).data, 201)
