"""Data that version 0.1 stored opens whole."""

from datetime import UTC, date, datetime

import polars as pl
import pytest
from django.db import IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from analytics.reporting.workload import by_group, by_shift
from mlcore.model_file import shipped_model
from tests.depot import Depot
from tests.walks import straight
from warehouse.periods import to_ms
from warehouse.sites.models import Site
from warehouse.traces import blocks
from warehouse.workforce.causes import Cause
from warehouse.workforce.models import RosterEntry, Shift

RELEASED = (
    "accounts",
    "files",
    "floors",
    "labels",
    "runs",
    "sites",
    "traces",
    "uploads",
    "workforce",
    "trained",
    "workload",
)
START, END = (datetime(2026, 3, 4, 8, minute, tzinfo=UTC) for minute in (0, 2))


def store_as_released(apps):
    def make(table, /, **values):
        return apps.get_model(table).objects.create(**values)

    site = make("sites.Site", code="old", name="Old", timezone="UTC")
    run = make("runs.Run", site=site, kind="import", state="done")
    upload = make("uploads.Upload", site=site, run=run, kind="traces", size=1, imported_at=END)
    tag, floor = make("traces.Tag", site=site, code="T1"), make("floors.Floor", site=site)
    t_s, xy_m = straight((119.5, 1, 1))
    fixes = pl.DataFrame(
        {"t_ms": to_ms(START) + t_s * 1000, "x_mm": xy_m[:, 0] * 1000, "y_mm": xy_m[:, 1] * 1000, "z_mm": None}
    )
    (block,) = blocks.encode(fixes.cast(pl.Int64))
    columns = {
        name: getattr(block, name) for name in ("hour", "first_ms", "last_ms", "fixes", "version", "sha256", "data")
    }
    make("traces.TraceBlock", site=site, upload=upload, tag=tag, floor=floor, **columns)
    data = shipped_model().read_bytes()
    make("files.Chunk", name="models/1", offset=0, size=len(data), data=data)
    model = make("trained.Artifact", version="adaptive-old", method="adaptive", provenance={}, file="models/1")
    for code, count in ("A", 240), ("B", 0):
        worker = make("workforce.Worker", site=site, code=code)
        shift = make(
            "workforce.Shift", site=site, worker=worker, start=START, end=END, date=START.date(), basis="activity"
        )
        numbers = [
            each.name
            for each in apps.get_model("workload.ShiftResult")._meta.fields
            if each.name.endswith(("_m", "_mm", "_s", "_hz"))
        ]
        figures = (
            {"distance_mm": 111_000, "long_range_mm": 111_000, "long_range_s": 120} if count else {"no_signal_s": 120}
        )
        make(
            "workload.ShiftResult",
            shift=shift,
            revision=1,
            model=model,
            fixes=count,
            coverage=count / 240,
            reliable=True,
            **dict.fromkeys(numbers, 0) | figures,
        )
    make("workforce.RosterEntry", site=site, upload=upload, worker=worker, start=START, end=END)
    make(
        "workforce.Assignment",
        site=site,
        worker=apps.get_model("workforce.Worker").objects.get(code="A"),
        tag=tag,
        start=START,
        end=END,
    )


@pytest.mark.django_db(transaction=True)
def test_database_of_the_first_release():
    executor, released = MigrationExecutor(connection), [(app, "0001_initial") for app in RELEASED]
    latest = executor.loader.graph.leaf_nodes()
    with connection.constraint_checks_disabled(), connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"DROP TABLE {table}" + " CASCADE" * (connection.vendor == "postgresql"))
    store_as_released(MigrationExecutor(connection).migrate(released).apps)
    MigrationExecutor(connection).migrate(latest)

    site = Site.objects.get()
    assert site.only_assigned_tags and RosterEntry.objects.get().stands_alone
    walked, absent = by_shift(site, site.shifts.all())
    assert (walked["distance_m"], walked["m_per_hour"], walked["stale"], absent["state"]) == (
        111,
        3330,
        False,
        "no_data",
    )
    assert [row["week"] for row in by_group(site, site.shifts.all(), "week")] == [date(2026, 3, 2)]
    with pytest.raises(IntegrityError), transaction.atomic():
        Shift.objects.create(site=site, worker_id=walked["worker_id"], start=START, end=END, date=START.date())
    depot = Depot.__new__(Depot)
    depot.site = site
    depot.traces(depot.walk("T1", "2026-03-04 12:00"))
    site.shifts.changed(Cause.FIXES)
    row = depot.report()[0]
    assert (row["id"], row["model"], round(row["distance_m"], -1)) == (walked["id"], "adaptive-old", 120)
