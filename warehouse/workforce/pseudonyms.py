"""Giving a site's workers pseudonyms, and taking them away."""

from warehouse.sites.models import FormerIds, Site
from warehouse.sites.public_ids import new_key
from warehouse.workforce.causes import Cause
from warehouse.workforce.models import DeletedShift, Worker
from warehouse.workforce.models.people import new_pseudonym

BATCH_SIZE = 200


def follow_setting(before: Site, site: Site) -> None:
    """Draws or drops the pseudonyms, and gives records other public ids. The caller has locked the site."""
    workers = list(site.workers.all())
    for worker in workers:
        worker.pseudonym = new_pseudonym() if site.has_pseudonyms else ""
    Worker.objects.bulk_update(workers, ["pseudonym"], batch_size=BATCH_SIZE)
    site.id_key = new_key()
    site.save(update_fields=["id_key"])
    _replace_feed_rows(before, site)


def _replace_feed_rows(before: Site, site: Site) -> None:
    """To a BI client, each shift and job is deleted under its old id and added under its new one."""
    DeletedShift.objects.filter(site=site, public_id__in=site.shifts.values("pk")).delete()  # these ids are back
    DeletedShift.objects.bulk_create(
        DeletedShift(site=site, shift_id=pk, public_id=before.public_id("shift", pk))
        for pk in site.shifts.values_list("pk", flat=True)
    )
    FormerIds.objects.create(site=site, id_key=before.id_key if before.has_pseudonyms else "")
    site.shifts.changed(Cause.NAMES)
