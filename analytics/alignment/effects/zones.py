"""Zones that were drawn around the traces move with them, or a private one would cover the wrong place."""

from collections import defaultdict
from datetime import datetime

import numpy as np
import shapely

from warehouse.floors.models import Floor, FloorPlan, LayoutChange, ZoneVersion, with_twin
from warehouse.layouts.dating import record_change
from warehouse.layouts.following import fits_unmoved
from warehouse.layouts.zones import Drawn, add_versions, changing_zones
from warehouse.traces import activity
from warehouse.traces.frames import Similarity
from warehouse.validity import Validity


def zones_of_the_traces(floor: Floor, move: Similarity) -> list[ZoneVersion]:
    """All, if together they fit the recorded places. Otherwise those drawn when there was nothing else to go by."""
    site, ids = floor.site, with_twin(floor)
    zones = list(site.zone_versions.ever().filter(zone__floor__in=ids))
    ground = shapely.union_all([shapely.geometry.shape(each.outline) for each in zones])
    if not zones or fits_unmoved(ground, activity.recent_places(site, ids, recorded=True), move):
        return zones
    files = site.layout_changes.filter(upload__isnull=False).values_list("made_at", flat=True)
    plans = (
        FloorPlan.objects.filter(floor__in=ids)
        .exclude(follows_traces=True)
        .values_list("upload__imported_at", flat=True)
    )
    first_drawing = min(filter(None, [*files, *plans]), default=None)
    return [each for each in zones if not first_drawing or each.change.made_at < first_drawing]


def move_zones(floor: Floor, zones: list[ZoneVersion], move: Similarity) -> list[int]:
    """Each keeps its dates. Returns the ids of the changes to the layout, by which it is undone."""

    def moved(xy_m: np.ndarray) -> np.ndarray:
        return move(xy_m @ [1, 1j]).round(3).view(float).reshape(-1, 2)

    by_start: dict[datetime, list[Drawn]] = defaultdict(list)
    for each in zones:
        outline = shapely.transform(shapely.geometry.shape(each.outline), moved)
        by_start[each.period.start].append(Drawn(each.zone, each.kind, shapely.geometry.mapping(outline)))
    ids = []
    with changing_zones(floor.site):
        for start, drawn in by_start.items():
            change = record_change(floor.site, LayoutChange.Kind.ZONES, "Moved with the traces", Validity(start))
            add_versions(change, drawn)
            ids.append(change.pk)
    return ids
