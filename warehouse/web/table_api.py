"""API lists that also come whole as CSV or xlsx."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase
from django.utils import timezone
from django_filters.rest_framework import DjangoFilterBackend
from drf_spectacular.types import OpenApiTypes
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from warehouse.web import tables
from warehouse.web.site_api import Readable, SiteViewSet


class Csv(JSONRenderer):
    """Only names a format for negotiation. The view writes the file, and errors stay JSON."""

    format, media_type = "csv", "text/csv"


class Xlsx(Csv):
    format, media_type = "xlsx", tables.XLSX


def table_of(rows: Any) -> dict[tuple[int, str], Any]:
    """The responses of such a list, for the OpenAPI description."""
    return {(200, "application/json"): rows, **{(200, each.media_type): OpenApiTypes.BINARY for each in (Csv, Xlsx)}}


class TableViewSet(SiteViewSet):
    renderer_classes: Sequence[Any] = [JSONRenderer, Csv, Xlsx]
    filter_backends: Sequence[Any] = []

    @property
    def wants_file(self) -> bool:
        return self.request.accepted_renderer.format != "json"

    def file(self, title: str, name: str, header: Sequence[str], cells: Iterable[Sequence[Any]]) -> HttpResponseBase:
        site, form = self.viewer.site, self.request.accepted_renderer.format
        return tables.download(f"{site.code}-{name}", form, tables.title_for(site, title), header, cells)

    def table(
        self, title: str, rows: Any, shape: Any = None, as_row: Callable[[Any], Mapping[str, Any]] = lambda row: row
    ) -> HttpResponseBase:
        """Of a list or a queryset. The columns are the fields of `shape`, by default the view's serializer."""
        shape = shape or self.serializer_class
        names = [name for name, field in shape().fields.items() if not field.write_only]
        if self.wants_file:
            return self.file(
                title,
                title.lower().replace(" ", "-"),
                names,
                (
                    [row.get(name) for name in names]
                    for row in map(as_row, rows.iterator() if isinstance(rows, QuerySet) else rows)
                ),
            )
        page: Any = self.paginate_queryset(rows)
        return self.get_paginated_response([{name: row.get(name) for name in names} for row in map(as_row, page)])

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        """Whatever is not a file is JSON, such as an error or the answer to a write."""
        if isinstance(response, Response):
            request.accepted_renderer, request.accepted_media_type = JSONRenderer(), "application/json"
        return super().finalize_response(request, response, *args, **kwargs)


class Downloadable(Readable, TableViewSet):
    """Records whose list also comes as a file, with what is nested as JSON."""

    filter_backends = [DjangoFilterBackend]
    file_title = ""  # by default, the plural of the model's name

    def get_renderers(self) -> Any:
        return super().get_renderers() if self.action == "list" else [JSONRenderer()]

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Any:
        if not self.wants_file:
            return super().list(request, *args, **kwargs)
        shape, zone = self.get_serializer(), self.viewer.site.zone

        def as_row(record: Any) -> dict[str, Any]:
            with timezone.override(zone):
                cells = shape.to_representation(record)
            return {name: json.dumps(cell) if isinstance(cell, dict | list) else cell for name, cell in cells.items()}

        title = self.file_title or f"{self.model.__name__}s"
        return self.table(title, self.filter_queryset(self.get_queryset()), as_row=as_row)
