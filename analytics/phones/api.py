from typing import Any, cast

from django.db.models import QuerySet
from django.http import HttpResponse
from django_filters import CharFilter, FilterSet
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.phones import personalising
from analytics.phones.pages import personal_models
from analytics.trained import choosing
from analytics.trained.models import Artifact, Choice
from analytics.training.pages import as_download
from analytics.undoing.uploads import undo_with_repeats
from mlcore.training.phones.suitability import GOAL_S
from warehouse.accounts.models import User
from warehouse.phones.models import Recording
from warehouse.setup.run_api import RunSerializer
from warehouse.sites.access import OWNERS
from warehouse.web.site_api import SiteViewSet, valid
from warehouse.workforce.models import Worker
from warehouse.workforce.naming import worker_named


class ByWorker(FilterSet):
    worker = CharFilter("worker__code")


class OfWorkers(mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, SiteViewSet):
    readers = writers = OWNERS
    filterset_class = ByWorker


class RecordingSerializer(serializers.ModelSerializer):
    worker = serializers.CharField(source="worker.code")
    name = serializers.CharField(source="upload.name")
    by_tag_s = serializers.FloatField(allow_null=True, help_text="Of walking whose speed the worker's tag gives.")

    class Meta:
        model = Recording
        fields = [
            *("id", "worker", "name", "upload", "purpose", "start", "end", "seconds", "walking_s", "label"),
            *("labelled_s", "by_tag_s", "length_m", "rate_hz", "has_gravity"),
        ]
        extra_kwargs = {name: {"allow_null": True} for name in ("walking_s", "labelled_s")}

    def to_representation(self, recording: Recording) -> dict[str, Any]:
        row = super().to_representation(recording)
        if self.context["view"].viewer.sees_figures_by_name:
            return row
        return row | dict.fromkeys(("walking_s", "labelled_s", "by_tag_s", "length_m"))


class Recordings(OfWorkers):
    """Phone recordings. Add one through `uploads/`, with the kind `recordings`.

    Unless the site shows names, only their worker gets the walking in them.
    """

    model, serializer_class = Recording, RecordingSerializer

    def get_queryset(self) -> QuerySet[Recording]:
        return personalising.with_training_seconds(super().get_queryset().select_related("worker", "upload"))

    def perform_destroy(self, instance: Recording) -> None:
        undo_with_repeats(instance.upload)


class PersonalModelSerializer(serializers.ModelSerializer):
    worker = serializers.CharField(source="worker.code")
    base = serializers.CharField(source="provenance.base")
    minutes = serializers.FloatField(source="provenance.minutes", help_text="Of walking that it learnt from.")
    held_out_error = serializers.FloatField(source="provenance.held_out_error", help_text="From 0 to 1.")
    base_error = serializers.FloatField(source="provenance.base_error", help_text="On the same walks.")

    class Meta:
        model = Artifact
        fields = [
            *("id", "worker", "version", "checksum", "base", "minutes", "held_out_error", "base_error", "is_worse"),
            "created_at",
        ]


class Whose(serializers.Serializer):
    worker = serializers.CharField(required=False, help_text="A worker's id. A worker's own login needs none.")


class InUse(Whose):
    model = serializers.CharField(help_text="A version of the worker's, or `pdr-gait` for the base model.")
    minutes = serializers.FloatField(read_only=True, help_text="Of walking that a new model could learn from.")
    goal_minutes = serializers.FloatField(read_only=True)


class PersonalModels(OfWorkers):
    """Workers' own phone models, the newest first."""

    model, serializer_class = Artifact, PersonalModelSerializer

    def get_queryset(self) -> QuerySet[Artifact]:
        fake = getattr(self, "swagger_fake_view", False)
        return Artifact.objects.none() if fake else personal_models(self.viewer).select_related("worker")

    def perform_destroy(self, instance: Artifact) -> None:
        choosing.delete_model(instance)

    def _worker(self, given: Any) -> Worker:
        return worker_named(self.viewer, valid(Whose, given).get("worker"))

    def _in_use(self, worker: Worker) -> Response:
        taught_s = personalising.shown_taught_s(self.viewer, personalising.taught_s(worker))
        minutes = {"minutes": round(taught_s / 60, 1), "goal_minutes": GOAL_S / 60}
        return Response({"worker": worker.code, "model": Choice.current(worker.site, worker).name, **minutes})

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @action(detail=True)
    def file(self, request: Request, code: str, pk: str) -> HttpResponse:
        """The model as a safetensors file, which `footwork pdr estimate --model` takes."""
        return as_download(self.get_object())

    @extend_schema(request=Whose, responses={202: RunSerializer})
    @action(detail=False, methods=["post"])
    def train(self, request: Request, code: str) -> Response:
        """Poll the run. The new model is activated if it does better than the base model."""
        run = personalising.request_personalising(self._worker(request.data), f"Asked for by {request.user}")
        return Response(RunSerializer(run).data, 202)

    @extend_schema(methods=["GET"], parameters=[OpenApiParameter("worker")])
    @action(detail=False, methods=["get", "put"], serializer_class=InUse)
    def active(self, request: Request, code: str) -> Response:
        """The model that a worker's new shifts get, and how much walking there is to learn from."""
        worker = self._worker(request.data if request.method == "PUT" else request.query_params)
        if request.method == "PUT":
            choosing.activate(worker.site, valid(InUse, request.data)["model"], cast(User, request.user), worker)
        return self._in_use(worker)

    @extend_schema(request=Whose, responses=InUse)
    @action(detail=False, methods=["post"], url_path="roll-back")
    def roll_back(self, request: Request, code: str) -> Response:
        """Activates the model that was active before."""
        worker = self._worker(request.data)
        choosing.roll_back(worker.site, worker)
        return self._in_use(worker)
