"""Sorting live records and rows by how they are written.

A file is read by what most of its rows say: its columns, its kind of time, its decimal mark. A feed may mix senders, so
only what is written alike is read together, and an odd message cannot change how the others are read.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import polars as pl

from warehouse.readers.columns import Field
from warehouse.readers.options import ReadOptions
from warehouse.readers.sheets.base import Head
from warehouse.readers.sheets.records import FLAW, Record, Records
from warehouse.readers.table import Table
from warehouse.readers.vendors import VENDORS

FRAME_FIELDS = ("unit", "crs")


@dataclass(frozen=True)
class Form:
    """The system that wrote a record and the key of each of its fields, or else what is wrong with it."""

    dialect: Hashable = None
    keys: tuple[tuple[str, str], ...] = ()
    flaw: str = ""

    @property
    def has_time(self) -> bool:
        return any(name == "time" for name, _ in self.keys)


class _RecordsOfOneForm(Records):
    def heads(self) -> list[Head]:
        """Only the first record's keys, since those of several together could look like another form."""
        return Records(lambda: iter([next(self.records())])).heads()


def table_of(records: Sequence[Record], fields: Sequence[Field], options: ReadOptions) -> Table:
    """A table of records that have one form."""
    return Table(_RecordsOfOneForm(lambda: iter(records)), fields, options, dialects=VENDORS)


class Forms:
    """Tells the forms of records under one source's options."""

    def __init__(self, fields: Sequence[Field], options: ReadOptions) -> None:
        self._fields, self._options = fields, options
        self._of_keys = lru_cache(1024)(self._match)

    def of(self, record: Record) -> Form:
        return Form(flaw=str(record[FLAW])) if FLAW in record else self._of_keys(tuple(record))

    def _match(self, keys: tuple[str, ...]) -> Form:
        try:
            table = table_of([dict.fromkeys(keys)], self._fields, self._options)
        except Exception as error:  # which reading the record will meet again, and report
            return Form(flaw=f"{type(error).__name__} {getattr(error, 'option', '')}")
        return Form(table.dialect, tuple(table.mapping.items()))

    def sort(self, records: Sequence[Record]) -> Iterator[list[int]]:
        """The indices of the records of each form."""
        groups: dict[Form, list[int]] = defaultdict(list)
        for index, record in enumerate(records):
            groups[self.of(record)].append(index)
        return iter(groups.values())


def written_alike(table: Table, rows: pl.DataFrame) -> list[pl.DataFrame]:
    """Splits rows by their kind of time, by their unit and frame and, in JSON, by whether numbers have commas."""
    traits = [pl.col(name) for name in FRAME_FIELDS if name in rows]
    if "time" in rows:
        time = pl.col("time")
        leading_digits = time.str.extract(r"^(\d*)").str.len_bytes().clip(2, 20)
        traits += [leading_digits, time.cast(pl.Float64, strict=False).is_null(), time.str.contains(":", literal=True)]
    if not table.separator:
        traits.append(
            pl.any_horizontal(pl.col(axis).str.contains(",").fill_null(False) for axis in "xyz" if axis in rows)
        )
    if not traits:
        return [rows]
    named = {f"trait {number}": trait for number, trait in enumerate(traits)}
    return rows.with_columns(**named).partition_by(*named, include_key=False)
