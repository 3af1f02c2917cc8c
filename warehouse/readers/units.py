"""The unit of a file's coordinates."""

from collections.abc import Mapping

import polars as pl

from warehouse.readers.columns import Column
from warehouse.readers.options import METRES_PER_UNIT
from warehouse.readers.problems import BadFile

CHOOSE = "Choose the unit (m, cm, mm or ft), or name it in the header, as in “x (mm)”."

# In file units a second. Read as metres, anything faster than the first two is no person and no truck.
MAX_BRISK_PACE_IN_M = 15
MAX_USUAL_PACE_IN_M = 8
MAX_JITTER_IN_M = 3  # more than this on the spot is likelier a tag at rest, in centimetres
# Read as centimetres, this would be 20 km/h for a tenth of the time, which no truck does indoors.
MAX_BRISK_PACE_IN_CM = 550
MAX_SITE_WIDTH_M, MAX_CEILING_M = 1000, 60
MIN_HOPS_TO_JUDGE = 3
ROWS_TO_JUDGE = 100_000  # of a large file, in whole minutes picked from all over it


def stated_unit(columns: Mapping[str, Column], chosen: str) -> str:
    """The unit that the header or the user gives, if any."""
    axes = [column for name, column in columns.items() if name in ("x", "y", "x1", "y1", "x2", "y2")]
    named = {column.unit: column.header for column in axes if column.unit in METRES_PER_UNIT}
    if len(named) > 1:
        raise BadFile("“{}” and “{}” differ in unit. Use one for both.".format(*named.values()))
    if named and chosen and chosen not in named:
        raise BadFile(f"The header says “{next(iter(named.values()))}”, but the unit chosen is {chosen}. Drop one.")
    return next(iter(named), chosen)


def layout_unit(columns: Mapping[str, Column], chosen: str, width: float, height: float = 0) -> str:
    """Of things that stand on a floor and span that much: as stated, else metres if they fit."""
    if unit := stated_unit(columns, chosen):
        return unit
    if width > MAX_SITE_WIDTH_M or height > MAX_CEILING_M:
        size = f"{width:,.0f} m apart" if width > MAX_SITE_WIDTH_M else f"{height:,.0f} m high"
        raise BadFile(f"Read as metres, the places are {size}. {CHOOSE}")
    return "m"


def check_size(fixes: pl.DataFrame, unit: str, decimal: str) -> None:
    """Metres taken for a smaller unit, and thousands taken for decimals, both shrink a hall to a desk."""
    values = pl.concat([fixes["x"], fixes["y"]]).to_numpy()
    if (
        unit in ("mm", "cm")
        and not decimal
        and len(fixes) > 20
        and abs(values).max() * METRES_PER_UNIT[unit] < 1
        and (values % 1 > 0).mean() > 0.5
    ):
        raise BadFile(
            f"Read as {unit}, every position lies within a metre of 0, 0. Choose another unit, or the decimal mark: "
            "comma if 40.116 means forty thousand, and point if the positions are right."
        )


def unit_from_pace(fixes: pl.DataFrame) -> str:
    """The one unit in which the tags move at a possible speed. Metres, where they fit, are the format's own."""
    track = ("tag", "floor")
    if (one_in := len(fixes) // ROWS_TO_JUDGE) > 1:
        fixes = fixes.filter((pl.col("tag").hash() ^ (pl.col("t_ms") // 60_000).hash()) % one_in == 0)
    each_second = (
        fixes.filter((pl.col("x") != 0) | (pl.col("y") != 0))
        .group_by(*track, second=pl.col("t_ms") // 1000)
        .agg(pl.col("t_ms", "x", "y").get(pl.col("t_ms").arg_min()))
        .sort(*track, "second")
    )

    def pace(x: pl.Expr, y: pl.Expr, share: float) -> float:
        speed = (x.diff() ** 2 + y.diff() ** 2).sqrt() / (pl.col("t_ms").diff() / 1000).clip(1)
        speeds = each_second.select(speed.over(track)).to_series()
        speeds = speeds.filter(speeds > 0)
        return (speeds.quantile(share) or 0.0) if len(speeds) >= MIN_HOPS_TO_JUDGE else 0.0

    usual = pace(pl.col("x"), pl.col("y"), 0.5)
    # The running median keeps outliers from passing for speed.
    x, y = (pl.col(axis).rolling_median(5, center=True, min_samples=1) for axis in "xy")
    brisk = pace(x, y, 0.9)
    jitters_by_metres = usual > MAX_JITTER_IN_M and pace(x, y, 0.5) < usual / 2
    if usual <= MAX_USUAL_PACE_IN_M and brisk <= MAX_BRISK_PACE_IN_M and not jitters_by_metres:
        return "m"
    if MAX_BRISK_PACE_IN_CM < brisk <= MAX_BRISK_PACE_IN_M * 1000:
        return "mm"
    raise BadFile(
        f"Read as metres, the tags move at {max(usual, brisk):,.0f} m/s, and the file does not settle "
        f"another unit. {CHOOSE} If the file mixes several tags, give it a tag column."
    )
