"""CSV and its like."""

import csv
from collections.abc import Iterator, Sequence
from typing import IO

import polars as pl

from warehouse.ahead import ahead
from warehouse.readers.options import MAX_HEADER_ROW
from warehouse.readers.problems import BadFile
from warehouse.readers.sheets.base import MAX_COLUMNS, HeaderCandidate, Sheet
from warehouse.readers.sheets.text import SAVE_AS_CSV, Text

SEPARATORS = ",;\t|"
BATCH_CHARS = 8 << 20
MAX_ROW_CHARS = 100_000
SLIPPED = "there are more cells than the header has; quote cells with commas"


class Delimited(Sheet):
    def __init__(self, text: Text) -> None:
        self._text = text

    def heads(self) -> list[HeaderCandidate]:
        with self._text.opened() as text:
            lines = [_header_line(text) for _ in range(MAX_HEADER_ROW)]
        return [
            HeaderCandidate(
                row, next(csv.reader([line], delimiter=separator, skipinitialspace=True))[:MAX_COLUMNS], separator
            )
            for row, line in enumerate(lines, 1)
            if line
            for separator in SEPARATORS
        ]

    def batches(self, head: HeaderCandidate, wanted: Sequence[int]) -> Iterator[pl.DataFrame]:
        # One column more than the header shows rows whose cells have slipped sideways.
        names, first_row = [str(index) for index in range(len(head.cells) + 1)], head.row + 1

        def cells_of(rows: bytes) -> pl.DataFrame:
            nonlocal first_row
            try:
                cells = pl.read_csv(
                    rows,
                    columns=[*wanted, len(head.cells)],
                    separator=head.separator,
                    infer_schema=False,
                    truncate_ragged_lines=True,
                )
            except pl.exceptions.ComputeError as error:
                odd = (index for index, line in enumerate(rows.split(b"\n")[1:]) if line.count(b'"') % 2)
                row = first_row + next(odd, 0)
                raise BadFile(f"A quotation mark in or after row {row} is out of place. {SAVE_AS_CSV}") from error
            first_row += len(cells)
            slipped = pl.col(names[-1]).str.strip_chars() != ""
            return cells.with_columns(flaw=pl.when(slipped).then(pl.lit(SLIPPED))).drop(names[-1])

        with self._text.opened() as text:
            for _ in range(head.row):
                _header_line(text)
            parts = iter(lambda: _next_rows(text), ("", ""))
            yield from ahead(cells_of, ("".join([head.separator.join(names), "\n", *part]).encode() for part in parts))


def _header_line(text: IO[str]) -> str:
    """Reads one row, including a heading that a spreadsheet wrapped onto the next line."""
    line = text.readline(MAX_ROW_CHARS)
    while (
        line.count('"') % 2
        and line.rpartition('"')[0][-1:] in SEPARATORS
        and len(line) < 1000
        and (more := text.readline(1000))
    ):
        line += more
    return line.replace("\n", " ").strip(" \N{ZERO WIDTH NO-BREAK SPACE}")


def _next_rows(text: IO[str]) -> tuple[str, str]:
    """Whole rows, in two pieces."""
    rows, rest = text.read(BATCH_CHARS), text.readline(MAX_ROW_CHARS)
    if len(rest) == MAX_ROW_CHARS:
        raise BadFile(f"A row is over {MAX_ROW_CHARS:,} characters long. {SAVE_AS_CSV}")
    # An odd number of quotes means that the batch ends inside a cell.
    inside_cell = sum(each.count('"') for each in (rows, rest) if '"' in each) % 2
    while inside_cell and len(rest) < MAX_ROW_CHARS and (line := text.readline(MAX_ROW_CHARS)):
        rest += line
        inside_cell ^= line.count('"') % 2
    return rows, rest
