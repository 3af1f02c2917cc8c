"""The unit of a file's coordinates."""

from collections.abc import Mapping

import polars as pl

from warehouse.readers.columns import Column
from warehouse.readers.options import METRES_PER_UNIT
from warehouse.readers.problems import BadFile, OpenChoice

CHOOSE = f"Choose the unit ({', '.join(METRES_PER_UNIT)}), or name it in the header, as in “x (mm)”."

MAX_SITE_WIDTH_M, MAX_CEILING_M = 1000, 60


def stated_unit(columns: Mapping[str, Column], chosen: str) -> str:
    """The unit that the header or the user gives, if any."""
    axes = [column for name, column in columns.items() if name in ("x", "y", "x1", "y1", "x2", "y2")]
    named = {column.unit: column.header for column in axes if column.unit in METRES_PER_UNIT}
    if len(named) > 1:
        raise BadFile("“{}” and “{}” differ in unit. Use one for both.".format(*named.values()))
    if named and chosen and chosen not in named:
        raise BadFile(
            f"The header says “{next(iter(named.values()))}”, but the unit chosen is {chosen}. Drop one.", option="unit"
        )
    return next(iter(named), chosen)


def layout_unit(columns: Mapping[str, Column], chosen: str, width: float, height: float = 0) -> str:
    """The unit of a layout of that width and height: as stated, or else metres if that is plausible."""
    if unit := stated_unit(columns, chosen):
        return unit
    if width > MAX_SITE_WIDTH_M or height > MAX_CEILING_M:
        size = f"{width:,.0f} m apart" if width > MAX_SITE_WIDTH_M else f"{height:,.0f} m high"
        raise OpenChoice(f"Read as metres, the places are {size}. {CHOOSE}", option="unit")
    return "m"


def check_size(fixes: pl.DataFrame, unit: str, decimal: str) -> None:
    """Asks about the unit if the positions shrink a hall to a desk, as a wrong unit or decimal mark does."""
    values = pl.concat([fixes["x"], fixes["y"]]).to_numpy()
    if (
        unit in ("mm", "cm")
        and not decimal
        and len(fixes) > 20
        and abs(values).max() * METRES_PER_UNIT[unit] < 1
        and (values % 1 > 0).mean() > 0.5
    ):
        raise OpenChoice(
            f"Read as {unit}, every position lies within a metre of 0, 0. Choose another unit, or the decimal mark: "
            "comma if 40.116 means forty thousand, and point if the positions are right.",
            option="unit",
        )
