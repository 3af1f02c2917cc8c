"""Who sees what. Pages, API, exports and files all start from a Viewer."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar

from django.db.models import Model, Q, QuerySet
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404, redirect

from warehouse.sites.models import Membership, Role, Site

M = TypeVar("M", bound=Model)

# Beside roles, a set says what is shown there: single people's figures, or their real names and ids.
PERSONAL, NAMED = "personal", "named"
ADMINS = frozenset({Role.ADMIN})
OWNERS = ADMINS | {Role.WORKER}
KIOSKS = ADMINS | {Role.KIOSK}
STAFF = ADMINS | {Role.MANAGER}
OFFICE = STAFF | {Role.OBSERVER}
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
    def sees_figures_by_name(self) -> bool:
        """An admin sees names for setting up, but beside figures only where the site shows names."""
        return bool(self.worker_id) or self.site.shows == Site.Shows.NAMES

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
    """The sites that this login can open now. A token may be for one site only."""
    if not user.is_authenticated:
        return Site.objects.none()
    return _given_to(user).exclude(pk__in=[membership.site_id for membership in ended_memberships(user)])


def _given_to(user: Any) -> QuerySet[Site]:
    sites = Site.objects.all() if user.is_superuser else Site.objects.filter(memberships__user=user)
    return sites.filter(pk=user.only_site_id) if user.only_site_id else sites


def ended_memberships(user: Any) -> list[Membership]:
    """Those of a worker whose last day is over."""
    if user.is_superuser:
        return []
    return [each for each in user.memberships.select_related("site", "worker") if each.has_ended]


def viewer_for(user: Any, code: str) -> Viewer:
    """Outsiders get 404, so that they cannot tell which sites exist."""
    if not user.is_authenticated:
        raise Http404
    site = get_object_or_404(_given_to(user), code=code)
    if user.is_superuser:
        return Viewer(site)
    membership = get_object_or_404(site.memberships.select_related("worker"), user=user)
    if membership.has_ended:
        raise Http404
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
