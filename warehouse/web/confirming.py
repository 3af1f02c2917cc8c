"""Asks before a page's action removes or changes measured shifts.

The action runs, and is rolled back if it does more than its user has agreed to. The question posts the same data again.
"""

import hashlib
from collections.abc import Callable
from typing import TypeVar

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme

from warehouse.workforce.consequences import Consequences, consequences_of, watching
from warehouse.workforce.shift_log import ShiftLog

AGREED, CAME_FROM = "agreed_to", "came_from"
Page = TypeVar("Page", bound=Callable[..., HttpResponseBase])


class NotAgreed(Exception):
    def __init__(self, consequences: Consequences) -> None:
        self.consequences = consequences


def never_asks(page: Page) -> Page:
    """For a page at which nobody can answer a question, such as the kiosk."""
    page.never_asks = True  # type: ignore[attr-defined]
    return page


def with_agreement(request: HttpRequest, act: Callable[[], HttpResponseBase]) -> HttpResponseBase:
    """Runs the action. If it does more than its user agreed to, raises NotAgreed inside its transaction."""

    def check(log: ShiftLog) -> None:
        found = consequences_of(log)
        surprises = consequences_of(log, leaving_out=log.intended) if log.intended else found
        if surprises and not _is_within(found, request.POST.get(AGREED, "")):
            raise NotAgreed(found)

    with watching(check) as log:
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
        "agreed_to": _agreement(consequences),
        "came_from": came_from if url_has_allowed_host_and_scheme(came_from, request.get_host()) else "",
    }
    return render(request, "confirm.html", context)


def _agreement(consequences: Consequences) -> str:
    return f"{len(consequences.removed)} {len(consequences.changed)} {_digest(consequences.warnings)}"


def _is_within(consequences: Consequences, agreement: str) -> bool:
    try:
        removed, changed, warnings = agreement.split()
        most_removed, most_in_all = int(removed), int(removed) + int(changed)
    except ValueError:
        return False
    in_all = len(consequences.removed) + len(consequences.changed)
    same_warnings = not consequences.warnings or warnings == _digest(consequences.warnings)
    return len(consequences.removed) <= most_removed and in_all <= most_in_all and same_warnings


def _digest(sentences: list[str]) -> str:
    return hashlib.sha256("\n".join(sentences).encode()).hexdigest()[:16]
