from collections.abc import Callable

from django.http import HttpRequest, HttpResponse

# Plotly styles its charts inline, and saves them through blob addresses.
POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; object-src 'none'; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)

View = Callable[[HttpRequest], HttpResponse]


def guarded(respond: View) -> View:
    """People's movements must not stay behind on a shared tablet or in a proxy, and no foreign script runs."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = respond(request)
        response.headers.setdefault("Cache-Control", "private, no-store")
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return middleware
