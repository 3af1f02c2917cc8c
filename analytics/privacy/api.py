from django.http import FileResponse
from django.shortcuts import get_object_or_404
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request

from analytics.privacy.one_worker import erase
from analytics.privacy.pages import export_worker
from warehouse.sites.access import OWNERS
from warehouse.web.dry_runs import is_dry_run
from warehouse.web.site_api import SiteViewSet
from warehouse.workforce.models import Worker


class WorkerData(mixins.DestroyModelMixin, SiteViewSet):
    """All that is stored about a worker, by the worker's `id`. Deleting it erases them, and cannot be undone."""

    model, serializer_class, readers = Worker, serializers.Serializer, OWNERS

    def get_object(self) -> Worker:
        """Under pseudonyms, a worker knows only the public id that their reports have."""
        given = int(self.kwargs["pk"])
        return get_object_or_404(self.get_queryset(), pk=self.viewer.site.pk_of("worker", given) or given)

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def retrieve(self, request: Request, code: str, pk: str) -> FileResponse:
        return export_worker(request, self.viewer, self.get_object().pk)

    def perform_destroy(self, instance: Worker) -> None:
        erase(instance, finish_imports=not is_dry_run(self.request))
