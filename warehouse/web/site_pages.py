"""Routes to a site's pages. A page learns its site only through the viewer that its route hands it."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django.urls import URLPattern, path
from django.utils import timezone

from warehouse.sites.access import viewer_for

Page = Callable[..., HttpResponseBase]


def for_members(route: str, page: Page) -> URLPattern:
    return _route(route, page, admins_only=False)


def for_admins(route: str, page: Page) -> URLPattern:
    return _route(route, page, admins_only=True)


def _route(route: str, page: Page, *, admins_only: bool) -> URLPattern:
    @wraps(page)
    def view(request: HttpRequest, code: str, **arguments: Any) -> HttpResponseBase:
        viewer = request.viewer = viewer_for(request.user, code)  # type: ignore[attr-defined]
        if admins_only and not viewer.is_admin:
            raise PermissionDenied
        with timezone.override(viewer.site.zone):
            return page(request, viewer, **arguments)

    return path(route, view, name=page.__name__)
