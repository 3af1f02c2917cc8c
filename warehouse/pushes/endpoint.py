"""The address that a phone pushes to. Its secret is all that the phone needs, and shows nothing of anyone."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from warehouse.pushes.receiving import store_push, token_with
from warehouse.readers.phones.pushes import MAX_BYTES, read_push
from warehouse.readers.problems import BadFile

SHOWN_TO_USER = 499  # Sensor Logger shows the text of this status, once in each recording
REVOKED = "This push address no longer works. Make a new one under My phone in Footwork."


def push_address(request: HttpRequest, secret: str) -> str:
    path = reverse("push", args=[secret])
    return settings.FOOTWORK_URL + path if settings.FOOTWORK_URL else request.build_absolute_uri(path)


@login_not_required
@csrf_exempt
@require_http_methods(["GET", "HEAD", "POST"])
def push(request: HttpRequest, secret: str) -> HttpResponse:
    """Opened in the phone's browser, it says how to set the app up."""
    token = token_with(secret)
    if request.method != "POST":
        context = {"address": token and push_address(request, secret), "revoked": REVOKED}
        return render(request, "personal/push_setup.html", context, status=200 if token else 404)
    if not token:
        return _answer(REVOKED)
    if len(body := request.read(MAX_BYTES + 1)) > MAX_BYTES:
        return _answer(f"A batch has at most {MAX_BYTES >> 20} MB. Shorten the batch period, or record fewer sensors.")
    try:
        return _answer(store_push(token, read_push(body)))
    except BadFile as error:
        return _answer(str(error))


def _answer(problem: str) -> HttpResponse:
    return HttpResponse(problem or "OK", "text/plain; charset=utf-8", SHOWN_TO_USER if problem else 200)
