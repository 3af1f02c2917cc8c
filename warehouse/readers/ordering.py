"""Putting fixes in time order without losing what the order of their rows tells."""

import numpy as np
import polars as pl

from mlcore.clocks import without_restarts


def in_time_order(rows: pl.DataFrame) -> pl.DataFrame:
    """Sorts one tag's rows. Those that share a time keep their order, which is all that is known of a backlog."""
    steps_ms = np.diff(rows["t_ms"].to_numpy())
    if (steps_ms >= 0).all():
        return rows
    newest_first = (steps_ms <= 0).all()
    return rows.reverse() if newest_first else rows.sort("t_ms", maintain_order=True)


def without_clock_restarts(rows: pl.DataFrame, *track: str) -> pl.DataFrame:
    """Where a track's elapsed times begin again, that part is put after the one before."""

    def continuous(own: pl.DataFrame) -> pl.DataFrame:
        t_s = without_restarts(own["t_ms"].to_numpy() / 1000, own.select("x", "y").to_numpy())
        return own.with_columns(t_ms=np.rint(t_s * 1000).astype(np.int64))

    return pl.concat(map(continuous, rows.partition_by(*track))) if len(rows) else rows
