from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from warehouse.runs import queue
from warehouse.runs.models import Run
from warehouse.sites.access import OWNERS
from warehouse.web.site_api import SiteViewSet


class RunSerializer(serializers.ModelSerializer):
    class Meta:
        model = Run
        fields = [
            "id",
            "kind",
            "reason",
            "state",
            "progress",
            "summary",
            "errors",
            "created_at",
            "started_at",
            "finished_at",
        ]


class Runs(mixins.ListModelMixin, mixins.RetrieveModelMixin, SiteViewSet):
    """Background work, the newest first."""

    model, serializer_class = Run, RunSerializer
    readers = OWNERS
    filterset_fields = ["kind", "state"]

    @extend_schema(request=None, responses={202: RunSerializer})
    def create(self, request: Request, code: str) -> Response:
        """Analyses all that is new or stale. Poll the run until it is done or failed."""
        return self.answer(queue.request_analysis(self.viewer.site, f"Asked for by {request.user}"), 202)

    @extend_schema(request=None, responses={202: RunSerializer})
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, code: str, pk: str) -> Response:
        """Tries a failed run again."""
        queue.retry(run := self.get_object())
        return self.answer(run, 202)
