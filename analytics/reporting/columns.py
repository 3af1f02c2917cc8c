"""What figures read from the database, and how that adds up over a group of shifts."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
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
    """A group's sums for each worker: an array with a row of their primary keys, and a row for each amount."""

    amounts: tuple[Amount, ...] = ()

    def merged(self, groups: Iterable[np.ndarray]) -> np.ndarray:
        workers, *sums = np.hstack([np.zeros((1 + len(self.amounts), 0)), *groups])
        distinct, index = np.unique(workers, return_inverse=True)
        return np.array([distinct, *(np.bincount(index, each) for each in sums)])


Cells = dict[Column, Any]  # one row's values
SITE, WORKER_PK = Column(), Column("worker")


def add_up(
    site: Site, shifts: QuerySet[Shift], amounts: Collection[Amount], *keys: Column
) -> Iterable[tuple[Any, ...]]:
    """A row for each combination of the keys' values: those values, and then the amounts' sums."""
    sums = {f"sum_{index}": each.over_group(site) for index, each in enumerate(amounts)}
    if not keys:
        return [tuple(shifts.aggregate(**sums).values())]
    return shifts.order_by().values_list(*(key.expression(site) for key in keys)).annotate(**sums)
