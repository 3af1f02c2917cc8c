"""Changes to a site's location map."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager

import polars as pl

from warehouse.floors.history import differences
from warehouse.floors.models import Floor, LayoutChange
from warehouse.jobs.locations import PLACE, SCHEMA, SPAN, location_history, sheet_of
from warehouse.layouts.dating import editing, layout_changed, record_change
from warehouse.periods import Period, from_ms
from warehouse.sites.models import Site
from warehouse.validity import UNDATED, Validity


@contextmanager
def changing_locations(site: Site) -> Iterator[list[Period]]:
    """After the block, the list has the periods in which the map differs."""
    before, periods = location_history(site), list[Period]()
    yield periods
    periods += _differences(before, location_history(site))
    layout_changed(site, periods)


def _differences(before: pl.DataFrame, after: pl.DataFrame) -> list[Period]:
    """Places whose periods changed in the same way are compared once."""
    was, now = (each.group_by(PLACE).agg(SPAN) for each in (before, after))
    kinds = was.join(now, PLACE, "full").drop(*PLACE, *(f"{name}_right" for name in PLACE)).unique()
    histories: tuple[list[tuple[Hashable, Period]], ...] = ([], [])
    for kind, row in enumerate(kinds.iter_rows()):
        for history, (starts, ends) in zip(histories, (row[:2], row[2:]), strict=True):
            history += [(kind, Period(*map(from_ms, span))) for span in zip(starts or (), ends or (), strict=True)]
    return differences(*histories)


def place_location(
    site: Site, code: str, floor: str, x_m: float, y_m: float, validity: Validity = UNDATED
) -> list[Period]:
    """Adds or moves one bin. Returns the periods that this changes."""
    code = " ".join(code.split())
    sheet = sheet_of(site, pl.DataFrame([(code, floor, x_m, y_m)], SCHEMA, orient="row"))
    with editing(site, changing_locations, LayoutChange.Kind.LOCATIONS, validity) as periods:
        Floor.objects.get_or_create(site=site, code=floor)
        summary = f"The location {code} was placed at {x_m:g}, {y_m:g}"
        sheet.change = record_change(site, LayoutChange.Kind.LOCATIONS, summary, validity)
        sheet.save()
    return periods
