"""Any file with rows, as batches of named text columns, in bounded memory."""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import IO

import polars as pl

from warehouse.readers.columns import (
    Column,
    Dialect,
    Field,
    ambiguity_note,
    match_columns,
    unambiguous,
    unique_labels,
    with_dates,
)
from warehouse.readers.containers import Member, members_of
from warehouse.readers.headers import quoted_row, ranked_heads
from warehouse.readers.numbers import NumberParser
from warehouse.readers.options import ReadOptions
from warehouse.readers.problems import BadFile, NoHeader, NotATable, Rejections, some_of
from warehouse.readers.sheets import Sheet, sheet_of
from warehouse.readers.sheets.base import HeaderCandidate
from warehouse.readers.times import on_its_date

MAX_NAME_CHARS = 100
TOTAL = r"(?i)^((grand )?totals?|summe|gesamt):?$|^```$"
NUMBER = r"(?i)[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|none|null"


@dataclass(frozen=True)
class _SheetWithHeader:
    name: str
    sheet: Sheet
    head: HeaderCandidate
    columns: dict[str, Column]
    dialect: Dialect | None


@dataclass(frozen=True)
class _HeaderMatch:
    """The columns that a row would give as the header. `missing` are the required fields that it lacks."""

    head: HeaderCandidate
    dialect: Dialect | None
    matches: dict[str, list[Column]]
    missing: list[str]


