"""Tells a program what its request did to measured shifts, or with `dry_run` what it would do."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from rest_framework import serializers
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from warehouse.workforce.consequences import consequences_of, counting, watching

DRY_RUN = "dry_run"
HEADERS = {
    "removed": "Measured-Shifts-Removed",
    "changed": "Measured-Shifts-Changed",
    "frozen": "Measured-Shifts-Frozen",
}
Handler = Callable[..., Response]


def is_dry_run(request: Request) -> bool:
    """A value that is not understood is refused, lest the request be carried out."""
    if request.method in SAFE_METHODS or DRY_RUN not in request.query_params:
        return False
    try:
        return serializers.BooleanField().to_internal_value(request.query_params[DRY_RUN] or True)
    except serializers.ValidationError as error:
        raise serializers.ValidationError({DRY_RUN: error.detail}) from error


def count_consequences(view: APIView, request: Request) -> None:
    """Call it from the view's `initial`, after which the view looks up its handler."""
    method = str(request.method).lower()
    if request.method not in SAFE_METHODS and hasattr(view, method):
        setattr(view, method, _with_consequences(getattr(view, method)))


def _with_consequences(handler: Handler) -> Handler:
    @wraps(handler)
    def handle(request: Request, *args: Any, **kwargs: Any) -> Response:
        if is_dry_run(request):
            with counting(dry_run=True) as found:
                response = handler(request, *args, **kwargs)
            if response.status_code < 400:
                response = Response({DRY_RUN: True, **found.summary()})
        else:
            with watching() as log:
                response = handler(request, *args, **kwargs)
            found = consequences_of(log)
        for name, header in HEADERS.items():
            response[header] = str(len(getattr(found, name)))
        return response

    return handle
