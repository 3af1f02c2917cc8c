"""Rows of declared figures, fetched as they are sliced or iterated. Times are the site's, and ids are public ones."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Generic, TypedDict, TypeVar, Unpack

import numpy as np
from django.db.models import Model, QuerySet

from analytics.reporting.columns import DAY, SITE, SUM, WORKER_PK, Amount, Cells, Column, PerWorker, add_up
from analytics.reporting.figures import Figure, Output, Row
from analytics.reporting.groupings import Grouping, Key
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift

R = TypeVar("R", bound=Row)


class Scope(TypedDict, total=False):
    only: Collection[str]  # the figures that are needed, since fewer are faster
    team_totals: bool  # the figures that are not declared for them are never read


class Report(Generic[R]):
    """A row for each record, in the records' order."""

    def __init__(self, row_class: type[R], site: Site, records: QuerySet[Model], **scope: Unpack[Scope]) -> None:
        self.row_class, self.site, self.records = row_class, site, records
        only, team_totals = scope.get("only"), scope.get("team_totals")
        self.figures = {
            name: figure.withheld() if team_totals and not figure.in_team_totals else figure
            for name, figure in row_class.declared.items()
            if self._has(figure) and (not only or name in only)
        }
        self.columns = list(dict.fromkeys(column for figure in self.figures.values() for column in figure.columns))
        self.amounts = [each for each in self.columns if isinstance(each, Amount)]

    def _has(self, figure: Figure) -> bool:
        return figure.only_if is None or figure.only_if(self.site)

    def count(self) -> int:
        return self.records.count()

    def __getitem__(self, rows: slice) -> list[R]:
        return list(self._rows(self.records[rows]))

    def __iter__(self) -> Iterator[R]:
        return self._rows(self.records)

    def _rows(self, records: QuerySet[Model]) -> Iterator[R]:
        read = [column for column in self.columns if column.source is not None]
        columns = *read, SITE
        for values in records.values_list(*(column.expression(self.site) for column in read)).iterator():
            yield self.row_class(dict(zip(columns, (*values, self.site), strict=True)), self.figures)

    def total(self) -> R:
        """One row for all the records, with the figures that add up."""
        return self._total_row(self._summed(self.amounts))

    def _summed(self, amounts: Sequence[Amount]) -> Cells:
        (sums,) = add_up(self.site, self.records, amounts)
        return dict(zip(amounts, sums, strict=True))

    def _total_row(self, sums: Cells) -> R:
        cells = sums | {SITE: self.site}
        figures = {name: each for name, each in self.figures.items() if cells.keys() >= set(each.columns)}
        return self.row_class(cells, figures)

    @property
    def header(self) -> list[str]:
        """The columns of a file."""
        listed = [name for name, figure in self.figures.items() if Output.FILES in figure.listed_in]
        return [name for name in dict.fromkeys([*self.row_class.first_in_files.split(), *listed]) if name in listed]

    def file_rows(self) -> Iterator[list[object]]:
        readers = [self.figures[name].read for name in self.header]
        return ([read(row.cells) for read in readers] for row in self)


class GroupedReport(Report[R]):
    """A row for each group of shifts. Of the figures that name a group, it has those of its own grouping."""

    records: QuerySet[Shift]

    def __init__(
        self, row_class: type[R], site: Site, shifts: QuerySet[Shift], by: Grouping, **scope: Unpack[Scope]
    ) -> None:
        self.grouping = by
        super().__init__(row_class, site, shifts, **scope)

    def _has(self, figure: Figure) -> bool:
        return super()._has(figure) and all(each in self.grouping.columns for each in naming_columns(figure))

    def count(self) -> int:
        return len(self._groups)

    def __getitem__(self, rows: slice) -> list[R]:
        return self._groups[rows]

    def __iter__(self) -> Iterator[R]:
        return iter(self._groups)

    def by_key(self) -> dict[int, R]:
        """The rows by the primary keys of the records that they are grouped by, such as workers."""
        return {row.cells[self.grouping.key]: row for row in self}

    def total(self) -> R:
        """Sums are taken from the groups, and only what does not add up that way is asked for."""
        groups = self._sums.values()
        cells = self._summed([each for each in self.amounts if each.aggregate is not SUM])
        cells |= {each: sum(group[each] for group in groups) for each in self.amounts if each.aggregate is SUM}
        cells |= {each: each.merged(group[each] for group in groups) for each in self._per_worker}
        return self._total_row(cells)

    @property
    def _per_worker(self) -> list[PerWorker]:
        return [each for each in self.columns if isinstance(each, PerWorker)]

    @cached_property
    def _sums(self) -> dict[Key, Cells]:
        """The pass by worker gives the groups' sums too, unless it has a row for nearly every shift."""
        key, groups = self.grouping.key, defaultdict[Key, Cells](dict)
        keys = (key,) if key is WORKER_PK else (key, WORKER_PK)
        shared = [each for each in self.amounts if each.aggregate is SUM and self._per_worker and key is not DAY]
        for column in self._per_worker:
            amounts, rows = [*dict.fromkeys([*column.amounts, *shared])], defaultdict(list)
            for row in add_up(self.site, self.records, amounts, *keys):
                rows[row[0]].append(row)
            for group, own in rows.items():
                workers, *sums = [*zip(*own, strict=True)][len(keys) - 1 :]
                groups[group] |= zip(amounts, map(sum, sums), strict=True)
                groups[group][column] = np.array([workers, *sums[: len(column.amounts)]], float)
        if others := [each for each in self.amounts if each not in shared]:
            for group, *sums in add_up(self.site, self.records, others, key):
                groups[group] |= zip(others, sums, strict=True)
        return groups

    @cached_property
    def _groups(self) -> list[R]:
        named = self.grouping.named(self.site, self._sums)
        return [self.row_class(self._sums[key] | names | {SITE: self.site}, self.figures) for key, names in named]


def naming_columns(figure: Figure) -> list[Column]:
    """The figure's columns that are read but do not add up, so that only some groupings have them."""
    return [each for each in figure.columns if type(each) is Column and each.source is not None]
