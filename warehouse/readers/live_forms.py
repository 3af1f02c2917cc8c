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
from warehouse.readers.sheets.base import HeaderCandidate
from warehouse.readers.sheets.records import FLAW, Record, Records
from warehouse.readers.table import Table
from warehouse.readers.vendors import VENDORS

FRAME_FIELDS = ("unit", "crs")


@dataclass(frozen=True)
class RecordShape:
    """The system that wrote a record and the key of each of its fields, or else what is wrong with it."""

    dialect: Hashable = None
    keys: tuple[tuple[str, str], ...] = ()
    flaw: str = ""

    @property
    def has_time(self) -> bool:
        return any(name == "time" for name, _ in self.keys)


class _RecordsOfOneShape(Records):
    def heads(self) -> list[HeaderCandidate]:
        """Only the first record's keys, since those of several together could look like another shape."""
        return Records(lambda: iter([next(self.records())])).heads()


def table_of(records: Sequence[Record], fields: Sequence[Field], options: ReadOptions) -> Table:
    """A table of records that have one shape."""
    return Table(_RecordsOfOneShape(lambda: iter(records)), fields, options, dialects=VENDORS)


class ShapeMatcher:
    """Finds the shape of each record, under one source's options."""

    def __init__(self, fields: Sequence[Field], options: ReadOptions) -> None:
        self._fields, self._options = fields, options
        self._of_keys = lru_cache(1024)(self._match)

    def of(self, record: Record) -> RecordShape:
        return RecordShape(flaw=str(record[FLAW])) if FLAW in record else self._of_keys(tuple(record))

    def _match(self, keys: tuple[str, ...]) -> RecordShape:
        try:
            table = table_of([dict.fromkeys(keys)], self._fields, self._options)
        except Exception as error:  # which reading the record will meet again, and report
            return RecordShape(flaw=f"{type(error).__name__} {getattr(error, 'option', '')}")
        return RecordShape(table.dialect, tuple(table.mapping.items()))

    def sort(self, records: Sequence[Record]) -> Iterator[list[int]]:
        """The indices of the records of each shape."""
        groups: dict[RecordShape, list[int]] = defaultdict(list)
        for index, record in enumerate(records):
            groups[self.of(record)].append(index)
        return iter(groups.values())


def written_alike(table: Table, rows: pl.DataFrame) -> list[pl.DataFrame]:
    """Splits rows by their kind of time, by their unit and frame and, in JSON, by whether numbers have commas."""
    keys_to_split_by = [pl.col(name) for name in FRAME_FIELDS if name in rows]
    if "time" in rows:
        time = pl.col("time")
        leading_digits = time.str.extract(r"^(\d*)").str.len_bytes().clip(2, 20)
        keys_to_split_by += [
            leading_digits,
            time.cast(pl.Float64, strict=False).is_null(),
            time.str.contains(":", literal=True),
        ]
    if not table.separator:
        keys_to_split_by.append(
            pl.any_horizontal(pl.col(axis).str.contains(",").fill_null(False) for axis in "xyz" if axis in rows)
        )
    if not keys_to_split_by:
        return [rows]
    named = {f"trait {number}": key for number, key in enumerate(keys_to_split_by)}
    return rows.with_columns(**named).partition_by(*named, include_key=False)
