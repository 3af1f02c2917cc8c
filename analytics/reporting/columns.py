"""What figures read from the database, and how that adds up over a group of shifts."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import add
from typing import Any

import numpy as np
from django.db.models import (
    Aggregate,
    BooleanField,
    Case,
    ExpressionWrapper,
    F,
    FloatField,
    Model,
    Q,
    QuerySet,
    Sum,
    Value,
    When,
)
from django.db.models.expressions import Combinable
from django.db.models.functions import Cast

from warehouse.sites.models import Site

SUM = partial(Sum, default=0)
Condition = Q | Callable[[Site], Q]


def double(number: float) -> Cast:
    """A constant for arithmetic on whole-number columns. PostgreSQL reads a bare one as a decimal, which is slow."""
    return Cast(Value(number), FloatField())


def whether(condition: Q) -> ExpressionWrapper:
    return ExpressionWrapper(condition, BooleanField())


@dataclass(frozen=True, eq=False)
class Column:
    """A value of one record: a lookup, an expression, or a function that makes one from the site's settings.

    A column without any is not read, but given to its row.
    """

    source: str | Combinable | Callable[[Site], Combinable] | None = None

    def expression(self, site: Site) -> Combinable:
        if isinstance(self.source, str):
            return F(self.source)
        assert self.source is not None
        return self.source(site) if callable(self.source) else self.source


@dataclass(frozen=True, eq=False)
class Amount(Column):
    """A column that adds up over the shifts for which `where` holds. For any other single shift it is None."""

    where: Condition | None = None
    aggregate: Callable[..., Aggregate] = SUM

    def expression(self, site: Site) -> Combinable:
        value = super().expression(site)
        return Case(When(_resolved(self.where, site), value)) if self.where else value

    def over_group(self, site: Site) -> Aggregate:
        return self.aggregate(super().expression(site), filter=_resolved(self.where, site) if self.where else None)


def _resolved(condition: Condition, site: Site) -> Q:
    return condition(site) if callable(condition) else condition


@dataclass(frozen=True, eq=False)
class PerWorker(Column):
    """A group's sums for each worker: an array with a row of their primary keys, and a row for each amount."""

    amounts: tuple[Amount, ...] = ()

    def merged(self, groups: Iterable[np.ndarray]) -> np.ndarray:
        workers, *sums = np.hstack([np.zeros((1 + len(self.amounts), 0)), *groups])
        distinct, index = np.unique(workers, return_inverse=True)
        return np.array([distinct, *(np.bincount(index, each) for each in sums)])


Cells = dict[Column, Any]  # one row's values
SITE, WORKER_PK, DAY = Column(), Column("worker"), Column("date")


def add_up(
    site: Site, shifts: QuerySet[Model], amounts: Collection[Amount], *keys: Column
) -> Iterable[tuple[Any, ...]]:
    """A row for each combination of the keys' values: those values, and then the amounts' sums."""
    uses = Counter(each.where for each in amounts if each.where)
    shared = [where for where, count in uses.items() if count > 1]
    # SQLite reads shifts in the order of their dates, so that key alone needs no sorting.
    if shared and keys not in ((), (DAY,)) and all(each.aggregate is SUM for each in amounts):
        return _add_up_by_conditions(site, shifts, amounts, keys, shared)
    sums = {f"sum_{index}": each.over_group(site) for index, each in enumerate(amounts)}
    if not keys:
        return [tuple(shifts.aggregate(**sums).values())]
    return shifts.order_by().values_list(*(key.expression(site) for key in keys)).annotate(**sums)


def _add_up_by_conditions(
    site: Site, shifts: QuerySet[Model], amounts: Collection[Amount], keys: Sequence[Column], shared: list[Condition]
) -> Iterable[tuple[Any, ...]]:
    """Groups by the conditions that several amounts share, so that the database tests each only once for a shift."""
    tests = [Column(whether(_resolved(where, site))) for where in shared]
    first_sum = len(keys) + len(tests)
    wanted = [(each.source, None if each.where in shared else each.where) for each in amounts]
    fetched = list(dict.fromkeys(wanted))
    sum_at = [first_sum + fetched.index(each) for each in wanted]
    test_at = [len(keys) + shared.index(each.where) if each.where in shared else None for each in amounts]
    totals: dict[tuple[Hashable, ...], list[float]] = {}
    for row in add_up(site, shifts, [Amount(*each) for each in fetched], *keys, *tests):
        group = row[: len(keys)]
        sums = [row[at] if test is None or row[test] else 0 for at, test in zip(sum_at, test_at, strict=True)]
        totals[group] = list(map(add, totals[group], sums)) if group in totals else sums
    return [(*group, *sums) for group, sums in totals.items()]
