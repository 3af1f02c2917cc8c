"""The workload API's parameters and timelines, for the OpenAPI description."""

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, PolymorphicProxySerializer
from rest_framework import serializers as fields

from analytics.reporting.breakdown import BREAKDOWNS
from analytics.reporting.groupings import GROUPINGS
from analytics.reporting.states import TIMED
from analytics.reporting.workload import GroupRow, ShiftRow

FILTERS = [
    OpenApiParameter("from", OpenApiTypes.DATE, description="The first local date on which shifts start."),
    OpenApiParameter("to", OpenApiTypes.DATE, description="The last such date, included."),
    OpenApiParameter("team", description="A team's name."),
    OpenApiParameter("role", description="A role's name."),
    OpenApiParameter("employer", description="Such as an agency."),
    OpenApiParameter("shift", description="A shift's name, such as Night."),
    OpenApiParameter("worker", description="A worker's id as rosters give it, which rows have as `worker`."),
]
GROUPS = ("shift", *GROUPINGS, *BREAKDOWNS)
GROUP_BY = OpenApiParameter("group_by", enum=list(GROUPS), default="shift")


class Since(fields.Serializer):
    updated_since = fields.DateTimeField(required=False, help_text="Only what changed then or later, with deletions.")


class Bout(fields.Serializer):
    start = fields.DateTimeField()
    end = fields.DateTimeField()
    start_s = fields.FloatField(help_text="From the start of the shift.")
    end_s = fields.FloatField()
    status = fields.ChoiceField(TIMED)
    distance_m = fields.FloatField()
    ridden_m = fields.FloatField()


class ShiftWithTimeline(ShiftRow.serializer()):  # type: ignore[misc]
    timeline = Bout(many=True)


WORKLOAD_ROWS = PolymorphicProxySerializer(
    component_name="WorkloadRow",
    serializers=[ShiftRow.serializer(), GroupRow.serializer(), *(each.serializer() for each in BREAKDOWNS.values())],
    resource_type_field_name=None,
    many=True,
)
