"""The board's floor plan, and the dots that its script moves over it."""

from collections.abc import Collection, Iterable

from analytics.reporting.board import PersonNow, Presence
from warehouse.floors.models import Floor
from warehouse.layouts.charts import floor_figure
from warehouse.layouts.maps import floor_map
from warehouse.web.charts import ACCENT, MUTED, Figure, escape_label

FADED_AFTER_S = 30
# Each has its label, colour and Plotly symbol. Later ones are drawn on top.
MARKS = {
    "located": ("On shift", ACCENT, "circle"),
    "silent": ("Silent tag, where last heard", MUTED, "x"),
    "over": ("Over a limit, or heading there", "#d55e00", "diamond"),
}


def background(floor: Floor | None) -> Figure:
    """The plan and the zones, or the aisles where there is no plan. It does not depend on who is there."""
    figure = floor_map(floor, zones=True) if floor else floor_figure(None)
    for axis in "xaxis", "yaxis":
        figure["layout"][axis]["visible"] = False
    return figure


def dots(
    people: Iterable[PersonNow], floors: Collection[str] | None, found: Collection[str]
) -> list[dict[str, object]]:
    """Those with a place on these floors, or on any. `found` are the ids of the workers that were searched for."""
    return [
        {
            "name": escape_label(person.worker_name),
            "x": person.x_m,
            "y": person.y_m,
            "mark": "silent" if person.presence == Presence.SILENT else "over" if person.limit else "located",
            "faded": person.presence == Presence.LOCATED and (person.age_s or 0) > FADED_AFTER_S,
            "found": person.worker in found,
            "walked": "" if person.distance_m is None else person.text("distance_m"),
        }
        for person in people
        if person.x_m is not None and (floors is None or person.floor in floors)
    ]
