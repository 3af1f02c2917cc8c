"""When two fixes are the same one."""

import polars as pl

IDENTITY = ["t_ms", "x_mm", "y_mm", "floor"]


def distinct(fixes: pl.DataFrame) -> pl.DataFrame:
    """In time order without exact repeats. Two positions for one instant are both kept, in a fixed order."""
    if (fixes["t_ms"].diff() > 0).all():
        return fixes
    return fixes.sort(*IDENTITY, "z_mm", nulls_last=True).unique(IDENTITY, keep="first", maintain_order=True)
