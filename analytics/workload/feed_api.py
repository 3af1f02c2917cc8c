"""The endpoint that every BI feed has."""

from typing import Any

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.authentication import SessionAuthentication
from rest_framework.request import Request

from analytics.reporting.feed import Feed
from analytics.workload import schema
from analytics.workload.selection import DATES, Selection
from warehouse.sites.access import MANAGERS
from warehouse.web.authentication import BearerToken, TokenAsPassword
from warehouse.web.site_api import valid
from warehouse.web.table_api import Csv, TableViewSet
from warehouse.workforce.models import Shift


class FeedViewSet(TableViewSet):
    """A subclass's docstring describes it in the API."""

    feed_class: type[Feed]
    model, readers, renderer_classes, pagination_class = Shift, MANAGERS, [Csv], None
    # The first names the scheme that a refusal asks for, and BI tools wait to be asked for Basic.
    authentication_classes = [TokenAsPassword, BearerToken, SessionAuthentication]

    def perform_content_negotiation(self, request: Request, force: bool = False) -> tuple[Any, str]:
        return Csv(), Csv.media_type

    @extend_schema(
        parameters=[*schema.FILTERS[:2], schema.Since], responses={(200, Csv.media_type): OpenApiTypes.BINARY}
    )
    def list(self, request: Request, code: str) -> HttpResponseBase:
        # An unescaped + in an address arrives as a space.
        given = {
            name: value.replace(" ", "+") if "T" in value else value
            for name, value in request.query_params.dict().items()
            if value
        }
        since, feed = valid(schema.Since, given).get("updated_since"), self.feed_class(self.viewer)
        dates = Selection(self.viewer, {name: given.get(name) for name in DATES}).chosen()
        return self.file(feed.title, feed.title.lower(), feed.header, feed.rows(dates, since))
