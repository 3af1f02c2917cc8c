"""How well each part of a floor is covered: as the anchors' places predict, and as recent fixes show."""

from collections.abc import Collection, Sequence
from contextlib import suppress

import numpy as np
import polars as pl

from warehouse.floors.models import Anchor
from warehouse.sites.models import Site
from warehouse.traces import blocks
from warehouse.traces.frames import Frames
from warehouse.traces.models import TagHour, TraceBlock

REACH_M = 45.0  # about what UWB manages among racks
CELLS = 1500
HOURS_READ, MIN_FIXES = 50, 15
MISSED_FIXES, MOVED_M, LONGEST_GAP_S = 2.5, 1.0, 600


def side_m(anchors_m: np.ndarray, measured: pl.DataFrame) -> float:
    at_m = np.r_[anchors_m, measured["x"].to_numpy() + 1j * measured["y"].to_numpy()]
    width_m, depth_m = (np.ptp(np.percentile(axis, [0.5, 99.5])) if len(axis) else 0 for axis in (at_m.real, at_m.imag))
    return max(0.5, float(np.ceil(2 * max(np.sqrt(width_m * depth_m / CELLS), max(width_m, depth_m) / 200))) / 2)


def predicted(anchors: Sequence[Anchor], side: float) -> pl.DataFrame:
    """By how much geometry multiplies the radios' error in each cell; null where under three anchors reach."""
    from mlcore.traces.locating import dilution

    anchors_m = np.array([complex(each.x_m, each.y_m) for each in anchors])
    x, y = (
        (np.arange(low // side - 1, min(high // side + 2, low // side + 300)) + 0.5) * side
        for low, high in ((axis.min(), axis.max()) for axis in (anchors_m.real, anchors_m.imag))
    )
    at_m = (x + 1j * y[:, None]).ravel()
    values = np.concatenate(
        [dilution(part, anchors_m, REACH_M) for part in np.array_split(at_m, len(at_m) * len(anchors) // 10**6 + 1)]
    )
    return pl.DataFrame({"x_m": at_m.real, "y_m": at_m.imag, "dilution": values.round(2)}).fill_nan(None)


def recent_fixes(site: Site, floor_ids: Collection[int]) -> pl.DataFrame:
    """Of the latest hours in which tags moved: each fix's place and jitter, and the seconds that follow it."""
    latest = set(
        TagHour.objects.filter(site=site)
        .exclude(moving=0)
        .order_by("-hour")
        .values_list("tag", "hour")[: 4 * HOURS_READ]
    )
    stored = TraceBlock.objects.published().filter(
        floor__in=floor_ids, tag__in={tag for tag, _ in latest}, hour__in={hour for _, hour in latest}
    )
    parts = [pl.DataFrame(schema=dict.fromkeys(("x", "y", "gap_s", "noise_m", "lost_s"), pl.Float64))]
    frames = Frames.of(site.pk)
    for block in stored.filter(fixes__gt=3).select_related("floor").order_by("-hour")[:HOURS_READ]:
        with suppress(blocks.DamagedBlock):
            fixes = frames.on_map(blocks.decode(block).with_columns(floor=pl.lit(block.floor.code)).collect())
            t_s, x, y = (fixes.select("t_ms", "x_mm", "y_mm").to_numpy() / 1000).T
            at_m, gap_s = (x + 1j * y)[1:-1], np.diff(t_s).clip(0, LONGEST_GAP_S)
            hops_m, usual_s, after_s = np.diff(x + 1j * y), np.median(gap_s), gap_s[1:]
            # The second difference hardly sees a walk, and has six times a fix's variance.
            bend_m = np.where(np.abs(np.diff(gap_s)) < 0.3 * after_s, np.abs(np.diff(hops_m)) / 6**0.5 / 1.177, np.nan)
            lost = (after_s > MISSED_FIXES * usual_s) & (np.abs(hops_m[1:]) > MOVED_M)
            columns = at_m.real, at_m.imag, after_s, bend_m, np.where(lost, after_s - usual_s, 0)
            parts.append(pl.DataFrame(dict(zip(parts[0].columns, columns, strict=True))))
    return pl.concat(parts).fill_nan(None).drop_nulls("x")


def measured(fixes: pl.DataFrame, side: float) -> pl.DataFrame:
    cells = fixes.group_by((((pl.col(axis) / side).floor() + 0.5) * side).alias(f"{axis}_m") for axis in "xy")
    figures = cells.agg(
        pl.col("noise_m").median().round(3),
        fixes=pl.len(),
        dropouts=(pl.col("lost_s").sum() / pl.col("gap_s").sum()).fill_nan(0).round(4),
    )
    return figures.filter(pl.col("fixes") >= MIN_FIXES).sort("x_m", "y_m")


def reception(site: Site, floor_ids: Collection[int], anchors: Sequence[Anchor]) -> tuple[pl.DataFrame, float]:
    """Cells by their middles, with `dilution`, `noise_m` and `dropouts`, and their side."""
    fixes = recent_fixes(site, floor_ids)
    side = side_m(np.array([complex(each.x_m, each.y_m) for each in anchors]), fixes)
    cells = measured(fixes, side)
    if not anchors:
        return cells.with_columns(dilution=pl.lit(None, pl.Float64)), side
    return predicted(anchors, side).join(cells, ["x_m", "y_m"], "full", coalesce=True).sort("x_m", "y_m"), side
