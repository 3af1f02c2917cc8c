from functools import partial
from typing import IO, Any, cast

from django import forms
from django.core.files import File
from django.db.models import QuerySet
from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from warehouse.phones.models import Purpose
from warehouse.sites.access import OWNERS
from warehouse.uploads import receiving, recognising, trials
from warehouse.uploads.examples import EXAMPLES, example_file
from warehouse.uploads.forms import OptionsForm, checked_options
from warehouse.uploads.models import Upload
from warehouse.uploads.pages import rejected_rows
from warehouse.uploads.previews import KINDS, preview
from warehouse.uploads.receiving_recordings import receive_recording
from warehouse.web.dry_runs import dry_answer, has_own_dry_run, is_dry_run
from warehouse.web.site_api import SiteViewSet, valid
from warehouse.workforce.naming import worker_named

FIELD_TYPES = {
    forms.FloatField: serializers.FloatField,
    forms.IntegerField: serializers.IntegerField,
    forms.BooleanField: serializers.BooleanField,
    forms.JSONField: serializers.JSONField,
}


class OptionsSerializer(serializers.Serializer):
    """Gives the types. `checked_options` has the limits."""

    def get_fields(self) -> dict[str, Any]:
        def serializer_field(name: str, field: Any) -> serializers.Field:
            choices = (
                [value for value, _ in field.choices if value]
                if name != "timezone" and hasattr(field, "choices")
                else []
            )
            listed = f"One of: {', '.join(choices)}" if choices else ""
            about = f"{field.help_text} {listed}".strip() or None
            kind: Any = FIELD_TYPES.get(type(field)) or partial(serializers.CharField, allow_blank=True)
            return kind(required=False, help_text=about)

        return {
            name: serializer_field(name, field) for name, field in OptionsForm.base_fields.items()
        } | super().get_fields()


class RejectionSerializer(serializers.Serializer):
    reason = serializers.CharField()
    count = serializers.IntegerField()
    rows = serializers.ListField(child=serializers.IntegerField(), help_text="The first of them.")


class PreviewSerializer(serializers.Serializer):
    error = serializers.CharField(allow_blank=True, help_text="Why it cannot be read with these options.")
    asks_for = serializers.CharField(
        allow_blank=True, help_text="The option that may fix the error, such as `unit` or `columns.time`."
    )
    options = serializers.DictField(help_text="With those that were remembered.")
    headers = serializers.ListField(child=serializers.CharField())
    header_row = serializers.IntegerField(help_text="Where those stand, or 0 for the keys of JSON.")
    top_rows = serializers.DictField(child=serializers.CharField(), help_text="What `header_row` can choose from.")
    unused = serializers.ListField(child=serializers.CharField(), help_text="The headers that no field is read from.")
    columns = serializers.DictField(child=serializers.CharField(), help_text="The header of each field.")
    format = serializers.CharField(allow_blank=True)
    unit = serializers.CharField(allow_blank=True)
    timezone = serializers.CharField(allow_blank=True)
    whole = serializers.BooleanField(help_text="False if only the file's start was read.")
    rows = serializers.IntegerField()
    first = serializers.DateTimeField(allow_null=True)
    last = serializers.DateTimeField(allow_null=True)
    names = serializers.ListField(child=serializers.CharField(), help_text="Its tags, or else its workers.")
    rejections = RejectionSerializer(many=True)
    notes = serializers.ListField(child=serializers.CharField())
    sample = serializers.ListField(child=serializers.DictField())
    points = serializers.ListField(child=serializers.DictField())


class NewUploadSerializer(OptionsSerializer):
    kind = serializers.ChoiceField(
        Upload.Kind.choices, default=Upload.Kind.UNKNOWN, help_text="If it is unknown, the file's content tells it."
    )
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
    rejections = RejectionSerializer(many=True)

    class Meta:
        model = Upload
        fields = [
            *("id", "kind", "name", "size", "sha256", "state", "progress", "errors", "new", "repeated", "rejected"),
            *("rejections", "notes", "live", "options", "mapping", "run", "created_at", "imported_at", "undone_at"),
            *("consequences", "undo_notes"),
        ]


