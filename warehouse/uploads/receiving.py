"""Taking in a file from a page, the API or the command line, and keeping it until it is imported."""

import hashlib
import uuid
from contextlib import nullcontext
from datetime import datetime, timedelta
from pathlib import Path, PurePath
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from warehouse.files.models import Chunk
from warehouse.runs import queue
from warehouse.runs.execution import see_through
from warehouse.runs.lease import Watcher
from warehouse.runs.models import Run
from warehouse.sites.models import Site
from warehouse.uploads.models import Upload

MAX_FILE_BYTES = 4 << 30
MAX_PLAN_BYTES = 20 << 20
RETRY_WITHIN = timedelta(weeks=1)


def receive(
    site: Site, kind: str, file: File, options: dict[str, Any], *, plan: File | None = None, user: Any = None
) -> Upload:
    if plan and kind != Upload.Kind.ANCHORS:
        raise ValidationError({"plan": "A floor plan goes with an anchor layout."})
    if plan and plan.size > MAX_PLAN_BYTES:
        raise ValidationError({"plan": f"The floor plan is over {MAX_PLAN_BYTES >> 20} MB. Scale it down."})
    if file.size > MAX_FILE_BYTES:
        raise ValidationError(
            {"file": f"{name_of(file)} is over {MAX_FILE_BYTES >> 30} GB. Split it, by day for example."}
        )
    return accept(Upload(site=site, kind=kind, user=user, plan=_keep(plan) if plan else ""), file, options)


def name_of(file: File) -> str:
    return "".join(filter(str.isprintable, PurePath(file.name or "upload").name))[-255:]


def accept(upload: Upload, file: File, options: dict[str, Any], *, kept: File | None = None) -> Upload:
    """Once this returns, the import will be done, by this process or another. `kept` is stored in place of the file."""
    checksum = hashlib.sha256()
    for chunk in file.chunks():
        checksum.update(chunk)
    upload.name, upload.size, upload.sha256 = name_of(file), file.size, checksum.hexdigest()
    upload.file, upload.options = _keep(file if kept is None else kept), _given(options)
    with transaction.atomic():
        upload.run = queue.enqueue(upload.site, Run.Kind.IMPORT, upload.name, upload.worker)
        upload.save()
    return upload


def import_now(
    site: Site, kind: str, path: Path, options: dict[str, Any], watch: Watcher, *, plan: Path | None = None
) -> Upload:
    with path.open("rb") as file, plan.open("rb") if plan else nullcontext() as image:
        return finished(receive(site, kind, File(file), options, plan=File(image) if image else None), watch)


def finished(upload: Upload, watch: Watcher) -> Upload:
    """Returns once the import has succeeded or failed."""
    see_through(upload.run, watch)
    upload.refresh_from_db()
    return upload


@transaction.atomic
def retry(upload: Upload, options: dict[str, Any]) -> None:
    if upload.state != Upload.State.FAILED:
        raise ValidationError(f"Only a failed upload can be tried again, and this one is {upload.state}.")
    upload.options = _given(upload.options | options)
    upload.save(update_fields=["options"])
    queue.retry(upload.run)


def delete_expired_files(now: datetime) -> None:
    """Copies of failed uploads, and of those whose process died while taking them in."""
    expired = Upload.objects.filter(run__state=Run.State.FAILED, run__finished_at__lt=now - RETRY_WITHIN)
    for upload in expired.filter(imported_at=None).exclude(file=""):
        upload.plan.delete(save=False)
        upload.file.delete()
    old = Chunk.objects.filter(offset=0, name__startswith="uploads/", name__lt=_name_prefix(now - RETRY_WITHIN))
    for field in ("file", "plan"):
        old = old.exclude(name__in=Upload.objects.values(field))
    for name in list(old.values_list("name", flat=True)):
        default_storage.delete(name)


def _keep(file: File) -> str:
    return default_storage.save(f"{_name_prefix(timezone.now())}{uuid.uuid4().hex}", file)


def _name_prefix(received: datetime) -> str:
    return f"uploads/{received:%Y%m%d}"


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value not in ("", None)}
