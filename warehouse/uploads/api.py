from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from warehouse.phones.models import Purpose
from warehouse.phones.receiving import receive_recording
from warehouse.readers.options import DATE_ORDERS, METRES_PER_UNIT
from warehouse.sites.access import OWNERS
from warehouse.uploads import importing, receiving
from warehouse.uploads.forms import checked_options
from warehouse.uploads.models import Upload
from warehouse.web.site_api import SiteViewSet, valid
from warehouse.workforce.naming import worker_named


class OptionsSerializer(serializers.Serializer):
    """Gives the types. `checked_options` has the limits."""

    unit = serializers.ChoiceField([*METRES_PER_UNIT], required=False, allow_blank=True)
    timezone = serializers.CharField(required=False, allow_blank=True, help_text="Of times without an offset.")
    date_order = serializers.ChoiceField([*DATE_ORDERS], required=False, allow_blank=True)
    tag = serializers.CharField(required=False, allow_blank=True, help_text="For a file without a tag column.")
    floor = serializers.CharField(required=False, allow_blank=True, help_text="For a file without a floor column.")
    plan_width_m = serializers.FloatField(required=False, help_text="What the whole image covers.")
    plan_left_m = serializers.FloatField(required=False)
    plan_bottom_m = serializers.FloatField(required=False)


class NewUploadSerializer(OptionsSerializer):
    kind = serializers.ChoiceField(Upload.Kind.choices)
    file = serializers.FileField()
    plan = serializers.FileField(required=False, help_text="A floor-plan image, with anchors.")
    worker = serializers.CharField(
        required=False, help_text="Whose recording it is, or whose jobs. A worker's own login needs none."
    )
    purpose = serializers.ChoiceField(Purpose.choices, required=False, help_text="Of a recording.")
    length_m = serializers.FloatField(required=False, help_text="Of the walk in a recording.")
    start = serializers.DateTimeField(required=False, help_text="Of a recording that does not tell it.")


class UploadSerializer(serializers.ModelSerializer):
    state = serializers.ChoiceField(Upload.State.choices)
    progress = serializers.FloatField(source="run.progress")
    errors = serializers.ListField(source="run.errors", child=serializers.CharField())  # type: ignore[assignment]
    rejected = serializers.IntegerField()

    class Meta:
        model = Upload
        fields = [
            *("id", "kind", "name", "size", "sha256", "state", "progress", "errors", "new", "repeated", "rejected"),
            *("rejections", "notes", "options", "mapping", "run", "created_at", "imported_at", "undone_at"),
        ]


class Uploads(mixins.ListModelMixin, mixins.RetrieveModelMixin, SiteViewSet):
    """Files that were handed in, the newest first."""

    model, serializer_class = Upload, UploadSerializer
    readers = writers = OWNERS
    parser_classes = [MultiPartParser]
    filterset_fields = ["kind", "sha256"]

    def get_queryset(self) -> QuerySet[Upload]:
        return super().get_queryset().select_related("run")

    @extend_schema(request=NewUploadSerializer, responses={202: UploadSerializer})
    def create(self, request: Request, code: str) -> Response:
        """Takes one file. Poll the upload until it is imported or failed; an analysis follows by itself."""
        if len(request.FILES.getlist("file")) > 1:
            raise serializers.ValidationError({"file": "Send one file a request."})
        given = valid(NewUploadSerializer, request.data)
        kind, file, plan = given["kind"], given["file"], given.get("plan")
        if kind == Upload.Kind.RECORDINGS:
            worker = worker_named(self.viewer, given.get("worker"))
            return self.answer(receive_recording(worker, file, {**given, **checked_options(given)}, request.user), 202)
        if not self.viewer.is_admin:
            self.permission_denied(request, "A worker can upload only recordings.")
        upload = receiving.receive(self.viewer.site, kind, file, checked_options(given), plan=plan, user=request.user)
        return self.answer(upload, 202)

    @extend_schema(request=OptionsSerializer, responses={202: UploadSerializer})
    @action(detail=True, methods=["post"], parser_classes=[JSONParser, MultiPartParser])
    def retry(self, request: Request, code: str, pk: str) -> Response:
        """Tries a failed upload again, with any options that its error asked for."""
        upload = self.get_object()
        receiving.retry(upload, checked_options(valid(OptionsSerializer, request.data)))
        return self.answer(upload, 202)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, code: str, pk: str) -> Response:
        """Takes back all that the file brought."""
        importing.undo(upload := self.get_object())
        return self.answer(upload)
