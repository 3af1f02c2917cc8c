"""Logins and their roles."""

from collections.abc import Collection

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q

from warehouse.accounts.models import User
from warehouse.sites.models import Membership, Role, Site
from warehouse.workforce.models import Team, Worker

FIRST_ADMIN = "admin"


def _login(username: str) -> tuple[User, str]:
    """The user of that name, with their generated password if they are new."""
    if user := User.objects.filter(username=username).first():
        return user, ""
    user = User(username=username)
    password = user.set_generated_password()
    user.full_clean()
    user.save()
    return user, password


@transaction.atomic
def add_member(site: Site, username: str, role: str, worker: Worker | None = None, teams: Collection[Team] = ()) -> str:
    """Gives the role, making the login if need be. Returns a new login's password."""
    if role == Role.WORKER and not worker:
        raise ValidationError("Say which worker this login belongs to.")
    if worker and role != Role.WORKER:
        raise ValidationError("Only a worker's login belongs to a worker. Choose that role, or name no worker.")
    if teams and role not in (Role.MANAGER, Role.OBSERVER):
        raise ValidationError("Only a manager or an observer can be limited to teams.")
    user, password = _login(username)
    elsewhere = user.memberships.exclude(site=site)
    if elsewhere.filter(role=Role.KIOSK).exists() or (role == Role.KIOSK and (user.is_superuser or elsewhere.exists())):
        raise ValidationError("A kiosk needs a login of its own. Choose another username.")
    values = {"role": role, "worker": worker, "all_teams": not teams}
    Membership.objects.update_or_create(site=site, user=user, defaults=values)[0].teams.set(teams)
    return password


def require_charge_of(admin: User, user: User) -> None:
    """Whoever sets a login's password or address can become it, so it must reach no further than they do."""
    theirs = admin.memberships.filter(role=Role.ADMIN).values("site")
    if not admin.is_superuser and (user.is_superuser or user.memberships.exclude(site__in=theirs).exists()):
        raise ValidationError(f"{user} also has rights elsewhere. Ask an admin of the installation.")


def set_email(user: User, email: str) -> None:
    if User.objects.filter(email__iexact=email).exclude(pk=user.pk).exists():
        raise ValidationError("Another login has this email address.")
    if user.email.lower() != email.lower():
        user.email, user.sso_subject = email, ""
        user.full_clean()
        user.save()


@transaction.atomic
def add_installation_admin(username: str) -> str:
    user, password = _login(username)
    User.objects.filter(pk=user.pk).update(is_superuser=True)
    return password


def add_first_admin() -> str:
    """Their password, unless the installation has an admin or the name is someone else's."""
    if User.objects.filter(Q(is_superuser=True) | Q(username=FIRST_ADMIN)).exists():
        return ""
    return add_installation_admin(FIRST_ADMIN)
