from typing import Any

import numpy as np
from django.db.models import QuerySet
from django.http import HttpResponseBase
from django_filters import BooleanFilter, CharFilter, FilterSet, IsoDateTimeFilter
from drf_spectacular.utils import OpenApiParameter, PolymorphicProxySerializer, extend_schema, extend_schema_view
from rest_framework import serializers as fields
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.allocation import feeds
from analytics.allocation.bins import costly_bins
from analytics.allocation.job_view import view_of
from analytics.allocation.models import JobShare
from analytics.reporting.breakdown import BREAKDOWNS, Breakdown
from analytics.reporting.jobs import (
    GROUPINGS,
    AllocationRow,
    BinRow,
    ShareRow,
    allocation,
    by_job,
    most_excess_first,
    unnamed_last,
)
from analytics.workload.feed_api import FeedViewSet
from analytics.workload.schema import FILTERS
from analytics.workload.selection import Selection
from warehouse.jobs.models import Job
from warehouse.periods import from_ms
from warehouse.sites.access import MANAGERS
from warehouse.spelling import in_any_case
from warehouse.web.public_ids import ByPublicId, OwnPublicId
from warehouse.web.table_api import Downloadable, TableViewSet, table_of

SORT = OpenApiParameter("sort", enum=["excess"], description="Only jobs that have a route, the most excess first.")
GROUPS = [*GROUPINGS, *BREAKDOWNS]
ALLOCATION_ROWS = PolymorphicProxySerializer(
    component_name="AllocationGroup",
    serializers=[AllocationRow.serializer(), *(each.serializer() for each in BREAKDOWNS.values())],
    resource_type_field_name=None,
    many=True,
)


class OfJobs(TableViewSet):
    model, readers = JobShare, MANAGERS

    @property
    def selection(self) -> Selection:
        return Selection(self.viewer, self.request.query_params)


class Allocations(OfJobs):
    serializer_class = AllocationRow.serializer()

    @extend_schema(
        parameters=[*FILTERS, OpenApiParameter("group_by", enum=GROUPS, default="worker")],
        responses=table_of(ALLOCATION_ROWS),
    )
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """Jobs, lines, rates, evenness and the excess over the best routes. Rates rest on complete shifts.

        By `hour` of the day and by `client`, rows have figures of their own, and add up to the whole of the shifts.
        """
        if (group_by := request.query_params.get("group_by") or "worker") not in GROUPS:
            raise fields.ValidationError({"group_by": f"Choose from: {', '.join(GROUPS)}."})
        if row_class := BREAKDOWNS.get(group_by):
            parts = Breakdown(row_class, self.viewer.site, self.selection.shifts())
            return self.table(f"Allocation by {group_by}", parts, row_class.serializer())
        rows = allocation(self.viewer.site, self.selection.shifts(), group_by)
        return self.table(f"Allocation by {group_by}", unnamed_last(rows))


class JobShares(OfJobs):
    serializer_class = ShareRow.serializer()

    @extend_schema(
        parameters=[*FILTERS, OpenApiParameter("job"), SORT], responses=table_of(ShareRow.serializer()(many=True))
    )
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """Each job's part of a shift, and what lies between jobs. A shift's rows add up to the shift."""
        shares = self.get_queryset().filter(shift__in=self.selection.shifts()).order_by("shift_id", "id")
        if job := request.query_params.get("job", "").replace("\0", ""):
            shares = in_any_case(shares.filter(job__site=self.viewer.site), "job__code", job)
        if (sort := request.query_params.get("sort")) and sort != "excess":
            raise fields.ValidationError({"sort": "Choose from: excess."})
        shares = most_excess_first(shares) if sort else self.viewer.site.in_public_order(shares)
        return self.table("Jobs", by_job(self.viewer.site, shares))


