"""The page beside the charging rack: scan a badge, then a tag. A scanner types the code and presses Enter."""

import time
from dataclasses import dataclass
from datetime import timedelta

from django.core import signing
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from warehouse.readers.table import MAX_NAME_CHARS
from warehouse.sites.access import Viewer
from warehouse.sites.models import Role, Site
from warehouse.web.confirming import never_asks
from warehouse.workforce.changes import hand_out
from warehouse.workforce.models import Worker
from warehouse.workforce.scanning import Badge, is_no_read, looks_like_a_badge, read_badge, read_tag, was_ever_a_badge
from warehouse.workforce.stand_ins import other_wearer

WAITS_S = 30  # so that the next person's tag does not go to someone who walked off
PROMPT_S = 10  # an unknown code that comes later after a badge may well be the next person's
STAYS_LOGGED_IN = timedelta(days=90)
UNKNOWN_BADGE = "This badge is not known. Ask a supervisor."


@dataclass
class Screen:
    waiting: Badge | None = None  # whose turn it is
    doubted: str = ""  # an unknown code, which may be a new tag or the next person's badge
    wants_badge: bool = False  # again, to confirm that code
    is_late: bool = False  # a pause has passed in this turn, in which they may have walked off
    done: str = ""
    problem: str = ""


@never_asks
def kiosk(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    site, signer = viewer.site, signing.TimestampSigner(salt=f"kiosk-turn-{viewer.site.pk}")
    if viewer.role == Role.KIOSK:
        request.session.set_expiry(STAYS_LOGGED_IN)
    try:
        turn = signer.unsign_object(request.POST.get("badge", ""), max_age=WAITS_S)
        pk, by_position, doubted, wants_badge, was_late, shown_at = turn
        is_late = was_late or (not doubted and time.time() - shown_at > PROMPT_S)
        screen = Screen(Badge(site.workers.get(pk=pk), by_position), doubted, wants_badge, is_late)
    except (signing.BadSignature, ValueError, Worker.DoesNotExist):
        screen = Screen()
    if typed := "".join(filter(str.isprintable, request.POST.get("code", ""))).strip()[:MAX_NAME_CHARS]:
        screen = _after_scan(site, screen, typed)
    context = vars(screen) | {"waits_s": WAITS_S}
    if waiting := screen.waiting:
        turn = [waiting.worker.pk, waiting.by_position, screen.doubted, screen.wants_badge, screen.is_late, time.time()]
        context |= {"worker": waiting.worker, "badge": signer.sign_object(turn)}
    return render(request, "workforce/kiosk.html", context)


def _after_scan(site: Site, screen: Screen, typed: str) -> Screen:
    now, waiting = timezone.now(), screen.waiting
    badge = read_badge(site, typed, now)
    tag = read_tag(site, typed, by_position=bool(waiting and waiting.by_position))
    if not waiting:
        return Screen(badge) if badge else Screen(problem="Scan your badge first." if tag.pk else UNKNOWN_BADGE)
    if screen.wants_badge and badge and badge.worker == waiting.worker:
        return _hand_out(waiting, screen.doubted)
    if tag.pk:  # a number can be a badge and a tag at once, and then the order tells
        return _hand_out(waiting, tag.code)
    if badge:
        return Screen(badge)
    if was_ever_a_badge(site, typed):
        return Screen(problem=UNKNOWN_BADGE)
    if is_no_read(typed):
        return Screen(waiting, is_late=screen.is_late, problem="The scanner could not read that. Scan it again.")
    if tag.code != screen.doubted:
        problem = f"{tag} is no tag that is known here. If it is a new one, scan it again."
        return Screen(waiting, tag.code, is_late=screen.is_late, problem=problem)
    # They may have walked off, and the next person's unknown badge must not become their tag.
    has_tag = waiting.worker.assignments.filter(start__lte=now, end__gt=now).exists()
    if has_tag or screen.is_late or looks_like_a_badge(site, tag.code):
        reason = f"{waiting.worker.real_name} has a tag already. " if has_tag else ""
        problem = f"{reason}If {tag} is your badge, it is not known. Ask a supervisor."
        return Screen(waiting, tag.code, wants_badge=True, is_late=screen.is_late, problem=problem)
    return _hand_out(waiting, tag.code)


def _hand_out(badge: Badge, code: str) -> Screen:
    worker, now = badge.worker, timezone.now()
    before = other_wearer(worker, code, now)
    try:
        hand_out(worker, code, now)
    except ValidationError as error:
        return Screen(badge, problem=" ".join(error.messages))
    whose = f" Until now it was {before.real_name}'s." if before else ""
    return Screen(done=f"{worker.real_name} has tag {code}.{whose}")
