"""A database rule that Django has only for PostgreSQL."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import DEFAULT_DB_ALIAS, models
from django.db.backends.ddl_references import Statement, Table


class NoOverlap(models.BaseConstraint):
    """No two rows with the same `per` share an instant from `start` up to `end`.

    An exclusion constraint on PostgreSQL, and a pair of triggers on SQLite.
    """

    def __init__(self, *, per: str, name: str, violation_error_message: str | None = None) -> None:
        super().__init__(name=name, violation_error_message=violation_error_message)
        self.per = per

    def constraint_sql(self, model: Any, schema_editor: Any) -> Any:
        if schema_editor.connection.vendor == "postgresql":
            schema_editor.deferred_sql.append(self.create_sql(model, schema_editor))
            return None
        column = model._meta.get_field(self.per).column
        for event in ("INSERT", 'UPDATE OF start, "end", ' + column):
            trigger = (
                f"CREATE TRIGGER {self.name}_{event[:6].lower()} AFTER {event} ON %(table)s "
                f'WHEN NEW.start < NEW."end" AND EXISTS (SELECT 1 FROM %(table)s WHERE {column} = NEW.{column} '
                'AND "end" > NEW.start AND start < NEW."end" AND start < "end" AND id != NEW.id) '
                f"BEGIN SELECT RAISE(ABORT, '{self.name}'); END"
            )
            # As a Statement it follows the table when a migration rebuilds that under another name.
            table = Table(model._meta.db_table, schema_editor.quote_name)
            schema_editor.deferred_sql.append(Statement(trigger, table=table))
        return None

    def create_sql(self, model: Any, schema_editor: Any) -> Any:
        column = model._meta.get_field(self.per).column
        # A range of one id stands for equality, which would need the btree_gist extension.
        return Statement(
            f"ALTER TABLE %(table)s ADD CONSTRAINT {self.name} EXCLUDE USING gist "
            f"(int8range({column}, {column}, '[]') WITH &&, tstzrange(start, \"end\") WITH &&)",
            table=Table(model._meta.db_table, schema_editor.quote_name),
        )

    def remove_sql(self, model: Any, schema_editor: Any) -> Any:
        return f"ALTER TABLE {schema_editor.quote_name(model._meta.db_table)} DROP CONSTRAINT {self.name}"

    def validate(self, model: Any, instance: Any, exclude: Any = None, using: str | None = DEFAULT_DB_ALIAS) -> None:
        others = model._default_manager.using(using).filter(**{self.per: getattr(instance, self.per)})
        others = others.filter(start__lt=instance.end, end__gt=instance.start)
        if others.exclude(pk=instance.pk).exclude(end=models.F("start")).exists():
            raise ValidationError(self.get_violation_error_message())

    def deconstruct(self) -> tuple[str, Any, dict[str, Any]]:
        path, args, kwargs = super().deconstruct()
        return path, args, {**kwargs, "per": self.per}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, NoOverlap) and self.deconstruct() == other.deconstruct()
