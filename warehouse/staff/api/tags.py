from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from django_filters import CharFilter, FilterSet, IsoDateTimeFilter
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from warehouse.sites.access import KIOSKS, STAFF_BY_NAME
from warehouse.staff.api.people import OpenEnded
from warehouse.web.site_api import Readable, SiteRecord, SiteViewSet
from warehouse.workforce import changes
from warehouse.workforce.models import IN_FORCE, Assignment, Worker
from warehouse.workforce.scanning import read_badge, read_tag
from warehouse.workforce.stand_ins import other_wearer


class AssignmentSerializer(serializers.ModelSerializer):
    worker = SiteRecord("code", queryset=Worker.objects.all())
    tag = serializers.CharField(max_length=100)
    start = OpenEnded(help_text="Null: all of its past.")
    end = OpenEnded(help_text="Null: until it is docked or handed on.")
    own = serializers.BooleanField(default=False, write_only=True, help_text="It stays theirs on the charger.")

    class Meta:
        model = Assignment
        fields = ["id", "worker", "tag", "start", "end", "own", "ends", "upload"]
        read_only_fields = ["upload", "ends"]

    def update(self, assignment: Assignment, values: dict[str, Any]) -> Assignment:
        before = {
            "worker": assignment.worker,
            "tag": assignment.tag.code,
            "start": assignment.since,
            "end": assignment.until,
        }
        return changes.reassign_tag(assignment, **{"own": assignment.ends == Assignment.Ends.NEVER, **before, **values})


class NewAssignmentSerializer(AssignmentSerializer):
    taken_from = serializers.CharField(
        source="earlier_wearer.code", read_only=True, allow_null=True, help_text="Who had the tag until then."
    )

    class Meta(AssignmentSerializer.Meta):
        fields = [*AssignmentSerializer.Meta.fields, "taken_from"]

    def create(self, values: dict[str, Any]) -> Assignment:
        earlier = other_wearer(values["worker"], values["tag"], values.get("start"))
        assignment = changes.assign_tag(**values)
        vars(assignment)["earlier_wearer"] = earlier
        return assignment


class AssignmentFilter(FilterSet):
    worker = CharFilter("worker__code")
    tag = CharFilter("tag__code")
    at = IsoDateTimeFilter(method=lambda rows, name, at: rows.filter(start__lte=at, end__gt=at), label="In force at")


class Assignments(mixins.CreateModelMixin, mixins.UpdateModelMixin, mixins.DestroyModelMixin, Readable):
    """Who wore which tag when. Handing a tag to someone ends its earlier assignment. A changed one gets a new id."""

    model, serializer_class = Assignment, AssignmentSerializer
    readers = STAFF_BY_NAME
    filterset_class = AssignmentFilter

    def get_serializer_class(self) -> type[AssignmentSerializer]:
        return NewAssignmentSerializer if self.action == "create" else AssignmentSerializer

    def get_queryset(self) -> QuerySet[Assignment]:
        return super().get_queryset().filter(IN_FORCE).select_related("worker", "tag")

    def perform_destroy(self, instance: Assignment) -> None:
        changes.unassign_tag(instance)


class HandOut(serializers.Serializer):
    badge = serializers.CharField(max_length=100, help_text="Or a worker's id.")
    tag = serializers.CharField(max_length=100)
    time = serializers.DateTimeField(required=False, help_text="By default, now. Only an admin may give one.")


class HandOuts(SiteViewSet):
    model, serializer_class = Assignment, NewAssignmentSerializer
    readers = writers = KIOSKS

    @extend_schema(request=HandOut, responses={201: NewAssignmentSerializer})
    def create(self, request: Request, code: str) -> Response:
        """What the kiosk does. It lasts until the tag is docked, left lying or handed on, and 16 hours at most."""
        given = self.given(HandOut)
        if "time" in given and not self.viewer.is_admin:
            self.permission_denied(request, "Only an admin may date a hand-out.")
        at = given.get("time") or timezone.now()
        if (badge := read_badge(self.viewer.site, given["badge"], at)) is None:
            raise serializers.ValidationError({"badge": "Nobody has this badge at that time."})
        tag = read_tag(self.viewer.site, given["tag"], by_position=badge.by_position).code
        earlier = other_wearer(badge.worker, tag, at)
        assignment = changes.hand_out(badge.worker, tag, at)
        vars(assignment)["earlier_wearer"] = earlier
        return self.answer(assignment, 201)
