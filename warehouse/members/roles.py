"""The roles that logins have on sites."""

from collections.abc import Collection

from axes.utils import reset as unlock
from django.core.exceptions import ValidationError
from django.db import transaction

from warehouse.accounts.logins import close_login, is_in_use, login_named, open_login
from warehouse.accounts.models import User
from warehouse.sites.models import Membership, Role, Site
from warehouse.workforce.models import Team, Worker

FIRST_ADMIN = "admin"
ROLES_WITH_TEAMS = (Role.MANAGER, Role.OBSERVER)
KIOSK_IS_ALONE = "A kiosk needs a login of its own. Choose another username."


@transaction.atomic
def add_member(site: Site, username: str, role: str, worker: Worker | None = None, teams: Collection[Team] = ()) -> str:
    """Gives the role to the login of that name, and returns its password if it is new.

    The caller has made sure that a login which exists is the one that was meant.
    """
    user, password = open_login(username)
    set_role(site, user, role, worker, teams or None)
    return password


def set_role(site: Site, user: User, role: str, worker: Worker | None, teams: Collection[Team] | None) -> None:
    """`teams` is None for all of them."""
    if role == Role.WORKER and not worker:
        raise ValidationError("Say which worker this login belongs to.")
    if worker and role != Role.WORKER:
        raise ValidationError("Only a worker's login belongs to a worker. Choose that role, or name no worker.")
    if teams is not None and role not in ROLES_WITH_TEAMS:
        raise ValidationError("Only a manager or an observer can be limited to teams.")
    elsewhere = user.memberships.exclude(site=site)
    if elsewhere.filter(role=Role.KIOSK).exists() or (role == Role.KIOSK and (user.is_superuser or elsewhere.exists())):
        raise ValidationError(KIOSK_IS_ALONE)
    values = {"role": role, "worker": worker, "all_teams": teams is None}
    membership, _ = Membership.objects.update_or_create(site=site, user=user, defaults=values)
    membership.teams.set(teams or ())


@transaction.atomic
def remove_member(membership: Membership) -> None:
    """Ends their tokens and reports for this site, and their whole login if this was its last site."""
    site, user = membership.site, membership.user
    membership.delete()
    if not user.is_superuser:
        user.tokens.filter(site=site).delete()
        site.subscriptions.filter(user=user).delete()
    if not is_in_use(user):
        close_login(user)


@transaction.atomic
def end_password(user: User) -> None:
    """Replaces it with one that nobody is told, which ends the login's sessions and links, and revokes its tokens."""
    user.set_generated_password()
    user.save(update_fields=["password"])
    user.tokens.all().delete()
    unlock(username=user.username)


def may_manage(admin: User, user: User) -> bool:
    """Whether the admin may set this login's password or address. It must reach no further than they do."""
    theirs = admin.memberships.filter(role=Role.ADMIN).values("site")
    return admin.is_superuser or not (user.is_superuser or user.memberships.exclude(site__in=theirs).exists())


def require_may_manage(admin: User, user: User) -> None:
    if not may_manage(admin, user):
        raise ValidationError(f"{user} also has rights elsewhere. Ask an admin of the installation.")


@transaction.atomic
def add_installation_admin(username: str) -> str:
    user, password = open_login(username)
    if user.memberships.filter(role=Role.KIOSK).exists():
        raise ValidationError(KIOSK_IS_ALONE)
    User.objects.filter(pk=user.pk).update(is_superuser=True)
    return password


def add_first_admin() -> str:
    """Adds the login `admin` and returns its password, unless there is an admin or the name is taken."""
    if User.objects.filter(is_superuser=True).exists() or login_named(FIRST_ADMIN):
        return ""
    return add_installation_admin(FIRST_ADMIN)
