"""A link with which someone chooses their own password."""

import logging
from typing import Any

from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.core.mail import send_mail
from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from warehouse.accounts.models import User

logger = logging.getLogger(__name__)


def invite(request: HttpRequest, user: User, opening: str) -> dict[str, Any]:
    """It is mailed if that can be done, and else returned to be passed on."""
    parts = urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)
    link = request.build_absolute_uri(reverse("choose_password", args=parts))
    if settings.EMAIL_URL and user.email:
        text = f"{opening}\n\nYour username is {user}. Choose a password here, within three days:\n\n{link}\n"
        try:
            send_mail("Your Footwork login", text, None, [user.email])
            return {"mailed": True}
        except OSError:
            logger.exception("An invitation could not be sent")
    return {"link": link}
