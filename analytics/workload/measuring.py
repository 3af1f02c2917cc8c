"""Stored fixes to an estimate. Analyses and `footwork estimate` both go through here, and so agree."""

from datetime import timedelta
from typing import Any

import polars as pl

import mlcore
from warehouse.periods import Period, to_ms
from warehouse.traces.merging import distinct


def measure(fixes: pl.DataFrame, period: Period, **settings: Any) -> mlcore.Estimate:
    """A change of `floor`, or of `tag` where there is such a column, is no distance."""
    import torch

    # Sums come out the same whatever the number of cores, and the others stay free for pages.
    torch.set_num_threads(1)
    origins = fixes.select(pl.col("^(tag|floor)$"))
    frame = None if origins.is_empty() else origins.select(pl.struct(pl.all()).rle_id()).to_series().to_numpy()
    return mlcore.estimate(
        (fixes["t_ms"].to_numpy() - to_ms(period.start)) / 1000,
        fixes.select("x_mm", "y_mm").to_numpy() / 1000,
        frame=frame,
        span_s=(0, period.length.total_seconds()),
        **settings,
    )


def measure_whole(fixes: pl.DataFrame, **settings: Any) -> mlcore.Estimate:
    """Measures from the first fix to the last, as for a shift that is known only from its tag."""
    fixes = distinct(fixes)
    period = Period.of_fixes(fixes["t_ms"][0], fixes["t_ms"][-1])
    if period.length > timedelta(days=mlcore.MAX_DAYS):
        raise ValueError(
            f"A tag's fixes spread over {period.length.days:,} days, more than {mlcore.MAX_DAYS}. Split the file."
        )
    return measure(fixes, period.rounded_up(timedelta(seconds=mlcore.STEP_S)), **settings)
