from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from warehouse.floors.api import Moment, moment_of
from warehouse.floors.zones import MAX_COORDINATE_M
from warehouse.jobs.locations import location_map, place_location
from warehouse.jobs.models import Job, LocationSheet
from warehouse.jobs.unmatched import outside_shifts, unknown_bins, unknown_workers
from warehouse.sites.access import STAFF
from warehouse.validity import Validity
from warehouse.web.table_api import TableViewSet, table_of
from warehouse.web.validity import ValiditySerializer


class LocationRow(serializers.Serializer):
    location = serializers.CharField(max_length=100)
    floor = serializers.CharField(max_length=100, allow_blank=True, default="")
    x_m = serializers.FloatField(min_value=-MAX_COORDINATE_M, max_value=MAX_COORDINATE_M)
    y_m = serializers.FloatField(min_value=-MAX_COORDINATE_M, max_value=MAX_COORDINATE_M)


class NewLocation(ValiditySerializer, LocationRow):
    pass


class Locations(TableViewSet):
    model, serializer_class, readers = LocationSheet, LocationRow, STAFF

    @extend_schema(parameters=[Moment], responses=table_of(LocationRow(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """The location map now, or `at` another time."""
        bins = location_map(self.viewer.site, moment_of(self))
        return self.table("Locations", bins.rename({"x": "x_m", "y": "y_m"}).to_dicts())

    @extend_schema(request=NewLocation, responses={201: LocationRow})
    def create(self, request: Request, code: str) -> Response:
        """Adds or moves one. Upload a file for many."""
        site, given = self.viewer.site, self.given(NewLocation)
        place_location(site, given["location"], given["floor"], given["x_m"], given["y_m"], Validity.given(site, given))
        return Response(LocationRow(given).data, 201)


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
