"""Every request below a site comes through here, so no page or endpoint has to remember the log."""

import getpass
import hashlib
import logging
from typing import Any

from django.core.cache import cache
from django.db import DatabaseError, transaction
from django.http import HttpResponseBase
from django.utils.http import urlencode

from warehouse.accounts.models import Token, User
from warehouse.audit.models import Entry
from warehouse.audit.subjects import without_identity
from warehouse.sites.access import Viewer
from warehouse.sites.models import PRIVACY, Site

logger = logging.getLogger(__name__)

# These show nobody, or are a machine's many requests.
UNLOGGED = {
    "reload_when_finished",
    "reload_when_aligned",
    "review_notice",
    "alerts",
    "alerts-list",
    "floor_plan",
    "fixes-list",
    "kiosk",
    "hand-outs-list",
}
FILTERS = (
    *("from", "to", "team", "role", "employer", "shift"),
    *("group_by", "by", "day", "format", "start", "end", "names"),
)
MAX_FILTER_CHARS = 100
SAME_VIEW_S = 300
# A wall screen asks for these all day, so the same view of them is logged once an hour.
POLLED, SAME_POLL_S = {"board", "board-list"}, 3600


def record(viewer: Viewer, request: Any, response: HttpResponseBase, worker_id: int | None = None) -> None:
    """Logs a request that succeeded. `worker_id` is whom it is about.

    A page may say what it did in `request.changed`. If that names a login, `request.about_login` must be that login.
    """
    match, reading = request.resolver_match, request.method in ("GET", "HEAD")
    if match.url_name in UNLOGGED or not _succeeded(request, response, reading):
        return
    is_file = "attachment" in response.get("Content-Disposition", "")
    act = Entry.Act.EXPORTED if is_file else Entry.Act.VIEWED if reading else Entry.Act.CHANGED
    token = getattr(request, "auth", None)
    who = f"{request.user} (token “{token}”)" if token else str(request.user)
    address = _address(viewer, request, reading)
    seen = hashlib.sha256(f"{viewer.site.created_at} {who} {address} {worker_id}".encode()).hexdigest()
    if act != Entry.Act.VIEWED or cache.add(seen, True, SAME_POLL_S if match.url_name in POLLED else SAME_VIEW_S):
        what = match.url_name.removesuffix("-list").removesuffix("-detail").replace("_", " ").replace("-", " ")
        login = getattr(request, "about_login", None)
        write(viewer.site, act, what, address, by=request.user, who=who, about=login, worker_id=worker_id)


def _succeeded(request: Any, response: HttpResponseBase, reading: bool) -> bool:
    if reading:
        return response.status_code < 300
    if response.status_code >= 400 or getattr(request, "refused", False):
        return False
    # A page that answers a form with itself has refused it, unless it says otherwise.
    return response.status_code != 200 or bool(request.resolver_match.namespace or getattr(request, "changed", ""))


def _address(viewer: Viewer, request: Any, reading: bool) -> str:
    given = {name: request.GET[name].replace("\0", "")[:MAX_FILTER_CHARS] for name in FILTERS if request.GET.get(name)}
    address = f"{request.path}?{urlencode(given)}" if given else request.path
    if reading:
        return address
    changed = getattr(request, "changed", "")
    if request.resolver_match.url_name in ("privacy", "sites-detail"):
        now = Site.objects.values(*PRIVACY).get(pk=viewer.site.pk)
        changed = "privacy is now " + ", ".join(f"{name}: {value or 'for ever'}" for name, value in now.items())
    return f"{request.method} {address} {changed}".strip()


def record_command(site: Site, act: str, what: str, address: str = "", about: User | None = None) -> None:
    write(site, act, what, address, by=None, about=about)


def record_token(token: Token, what: str, by: User | None) -> None:
    """Logs that a token was made or revoked, on every site that it reaches. Without `by`, a command did it."""
    sites = Site.objects.all() if token.user.is_superuser else Site.objects.filter(memberships__user=token.user)
    about = f"“{token}” of {token.user}, scope {token.scope}, for {'this site' if token.site_id else 'all their sites'}"
    for site in sites.filter(pk=token.site_id) if token.site_id else sites:
        write(site, Entry.Act.CHANGED, what, about, by=by, about=token.user)


def write(
    site: Site,
    act: str,
    what: str,
    address: str = "",
    *,
    by: User | None,
    who: str = "",
    about: User | None = None,
    worker_id: int | None = None,
) -> None:
    """Adds an entry. Without `by`, a command did it. `about` is the login that `address` names, and `what` names none.

    An erasure finds entries by these ids alone.
    """
    logins = [each.pk for each in (by, about) if each and each.pk]
    workers = dict(site.memberships.filter(user__in=logins).exclude(worker=None).values_list("user", "worker"))
    own = bool(by and by.pk in workers)
    worker_id = worker_id or next(iter(workers.values()), None)
    # The request itself may have deleted whom it is about.
    if worker_id and not site.workers.filter(pk=worker_id).exists():
        worker_id, about, address = None, None, without_identity(address)
    about = about and User.objects.filter(pk=about.pk).first()
    values = {"user": by, "login": about, "worker_id": worker_id, "by_worker": own, "address": address}
    try:
        with transaction.atomic():
            Entry.objects.create(site=site, act=act, what=what[:100], who=who or str(by or _account()), **values)
    except DatabaseError:  # a full disk must not also take the pages away
        logger.exception("An entry of the access log could not be written")


def _account() -> str:
    try:
        return f"{getpass.getuser()} (command line)"
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown (command line)"
