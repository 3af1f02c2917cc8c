"""Who sees what. Pages, API, exports and files all start from a Viewer."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar

from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone

from warehouse.sites.models import Role, Site

M = TypeVar("M", bound=Model)

# Beside roles, a set says what is shown there: single people's figures, or their real names and ids.
PERSONAL, NAMED = "personal", "named"
ADMINS = frozenset({Role.ADMIN})
OWNERS = ADMINS | {Role.WORKER}
KIOSKS = ADMINS | {Role.KIOSK}
STAFF = ADMINS | {Role.MANAGER}
STAFF_BY_NAME = STAFF | {NAMED}
MANAGERS = STAFF | {PERSONAL}
READERS = MANAGERS | OWNERS
MEMBERS = STAFF | OWNERS | {Role.OBSERVER}


@dataclass(frozen=True)
class Viewer:
    """A model names the worker whom a row is about in `WORKER`, as a lookup, or is `SHARED` by all members.

    Which rows belong to some teams follows from that, unless the model has `of_teams`.
    """

    site: Site
    role: str = Role.ADMIN
    worker_id: int | None = None  # of a worker's own login
    team_ids: tuple[int, ...] | None = None  # None: all

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN

    @property
    def public_worker_id(self) -> int | None:
        return self.worker_id and self.site.public_id("worker", self.worker_id)

    @property
    def sees_everyone(self) -> bool:
        return self.role in STAFF and self.team_ids is None

    @property
    def totals_only(self) -> bool:
        return self.role == Role.OBSERVER or (self.role in STAFF and self.site.shows == Site.Shows.TEAMS)

    @property
    def sees_names(self) -> bool:
        return self.is_admin or self.site.shows == Site.Shows.NAMES

    @property
    def sees_tags(self) -> bool:
        """Who had which tag would tell who is behind a pseudonym."""
        return self.sees_everyone and self.sees_names

    def may(self, roles: Collection[str]) -> bool:
        return (
            self.role in roles
            and not (PERSONAL in roles and self.totals_only)
            and (NAMED not in roles or self.sees_names)
        )

    def sees(self, model: type[M]) -> QuerySet[M]:
        rows = model._default_manager.filter(site=self.site)
        if self.sees_everyone or getattr(model, "SHARED", False):
            return rows
        about = getattr(model, "WORKER", "")
        if self.role == Role.MANAGER and (about or hasattr(model, "of_teams")):
            team = "shift__team" if about.startswith("shift") else f"{about}__team"
            return rows.filter(getattr(model, "of_teams", lambda ids: Q(**{f"{team}__in": ids}))(self.team_ids))
        return rows.filter(**{about: self.worker_id}) if about and self.worker_id else rows.none()


def sites_of(user: Any) -> QuerySet[Site]:
    """A token may be for one site only."""
    if not user.is_authenticated:
        return Site.objects.none()
    sites = Site.objects.all() if user.is_superuser else Site.objects.filter(memberships__user=user)
    return sites.filter(pk=user.only_site_id) if user.only_site_id else sites


def viewer_for(user: Any, code: str) -> Viewer:
    """Outsiders get 404, so that they cannot tell which sites exist."""
    site = get_object_or_404(sites_of(user), code=code)
    if user.is_superuser:
        return Viewer(site)
    membership = get_object_or_404(
        site.memberships.exclude(worker__left_on__lt=site.local_date(timezone.now())), user=user
    )
    role = Role.OBSERVER if (membership.role, site.shows) == (Role.MANAGER, Site.Shows.TEAMS) else membership.role
    team_ids = None if membership.all_teams else tuple(membership.teams.values_list("pk", flat=True))
    return Viewer(site, role, membership.worker_id, team_ids)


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
