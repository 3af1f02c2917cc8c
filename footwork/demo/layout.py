"""The demo's floor."""

import io

import polars as pl
from django.core.files import File
from PIL import Image, ImageDraw

from footwork.demo.importing import import_rows
from mlcore.simulation import hall
from warehouse.sites.models import Site

PIXELS_PER_M = 20
BOX = ["x1", "y1", "x2", "y2"]


def add_layout(site: Site) -> None:
    _draw_plan().save(plan := io.BytesIO(), "PNG")
    anchors = pl.DataFrame(hall.ANCHORS_M, ["x", "y", "z"], orient="row").with_row_index("anchor", 1)
    import_rows(site, "anchors", anchors, plan=File(plan, "plan.png"), plan_width_m=hall.WIDTH_M)
    zones = [(name, "area", *map(float, box)) for name, box in (hall.AREAS | hall.STORAGE).items()]
    zones.append(("Chargers", "charger", *map(float, hall.CHARGERS)))
    import_rows(site, "zones", pl.DataFrame(zones, ["zone", "kind", *BOX], orient="row"))
    import_rows(site, "aisles", pl.DataFrame(hall.CENTRE_LINES_M, BOX, orient="row"))
    places = [(name, at.real, at.imag) for name, at in (hall.BINS_M | hall.BENCHES_M).items()]
    import_rows(site, "locations", pl.DataFrame(places, ["location", "x", "y"], orient="row"))


def _draw_plan() -> Image.Image:
    def pixels(box: hall.Box) -> list[float]:
        left, bottom, right, top = box
        return [m * PIXELS_PER_M for m in (left, hall.DEPTH_M - top, right, hall.DEPTH_M - bottom)]

    walls = pixels((0, 0, hall.WIDTH_M, hall.DEPTH_M))
    image = Image.new("RGB", (int(walls[2]), int(walls[3])), "#fbfbfa")
    draw = ImageDraw.Draw(image)
    draw.rectangle(walls, outline="#9aa3ad", width=5)
    for rack in hall.RACKS:
        draw.rectangle(pixels(rack), fill="#dfe3e8", outline="#c3cad2")
    for area in hall.AREAS.values():
        draw.rectangle(pixels(area), fill="#f0f2f0", outline="#d3d8d3", width=2)
    return image
