from datetime import timedelta

from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema, extend_schema_serializer
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.floor.models import FloorDay
from analytics.floor.queries import FILTERS, FloorReport, walks
from analytics.floor.replay import replay_of
from analytics.workload import schema
from analytics.workload.selection import Selection
from warehouse.periods import ALWAYS, Period
from warehouse.sites.access import MANAGERS
from warehouse.web.site_api import SiteViewSet, valid
from warehouse.web.table_api import TableViewSet, table_of

PARAMETERS = [each for each in schema.FILTERS if each.name in FILTERS]
LONGEST_REPLAY = timedelta(hours=25)


class OfTheFloor(TableViewSet):
    model, readers = FloorDay, MANAGERS

    def report(self) -> FloorReport:
        chosen = Selection(self.viewer, self.request.query_params).chosen()
        if others := sorted(chosen.keys() - set(FILTERS)):
            raise fields.ValidationError({others[0]: "The floor is summarised by date, team and worker only."})
        return FloorReport(self.viewer, chosen)


class ZoneTime(fields.Serializer):
    zone = fields.CharField()
    zone_id = fields.IntegerField(allow_null=True, help_text="Null for the two rows that make up the rest.")
    floor = fields.CharField(allow_null=True, allow_blank=True)
    seconds = fields.FloatField(help_text="On duty.")
    share = fields.FloatField()
    visits = fields.IntegerField(allow_null=True)
    distance_m = fields.FloatField()


class ZoneTimes(OfTheFloor):
    serializer_class = ZoneTime

    @extend_schema(parameters=PARAMETERS, responses=table_of(ZoneTime(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """Time, visits and distance by zone."""
        return self.table("Zones", self.report().zones())


class Flow(fields.Serializer):
    source = fields.CharField()  # type: ignore[assignment]
    source_id = fields.IntegerField()
    target = fields.CharField()
    target_id = fields.IntegerField()
    moves = fields.IntegerField()


class Flows(OfTheFloor):
    serializer_class = Flow

    @extend_schema(parameters=PARAMETERS, responses=table_of(Flow(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """How often people went from one zone next to another."""
        return self.table("Flows", self.report().flows())


class Cell(fields.Serializer):
    floor = fields.CharField(allow_blank=True)
    x_m = fields.IntegerField(help_text="Of the lower left corner of a square metre.")
    y_m = fields.IntegerField()
    traffic_m = fields.FloatField()
    dwell_s = fields.FloatField()
    crowded_s = fields.FloatField()


class Heatmap(OfTheFloor):
    serializer_class = Cell

    @extend_schema(parameters=PARAMETERS, responses=table_of(Cell(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        return self.table("Heatmap", self.report().cell_rows())


class WalkPoint(fields.Serializer):
    walk = fields.IntegerField()
    floor = fields.CharField(allow_blank=True)
    x_m = fields.FloatField()
    y_m = fields.FloatField()


class Spaghetti(OfTheFloor):
    serializer_class = WalkPoint

    @extend_schema(parameters=schema.FILTERS, responses=table_of(WalkPoint(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """A sample of walks, with a point every two seconds."""
        found = walks(Selection(self.viewer, request.query_params).shifts())
        codes = {pk: name for name, pk in self.viewer.site.floor_ids().items()}
        points = [
            {"walk": number, "floor": codes.get(floor, ""), "x_m": round(at_m.real, 1), "y_m": round(at_m.imag, 1)}
            for number, (floor, walk) in enumerate(found, 1)
            for at_m in walk.tolist()
        ]
        return self.table("Walks", points)


class Replayed(fields.Serializer):
    start = fields.DateTimeField()
    end = fields.DateTimeField()


class ReplayedPerson(fields.Serializer):
    shift = fields.IntegerField()
    worker = fields.CharField()
    worker_name = fields.CharField()
    floor = fields.CharField(allow_blank=True)
    floor_id = fields.IntegerField()
    x_m = fields.ListField(child=fields.FloatField(allow_null=True))
    y_m = fields.ListField(child=fields.FloatField(allow_null=True))
    status = fields.ListField(child=fields.IntegerField(allow_null=True), help_text="Keys of `statuses`.")


@extend_schema_serializer(many=False)
class ReplayRows(fields.Serializer):
    start = fields.DateTimeField()
    every_s = fields.FloatField()
    statuses = fields.DictField(child=fields.CharField())
    people = ReplayedPerson(many=True)


class Replay(SiteViewSet):
    model, readers, serializer_class, pagination_class, filter_backends = FloorDay, MANAGERS, ReplayRows, None, []

    @extend_schema(parameters=[Replayed, *schema.FILTERS[2:]])
    def list(self, request: Request, code: str) -> Response:
        """Everyone's place and status from `start` to `end`."""
        period = Period.between(**valid(Replayed, request.query_params))
        if not period or period.length > LONGEST_REPLAY or period & ALWAYS != period:
            raise fields.ValidationError({"end": "It must be after the start, by 25 hours at most, and after 2000."})
        return Response(replay_of(self.viewer, Selection(self.viewer, request.query_params).shifts(), period))
