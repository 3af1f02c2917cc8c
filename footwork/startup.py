"""Starting Django, with a database that is ready for it."""

import atexit
import gc
import os
import sqlite3
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path

from filelock import FileLock

from warehouse.files.home import home
from warehouse.files.temporary import delete_abandoned

SETTINGS = "warehouse.config.settings"
MIGRATION_LOCK = 0x466F6F74


def collect_garbage_seldom() -> None:
    """Makes garbage collection rare. Scanning all that Django and torch have loaded is slow, and frees little."""
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)


def start_django() -> None:
    import django

    collect_garbage_seldom()
    # Whatever Django project the user's shell is set up for, it is not this one.
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS
    django.setup()
    import_module("footwork.operations.checks")


def prepare_database() -> None:
    """Creates and migrates it if need be, one process at a time."""
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    delete_abandoned()
    atexit.register(close_database)
    with FileLock(home() / "migrate.lock"):
        if connection.vendor == "sqlite":
            Path(connection.settings_dict["NAME"]).touch(mode=0o600)
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        with connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                # The file shrinks again when the copy of an upload is deleted.
                cursor.execute("PRAGMA auto_vacuum = FULL")
                cursor.execute("PRAGMA journal_mode = WAL")
            else:
                cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        call_command("migrate", verbosity=0, skip_checks=True)
        if connection.vendor == "postgresql":
            # It plans badly around a new column until it has statistics, which it would gather only much later.
            connection.cursor().execute("ANALYZE")
        connection.close()


def close_database() -> None:
    """Moves SQLite's write-ahead log into its main file, so that a copy of that one file is whole.

    The last connection to close also deletes the log. Nothing here waits for another process.
    """
    from django.db import connection

    connection.close()
    path = Path(connection.settings_dict["NAME"])
    if connection.vendor == "sqlite" and path.exists():
        with suppress(sqlite3.Error), closing(sqlite3.connect(path, timeout=0)) as last:
            last.execute("PRAGMA wal_checkpoint(PASSIVE)")
