"""Zones as shapes, and which of them a place lies in."""

import hashlib
import json
from collections.abc import Iterable
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from django.core.exceptions import ValidationError

from warehouse.floors.models import ZoneVersion, same_floors
from warehouse.periods import ALWAYS, Period, to_ms
from warehouse.sites.models import Site

MAX_CORNERS = 2000
MAX_COORDINATE_M = 1e8


def checked_outline(shape: Any) -> dict[str, Any]:
    """A GeoJSON polygon or multipolygon in metres, from that, a shapely shape or a list of corners."""
    try:
        if isinstance(shape, dict):
            shape = shapely.geometry.shape(shape)
        elif not isinstance(shape, shapely.Geometry):
            shape = shapely.Polygon(shape)
        corners = shapely.get_coordinates(shape)
    except (shapely.errors.ShapelyError, AttributeError, IndexError, KeyError, TypeError, ValueError):
        raise ValidationError("An outline is a polygon: three or more corners, each an x and a y.") from None
    if shape.geom_type not in ("Polygon", "MultiPolygon") or not (np.abs(corners) < MAX_COORDINATE_M).all():
        raise ValidationError("An outline is a polygon whose corners are numbers in metres.")
    if len(corners) > MAX_CORNERS:
        raise ValidationError(f"An outline has at most {MAX_CORNERS:,} corners.")
    if not shape.is_valid or shape.area < 0.01:
        raise ValidationError("The outline crosses itself or has no area. Give the corners in order around it.")
    outline = shapely.geometry.mapping(shapely.transform(shapely.force_2d(shape), lambda xy: xy.round(3)))
    return json.loads(json.dumps(outline))  # with lists for tuples, so that it equals a stored one


class ZoneMap:
    """Finds the zone of a place. An edge is inside. Of overlapping zones the smaller counts, and then the newer."""

    def __init__(self, site: Site, zones: Iterable[ZoneVersion]) -> None:
        shapes = {zone: shapely.geometry.shape(zone.outline) for zone in zones}
        self.zones = sorted(shapes, key=lambda zone: (-shapes[zone].area, zone.since, zone.name))
        self._shapes = [shapes[zone] for zone in self.zones]
        shapely.prepare(self._shapes)
        self._same = same_floors(site) if shapes else {}

    def index_at(self, floor_ids: np.ndarray, at_m: np.ndarray, t_ms: np.ndarray | None = None) -> np.ndarray:
        """Each place's index into `zones`, or -1. With `t_ms`, each zone counts only while it holds."""
        found, (x, y) = np.full(len(at_m), -1), (np.ascontiguousarray(each) for each in (at_m.real, at_m.imag))
        for index, (zone, shape) in enumerate(zip(self.zones, self._shapes, strict=True)):
            left, bottom, right, top = shape.bounds
            near = np.flatnonzero((x >= left) & (x <= right) & (y >= bottom) & (y <= top))
            near = near[np.isin(floor_ids[near], self._same.get(zone.floor_id, [zone.floor_id]))]
            if t_ms is not None and zone.period != ALWAYS:
                near = near[(t_ms[near] >= to_ms(zone.period.start)) & (t_ms[near] < to_ms(zone.period.end))]
            found[near[shapely.intersects_xy(shape, x[near], y[near])]] = index
        return found

    def near_border(self, floor_ids: np.ndarray, at_m: np.ndarray, within_m: float) -> np.ndarray:
        found = np.zeros(len(at_m), bool)
        for place, index in self._borders.query(shapely.points(at_m.real, at_m.imag), "dwithin", within_m).T.tolist():
            floor_id = self.zones[index].floor_id
            found[place] |= floor_ids[place] in self._same.get(floor_id, [floor_id])
        return found

    @cached_property
    def _borders(self) -> shapely.STRtree:
        return shapely.STRtree(shapely.boundary(np.array(self._shapes, object)))


class ZoneHistory:
    """Some versions of a site's zones, read once, for work that goes through many dates."""

    def __init__(self, site: Site, versions: Iterable[ZoneVersion]) -> None:
        self._site, self._versions = site, list(versions)
        self._maps: dict[tuple[ZoneVersion, ...], ZoneMap] = {}
        self._digests = {each: _digest([each.zone_id, each.outline]) for each in self._versions}

    def at(self, instant: datetime) -> ZoneMap:
        holding = tuple(each for each in self._versions if each.period.start <= instant < each.period.end)
        if holding not in self._maps:
            self._maps[holding] = ZoneMap(self._site, holding)
        return self._maps[holding]

    def digest(self, period: Period) -> str:
        """It changes only when the zones within the period do."""
        parts = ((digest, each.period & period) for each, digest in self._digests.items())
        return _digest(sorted((digest, str(part.start), str(part.end)) for digest, part in parts if part))[:16]


def digest_of(site: Site, kind: str) -> str:
    """A digest of the shapes and periods of the zones of that kind. Empty if there are none."""
    zones = [
        [each.floor_id, each.outline, *([] if each.period == ALWAYS else [str(each.since), str(each.until)])]
        for each in site.zone_versions.ever().filter(kind=kind)
    ]
    return _digest([zones, same_floors(site)]) if zones else ""


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