class Uploads(mixins.ListModelMixin, mixins.RetrieveModelMixin, SiteViewSet):
    """Files that were handed in, the newest first."""

    model, serializer_class = Upload, UploadSerializer
    readers = writers = OWNERS
    parser_classes = [MultiPartParser]
    filterset_fields = ["kind", "sha256"]
    throttle_scope = "uploads"

    def get_queryset(self) -> QuerySet[Upload]:
        return super().get_queryset().select_related("run")

    @extend_schema(request=NewUploadSerializer, responses={202: UploadSerializer})
    @has_own_dry_run
    def create(self, request: Request, code: str) -> Response:
        """Takes one file. Poll the upload until it is imported or failed; an analysis follows by itself."""
        if len(request.FILES.getlist("file")) > 1:
            raise serializers.ValidationError({"file": "Send one file a request."})
        given = valid(NewUploadSerializer, request.data)
        site, held = self.viewer.site, is_dry_run(request)
        file, plan, (kind, notes) = given["file"], given.get("plan"), self._kind_of(given["file"], given["kind"])
        if kind == Upload.Kind.RECORDINGS:
            worker = worker_named(self.viewer, given.get("worker"))
            upload = receive_recording(worker, file, {**given, **checked_options(site, given)}, request.user, held=held)
        elif self.viewer.is_admin:
            options = checked_options(site, given)
            upload = receiving.receive(site, kind, file, options, plan=plan, user=request.user, notes=notes, held=held)
        else:
            self.permission_denied(request, "A worker can upload only recordings.")
        if not held:
            return self.answer(upload, 202)
        try:
            return dry_answer(trials.dry_run(upload))
        finally:
            receiving.discard(upload)

    def _kind_of(self, file: File, given: str) -> tuple[str, list[str]]:
        """With notes on how it was told."""
        if given != Upload.Kind.UNKNOWN:
            return given, []
        found = recognising.only_kind(self.viewer.site, file)
        return found.kind, found.notes

    @extend_schema(request=OptionsSerializer, responses={202: UploadSerializer})
    @action(detail=True, methods=["post"], parser_classes=[JSONParser, MultiPartParser])
    @has_own_dry_run
    def retry(self, request: Request, code: str, pk: str) -> Response:
        """Tries a failed upload again, with any options that its error asked for."""
        upload, options = self.get_object(), checked_options(self.viewer.site, valid(OptionsSerializer, request.data))
        if is_dry_run(request):
            receiving.require_waiting(upload)
            return dry_answer(trials.dry_run(upload, options))
        receiving.retry(upload, options)
        return self.answer(upload, 202)

    @extend_schema(request=NewUploadSerializer, responses=PreviewSerializer)
    @action(detail=False, methods=["post"])
    def preview(self, request: Request, code: str) -> Response:
        """What the same request to `uploads/` would read. Nothing is stored."""
        given, site = valid(NewUploadSerializer, request.data), self.viewer.site
        if not self.viewer.is_admin or (kind := self._kind_of(given["file"], given["kind"])[0]) not in KINDS:
            raise serializers.ValidationError("Only an admin can preview a file, and not a recording or a floor plan.")
        options = receiving.given_options(checked_options(site, given))
        found = preview(site, kind, cast(IO[bytes], given["file"].file), receiving.name_of(given["file"]), options)
        return Response(PreviewSerializer(found).data)

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.BINARY})
    @action(detail=True)
    def rejected(self, request: Request, code: str, pk: str) -> HttpResponseBase:
        """The rejected rows as the file had them, with their reasons. They are kept for a week."""
        return rejected_rows(request, self.viewer, int(pk))

    @extend_schema(
        parameters=[OpenApiParameter("kind", enum=list(EXAMPLES), default="traces")],
        responses={(200, "text/csv"): OpenApiTypes.BINARY},
    )
    @action(detail=False)
    def template(self, request: Request, code: str) -> HttpResponseBase:
        return example_file(request.query_params.get("kind", "traces"))
