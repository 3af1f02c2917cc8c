"""Ids and names that differ only in letter case are the same.

No constraint says so: SQLite folds only ASCII, and a stored site may have both `w1` and `W1`. Each of those is still
found by its own spelling.
"""

from collections.abc import Iterable
from typing import Any, TypeVar

from django.db.models import Model, Q, QuerySet

Row = TypeVar("Row", bound=Model)


class Spellings:
    """Maps a name to its known spelling, ignoring letter case. A new name's first spelling becomes known."""

    def __init__(self, known: Iterable[str]) -> None:
        self._known = set(known)
        self._folded = {name.casefold(): name for name in sorted(self._known, reverse=True)}

    def __call__(self, name: str) -> str:
        return name if name in self._known else self._folded.setdefault(name.casefold(), name)

    @property
    def case_variants(self) -> set[str]:
        """The known names that differ from another only in letter case."""
        others = {name for name in self._known if self._folded[name.casefold()] != name}
        return others | {self._folded[name.casefold()] for name in others}


def spelled(rows: QuerySet[Row], field: str, name: str) -> QuerySet[Row]:
    """The rows with this name, or else those that have it in another letter case."""
    if (exact := rows.filter(**{field: name})).exists():
        return exact
    return rows.filter(**{field: Spellings(rows.values_list(field, flat=True))(name)})


def in_any_case(rows: QuerySet[Row], field: str, text: str) -> QuerySet[Row]:
    """As `spelled`, for tables that are too large to read every name from."""
    if (exact := rows.filter(**{field: text})).exists():
        return exact
    return rows.filter(Q(**{f"{field}__iexact": text}) | Q(**{f"{field}__in": [text.upper(), text.lower()]}))


def is_taken(row: Any, field: str, among: QuerySet[Any]) -> bool:
    """Whether the row is being given another's name. Keeping its own name is always allowed."""
    name = getattr(row, field)
    keeps_it = among.filter(pk=row.pk, **{field: name}).exists()
    return not keeps_it and spelled(among.exclude(pk=row.pk), field, name).exists()
