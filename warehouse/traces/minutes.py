"""A tag's fixes summed up minute by minute: small enough to read weeks of, and enough to tell where it lay."""

import zlib
from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from warehouse.periods import Period, from_ms

MINUTE_MS = 60_000
WHOLE_HOUR = (1 << 60) - 1
BLUR_MS = 3000  # noise mostly averages out over this, and work at a bench does not
# The stored form, version 1. `spread` is how far nine blurred places in ten lie from the middle. `hop` is per fix.
MINUTE = np.dtype(
    [("minute", "<i4"), ("floor", "<i4"), ("fixes", "<u2"), ("spread_cm", "<u2"), ("hop_mm", "<u2")]
    + [(name, "<i4") for name in ("x_cm", "y_cm", "last_x_cm", "last_y_cm")]
)


def minutes_of(fixes: pl.DataFrame, floor_ids: Mapping[str, int]) -> np.ndarray:
    """Summarises distinct fixes, given in time order, by minute. Each minute depends on its own fixes alone."""
    x, y, minute = pl.col("x_mm"), pl.col("y_mm"), pl.col("minute")

    def length(dx: pl.Expr, dy: pl.Expr) -> pl.Expr:
        return (dx.cast(pl.Float64) ** 2 + dy.cast(pl.Float64) ** 2).sqrt()

    rows = (
        fixes.lazy()
        .with_columns(minute=pl.col("t_ms") // MINUTE_MS)
        .with_columns(hop=pl.when(minute.diff() == 0).then(length(x.diff(), y.diff())))
        .group_by(pl.col("t_ms") // BLUR_MS, maintain_order=True)
        .agg(pl.col("minute", "floor").last(), pl.col("hop", "x_mm", "y_mm").median(), fixes=pl.len())
        .with_columns(middle_x=x.median().over(minute), middle_y=y.median().over(minute))
        .with_columns(off=length(x - pl.col("middle_x"), y - pl.col("middle_y")))
        .group_by(minute, maintain_order=True)
        .agg(
            pl.col("floor").last(),
            fixes=pl.col("fixes").sum(),
            spread_cm=pl.col("off").quantile(0.9, "lower") / 10,
            hop_mm=pl.col("hop").median(),
            x_cm=pl.col("middle_x").first() / 10,
            y_cm=pl.col("middle_y").first() / 10,
            last_x_cm=x.last() / 10,
            last_y_cm=y.last() / 10,
        )
        .with_columns(pl.col("floor").replace_strict(floor_ids, return_dtype=pl.Int64))
        .collect(engine="in-memory")
    )
    minutes = np.zeros(len(rows), MINUTE)
    for name in MINUTE.names or ():
        limits = np.iinfo(MINUTE[name])
        minutes[name] = rows[name].fill_null(0).to_numpy().round().clip(limits.min, limits.max)
    return minutes


def encode(minutes: np.ndarray) -> bytes:
    return zlib.compress(minutes.view(np.uint8).reshape(len(minutes), -1).T.tobytes(), 1)


def decode(data: bytes) -> np.ndarray:
    return np.frombuffer(zlib.decompress(data), np.uint8).reshape(MINUTE.itemsize, -1).T.copy().view(MINUTE)[:, 0]


def mask_of(minutes: np.ndarray) -> int:
    """A bit for each of these minutes of an hour."""
    return int(np.bitwise_or.reduce(np.int64(1) << (minutes.astype(np.int64) % 60)))


def _runs_of(mask: int) -> Iterator[tuple[int, int]]:
    while mask:
        first = (mask & -mask).bit_length() - 1
        rest = mask + (1 << first)  # the carry clears the lowest run of bits
        yield first, (rest & -rest).bit_length() - 1
        mask &= rest


def periods_of(hour: int, mask: int) -> Iterator[Period]:
    return (Period(*(from_ms((hour * 60 + minute) * MINUTE_MS) for minute in run)) for run in _runs_of(mask))


def in_use_ms(hour: int, heard: int, parked: int) -> Iterator[tuple[int, int]]:
    """Between the parked minutes, each stretch from the first minute that was heard to the end of the last."""
    for first, end in _runs_of(~parked & WHOLE_HOUR):
        if used := heard & ((1 << end) - (1 << first)):
            edges = (used & -used).bit_length() - 1, used.bit_length()
            yield (hour * 60 + edges[0]) * MINUTE_MS, (hour * 60 + edges[1]) * MINUTE_MS
