"""One true day as ordinary systems export it. Each function takes a tidy table and gives an untidy one."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from numpy.random import Generator

from mlcore.simulation.crew import PlannedShift

STARTS = ("leaving", "arrival", "assignment", "first bin", "unstated")
DROP_OFFS = ("line", "destination", "unstated")
CONFIRMATIONS = ("at the bin", "late", "in bulk")
ROSTERS = ("whole", "split at midnight", "split at breaks", "punches", "rota")
UNITS_PER_M = {"m": 1, "cm": 100, "mm": 1000, "ft": 1 / 0.3048}
AXES = ("xyz", "xzy", "zxy")
LATE_SHARE, LATE_S = 0.3, (5, 120)
TAG_HEIGHT_M, HEIGHT_NOISE_M = 1.2, 0.15
STALL_EVERY_MS, STALL_MS = 60_000, 15_000


@dataclass(frozen=True)
class JobExportStyle:
    """A job's start is stated on leaving the drop-off, on arrival there, on assignment, at its first bin, or never."""

    start: str = STARTS[0]
    drop_off: str = DROP_OFFS[0]
    confirmed: str = CONFIRMATIONS[0]
    whole_minutes: bool = False


def job_export(lines: pl.DataFrame, form: JobExportStyle, rng: Generator) -> pl.DataFrame:
    """`lines` has `job`, `worker`, `location`, `start` and `time` in seconds. Each job's last line is its drop-off."""
    trip = ("worker", "start")
    lines = lines.with_columns(
        is_pick=pl.col("time") < pl.col("time").max().over("job"),
        bench=pl.col("location").last().over("job"),
        handed_in=pl.col("time").max().over(trip),
    )
    trips = (
        lines.group_by(trip)
        .agg(arrival=pl.col("time").max(), assignment=pl.col("time").filter("is_pick").max() + 5)
        .sort(trip)
        .with_columns(pl.col("arrival", "assignment").shift().over("worker").fill_null(pl.col("start")))
    )
    lines = lines.join(trips, trip, maintain_order="left")
    delays_s = rng.integers(*LATE_S, len(lines))
    late_s = pl.Series(np.where(rng.random(len(lines)) < LATE_SHARE, delays_s, 0))
    times = {
        "at the bin": pl.col("time"),
        "late": pl.min_horizontal(pl.col("time") + late_s, "handed_in"),
        "in bulk": pl.col("handed_in"),
    }
    starts: dict[str, str | pl.Expr | None] = {
        "leaving": "start",
        "first bin": pl.col("time").min().over("job") - 5,
        "unstated": None,
    }
    lines = lines.with_columns(start=starts.get(form.start, form.start), time=times[form.confirmed])
    if form.whole_minutes:
        lines = lines.with_columns(pl.col("start", "time").cast(pl.Int64) // 60 * 60)
    if form.drop_off != "line":
        lines = lines.filter("is_pick")
    if form.drop_off == "destination":
        lines = lines.with_columns(destination="bench")
    unstated = ["start"] if form.start == "unstated" else []
    return lines.drop("is_pick", "bench", "handed_in", "arrival", "assignment", *unstated).sort(
        "time", maintain_order=True
    )


def roster_export(turns: list[PlannedShift], form: str, zone: ZoneInfo) -> pl.DataFrame:
    """In local time. A rota tells no breaks, so those are left to the site's shift pattern."""

    def local(seconds: float) -> datetime:
        return datetime.fromtimestamp(seconds, zone).replace(tzinfo=None)

    rows: list[dict] = []
    for turn in turns:
        start, end = local(turn.start_s), local(turn.end_s)
        breaks = [(local(begin_s), local(end_s)) for begin_s, end_s in turn.breaks_s]
        edges = [start, *(edge for each in breaks for edge in each), end]
        if form == "rota":
            rows.append({"worker": turn.worker, "day": f"{start:%Y-%m-%d}", "hours": f"{start:%H:%M}-{end:%H:%M}"})
        elif form == "punches":
            rows += [
                {"worker": turn.worker, "time": edge, "direction": "OUT" if index % 2 else "IN"}
                for index, edge in enumerate(edges)
            ]
        elif form == "split at breaks":
            rows += [
                {"worker": turn.worker, "start": since, "end": until} for since, until in list(pairwise(edges))[::2]
            ]
        else:
            midnight = end.replace(hour=0, minute=0, second=0)
            split = form == "split at midnight" and start < midnight < end
            parts = [(start, midnight - timedelta(minutes=1)), (midnight, end)] if split else [(start, end)]
            rows += [_roster_row(turn.worker, *part, breaks) for part in parts]
    table = pl.DataFrame(rows, infer_schema_length=None)
    return table.pivot("day", index="worker", values="hours").fill_null("OFF") if form == "rota" else table


def _roster_row(worker: str, start: datetime, end: datetime, breaks: list[tuple[datetime, datetime]]) -> dict:
    row = {"worker": worker, "start": start, "end": end}
    for number, (begin, finish) in enumerate((each for each in breaks if start <= each[0] < end), 1):
        name = "break" if number == 1 else f"break{number}"
        row |= {f"{name}_start": begin, f"{name}_end": finish}
    return row


@dataclass(frozen=True)
class TraceExportStyle:
    """`axes` says what the columns x, y and z hold. `stalls` gives times on arrival, over a link that backs up."""

    unit: str = "m"
    axes: str = AXES[0]
    stalls: bool = False


def trace_export(fixes: pl.DataFrame, form: TraceExportStyle, rng: Generator) -> pl.DataFrame:
    """`fixes` has `tag`, `time` in milliseconds, and `x` and `y` in metres. The export names no unit."""
    fixes = fixes.sort("time", maintain_order=True)
    fixes = fixes.with_columns(z=pl.Series(rng.normal(TAG_HEIGHT_M, HEIGHT_NOISE_M, len(fixes))))
    if form.stalls:
        t_ms = fixes["time"].to_numpy()
        stalled_ms = t_ms % STALL_EVERY_MS
        # The backlog takes a hundredth of the time that it waited.
        delivered_ms = t_ms - stalled_ms + STALL_MS + stalled_ms // 100
        fixes = fixes.with_columns(time=np.maximum.accumulate(np.where(stalled_ms < STALL_MS, delivered_ms, t_ms)))
    return fixes.with_columns(
        **{column: pl.col(axis) * UNITS_PER_M[form.unit] for column, axis in zip("xyz", form.axes, strict=True)}
    )
