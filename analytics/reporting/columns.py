"""What figures read from the database, and how that adds up over a group of shifts."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import add
from typing import Any

from django.db.models import Aggregate, Case, F, Q, QuerySet, Sum, When
from django.db.models.expressions import Combinable

from warehouse.sites.models import Site
from warehouse.workforce.models import Shift

SUM = partial(Sum, default=0)


@dataclass(frozen=True, eq=False)
class Column:
    """A value of one record: a lookup, an expression, or a function that makes one from the site's settings.

    A column without any is not read, but given to its row.
    """

    source: str | Combinable | Callable[[Site], Combinable] | None = None

    def expression(self, site: Site) -> Any:
        if isinstance(self.source, str):
            return F(self.source)
        return self.source(site) if callable(self.source) else self.source


@dataclass(frozen=True, eq=False)
class Amount(Column):
    """A column that adds up over the shifts for which `where` holds. For any other single shift it is None."""

    where: Q | Callable[[Site], Q] | None = None
    aggregate: Callable[..., Aggregate] = SUM

    def expression(self, site: Site) -> Any:
        value = super().expression(site)
        return Case(When(self._condition(site), value)) if self.where else value

    def over_group(self, site: Site) -> Aggregate:
        return self.aggregate(super().expression(site), filter=self._condition(site))

    def _condition(self, site: Site) -> Q | None:
        return self.where(site) if callable(self.where) else self.where


@dataclass(frozen=True, eq=False)
class PerWorker(Column):
    """For each worker of a group, by their primary key, their sums of these amounts."""

    amounts: tuple[Amount, ...] = ()

    @staticmethod
    def merged(groups: Iterable[dict[int, Sequence[float]]]) -> dict[int, Sequence[float]]:
        total: dict[int, Sequence[float]] = {}
        for workers in groups:
            total |= {pk: [*map(add, total[pk], sums)] if pk in total else sums for pk, sums in workers.items()}
        return total


Cells = dict[Column, Any]  # one row's values
SITE, WORKER_PK = Column(), Column("worker")


def add_up(
    site: Site, shifts: QuerySet[Shift], columns: Collection[Column], *keys: Column
) -> dict[tuple[Any, ...], Cells]:
    """The amounts among the columns, for each combination of the keys' values. Without keys, that is `()`."""
    amounts = [each for each in columns if isinstance(each, Amount)]
    per_worker = [each for each in columns if isinstance(each, PerWorker)]
    groups = {
        row[: len(keys)]: dict(zip((SITE, *keys, *amounts), (site, *row), strict=True))
        for row in _sums(site, shifts, amounts, keys)
    }
    for column in per_worker:
        if WORKER_PK in keys and set(column.amounts) <= set(amounts):  # which spares a query
            for cells in groups.values():
                cells[column] = {cells[WORKER_PK]: [cells[each] for each in column.amounts]}
            continue
        workers: dict[tuple[Any, ...], dict[int, Sequence[float]]] = defaultdict(dict)
        for row in _sums(site, shifts, column.amounts, (*keys, WORKER_PK)):
            workers[row[: len(keys)]][row[len(keys)]] = row[len(keys) + 1 :]
        for key, cells in groups.items():
            cells[column] = workers[key]
    return groups


def _sums(
    site: Site, shifts: QuerySet[Shift], amounts: Collection[Amount], keys: Collection[Column]
) -> Collection[tuple[Any, ...]]:
    sums = {f"sum_{index}": each.over_group(site) for index, each in enumerate(amounts)}
    if not keys:
        return [tuple(shifts.aggregate(**sums).values())]
    return shifts.order_by().values_list(*(key.expression(site) for key in keys)).annotate(**sums)
