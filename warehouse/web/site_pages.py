"""Routes to a site's pages. A page learns its site only through the viewer that its route hands it."""

from collections.abc import Callable, Collection
from functools import partial, wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponseBase
from django.urls import URLPattern, path
from django.utils import timezone

from warehouse.audit.recording import record
from warehouse.audit.subjects import subject_of
from warehouse.sites.access import viewer_for
from warehouse.sites.models import Role
from warehouse.sites.public_ids import KINDS, Kind
from warehouse.web.confirming import question, with_agreement
from warehouse.workforce.consequences import NotAgreed

Page = Callable[..., HttpResponseBase]


def open_to(roles: Collection[str], pages: dict[str, Page]) -> list[URLPattern]:
    """`pages` is by route. Each is named after its function."""
    return [path(route, _view(page, roles, _kind(route, roles)), name=page.__name__) for route, page in pages.items()]


def _kind(route: str, roles: Collection[str]) -> Kind | None:
    """What the public id in a route is of. Pages that are closed to managers have primary keys there."""
    word, has_id, _ = route.partition("/<int:pk>")
    return KINDS.get(word) if has_id and Role.MANAGER in roles else None


def _view(page: Page, roles: Collection[str], kind: Kind | None) -> Page:
    @wraps(page)
    def view(request: HttpRequest, code: str, **arguments: Any) -> HttpResponseBase:
        viewer = request.viewer = viewer_for(request.user, code)  # type: ignore[attr-defined]
        if not viewer.may(roles):
            raise PermissionDenied
        if kind:
            arguments["pk"] = viewer.site.pk_of(kind, arguments["pk"])
        subject = subject_of(viewer, request)
        with timezone.override(viewer.site.zone):
            act = partial(page, request, viewer, **arguments)
            try:
                asks = request.method == "POST" and not hasattr(page, "never_asks")
                response = with_agreement(request, act) if asks else act()
            except NotAgreed as stop:
                return question(request, stop.consequences)
        record(viewer, request, response, subject)
        return response

    view.roles = roles  # type: ignore[attr-defined]
    return view
