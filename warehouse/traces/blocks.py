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
    t_ms = fixes["t_ms"].to_numpy()
    deltas = fixes.with_columns(hour=pl.col("t_ms") // HOUR_MS).select(map(_differences, VALUES))
    for first, end in zip(*equal_runs(t_ms // HOUR_MS), strict=True):
        buffer = io.BytesIO()
        deltas[first:end].write_parquet(buffer, compression_level=1, statistics=False)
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


def _differences(name: str) -> pl.Expr:
    """Each hour starts from 0. A value that is missing is skipped, so that the next follows on from the last."""
    value = pl.col(name)
    hour_before = pl.when(value.is_not_null()).then("hour").forward_fill().shift()
    return value - pl.when(hour_before == pl.col("hour")).then(value.forward_fill().shift()).otherwise(0)


def decode(block: TraceBlock) -> pl.LazyFrame:
    if block.version != VERSION:
        raise DamagedBlock(f"{block} has format {block.version}, which needs a newer Footwork.")
    if hashlib.sha256(block.data).hexdigest() != block.sha256:
        raise DamagedBlock(f"{block} is damaged. Undo the import of {block.upload} and import that file again.")
    return pl.scan_parquet(bytes(block.data)).select(pl.col(VALUES).cum_sum())
