"""Taking back a change to zones, aisles or locations, whether a file or an edit made it."""

from warehouse.floors.models import LayoutChange
from warehouse.layouts.aisles import changing_aisles
from warehouse.layouts.dating import shifts_during
from warehouse.layouts.locations import changing_locations
from warehouse.layouts.zones import changing_zones
from warehouse.workforce.changes import changing
from warehouse.workforce.consequences import note_changed

CHANGING = {
    LayoutChange.Kind.ZONES: changing_zones,
    LayoutChange.Kind.AISLES: changing_aisles,
    LayoutChange.Kind.LOCATIONS: changing_locations,
}


def undo_change(change: LayoutChange) -> None:
    """The layout is then as if the change had never been made."""
    with changing(change.site, "A change to the layout was undone"):
        with CHANGING[LayoutChange.Kind(change.kind)](change.site) as periods:
            change.delete()
        note_changed(shifts_during(change.site, change.kind, periods))
