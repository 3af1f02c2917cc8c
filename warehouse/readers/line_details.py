"""What an export may say of a line beside its place and time. None of it is worth a question or a rejected row."""

import re
from contextlib import suppress

import polars as pl

from warehouse.readers.columns import words_of
from warehouse.readers.job_fields import ORDER
from warehouse.readers.problems import OpenChoice
from warehouse.readers.table import MAX_NAME_CHARS, Table, as_whole_numbers, tidy_names

NAMES = ("sku", "order", "client")
MAX_WEIGHT_KG = 100_000
KG_PER_UNIT = {
    **dict.fromkeys(("kg", "kgs", "kgm", "kilogram", "kilograms"), 1.0),
    **dict.fromkeys(("g", "grm", "gram", "grams"), 0.001),
    **dict.fromkeys(("lb", "lbs", "lbr", "pound", "pounds"), 0.45359237),
    **dict.fromkeys(("oz", "ounce", "ounces"), 0.028349523125),
}
UNIT_IN_CELL = r"\d ?(\p{L}+)\.?$"


def with_names(rows: pl.DataFrame, table: Table) -> pl.DataFrame:
    """Tidies the SKU, order and client, and cuts them to length. A job that is named by its order has that order."""
    if "order" not in table.columns and words_of(table.columns["job"].header).replace(" ", "") in ORDER.names:
        rows = rows.with_columns(order="job")
    rows = rows.with_columns(
        name.str.replace_all(r"\p{Cc}", "").str.head(MAX_NAME_CHARS).fill_null("") for name in tidy_names(*NAMES)
    )
    return rows.with_columns(as_whole_numbers(rows[name]) for name in NAMES)


def with_weights(rows: pl.DataFrame, table: Table) -> pl.DataFrame:
    """Adds `weight_kg`, and `odd_weight` where one is stated but unreadable.

    Its unit is the one in the cell, else in the column of units, else in the header, else kilograms.
    """
    header = words_of(table.columns["weight"].header).replace(" ", "") if "weight" in table.columns else ""
    in_header = re.search(f"(?:weight|gewicht)(?:in)?({'|'.join(KG_PER_UNIT)})$", header)
    weight = pl.col("weight")
    unit = pl.coalesce(weight.str.extract(UNIT_IN_CELL), "weight_unit", pl.lit(in_header[1] if in_header else "kg"))
    cells = rows.select(
        weight.str.replace(r" ?\p{L}+\.?$", ""),
        kg_per_unit=unit.str.to_lowercase().replace_strict(KG_PER_UNIT, default=None, return_dtype=pl.Float64),
    )
    kg = pl.lit(None, pl.Float64)
    with suppress(OpenChoice):
        numbers = table.numbers().read(cells, "weight")
        kg = pl.lit((numbers["weight"].abs() * numbers["kg_per_unit"]).round(4))
    rows = rows.with_columns(weight_kg=pl.when(kg <= MAX_WEIGHT_KG).then(kg))
    return rows.with_columns(odd_weight=weight.is_not_null() & pl.col("weight_kg").is_null())
