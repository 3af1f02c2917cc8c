"""Finding, opening and closing logins, whatever sites they belong to."""

from django.core.exceptions import ValidationError

from warehouse.accounts.models import User
from warehouse.spelling import spelled


def login_named(username: str) -> User | None:
    """Finds a login by its username in any letter case, or by its own spelling where two differ only in that."""
    username = User.normalize_username(username)
    return spelled(User.objects.all(), "username", username).first()


def is_in_use(user: User) -> bool:
    """Whether the login leads to any site. One that does not is kept only to say who did what."""
    return user.is_superuser or user.memberships.exists()


def close_login(user: User) -> None:
    """Ends its password, sessions, links, tokens and single sign-on, and frees its email address."""
    user.is_active, user.email, user.sso_subject, user.last_login = False, "", "", None
    user.set_unusable_password()
    user.save()
    user.tokens.all().delete()


def open_login(username: str) -> tuple[User, str]:
    """Returns the login of that name, and its generated password unless it is already in use."""
    user = login_named(username)
    if user and is_in_use(user):
        return user, ""
    if user:
        close_login(user)  # nothing that its last holder had may work again
    else:
        user = User(username=User.normalize_username(username))
    user.is_active = True
    password = user.set_generated_password()
    user.full_clean()
    user.save()
    return user, password


def set_email(user: User, email: str) -> None:
    """Sets the email address, or removes it if empty. A new address unlinks the login from single sign-on."""
    if email:
        for other in User.objects.filter(email__iexact=email).exclude(pk=user.pk):
            if is_in_use(other):
                raise ValidationError("Another login has this email address.")
            close_login(other)
    if user.email.lower() != email.lower():
        user.sso_subject = ""
    user.email = email
    user.full_clean()
    user.save(update_fields=["email", "sso_subject"])
