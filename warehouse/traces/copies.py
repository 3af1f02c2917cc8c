"""Whether two sets of a tag's fixes are the same measurements, perhaps in different frames."""

import numpy as np
import polars as pl

ROUNDING_MM = 15
MIN_INSTANTS = 10
# Successive exports overlap a little. A correction between them is no reason to refuse all the rest.
MAX_BRIEF_OVERLAP_FIXES, MAX_BRIEF_OVERLAP_SHARE = 500, 0.25
# What a change of frame may leave unexplained of a hop. Two tags side by side differ by all of their noise.
MAX_SHARE_OF_HOP, MAX_SHARE_OF_NOISE = 0.03, 0.3


def is_repeat(one: pl.DataFrame, other: pl.DataFrame) -> bool:
    """Whether most of the shorter one's places are in the other at the same times, on whatever floor."""
    # Each place counts once, since all tags of a system send the same placeholder.
    one, other = (fixes.drop_nulls("x_mm").unique(["x_mm", "y_mm"], keep="first") for fixes in (one, other))
    return len(one.join(other, ["t_ms", "x_mm", "y_mm"], "semi")) > min(len(one), len(other)) / 2


def is_in_another_frame(one: pl.DataFrame, other: pl.DataFrame) -> bool:
    """Whether, where both have fixes, one is the other moved, turned, mirrored, scaled, or on another floor."""
    shared = _by_instant(one).join(_by_instant(other), ["t_ms", "fixes"], suffix="_other").sort("t_ms")
    moved_mm = pl.max_horizontal((pl.col(name) - pl.col(f"{name}_other")).abs() for name in ("x_mm", "y_mm"))
    changed = shared.filter((moved_mm > ROUNDING_MM) | (pl.col("floor") != pl.col("floor_other")))
    if len(changed) < max(2, min(MIN_INSTANTS, len(one), len(other))):
        return False
    if changed["fixes"].sum() < min(MAX_BRIEF_OVERLAP_FIXES, MAX_BRIEF_OVERLAP_SHARE * max(len(one), len(other))):
        return False
    hops_mm, other_hops_mm = (
        np.diff(changed.select(f"{axis}_mm{suffix}" for axis in "xyz").to_numpy(), axis=0) for suffix in ("", "_other")
    )
    return _explains(hops_mm, other_hops_mm[:, :2]) and _explains(other_hops_mm, hops_mm[:, :2])


def _by_instant(fixes: pl.DataFrame) -> pl.DataFrame:
    places = pl.col("x_mm", "y_mm", "z_mm").fill_null(0).mean()
    return fixes.drop_nulls("x_mm").group_by("t_ms").agg(places, pl.col("floor").min(), fixes=pl.len())


def _explains(hops_mm: np.ndarray, wanted_mm: np.ndarray) -> bool:
    """Whether one linear map turns these hops into those."""

    def usual_length(vectors: np.ndarray) -> float:
        return float(np.median(np.linalg.norm(vectors, axis=1))) if len(vectors) else 0.0

    linear_map = np.linalg.lstsq(hops_mm, wanted_mm)[0]
    noise_mm = usual_length(np.diff(wanted_mm, axis=0))
    allowed_mm = max(ROUNDING_MM, MAX_SHARE_OF_HOP * usual_length(wanted_mm), MAX_SHARE_OF_NOISE * noise_mm)
    return usual_length(hops_mm @ linear_map - wanted_mm) <= allowed_mm
