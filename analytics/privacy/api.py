from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request

from analytics.privacy.one_worker import erase
from analytics.privacy.pages import export_worker
from warehouse.sites.access import OWNERS
from warehouse.web.site_api import SiteViewSet
from warehouse.workforce.models import Worker


class WorkerData(mixins.DestroyModelMixin, SiteViewSet):
    """All that is stored about a worker, by the worker's `id`. Deleting it erases them, and cannot be undone."""

    model, serializer_class, readers = Worker, serializers.Serializer, OWNERS

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def retrieve(self, request: Request, code: str, pk: str) -> FileResponse:
        return export_worker(request, self.viewer, int(pk))

    def perform_destroy(self, instance: Worker) -> None:
        erase(instance)
