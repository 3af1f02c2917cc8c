from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from warehouse.labels.making import Labels, make_path
from warehouse.labels.models import LabelledPath, in_force
from warehouse.periods import Period
from warehouse.traces.models import Tag
from warehouse.web.site_api import SiteRecord, SiteViewSet


class LabelledPathSerializer(serializers.ModelSerializer):
    class Meta:
        model = LabelledPath
        fields = [
            "id",
            "name",
            "route",
            "length_m",
            "seconds",
            "fixes",
            "has_statuses",
            "has_true_positions",
            "upload",
            "created_at",
        ]


class NewLabelledPath(Labels):
    tag = SiteRecord("code", queryset=Tag.objects.all())
    start = serializers.DateTimeField()
    end = serializers.DateTimeField(help_text="At most an hour after the start.")


class LabelledPaths(mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, SiteViewSet):
    """Test walks for training. Files of them go to uploads/."""

    model, serializer_class = LabelledPath, LabelledPathSerializer
    filterset_fields = ["route"]

    def get_queryset(self) -> QuerySet[LabelledPath]:
        return in_force(super().get_queryset()).defer("data")

    @extend_schema(request=NewLabelledPath, responses={201: LabelledPathSerializer})
    def create(self, request: Request, code: str) -> Response:
        """Labels a stretch of a tag's stored trace."""
        values = self.given(NewLabelledPath)
        return self.answer(make_path(values["tag"], Period.between(values["start"], values["end"]), values), 201)

    def perform_destroy(self, instance: LabelledPath) -> None:
        instance.forget()
