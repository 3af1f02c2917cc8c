"""A key for tables that reports join to every shift."""

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import OneToOneField


class RowidOneToOneField(OneToOneField):
    """As a primary key, SQLite stores the rows by it, so that a join takes one search instead of two.

    SQLite does that only if the column's type is spelt "integer", which has 64 bits there.
    """

    def db_type(self, connection: BaseDatabaseWrapper) -> str | None:
        return "integer" if connection.vendor == "sqlite" else super().db_type(connection)
