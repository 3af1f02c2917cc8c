"""The unit of positions that name none: from the tags' pace, then from what the site knows, else a question."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from warehouse.readers.frames import in_floor_mm
from warehouse.readers.options import METRES_PER_UNIT, ReadOptions
from warehouse.readers.pace import Pace, quantile_of
from warehouse.readers.problems import OpenChoice
from warehouse.readers.units import CHOOSE

WALKING_MPS = (0.6, 2.0)
# In feet this is 0.25 to 0.5 m/s, which a walker seldom keeps up.
PLAIN_WALKING_MPS = (0.85, 1.7)
MIN_PLAIN_WALKING_S, MIN_PLAIN_WALKING_SHARE = 3, 0.08
WALK_STRETCHES = 3  # in a row, which is more than work at a shelf makes
LONG_WALK_STRETCHES, MIN_LONG_WALKS_SHARE = 15, 0.02  # a driver may seldom get off
MIN_STEADY_SHARE = 0.01
# Faster than this is running or riding in metres, and walking in feet.
FAST_MPS, MIN_FAST_SHARE = 2.3, 0.25
MIN_EVEN_SHARE = 0.15  # of fast hops; fewer are noise
MAX_SPRINTS_S, MAX_SPRINTS_STEADY_SHARE = 30, 0.55
MAX_TRUCK_MPS = 6.0
# Read as metres, anything faster than the first two is no person and no truck.
MAX_BRISK_PACE_IN_M = 15
MAX_USUAL_PACE_IN_M = 8
MAX_JITTER_IN_M = 3  # more than this on the spot is likelier a tag at rest, in centimetres
# Read as centimetres, this would be 20 km/h for a tenth of the time, which no truck does indoors.
MAX_BRISK_PACE_IN_CM = 550
MARGIN_M, MARGIN_SHARE, MIN_INSIDE_SHARE = 1.5, 0.1, 0.9
MIN_SPANNED_SHARE = 0.4
LARGEST_FIRST = sorted(METRES_PER_UNIT, key=lambda unit: -METRES_PER_UNIT[unit])
# A walk in inches could be a trolley in centimetres, so rare units are asked about.
COMMON_UNITS = ("ft", "cm")


@dataclass(frozen=True)
class SiteContext:
    """What is known about the site that a file is from, which helps to infer its unit."""

    places_m: pl.DataFrame | None = None  # `x` and `y` of anchors, plans, aisles, bins and earlier fixes
    surveyed: bool = False  # the places are more than earlier fixes, so they show how far the site reaches
    usual_unit: str = ""  # of the site's latest trace file
    # `x` and `y` of earlier fixes, if those are in metres beyond doubt. It is slow, and seldom needed.
    proven_places_m: Callable[[], pl.DataFrame | None] = lambda: None
    trucks: frozenset[str] = frozenset()  # tags

    def spanned_share(self, fixes: pl.DataFrame, unit: str, options: ReadOptions) -> float | None:
        """The share of the site that the fixes span each way in this unit, or None if they lie outside it."""
        if self.places_m is None or self.places_m.is_empty() or fixes.is_empty():
            return None
        placed = in_floor_mm(fixes.with_columns(z=0.0, degrees=False), unit, options)
        low_m, high_m = self.places_m.to_numpy().min(axis=0), self.places_m.to_numpy().max(axis=0)
        margin_m = MARGIN_M + MARGIN_SHARE * (high_m - low_m).max()
        at_m = placed.select("x_mm", "y_mm").to_numpy() / 1000
        inside = ((at_m >= low_m - margin_m) & (at_m <= high_m + margin_m)).all(axis=1)
        if inside.mean() < MIN_INSIDE_SHARE:
            return None
        return float((np.ptp(at_m[inside], axis=0) / np.maximum(high_m - low_m, MARGIN_M)).min())


SiteContextLoader = Callable[[], SiteContext]


def infer_unit(seconds: pl.DataFrame, options: ReadOptions, site: SiteContext) -> str:
    """Infers the unit of fixes from `each_second`. It is metres unless speeds or the site say otherwise."""
    pace = Pace.of(seconds)
    travel = quantile_of(pace.short["speed"], 0.5)
    fits = {
        unit: spanned_share
        for unit in LARGEST_FIRST
        if (spanned_share := site.spanned_share(seconds, unit, options)) is not None
    }
    # A smaller unit always fits too, since it shrinks everything into a corner.
    largest = next((unit for unit in fits if travel * METRES_PER_UNIT[unit] <= MAX_TRUCK_MPS), "")
    possible_in_metres = _possible_in_metres(pace)
    only_trucks = site.trucks.issuperset(seconds["tag"].unique())

    if possible_in_metres and (only_trucks or not _walks_in_a_smaller_unit(pace)):
        if largest in ("m", "") or site.usual_unit == "m":
            return "m"
        # A slow trolley in feet has a walker's pace in metres. Only the site can tell them apart.
        only_jitters = pace.steady.is_empty() and quantile_of(pace.hops, 0.5) > WALKING_MPS[0]
        suits_layout = _is_walking(travel, largest) or fits[largest] >= MIN_SPANNED_SHARE or only_jitters
        if (site.surveyed and suits_layout) or site.usual_unit == largest:
            raise OpenChoice(
                f"Read as metres, the positions lie outside the site. Read as {largest}, they fit. {CHOOSE}",
                option="unit",
            )
        return "m"

    if MAX_BRISK_PACE_IN_CM < quantile_of(pace.smoothed_hops, 0.9) <= MAX_BRISK_PACE_IN_M * 1000:
        return "mm"
    if site.usual_unit == "m":
        if possible_in_metres and _lies_among_metres(seconds, options, site):
            return "m"
    elif site.surveyed and largest in COMMON_UNITS and _is_walking(travel, largest):
        return largest
    elif site.usual_unit and largest != "m" and _is_walking(travel, site.usual_unit):
        return site.usual_unit
    raise OpenChoice(_question(pace), option="unit")


def _is_walking(speed: float, unit: str) -> bool:
    return WALKING_MPS[0] <= speed * METRES_PER_UNIT[unit] <= WALKING_MPS[1]


def _lies_among_metres(seconds: pl.DataFrame, options: ReadOptions, site: SiteContext) -> bool:
    """A layout alone proves nothing, since it may have been in feet itself."""
    if (proven_m := site.proven_places_m()) is None:
        return False
    places_m = proven_m if site.places_m is None else pl.concat([site.places_m, proven_m])
    return replace(site, places_m=places_m).spanned_share(seconds, "m", options) is not None


def shows_walking_in_metres(pace: Pace) -> bool:
    """Whether a fair part of the steady travel, or of an average tag's, has a walker's speed if it is in metres."""
    steady = pace.steady.filter(pl.col("speed") > PLAIN_WALKING_MPS[0])
    walking = (pl.col("speed") < PLAIN_WALKING_MPS[1]).cast(pl.UInt8)
    tags = steady.group_by("tag").agg(
        pl.col("seconds").sum(),
        walking_s=(pl.col("seconds") * walking.rolling_min(WALK_STRETCHES)).sum(),
        long_walks_s=(pl.col("seconds") * walking.rolling_min(LONG_WALK_STRETCHES)).sum(),
        stretches=pl.len(),
    )
    # Given hours, the drift of a parked tag makes a few stretches too.
    tags = tags.join(pace.positions, "tag").filter(
        pl.col("stretches") >= MIN_STEADY_SHARE * pl.col("count"), pl.col("seconds") >= MIN_PLAIN_WALKING_S
    )
    if tags["walking_s"].sum() < MIN_PLAIN_WALKING_S:
        return False

    def share(part: str) -> float:
        of_all, of_average_tag = pl.col(part).sum() / pl.col("seconds").sum(), (pl.col(part) / pl.col("seconds")).mean()
        return tags.select(pl.max_horizontal(of_all, of_average_tag)).item()

    return share("walking_s") >= MIN_PLAIN_WALKING_SHARE or share("long_walks_s") >= MIN_LONG_WALKS_SHARE


def _possible_in_metres(pace: Pace) -> bool:
    if shows_walking_in_metres(pace) and quantile_of(pace.steady["speed"], 0.98) <= MAX_TRUCK_MPS:
        return True  # whatever some broken tag does
    usual, brisk = quantile_of(pace.hops, 0.5), quantile_of(pace.smoothed_hops, 0.9)
    jitters_by_metres = usual > MAX_JITTER_IN_M and quantile_of(pace.smoothed_hops, 0.5) < usual / 2
    return usual <= MAX_USUAL_PACE_IN_M and brisk <= MAX_BRISK_PACE_IN_M and not jitters_by_metres


def _walks_in_a_smaller_unit(pace: Pace) -> bool:
    """Read as metres, much of the travel is too fast for walking, and hardly anyone ever walks."""
    fast = pace.short.filter(pl.col("speed") > FAST_MPS)
    fast_s = float(fast["seconds"].sum())
    moving_s = float(pace.short.filter(pl.col("speed") > WALKING_MPS[0])["seconds"].sum())
    steady_fast_s = float(pace.steady.filter(pl.col("speed") > FAST_MPS)["seconds"].sum())
    if fast_s <= MIN_FAST_SHARE * moving_s or shows_walking_in_metres(pace):
        return False
    if steady_fast_s < MAX_SPRINTS_S and len(fast) < MIN_EVEN_SHARE * len(pace.hops.filter(pace.hops > FAST_MPS)):
        return False
    # A runner speeds up and slows down again, and is soon done. A walker keeps one pace.
    sprints = fast_s <= MAX_SPRINTS_S and steady_fast_s <= MAX_SPRINTS_STEADY_SHARE * fast_s
    return not sprints or quantile_of(fast["speed"], 0.9) > MAX_TRUCK_MPS


def _question(pace: Pace) -> str:
    if _possible_in_metres(pace):
        speed = quantile_of(pace.short["speed"].filter(pace.short["speed"] > FAST_MPS), 0.5)
        return (
            f"Read as metres, the tags travel at {speed:.1f} m/s, which is too fast for walking. Read as feet, "
            f"that is {speed * METRES_PER_UNIT['ft']:.1f} m/s. {CHOOSE}"
        )
    speed = max(quantile_of(pace.hops, 0.5), quantile_of(pace.smoothed_hops, 0.9))
    return (
        f"Read as metres, the tags move at {speed:,.0f} m/s, and the file does not settle another unit. {CHOOSE} "
        "If the file mixes several tags, give each an id of its own in a tag column."
    )
