"""What a file of positions leaves unsaid about its coordinates: the unit, and which axis is the height."""

from contextlib import suppress

import polars as pl

from warehouse.readers.axes import flattest_axis, is_height, with_height_in_z
from warehouse.readers.bare_units import SiteContextLoader, infer_unit
from warehouse.readers.options import ReadOptions
from warehouse.readers.pace import each_second
from warehouse.readers.problems import OpenChoice


def unit_and_height(
    fixes: pl.DataFrame, unit: str, options: ReadOptions, known_site: SiteContextLoader
) -> tuple[str, str]:
    """Infers the unit, unless the file states `unit`, and the height's axis, unless the user chose the columns."""
    may_be_turned = fixes["z"].is_not_null().any() and "z" not in options.columns
    if unit and not may_be_turned:
        return unit, "z"
    seconds = each_second(fixes)

    def unit_with(height: str) -> str:
        return unit or infer_unit(with_height_in_z(seconds, height), options, known_site())

    height = flattest_axis(seconds) if may_be_turned else "z"
    if height != "z":
        likely_unit = "m"
        with suppress(OpenChoice):  # it may only be z's noise, and is asked below if it is not
            likely_unit = unit_with(height)
        if not is_height(seconds, height, likely_unit):
            height = "z"
    return unit_with(height), height
