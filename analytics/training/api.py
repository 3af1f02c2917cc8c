from typing import cast

from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.trained import choosing
from analytics.trained.models import Artifact, Choice
from analytics.training.pages import download_model
from analytics.training.training import request_training
from analytics.workload import schema
from analytics.workload.reanalysis import reanalyse
from analytics.workload.selection import LOOKUPS, Selection
from warehouse.accounts.models import User
from warehouse.setup.run_api import RunSerializer
from warehouse.web.site_api import SiteViewSet, valid


class ArtifactSerializer(serializers.ModelSerializer):
    class Meta:
        model = Artifact
        fields = ["id", "version", "method", "origin", "checksum", "provenance", "scores", "is_worse", "created_at"]


class ModelFile(serializers.Serializer):
    file = serializers.FileField()


class ActiveModel(serializers.Serializer):
    model = serializers.CharField(help_text="A version of the site's, or `adaptive` or `fixed` for a shipped model.")


def _active(choice: Choice) -> Response:
    return Response({"model": choice.name})


class Models(mixins.ListModelMixin, mixins.RetrieveModelMixin, SiteViewSet):
    """The site's own models, the newest first."""

    model, serializer_class = Artifact, ArtifactSerializer

    def get_queryset(self) -> QuerySet[Artifact]:
        return super().get_queryset().filter(worker=None)

    @extend_schema(request={MultiPartParser.media_type: ModelFile}, responses={201: ArtifactSerializer})
    def create(self, request: Request, code: str) -> Response:
        """Adds a model file, without activating it."""
        return self.answer(choosing.add_model(self.viewer.site, valid(ModelFile, request.data)["file"]), 201)

    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    @action(detail=True)
    def file(self, request: Request, code: str, pk: str) -> HttpResponse:
        """The model as a safetensors file."""
        return download_model(request, self.viewer, int(pk))

    @extend_schema(request=None, responses={202: RunSerializer})
    @action(detail=False, methods=["post"])
    def train(self, request: Request, code: str) -> Response:
        """Trains on the site's labelled paths. Poll the run; the model is then listed, and not yet active."""
        return Response(RunSerializer(request_training(self.viewer.site, f"Asked for by {request.user}")).data, 202)

    @action(detail=False, methods=["get", "put"], serializer_class=ActiveModel)
    def active(self, request: Request, code: str) -> Response:
        """The model that new shifts get."""
        if request.method == "PUT":
            choosing.activate(self.viewer.site, valid(ActiveModel, request.data)["model"], cast(User, request.user))
        return _active(Choice.current(self.viewer.site))

    @extend_schema(request=None, responses=ActiveModel)
    @action(detail=False, methods=["post"], url_path="roll-back")
    def roll_back(self, request: Request, code: str) -> Response:
        """Activates the model that was active before."""
        return _active(choosing.roll_back(self.viewer.site))

    @extend_schema(
        request=None,
        parameters=schema.FILTERS,
        responses={202: inline_serializer("Reanalysis", {"shifts": serializers.IntegerField()})},
    )
    @action(detail=False, methods=["post"])
    def reanalyse(self, request: Request, code: str) -> Response:
        """Analyses past shifts again, with the active model. The filters go in the address or in the body."""
        if not isinstance(request.data, dict) or request.data.keys() - LOOKUPS.keys():
            raise serializers.ValidationError(f"The body can only be an object with: {', '.join(LOOKUPS)}.")
        given = request.query_params.dict() | dict(request.data.items())
        shifts = Selection(self.viewer, {name: str(value or "") for name, value in given.items()}).shifts()
        return Response({"shifts": reanalyse(self.viewer.site, shifts)}, 202)
