"""Sewio's feeds. Times are in UTC and do not say so."""

import polars as pl

from warehouse.readers.columns import Dialect

_AXES = {axis: f"datastreams.pos{axis.upper()}" for axis in "xyz"}

SEWIO = Dialect(
    "Sewio",
    marks=["datastreams.*", "body.datastreams.*", "posX at"],
    keys={"tag": "id body.id", "type": "type body.type", "time": "datastreams.posX.at body.datastreams.posX.at at"}
    | {axis: f"{key}.current_value body.{key}.current_value" for axis, key in _AXES.items()},
    later_keys=["datastreams.posX.at", *(f"{key}.current_value" for key in _AXES.values())],
    unit="m",
    utc=True,
    no_fix=(
        (pl.col("x").is_null() & pl.col("y").is_null()) | pl.col("type").str.contains("(?i)^(anchor|building)$"),
        "it is no tag's position, but an anchor's, or a battery's or a sensor's message",
    ),
)
