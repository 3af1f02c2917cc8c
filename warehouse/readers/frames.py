"""From a source's coordinates to the floor's."""

import cmath
import math

import polars as pl

from warehouse.readers.options import METRES_PER_UNIT, ReadOptions, origin_of
from warehouse.readers.problems import OpenChoice

EQUATOR_M, ECCENTRICITY_2 = 6_378_137.0, 6.69437999014e-3  # WGS 84
MAX_FROM_ORIGIN_DEG = 0.5


def in_floor_mm(rows: pl.DataFrame, unit: str, options: ReadOptions) -> pl.DataFrame:
    """`x`, `y` and `z` become whole millimetres. Rows with `degrees` become metres east and north of the origin."""
    x, y, z = (pl.col(axis) * METRES_PER_UNIT[unit] for axis in "xyz")
    if rows["degrees"].any():
        east, north = _projected(rows.filter("degrees"), options)
        x, y = pl.when("degrees").then(east).otherwise(x), pl.when("degrees").then(north).otherwise(y)
    x, y = -x if options.flip == "x" else x, -y if options.flip == "y" else y
    if options.rotation_deg:
        turn = cmath.exp(1j * math.radians(options.rotation_deg))
        x, y = x * turn.real - y * turn.imag, x * turn.imag + y * turn.real
    metres = {"x_mm": x + options.offset_x_m, "y_mm": y + options.offset_y_m, "z_mm": z}
    return rows.with_columns(**{name: (value * 1000).round().cast(pl.Int64) for name, value in metres.items()})


def _projected(rows: pl.DataFrame, options: ReadOptions) -> tuple[pl.Expr, pl.Expr]:
    """Metres east and north, on the plane that touches the Earth at the origin."""
    middle = rows.select(pl.col("x", "y").median()).row(0)
    where = f"{middle[0]:.5f},{middle[1]:.5f}"
    if not options.origin:
        raise OpenChoice(
            f"The positions are longitudes and latitudes. Give the origin of the floor, such as {where}.",
            option="origin",
        )
    longitude, latitude = origin_of(options.origin)
    if max(abs(middle[0] - longitude), abs(middle[1] - latitude)) > MAX_FROM_ORIGIN_DEG:
        raise OpenChoice(
            f"The positions lie around {where}, far from the origin. Give its longitude first.", option="origin"
        )
    sine, own = math.sin(math.radians(latitude)), pl.col("y").radians()
    across_m = EQUATOR_M / math.sqrt(1 - ECCENTRICITY_2 * sine**2)
    along_m = across_m * (1 - ECCENTRICITY_2) / (1 - ECCENTRICITY_2 * sine**2)
    east = (pl.col("x") - longitude).radians() * own.cos() * across_m
    north = (own - math.radians(latitude)) * along_m + east**2 * math.tan(math.radians(latitude)) / (2 * across_m)
    return east, north
