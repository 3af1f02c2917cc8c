from typing import Any, cast

from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins
from rest_framework import serializers as fields
from rest_framework.decorators import action
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.allocation.models import Plan
from analytics.reporting.plans import LoadRow, NeedRow, PlannedRow, RotationRow
from analytics.staffing import plan_changes, planning
from analytics.staffing.rows import job_rows, loads_of, need_of, rotations_of
from warehouse.accounts.models import User
from warehouse.sites.access import MANAGERS
from warehouse.web.forms import DateField
from warehouse.web.site_api import Readable
from warehouse.web.table_api import TableViewSet, table_of
from warehouse.workforce.naming import worker_named


class PlanSerializer(fields.ModelSerializer):
    class Meta:
        model = Plan
        exclude = ["site", "approved_by"]


class OutdatedRow(fields.Serializer):
    kind = fields.CharField(help_text="done, cancelled, worker_left, taken, planned_twice or left_over.")
    jobs = fields.ListField(child=fields.CharField())
    text = fields.CharField()


class PlanWithLoads(PlanSerializer):
    need = fields.SerializerMethodField()
    loads = fields.SerializerMethodField()
    rotations = fields.SerializerMethodField()
    outdated = fields.SerializerMethodField()

    @extend_schema_field(NeedRow.serializer()(allow_null=True))
    def get_need(self, plan: Plan) -> dict[str, object] | None:
        return dict(need) if (need := need_of(plan)) else None

    @extend_schema_field(RotationRow.serializer()(many=True))
    def get_rotations(self, plan: Plan) -> list[dict[str, object]]:
        return [dict(row) for row in rotations_of(self.context["view"].viewer, plan)]

    @extend_schema_field(OutdatedRow(many=True))
    def get_outdated(self, plan: Plan) -> Any:
        return OutdatedRow(plan_changes.outdated(plan), many=True).data

    @extend_schema_field(LoadRow.serializer()(many=True))
    def get_loads(self, plan: Plan) -> list[dict[str, object]]:
        return [dict(row) for row in loads_of(plan)]


class NewPlan(fields.Serializer):
    date = fields.DateField(validators=DateField.default_validators)
    shift = fields.CharField(default="", max_length=40, help_text="A shift's name. By default, all of that date.")
    team = fields.CharField(default="")
    hours = fields.DictField(
        child=fields.FloatField(min_value=0, max_value=planning.MAX_HOURS),
        required=False,
        help_text="By workers' ids, in place of the shift's crew.",
    )
    type = fields.CharField(default="", help_text="Of the jobs to plan. By default, all that are open.")
    max_m = fields.FloatField(
        required=False,
        allow_null=True,
        min_value=planning.MIN_CAP_M,
        max_value=planning.MAX_CAP_M,
        help_text="For each worker's jobs. By default the site's limits hold, and with null, none.",
    )
    only_needed = fields.BooleanField(default=False, help_text="Takes no more people than the work needs.")
    uses_trips = fields.BooleanField(default=False, help_text="Keeps the jobs of each planned trip together.")
    relief = fields.ChoiceField(Plan.Relief.choices, default=Plan.Relief.LIGHT)


class Moves(fields.Serializer):
    moves = fields.DictField(
        child=fields.CharField(allow_null=True), help_text="From a job to a worker's id, or to null."
    )


class Approval(fields.Serializer):
    confirm = fields.BooleanField(default=False, help_text="Approves a plan that is `outdated`, as its texts say.")


class Plans(mixins.DestroyModelMixin, Readable, TableViewSet):
    """Proposals of who does which open job. Nothing is assigned by itself."""

    model, serializer_class, writers, renderer_classes = Plan, PlanWithLoads, MANAGERS, [JSONRenderer]
    readers = MANAGERS

    def get_serializer_class(self) -> type[fields.BaseSerializer]:
        return PlanSerializer if self.action == "list" else PlanWithLoads

    @extend_schema(request=NewPlan, responses={201: PlanWithLoads})
    def create(self, request: Request, code: str) -> Response:
        given = self.given(NewPlan)
        if "hours" in given:
            hours = {worker_named(self.viewer, worker.replace("\0", "")): own for worker, own in given["hours"].items()}
        else:
            crew, _ = planning.crew_for(self.viewer, given["date"], name=given["shift"], team__name=given["team"])
            hours = {each.worker: each.hours for each in crew if each.usually_does_jobs}
        plan = Plan(
            **{name: given.get(name) for name in ("date", "shift", "max_m", "relief", "only_needed", "uses_trips")}
        )
        plan.keeps_site_limits = "max_m" not in given
        return self.answer(planning.propose(self.viewer, plan, hours, given["type"]), 201)

    @extend_schema(responses=table_of(PlannedRow.serializer()(many=True)))
    @action(detail=True, renderer_classes=TableViewSet.renderer_classes)
    def jobs(self, request: Request, code: str, pk: str) -> HttpResponseBase:
        plan = self.get_object()
        jobs = plan.site.in_public_order(plan.jobs.all())
        return self.table(f"Plan {plan.pk}", job_rows(self.viewer, plan, jobs), PlannedRow.serializer())

    @extend_schema(request=Moves)
    @action(detail=True, methods=["post"])
    def adjust(self, request: Request, code: str, pk: str) -> Response:
        """An approved plan becomes a draft again."""
        plan_changes.adjust(plan := self.get_object(), self.given(Moves)["moves"])
        return self.answer(plan)

    @extend_schema(request=Approval)
    @action(detail=True, methods=["post"])
    def approve(self, request: Request, code: str, pk: str) -> Response:
        plan_changes.approve(
            plan := self.get_object(), cast(User, request.user), confirmed=self.given(Approval)["confirm"]
        )
        return self.answer(plan)