class Table:
    """The header is the row that was chosen, or else the one below any titles that names the fields.

    The members of an archive and the sheets of a workbook that have one follow each other, with rows numbered through.
    """

    def __init__(
        self,
        source: IO[bytes] | Member | Sheet,
        fields: Sequence[Field],
        options: ReadOptions,
        *,
        name: str = "",
        dialects: Sequence[Dialect] = (),
    ) -> None:
        self.options, self._fields, self._dialects = options, fields, dialects
        self.rejections, self.skipped, self.cut_short = Rejections(), list[str](), False
        self.remarks: list[str] = []  # a reader's own notes
        self.rows_read = 0
        self.date_order = self.unit = ""  # once a column has settled them for the others
        self._file = None if isinstance(source, Member | Sheet) else source
        self._packed = self._file.seek(0, io.SEEK_END) if self._file else 0
        self._parts = [source] if isinstance(source, Member | Sheet) else members_of(source, name)
        self._first = first = next(self._sheets())
        self.size = round(first.sheet.expansion * sum(part.size for part in self._parts if isinstance(part, Member)))
        self.part_name, self.parts_read = first.name, 1
        self.columns, self.dialect, self.separator = dict(first.columns), first.dialect, first.head.separator

    def numbers(self) -> NumberParser:
        return NumberParser(self.separator, self.options.decimal)

    @property
    def share_read(self) -> float:
        return min(1, self._file.tell() / self._packed) if self._file else 0

    @property
    def headers(self) -> list[str]:
        return [cell.strip() for cell in self._first.head.cells]

    @property
    def unused_headers(self) -> list[str]:
        used = _indices(self.columns)
        return [cell for index, cell in enumerate(unique_labels(self.headers)) if index not in used and cell]

    @property
    def header_row(self) -> int:
        """As a spreadsheet numbers it, or 0 for the keys of JSON."""
        return self._first.head.row

    @property
    def mapping(self) -> dict[str, str]:
        """The header that each field is read from, and under `FIELD date` that of its dates."""
        dates = {f"{name} date": column.dates for name, column in self.columns.items() if column.dates}
        return {name: column.header for name, column in (self.columns | dates).items()}

    @property
    def notes(self) -> list[str]:
        """What to tell the user about how the file was read. Complete only after reading."""
        notes = self.ambiguities + self.remarks
        if self.parts_read > 1:
            notes.append(f"It has {self.parts_read:,} tables. Their rows are numbered through.")
        if self.skipped:
            notes.append(f"These lack the columns, and were not read: {some_of(self.skipped)}.")
        return notes

    @property
    def ambiguities(self) -> list[str]:
        """Notes on unused columns that could hold a field, unless the vendor's format or the user settled that."""
        settled, unused = {*self.options.columns, *(self.dialect.keys if self.dialect else ())}, self.unused_headers
        fields = [field for field in self._fields if field.name not in settled]
        if self.dialect:
            fields = [field for field in fields if field.name not in self.columns]
        return [note for field in fields if (note := ambiguity_note(field, self.columns.get(field.name), unused))]

    def batches(self) -> Iterator[pl.DataFrame]:
        """`row` and one trimmed text column per field found; empty cells are null."""
        for found, cells in self._cells(all_columns=False):
            rows = cells.select("row", "flaw", **{name: _text(column) for name, column in found.columns.items()})
            # Files that were joined end to end have their header again.
            again = pl.all_horizontal(pl.col(name).eq_missing(column.header) for name, column in found.columns.items())
            rows = rows.filter(pl.any_horizontal(pl.col("flaw", *found.columns).is_not_null()) & ~again)
            first = min(found.columns, key=lambda name: found.columns[name].index)
            if rows[first].tail(3).str.contains(TOTAL).any():
                total = pl.when(pl.col(first).str.contains(TOTAL)).then(pl.lit("it is a total or a footer"))
                rows = rows.with_columns(flaw=pl.coalesce("flaw", total))
            self.rows_read += len(rows)
            flaws = rows["flaw"].drop_nulls().unique().sort()
            yield self.rejections.remove(rows, *((pl.col("flaw") == flaw, flaw) for flaw in flaws)).drop("flaw")
            if self.options.most_rows and len(cells) and cells["row"][-1] >= self.options.most_rows:
                self.cut_short = True
                return

    def whole(self, max_rows: int) -> pl.DataFrame:
        """Reads all rows into one frame, and refuses more than `max_rows`."""
        batches: list[pl.DataFrame] = []
        for batch in self.batches():
            batches.append(batch)
            if sum(map(len, batches)) > max_rows:
                raise BadFile(f"There are more than {max_rows:,} rows. Split the file.")
        if not any(map(len, batches)):
            raise self.rejections.nothing_usable()
        return pl.concat(batches)

    def rejected_rows(self) -> Iterator[Sequence]:
        """A header, then each as the file has it, with its number and its reason. It reads the file again."""
        reasons = self.rejections.listed()
        yield [*self.headers, "rejected row", "why"]
        for found, cells in self._cells(all_columns=True):
            places = {cell.strip(): str(index) for index, cell in enumerate(found.head.cells)}
            order = [
                str(index) if found is self._first else places.get(cell) for index, cell in enumerate(self.headers)
            ]
            for row in cells.join(reasons, "row", maintain_order="left").iter_rows(named=True):
                yield [*(place and row[place] for place in order), row["row"], row["reason"]]
            if len(cells) and cells["row"][-1] >= reasons["row"][-1]:
                return

    def _cells(self, *, all_columns: bool) -> Iterator[tuple[_SheetWithHeader, pl.DataFrame]]:
        first_row, self.skipped = 1, []
        for number, found in enumerate(self._sheets(), 1):
            self.parts_read = number
            self.part_name, first_row = found.name, first_row + found.head.row
            wanted = range(len(found.head.cells)) if all_columns else sorted(_indices(found.columns))
            for cells in found.sheet.batches(found.head, wanted):
                yield found, cells.with_row_index("row", first_row)
                first_row += len(cells)

    def _sheets(self) -> Iterator[_SheetWithHeader]:
        first, problems = getattr(self, "_first", None), []
        for part in self._parts:
            name = part.name if isinstance(part, Member) else ""
            try:
                found = (
                    first
                    if first and first.name == name
                    else self._header_of(name, part if isinstance(part, Sheet) else sheet_of(part))
                )
            except BadFile as problem:
                if len(self._parts) == 1:
                    raise
                # Leaving out a table that cannot be read would lose its rows unseen.
                if not isinstance(problem, NoHeader | NotATable):
                    raise problem.within(name) from problem
                problems.append(problem.within(name))
                self.skipped.append(name)
                continue
            if first and _layout(found) != _layout(first):
                raise BadFile(f"“{first.name}” and “{name}” differ in their columns or units. Hand in each by itself.")
            first = first or found
            yield found
        if not first:
            problems.sort(key=lambda problem: isinstance(problem, NotATable))
            raise problems[0] if problems else NotATable("The archive has no file.")

    def _header_of(self, name: str, sheet: Sheet) -> _SheetWithHeader:
        heads = sheet.heads()
        if not any(head.filled_cells for head in heads):
            raise NotATable("The file is empty. Export the data again.")
        if (row := self.options.header_row) and sheet.has_fixed_header:
            heads = [head for head in heads if head.row == row]
            if not heads:
                raise NoHeader(f"Row {row} is empty, so it cannot be the header.", option="header_row")
        tried = []
        for head in heads:
            tried.append(match := self._match_header(sheet, head))
            # A row of metadata such as “Order, all, Date, today” may name fields too, but in half its cells at most.
            if not match.missing and 2 * len(match.matches) > len(head.filled_cells):
                break
        if not (complete := [each for each in tried if not each.missing]):
            raise self._no_header(heads, tried)
        best = max(complete, key=lambda each: len(each.matches))
        return _SheetWithHeader(
            name, sheet, best.head, with_dates(unambiguous(best.matches), best.head.cells), best.dialect
        )

    def _match_header(self, sheet: Sheet, head: HeaderCandidate) -> _HeaderMatch:
        dialect = next((each for each in self._dialects if each.fits(head.cells)), None)
        fields = dialect.over(self._fields) if dialect else self._fields
        if dialect and not sheet.has_fixed_header:  # a key may first occur far down
            head = replace(head, cells=[*dict.fromkeys(chain(head.cells, dialect.later_keys))])
        matches = match_columns(head.cells, fields, self.options.columns)
        required = [field.name for field in fields if field.required or self.options.columns.get(field.name)]
        return _HeaderMatch(head, dialect, matches, [each for each in required if each not in matches])

    def _no_header(self, heads: Sequence[HeaderCandidate], tried: Sequence[_HeaderMatch]) -> NoHeader:
        head, chosen = ranked_heads(heads, self._fields)[0], self.options.columns
        missing = tried[heads.index(head)].missing
        wanted = some_of([f"{each} (“{chosen[each]}”)" if chosen.get(each) else each for each in missing])
        where = f"Row {head.row} reads" if head.row else "Its keys are"
        return NoHeader(
            f"There is no column for {wanted}. {where} “{quoted_row(head, 150)}”. "
            f"Say which column holds it{', or which row is the header' if head.row else ''}.",
            option=f"columns.{missing[0]}",
        )


