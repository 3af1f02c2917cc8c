import io
from typing import Any

import polars as pl
from django.db import migrations


def _codes(sheet: Any) -> list[str]:
    try:
        return pl.read_parquet(io.BytesIO(sheet.data))["location"].str.to_uppercase().to_list()
    except pl.exceptions.PolarsError:  # `footwork verify` reports it
        return []


def date_sheets(apps: Any, schema_editor: Any) -> None:
    """Each sheet held for all time, so it becomes a correction of the past."""
    for site in apps.get_model("sites", "Site").objects.all():
        typed: dict[str, list[int]] = {}
        for pk in list(site.location_sheets.order_by("pk").values_list("pk", flat=True)):
            sheet = site.location_sheets.get(pk=pk)
            upload = sheet.upload
            codes = _codes(sheet) if typed or not upload else []
            sheet.change = site.layout_changes.create(
                kind="locations",
                upload=upload,
                summary=upload.name if upload else f"The location {''.join(codes)} was placed",
                made_at=upload.imported_at if upload else site.created_at,
                corrects=True,
            )
            sheet.save(update_fields=["change"])
            for code in codes:
                if not upload:
                    typed.setdefault(code, []).append(sheet.change_id)
                elif code in typed:  # even a file that said nothing new replaced a typed place, which stays so
                    site.layout_changes.filter(pk__in=typed.pop(code)).delete()


class Migration(migrations.Migration):
    dependencies = [("jobs", "0003_dated_locations")]

    operations = [migrations.RunPython(date_sheets)]
