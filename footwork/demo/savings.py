"""What the demo has for the Savings page. The server's worker replays it, so the demo opens no later."""

import polars as pl

from analytics.savings.models import Scenario
from analytics.savings.renewing import request_trips
from analytics.savings.scenarios import add_scenario
from mlcore.simulation import hall
from warehouse.sites.models import Site

CART_LINES, PICKERS = 12, 6


def with_goods(lines: pl.DataFrame) -> pl.DataFrame:
    """Each bin holds one SKU."""
    skus = {code: f"SKU-{1000 + number}" for number, code in enumerate(hall.BINS_M)}
    return lines.with_columns(sku=pl.col("location").replace_strict(skus, default=None))


def add_savings(site: Site) -> None:
    middle_m = (hall.FRONT_Y_M + hall.BACK_Y_M) / 2
    corners = [[hall.CORRIDOR_X_M, middle_m], [float(hall.AISLES_X_M[-1]), middle_m]]
    effort = {"effort_hours": 80, "cost": 6000}
    add_scenario(Scenario(site=site, floor=site.floors.get(), name="Middle cross aisle", corners=corners, **effort))
    request_trips(site, CART_LINES, PICKERS, "The demo was made")
