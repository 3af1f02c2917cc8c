"""A delimited text file as batches of named text columns, in bounded memory."""

import csv
import io
import os
import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO

import polars as pl
from charset_normalizer import from_bytes

from warehouse.readers.columns import Column, Field, match_columns, one_each
from warehouse.readers.problems import BadFile, Rejections

SEPARATORS = ",;\t|"
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
NOT_TEXT = {b"PK\x03\x04": "an Excel workbook or a zip", b"\xd0\xcf\x11\xe0": "an Excel workbook",
            b"PAR1": "a Parquet file", b"\x1f\x8b": "a gzip archive", b"\x89PNG": "an image",
            b"\xff\xd8\xff": "an image", b"%PDF": "a PDF"}  # fmt: skip
SAMPLE_BYTES = 1 << 20
BATCH_CHARS = 8 << 20
MAX_ROWS_ABOVE_HEADER = 50
MAX_ROW_CHARS = 100_000
MAX_NAME_CHARS = 100
SAVE_AS_CSV = "Save it as CSV in UTF-8."


class Table:
    """Finds the header, below any title rows, as the first row that names every required field."""

    def __init__(self, file: IO[bytes], fields: Sequence[Field]) -> None:
        self.size = file.seek(0, os.SEEK_END)
        self.rejections = Rejections()
        self.date_order = ""  # once a column has settled it for the others
        self._file = file
        self._text = _as_text(file)
        with _decoding():
            self._header_row, self.separator, self._header = _find_header(self._text, fields)
        self.columns: dict[str, Column] = one_each(match_columns(self._header, fields))

    @property
    def share_read(self) -> float:
        return self._file.tell() / self.size

    @property
    def unused_headers(self) -> list[str]:
        used = {column.index for column in self.columns.values()}
        return [cell.strip() for index, cell in enumerate(self._header) if index not in used and cell.strip()]

    def batches(self) -> Iterator[pl.DataFrame]:
        """`row` and one trimmed text column per field found; empty cells are null."""
        first_row = self._header_row + 1
        while text := self._next_rows():
            cells = self._split(text, first_row)
            trimmed = {
                name: pl.col(str(column.index)).str.strip_chars().replace("", None)
                for name, column in self.columns.items()
            }
            rows = cells.select(extra=pl.last().str.strip_chars() != "", **trimmed)
            rows = rows.with_row_index("row", first_row)
            rows = rows.filter(pl.any_horizontal(pl.col(self.columns).is_not_null()))
            too_long = pl.col("extra"), "there are more cells than the header has; quote cells with commas"
            yield self.rejections.remove(rows, too_long).drop("extra")
            first_row += len(cells)

    def whole(self, max_rows: int) -> pl.DataFrame:
        batches: list[pl.DataFrame] = []
        for batch in self.batches():
            batches.append(batch)
            if sum(map(len, batches)) > max_rows:
                raise BadFile(f"There are more than {max_rows:,} rows. Split the file.")
        if not any(map(len, batches)):
            raise self.rejections.nothing_usable()
        return pl.concat(batches)

    def _next_rows(self) -> str:
        with _decoding():
            text = self._text.read(BATCH_CHARS) + self._text.readline(MAX_ROW_CHARS)
            rest = ""
            # An odd number of quotes means that the batch ends inside a cell.
            inside_cell = text.count('"') % 2
            while inside_cell and len(rest) < MAX_ROW_CHARS and (line := self._text.readline(MAX_ROW_CHARS)):
                rest += line
                inside_cell ^= line.count('"') % 2
        return text + rest

    def _split(self, text: str, first_row: int) -> pl.DataFrame:
        # One column more than the header shows rows whose cells have slipped sideways.
        names = [str(index) for index in range(len(self._header) + 1)]
        wanted = sorted({column.index for column in self.columns.values()} | {len(self._header)})
        try:
            return pl.read_csv(
                f"{self.separator.join(names)}\n{text}".encode(),
                columns=wanted,
                separator=self.separator,
                infer_schema=False,
                truncate_ragged_lines=True,
            )
        except pl.exceptions.ComputeError as error:
            odd = (index for index, line in enumerate(text.split("\n")) if line.count('"') % 2)
            row = first_row + next(odd, 0)
            raise BadFile(f"A quotation mark in or after row {row} is out of place. {SAVE_AS_CSV}") from error


def tidy_names(*columns: str) -> list[pl.Expr]:
    """The same id or name however its accents and spaces were typed."""
    return [pl.col(name).str.normalize("NFC").str.replace_all(r"\s+", " ") for name in columns]


def unfit_name(column: str) -> tuple[pl.Expr, str]:
    unfit = (pl.col(column).str.len_chars() > MAX_NAME_CHARS) | pl.col(column).str.contains(r"\p{Cc}")
    return unfit, f"the {column} is over {MAX_NAME_CHARS} characters long or has control characters"


def _as_text(file: IO[bytes]) -> io.TextIOWrapper:
    file.seek(0)
    sample = file.read(SAMPLE_BYTES)
    file.seek(0)
    if not sample.strip():
        raise BadFile("The file is empty. Export the data again.")
    for signature, kind in NOT_TEXT.items():
        if sample.startswith(signature):
            raise BadFile(f"This is {kind}, not a text table. {SAVE_AS_CSV}")
    if len(sample) == SAMPLE_BYTES:
        sample = sample.rstrip(bytes(range(128, 256)))  # half a character
    # In order of preference: text that is valid UTF-8 always is UTF-8, however odd it looks.
    matches = from_bytes(sample, cp_isolation=ENCODINGS, threshold=1, preemptive_behaviour=False)
    match = min(matches, key=lambda each: ENCODINGS.index(each.encoding), default=None)
    if match is None:
        raise BadFile(f"This is not a text table. {SAVE_AS_CSV}")
    return _BorrowedText(file, encoding=match.encoding)


class _BorrowedText(io.TextIOWrapper):
    def close(self) -> None:
        """The file is the caller's to close."""


@contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise BadFile(f"The text is not in one known encoding. {SAVE_AS_CSV}") from error


def _find_header(text: IO[str], fields: Sequence[Field]) -> tuple[int, str, list[str]]:
    required = [field.name for field in fields if field.required]
    attempts = []
    for row in range(1, MAX_ROWS_ABOVE_HEADER + 2):
        line = text.readline(MAX_ROW_CHARS).strip("\n\N{ZERO WIDTH NO-BREAK SPACE}")
        for separator in SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            found = match_columns(cells, fields)
            missing = [name for name in required if name not in found]
            if not missing:
                return row, separator, cells
            attempts.append((len(missing), not line, row, line, missing))
    *_, row, line, missing = min(attempts)
    shown = textwrap.shorten("".join(filter(str.isprintable, line.expandtabs(1)))[:150], 160)
    raise BadFile(
        f"There is no column for {', '.join(missing)}. Row {row} reads “{shown}”. "
        f"Give the file a header row that names {', '.join(required)}."
    )
