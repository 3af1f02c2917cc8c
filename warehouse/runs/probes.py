"""For load balancers and monitors, which log in nowhere and may call the server by any name."""

from collections.abc import Callable

from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone

from warehouse.runs.queue import is_stalled


def probes(respond: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path.rstrip("/") == "/healthz":
            return JsonResponse({"alive": True})
        return _readiness() if request.path.rstrip("/") == "/readyz" else respond(request)

    return middleware


def _readiness() -> JsonResponse:
    """Pages and uploads need only the database. Without the others, work waits."""
    try:
        state = {"database": True, "workers": not is_stalled(timezone.now())}
    except (DatabaseError, InterfaceError):
        state = {"database": False}
    if settings.REDIS_URL:
        import redis

        try:
            with redis.from_url(settings.REDIS_URL, socket_timeout=1, socket_connect_timeout=1) as broker:
                state["broker"] = bool(broker.ping())
        except redis.RedisError:
            state["broker"] = False
    return JsonResponse(state, status=200 if state["database"] else 503)
