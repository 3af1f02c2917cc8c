"""The floors' swaps as one list, with the most rewarding first."""

import heapq
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import polars as pl

from analytics.savings.replaying import FloorTrips
from mlcore.savings.progress import Watch
from mlcore.savings.slotting import Slotting, plan_swaps

# The list ends with the last swap that adds this share of what those in its first tenth add on average.
WORTHWHILE = 0.02


def plan_floor(floor: FloorTrips, most: int, watch: Watch) -> Slotting:
    """A location that jobs name as their drop-off holds no goods to swap."""
    bins = floor.map.bins
    locked = bins["locked"] | bins["is_drop_off"]
    classes = bins["class"].str.to_lowercase().rank("dense")
    return plan_swaps(
        floor.layout,
        floor.trips,
        most,
        classes=classes.to_numpy(),
        locked=locked.to_numpy(),
        habit=floor.habit,
        held_from_s=floor.since_s,
        watch=watch,
    )


def listed_swaps(floors: Sequence[FloorTrips], plans: Sequence[Slotting], most: int) -> list[dict]:
    """Each has the `share` of the site's travel that the swaps up to it save, with its range."""
    total_m = sum(floor.yearly_m for floor in floors) or 1
    by_floor = (_swaps(floor, plan, floor.yearly_m / total_m) for floor, plan in zip(floors, plans, strict=True))
    swaps = list(islice(heapq.merge(*by_floor, key=lambda swap: -swap["share"]), most))
    gains = np.array([swap["share"] for swap in swaps])
    if not (gains > 0).any():
        return []
    swaps = swaps[: np.flatnonzero(gains > WORTHWHILE * gains[: len(gains) // 10 + 1].mean())[-1] + 1]
    for name in "share", "share_low", "share_high":
        for swap, so_far in zip(swaps, np.cumsum([swap[name] for swap in swaps]).tolist(), strict=True):
            swap[name] = round(so_far, 5)
    return swaps if swaps[-1]["share"] > 0 else []


def _swaps(floor: FloorTrips, plan: Slotting, floor_share: float) -> Iterator[dict]:
    """Each with what it adds to the shares."""
    skus = pl.col("sku").filter(pl.col("sku") != "")
    goods = floor.lines.group_by(index="index_now").agg(lines=pl.len(), sku=skus.last())
    bins = floor.map.bins.join(goods, "index", "left", maintain_order="left").select(
        "location", pl.col("sku").fill_null(""), pl.col("lines").fill_null(0), x_m="x", y_m="y", floor="floor"
    )
    steps = floor_share * np.diff([plan.saving, plan.low, plan.high], prepend=0)
    for pair, (share, low, high) in zip(plan.swaps.tolist(), steps.T.tolist(), strict=True):
        busier, other = sorted((bins.row(index, named=True) for index in pair), key=lambda each: -each["lines"])
        partner = {f"with_{name}": value for name, value in other.items() if name != "floor"}
        yield busier | partner | {"floor_id": floor.map.floor.pk, "share": share, "share_low": low, "share_high": high}
