"""A link with which someone chooses their own password."""

from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.core.mail import EmailMessage
from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from warehouse.accounts.mail import MailError, send
from warehouse.accounts.models import User


def invite(request: HttpRequest, user: User, opening: str) -> dict[str, str]:
    """Mails the link and returns `mailed_to`, or else returns the `link` to pass on, and any `mail_problem`."""
    parts = urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)
    link = request.build_absolute_uri(reverse("choose_password", args=parts))
    if not (settings.EMAIL_URL and user.email):
        return {"link": link}
    text = f"{opening}\n\nYour username is {user}. Choose a password here, within three days:\n\n{link}\n"
    try:
        send(EmailMessage("Your Footwork login", text, to=[user.email]))
    except MailError as error:
        return {"link": link, "mail_problem": str(error)}
    return {"mailed_to": user.email}
