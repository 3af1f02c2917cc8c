"""Positions in a coordinate reference system with an EPSG code, as metres on a grid or as degrees."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

if TYPE_CHECKING:
    from pyproj import CRS

# National grids keep lengths to a few parts in ten thousand. Web Mercator stretches them by half in Europe.
MAX_SCALE_ERROR = 0.005
WGS_84 = r"(?i)(wgs|crs)[ :]?84$"


def in_metres_or_degrees(rows: pl.DataFrame) -> pl.DataFrame:
    """Converts the text in `x` and `y` as each row's `crs` says, and adds `degrees` and `unknown_crs`."""
    rows = rows.with_columns(pl.col("crs").fill_null("local"), degrees=False, unknown_crs=False)
    if (rows["crs"] == "local").all():
        return rows
    return pl.concat(_converted(some, some["crs"][0]) for some in rows.partition_by("crs")).sort("row")


def _converted(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    if name.lower() == "local":
        return rows
    system = _system_named(name)
    if system is None or not (system.is_geographic or system.is_projected):
        return rows.with_columns(unknown_crs=True)
    if system.is_geographic:
        return rows.with_columns(degrees=True)

    from pyproj import Proj

    x, y = (rows[axis].str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy() for axis in "xy")
    projection = Proj(system)
    longitude, latitude = projection(x, y, inverse=True)
    factors = projection.get_factors(longitude, latitude)
    scale_error = np.abs(np.array([factors.meridional_scale, factors.parallel_scale]) - 1).max(0)
    stretched = np.isfinite(scale_error) & (scale_error > MAX_SCALE_ERROR)
    metres_per_unit = system.axis_info[0].unit_conversion_factor
    return rows.with_columns(
        x=pl.Series(np.where(stretched, longitude, x * metres_per_unit)).cast(pl.String),
        y=pl.Series(np.where(stretched, latitude, y * metres_per_unit)).cast(pl.String),
        degrees=stretched,
    )


@lru_cache(256)
def _system_named(name: str) -> "CRS | None":
    """Only the code goes to PROJ, which would take other text for a definition or a file's name."""
    from pyproj import CRS
    from pyproj.exceptions import CRSError

    code = "4326" if re.search(WGS_84, name) else re.split(r"[:/ ]", name)[-1]
    try:
        return CRS.from_epsg(int(code)).to_2d()
    except (CRSError, ValueError):
        return None
