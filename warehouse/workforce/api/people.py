from typing import Any

from django.db.models import QuerySet
from django_filters import BooleanFilter, CharFilter, FilterSet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from warehouse.periods import ALWAYS
from warehouse.sites.access import STAFF_BY_NAME
from warehouse.web.site_api import Editable, Readable, SiteRecord
from warehouse.workforce import people
from warehouse.workforce.models import Alias, JobRole, Posting, Team, Worker


class Groups(Editable):
    filterset_fields = ["name"]

    def store(self, record: Team | JobRole, given: dict[str, Any]) -> None:
        people.save_group(record)

    def perform_destroy(self, instance: Team | JobRole) -> None:
        people.delete_group(instance)


class TeamSerializer(serializers.ModelSerializer):
    class Meta:
        model = Team
        fields = ["id", "name"]


class Teams(Groups):
    """Deleting a team leaves its workers and shifts without one."""

    model, serializer_class = Team, TeamSerializer


class JobRoleSerializer(serializers.ModelSerializer):
    class Meta:
        model = JobRole
        fields = ["id", "name", "drives"]


class Roles(Groups):
    """What workers do. They are compared within their role."""

    model, serializer_class = JobRole, JobRoleSerializer


class PlacedSerializer(serializers.ModelSerializer):
    team = SiteRecord("name", queryset=Team.objects.all(), allow_null=True, required=False)
    role = SiteRecord("name", queryset=JobRole.objects.all(), allow_null=True, required=False)


class WorkerSerializer(PlacedSerializer):
    is_stand_in = serializers.BooleanField(read_only=True, help_text="A tag that has no wearer yet.")
    since = serializers.DateField(
        write_only=True, required=False, help_text="From when a new team, role or employer holds."
    )

    class Meta:
        model = Worker
        fields = ["id", "code", "name", "team", "role", "employer", "since", "left_on", "is_stand_in"]
        read_only_fields = ["left_on"]


class PostingSerializer(PlacedSerializer):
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
    archived = BooleanFilter("left_on", "isnull", exclude=True)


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
        return Response(PostingSerializer(self.get_object().postings.all(), many=True).data)

    @extend_schema(request=Leaving)
    @action(detail=True, methods=["post"])
    def archive(self, request: Request, code: str, pk: str) -> Response:
        """For a leaver. Their figures stay; their tags and aliases are free from the next day."""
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


class AliasSerializer(serializers.ModelSerializer):
    worker = SiteRecord("code", queryset=Worker.objects.all())
    since = OpenEnded(help_text="Null: always, or from now if it was someone else's.")
    until = OpenEnded(help_text="Null: until it is given to someone else.")

    class Meta:
        model = Alias
        fields = ["id", "worker", "kind", "value", "since", "until"]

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
