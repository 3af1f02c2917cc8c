"""Making and revoking the code that connects a worker's phone, and what their page says about it."""

from dataclasses import dataclass
from datetime import datetime
from urllib.parse import urlsplit

import segno
from django.contrib import messages
from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone
from django.views.decorators.http import require_POST

from warehouse.pushes.endpoint import push_address
from warehouse.pushes.models import PushToken
from warehouse.sites.access import Viewer
from warehouse.web.shown_once import redirect_showing, shown_once
from warehouse.workforce.models import Shift, Worker
from warehouse.workforce.naming import without_stand_ins


@dataclass(frozen=True)
class Connection:
    token: PushToken | None
    address: str  # only just after the token was made
    heard_at: datetime | None
    next_shift: Shift | None

    @property
    def qr_code(self) -> str:
        return segno.make_qr(self.address).svg_data_uri(scale=5, light="white")

    @property
    def is_local(self) -> bool:
        """Whether the address works only on the server's own machine."""
        return urlsplit(self.address).hostname in ("localhost", "127.0.0.1", "::1")


def connection_of(request: HttpRequest, worker: Worker) -> Connection:
    secret = shown_once(request).get("push_secret")
    heard_at = worker.pushed_batches.order_by("-id").values_list("received_at", flat=True).first()
    return Connection(
        worker.push_tokens.order_by("-id").first(),
        push_address(request, secret) if secret else "",
        heard_at or worker.recordings.filter(upload__live=True).aggregate(last=Max("end"))["last"],
        worker.shifts.filter(end__gt=timezone.now()).order_by("start").first(),
    )


@require_POST
def connect_phone(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    worker = get_object_or_404(without_stand_ins(viewer.sees(Worker)), pk=pk)
    return redirect_showing(request, {"push_secret": PushToken.issue(worker)}, "phone", viewer.site.code, pk)


@require_POST
def disconnect_phone(request: HttpRequest, viewer: Viewer, pk: int) -> HttpResponse:
    get_object_or_404(viewer.sees(Worker), pk=pk).push_tokens.all().delete()
    messages.success(request, "The phone's code no longer works. What it has sent stays.")
    return redirect("phone", viewer.site.code, pk)
