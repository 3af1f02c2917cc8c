"""Every request below a site comes through here, so no page or endpoint has to remember the log."""

import getpass
import hashlib
import logging
from typing import Any

from django.core.cache import cache
from django.db import DatabaseError, transaction
from django.http import HttpResponseBase
from django.utils.http import urlencode

from warehouse.audit.models import Entry
from warehouse.sites.access import Viewer
from warehouse.sites.models import PRIVACY, Site
from warehouse.sites.public_ids import KINDS

logger = logging.getLogger(__name__)

# These show nobody, or are a machine's many requests.
UNLOGGED = {
    "reload_when_finished",
    "review_notice",
    "alerts",
    "alerts-list",
    "floor_plan",
    "fixes-list",
    "kiosk",
    "hand-outs-list",
}
FILTERS = ("from", "to", "team", "role", "employer", "shift", "group_by", "by", "day", "format", "start", "end")
SAME_VIEW_S = 300
# The word before an id in an address, and the lookup from a worker to that.
ABOUT = {
    "workers": "pk",
    "people": "pk",
    "worker-data": "pk",
    "shifts": "shifts",
    "jobs": "jobs",
    "recordings": "recordings",
    "personal-models": "artifacts",
}


def record(viewer: Viewer, request: Any, response: HttpResponseBase) -> None:
    """A page may say what it did in `request.changed`."""
    match, reading = request.resolver_match, request.method in ("GET", "HEAD")
    # A page that answers a form with itself has refused it, unless it says otherwise.
    refused = (
        not reading and response.status_code == 200 and not match.namespace and not getattr(request, "changed", False)
    )
    if (
        match.url_name in UNLOGGED
        or response.status_code >= 400
        or refused
        or (reading and response.status_code >= 300)
    ):
        return
    is_file = "attachment" in response.get("Content-Disposition", "")
    act = Entry.Act.EXPORTED if is_file else Entry.Act.VIEWED if reading else Entry.Act.CHANGED
    token = getattr(request, "auth", None)
    who = f"{request.user} (token “{token}”)" if token else str(request.user)
    query = urlencode({name: request.GET[name].replace("\0", "") for name in FILTERS if request.GET.get(name)})
    address = f"{'' if reading else request.method} {request.path}{'?' * bool(query)}{query}".strip()
    if not reading and match.url_name in ("privacy", "sites-detail"):
        now = Site.objects.values(*PRIVACY).get(pk=viewer.site.pk)
        request.changed = "privacy is now " + ", ".join(f"{name}: {value}" for name, value in now.items())
    address = f"{address} {getattr(request, 'changed', '')}".strip()[:400]
    seen = hashlib.sha256(
        f"{viewer.site.created_at} {who} {address} {request.GET.get('worker')!a}".encode()
    ).hexdigest()
    if act != Entry.Act.VIEWED or cache.add(seen, True, SAME_VIEW_S):
        what = match.url_name.removesuffix("-list").removesuffix("-detail").replace("_", " ").replace("-", " ")
        _write(viewer.site, who=who, act=act, what=what, address=address, worker_id=_subject(viewer, request))


def _subject(viewer: Viewer, request: Any) -> int | None:
    workers, pk = viewer.site.workers.values_list("pk", flat=True), request.resolver_match.kwargs.get("pk")
    word = request.path.partition(f"/{pk}/")[0].rpartition("/")[2]
    if pk and word in ABOUT:
        behind = viewer.site.pk_of(KINDS[word], int(pk)) if word in KINDS else 0
        return workers.filter(**{ABOUT[word]: behind or pk}).first()
    return (
        workers.filter(shown_code=code).first() if (code := request.GET.get("worker", "").replace("\0", "")) else None
    )


def record_command(site: Site, act: str, what: str, worker_id: int | None = None) -> None:
    try:
        account = getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        account = "unknown"
    _write(site, who=f"{account} (command line)", act=act, what=what[:100], worker_id=worker_id)


def _write(site: Site, **values: Any) -> None:
    """A full disk must not also take the pages away."""
    try:
        with transaction.atomic():
            Entry.objects.create(site=site, **values)
    except DatabaseError:
        logger.exception("An entry of the access log could not be written")
