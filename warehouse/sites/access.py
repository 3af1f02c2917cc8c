"""Who sees what. Pages, API, exports and files all start from a Viewer."""

from dataclasses import dataclass
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django.shortcuts import get_object_or_404

from warehouse.sites.models import Role, Site

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Viewer:
    site: Site
    is_admin: bool

    def sees(self, model: type[M]) -> QuerySet[M]:
        return model._default_manager.filter(site=self.site)


def sites_of(user: Any) -> QuerySet[Site]:
    if not user.is_authenticated:
        return Site.objects.none()
    return Site.objects.all() if user.is_superuser else Site.objects.filter(memberships__user=user)


def viewer_for(user: Any, code: str) -> Viewer:
    """Outsiders get 404, so that they cannot tell which sites exist."""
    site = get_object_or_404(sites_of(user), code=code)
    return Viewer(site, user.is_superuser or site.memberships.filter(user=user, role=Role.ADMIN).exists())
