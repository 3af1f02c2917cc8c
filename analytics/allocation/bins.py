"""Which bins cost the most walking by where they lie."""

import io
from collections.abc import Mapping
from datetime import date

import polars as pl
from django.db.models import Count, Max

from analytics.allocation.models import BinDay, ShiftBins, ShiftWork
from analytics.reporting.jobs import BinRow
from warehouse.floors.history import end_of_date
from warehouse.jobs.locations import location_map
from warehouse.runs.lease import Lease
from warehouse.sites.access import Viewer

SCHEMA = {"key": pl.String, "stops": pl.Int64, "mm": pl.Int64}


def add_up_bins(lease: Lease) -> None:
    site = lease.run.site
    works = ShiftWork.objects.filter(site=site).values_list("shift__date").annotate(Count("id"), Max("id"))
    due = {day: f"{count} {latest}" for day, count, latest in works}
    stored = dict(BinDay.objects.filter(site=site).values_list("date", "inputs"))
    for day in (day for day in due.keys() | stored.keys() if due.get(day) != stored.get(day)):
        shifts = ShiftBins.objects.filter(shift__site=site, shift__date=day).values_list("costs", flat=True)
        stops = pl.DataFrame([(code, 1, mm) for costs in shifts for code, mm in costs], SCHEMA, orient="row")
        stops.group_by("key").sum().write_parquet(file := io.BytesIO())
        with lease.writing():
            BinDay.objects.filter(site=site, date=day).delete()
            if day in due:
                BinDay.objects.create(site=site, date=day, inputs=due[day], data=file.getvalue())


def costly_bins(viewer: Viewer, chosen: Mapping[str, date], most: int | None = None) -> list[BinRow]:
    """The site's bins that cost most walking between the chosen dates, each at its place on the last date."""
    lookups = {"from": "date__gte", "to": "date__lte"}
    days = viewer.sees(BinDay).filter(**{lookup: chosen[name] for name, lookup in lookups.items() if chosen.get(name)})
    files = [bytes(data) for data in days.values_list("data", flat=True)]
    parts = pl.scan_parquet(files) if files else pl.LazyFrame(schema=SCHEMA)
    sums = parts.group_by("key").sum().filter(pl.col("mm") > 0).collect()
    at = end_of_date(viewer.site, chosen.get("to"))
    rows = (
        sums.join(location_map(viewer.site, at), "key")
        .sort("mm", "key", descending=[True, False])
        .select(
            "location",
            "floor",
            "stops",
            x_m="x",
            y_m="y",
            distance_m=pl.col("mm") / 1000,
            m_per_stop=(pl.col("mm") / pl.col("stops") / 1000).round(1),
            share=(pl.col("mm") / pl.col("mm").sum()).round(4),
        )
    )
    return [BinRow.given(viewer.site, **row) for row in rows.slice(0, most).to_dicts()]
