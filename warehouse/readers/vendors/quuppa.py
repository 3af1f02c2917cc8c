"""Quuppa's tag data. Polling repeats the last fix with its time, so that it counts once."""

from dataclasses import replace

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

# The older API and custom output formats have `position`, `smoothedPosition` or both. The unsmoothed one comes first.
QUUPPA_POSITIONS = replace(
    QUUPPA,
    marks=["positionTS", "locationTS position", "locationTS smoothedPosition", "locationTS smoothedPosition.0"],
    keys={**QUUPPA.keys, "tag": "tagId id", "time": "locationTS positionTS"},
    later_keys=[],
    points="smoothedPosition",
)
