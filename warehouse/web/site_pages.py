"""Routes to a site's pages. A page learns its site only through the viewer that its route hands it."""

from collections.abc import Callable, Collection
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django.urls import URLPattern, path
from django.utils import timezone

from warehouse.audit.recording import record
from warehouse.sites.access import viewer_for

Page = Callable[..., HttpResponseBase]


def open_to(roles: Collection[str], pages: dict[str, Page]) -> list[URLPattern]:
    """`pages` is by route. Each is named after its function."""
    return [path(route, _view(page, roles), name=page.__name__) for route, page in pages.items()]


def _view(page: Page, roles: Collection[str]) -> Page:
    @wraps(page)
    def view(request: HttpRequest, code: str, **arguments: Any) -> HttpResponseBase:
        viewer = request.viewer = viewer_for(request.user, code)  # type: ignore[attr-defined]
        if not viewer.may(roles):
            raise PermissionDenied
        with timezone.override(viewer.site.zone):
            response = page(request, viewer, **arguments)
        record(viewer, request, response)
        return response

    return view
