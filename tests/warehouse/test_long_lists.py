import sqlite3
from datetime import date, timedelta

import pytest
from django.db import connection

from analytics.undoing.uploads import undo
from footwork.bench.limits import roster
from warehouse.workforce.models import RosterEntry, Shift

MANY = 260_000  # more variables than any build of SQLite allows


@pytest.fixture
def few_variables(db, monkeypatch):
    """Lowers SQLite's limit, and the backend's sizes with it, so that a small file meets it."""
    if connection.vendor != "sqlite":
        pytest.skip("Only SQLite has the limit.")
    monkeypatch.setattr("warehouse.config.sqlite3.base.MAX_LISTED", 20)
    monkeypatch.setattr("warehouse.config.sqlite3.base.BATCH_VARIABLES", 100)
    connection.ensure_connection()
    before = connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 200)
    yield
    connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, before)


def test_query_takes_a_list_of_any_length(depot):
    depot.roster("Zoë,2026-03-02 06:00,2026-03-02 14:00,T1,,", "7,2026-03-03 06:00,2026-03-03 14:00,T2,,")
    first, second = depot.site.shifts.all()
    ids = [None, first.pk, *range(second.pk + 1, second.pk + MANY)]

    assert list(Shift.objects.filter(pk__in=ids)) == [first]
    assert list(Shift.objects.exclude(pk__in=ids)) == [second]
    assert list(Shift.objects.filter(worker__code__in=["Zoë", '"%s', *map(str, range(10, 5000))])) == [first]
    assert list(Shift.objects.filter(worker__code__in=range(5000))) == [second]
    assert list(Shift.objects.filter(date__in=[date(2026, 3, 3) + timedelta(n) for n in range(5000)])) == [second]


def test_roster_with_more_rows_than_a_query_has_variables_is_imported_moved_and_undone(depot, few_variables):
    first, moved = (depot.add("roster", roster(3, 100, 1.7e9 + by_s).write_csv()) for by_s in (0, 900))
    assert depot.site.shifts.count() == 300
    assert depot.site.shifts.first().start.timestamp() == 1.7e9 + 900

    undo(moved)
    assert depot.site.shifts.first().start.timestamp() == 1.7e9
    undo(first)
    assert not RosterEntry.objects.exists()
    assert not Shift.objects.exists()
