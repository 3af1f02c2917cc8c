"""Django's SQLite backend, made to take lists of any length. A statement may have only 32,766 variables."""

import json
from collections.abc import Sequence, Sized
from typing import Any

from django.db.backends.sqlite3 import base, operations
from django.db.models.lookups import In

MAX_LISTED = 2000  # values of an IN list, each as a variable
BATCH_VARIABLES = 10_000


class DatabaseOperations(operations.DatabaseOperations):
    def bulk_batch_size(self, fields: Any, objs: Sized) -> int:
        """A deletion joins all its batches in one statement for SET_NULL, so each must count as a long list."""
        return BATCH_VARIABLES // len(fields) if fields else len(objs)


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = DatabaseOperations


def _in_as_sqlite(lookup: In, compiler: Any, connection: DatabaseWrapper) -> tuple[str, Sequence[Any]]:
    """A long list of whole numbers, texts or dates is sent as one JSON array."""
    if lookup.rhs_is_direct_value() and isinstance(lookup.rhs, Sized) and len(lookup.rhs) > MAX_LISTED:
        marks, values = lookup.process_rhs(compiler, connection)
        if marks == f"({', '.join(['%s'] * len(values))})" and all(isinstance(each, int | str) for each in values):
            column, params = lookup.process_lhs(compiler, connection)
            return f"{column} IN (SELECT value FROM json_each(%s))", [*params, json.dumps(values)]
    return lookup.as_sql(compiler, connection)


In.as_sqlite = _in_as_sqlite  # type: ignore[attr-defined]
