"""Location updates of an omlox hub."""

import polars as pl

from warehouse.readers.columns import Dialect
from warehouse.readers.reference_systems import in_metres_or_degrees


def _tidy(rows: pl.DataFrame) -> pl.DataFrame:
    """A floor is a number, which may be written 1.0."""
    rows = rows.with_columns(pl.col("floor").str.replace(r"\.0+$", ""), time=pl.coalesce("time", "sent"))
    return in_metres_or_degrees(rows)


OMLOX = Dialect(
    "omlox",
    marks=["provider_id position.coordinates", "provider_id position.coordinates.0", "provider_id provider_type"],
    keys={
        "tag": "provider_id",
        "time": "timestamp_generated",
        "sent": "timestamp_sent",
        "crs": "crs",
        "floor": "floor",
    },
    later_keys=["timestamp_generated", "timestamp_sent", "crs", "floor"],
    unit="m",
    utc=True,
    tidy=_tidy,
    no_fix=(pl.col("unknown_crs"), "its crs is neither “local” nor the EPSG code of a map"),
)
