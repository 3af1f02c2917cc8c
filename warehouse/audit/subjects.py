"""Whom a request is about."""

import re
from typing import Any

from warehouse.sites.access import Viewer
from warehouse.sites.public_ids import KINDS

ERASED = "(erased)"
# The word before an id in an address, and the lookup from a worker to that.
WORKER_LOOKUPS = {
    "workers": "pk",
    "people": "pk",
    "worker-data": "pk",
    "shifts": "shifts",
    "corrections": "corrections",
    "jobs": "jobs",
    "aliases": "aliases",
    "assignments": "assignments",
    "postings": "postings",
    "members": "memberships",
    "uploads": "uploads",
    "recordings": "recordings",
    "personal-models": "artifacts",
}


def subject_of(viewer: Viewer, request: Any) -> int | None:
    """Returns the worker's primary key. Ask before the view runs, which may delete the record that tells."""
    if viewer.worker_id:
        return viewer.worker_id
    workers, pk = viewer.site.workers.values_list("pk", flat=True), request.resolver_match.kwargs.get("pk")
    word = request.path.partition(f"/{pk}/")[0].rpartition("/")[2]
    if pk and word in WORKER_LOOKUPS:
        real_pk = viewer.site.pk_of(KINDS[word], int(pk)) if word in KINDS else 0
        return workers.filter(**{WORKER_LOOKUPS[word]: real_pk or pk}).first()
    code = request.GET.get("worker", "").replace("\0", "")
    return workers.filter(shown_code=code).first() if code else None


def without_identity(address: str) -> str:
    """Keeps only the method and the path of an entry's address, and strikes the ids from that."""
    path = re.match(r"(?:[A-Z]+ )?/(?:api/v1/)?sites/[^/]+(?=(/[^\s?]*))", address)
    return path[0] + re.sub(r"(?<=/)\d+(?=/)", ERASED, path[1]) if path else ""
