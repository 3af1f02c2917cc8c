"""The stored form of fixes: Parquet of the differences between successive ms and mm values."""

import hashlib
import io
from collections.abc import Iterator

import polars as pl

from mlcore.runs import equal_runs
from warehouse.periods import HOUR_MS
from warehouse.traces.models import TraceBlock

VERSION = 1
VALUES = ["t_ms", "x_mm", "y_mm", "z_mm"]


class DamagedBlock(ValueError):
    pass


def encode(fixes: pl.DataFrame) -> Iterator[TraceBlock]:
    """One floor's fixes, in time order, as a block per hour."""
    hour, t_ms = pl.col("t_ms") // HOUR_MS, fixes["t_ms"].to_numpy()
    # A value that is missing is skipped, so that the next follows on from the last.
    before = (pl.col(name).forward_fill().shift().fill_null(0) for name in VALUES)
    deltas = fixes.select(pl.col(name) - each.over(hour) for name, each in zip(VALUES, before, strict=True))
    for first, end in zip(*equal_runs(t_ms // HOUR_MS), strict=True):
        buffer = io.BytesIO()
        deltas[first:end].write_parquet(buffer, statistics=False)
        data = buffer.getvalue()
        yield TraceBlock(
            hour=int(t_ms[first] // HOUR_MS),
            first_ms=int(t_ms[first]),
            last_ms=int(t_ms[end - 1]),
            fixes=int(end - first),
            version=VERSION,
            sha256=hashlib.sha256(data).hexdigest(),
            data=data,
        )


def decode(block: TraceBlock) -> pl.LazyFrame:
    if block.version != VERSION:
        raise DamagedBlock(f"{block} has format {block.version}, which needs a newer Footwork.")
    if hashlib.sha256(block.data).hexdigest() != block.sha256:
        raise DamagedBlock(f"{block} is damaged. Undo the import of {block.upload} and import that file again.")
    return pl.scan_parquet(bytes(block.data)).select(pl.col(VALUES).cum_sum())
