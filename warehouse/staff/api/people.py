from datetime import datetime
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone
from django_filters import BooleanFilter, CharFilter, FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from warehouse.periods import ALWAYS
from warehouse.sites.access import STAFF_BY_NAME
from warehouse.web.site_api import Editable, Readable, SiteRecord
from warehouse.workforce import groups, people
from warehouse.workforce.careers import history_of
from warehouse.workforce.models import Alias, JobRole, Posting, Team, Worker
from warehouse.workforce.naming import held


class Groups(Editable):
    filterset_fields = ["name"]

    def store(self, record: Team | JobRole, given: dict[str, Any]) -> None:
        groups.save_group(record)

    def perform_destroy(self, instance: Team | JobRole) -> None:
        groups.delete_group(instance)

    def merge_with(self, shape: type[serializers.Serializer]) -> Response:
        groups.merge_groups(group := self.get_object(), **self.given(shape))
        return self.answer(group)


class TeamSerializer(serializers.ModelSerializer):
    class Meta:
        model = Team
        fields = ["id", "name"]


class TeamMerging(serializers.Serializer):
    duplicate = SiteRecord("name", queryset=Team.objects.all())
    access = serializers.ChoiceField(
        groups.Access.choices, required=False, help_text="Needed if a member sees only one of the two teams."
    )


class Teams(Groups):
    """Deleting a team leaves its workers and shifts without one."""

    model, serializer_class = Team, TeamSerializer

    @extend_schema(request=TeamMerging)
    @action(detail=True, methods=["post"])
    def merge(self, request: Request, code: str, pk: str) -> Response:
        """The duplicate's workers and shifts, past ones too, become this team's."""
        return self.merge_with(TeamMerging)


class JobRoleSerializer(serializers.ModelSerializer):
    class Meta:
        model = JobRole
        fields = ["id", "name", "drives"]


class RoleMerging(serializers.Serializer):
    duplicate = SiteRecord("name", queryset=JobRole.objects.all())


class Roles(Groups):
    """What workers do. They are compared within their role."""

    model, serializer_class = JobRole, JobRoleSerializer

    @extend_schema(request=RoleMerging)
    @action(detail=True, methods=["post"])
    def merge(self, request: Request, code: str, pk: str) -> Response:
        """The duplicate's workers and shifts, past ones too, become this role's."""
        return self.merge_with(RoleMerging)


class TeamRoleSerializer(serializers.ModelSerializer):
    team = SiteRecord("name", queryset=Team.objects.all(), allow_null=True, required=False)
    role = SiteRecord("name", queryset=JobRole.objects.all(), allow_null=True, required=False)


class WorkerSerializer(TeamRoleSerializer):
    is_stand_in = serializers.BooleanField(read_only=True, help_text="A tag that has no wearer yet.")
    since = serializers.DateField(
        write_only=True, required=False, help_text="From when a new team, role or employer holds."
    )

    class Meta:
        model = Worker
        fields = ["id", "code", "name", "team", "role", "employer", "since", "left_on", "is_stand_in"]
        read_only_fields = ["left_on"]


class PostingSerializer(TeamRoleSerializer):
    class Meta:
        model = Posting
        fields = ["since", "team", "role", "employer"]


class Leaving(serializers.Serializer):
    last_day = serializers.DateField(allow_null=True, help_text="Null restores them.")


class Merging(serializers.Serializer):
    duplicate = SiteRecord("code", queryset=Worker.objects.all())


class WorkerFilter(FilterSet):
    code = CharFilter()
    team = CharFilter("team__name")
    role = CharFilter("role__name")
    employer = CharFilter()
    archived = BooleanFilter(method="by_last_day", help_text="Whether their last day is over.")

    def by_last_day(self, workers: QuerySet[Worker], name: str, archived: bool) -> QuerySet[Worker]:
        left = Q(works_until__lte=timezone.now())
        return workers.filter(left if archived else ~left)


class Workers(Editable):
    """People whose work is measured. They need no login."""

    model, serializer_class = Worker, WorkerSerializer
    readers = STAFF_BY_NAME
    filterset_class = WorkerFilter

    def get_queryset(self) -> QuerySet[Worker]:
        return super().get_queryset().select_related("team", "role")

    def store(self, record: Worker, given: dict[str, Any]) -> None:
        people.save_worker(record, given.get("since"), given if "since" in given else ())

    def perform_destroy(self, instance: Worker) -> None:
        people.delete_worker(instance)

    @extend_schema(responses=PostingSerializer(many=True))
    @action(detail=True, pagination_class=None, filter_backends=[])
    def history(self, request: Request, code: str, pk: str) -> Response:
        """The teams, roles and employers that were entered with a date."""
        return Response(PostingSerializer(history_of(self.get_object()), many=True).data)

    @extend_schema(request=Leaving)
    @action(detail=True, methods=["post"])
    def archive(self, request: Request, code: str, pk: str) -> Response:
        """For a leaver. After the last day they have no shifts, and their tags and aliases are free."""
        people.archive(worker := self.get_object(), self.given(Leaving)["last_day"])
        return self.answer(worker)

    @extend_schema(request=Merging)
    @action(detail=True, methods=["post"])
    def merge(self, request: Request, code: str, pk: str) -> Response:
        """All that is the duplicate's becomes this worker's."""
        people.merge(worker := self.get_object(), self.given(Merging)["duplicate"])
        return self.answer(worker)


class OpenEnded(serializers.DateTimeField):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_null=True, default=None, **options)

    def to_representation(self, value: Any) -> Any:
        return super().to_representation(value) if ALWAYS.start < value < ALWAYS.end else None


def _holding(alias: Alias) -> tuple[int, str, str, datetime]:
    """The same for an alias that was given twice."""
    return alias.worker_id, alias.kind, alias.value.casefold(), alias.since


class AliasSerializer(serializers.ModelSerializer):
    worker = SiteRecord("code", queryset=Worker.objects.all())
    since = OpenEnded(help_text="Null: always, or from now if it was someone else's.")
    until = OpenEnded(help_text="When it ends, also by going to someone else or by their leaving. Null: it has no end.")

    class Meta:
        model = Alias
        fields = ["id", "worker", "kind", "value", "since", "until"]

    @cached_property
    def ends(self) -> dict[tuple[int, str, str, datetime], datetime]:
        aliases = held(self.context["view"].viewer.site.aliases.all())
        return {_holding(alias): period.end for alias, period in aliases}

    def to_representation(self, alias: Alias) -> dict[str, Any]:
        until = self.ends.get(_holding(alias), alias.since)
        return super().to_representation(alias) | {"until": self.fields["until"].to_representation(until)}

    def create(self, values: dict[str, Any]) -> Alias:
        return people.give_alias(**values)


class AliasFilter(FilterSet):
    worker = CharFilter("worker__code")
    value = CharFilter(lookup_expr="iexact")


class Aliases(mixins.CreateModelMixin, mixins.DestroyModelMixin, Readable):
    """Badges and WMS users. Agencies reuse them, so each holds from a time on."""

    model, serializer_class = Alias, AliasSerializer
    readers = STAFF_BY_NAME
    filterset_class = AliasFilter

    def get_queryset(self) -> QuerySet[Alias]:
        return super().get_queryset().select_related("worker")

    def perform_destroy(self, instance: Alias) -> None:
        people.delete_alias(instance)
