from typing import Any

from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from warehouse.feeds import live
from warehouse.feeds.models import LiveBatch, Source
from warehouse.feeds.sources import remove_source, save_source
from warehouse.periods import to_ms
from warehouse.readers.live import MAX_BYTES, read_body
from warehouse.readers.problems import BadFile, OpenChoice
from warehouse.sites.access import ADMINS
from warehouse.uploads.api import RejectionSerializer
from warehouse.uploads.forms import SourceOptions
from warehouse.web.errors import TooLarge
from warehouse.web.forms import cleaned
from warehouse.web.site_api import Editable, SiteViewSet


class SourceSerializer(serializers.ModelSerializer):
    options = serializers.DictField(required=False, help_text=f"Any of: {', '.join(SourceOptions.base_fields)}.")

    class Meta:
        model = Source
        fields = ["id", "name", "options", "heard_at", "problem", "problem_at"]
        read_only_fields = ["heard_at", "problem", "problem_at"]


class Sources(Editable):
    """Positioning systems, with how to read what each sends."""

    model, serializer_class, readers = Source, SourceSerializer, ADMINS

    def store(self, record: Source, given: dict[str, Any]) -> None:
        if unknown := record.options.keys() - SourceOptions.base_fields.keys():
            raise serializers.ValidationError({"options": f"There is no option “{min(unknown)[:40]!a}”."})
        cleaned(
            form := SourceOptions(
                {name: value if name == "columns" else str(value) for name, value in record.options.items()}
            )
        )
        save_source(record, record.name, form.options)

    def perform_destroy(self, instance: Source) -> None:
        remove_source(instance)


class Receipt(serializers.Serializer):
    stored = serializers.IntegerField()
    rejected = serializers.IntegerField()
    rejections = RejectionSerializer(many=True)


class Fixes(SiteViewSet):
    model, serializer_class, takes_ingest_tokens, throttle_scope = LiveBatch, Receipt, True, "fixes"

    @extend_schema(
        parameters=[OpenApiParameter("source"), OpenApiParameter("tag", description="For rows that name none.")],
        request={"application/json": OpenApiTypes.ANY, "text/csv": OpenApiTypes.STR},
        responses={202: Receipt},
    )
    def create(self, request: Request, code: str) -> Response:
        """A batch of live fixes, in any form that a trace file may have. They are safely stored once this answers."""
        if int(request.META.get("CONTENT_LENGTH") or 0) > MAX_BYTES:
            raise TooLarge(f"A batch has at most {MAX_BYTES >> 20} MB. Split it, or upload it as a file.")
        source, body = live.source_named(self.viewer.site, request.query_params.get("source")), request.stream
        options = live.options_of(source, tag=request.query_params.get("tag", ""))
        try:
            batch = read_body(body.read() if body else b"", options, to_ms(timezone.now()))
        except BadFile as error:
            live.note_problem(source, str(error), needs_setup=isinstance(error, OpenChoice))
            raise serializers.ValidationError(str(error)) from None
        live.store_batch(source, batch)
        reasons = batch.rejections
        return Response(
            {"stored": len(batch.fixes), "rejected": sum(each["count"] for each in reasons), "rejections": reasons}, 202
        )
