"""A backup is a SQLite database of its own, whatever the installation runs on. So migrations open old ones."""

import os
import shutil
import sqlite3
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import islice, repeat
from pathlib import Path
from typing import Any

from django.apps import apps
from django.core.exceptions import ValidationError
from django.core.management.color import no_style
from django.db import connection, connections, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.migrations.loader import MigrationLoader
from django.db.models.functions import Length

from warehouse.accounts.models import User
from warehouse.files.space import is_disk_full
from warehouse.files.temporary import TemporaryFolder
from warehouse.jobs.models import DeletedJob, Job
from warehouse.sites.models import Site
from warehouse.workforce.models import DeletedShift, Shift

BACKUP_ALIAS = "backup"
OWN_APPS = ("warehouse.", "analytics.")
OF_REMOVED_APPS = {("ledger", "0001_initial")}  # migrations that only earlier releases have
BATCH_BYTES, BATCH_ROWS = 16 << 20, 2000
PLAIN_FIELDS = (models.IntegerField, models.FloatField, models.BooleanField, models.CharField)


def back_up(path: Path, watch: Callable[[float], None]) -> None:
    """Writes a consistent snapshot to the path, while others go on writing."""
    with TemporaryFolder(path.absolute().parent) as folder:
        (temporary := folder / "backup.sqlite3").touch(mode=0o600)
        if connection.vendor == "sqlite":
            connection.cursor().execute("VACUUM INTO %s", [str(temporary)])
        else:
            with _migrated(temporary), transaction.atomic(), transaction.atomic(BACKUP_ALIAS):
                connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                _copy("default", BACKUP_ALIAS, watch)
        with closing(sqlite3.connect(temporary, isolation_level=None)) as copy:
            copy.executescript("PRAGMA secure_delete = ON; DELETE FROM django_session; PRAGMA journal_mode = DELETE")
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.replace(path)


def restore(path: Path, watch: Callable[[float], None], *, replace: bool) -> None:
    """Replaces all data with the backup's, in one transaction."""
    if not replace and (Site.objects.exists() or User.objects.count() > 1):
        raise ValidationError("This installation has data. Add --replace to delete it all for the backup's.")
    with TemporaryFolder() as folder:
        _copy_with_log(path, copy := folder / "backup.sqlite3")
        _check(copy)
        with _migrated(copy), transaction.atomic():
            tables = [model._meta.db_table for model in _models()] + ["django_session"]
            for statement in connection.ops.sql_flush(no_style(), tables, allow_cascade=True):
                connection.cursor().execute(statement)
            _copy(BACKUP_ALIAS, "default", watch)


def _copy_with_log(path: Path, copy: Path) -> None:
    """An installation that was killed has its latest changes in a log beside the file. Opening the copy applies it."""
    shutil.copyfile(path, copy)
    for suffix in ("-wal", "-journal"):
        with suppress(FileNotFoundError):
            shutil.copyfile(f"{path.resolve()}{suffix}", f"{copy}{suffix}")


def _check(path: Path) -> None:
    try:
        with closing(sqlite3.connect(path)) as database:
            applied = set(database.execute("SELECT app, name FROM django_migrations"))
            intact = database.execute("PRAGMA quick_check").fetchall() == [("ok",)]
    except sqlite3.DatabaseError as error:
        if is_disk_full(error):
            raise
        applied, intact = set(), False
    if not intact or ("sites", "0001_initial") not in applied:
        raise ValidationError("This is no Footwork backup, or a damaged one. Nothing was changed.")
    if applied - MigrationLoader(None).disk_migrations.keys() - OF_REMOVED_APPS:
        raise ValidationError("This backup is from a newer Footwork. Upgrade first.")


@contextmanager
def _migrated(path: Path) -> Iterator[None]:
    """Migrates the file and opens it as BACKUP_ALIAS. A subprocess migrates, as data migrations know only `default`."""
    code = "from footwork import startup; startup.start_django(); startup.prepare_database()"
    settings = {"DATABASE_URL": f"sqlite:///{path.name}", "REDIS_URL": "", "FOOTWORK_HOME": str(path.parent)}
    subprocess.run([sys.executable, "-P", "-c", code], env=os.environ | settings, cwd=path.parent, check=True)
    given = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": str(path)}}
    connections.settings[BACKUP_ALIAS] = connections.configure_settings(given)["default"]
    try:
        yield
    finally:
        connections[BACKUP_ALIAS].close()
        del connections[BACKUP_ALIAS], connections.settings[BACKUP_ALIAS]


def _models() -> list[type[models.Model]]:
    own = (config for config in apps.get_app_configs() if config.name.startswith(OWN_APPS))
    all_models = (model for config in own for model in config.get_models(include_auto_created=True))
    return [model for model in all_models if model._meta.auto_created is not User]  # Django's groups are not used


def _copy(source: str, target: str, watch: Callable[[float], None]) -> None:
    """Copies every row with plain SQL, since saving a model would renew its timestamps."""
    to, all_models = connections[target], _models()
    for done, model in enumerate(all_models):
        fields = [field for field in model._meta.concrete_fields if not field.generated]
        columns = ", ".join(to.ops.quote_name(str(field.column)) for field in fields)
        table, marks = to.ops.quote_name(model._meta.db_table), ", ".join(["%s"] * len(fields))
        statement = f"INSERT INTO {table} ({columns}) VALUES ({marks})"
        rows = model._base_manager.using(source).order_by("pk").values_list(*(field.attname for field in fields))
        stream = rows.iterator(batch_size := _batch_size(rows, fields))
        while batch := list(islice(stream, batch_size)):
            stored = map(_as_stored, fields, zip(*batch, strict=True), repeat(to))
            to.cursor().executemany(statement, list(zip(*stored, strict=True)))
        watch((done + 1) / len(all_models))
    for statement in to.ops.sequence_reset_sql(no_style(), all_models):
        to.cursor().execute(statement)
    _never_reuse_ids(target, Shift, DeletedShift.objects.values_list("shift_id", flat=True))
    _never_reuse_ids(target, Job, DeletedJob.objects.values_list("job_id", flat=True))


def _batch_size(rows: models.QuerySet[Any, Any], fields: Sequence[models.Field]) -> int:
    longest = [models.Max(Length(field.name)) for field in fields if isinstance(field, models.BinaryField)]
    row_bytes = sum(
        size or 0 for size in rows.aggregate(**{f"field{number}": each for number, each in enumerate(longest)}).values()
    )
    return min(BATCH_ROWS, BATCH_BYTES // (row_bytes + 1) + 1)


def _as_stored(field: models.Field, column: Sequence[object], to: BaseDatabaseWrapper) -> Sequence[object]:
    """Most values are numbers and text, which every database takes as they are."""
    if isinstance(field.target_field if isinstance(field, models.ForeignKey) else field, PLAIN_FIELDS):
        return column
    return [field.get_db_prep_save(value, to) for value in column]


def _never_reuse_ids(alias: str, model: type[models.Model], deleted_ids: models.QuerySet[Any, int]) -> None:
    """BI tools keep shifts and jobs by their ids, also those that are gone."""
    ids = deleted_ids, model._default_manager.values_list("pk", flat=True)
    if last := max(max(each.using(alias).order_by().iterator(), default=0) for each in ids):
        cursor, table = connections[alias].cursor(), model._meta.db_table
        if connections[alias].vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last])
        else:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [table, last])
