"""How fast the tags of a file move, in the file's own unit. It tells the unit, and which axis is the height."""

from dataclasses import dataclass

import polars as pl

TRACK = ("tag", "floor")
SAMPLE_ROWS = 100_000
MIN_VALUES = 3
# A stretch is some hops of about a second each, nearly straight and at an even speed.
SHORT_HOPS, STEADY_HOPS = 3, 6
SHORT_EVENNESS, STEADY_EVENNESS = 0.33, 0.5  # the slowest hop's share of the fastest's speed
MIN_STRAIGHTNESS = 0.8
MAX_HOP_S = 30


def sample_of(fixes: pl.LazyFrame, count: int) -> pl.DataFrame:
    """Samples about SAMPLE_ROWS of `count` fixes, in whole minutes picked from all tags and times."""
    if (one_in := count // SAMPLE_ROWS) > 1:
        fixes = fixes.filter((pl.col("tag").hash() ^ (pl.col("t_ms") // 60_000).hash(1)) % one_in == 0)
    return fixes.collect(engine="streaming")


def each_second(fixes: pl.DataFrame) -> pl.DataFrame:
    """One position for each track and second, in time order. Zeros, which mean no fix, are left out."""
    return (
        fixes.filter((pl.col("x") != 0) | (pl.col("y") != 0))
        .group_by(*TRACK, second=pl.col("t_ms") // 1000)
        .agg(pl.col("t_ms", "x", "y").median(), pl.col("z").quantile(0.5, "lower"))  # never between two floors
        .sort(*TRACK, "second")
        .with_columns(track=pl.struct(TRACK).rle_id())
    )


def smoothed(seconds: pl.DataFrame) -> pl.DataFrame:
    """A running median keeps outliers from passing for speed."""
    return seconds.with_columns(pl.col("x", "y", "z").rolling_median(5, center=True, min_samples=1).over("track"))


def _length(axes: str, hops: int) -> pl.Expr:
    """The straight-line distance over the last hops, or null where the track has fewer."""
    length = pl.sum_horizontal((pl.col(axis).diff(hops) ** 2 for axis in axes), ignore_nulls=False).sqrt()
    return pl.when(pl.col("track") == pl.col("track").shift(hops)).then(length)


def _speed(axes: str, hops: int = 1) -> pl.Expr:
    return _length(axes, hops) / (pl.col("t_ms").diff(hops) / 1000).clip(hops / 2)


def stretches(seconds: pl.DataFrame, axes: str, hops: int) -> pl.DataFrame:
    """`tag`, `speed` and `seconds` of each hop that ends a stretch of even travel, which noise seldom makes."""
    evenness = STEADY_EVENNESS if hops > SHORT_HOPS else SHORT_EVENNESS
    hop_s = pl.col("t_ms").diff() / 1000
    is_stretch = (
        (_length(axes, hops) > MIN_STRAIGHTNESS * _length(axes, 1).rolling_sum(hops))
        & (_speed(axes).rolling_min(hops) > evenness * _speed(axes).rolling_max(hops))
        & (hop_s.rolling_max(hops) <= MAX_HOP_S)
    )
    rows = seconds.lazy().with_columns(speed=_speed(axes, hops), seconds=hop_s, is_stretch=is_stretch)
    return rows.filter("is_stretch").select("tag", "speed", "seconds").collect(engine="in-memory")


def quantile_of(values: pl.Series, share: float) -> float:
    """The quantile, or 0 if there are too few values."""
    return (values.quantile(share) or 0.0) if len(values) >= MIN_VALUES else 0.0


@dataclass(frozen=True)
class Pace:
    """Speeds in the file's unit a second."""

    hops: pl.Series  # from each second to the next, jitter included
    smoothed_hops: pl.Series
    short: pl.DataFrame  # as `stretches` gives them
    steady: pl.DataFrame
    positions: pl.DataFrame  # the `count` of each `tag`

    @classmethod
    def of(cls, seconds: pl.DataFrame) -> "Pace":
        hops, smoothed_hops = (
            rows.select(speed=_speed("xy")).filter(pl.col("speed") > 0)["speed"]
            for rows in (seconds, smoothed(seconds))
        )
        short, steady = (stretches(seconds, "xy", length) for length in (SHORT_HOPS, STEADY_HOPS))
        return cls(hops, smoothed_hops, short, steady, seconds["tag"].value_counts())
