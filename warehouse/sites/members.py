from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q

from warehouse.accounts.models import User
from warehouse.sites.models import Membership, Role, Site
from warehouse.workforce.models import Worker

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
def add_member(site: Site, username: str, role: str, worker: Worker | None = None) -> str:
    """Gives the role, making the login if need be. Returns a new login's password."""
    if role == Role.WORKER and not worker:
        raise ValidationError("Say which worker this login belongs to.")
    if worker and role != Role.WORKER:
        raise ValidationError("Only a worker's login belongs to a worker. Choose that role, or name no worker.")
    user, password = _login(username)
    elsewhere = user.memberships.exclude(site=site)
    if elsewhere.filter(role=Role.KIOSK).exists() or (role == Role.KIOSK and (user.is_superuser or elsewhere.exists())):
        raise ValidationError("A kiosk needs a login of its own. Choose another username.")
    Membership.objects.update_or_create(site=site, user=user, defaults={"role": role, "worker": worker})
    return password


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
