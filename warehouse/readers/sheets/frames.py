"""Workbooks and Parquet, whose cells have types."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from warehouse.files.temporary import TemporaryFolder
from warehouse.readers.containers import Member
from warehouse.readers.options import MAX_HEADER_ROW
from warehouse.readers.problems import BadFile
from warehouse.readers.sheets.base import BATCH_ROWS, MAX_COLUMNS, HeaderCandidate, Sheet

NO_FLAW = pl.lit(None, pl.String).alias("flaw")
DAY_ZERO, MIDNIGHT = r"^1899-12-3[01] ", " 00:00:00"
TEXT_BYTES_PER_ROW = 48


class Worksheet(Sheet):
    def __init__(self, cells: pl.DataFrame) -> None:
        self._cells = cells[:, :MAX_COLUMNS]

    def heads(self) -> list[HeaderCandidate]:
        rows = enumerate(self._cells.head(MAX_HEADER_ROW).iter_rows(), 1)
        return [HeaderCandidate(row, [cell or "" for cell in cells]) for row, cells in rows if any(cells)]

    def batches(self, head: HeaderCandidate, wanted: Sequence[int]) -> Iterator[pl.DataFrame]:
        """A workbook has only datetimes, so times of day lose their day zero, and dates their midnight."""
        cells = self._cells.slice(head.row).select(
            pl.nth(index).str.replace(DAY_ZERO, "").alias(str(index)) for index in wanted
        )
        dates = [column.name for column in cells if column.str.ends_with(MIDNIGHT).all()]
        yield from cells.with_columns(pl.col(dates).str.strip_suffix(MIDNIGHT), NO_FLAW).iter_slices(BATCH_ROWS)


class Parquet(Sheet):
    def __init__(self, part: Member) -> None:
        self._folder = TemporaryFolder()
        with (path := self._folder.path / "table.parquet").open("wb") as copy:
            shutil.copyfileobj(part.open(), copy)
        with _reading():
            self._rows = pl.scan_parquet(path, glob=False)
            while nested := [name for name, kind in self._rows.collect_schema().items() if kind == pl.Struct]:
                self._rows = self._rows.unnest(nested, separator=".")
            self._schema = self._rows.collect_schema()
            self._count = self._rows.select(pl.len()).collect().item()
        self.expansion = max(1, self._count * TEXT_BYTES_PER_ROW / part.size)

    def heads(self) -> list[HeaderCandidate]:
        return [HeaderCandidate(1, self._schema.names()[:MAX_COLUMNS])]

    def batches(self, head: HeaderCandidate, wanted: Sequence[int]) -> Iterator[pl.DataFrame]:
        kinds = self._schema.dtypes()
        for first in range(0, self._count, 5 * BATCH_ROWS):
            with _reading():
                some = (
                    self._rows.slice(first, 5 * BATCH_ROWS)
                    .select(pl.nth(index).alias(str(index)) for index in wanted)
                    .collect()
                )
            for rows in some.iter_slices(BATCH_ROWS):
                with _reading():
                    cells = rows.with_columns(
                        *(_as_text(pl.col(str(index)), kinds[index]) for index in wanted), NO_FLAW
                    )
                yield cells


def _as_text(cell: pl.Expr, kind: pl.DataType) -> pl.Expr:
    if kind == pl.Duration:
        return (cell.dt.total_microseconds() / 1e6).cast(pl.String)
    if kind == pl.Time:
        return cell.dt.to_string("%H:%M:%S%.f")
    if kind.is_nested():
        return cell.cast(pl.List(pl.String), strict=False).list.join(", ")
    if kind.is_float():  # whole numbers with gaps among them, as ids and floors are, get saved as floats
        return (
            cell.cast(pl.Float64 if kind == pl.Float64 else pl.Float32)
            .fill_nan(None)
            .cast(pl.String)
            .str.strip_suffix(".0")
        )
    return cell.cast(pl.String)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise BadFile(
            "The Parquet file is damaged, or has columns that are no plain values. Export it again."
        ) from error
