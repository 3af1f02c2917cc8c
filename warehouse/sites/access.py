"""Who sees what. Pages, API, exports and files all start from a Viewer."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone

from warehouse.sites.models import Role, Site

M = TypeVar("M", bound=Model)

ADMINS = frozenset({Role.ADMIN})
MANAGERS = ADMINS | {Role.MANAGER}
OWNERS = ADMINS | {Role.WORKER}
READERS = MANAGERS | OWNERS
KIOSKS = ADMINS | {Role.KIOSK}


@dataclass(frozen=True)
class Viewer:
    """A model names the worker whom a row is about in `WORKER`, as a lookup, or is `SHARED` by all members."""

    site: Site
    role: str = Role.ADMIN
    worker_id: int | None = None  # of a worker's own login

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN

    @property
    def sees_everyone(self) -> bool:
        return self.role in MANAGERS

    def sees(self, model: type[M]) -> QuerySet[M]:
        rows = model._default_manager.filter(site=self.site)
        if self.sees_everyone or getattr(model, "SHARED", False):
            return rows
        about = getattr(model, "WORKER", None)
        return rows.filter(**{about: self.worker_id}) if about and self.worker_id else rows.none()


def sites_of(user: Any) -> QuerySet[Site]:
    if not user.is_authenticated:
        return Site.objects.none()
    return Site.objects.all() if user.is_superuser else Site.objects.filter(memberships__user=user)


def viewer_for(user: Any, code: str) -> Viewer:
    """Outsiders get 404, so that they cannot tell which sites exist."""
    site = get_object_or_404(sites_of(user), code=code)
    if user.is_superuser:
        return Viewer(site)
    membership = get_object_or_404(
        site.memberships.exclude(worker__left_on__lt=site.local_date(timezone.now())), user=user
    )
    return Viewer(site, membership.role, membership.worker_id)


def is_kiosk(user: Any) -> bool:
    return user.is_authenticated and user.memberships.filter(role=Role.KIOSK).exists()


def not_for_kiosks(page: Callable[..., Any]) -> Callable[..., Any]:
    """A kiosk stands where anyone can touch it, so its login leads nowhere else."""

    @wraps(page)
    def view(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if is_kiosk(request.user):
            return redirect("kiosk", sites_of(request.user)[0].code)
        return page(request, *args, **kwargs)

    return view
