"""What the OpenAPI description cannot learn from a view."""

from typing import Any

from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.permissions import SAFE_METHODS

from warehouse.web.dry_runs import DRY_RUN
from warehouse.web.idempotency import HEADER


class ErrorDetail(serializers.Serializer):
    code = serializers.CharField()
    detail = serializers.CharField()
    attr = serializers.CharField(allow_null=True, help_text="The field that it is about.")


class Error(serializers.Serializer):
    type = serializers.CharField()
    errors = ErrorDetail(many=True)  # type: ignore[assignment]


class DryRun(serializers.Serializer):
    """How many measured shifts the request would remove or change, and how many it cannot change any more."""

    dry_run = serializers.BooleanField()
    removed = serializers.IntegerField()
    changed = serializers.IntegerField()
    frozen = serializers.IntegerField()
    first_date = serializers.DateField(allow_null=True)
    last_date = serializers.DateField(allow_null=True)
    warnings = serializers.ListField(child=serializers.CharField())
    is_upper_bound = serializers.BooleanField(help_text="Then `changed` counts all that may be changed or removed.")


class FootworkAutoSchema(AutoSchema):
    def get_override_parameters(self) -> Any:
        if self.method in SAFE_METHODS:
            return super().get_override_parameters()
        about = "Any unique text. For 24 hours, a repeat with the same key gets the first answer, and does nothing."
        key = OpenApiParameter(HEADER, str, OpenApiParameter.HEADER, description=about)
        about = "Changes nothing, and answers with how many measured shifts the request would remove or change."
        return [*super().get_override_parameters(), key, OpenApiParameter(DRY_RUN, bool, description=about)]

    def _get_response_bodies(self, direction: Any = "response") -> Any:
        refused = {"application/json": {"schema": self.resolve_serializer(Error(), direction).ref}}
        bodies: dict[str, Any] = super()._get_response_bodies(direction)
        bodies["4XX"] = {"description": "Refused.", "content": refused}
        if self.method not in SAFE_METHODS:
            dry_run = self.resolve_serializer(DryRun(), direction).ref
            content = bodies.setdefault("200", {"description": "Of a dry run."}).setdefault("content", {})
            usual = content.get("application/json", {}).get("schema")
            content["application/json"] = {"schema": {"anyOf": [usual, dry_run]} if usual else dry_run}
        return bodies

    def _map_serializer_field(self, field: Any, *args: Any, **options: Any) -> Any:
        schema = super()._map_serializer_field(field, *args, **options)
        if isinstance(field, serializers.TimeField):
            del schema["format"]  # OpenAPI's `time` has an offset, and these are on the site's clock
            schema["pattern"] = r"^[0-2][0-9]:[0-5][0-9](:[0-5][0-9](\.[0-9]+)?)?$"
        return schema
