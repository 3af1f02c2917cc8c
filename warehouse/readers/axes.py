"""Which of three coordinates is the height. Game engines and 3D viewers, among others, have y point up."""

import polars as pl

from warehouse.readers.options import METRES_PER_UNIT
from warehouse.readers.pace import STEADY_HOPS, quantile_of, smoothed, stretches
from warehouse.readers.problems import OpenChoice

# No lift, mast or staircase keeps up the first speed. Noise does not keep up the second.
MIN_WALKING_MPS, MIN_TRAVEL_MPS = 0.7, 0.25
MIN_TRAVEL_M = 2.0
MAX_FLAT_SHARE = 0.2  # of z's travel, for the height's
MAX_NOISE_RATIO = 2  # a measured height is far noisier than a horizontal axis
HOPS_TO_NEXT_AISLE = 2
MIN_WALKED_SHARE, MIN_TRAVELLED_SHARE = 0.03, 0.25  # of all travel, for z's
TWO_STOREYS_M, FOUR_STOREYS_M = 6.0, 15.0
MAX_TAG_HEIGHT_M, MAX_LEVEL_M = 2.5, 30.0


def flattest_axis(seconds: pl.DataFrame) -> str:
    """The axis that spreads least within a track, which alone can be the height. y goes before x in a close call."""
    spread = pl.col("x", "y", "z").quantile(0.98, "nearest") - pl.col("x", "y", "z").quantile(0.02, "nearest")
    spreads = seconds.drop_nulls("z").group_by("track").agg(spread).select(pl.col("x", "y", "z").sum())
    x, y, z = spreads.row(0)
    if z <= min(x, y):
        return "z"
    return "y" if y < z and y <= 3 * x else "x"


def with_height_in_z(rows: pl.DataFrame, height: str) -> pl.DataFrame:
    """The height becomes z, and the other two become x and y, in their order."""
    if height == "z":
        return rows
    first, second = (axis for axis in "xyz" if axis != height)
    return rows.with_columns(x=first, y=second, z=height)


def is_height(seconds: pl.DataFrame, axis: str, unit: str) -> bool:
    """Whether `axis` is the height: people walk along z, and `axis` stays at a tag's height. Asks if in doubt."""
    seconds = seconds.drop_nulls("z").with_columns(pl.col("x", "y", "z") * METRES_PER_UNIT[unit])
    noise_m = {each: quantile_of(seconds[each].diff().diff().abs().drop_nulls(), 0.5) for each in "xyz"}
    z_is_quiet = noise_m["z"] <= MAX_NOISE_RATIO * max(noise_m["x"], noise_m["y"])
    seconds, hops = smoothed(seconds), HOPS_TO_NEXT_AISLE if z_is_quiet else STEADY_HOPS
    walked_m = {each: _travel_m(seconds, each, hops, MIN_WALKING_MPS) for each in "xyz"}
    travel_m = {each: max(walked_m[each], _travel_m(seconds, each, STEADY_HOPS, MIN_TRAVEL_MPS)) for each in "xyz"}
    reach_m = {each: quantile_of(seconds[each], 0.99) - quantile_of(seconds[each], 0.01) for each in "xyz"}
    if reach_m["z"] < MIN_TRAVEL_M or travel_m[axis] > MAX_FLAT_SHARE * travel_m["z"]:
        return False

    total_m = max(sum(travel_m.values()), MIN_TRAVEL_M)
    walked_share = walked_m["z"] / total_m if walked_m["z"] >= MIN_TRAVEL_M else 0
    # More than a lift at the end of an aisle would make it.
    beyond_a_lift = (
        walked_share >= MIN_WALKED_SHARE and reach_m["z"] >= TWO_STOREYS_M and walked_m["z"] >= FOUR_STOREYS_M
    )
    like_a_tag = abs(quantile_of(seconds[axis], 0.1)) <= MAX_TAG_HEIGHT_M and reach_m[axis] <= MAX_LEVEL_M
    if like_a_tag and beyond_a_lift:
        return True
    other_m = reach_m["x" if axis == "y" else "y"]
    roams_slowly = travel_m["z"] / total_m >= MIN_TRAVELLED_SHARE or (
        z_is_quiet and MIN_TRAVEL_M <= other_m <= 3 * reach_m["z"] and reach_m[axis] < reach_m["z"] / 3
    )
    if beyond_a_lift or (like_a_tag and (walked_share >= MIN_WALKED_SHARE or roams_slowly)):
        raise height_question(axis)
    return False


def height_question(axis: str) -> OpenChoice:
    return OpenChoice(
        f"The positions spread along z and hardly along {axis}, so {axis} may be the height. "
        f"Choose the columns: read {axis} from the z column and z from the {axis} column, or else z from z.",
        option=f"columns.{axis}",
    )


def _travel_m(seconds: pl.DataFrame, axis: str, hops: int, min_mps: float) -> float:
    found = stretches(seconds, axis, hops).filter(pl.col("speed") >= min_mps)
    return float((found["speed"] * found["seconds"]).sum())
