"""Odoo's stock moves and their lines, as its lists export them and as its API gives them."""

from dataclasses import replace

import polars as pl

from warehouse.readers.columns import Dialect


def _tidy(rows: pl.DataFrame) -> pl.DataFrame:
    """Odoo gives false for an empty field, and calls a move “confirmed” while it waits for its goods.

    A line that is not done is dated by when it is due.
    """
    rows = rows.with_columns(pl.col(pl.String).replace("False", None))
    due = pl.coalesce("due", pl.when(pl.col("state").str.to_lowercase() != "done").then("time"))
    return rows.with_columns(pl.col("state").replace("confirmed", "waiting"), due=due)


ODOO = Dialect(
    "Odoo",
    marks=["location_id location_dest_id"],
    keys={"job": "reference", "location": "location_id", "destination": "location_dest_id", "order": "origin"},
    tidy=_tidy,
)

# A link to another record is [id, name] or {"id", "display_name"}. Unlike an export, the API gives times in UTC.
ODOO_API = replace(
    ODOO,
    name="Odoo API",
    marks=["location_id.0", "location_id.display_name"],
    keys={
        "job": "reference picking_id.1 picking_id.display_name",
        "location": "location_id.1 location_id.display_name",
        "destination": "location_dest_id.1 location_dest_id.display_name",
        "line": "id",
        "sku": "product_id.1 product_id.display_name",
        "order": "origin",
    },
    utc=True,
)
