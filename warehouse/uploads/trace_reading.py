"""Reading positions with the help of what their site already knows."""

from contextlib import suppress
from functools import cache, partial
from typing import IO

import polars as pl
from django.db.models import QuerySet

from warehouse.floors.models import FloorPlan
from warehouse.jobs.locations import location_map
from warehouse.layouts.anchors import anchor_rows
from warehouse.readers.bare_frames import unit_and_height
from warehouse.readers.bare_units import SiteContext, SiteContextLoader, shows_walking_in_metres
from warehouse.readers.options import ReadOptions
from warehouse.readers.pace import Pace, each_second, sample_of
from warehouse.readers.problems import OpenChoice
from warehouse.readers.traces import TraceReader
from warehouse.sites.models import Site
from warehouse.traces import activity, blocks
from warehouse.traces.models import Tag
from warehouse.uploads.models import Upload
from warehouse.uploads.remembering import with_source

SAMPLE_FILES, SAMPLE_BLOCKS = 8, 6
IN_METRES = {axis: pl.col(f"{axis}_mm") / 1000 for axis in "xyz"}


def trace_reader(site: Site, file: IO[bytes], name: str, options: ReadOptions) -> TraceReader:
    return TraceReader(file, name, options, layouts=partial(anchor_rows, site), known_site=known_site(site))


def known_site(site: Site) -> SiteContextLoader:
    """It is looked up only if a file states no unit, and only once."""
    return cache(partial(_site_context, site))


def frame_warning(site: Site, fixes: pl.DataFrame) -> str:
    """Why live fixes do not look like metres with z as the height. Empty if they do."""
    sample = sample_of(fixes.lazy().drop_nulls("x_mm").with_columns(**IN_METRES), len(fixes))
    try:
        unit, height = unit_and_height(sample, "", ReadOptions(), known_site(site))
    except OpenChoice as question:
        return str(question)
    if height != "z":
        return f"People walk along z and not along {height}. Swap these two columns in the source's settings."
    return "" if unit == "m" else f"The positions seem to be in {unit}. Choose the source's unit."


def _site_context(site: Site) -> SiteContext:
    corners = [(anchor.x_m, anchor.y_m) for anchor in anchor_rows(site)]
    for plan in FloorPlan.objects.filter(site=site):
        corners += [(plan.left_m, plan.bottom_m), (plan.left_m + plan.width_m, plan.bottom_m + plan.depth_m)]
    for end in ("x1_m", "y1_m"), ("x2_m", "y2_m"):
        corners += site.aisles.values_list(*end)
    surveyed = pl.concat(
        [pl.DataFrame(corners, {"x": pl.Float64, "y": pl.Float64}, orient="row"), location_map(site).select("x", "y")]
    )
    visited_m = activity.recent_places(site, site.floor_ids().values(), recorded=True)
    files = site.uploads.in_force().filter(kind=Upload.Kind.TRACES, mapping__has_key="unit")
    # A vendor's format has its own unit, which says nothing about other files.
    latest = files.exclude(mapping__has_key="format").first() or files.filter(mapping__unit="m").first()
    return SiteContext(
        pl.concat([surveyed, _corners(pl.DataFrame({"x": visited_m.real, "y": visited_m.imag}))]),
        surveyed=len(surveyed) > 1,
        usual_unit=latest.mapping["unit"] if latest else "",
        proven_places_m=partial(_proven_places_m, site, files),
        trucks=frozenset(site.tags.exclude(kind=Tag.Kind.WORN).values_list("code", flat=True)),
    )


def _corners(places_m: pl.DataFrame) -> pl.DataFrame:
    """Of the rectangle that holds nearly all, so that outliers do not stretch it."""
    places_m = places_m.select(pl.col("x", "y").cast(pl.Float64))
    return pl.concat(places_m.quantile(share) for share in (0.02, 0.98)).drop_nulls()


def _proven_places_m(site: Site, files: QuerySet[Upload]) -> pl.DataFrame | None:
    """Where the latest files lie, if someone chose their unit or people walk in them."""
    latest, parts = list(files[:SAMPLE_FILES]), []
    for upload in latest:
        for block in upload.blocks.order_by("-fixes")[:SAMPLE_BLOCKS]:
            with suppress(blocks.DamagedBlock):
                parts.append(blocks.decode(block).with_columns(tag=block.tag_id, floor=block.floor_id))
    if not parts:
        return None
    fixes = pl.concat(parts).drop_nulls("x_mm").with_columns(**IN_METRES).collect()
    stated = any(with_source(site, each.options).get("unit") for each in latest)
    return _corners(fixes) if stated or shows_walking_in_metres(Pace.of(each_second(fixes))) else None
