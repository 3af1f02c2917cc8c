from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from analytics.undoing.uploads import undo
from warehouse.uploads import api


class Uploads(api.Uploads):
    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, code: str, pk: str) -> Response:
        """Takes back all that the file brought."""
        undo(upload := self.get_object())
        return self.answer(upload)
