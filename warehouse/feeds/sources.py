"""Changing a source, together with all that names it."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet

from warehouse.feeds.models import LiveBatch, Source
from warehouse.uploads.receiving import given_options


@transaction.atomic
def save_source(source: Source, name: str, options: dict[str, Any]) -> None:
    former = Source.objects.filter(pk=source.pk).values_list("name", flat=True).first()
    source.name, source.options = name, given_options(options)
    source.needs_setup_at = None
    source.validate_constraints()
    # A live feed writes the other fields.
    source.save(update_fields=["name", "options", "needs_setup_at"] if former else None)
    if former and former != name:
        LiveBatch.objects.filter(site=source.site, source=former).update(source=name)
        _rename_in_options(source.site.saved_mappings.all(), former, name)
        _rename_in_options(source.site.uploads.all(), former, name)


def _rename_in_options(rows: QuerySet[Any], former: str, name: str) -> None:
    naming = list(rows.filter(options__source=former))
    for row in naming:
        row.options["source"] = name
    rows.bulk_update(naming, ["options"], batch_size=500)


@transaction.atomic
def remove_source(source: Source) -> None:
    """Waiting files and saved mappings that name it keep its options as their own."""
    for rows in source.site.saved_mappings.all(), source.site.uploads.filter(imported_at=None):
        for row in rows.filter(options__source=source.name):
            del row.options["source"]
            row.options = source.options | row.options
            row.save(update_fields=["options"])
    source.delete()
