"""Carries a new password or token across a redirect, in a cookie, so that the database never holds it."""

from typing import Any

from django.conf import settings
from django.core import signing
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from warehouse.web.middleware import View

COOKIE = "footwork_once"
MAX_AGE_S = 120


def redirect_showing(request: HttpRequest, values: dict[str, Any], to: str, *args: Any) -> HttpResponse:
    """Redirects to a page, where `shown_once` returns these values. They must be fit for JSON."""
    response = redirect(to, *args)
    signed = signing.dumps(values, salt=_salt(request, response["Location"].partition("?")[0].partition("#")[0]))
    response.set_cookie(COOKIE, signed, MAX_AGE_S, secure=settings.BEHIND_TLS, httponly=True, samesite="Strict")
    return response


def shown_once(request: HttpRequest) -> dict[str, Any]:
    """What `redirect_showing` sent to this page and user. It is empty after a reload."""
    try:
        values = signing.loads(request.COOKIES.get(COOKIE, ""), salt=_salt(request, request.path), max_age=MAX_AGE_S)
    except signing.BadSignature:
        return {}
    request.was_shown_once = True  # type: ignore[attr-defined]
    return values


def clear_shown_once_cookie(respond: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = respond(request)
        if hasattr(request, "was_shown_once") and COOKIE not in response.cookies:
            response.delete_cookie(COOKIE, samesite="Strict")
        return response

    return middleware


def _salt(request: HttpRequest, path: str) -> str:
    return f"shown once to {request.user.pk} at {path}"
