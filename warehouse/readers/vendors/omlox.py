"""Location updates of an omlox hub."""

import polars as pl

from warehouse.readers.columns import Dialect


def _tidy(rows: pl.DataFrame) -> pl.DataFrame:
    """A floor is a number, which may be written 1.0. Any `crs` but a local or a UTM one is in degrees."""
    return rows.with_columns(
        pl.col("floor").str.replace(r"\.0+$", ""),
        time=pl.coalesce("time", "sent"),
        degrees=~pl.col("crs").str.contains(r"(?i)^local$|:32[67]\d\d$").fill_null(True),
    )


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
)
