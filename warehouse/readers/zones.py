"""Zones: GeoJSON in the floor's own coordinates, or a table of corners, of rectangles or of WKT outlines."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

import polars as pl
import shapely

from warehouse.readers.columns import FLOOR, Field, coordinate
from warehouse.readers.options import METRES_PER_UNIT, ReadOptions
from warehouse.readers.problems import BadFile
from warehouse.readers.table import MAX_NAME_CHARS, Table, invalid_name, tidy_names
from warehouse.readers.units import layout_unit

BOX = ("x1", "y1", "x2", "y2")
FIELDS = (
    Field("zone", "zonename name zoneid area id label"),
    Field("kind", "type zonetype", required=False),
    Field("outline", "wkt polygon geometry", required=False),
    *(coordinate(axis, required=False) for axis in "xy"),
    Field("x1", "xmin minx left", required=False),
    Field("y1", "ymin miny bottom", required=False),
    Field("x2", "xmax maxx right", required=False),
    Field("y2", "ymax maxy top", required=False),
    FLOOR,
)
MAX_ROWS, MAX_ZONES = 200_000, 2000
MAX_JSON_BYTES = 20 << 20
KINDS = {"charger": "charg|dock(ing)? ?station|lade", "private": "priva|toilet|wc|restroom"}


@dataclass(frozen=True)
class ZoneRow:
    floor: str
    name: str
    given_kind: str  # as the file has it, which may be empty
    shape: shapely.Geometry

    @property
    def kind(self) -> str:
        """Without one, a name such as “Chargers” tells it. Only a kind makes a zone private, since that drops data."""
        if self.given_kind:
            fitting = (kind for kind, words in KINDS.items() if re.search(words, self.given_kind, re.IGNORECASE))
            return next(fitting, "area")
        is_charger = re.fullmatch(r"(tag )?charg(ers?|ing( rack| station)?)( \d+)?", self.name, re.IGNORECASE)
        return "charger" if is_charger else "area"


def read_zones(file: IO[bytes], options: ReadOptions) -> tuple[list[ZoneRow], Table | None]:
    start = file.read(200)
    file.seek(0)
    table = None
    if start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").startswith(b"{"):
        zones = list(_features(file, options))
    else:
        table = Table(file, FIELDS, options)
        zones = list(_rows(table, options))
    if not zones:
        raise table.rejections.nothing_usable() if table else BadFile("It has no polygon. Export the zones again.")
    if len(zones) > MAX_ZONES:
        raise BadFile(f"There are more than {MAX_ZONES:,} zones.")
    left, bottom, right, top = shapely.total_bounds([zone.shape for zone in zones])
    if table is None and not options.unit and max(right - left, top - bottom) < 0.1:
        raise BadFile("Its coordinates seem to be longitudes and latitudes. Give them in the metres of the floor.")
    scale = METRES_PER_UNIT[layout_unit(table.columns if table else {}, options.unit, max(right - left, top - bottom))]
    parts: dict[tuple[str, str], list[ZoneRow]] = {}
    for zone in zones:
        parts.setdefault((zone.floor, zone.name), []).append(zone)
    return [
        ZoneRow(*key, own[0].given_kind, shapely.transform(_union(own), lambda xy: xy * scale))
        for key, own in parts.items()
    ], table


def _union(parts: list[ZoneRow]) -> shapely.Geometry:
    """Joins the shapes of one name into one zone."""
    broken = (part.shape for part in parts if not part.shape.is_valid)
    return next(broken, None) or (shapely.union_all([part.shape for part in parts]) if parts[1:] else parts[0].shape)


def _rows(table: Table, options: ReadOptions) -> Iterator[ZoneRow]:
    rows = table.whole(MAX_ROWS)
    numbers = next((names for names in (BOX, ("x", "y")) if all(name in rows for name in names)), ())
    if not numbers and "outline" not in rows:
        raise BadFile(
            "Give each zone's corners as rows of x and y, a rectangle as x1, y1, x2 and y2, or an outline in WKT."
        )
    rows = rows.with_columns(pl.lit(None, pl.String).alias(name) for name in ("kind", "floor") if name not in rows)
    rows = rows.with_columns(pl.col("floor").fill_null(options.floor)).with_columns(tidy_names("zone", "floor"))
    rows = table.rejections.remove(
        rows, (pl.col("zone").is_null(), "the zone's name is missing"), invalid_name("zone"), invalid_name("floor")
    )
    if numbers:
        rows = table.numbers().read(rows, *numbers)
        unreadable = pl.any_horizontal(pl.col(numbers).is_null()).any().over("floor", "zone")
        rows = table.rejections.remove(rows, (unreadable, "a corner of this zone is not a number"))
    for (floor, name), own in rows.group_by("floor", "zone", maintain_order=True):
        try:
            if numbers == BOX:
                shapes = [shapely.box(*row) for row in own.select(BOX).iter_rows()]
            elif numbers:
                shapes = [
                    shapely.box(*own.select(numbers).to_numpy().ravel())
                    if len(own) == 2
                    else shapely.Polygon(own.select(numbers).rows())
                ]
            else:
                shapes = [shapely.from_wkt(text or "") for text in own["outline"]]
        except (shapely.errors.ShapelyError, ValueError):
            raise BadFile(
                f"The zone “{name}”, from row {own['row'][0]}, is no polygon. Give three corners or more."
            ) from None
        kinds = own["kind"].drop_nulls()
        yield from (ZoneRow(floor, name, kinds[0] if len(kinds) else "", shape) for shape in shapes)


def _features(file: IO[bytes], options: ReadOptions) -> Iterator[ZoneRow]:
    if len(data := file.read(MAX_JSON_BYTES + 1)) > MAX_JSON_BYTES:
        raise BadFile(f"It is over {MAX_JSON_BYTES >> 20} MB. Keep only the zones' outlines.")
    try:
        whole = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise BadFile(f"It is not valid JSON: {str(error)[:100]}.") from None
    features = whole.get("features", [whole])
    for number, feature in enumerate(features if isinstance(features, list) else [], 1):
        try:
            properties: dict[str, Any] = {
                key.lower(): value for key, value in (feature.get("properties") or {}).items()
            }
            shape = shapely.geometry.shape(feature["geometry"])
        except (
            shapely.errors.ShapelyError,
            AttributeError,
            IndexError,
            KeyError,
            TypeError,
            ValueError,
            OverflowError,
        ):
            raise BadFile(
                f"Feature {number} has no valid geometry. Export it as a GeoJSON FeatureCollection."
            ) from None
        if shape.geom_type in ("Polygon", "MultiPolygon") and not shape.is_empty:
            name = " ".join(str(properties.get("name") or properties.get("zone") or feature.get("id") or "").split())
            floor = str(
                next((properties[key] for key in ("floor", "level") if properties.get(key) is not None), options.floor)
            )
            if not name or not (name + floor).isprintable() or max(len(name), len(floor)) > MAX_NAME_CHARS:
                raise BadFile(f"Feature {number} needs the property “name”, of up to {MAX_NAME_CHARS} characters.")
            yield ZoneRow(floor, name, str(properties.get("kind") or properties.get("type") or ""), shape)
