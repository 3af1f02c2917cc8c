"""A site's location map. Codes ignore letter case, since warehouse systems do."""

import hashlib
import io
from functools import lru_cache

import polars as pl

from warehouse.floors.changes import changing_layout
from warehouse.floors.models import Floor
from warehouse.jobs.models import LocationSheet
from warehouse.sites.models import Site

SCHEMA = {"location": pl.String, "floor": pl.String, "x": pl.Float64, "y": pl.Float64}


def sheet_of(site: Site, rows: pl.DataFrame) -> LocationSheet:
    rows.select(*SCHEMA).write_parquet(file := io.BytesIO())
    return LocationSheet(site=site, data=file.getvalue(), sha256=hashlib.sha256(file.getvalue()).hexdigest())


def location_map(site: Site) -> pl.DataFrame:
    """SCHEMA, and the code in upper case as `key`."""
    latest = dict(site.location_sheets.order_by("id").values_list("sha256", "id"))
    return _merged(tuple(sorted(latest.items(), key=lambda sheet: sheet[1])))


@lru_cache(4)
def _merged(sheets: tuple[tuple[str, int], ...]) -> pl.DataFrame:
    found = pl.DataFrame(schema={**SCHEMA, "key": pl.String})
    for data in (
        LocationSheet.objects.filter(pk__in=[pk for _, pk in sheets])
        .order_by("id")
        .values_list("data", flat=True)
        .iterator(1)
    ):
        rows = pl.read_parquet(bytes(data)).with_columns(key=pl.col("location").str.to_uppercase())
        found = pl.concat([found, rows]).unique("key", keep="last")
    return found.sort("key")


def place_location(site: Site, code: str, floor: str, x_m: float, y_m: float) -> None:
    with changing_layout(site):
        Floor.objects.get_or_create(site=site, code=floor)
        sheet_of(site, pl.DataFrame([(" ".join(code.split()), floor, x_m, y_m)], SCHEMA, orient="row")).save()
