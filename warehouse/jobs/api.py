from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from warehouse.floors.zones import MAX_COORDINATE_M
from warehouse.jobs.locations import location_map, place_location
from warehouse.jobs.models import Job, LocationSheet
from warehouse.jobs.unmatched import outside_shifts, unknown_bins, unknown_workers
from warehouse.sites.access import STAFF
from warehouse.web.table_api import TableViewSet, table_of


class LocationRow(serializers.Serializer):
    location = serializers.CharField(max_length=100)
    floor = serializers.CharField(max_length=100, allow_blank=True, default="")
    x_m = serializers.FloatField(min_value=-MAX_COORDINATE_M, max_value=MAX_COORDINATE_M)
    y_m = serializers.FloatField(min_value=-MAX_COORDINATE_M, max_value=MAX_COORDINATE_M)


class Locations(TableViewSet):
    model, serializer_class, readers = LocationSheet, LocationRow, STAFF

    @extend_schema(responses=table_of(LocationRow(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        return self.table("Locations", location_map(self.viewer.site).rename({"x": "x_m", "y": "y_m"}).to_dicts())

    def create(self, request: Request, code: str) -> Response:
        """Adds or moves one. Upload a file for many."""
        place_location(self.viewer.site, *(given := self.given(LocationRow)).values())
        return Response(given, 201)


class UnmatchedRow(serializers.Serializer):
    kind = serializers.CharField(help_text="`worker`, `no_shift`, `location`, or `unreachable` from the aisles.")
    name = serializers.CharField(allow_blank=True)
    jobs = serializers.IntegerField()
    lines = serializers.IntegerField()


class Unmatched(TableViewSet):
    model, serializer_class = Job, UnmatchedRow

    @extend_schema(responses=table_of(UnmatchedRow(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """What jobs name and the site does not know. Mend it through `aliases/`, `locations/` and `aisles/`."""
        return self.table(
            "Unmatched", unknown_workers(self.viewer) + outside_shifts(self.viewer) + unknown_bins(self.viewer)
        )
