"""What the WMS says of each line besides its place."""

import numpy as np
import polars as pl

from mlcore.simulation import hall

CLIENTS = ("Example Outdoors", "Example Outdoors", "Sample Books", "Model Kitchens")


def with_goods(lines: pl.DataFrame) -> pl.DataFrame:
    """Each bin holds one SKU, and each job is for one client."""
    skus = {code: f"SKU-{1000 + number}" for number, code in enumerate(hall.BINS_M)}
    weights_kg = dict(zip(skus, np.random.default_rng(0).lognormal(0.3, 0.8, len(skus)).round(1) + 0.1, strict=True))
    job_number = pl.col("job").str.tail(3).cast(pl.Int64)
    return lines.with_columns(
        sku=pl.col("location").replace_strict(skus, default=None),
        weight=pl.col("location").replace_strict(weights_kg, default=None),
        client=(job_number % len(CLIENTS)).replace_strict(dict(enumerate(CLIENTS))),
    )
