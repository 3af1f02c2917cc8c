"""Findings in the REST API."""

from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.alignment import decisions
from analytics.alignment.models import NIGHTLY, PERSONAL, Finding, SiteAlignment
from analytics.alignment.upkeep import is_aligning
from warehouse.periods import ALWAYS
from warehouse.web.site_api import SiteViewSet


class FindingSerializer(serializers.ModelSerializer):
    floor = serializers.CharField(source="floor.code", allow_null=True, allow_blank=True, read_only=True)
    user = serializers.SerializerMethodField(help_text="As the WMS calls the person.")
    tag = serializers.CharField(source="tag.code", allow_null=True, read_only=True)
    start, end = serializers.SerializerMethodField(), serializers.SerializerMethodField()

    class Meta:
        model = Finding
        fields = [
            *("id", "kind", "summary", "sure", "state", "grounds", "conflict", "evidence"),
            *("floor", "user", "tag", "start", "end", "decided_at"),
        ]
        read_only_fields = fields

    def get_user(self, finding: Finding) -> str | None:
        return finding.subject if finding.kind in PERSONAL else None

    @extend_schema_field(serializers.DateTimeField(allow_null=True))
    def get_start(self, finding: Finding) -> str | None:
        return timezone.localtime(finding.start).isoformat() if finding.start > ALWAYS.start else None

    @extend_schema_field(serializers.DateTimeField(allow_null=True))
    def get_end(self, finding: Finding) -> str | None:
        return timezone.localtime(finding.end).isoformat() if finding.end < ALWAYS.end else None


class AcceptingOne(serializers.Serializer):
    map_is_true = serializers.BooleanField(
        default=False, help_text="Confirms that the location map is in true units. The scale needs that."
    )


class AcceptingAll(AcceptingOne):
    link_people = serializers.BooleanField(default=False, help_text="Also link tags to people.")


class Decided(serializers.Serializer):
    findings = FindingSerializer(many=True)


class AlignmentSerializer(serializers.ModelSerializer):
    explained_share = serializers.FloatField(allow_null=True, read_only=True)
    working = serializers.SerializerMethodField(help_text="Newer findings are on their way.")

    class Meta:
        model = SiteAlignment
        read_only_fields = ["first_day", "last_day", "lines", "explained", "reason"]
        fields = [*read_only_fields, "explained_share", "working", *NIGHTLY]

    def get_working(self, alignment: SiteAlignment) -> bool:
        return is_aligning(alignment.site)


class Findings(mixins.ListModelMixin, mixins.RetrieveModelMixin, SiteViewSet):
    """What Footwork has worked out about the site from its traces and its jobs."""

    model, serializer_class = Finding, FindingSerializer
    filterset_fields = ["kind", "state", "sure"]

    def get_queryset(self) -> Any:
        return super().get_queryset().select_related("floor", "tag")

    @extend_schema(request=AcceptingOne, responses=FindingSerializer)
    @action(detail=True, methods=["post"])
    def accept(self, request: Request, code: str, pk: str) -> Response:
        """Applies this one, even if it is not sure or was undone."""
        decisions.accept(finding := self.get_object(), **self.given(AcceptingOne))
        self._log(f"Accepted: {decisions.in_words([finding])}")
        return self.answer(finding)

    @extend_schema(request=None, responses=FindingSerializer)
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, code: str, pk: str) -> Response:
        """Takes back an applied one, and dismisses any other. It does not come back by itself."""
        decisions.decline(finding := self.get_object())
        self._log(f"Declined: {decisions.in_words([finding])}")
        return self.answer(finding)

    @extend_schema(request=AcceptingAll, responses=Decided)
    @action(detail=False, methods=["post"], url_path="accept-all")
    def accept_all(self, request: Request, code: str) -> Response:
        """Applies those that are open and sure, and lists them."""
        return self._decided("Accepted", decisions.accept_sure(self.viewer.site, **self.given(AcceptingAll)))

    @extend_schema(request=None, responses=Decided)
    @action(detail=False, methods=["post"], url_path="undo-all")
    def undo_all(self, request: Request, code: str) -> Response:
        """Takes back all but the clock's correction, and lists them. They are open again."""
        return self._decided("Undone", decisions.undo_all(self.viewer.site))

    @extend_schema(request=AlignmentSerializer, responses=AlignmentSerializer)
    @action(detail=False, methods=["get", "patch"], filter_backends=[], pagination_class=None)
    def status(self, request: Request, code: str) -> Response:
        """The share of confirmations explained, or why nothing was found, and what is accepted every night."""
        site = self.viewer.site
        if request.method == "PATCH":
            self._log(decisions.choose_nightly(site, self.given(AlignmentSerializer)))
        return Response(AlignmentSerializer(SiteAlignment.of(site)).data)

    def _decided(self, verb: str, findings: list[Finding]) -> Response:
        self._log(f"{verb}: {decisions.in_words(findings)}")
        return Response(Decided({"findings": findings}).data)

    def _log(self, done: str) -> None:
        self.request.changed = done  # type: ignore[attr-defined]
