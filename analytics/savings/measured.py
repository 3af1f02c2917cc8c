"""What tags say of the modelled routes."""

from typing import NamedTuple

import polars as pl

MIN_TRIPS = 20


class Measured(NamedTuple):
    trips: int
    workers: int
    ratio: float  # metres of travel for each metre of route
    speed_mps: float
    line_s: float  # all time but travel, for each line


def measure(trips: pl.DataFrame, lines: pl.DataFrame, seen: pl.DataFrame) -> Measured | None:
    """Compares the `route_m` of each `trip` with its travel, where tags saw all of its jobs."""
    jobs = lines.group_by("trip", "job").len("lines").join(seen, "job", "left")
    jobs = jobs.filter((pl.col("routed_travel_ms").fill_null(0) > 0).all().over("trip")).join(trips, "trip", "semi")
    routes = trips.join(jobs, "trip", "semi")
    count, route_m = routes["trip"].n_unique(), float(routes["route_m"].sum())
    travel_m, travel_s, all_s = (
        float(jobs[name].sum()) / 1000 for name in ("routed_travel_mm", "routed_travel_ms", "on_duty_ms")
    )
    if count < MIN_TRIPS or not (route_m and travel_m):
        return None
    line_s = max(all_s - travel_s, 0) / float(jobs["lines"].sum())
    return Measured(count, jobs["worker"].n_unique(), travel_m / route_m, travel_m / travel_s, line_s)
