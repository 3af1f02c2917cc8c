import re
from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect

# Plotly styles its charts inline, and saves them through blob addresses.
POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)

View = Callable[[HttpRequest], HttpResponse]


def add_security_headers(respond: View) -> View:
    """People's movements must not stay behind on a shared tablet or in a proxy, and no foreign script runs."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = respond(request)
        response.headers.setdefault("Cache-Control", "private, no-store")
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return middleware


class LoginRequired(LoginRequiredMiddleware):
    """After logging in, users come back to the page that they saw, not to a part of it or a button's address."""

    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> Any:
        if "HX-Request" in request.headers:
            login = _login_and_back_to(request.headers.get("HX-Current-URL", "/"))
            return HttpResponse(status=401, headers={"HX-Redirect": login.url})
        if request.method == "POST":
            return _login_and_back_to(request.headers.get("Referer", "/"))
        return super().handle_no_permission(request, view_func)


def _login_and_back_to(address: str) -> HttpResponseRedirect:
    """The login page checks that the address is one of this server's."""
    return redirect_to_login(re.sub(r"^https?://[^/]*", "", address))
