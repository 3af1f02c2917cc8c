"""Pozyx's `tags` topic."""

import polars as pl

from warehouse.readers.columns import Dialect

POZYX = Dialect(
    "Pozyx",
    marks=["data.coordinates.x", "tagId success"],
    keys={"tag": "tagId", "success": "success"} | {axis: f"data.coordinates.{axis}" for axis in "xyz"},
    later_keys=[f"data.coordinates.{axis}" for axis in "xyz"],
    unit="mm",
    utc=True,
    no_fix=(pl.col("success").str.contains("(?i)^(false|0)$"), "the system reports that it found no position"),
)
