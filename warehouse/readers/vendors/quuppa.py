"""Quuppa's tag data. Polling repeats the last fix with its time, so that it counts once."""

import polars as pl

from warehouse.readers.columns import Dialect

QUUPPA = Dialect(
    "Quuppa",
    marks=["locationTS", "tagId locationType"],
    keys={"tag": "tagId", "time": "locationTS", "type": "locationType"},
    later_keys=["location", "locationTS"],
    unit="m",
    utc=True,
    no_fix=(pl.col("type") != "position", "its locationType is not “position”, so it is no fix"),
)
