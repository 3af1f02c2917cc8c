"""The shapes of report rows, for the OpenAPI description. `report.py` makes the rows."""

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, PolymorphicProxySerializer
from rest_framework import serializers as fields

from analytics.workload.models import TIMED, Source
from analytics.workload.report import GROUPS
from analytics.workload.states import State
from warehouse.workforce.models import Shift

FILTERS = [
    OpenApiParameter("from", OpenApiTypes.DATE, description="The first local date on which shifts start."),
    OpenApiParameter("to", OpenApiTypes.DATE, description="The last such date, included."),
    OpenApiParameter("team", description="A team's name."),
    OpenApiParameter("role", description="A role's name."),
    OpenApiParameter("employer", description="Such as an agency."),
    OpenApiParameter("shift", description="A shift's name, such as Night."),
    OpenApiParameter("worker", description="A worker's id as rosters give it, which rows have as `worker`."),
]
GROUP_BY = OpenApiParameter("group_by", enum=list(GROUPS), default="shift")


class Figures(fields.Serializer):
    distance_m = fields.FloatField(allow_null=True, help_text="On foot. Null where there is no data.")
    distance_low_m = fields.FloatField(allow_null=True)
    distance_high_m = fields.FloatField(allow_null=True, help_text="Allows for walking while unobserved.")
    distance_mi = fields.FloatField(allow_null=True, required=False, help_text="For sites that use miles.")
    ridden_m = fields.FloatField(allow_null=True)
    by_phone_m = fields.FloatField(allow_null=True, help_text="The part of `distance_m` that phones measured.")
    uncertain_m = fields.FloatField(allow_null=True, help_text="Walked or ridden, by a driver whose truck has no tag.")
    on_duty_s = fields.FloatField(allow_null=True, help_text="Without breaks.")
    m_per_hour = fields.FloatField(allow_null=True, help_text="On duty, over complete shifts.")
    source = fields.ChoiceField(Source.choices, allow_null=True)  # type: ignore[assignment]
    at_least = fields.BooleanField(help_text="A shift's coverage is below the site's minimum.")
    coverage = fields.FloatField(allow_null=True, help_text="From 0 to 1.")
    status_seconds = fields.DictField(child=fields.FloatField(), allow_null=True, help_text=", ".join(TIMED))


class ShiftRow(Figures):
    id = fields.IntegerField()
    worker = fields.CharField()
    worker_name = fields.CharField()
    worker_id = fields.IntegerField()
    team = fields.CharField(allow_null=True)
    role = fields.CharField(allow_null=True)
    employer = fields.CharField(allow_blank=True)
    date = fields.DateField()
    start = fields.DateTimeField()
    end = fields.DateTimeField()
    shift = fields.CharField()
    state = fields.ChoiceField(State.choices)
    reliable = fields.BooleanField(allow_null=True, help_text="False for a very noisy or slow tag, or two with one id.")
    noise_m = fields.FloatField(allow_null=True, help_text="The jitter of its fixes, along one axis.")
    rate_hz = fields.FloatField(allow_null=True)
    stale = fields.BooleanField(help_text="Its inputs have changed since it was analysed.")
    basis = fields.ChoiceField(Shift.Basis.choices)
    model = fields.CharField(allow_null=True, help_text="The tag's, unless a phone measured all of it.")
    phone_model = fields.CharField(allow_null=True)


class GroupRow(Figures):
    worker = fields.CharField(required=False)
    worker_name = fields.CharField(required=False)
    worker_id = fields.IntegerField(required=False)
    team = fields.CharField(required=False, allow_null=True)
    role = fields.CharField(required=False, allow_null=True)
    employer = fields.CharField(required=False, allow_blank=True)
    date = fields.DateField(required=False)
    week = fields.DateField(required=False, help_text="Its Monday.")
    mean_distance_m = fields.FloatField(allow_null=True, help_text="Per complete shift.")
    workers = fields.IntegerField(help_text="With data.")
    shifts = fields.IntegerField()
    shifts_complete = fields.IntegerField()
    shifts_partial = fields.IntegerField()
    shifts_uncertain = fields.IntegerField()
    shifts_no_data = fields.IntegerField()
    shifts_upcoming = fields.IntegerField()
    shifts_pending = fields.IntegerField()
    shifts_unreliable = fields.IntegerField(allow_null=True, help_text="With those that are also partial or uncertain.")


class OverloadRow(fields.Serializer):
    worker = fields.CharField()
    worker_name = fields.CharField()
    worker_id = fields.IntegerField()
    role = fields.CharField(allow_null=True)
    shifts = fields.IntegerField()
    shifts_over = fields.IntegerField()
    furthest_shift_m = fields.FloatField(allow_null=True, help_text="Of those over the limit.")
    weeks_over = fields.IntegerField()
    furthest_week_m = fields.FloatField(allow_null=True)
    mean_distance_m = fields.FloatField(allow_null=True)
    change = fields.FloatField(allow_null=True, help_text="Of that mean since the period before; 0.1 is a tenth more.")
    m_per_hour = fields.FloatField(allow_null=True)
    role_m_per_hour = fields.FloatField(allow_null=True, help_text="Of the others in their role.")
    against_role = fields.FloatField(allow_null=True)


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


class ShiftWithTimeline(ShiftRow):
    timeline = Bout(many=True)


WORKLOAD_ROWS = PolymorphicProxySerializer(
    component_name="WorkloadRow", serializers=[ShiftRow, GroupRow], resource_type_field_name=None, many=True
)
