from typing import Any, cast

from django.db.models import QuerySet
from django_filters import CharFilter, FilterSet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from warehouse.accounts.models import User
from warehouse.periods import ALWAYS, Period
from warehouse.sites.access import STAFF, STAFF_BY_NAME
from warehouse.staff.api.people import TeamRoleSerializer
from warehouse.staff.pages.review import DatesForm
from warehouse.traces.models import Tag
from warehouse.validity import Validity
from warehouse.web.forms import cleaned
from warehouse.web.public_ids import ByPublicId, OwnPublicId, RecordByPublicId
from warehouse.web.site_api import Editable, Readable, SiteRecord, SiteViewSet
from warehouse.web.validity import VALIDITY_PARAMETERS, ValiditySerializer, validity_in_address
from warehouse.workforce import breaks, corrections, reviewing, uncounted
from warehouse.workforce.models import Correction, Shift, ShiftPattern, Worker, present_patterns
from warehouse.workforce.patterns import remove_pattern, save_pattern
from warehouse.workforce.shift_log import logged_transaction
from warehouse.workforce.wearing import assignments_during

MAX_ROWS_PER_REQUEST = 1000


class PatternSerializer(ValiditySerializer, serializers.ModelSerializer):
    weekdays = serializers.RegexField("^1?2?3?4?5?6?7?$", default="1234567", help_text="It starts on; 1 is Monday.")

    class Meta:
        model = ShiftPattern
        fields = ["id", "name", "starts_at", "ends_at", "weekdays", "breaks", "since", "correct_past"]


