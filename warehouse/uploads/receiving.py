"""Taking in a file from a page, the API or the command line, and keeping it until it is imported."""

import hashlib
import uuid
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import PurePath
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.utils import timezone

from warehouse.files.models import Chunk
from warehouse.files.space import DiskFull
from warehouse.readers.options import Options, OptionValue
from warehouse.runs import queue
from warehouse.runs.execution import run_to_completion, start_here
from warehouse.runs.lease import OnProgress
from warehouse.runs.models import Run
from warehouse.sites.models import Site
from warehouse.uploads.leftovers import forget_unused
from warehouse.uploads.models import Upload
from warehouse.uploads.previews import Preview, preview

MAX_FILE_BYTES = 4 << 30
MAX_PLAN_BYTES = 20 << 20
RETRY_WITHIN = timedelta(weeks=1)


def receive(
    site: Site,
    kind: str,
    file: File,
    options: Mapping[str, OptionValue],
    *,
    plan: File | None = None,
    user: Any = None,
    held: bool = False,
    notes: Sequence[str] = (),
) -> Upload:
    if plan and kind != Upload.Kind.ANCHORS:
        raise ValidationError({"plan": "A floor plan goes with an anchor layout."})
    if (image := file if kind == Upload.Kind.PLAN else plan) and image.size > MAX_PLAN_BYTES:
        raise ValidationError({"plan": f"The floor plan is over {MAX_PLAN_BYTES >> 20} MB. Scale it down."})
    check_size(file)
    upload = Upload(site=site, kind=kind, user=user, plan=store_file(plan) if plan else "", notes=list(notes))
    return accept(upload, file, dict(options), held=held)


def check_size(file: File) -> None:
    if file.size > MAX_FILE_BYTES:
        raise ValidationError(
            {"file": f"{name_of(file)} is over {MAX_FILE_BYTES >> 30} GB. Split it, by day for example."}
        )


def name_of(file: File) -> str:
    return "".join(filter(str.isprintable, PurePath(file.name or "upload").name))[-255:]


def accept(upload: Upload, file: File, options: Options, *, kept: File | None = None, held: bool = False) -> Upload:
    """Unless it is `held` for a preview, the import will now be done. `kept` is stored in place of the file."""
    checksum = hashlib.sha256()
    for chunk in file.chunks():
        checksum.update(chunk)
    upload.name, upload.size, upload.sha256 = name_of(file), file.size, checksum.hexdigest()
    upload.file, upload.options = store_file(file if kept is None else kept), given_options(options)
    with transaction.atomic():
        upload.run = queue.enqueue(upload.site, Run.Kind.IMPORT, upload.name, upload.worker, held=held)
        upload.save()
    return upload


def import_to_completion(upload: Upload, watch: OnProgress, *, attended: bool = True) -> Upload:
    """Returns once the import has succeeded or failed. A held one is started.

    Ctrl-C withdraws it, unless a server has taken it over. So does a full disk, if it is `attended`.
    """
    try:
        if upload.run.state == Run.State.HELD:
            start_here(upload.run, watch, attended=attended)
        run_to_completion(upload.run, watch, attended=attended)
    except (KeyboardInterrupt, DiskFull):
        waiting = Run.objects.filter(pk=upload.run_id, state=Run.State.QUEUED, upload__imported_at=None)
        if waiting.update(state=Run.State.FAILED, finished_at=timezone.now()):
            discard(upload)
        raise
    upload.refresh_from_db()
    return upload


def preview_of(upload: Upload) -> Preview:
    with upload.open_file() as file:
        return preview(upload.site, upload.kind, file, upload.name, upload.options)


def require_waiting(upload: Upload) -> None:
    if upload.state not in (Upload.State.FAILED, Upload.State.PREVIEWING):
        raise ValidationError(f"Only a failed or previewed upload can be tried again, and this one is {upload.state}.")


def set_options(upload: Upload, options: Options) -> None:
    require_waiting(upload)
    upload.options, upload.question, upload.agreement = given_options(upload.options | options), {}, ""
    upload.save(update_fields=["options", "question", "agreement"])


@transaction.atomic
def retry(upload: Upload, options: Options) -> None:
    set_options(upload, options)
    queue.retry(upload.run)


def discard(upload: Upload) -> None:
    run = Run.objects.filter(pk=upload.run_id, state__in=(Run.State.FAILED, Run.State.HELD))
    with transaction.atomic():
        upload.site.lock()
        wrote = upload.blocks.exists()
        if not Upload.objects.filter(run__in=run, imported_at=None).delete()[0]:
            raise ValidationError("Only an upload that is not imported can be discarded.")
        run.delete()
        if wrote:
            forget_unused(upload.site)
    for file in upload.file, upload.plan:
        file.delete(save=False)


def delete_expired_files(now: datetime) -> None:
    """Deletes week-old rejected rows, and copies of uploads that failed, were never confirmed or were cut off."""
    expired = Upload.objects.filter(run__state=Run.State.FAILED, run__finished_at__lt=now - RETRY_WITHIN)
    for upload in expired.filter(imported_at=None).exclude(file=""):
        upload.plan.delete(save=False)
        upload.file.delete()
    for upload in Upload.objects.filter(run__state=Run.State.HELD, created_at__lt=now - RETRY_WITHIN):
        discard(upload)
    for upload in Upload.objects.filter(imported_at__lt=now - RETRY_WITHIN).exclude(rejects=""):
        upload.rejects.delete()
    old = Chunk.objects.filter(offset=0, name__startswith="uploads/", name__lt=_name_prefix(now - RETRY_WITHIN))
    for field in ("file", "plan", "rejects"):
        old = old.exclude(name__in=Upload.objects.values(field))
    for name in list(old.values_list("name", flat=True)):
        default_storage.delete(name)


def store_file(file: File) -> str:
    return default_storage.save(f"{_name_prefix(timezone.now())}{uuid.uuid4().hex}", file)


def _name_prefix(received: datetime) -> str:
    return f"uploads/{received:%Y%m%d}"


def given_options(options: Options) -> Options:
    return {name: value for name, value in options.items() if value not in ("", None) and value is not False}
