"""Writing many rows at once, where Django's own ways are too slow."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.models import Model, QuerySet, Value

LARGE_CACHE_KIB = 256 << 10


@contextmanager
def large_cache() -> Iterator[None]:
    """Goes around a transaction of many rows. With its usual 2 MB, SQLite reads and writes each page many times."""
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.vendor != "sqlite":
        yield
        return
    (usual,) = connection.cursor().execute("PRAGMA cache_size").fetchone()
    connection.cursor().execute(f"PRAGMA cache_size = -{LARGE_CACHE_KIB}")
    try:
        yield
    finally:
        connection.cursor().execute(f"PRAGMA cache_size = {usual}")


def update_rows(rows: Sequence[Model], names: Sequence[str]) -> None:
    """Writes these fields of each row, as `bulk_update` does, but with one plain statement a row."""
    if not rows:
        return
    connection, meta = connections[DEFAULT_DB_ALIAS], rows[0]._meta
    fields: list[Any] = [*map(meta.get_field, names), meta.pk]
    *changes, key = (f"{connection.ops.quote_name(field.column)} = %s" for field in fields)
    values = [[field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields] for row in rows]
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {meta.db_table} SET {', '.join(changes)} WHERE {key}", values)


def copy_for_each(row: Model, owners: QuerySet[Any], **own: str) -> None:
    """Inserts a copy of the unsaved row for each owner. `own` maps some of its fields to those of the owner."""
    connection, fields = connections[DEFAULT_DB_ALIAS], row._meta.concrete_fields
    values = (own.get(field.name) or Value(field.pre_save(row, True), _plain(field)) for field in fields)
    select, params = owners.order_by().values_list(*values).query.sql_with_params()
    columns = ", ".join(connection.ops.quote_name(str(field.column)) for field in fields)
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {row._meta.db_table} ({columns}) {select}", params)


def _plain(field: Any) -> Any:
    return field.target_field if field.is_relation else field