class Patterns(Editable):
    """Recurring shifts in local time. They give hours to those whom no roster names, and breaks to rows without any."""

    model, serializer_class = ShiftPattern, PatternSerializer

    def get_queryset(self) -> QuerySet[ShiftPattern]:
        return present_patterns(super().get_queryset())

    def store(self, record: ShiftPattern, given: dict[str, Any]) -> None:
        record.since = ALWAYS.start  # the request's `since` dates the change, and is not this version's
        save_pattern(record, Validity.given(self.viewer.site, given))

    @extend_schema(parameters=VALIDITY_PARAMETERS)
    def destroy(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return super().destroy(request, *args, **kwargs)

    def perform_destroy(self, instance: ShiftPattern) -> None:
        remove_pattern(instance, validity_in_address(self))


class Breaks(serializers.CharField):
    def to_representation(self, value: Any) -> str:
        return breaks.as_text(breaks.restored(value), self.context["view"].viewer.site.zone)


class ChangeTime(serializers.DateTimeField):
    def to_representation(self, value: Any) -> Any:
        return super().to_representation(self.context["view"].viewer.site.public_time(value))


class CorrectionSerializer(TeamRoleSerializer):
    id = OwnPublicId()
    created_at = ChangeTime(read_only=True)
    shift = RecordByPublicId(
        queryset=Shift.objects.all(), write_only=True, required=False, help_text="The one to correct."
    )
    worker = SiteRecord("shown_code", queryset=Worker.objects.all(), required=False, help_text="To add a shift.")
    breaks = Breaks(required=False, allow_blank=True, max_length=200, help_text=breaks.HELP)

    class Meta:
        model = Correction
        fields = [
            "id",
            "shift",
            "worker",
            "start",
            "end",
            "breaks",
            "team",
            "role",
            "employer",
            "cancelled",
            "created_at",
        ]
        extra_kwargs = {"start": {"required": False}, "end": {"required": False}}

    def create(self, values: dict[str, Any]) -> Correction:
        shift, user, viewer = values.get("shift"), self.context["request"].user, self.context["view"].viewer
        if not shift and (values.get("cancelled") or not {"worker", "start", "end"} <= values.keys()):
            raise serializers.ValidationError("Name a shift, or give a worker, a start and an end.")
        if shift and values.get("cancelled"):
            return corrections.cancel(shift, user)
        period = Period.between(*(values.get(name) or getattr(shift, name) for name in ("start", "end")))
        pauses = breaks.restored(shift.breaks if shift else [])
        if "breaks" in values and period:
            pauses = breaks.within(values["breaks"], period, viewer.site.zone, strict=True)
        place = {name: values[name] for name in ("team", "role", "employer") if name in values}
        if shift:
            return corrections.amend(viewer, shift, period, pauses, user, **place)
        return corrections.add(viewer, values["worker"], period, pauses, user, **place)


class CorrectionFilter(FilterSet):
    worker = CharFilter("worker__shown_code")


class Corrections(mixins.CreateModelMixin, mixins.DestroyModelMixin, ByPublicId, Readable):
    """Hours that count over rosters, patterns and activity. Deleting one brings back what it replaced."""

    model, serializer_class, writers = Correction, CorrectionSerializer, STAFF
    filterset_class = CorrectionFilter

    def get_queryset(self) -> QuerySet[Correction]:
        return super().get_queryset().select_related("worker", "team", "role")

    def filter_queryset(self, rows: QuerySet[Any]) -> QuerySet[Any]:
        return self.viewer.site.in_public_order(super().filter_queryset(rows))

    def perform_destroy(self, instance: Correction) -> None:
        corrections.withdraw(instance)


class SiteTag(SiteRecord):
    """Any of the site's, since a manager of some teams names the tag of their overtime."""

    def get_queryset(self) -> QuerySet[Tag]:
        return self.context["view"].viewer.site.tags.all()


class Stretch(serializers.Serializer):
    tag = SiteTag("code", queryset=Tag.objects.all(), allow_null=True, help_text="Null for a phone.")
    start = serializers.DateTimeField()
    end = serializers.DateTimeField()
    shift = RecordByPublicId(
        queryset=Shift.objects.all(), required=False, allow_null=True, help_text="That it is overtime of."
    )
    worker = SiteRecord(
        "shown_code", queryset=Worker.objects.all(), required=False, allow_null=True, help_text="The likely one."
    )
    moving_s = serializers.FloatField(read_only=True, allow_null=True)

    def validate(self, values: dict[str, Any]) -> dict[str, Any]:
        if not (period := Period.between(values["start"], values["end"])):
            raise serializers.ValidationError("The end must be after the start.")
        if values["tag"] and not self.context["view"].viewer.sees_tags:
            shift = values.get("shift")
            worn = shift and assignments_during(Period.around([shift.period, period])).filter(worker=shift.worker)
            if not (worn and worn.filter(tag=values["tag"]).exists()):
                raise serializers.ValidationError({"tag": "It must be a tag that the shift's worker had."})
        return values | {"period": period}


class UncountedTime(SiteViewSet):
    """Time in which a tag moved about outside every shift: overtime if it has a `shift`, and else unclaimed."""

    model, serializer_class, pagination_class = Tag, Stretch, None
    readers = writers = STAFF_BY_NAME

    @extend_schema(
        parameters=[
            *(OpenApiParameter(name, OpenApiTypes.DATE) for name in ("from", "to")),
            OpenApiParameter("dismissed", bool, description="Lists what was dismissed instead."),
        ],
        filters=False,
    )
    def list(self, request: Request, code: str) -> Response:
        """For up to 31 days, or fewer on a large site; by default, the latest week."""
        dates = cleaned(DatesForm({"first": request.query_params.get("from"), "last": request.query_params.get("to")}))
        dismissed = serializers.BooleanField().run_validation(request.query_params.get("dismissed", False))
        days = uncounted.days_to_review(self.viewer, dates["first"], dates["last"])
        found = uncounted.uncounted(self.viewer, *days, dismissed=dismissed)
        rows = [
            vars(each) | vars(each.period) | {"worker": each.shift.worker if each.shift else each.likely}
            for each in found
        ]
        if self.viewer.totals_only:
            rows = [row | {"worker": None} for row in rows]
        return Response(self.get_serializer(rows, many=True).data)

    def _rows(self) -> Any:
        given = self.get_serializer(data=self.request.data, many=True, max_length=MAX_ROWS_PER_REQUEST)
        given.is_valid(raise_exception=True)
        return given.validated_data

    @extend_schema(request=Stretch(many=True), responses={204: None})
    @action(detail=False, methods=["post"])
    @logged_transaction()
    def accept(self, request: Request, code: str) -> Response:
        """Takes rows of the list, all or none. One with a `shift` lengthens it, and any other goes to its `worker`."""
        user, claims = cast(User, request.user), []
        for row in self._rows():
            if row.get("shift"):
                reviewing.accept_overtime(row["shift"], row["period"], user)
            elif row.get("worker") and row["tag"]:
                claims.append(reviewing.Claim(row["worker"], row["tag"], row["period"]))
            else:
                raise serializers.ValidationError("Each row needs a shift, or a tag and a worker.")
        reviewing.name_wearers(self.viewer.site, claims, user)
        return Response(status=204)

    @extend_schema(request=Stretch(many=True), responses={204: None})
    @action(detail=False, methods=["post"])
    @logged_transaction()
    def dismiss(self, request: Request, code: str) -> Response:
        """These rows count for nobody, and are listed only among the dismissed."""
        for row in self._rows():
            reviewing.dismiss(row["tag"], row.get("shift"), row["period"])
        return Response(status=204)

    @extend_schema(request=Stretch(many=True), responses={204: None})
    @action(detail=False, methods=["post"])
    @logged_transaction()
    def restore(self, request: Request, code: str) -> Response:
        """Takes back the dismissal of these rows."""
        for row in self._rows():
            reviewing.restore(row["tag"], row.get("shift"), row["period"])
        return Response(status=204)
