"""Who sees what. Pages, API, exports and files all start from a Viewer."""

from dataclasses import dataclass
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django.shortcuts import get_object_or_404

from warehouse.sites.models import Role, Site

M = TypeVar("M", bound=Model)

ADMINS = frozenset({Role.ADMIN})
MANAGERS = ADMINS | {Role.MANAGER}
OWNERS = ADMINS | {Role.WORKER}
READERS = MANAGERS | OWNERS


@dataclass(frozen=True)
class Viewer:
    """A model names the worker whom a row is about in `WORKER`, as a lookup, or is `SHARED` by all members."""

    site: Site
    role: str = Role.ADMIN
    worker_id: int | None = None  # of a worker's own login

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN

    def sees(self, model: type[M]) -> QuerySet[M]:
        rows = model._default_manager.filter(site=self.site)
        if self.role != Role.WORKER or getattr(model, "SHARED", False):
            return rows
        about = getattr(model, "WORKER", None)
        return rows.filter(**{about: self.worker_id}) if about else rows.none()


def sites_of(user: Any) -> QuerySet[Site]:
    if not user.is_authenticated:
        return Site.objects.none()
    return Site.objects.all() if user.is_superuser else Site.objects.filter(memberships__user=user)


def viewer_for(user: Any, code: str) -> Viewer:
    """Outsiders get 404, so that they cannot tell which sites exist."""
    site = get_object_or_404(sites_of(user), code=code)
    if user.is_superuser:
        return Viewer(site)
    membership = get_object_or_404(site.memberships, user=user)
    return Viewer(site, membership.role, membership.worker_id)
