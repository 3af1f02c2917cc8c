from django.db import transaction

from warehouse.accounts.models import User
from warehouse.sites.models import Membership, Site


def add_login(username: str, *, runs_installation: bool = False) -> tuple[User, str]:
    """The user of that name, with their generated password if they are new."""
    if user := User.objects.filter(username=username).first():
        return user, ""
    user = User(username=username, is_superuser=runs_installation)
    password = user.set_generated_password()
    user.full_clean()
    user.save()
    return user, password


@transaction.atomic
def add_member(site: Site, username: str, role: str) -> str:
    """Gives the role, making the login if need be. Returns a new login's password."""
    user, password = add_login(username)
    Membership.objects.update_or_create(site=site, user=user, defaults={"role": role})
    return password
