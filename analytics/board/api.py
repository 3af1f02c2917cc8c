from drf_spectacular.utils import extend_schema, extend_schema_serializer
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.board.present import FILTERS, board_of
from analytics.reporting.board import BoardTotals, PersonNow
from analytics.workload import schema
from analytics.workload.selection import Selection
from warehouse.sites.access import MANAGERS
from warehouse.web.site_api import SiteViewSet
from warehouse.workforce.models import Shift


@extend_schema_serializer(many=False)
class BoardNow(BoardTotals.serializer()):  # type: ignore[misc]
    people = PersonNow.serializer()(many=True)


class Board(SiteViewSet):
    model, readers, serializer_class, pagination_class, filter_backends = Shift, MANAGERS, BoardNow, None, []

    @extend_schema(parameters=[each for each in schema.FILTERS if each.name in FILTERS])
    def list(self, request: Request, code: str) -> Response:
        """Everyone who is on shift now, with their latest place and their distance so far."""
        chosen = Selection(self.viewer, {name: request.query_params.get(name) for name in FILTERS})
        board = board_of(self.viewer, chosen.shifts())
        return Response({**board.totals, "people": [*map(dict, board.people)]})
