"""What importing a file would do to measured shifts, found out by importing it in a transaction that is rolled back.

Only small files are tried out beforehand. Any other import is its own trial: `importing` takes back its last
transaction if that does more than the upload's `agreement` allows.
"""

import re
from collections.abc import Mapping, Sequence

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from warehouse.readers.options import Options
from warehouse.readers.problems import BadFile
from warehouse.runs import queue
from warehouse.runs.lease import Lease
from warehouse.sites.models import Site
from warehouse.uploads import questions
from warehouse.uploads.importers import Importer
from warehouse.uploads.importing import IMPORTERS, WITHOUT_BEARING_ON_SHIFTS, discard_unpublished, prepare
from warehouse.uploads.models import Upload
from warehouse.uploads.previews import Preview
from warehouse.uploads.receiving import given_options, preview_of
from warehouse.workforce.consequences import Consequences, consequences_of, watching
from warehouse.workforce.shift_log import MEASURED

Kind = Upload.Kind
# Their importers read a small file whole, and store nothing before they publish.
READ_WHOLE = (Kind.ROSTER, Kind.ASSIGNMENTS, Kind.WORKERS, Kind.ZONES, Kind.AISLES, Kind.LOCATIONS)
QUICK_TO_PUBLISH = (Kind.TRACES, Kind.RECORDINGS)
MAX_ROWS = 2000  # of other kinds, since a trial holds the site's lock for as long as the import would
ASKS_LATER = "If this file turns out to change or remove measured shifts, its import stops and asks you first."
NOTHING = Consequences().agreement


def is_needed(site: Site, kind: str) -> bool:
    return kind not in WITHOUT_BEARING_ON_SHIFTS and site.shifts.filter(MEASURED).exists()


def consequences(upload: Upload, seen: Preview | None = None) -> Consequences | None:
    """Of an upload that is waiting, or None if only its import can tell. `seen` is its preview, which gets errors."""
    if not is_needed(upload.site, upload.kind):
        return Consequences()
    if upload.kind not in READ_WHOLE:
        return None
    seen = seen or preview_of(upload)
    if seen.error:
        return Consequences()
    if seen.rows > MAX_ROWS:
        return None
    try:
        return _tried(_prepared(_copy(upload, seen.options))[0])
    except BadFile as error:
        seen.error, seen.asks_for = str(error), error.option
        return Consequences()


def import_unless_surprising(waiting: Sequence[Upload], agreed: Mapping[Upload, str] | None = None) -> list[Upload]:
    """Returns those that go on waiting, since a trial shows that they do more to measured shifts than was `agreed`."""
    agreements = {each: _well_formed((agreed or {}).get(each, "")) for each in waiting}
    # All are tried before any starts, so that no trial depends on how far another import has come.
    tried = {each: consequences(each) for each in waiting}
    surprising = {each: own for each, own in tried.items() if own and not own.is_within(agreements[each])}
    with transaction.atomic():
        for each in waiting:
            if each not in surprising:
                queue.retry(each.run)
                each.question, each.agreement = {}, agreements[each] if is_needed(each.site, each.kind) else ""
                each.save(update_fields=["question", "agreement"])
    for each, found in surprising.items():
        questions.ask_for_agreement(each, found)
    return list(surprising)


def _well_formed(agreement: str) -> str:
    return agreement if re.fullmatch(r"[0-9]{1,9} [0-9]{1,9} [0-9a-f]{16}", agreement) else NOTHING


def dry_run(upload: Upload, options: Options | None = None) -> Consequences:
    """Of an upload that is waiting, with these further options. Call it outside any transaction.

    A file that would hold the site's lock for long gets an upper bound.
    """
    if upload.kind in WITHOUT_BEARING_ON_SHIFTS or upload.kind == Kind.UNKNOWN:
        return Consequences()
    if not upload.file:
        raise ValidationError({"file": "The copy of this upload is gone. Upload it again."})
    copy = _copy(upload, given_options(upload.options | (options or {})))
    try:
        importer, rows = _prepared(copy)
        if upload.kind in QUICK_TO_PUBLISH or rows <= MAX_ROWS:
            return _tried(importer)
        dates = importer.shifts_in_reach().filter(MEASURED).order_by().values_list("date", flat=True)
        return Consequences(changed=list(dates), is_upper_bound=True)
    except BadFile as error:
        raise ValidationError({"file": str(error)}) from error
    finally:
        discard_unpublished(copy, Lease(copy.run, None))


def _copy(upload: Upload, options: Options) -> Upload:
    copy = Upload.objects.get(pk=upload.pk)  # an importer writes its counts and notes to the upload
    copy.options, copy.run.started_at = dict(options), timezone.now()
    return copy


def _prepared(upload: Upload) -> tuple[Importer, int]:
    """Also returns how many rows it read."""
    importer = IMPORTERS[upload.kind](upload)
    with upload.open_file() as file:
        table = prepare(importer, file, Lease(upload.run, None))
    return importer, table.rows_read if table else 0


def _tried(importer: Importer) -> Consequences:
    with watching() as log, transaction.atomic():
        importer.site.lock()
        importer.upload.imported_at = timezone.now()
        importer.upload.save(update_fields=["imported_at"])
        importer.publish()
        found = consequences_of(log, leaving_out=log.intended)
        transaction.set_rollback(True)
    return found