class CostlyBins(OfJobs):
    serializer_class = BinRow.serializer()

    @extend_schema(parameters=FILTERS[:2], responses=table_of(BinRow.serializer()(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """The bins whose place costs the most walking first."""
        if others := sorted((chosen := self.selection.chosen()).keys() - {"from", "to"}):
            raise fields.ValidationError({others[0]: "Bins are summarised for the whole site, by date only."})
        return self.table("Costly bins", costly_bins(self.viewer, chosen))


class JobFeed(FeedViewSet):
    """Every job as one row of a streamed CSV, with stable ids and columns that add up. Dates are those of its end."""

    feed_class = feeds.JobFeed


class LineFeed(FeedViewSet):
    """The same for every line of a job, with an equal part of the job's walking and time."""

    feed_class = feeds.LineFeed


class JobLine(fields.Serializer):
    location = fields.CharField(allow_blank=True)
    destination = fields.CharField(allow_blank=True)
    quantity = fields.FloatField(allow_null=True)
    time = fields.DateTimeField(allow_null=True, source="ms")
    sku = fields.CharField(allow_blank=True)
    order = fields.CharField(allow_blank=True)
    client = fields.CharField(allow_blank=True)
    weight_kg = fields.FloatField(allow_null=True, help_text="Of the whole line.")
    due = fields.DateTimeField(allow_null=True, source="due_ms")

    def to_representation(self, line: Any) -> Any:
        times = {"ms": line.ms and from_ms(line.ms), "due_ms": line.due_ms and from_ms(line.due_ms)}
        return super().to_representation(line._replace(**times))


class JobSerializer(fields.ModelSerializer):
    id = OwnPublicId()
    worker = fields.CharField(source="worker.shown_code", allow_null=True)
    user = fields.SerializerMethodField(help_text="What the WMS calls the worker. Empty where the site has pseudonyms.")
    lines = JobLine(many=True)

    def get_user(self, job: Job) -> str:
        return "" if self.context["view"].viewer.site.has_pseudonyms else job.user

    class Meta:
        model = Job
        fields = ["id", "code", "user", "worker", "type", "start", "end", "lines"]


class JobFilter(FilterSet):
    code = CharFilter(method=in_any_case)
    type = CharFilter(lookup_expr="iexact")
    worker = CharFilter("worker__shown_code")
    open = BooleanFilter("end", "isnull")
    ended_since = IsoDateTimeFilter("end", "gte")
    ended_before = IsoDateTimeFilter("end", "lt")


def _points() -> fields.ListField:
    return fields.ListField(child=fields.ListField(child=fields.FloatField()))


class JobRoutes(fields.Serializer):
    why_not = fields.CharField(allow_blank=True, help_text="Why there is no route.")
    floor = fields.CharField(allow_null=True, allow_blank=True)
    batch = fields.ListField(child=fields.IntegerField(), help_text="The other jobs of the trip that all this is of.")
    stops = fields.ListField(child=fields.CharField())
    best_order = fields.ListField(child=fields.CharField())
    given_m = fields.FloatField(allow_null=True)
    best_m = fields.FloatField(allow_null=True)
    walked_path = _points()
    given_path = _points()
    best_path = _points()


@extend_schema_view(list=extend_schema(parameters=FILTERS[:-1]))
class Jobs(ByPublicId, Downloadable):
    """Done and open jobs, as they were uploaded. `job-shares/` has what was measured in them."""

    model, serializer_class, filterset_class = Job, JobSerializer, JobFilter
    readers = MANAGERS

    def get_queryset(self) -> QuerySet[Job]:
        jobs = super().get_queryset().select_related("worker")
        if (
            self.action == "list"
            and not getattr(self, "swagger_fake_view", False)
            and (chosen := Selection(self.viewer, self.request.query_params)).chosen().keys() - {"worker"}
        ):
            jobs = jobs.filter(pk__in=JobShare.objects.filter(shift__in=chosen.shifts()).values("job"))
        return jobs

    def filter_queryset(self, jobs: QuerySet[Any]) -> QuerySet[Any]:
        return self.viewer.site.in_public_order(super().filter_queryset(jobs))

    @extend_schema(responses=JobRoutes)
    @action(detail=True)
    def routes(self, request: Request, code: str, pk: str) -> Response:
        view = view_of(self.viewer, self.get_object())
        found: dict[str, Any] = {
            "why_not": view.why_not,
            "floor": view.floor and view.floor.code,
            "batch": [self.viewer.site.public_id("job", job.pk) for job in view.others],
        }
        found |= {"stops": [stop[0] for stop in view.stops], "best_order": [], "given_m": None, "best_m": None}
        if view.routes:
            codes = [route.codes[stop] for route in view.routes for stop in route.order]
            found["best_order"] = [code for code in codes if code]
            found["given_m"] = round(sum(route.given_m for route in view.routes), 3)
            found["best_m"] = round(sum(route.best_m for route in view.routes), 3)
        for name, path_m in ("walked", view.walked_m), ("given", view.given_m), ("best", view.best_m):
            found[f"{name}_path"] = path_m[~np.isnan(path_m[:, 0])].round(2).tolist()
        return Response(found)
