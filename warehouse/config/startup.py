"""Starting Django, with a database that is ready for it."""

import atexit
import gc
import os
from importlib import import_module
from pathlib import Path

from filelock import FileLock

from warehouse.config.home import home

SETTINGS = "warehouse.config.settings"
MIGRATION_LOCK = 0x466F6F74


def collect_garbage_seldom() -> None:
    """Searching all that Django and torch have loaded, again and again and once more at exit, finds next to nothing."""
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)


def start_django() -> None:
    import django

    collect_garbage_seldom()
    # Whatever Django project the user's shell is set up for, it is not this one.
    os.environ["DJANGO_SETTINGS_MODULE"] = SETTINGS
    django.setup()
    import_module("warehouse.config.operations.checks")


def prepare_database() -> None:
    """Creates and migrates it if need be, one process at a time."""
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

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
        connection.close()
