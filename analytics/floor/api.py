from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import cached_property
from typing import Any

import polars as pl
from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_serializer
from rest_framework import serializers as fields
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.floor.comparing import FloorComparison, other_dates
from analytics.floor.models import FloorDay
from analytics.floor.queries import FILTERS, FloorReport, walks
from analytics.floor.replay import replay_of
from analytics.reporting import floor as figures
from analytics.workload import schema
from analytics.workload.selection import Selection
from warehouse.floors.models import Floor, with_twin
from warehouse.periods import ALWAYS, Period
from warehouse.sites.access import MANAGERS
from warehouse.web.site_api import SiteViewSet, valid
from warehouse.web.table_api import TableViewSet, table_of

PARAMETERS = [each for each in schema.FILTERS if each.name in FILTERS]
COMPARING = [
    OpenApiParameter("other_from", OpenApiTypes.DATE, description="The first date of a period to compare with."),
    OpenApiParameter("other_to", OpenApiTypes.DATE, description="Its last date, included."),
]
FLOOR = OpenApiParameter("floor", description="A floor's name. By default, all floors.")
LONGEST_REPLAY = timedelta(hours=25)


class OfTheFloor(TableViewSet):
    model, readers = FloorDay, MANAGERS
    compared_class: type[fields.Serializer]

    @cached_property
    def other_dates(self) -> dict[str, Any]:
        return other_dates(self.viewer, self.request.query_params)

    def report(self) -> FloorReport | FloorComparison:
        chosen = Selection(self.viewer, self.request.query_params).chosen()
        if others := sorted(chosen.keys() - set(FILTERS)):
            raise fields.ValidationError({others[0]: "The floor is summarised by date, team, shift and worker only."})
        own = FloorReport(self.viewer, chosen)
        report = FloorComparison(own, FloorReport(self.viewer, chosen | self.other_dates)) if self.other_dates else own
        if report.days_left_out:
            self.headers["Days-Left-Out"] = str(len(report.days_left_out))
        return report

    def floor_ids(self) -> list[int] | None:
        """Those that `floor` stands for, or None for all floors."""
        code = self.request.query_params.get("floor")
        for floor in self.viewer.sees(Floor):
            if floor.code == code:
                return with_twin(floor)
        if code:
            raise fields.ValidationError({"floor": f"There is no floor “{code}”."})
        return None

    def floor_codes(self) -> dict[int, str]:
        return dict(self.viewer.sees(Floor).values_list("pk", "code"))

    def table_of_floor(self, title: str, rows: Sequence[Mapping[str, object]]) -> HttpResponseBase:
        """The columns of a comparison are only there in one."""
        return self.table(title, rows, self.compared_class if self.other_dates else self.serializer_class)


class ZoneTimes(OfTheFloor):
    serializer_class, compared_class = figures.ZoneTime.serializer(), figures.ComparedZoneTime.serializer()

    @extend_schema(parameters=[*PARAMETERS, *COMPARING], responses=table_of(compared_class(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """Time, visits and distance by zone."""
        return self.table_of_floor("Zones", self.report().zones())


class Flows(OfTheFloor):
    serializer_class, compared_class = figures.Flow.serializer(), figures.ComparedFlow.serializer()

    @extend_schema(parameters=[*PARAMETERS, *COMPARING], responses=table_of(compared_class(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """How often people went from one zone next to another."""
        return self.table_of_floor("Flows", self.report().flows())


class Heatmap(OfTheFloor):
    serializer_class, compared_class = figures.Cell.serializer(), figures.ComparedCell.serializer()

    @extend_schema(parameters=[*PARAMETERS, FLOOR, *COMPARING], responses=table_of(compared_class(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        cells = self.report().cells()
        if ids := self.floor_ids():
            cells = cells.filter(pl.col("floor_id").is_in(ids))
        floor = pl.col("floor_id").replace_strict(self.floor_codes(), default="", return_dtype=pl.String)
        return self.table_of_floor("Heatmap", cells.with_columns(floor=floor).to_dicts())


class Spaghetti(OfTheFloor):
    serializer_class, compared_class = figures.WalkPoint.serializer(), figures.ComparedWalkPoint.serializer()

    @extend_schema(parameters=[*schema.FILTERS, FLOOR, *COMPARING], responses=table_of(compared_class(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """A sample of walks, with a point every two seconds."""
        periods = {"chosen": Selection(self.viewer, request.query_params).chosen()}
        if self.other_dates:
            periods["other"] = periods["chosen"] | self.other_dates
        found = [
            (period, floor, walk)
            for period, chosen in periods.items()
            for floor, walk in walks(Selection(self.viewer, chosen).shifts(), self.floor_ids())
        ]
        codes = self.floor_codes()
        points = [
            {"walk": number, "floor": codes.get(floor, ""), "period": period}
            | {"x_m": round(at_m.real, 1), "y_m": round(at_m.imag, 1)}
            for number, (period, floor, walk) in enumerate(found, 1)
            for at_m in walk.tolist()
        ]
        return self.table_of_floor("Walks", points)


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
