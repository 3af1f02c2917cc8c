"""The run that stores an upload whole or not at all."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import IO

from django.core.files.base import ContentFile
from django.utils import timezone

from warehouse.bulk import large_cache
from warehouse.floors.models import Zone
from warehouse.readers.problems import BadFile
from warehouse.readers.table import Table
from warehouse.runs.execution import TRANSIENT_ERRORS, Outcome
from warehouse.runs.lease import Lease, LeaseLost
from warehouse.runs.queue import request_analysis
from warehouse.traces.models import TraceBlock
from warehouse.uploads import questions, receiving, remembering
from warehouse.uploads.anchors import AnchorImporter
from warehouse.uploads.importers import Importer
from warehouse.uploads.jobs import JobImporter
from warehouse.uploads.labelled_paths import LabelledPathImporter
from warehouse.uploads.leftovers import forget_unused
from warehouse.uploads.models import Upload
from warehouse.uploads.places import AisleImporter, LocationImporter
from warehouse.uploads.plans import PlanImporter
from warehouse.uploads.recordings import RecordingImporter
from warehouse.uploads.rosters import AssignmentImporter, RosterImporter
from warehouse.uploads.traces import TraceImporter
from warehouse.uploads.workers import WorkerImporter
from warehouse.uploads.zones import ZoneImporter
from warehouse.web.tables import csv_parts
from warehouse.workforce.consequences import Consequences, NotAgreed, consequences_of, require_agreement, watching

IMPORTERS: dict[str, type[Importer]] = {
    Upload.Kind.TRACES: TraceImporter,
    Upload.Kind.ROSTER: RosterImporter,
    Upload.Kind.ASSIGNMENTS: AssignmentImporter,
    Upload.Kind.ANCHORS: AnchorImporter,
    Upload.Kind.LABELLED_PATHS: LabelledPathImporter,
    Upload.Kind.RECORDINGS: RecordingImporter,
    Upload.Kind.WORKERS: WorkerImporter,
    Upload.Kind.ZONES: ZoneImporter,
    Upload.Kind.AISLES: AisleImporter,
    Upload.Kind.LOCATIONS: LocationImporter,
    Upload.Kind.JOBS: JobImporter,
    Upload.Kind.PLAN: PlanImporter,
}
WITHOUT_BEARING_ON_SHIFTS = (Upload.Kind.ANCHORS, Upload.Kind.LABELLED_PATHS, Upload.Kind.PLAN)

Announcer = Callable[[Upload, Consequences], None]
_announcer: ContextVar[Announcer | None] = ContextVar("announcer", default=None)


@contextmanager
def announcing(announcer: Announcer) -> Iterator[None]:
    """Each import that this process does meanwhile tells its consequences before it commits."""
    token = _announcer.set(announcer)
    try:
        yield
    finally:
        _announcer.reset(token)


def run_import(lease: Lease) -> Outcome:
    upload = lease.run.upload
    upload.site = lease.run.site
    if upload.kind == Upload.Kind.UNKNOWN:
        return Outcome(errors=[f"{upload.name}: Its kind is not clear. Say what it is, under Data, Uploads."])
    # An earlier attempt may have died after publishing, or before.
    if not upload.imported_at:
        discard_unpublished(upload, lease)
        try:
            _store(upload, lease)
        except (LeaseLost, *TRANSIENT_ERRORS):
            raise
        except NotAgreed as stop:
            discard_unpublished(upload, lease)
            upload.rejects.delete(save=False)
            questions.ask_for_agreement(upload, stop.consequences)
            return Outcome(is_held=True)
        except Exception as error:
            discard_unpublished(upload, lease)
            if not isinstance(error, BadFile):
                raise
            if not IMPORTERS[upload.kind].can_be_retried:
                _delete_copy(upload)
            elif upload.file:
                with upload.open_file() as file:
                    questions.ask_about(upload, error, file)
            return Outcome(errors=[f"{upload.name}: {error}"])
    _delete_copy(upload)
    return Outcome(upload.counts)


def _delete_copy(upload: Upload) -> None:
    upload.file.delete(save=False)
    Upload.objects.filter(pk=upload.pk).update(file="")


def prepare(importer: Importer, file: IO[bytes], lease: Lease) -> Table | None:
    """The importer's slow part, with the options that are remembered for the file's columns."""
    upload = importer.upload
    if recalled := remembering.remembered_options(upload.site, upload.kind, file, upload.name, upload.options):
        upload.options |= recalled
        upload.notes.append(f"It was read as remembered for these columns: {remembering.in_words(recalled)}.")
    remembering.require_source(upload.site, upload.options)
    file.seek(0)
    return importer.prepare(file, lease)


def _store(upload: Upload, lease: Lease) -> None:
    if not upload.file:
        raise BadFile("The copy of this upload is gone. Upload it again.")
    importer = IMPORTERS[upload.kind](upload)
    with upload.open_file() as file:
        headers = []
        if table := prepare(importer, file, lease):
            upload.note_reading(table)
        if table and upload.rejections:
            header, *rows = table.rejected_rows()
            private = upload.site.zone_versions.ever().filter(kind=Zone.Kind.PRIVATE)
            if upload.kind == Upload.Kind.TRACES and private.exists():
                # Where such a row lies may not be known, so none keeps its position.
                kept = {table.columns[name].index for name in ("tag", "time") if name in table.columns} | {
                    len(header) - 2,
                    len(header) - 1,
                }
                rows = [[cell if index in kept else None for index, cell in enumerate(row)] for row in rows]
            upload.rejects = receiving.store_file(ContentFile(b"".join(csv_parts(header, rows, numbers_as_text=True))))
        if upload.options.get("remember"):
            headers = remembering.header_to_remember(file, upload.name, table)
    with large_cache(), lease.writing():
        upload.imported_at = timezone.now()
        upload.save(update_fields=["imported_at"])
        with watching() as log:  # its own log, even if a request is waiting for it
            importer.publish()
        if upload.agreement:
            require_agreement(log, upload.agreement)
        found = consequences_of(log, leaving_out=log.intended)
        if announce := _announcer.get():
            announce(upload, found)
        upload.consequences, upload.question = found.summary(), {}
        upload.notes += [each for each in found.in_words(done=True) if each not in upload.notes]
        upload.save()
        if headers:
            remembering.remember(upload, headers)
        if upload.kind not in WITHOUT_BEARING_ON_SHIFTS:
            request_analysis(upload.site, f"{upload.name} was imported")


def discard_unpublished(upload: Upload, lease: Lease) -> None:
    with lease.writing():
        upload.job_parts.filter(upload__imported_at=None).delete()
        if TraceBlock.objects.filter(upload=upload, upload__imported_at=None).delete()[0]:
            forget_unused(upload.site)
