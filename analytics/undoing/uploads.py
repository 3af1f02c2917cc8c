from django.core.exceptions import ValidationError
from django.utils import timezone

from analytics.alignment.upkeep import take_back_findings_of
from analytics.floor.withdrawing import withdrawing_from_floor
from warehouse.bulk import large_cache
from warehouse.uploads.importing import IMPORTERS
from warehouse.uploads.leftovers import forget_unused
from warehouse.uploads.models import Upload
from warehouse.workforce.changes import changing
from warehouse.workforce.consequences import counting


def undo(upload: Upload) -> None:
    with large_cache(), changing(upload.site, f"{upload.name} was undone"):
        upload.refresh_from_db()
        if upload.state != Upload.State.IMPORTED:
            raise ValidationError(f"Only an imported file can be undone, and this one is {upload.state}.")
        upload.undone_at = timezone.now()
        upload.rejects.delete(save=False)
        upload.save(update_fields=["undone_at", "rejects"])
        upload.saved_mappings.all().delete()
        with counting() as found:
            with withdrawing_from_floor(upload):
                IMPORTERS[upload.kind](upload).undo()
            take_back_findings_of(upload)
            forget_unused(upload.site)
        upload.undo_notes = [*found.warnings, *found.limits()]
        upload.save(update_fields=["undo_notes"])


def undo_with_repeats(upload: Upload) -> None:
    for each in upload.site.uploads.in_force().filter(worker=upload.worker, sha256=upload.sha256):
        undo(each)
