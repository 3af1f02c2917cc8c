"""A Qorvo DWM1001 gateway. The tag is only in the topic, and the stock firmware sends no time."""

import polars as pl

from warehouse.readers.columns import Dialect

QORVO = Dialect(
    "Qorvo",
    marks=["position.quality", "payload.position.quality"],
    keys={"topic": "topic", "retained": "retain retained"}
    | {axis: f"position.{axis} payload.position.{axis}" for axis in "xyz"},
    unit="m",
    tidy=lambda rows: rows.with_columns(tag=pl.coalesce("tag", pl.col("topic").str.extract(r"node/([^/]+)"))),
    no_fix=(
        pl.col("retained").str.contains("(?i)^(true|1)$"),
        "it is a retained message, which repeats an old position",
    ),
)
