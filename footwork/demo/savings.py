"""What the demo has for the Savings page. The server's worker replays it, so the demo opens no later."""

from analytics.savings.models import Scenario
from analytics.savings.renewing import request_trips
from analytics.savings.scenarios import add_scenario
from mlcore.simulation import hall
from warehouse.sites.models import Site

CART_LINES, PICKERS = 12, 6


def add_savings(site: Site) -> None:
    middle_m = (hall.FRONT_Y_M + hall.BACK_Y_M) / 2
    corners = [[hall.CORRIDOR_X_M, middle_m], [float(hall.AISLES_X_M[-1]), middle_m]]
    effort = {"effort_hours": 80, "cost": 6000}
    add_scenario(Scenario(site=site, floor=site.floors.get(), name="Middle cross aisle", corners=corners, **effort))
    request_trips(site, CART_LINES, PICKERS, "The demo was made")
