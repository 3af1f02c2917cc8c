"""A site's location map through time. Codes ignore letter case, since warehouse systems do."""

import hashlib
import io
from collections.abc import Collection
from datetime import datetime
from functools import lru_cache

import polars as pl
from django.utils import timezone

from warehouse.floors.history import LayoutEdit, versions_of
from warehouse.jobs.models import LocationSheet
from warehouse.periods import to_ms
from warehouse.sites.models import Site

SCHEMA = {"location": pl.String, "floor": pl.String, "x": pl.Float64, "y": pl.Float64}
PLACE = ("key", "floor", "x", "y")
STATED = {**SCHEMA, "key": pl.String, "sheet": pl.Int64}
SPAN = ("since_ms", "until_ms")


def sheet_of(site: Site, rows: pl.DataFrame) -> LocationSheet:
    rows.select(*SCHEMA).write_parquet(file := io.BytesIO())
    return LocationSheet(site=site, data=file.getvalue(), sha256=hashlib.sha256(file.getvalue()).hexdigest())


def location_map(site: Site, at: datetime | None = None, *, without: Collection[int] = ()) -> pl.DataFrame:
    """The bins now, or at another time: SCHEMA, and the code in upper case as `key`."""
    at_ms = to_ms(at or timezone.now())
    holding = location_history(site, without=without).filter(pl.col("since_ms") <= at_ms, pl.col("until_ms") > at_ms)
    return holding.select(*SCHEMA, "key")


def location_history(site: Site, *, without: Collection[int] = ()) -> pl.DataFrame:
    """A row for each place that a bin has had: the columns of `location_map`, its `sheet`, and SPAN.

    It is as if the changes with the ids in `without` had never been made.
    """
    sheets = site.location_sheets.exclude(change__in=without).select_related("change").defer("data")
    return _history(tuple(sheet.change.statement(sheet.pk, sheet.sha256) for sheet in sheets.order_by("change_id")))


@lru_cache(4)
def _history(sheets: tuple[LayoutEdit, ...]) -> pl.DataFrame:
    """Bins that the same sheets moved in the same way share a history, so each history is worked out once."""
    by_id, stated = {sheet.id: sheet for sheet in sheets}, _stated(sheets)
    # A place goes by the first sheet that put the bin there.
    stated = stated.with_columns(place=pl.col("sheet").first().over(PLACE))
    histories = stated.group_by("key").agg(sheets="sheet", places="place").group_by("sheets", "places").agg("key")
    spans = [
        (story, version.id, to_ms(version.period.start), to_ms(version.period.end))
        for story, (ids, places) in enumerate(histories.select("sheets", "places").iter_rows())
        for version in versions_of(by_id[pk]._replace(value=place) for pk, place in zip(ids, places, strict=True))
    ]
    schema = {"story": pl.UInt32, **dict.fromkeys(("sheet", *SPAN), pl.Int64)}
    held = histories.select("key").with_row_index("story").join(pl.DataFrame(spans, schema, orient="row"), "story")
    return stated.join(held.explode("key"), ["key", "sheet"]).drop("story", "place").sort("key", "since_ms")


def _stated(sheets: tuple[LayoutEdit, ...]) -> pl.DataFrame:
    """The sheets' rows in order. Those that only repeat the file before are left out, which saves memory."""
    parts, filed, previous = [pl.DataFrame(schema=STATED)], pl.DataFrame(schema=STATED), None
    for sheet in sheets:
        dated_alike = previous is not None and sheet.from_file and sheet.validity == previous.validity
        if previous and dated_alike and sheet.value == previous.value:
            continue
        data = LocationSheet.objects.filter(pk=sheet.id).values_list("data", flat=True).first()
        if data is None:  # undone a moment ago
            continue
        rows = pl.read_parquet(bytes(data))
        rows = rows.with_columns(key=pl.col("location").str.to_uppercase(), sheet=pl.lit(sheet.id, pl.Int64))
        rows = rows.unique("key", keep="last")
        parts.append(rows.join(filed, PLACE, "anti") if dated_alike else rows)
        if sheet.from_file:
            filed = pl.concat([filed, rows]).unique("key", keep="last") if dated_alike else rows
            previous = sheet
    return pl.concat(parts)
