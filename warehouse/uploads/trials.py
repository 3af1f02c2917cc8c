"""What importing a file would do to measured shifts, found out by importing it in a transaction that is rolled back."""

from collections.abc import Mapping, Sequence

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from warehouse.readers.problems import BadFile
from warehouse.runs import queue
from warehouse.runs.lease import Lease
from warehouse.sites.models import Site
from warehouse.uploads import questions
from warehouse.uploads.importers import Importer
from warehouse.uploads.importing import IMPORTERS
from warehouse.uploads.models import Upload
from warehouse.uploads.previews import Preview
from warehouse.uploads.receiving import preview_of
from warehouse.workforce.consequences import Consequences, counting, warn
from warehouse.workforce.shift_log import MEASURED

Kind = Upload.Kind
# Their importers read a small file whole, and store nothing before they publish.
KINDS = (Kind.ROSTER, Kind.ASSIGNMENTS, Kind.WORKERS, Kind.ZONES, Kind.AISLES, Kind.LOCATIONS)
MAX_ROWS = 2000  # since a trial holds the site's lock for as long as the import would
NOT_TRIED = "This file cannot be tried out. Once imported, it will say which measured shifts it removed or changed."


def is_needed(site: Site, kind: str) -> bool:
    return kind in KINDS and site.shifts.filter(MEASURED).exists()


def consequences(upload: Upload, seen: Preview | None = None) -> Consequences:
    """Of an upload that is waiting. `seen` is its preview, which is told if the file cannot be tried out."""
    if not is_needed(upload.site, upload.kind):
        return Consequences()
    seen = seen or preview_of(upload)
    if seen.error:
        return Consequences()
    if seen.rows > MAX_ROWS:
        seen.notes.append(NOT_TRIED)
        return Consequences()
    try:
        importer = _prepared(upload, seen)
        with counting(dry_run=True) as found:
            _publish(importer)
    except BadFile as error:
        seen.error, seen.asks_for = str(error), error.option
        return Consequences()
    return found


def import_unless_surprising(
    waiting: Sequence[Upload], shown: Mapping[Upload, list[str]] | None = None
) -> list[Upload]:
    """Returns those that go on waiting, since they would do more to measured shifts than their preview has `shown`."""
    # All are tried before any starts, so that no trial depends on how far another import has come.
    found = {each: consequences(each) for each in waiting}
    surprising = [each for each, own in found.items() if own and own.in_words() != (shown or {}).get(each)]
    with transaction.atomic():
        for each in waiting:
            if each not in surprising:
                queue.retry(each.run)
    for each in surprising:
        questions.ask_for_preview(each, found[each].in_words())
    return surprising


def import_in_dry_run(upload: Upload) -> None:
    """Imports it at once, for a caller that counts the consequences and rolls all back."""
    if upload.kind not in KINDS or (seen := preview_of(upload)).rows > MAX_ROWS:
        warn(NOT_TRIED)
        return
    try:
        _publish(_prepared(upload, seen))
    except BadFile as error:
        raise ValidationError({"file": str(error)}) from error


def _prepared(upload: Upload, seen: Preview) -> Importer:
    copy = Upload.objects.get(pk=upload.pk)  # an importer writes its counts and notes to the upload
    copy.options = dict(seen.options)
    importer = IMPORTERS[copy.kind](copy)
    with copy.open_file() as file:
        importer.prepare(file, Lease(copy.run, None))
    return importer


def _publish(importer: Importer) -> None:
    importer.site.lock()
    importer.upload.imported_at = timezone.now()
    importer.upload.save(update_fields=["imported_at"])
    importer.publish()
