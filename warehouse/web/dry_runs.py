"""Tells a program what its request did to measured shifts, or with `dry_run` what it would do."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from rest_framework import serializers
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from warehouse.workforce.consequences import Consequences, consequences_of, counting, watching

DRY_RUN = "dry_run"
HEADERS = {
    "removed": "Measured-Shifts-Removed",
    "changed": "Measured-Shifts-Changed",
    "frozen": "Measured-Shifts-Frozen",
}
Handler = Callable[..., Response]
Method = TypeVar("Method", bound=Handler)


def is_dry_run(request: Request) -> bool:
    """A value that is not understood is refused, lest the request be carried out."""
    if request.method in SAFE_METHODS or DRY_RUN not in request.query_params:
        return False
    try:
        return serializers.BooleanField().to_internal_value(request.query_params[DRY_RUN] or True)
    except serializers.ValidationError as error:
        raise serializers.ValidationError({DRY_RUN: error.detail}) from error


def has_own_dry_run(method: Method) -> Method:
    """For work that is too slow for one transaction. The method stores nothing, and returns a `dry_answer`."""
    method.has_own_dry_run = True  # type: ignore[attr-defined]
    return method


def dry_answer(found: Consequences) -> Response:
    return _with_counts(Response({DRY_RUN: True, **found.summary()}), found)


def count_consequences(view: APIView, request: Request) -> None:
    """Call it from the view's `initial`, after which the view looks up its handler."""
    method = str(request.method).lower()
    if request.method not in SAFE_METHODS and hasattr(view, method):
        setattr(view, method, _with_consequences(getattr(view, method)))


def _with_consequences(handler: Handler) -> Handler:
    @wraps(handler)
    def handle(request: Request, *args: Any, **kwargs: Any) -> Response:
        if not is_dry_run(request):
            with watching() as log:
                response = handler(request, *args, **kwargs)
            return _with_counts(response, consequences_of(log))
        if hasattr(handler, "has_own_dry_run"):
            return handler(request, *args, **kwargs)
        with counting(dry_run=True) as found:
            response = handler(request, *args, **kwargs)
        return dry_answer(found) if response.status_code < 400 else _with_counts(response, found)

    return handle


def _with_counts(response: Response, found: Consequences) -> Response:
    for name, header in HEADERS.items():
        response[header] = str(len(getattr(found, name)))
    return response
