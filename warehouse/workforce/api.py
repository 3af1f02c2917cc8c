from typing import Any

from django.db.models import QuerySet
from django_filters import CharFilter, FilterSet, IsoDateTimeFilter
from rest_framework import mixins, serializers

from warehouse.sites.access import MANAGERS
from warehouse.web.site_api import SiteRecord, SiteViewSet
from warehouse.workforce import changes
from warehouse.workforce.models import IN_FORCE, Assignment, ShiftPattern, Team, Worker


class Readable(mixins.ListModelMixin, mixins.RetrieveModelMixin, SiteViewSet):
    readers = MANAGERS


class Editable(mixins.CreateModelMixin, mixins.UpdateModelMixin, mixins.DestroyModelMixin, Readable):
    def store(self, record: Any) -> None:
        record.validate_constraints()
        record.save()

    def perform_create(self, serializer: Any) -> None:
        serializer.instance = self.model(site=self.viewer.site)
        self.perform_update(serializer)

    def perform_update(self, serializer: Any) -> None:
        for name, value in serializer.validated_data.items():
            setattr(serializer.instance, name, value)
        self.store(serializer.instance)


class TeamSerializer(serializers.ModelSerializer):
    class Meta:
        model = Team
        fields = ["id", "name"]


class Teams(Editable):
    """Deleting a team leaves its workers and shifts without one."""

    model, serializer_class = Team, TeamSerializer
    filterset_fields = ["name"]


class WorkerSerializer(serializers.ModelSerializer):
    team = SiteRecord("name", queryset=Team.objects.all(), allow_null=True, required=False)
    is_stand_in = serializers.BooleanField(read_only=True, help_text="A tag, while the site has no workers.")

    class Meta:
        model = Worker
        fields = ["id", "code", "name", "team", "is_stand_in"]


class WorkerFilter(FilterSet):
    code = CharFilter()
    team = CharFilter("team__name")


class Workers(Editable):
    """People whose work is measured. They need no login."""

    model, serializer_class = Worker, WorkerSerializer
    filterset_class = WorkerFilter

    def get_queryset(self) -> QuerySet[Worker]:
        return super().get_queryset().select_related("team")

    def store(self, record: Worker) -> None:
        changes.save_worker(record)

    def perform_destroy(self, instance: Worker) -> None:
        changes.delete_worker(instance)


class PatternSerializer(serializers.ModelSerializer):
    weekdays = serializers.RegexField("^1?2?3?4?5?6?7?$", default="1234567", help_text="It starts on; 1 is Monday.")

    class Meta:
        model = ShiftPattern
        fields = ["id", "name", "starts_at", "ends_at", "weekdays"]


class Patterns(Editable):
    """Recurring shifts in local time, for those whom no roster names."""

    model, serializer_class = ShiftPattern, PatternSerializer

    def store(self, record: ShiftPattern) -> None:
        changes.save_pattern(record)

    def perform_destroy(self, instance: ShiftPattern) -> None:
        changes.delete_pattern(instance)


class AssignmentSerializer(serializers.ModelSerializer):
    worker = SiteRecord("code", queryset=Worker.objects.all())
    tag = serializers.CharField(max_length=100)
    start = serializers.DateTimeField(source="since", allow_null=True, default=None, help_text="Null: all of its past.")
    end = serializers.DateTimeField(source="until", allow_null=True, default=None, help_text="Null: until handed on.")

    class Meta:
        model = Assignment
        fields = ["id", "worker", "tag", "start", "end", "upload"]
        read_only_fields = ["upload"]

    def create(self, values: dict[str, Any]) -> Assignment:
        return changes.assign_tag(values["worker"], values["tag"], values["since"], values["until"])


class AssignmentFilter(FilterSet):
    worker = CharFilter("worker__code")
    tag = CharFilter("tag__code")
    at = IsoDateTimeFilter(method=lambda rows, name, at: rows.filter(start__lte=at, end__gt=at), label="In force at")


class Assignments(mixins.CreateModelMixin, mixins.DestroyModelMixin, Readable):
    """Who wore which tag when. Handing a tag to someone ends its earlier assignment."""

    model, serializer_class = Assignment, AssignmentSerializer
    filterset_class = AssignmentFilter

    def get_queryset(self) -> QuerySet[Assignment]:
        return super().get_queryset().filter(IN_FORCE).select_related("worker", "tag")

    def perform_destroy(self, instance: Assignment) -> None:
        changes.unassign_tag(instance)
