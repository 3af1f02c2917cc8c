"""Filling an empty installation with a site."""

import time
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import polars as pl
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.models import F, Max, Sum, Value
from django.db.models.functions import Length

from analytics.allocation.models import BinDay, JobShare, JobSubtotal, ShiftBins, ShiftBreakdown, ShiftWork
from analytics.floor.models import FloorDay
from analytics.workload.models import ShiftResult, ShiftSeries, ShiftTrack
from footwork.bench.data import DAYS, LAST_DAY, SimulatedDay
from footwork.demo.importing import import_rows
from footwork.demo.layout import add_layout
from mlcore.savings.progress import unwatched
from mlcore.simulation.crew import open_lines
from warehouse.runs.execution import analyse_now
from warehouse.runs.models import Run
from warehouse.sites.models import Site
from warehouse.traces.models import TagHour, TraceBlock
from warehouse.workforce.models import Assignment, RosterEntry, Shift

WORKERS_A_FILE = 50


def add_night(workers: int, kept_in: str) -> int:
    """All of its inputs, not yet analysed. Returns the number of fixes."""
    site = Site.objects.create(code="bench", name="Benchmark", timezone="UTC", simulated=True, max_shift_km=13)
    day_data = SimulatedDay(Path(kept_in))
    add_layout(site)
    analyse_now(site, "The layout changed", unwatched)
    import_rows(site, "roster", day_data.roster(workers))
    import_rows(site, "jobs", day_data.job_lines(workers))
    import_rows(site, "jobs", pl.DataFrame(open_lines(2 * workers)))
    for first in range(0, workers, WORKERS_A_FILE):
        import_rows(site, "traces", day_data.fixes(range(first, min(workers, first + WORKERS_A_FILE))))
    return TraceBlock.objects.aggregate(all=Sum("fixes"))["all"]


def add_running_shift(workers: int) -> None:
    import_rows(Site.objects.get(code="bench"), "roster", SimulatedDay.roster(workers, time.time() // 60 * 60))


def seconds_for_findings() -> float:
    runs = Run.objects.filter(kind=Run.Kind.ALIGNMENT)
    return runs.aggregate(all=Sum(F("finished_at") - F("started_at"), default=timedelta()))["all"].total_seconds()


def forget_results() -> None:
    of_shifts = ShiftResult, ShiftSeries, ShiftTrack, ShiftWork, ShiftBins, JobSubtotal, JobShare, ShiftBreakdown
    for table in *of_shifts, FloorDay, BinDay:
        table._default_manager.all().delete()
    Shift.objects.update(measured_revision=None)


def add_year() -> None:
    """The night's sums again for each earlier day, as a site has them whose positions and timelines have expired."""
    _copy_to_earlier_days()
    _add_earliest_job()
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")  # as autovacuum would


def _add_earliest_job() -> None:
    """Pages compare shifts at equal work only as far back as the site has jobs."""
    first = Shift.objects.earliest("start")
    first.site.jobs.create(code="earliest", start=first.start, end=first.start, line_count=0, stored_lines=[])


@transaction.atomic
def _copy_to_earlier_days() -> None:
    ids_a_day = Shift.objects.aggregate(last=Max("id"))["last"]
    tables: list[Any] = [Shift, ShiftResult, ShiftWork, ShiftBreakdown, JobSubtotal]
    tables += [RosterEntry, Assignment, BinDay, TagHour]
    for rows in *(table.objects.all() for table in tables), FloorDay.objects.filter(worker=None):
        sample, own = rows.first(), rows.filter(pk__lte=rows.aggregate(last=Max("pk"))["last"]).order_by()
        fields = [each for each in rows.model._meta.concrete_fields if each.name != "id" or rows.model is Shift]
        columns = ", ".join(connection.ops.quote_name(str(each.column)) for each in fields)
        for number in range(1, DAYS):
            moved = (_moved(each, sample, timedelta(days=number - DAYS), number * ids_a_day) for each in fields)
            select, values = own.values_list(*moved).query.sql_with_params()
            connection.cursor().execute(f"INSERT INTO {rows.model._meta.db_table} ({columns}) {select}", values)
    for statement in connection.ops.sequence_reset_sql(no_style(), [Shift]):  # the copies were given their ids
        connection.cursor().execute(statement)


def _moved(field: Any, sample: Any, by: timedelta, ids: int) -> Any:
    """All rows of a table have the same dates."""
    if field.attname in ("id", "shift_id"):
        return F(field.attname) + ids
    day, value = LAST_DAY + by, getattr(sample, field.attname)
    if field.name in ("hour", "first_ms", "last_ms"):
        return F(field.name) + by // (timedelta(hours=1) if field.name == "hour" else timedelta(milliseconds=1))
    fixed = {"minutes": None, "week": day - timedelta(days=day.weekday()), "frozen": True, "roster_entry": None}
    if field.name in fixed or isinstance(value, date):
        moved = fixed[field.name] if field.name in fixed else value + by
        return Value(moved, getattr(field, "target_field", field))
    return field.attname


def stored_bytes_a_fix(code: str) -> float:
    blocks = TraceBlock.objects.filter(site__code=code).aggregate(size=Sum(Length("data")), fixes=Sum("fixes"))
    return (
        blocks["size"] + TagHour.objects.filter(site__code=code).aggregate(size=Sum(Length("minutes")))["size"]
    ) / blocks["fixes"]
