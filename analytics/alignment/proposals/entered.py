"""What people entered of a floor, as shapes that learnt places should lie in. Without any, the shape is empty."""

import numpy as np
import shapely

from analytics.alignment.effects.layout import learnt_changes
from warehouse.floors.models import ENDS, Floor, with_twin

BESIDE_AISLE_M = 3.0


def on_floor(floor: Floor) -> str:
    """To follow a noun in a summary."""
    return f" on floor {floor.code}" if floor.code else ""


def aisles_ground(floor: Floor) -> shapely.Geometry:
    aisles = floor.site.aisles.at().filter(floor__in=with_twin(floor)).exclude(change__in=learnt_changes(floor.site))
    lines = shapely.linestrings(np.reshape(list(aisles.values_list(*ENDS)), (-1, 2, 2)))
    return shapely.multilinestrings(lines).buffer(BESIDE_AISLE_M) if len(lines) else shapely.Polygon()
