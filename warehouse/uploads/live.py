"""The upload that stands for what a feed or a phone sends, so that it can be undone like a file."""

from django.utils import timezone

from warehouse.runs.models import Run
from warehouse.sites.models import Site
from warehouse.uploads.models import Upload
from warehouse.workforce.models import Worker


def start_live_upload(
    site: Site, kind: Upload.Kind, name: str, worker: Worker | None = None, **fields: object
) -> Upload:
    now = timezone.now()
    done = {"state": Run.State.DONE, "progress": 1, "started_at": now, "finished_at": now}
    run = site.runs.create(kind=Run.Kind.IMPORT, reason=name, worker=worker, **done)
    return site.uploads.create(
        run=run, kind=kind, live=True, name=name, size=0, imported_at=now, worker=worker, **fields
    )
