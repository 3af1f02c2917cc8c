"""The page beside the charging rack: scan a badge, then a tag. A scanner types the code and presses Enter."""

import re
from contextlib import suppress
from datetime import timedelta

from django.core import signing
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from warehouse.readers.table import MAX_NAME_CHARS
from warehouse.sites.access import Viewer
from warehouse.sites.models import Role
from warehouse.web.confirming import never_asks
from warehouse.workforce.changes import hand_out
from warehouse.workforce.naming import holder_of

WAITS_S = 30  # so that the next person's tag does not go to someone who walked off
NO_READ = r"(?i)no.?read|nr|\?+"  # what scanners type when they fail
STAYS_LOGGED_IN = timedelta(days=90)


@never_asks
def kiosk(request: HttpRequest, viewer: Viewer) -> HttpResponse:
    site, signer = viewer.site, signing.TimestampSigner(salt=f"kiosk-{viewer.site.pk}")
    if viewer.role == Role.KIOSK:
        request.session.set_expiry(STAYS_LOGGED_IN)
    code = "".join(filter(str.isprintable, request.POST.get("code", ""))).strip()[:MAX_NAME_CHARS]
    waiting = None
    with suppress(signing.BadSignature):
        waiting = site.workers.filter(pk=signer.unsign(request.POST.get("badge", ""), WAITS_S)).first()
    context: dict[str, object] = {"waits_s": WAITS_S}
    if code:
        known = site.tags.filter(code=code).first() or site.tags.filter(code__iexact=code).first()
        # Numbers can be a badge and a tag at once, and then the order tells.
        person = None if waiting and known else holder_of(site, code, timezone.now())
        try:
            if person:
                waiting = person
            elif waiting and not known and (code != request.POST.get("doubted") or re.fullmatch(NO_READ, code)):
                context |= {
                    "problem": f"{code} is no tag that is known here. If it is a new one, scan it again.",
                    "doubted": code,
                }
            elif waiting:
                tag = hand_out(waiting, known.code if known else code, timezone.now()).tag
                context["done"] = f"{waiting.real_name} has tag {tag}."
                waiting = None
            else:
                context["problem"] = "Scan your badge first." if known else "This badge is not known. Ask a supervisor."
        except ValidationError as error:
            context["problem"] = " ".join(error.messages)
    if waiting:
        context |= {"worker": waiting, "badge": signer.sign(str(waiting.pk))}
    return render(request, "workforce/kiosk.html", context)
