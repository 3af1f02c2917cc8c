"""Single sign-on through OpenID Connect. It lets in those whom an admin has added, and makes no logins."""

import logging
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from warehouse.accounts.models import User

logger = logging.getLogger(__name__)


def _provider() -> Any:
    from authlib.integrations.django_client import OAuth

    if not settings.OIDC_ISSUER:
        raise Http404
    return OAuth().register(
        "provider",
        client_id=settings.OIDC_CLIENT_ID,
        client_secret=settings.OIDC_CLIENT_SECRET,
        server_metadata_url=f"{settings.OIDC_ISSUER.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={"scope": "openid email", "code_challenge_method": "S256", "default_timeout": 10},
    )


def _refused(request: HttpRequest, text: str) -> HttpResponse:
    messages.error(request, text)
    return redirect("login")


@login_not_required
def begin(request: HttpRequest) -> HttpResponse:
    wanted = request.GET.get("next", "")
    request.session["after_sso"] = (
        wanted if url_has_allowed_host_and_scheme(wanted, None) and wanted.startswith("/") else "/"
    )
    try:
        return _provider().authorize_redirect(request, request.build_absolute_uri(reverse("sso_return")))
    except OSError:
        logger.exception("The identity provider is out of reach")
        return _refused(request, "Single sign-on is out of reach. Try again, or use a password.")


@login_not_required
def sso_return(request: HttpRequest) -> HttpResponse:
    from authlib.common.errors import AuthlibBaseError
    from joserfc.errors import JoseError

    try:
        claims = _claims(request)
    except (AuthlibBaseError, JoseError, OSError, KeyError, ValueError):
        logger.exception("Single sign-on failed")
        return _refused(request, "Single sign-on failed. Try again.")
    if not (user := _user_of(claims)):
        return _refused(request, "No login here has your verified email address. Ask an admin to add you.")
    wanted = request.session.pop("after_sso", "/")
    login(request, user, "django.contrib.auth.backends.ModelBackend")
    return redirect(wanted)


def _claims(request: HttpRequest) -> dict[str, Any]:
    """The ID token's claims. A provider may keep the email address out of those, and give it only at UserInfo."""
    provider = _provider()
    token = provider.authorize_access_token(request)
    claims = dict(token["userinfo"])
    if "email_verified" in claims and "email" in claims:
        return claims
    is_known = User.objects.filter(sso_subject=_subject(claims)).exists()
    if is_known or "userinfo_endpoint" not in provider.load_server_metadata():
        return claims
    more = provider.userinfo(token=token)
    if more["sub"] != claims["sub"]:
        raise ValueError("UserInfo is about someone else than the ID token.")  # OpenID Connect Core 5.3.2
    if not more.get("email"):
        return claims
    # Whether an address is verified holds for that address alone.
    if claims.get("email") != more["email"] and claims.get("email_verified"):
        claims.pop("email_verified", None)
    return claims | {name: more[name] for name in ("email", "email_verified") if name in more}


def _subject(claims: dict[str, Any]) -> str:
    return f"{claims['iss']} {claims['sub']}"


def _user_of(claims: dict[str, Any]) -> User | None:
    """Finds the login by its OIDC subject. A verified email address links a login only the first time."""
    users, subject = User.objects.filter(is_active=True), _subject(claims)
    verified = claims.get("email_verified", settings.OIDC_TRUST_EMAIL) in (True, "true")
    known = users.filter(sso_subject=subject)
    if not known.exists() and verified and claims.get("email"):
        users.filter(email__iexact=claims["email"], sso_subject="").update(sso_subject=subject)
    return known.first()
