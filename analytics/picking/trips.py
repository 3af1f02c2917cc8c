"""Which jobs were picked in one trip, and in which order."""

from collections.abc import Callable, Mapping

import polars as pl

MINUTE_MS, FASTEST_WALK_MPS = 60_000, 1.8
# Jobs that seem to overlap for longer were put aside, or are of a login that several people share.
MAX_TRIP_MS, MAX_TRIP_LINES = 60 * MINUTE_MS, 300
# Lines that follow each other faster were confirmed together, and so perhaps not at their bins.
QUICKEST_PICK_MS = 2000
NOT_SEEN = pl.DataFrame(schema=dict.fromkeys(("job", "whole", "batch"), pl.Int64))


def with_trips(lines: pl.DataFrame, away_m: Mapping[str, float], seen: pl.DataFrame = NOT_SEEN) -> pl.DataFrame:
    """Adds `trip`, the id of the first of the jobs that were picked together, and sorts the lines as they were picked.

    Tags tell which those are, for the jobs in `seen`. Otherwise they are one user's jobs whose confirmations
    interleave, coincide, or leave no time to walk to the drop-off in between. `away_m` has each bin's way to that.
    """
    lines = lines.sort("ms", "job", "line")
    first, last, batch = pl.col("first"), pl.col("last"), pl.col("batch")
    jobs = _timed_jobs(lines, away_m).join(seen.filter(whole=1).select("job", "batch"), "job", "left")
    jobs = jobs.sort("user", "first", "job").with_columns(
        busy_until=pl.when(last - first <= MAX_TRIP_MS).then(last).otherwise(first).cum_max().shift().over("user"),
        run=pl.struct("user", "batch").rle_id(),
    )
    gap_ms, coincides = first - pl.col("busy_until"), (first == first.shift()) & (last == last.shift())
    by_drop_off_ms = pl.col("back_ms").shift() + pl.col("out_ms")
    by_times = (gap_ms < 0) | coincides | (gap_ms + pl.col("rounding_ms") < by_drop_off_ms)
    joins = pl.coalesce(pl.int_range(pl.len()).over("run") % batch > 0, by_times, False)
    joins &= (pl.col("user") != "") & pl.col("user").eq_missing(pl.col("user").shift())
    jobs = jobs.with_columns(group=(~joins).cum_sum())
    is_plausible = (last.max() - first.min() <= MAX_TRIP_MS) & (pl.col("lines").sum() <= MAX_TRIP_LINES)
    trip = pl.when(is_plausible.over("group")).then(pl.col("job").first().over("group")).otherwise("job")
    return lines.join(jobs.select("job", trip=trip), "job", maintain_order="left")


def _timed_jobs(lines: pl.DataFrame, away_m: Mapping[str, float]) -> pl.DataFrame:
    """A row for each job, with the least time that the way out to its first bin takes, and back from its last."""
    ms = pl.col("ms")
    lines = lines.with_columns(user=pl.when("date_only").then(pl.lit("")).otherwise("user"))  # dates tell no batch
    way_ms = pl.col("key").replace_strict(away_m, default=0, return_dtype=pl.Float64) * 1000 / FASTEST_WALK_MPS
    rounding_ms = pl.when((ms % MINUTE_MS == 0).all().over("user")).then(MINUTE_MS).otherwise(0)
    by_job = lines.with_columns(way_ms=way_ms, rounding_ms=rounding_ms).group_by("job", "user", "rounding_ms")
    jobs = by_job.agg(
        first=ms.min(), last=ms.max(), lines=pl.len(), out_ms=pl.first("way_ms"), back_ms=pl.last("way_ms")
    )
    at_bins = pl.col("last") - pl.col("first") + pl.col("rounding_ms") >= QUICKEST_PICK_MS * (pl.col("lines") - 1)
    return jobs.with_columns(back_ms=pl.when(at_bins).then("back_ms").otherwise(0))


def in_walking_order(lines: pl.DataFrame, length_m: Callable[[pl.DataFrame], float]) -> pl.DataFrame:
    """Trips that were confirmed `at_once` are walked as listed or by their codes, whichever is shorter in all."""
    lines = lines.with_columns(at_once=((pl.col("ms").n_unique() == 1) & (pl.len() > 2)).over("trip"))
    if not lines["at_once"].any():
        return lines
    return min(lines, lines.sort("ms", pl.when("at_once").then("key"), maintain_order=True), key=length_m)
