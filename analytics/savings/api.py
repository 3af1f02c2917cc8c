"""A site's savings, and what each option gives to act on."""

from collections.abc import Collection
from functools import cached_property

from django.http import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.exceptions import PermissionDenied
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.reporting.savings import BatchingDayRow, Proposal, SortNumberRow, SwapRow, TripLineRow
from analytics.savings import proposals, renewing
from analytics.savings.models import MAX_CART_LINES, MAX_PICKERS, Assumptions, Study
from analytics.savings.open_trips import OpenTrips
from warehouse.runs.models import Run
from warehouse.sites.access import MANAGERS, OFFICE, STAFF, Viewer
from warehouse.web.editing import locked
from warehouse.web.site_api import valid
from warehouse.web.table_api import TableViewSet, table_of


class Progress(serializers.Serializer):
    state = serializers.ChoiceField(Run.State.choices, source="run.state", allow_null=True, help_text="Of its run.")
    progress = serializers.FloatField(source="run.progress", allow_null=True)
    out_of_date = serializers.ListField(child=serializers.CharField(), help_text="What has changed since it was made.")


class StudyFields(serializers.ModelSerializer):
    class Meta:
        model = Study
        fields = [
            *("made_at", "problem", "notes", "first_day", "last_day", "tested_from", "trips", "tested_trips"),
            *("cart_lines", "excess", "present_excess"),
        ]


class SavingsStatus(Progress):
    study = StudyFields(allow_null=True, help_text="Null before the first run.")
    m_per_year = serializers.FloatField(source="yearly_m", help_text="All travel in pick jobs, as it is today.")
    hours_per_year = serializers.FloatField(source="yearly_hours")
    speed_mps = serializers.FloatField()


class TripsStatus(Progress):
    made_at = serializers.DateTimeField(source="plan.made_at", allow_null=True)
    cart_lines = serializers.IntegerField(source="plan.cart_lines", allow_null=True)
    pickers = serializers.IntegerField(source="plan.pickers", allow_null=True)


class Combination(serializers.Serializer):
    options = serializers.ListField(
        child=serializers.CharField(max_length=100), max_length=30, required=False, help_text="Keys to replay together."
    )


class FirstSwaps(serializers.Serializer):
    swaps = serializers.IntegerField(min_value=1, required=False, help_text="Only that many of the first.")


class TripRequest(serializers.Serializer):
    cart_lines = serializers.IntegerField(min_value=1, max_value=MAX_CART_LINES, required=False)
    pickers = serializers.IntegerField(min_value=1, max_value=MAX_PICKERS, allow_null=True, default=None)


class AssumptionsSerializer(serializers.ModelSerializer):
    class Meta:
        model = Assumptions
        fields = [*Assumptions.REPLAYED, *Assumptions.PRICING]


def require_whole_site(viewer: Viewer) -> None:
    if not viewer.sees_everyone:
        raise PermissionDenied("This holds for the whole site, so it needs a manager of all teams.")


class OfStudy(TableViewSet):
    model = Study
    readers: Collection[str] = OFFICE
    writers: Collection[str] = STAFF

    @cached_property
    def savings(self) -> proposals.Savings:
        return proposals.Savings(self.viewer)

    @property
    def reason(self) -> str:
        return f"Asked for by {self.request.user}"


class Savings(OfStudy):
    serializer_class = Proposal.serializer()

    @extend_schema(responses=table_of(Proposal.serializer()(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """Each option and combination, the largest saving first. `savings/status/` says what they rest on."""
        return self.table("Savings", self.savings.ranked)

    @extend_schema(request=Combination, responses={202: SavingsStatus})
    def create(self, request: Request, code: str) -> Response:
        """Works the savings out, or adds a combination of `options`. Poll `savings/status/` until it is done."""
        if "options" in (given := self.given(Combination)):
            renewing.request_combination(self.viewer.site, given["options"], self.reason)
        else:
            renewing.request_study(self.viewer.site, self.reason)
        return Response(SavingsStatus(self.savings).data, 202)

    @extend_schema(responses=SavingsStatus)
    @action(detail=False, renderer_classes=[JSONRenderer])
    def status(self, request: Request, code: str) -> Response:
        return Response(SavingsStatus(self.savings).data)

    @extend_schema(request=AssumptionsSerializer, responses=AssumptionsSerializer)
    @action(detail=False, methods=["get", "patch"], renderer_classes=[JSONRenderer])
    def assumptions(self, request: Request, code: str) -> Response:
        """What savings assume where the data cannot tell. The labour cost is a setting of the site."""
        site = self.viewer.site
        if request.method == "PATCH":
            require_whole_site(self.viewer)
            with locked(site):
                given = AssumptionsSerializer(Assumptions.of(site), request.data, partial=True)
                given.is_valid(raise_exception=True)
                given.save()
                renewing.renew_if_studied(site, "The assumptions changed")
        return Response(AssumptionsSerializer(Assumptions.of(site)).data)


class Swaps(OfStudy):
    serializer_class = SwapRow.serializer()

    @extend_schema(parameters=[FirstSwaps], responses=table_of(SwapRow.serializer()(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """The bins whose goods to swap, in order, with what the swaps so far are forecast to save."""
        return self.table("Swaps", self.savings.swaps()[: valid(FirstSwaps, request.query_params).get("swaps")])


class PickSequence(OfStudy):
    serializer_class = SortNumberRow.serializer()

    @extend_schema(responses=table_of(SortNumberRow.serializer()(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """One sort number for each location. `excess` in `savings/status/` says how close it comes to the best."""
        return self.table("Pick sequence", self.savings.sort_numbers().to_dicts())


class BatchingDays(OfStudy):
    serializer_class, readers = BatchingDayRow.serializer(), MANAGERS

    @extend_schema(responses=table_of(BatchingDayRow.serializer()(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """What batching would have saved on recent days. It is empty for the manager of only some teams."""
        return self.table("Batching by day", self.savings.batching_days())


class Trips(OfStudy):
    serializer_class, readers, writers = TripLineRow.serializer(), MANAGERS, MANAGERS

    @extend_schema(responses=table_of(TripLineRow.serializer()(many=True)))
    def list(self, request: Request, code: str) -> HttpResponseBase:
        """The lines of the open jobs, by trip and in the order to walk."""
        return self.table("Trips", [*OpenTrips(self.viewer).rows()])

    @extend_schema(request=TripRequest, responses={202: TripsStatus})
    def create(self, request: Request, code: str) -> Response:
        """Plans trips for the jobs that are open now. Poll `trips/status/` until it is done."""
        given = self.given(TripRequest)
        cart_lines = given.get("cart_lines") or self.savings.cart_lines
        renewing.request_trips(self.viewer.site, cart_lines, given["pickers"], self.reason)
        return Response(TripsStatus(OpenTrips(self.viewer)).data, 202)

    @extend_schema(responses=TripsStatus)
    @action(detail=False, renderer_classes=[JSONRenderer])
    def status(self, request: Request, code: str) -> Response:
        return Response(TripsStatus(OpenTrips(self.viewer)).data)
