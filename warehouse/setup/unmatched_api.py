from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request

from warehouse.jobs.models import Job
from warehouse.jobs.unmatched import outside_shifts, unknown_bins, unknown_workers
from warehouse.web.table_api import TableViewSet, table_of


class UnmatchedRow(serializers.Serializer):
    kind = serializers.CharField(help_text="`worker`, `no_shift`, `location`, or `unreachable` from the aisles.")
    name = serializers.CharField(allow_blank=True)
    jobs = serializers.IntegerField()
    lines = serializers.IntegerField()


class Unmatched(TableViewSet):
    model, serializer_class = Job, UnmatchedRow

    @extend_schema(responses=table_of(UnmatchedRow(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """What jobs name and the site does not know. Match it through `aliases/`, `locations/` and `aisles/`."""
        return self.table(
            "Unmatched", unknown_workers(self.viewer) + outside_shifts(self.viewer) + unknown_bins(self.viewer)
        )