def _indices(columns: Mapping[str, Column]) -> set[int]:
    return {each.index for column in columns.values() for each in (column, column.dates) if each}


def _layout(found: _SheetWithHeader) -> tuple:
    return found.head.separator, found.dialect, {name: column.unit for name, column in found.columns.items()}


def _text(column: Column) -> pl.Expr:
    cell = pl.col(str(column.index))
    if column.within is not None:
        return cell.str.extract_all(NUMBER).list.get(column.within, null_on_oob=True)
    text = cell.str.strip_chars().replace("", None)
    return on_its_date(text, _text(column.dates)) if column.dates else text


def tidy_names(*columns: str) -> list[pl.Expr]:
    """Normalises accents and spaces, so that an id or name is the same however it was typed."""
    return [pl.col(name).str.normalize("NFC").str.replace_all(r"\s+", " ") for name in columns]


def as_whole_numbers(ids: pl.Series) -> pl.Series:
    """Strips “.0” from ids, as a column of numbers with gaps gets saved as floats."""
    return ids.str.strip_suffix(".0") if ids.str.contains(r"^(\d+\.0)?$").all() else ids


def invalid_name(column: str) -> tuple[pl.Expr, str]:
    unfit = (pl.col(column).str.len_chars() > MAX_NAME_CHARS) | pl.col(column).str.contains(r"\p{Cc}")
    return unfit, f"the {column} is over {MAX_NAME_CHARS} characters long or has control characters"
