"""Writing many rows at once, where Django's own ways build an expression for each value."""

from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model, QuerySet, Value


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
