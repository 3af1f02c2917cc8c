"""Asks before a page's action removes or changes measured shifts.

The action runs, and is rolled back if it does more than its user has agreed to. The question posts the same data again.
"""

from collections.abc import Callable
from typing import TypeVar

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme

from warehouse.workforce.consequences import Consequences, consequences_of, require_agreement, watching

AGREED, CAME_FROM = "agreed_to", "came_from"
Page = TypeVar("Page", bound=Callable[..., HttpResponseBase])


def never_asks(page: Page) -> Page:
    """For a page at which nobody can answer a question, such as the kiosk."""
    page.never_asks = True  # type: ignore[attr-defined]
    return page


def with_agreement(request: HttpRequest, act: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    """Runs the action. If it does more than its user agreed to, raises NotAgreed inside its transaction."""
    with watching(lambda log: require_agreement(log, request.POST.get(AGREED, ""))) as log:
        response = act()
    if log.outdated:
        for sentence in consequences_of(log).limits():
            messages.warning(request, sentence, extra_tags="warn")
    return response


def question(request: HttpRequest, consequences: Consequences) -> HttpResponse:
    list(messages.get_messages(request))  # they tell of what was just rolled back
    came_from = request.POST.get(CAME_FROM) or request.headers.get("Referer", "")
    own_fields = ("csrfmiddlewaretoken", AGREED, CAME_FROM)
    context = {
        "messages": [],
        "sentences": consequences.in_words(),
        "has_grown": AGREED in request.POST,
        "fields": [(name, each) for name, values in request.POST.lists() if name not in own_fields for each in values],
        "agreed_to": consequences.agreement,
        "came_from": came_from if url_has_allowed_host_and_scheme(came_from, request.get_host()) else "",
    }
    return render(request, "confirm.html", context)
