"""When two fixes are the same one."""

import polars as pl

IDENTITY = ["t_ms", "x_mm", "y_mm", "floor"]


def distinct(fixes: pl.DataFrame) -> pl.DataFrame:
    """In time order without exact repeats.

    Two positions for one instant are both kept, in a fixed order. More are a backlog, which keeps its given order.
    """
    if (fixes["t_ms"].diff() > 0).all():
        return fixes
    rows = fixes.with_row_index("given").with_columns(pl.col("given").min().over(IDENTITY))
    rows = rows.sort(*IDENTITY, "z_mm", nulls_last=True).unique(IDENTITY, keep="first", maintain_order=True)
    in_backlog = pl.when(pl.len().over("t_ms") > 2).then("given")
    return rows.sort("t_ms", in_backlog, maintain_order=True).drop("given")
