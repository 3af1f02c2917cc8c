"""Which of a table's first rows is its header, judged by its looks where its names do not tell."""

import re
import textwrap
from collections.abc import Sequence
from typing import IO

from warehouse.readers.columns import Field, name_and_unit
from warehouse.readers.containers import members_of
from warehouse.readers.sheets import sheet_of
from warehouse.readers.sheets.base import HeaderCandidate

ROWS_COMPARED = 3
# Not a number, a date, or a code such as T101 or A-01.
WORD = re.compile(r"\W*(\d?[^\W\d_]{2}|[^\W\d_](?![-_ ]?\d\d))")


def ranked_heads(heads: Sequence[HeaderCandidate], fields: Sequence[Field]) -> list[HeaderCandidate]:
    """Sorts rows by how much they look like a header, the likeliest first and the upper one of equals.

    A header has a different word above each filled column, and numbers or codes below some of them. Rows of metadata
    have words too, but they hold values, do not match the columns below, or stand above further words.
    """
    known = {name for field in fields for name in field.names}
    kinds = [_cell_kinds(head) for head in heads]

    def score(position: int) -> float:
        head, (words, values) = heads[position], kinds[position]
        below = [kinds[at] for at in range(position + 1, len(heads)) if heads[at].separator == head.separator]
        below = below[:ROWS_COMPARED]
        filled_below = {index for row in below for indices in row for index in indices}
        names = {name_and_unit(head.cells[index])[0] for index in words}
        above_values = len(words & below[0][1]) if below else 0
        unnamed = len(filled_below - words - values)
        return len(names) + len(names & known) + above_values - len(values) - unnamed - len(words - filled_below) / 2

    # With the wrong separator a row is one cell, which says nothing against it.
    split = {head.row for head in heads if len(head.cells) > 1}
    positions = [at for at, head in enumerate(heads) if len(head.cells) > 1 or head.row not in split]
    positions.sort(key=lambda at: (len(heads[at].cells) == 1, -score(at)))
    return [heads[at] for at in positions]


def _cell_kinds(head: HeaderCandidate) -> tuple[set[int], set[int]]:
    """The indices of a row's words, and those of its other filled cells."""
    filled = {index for index, cell in enumerate(head.cells) if cell.strip()}
    words = {index for index in filled if WORD.match(head.cells[index])}
    return words, filled - words


def possible_headers(file: IO[bytes], name: str, fields: Sequence[Field] = ()) -> list[HeaderCandidate]:
    """The first rows of the file's largest table, each split in its likeliest way, and the likeliest header first."""
    for part in sorted(members_of(file, name), key=lambda part: -part.size):
        if heads := sheet_of(part).heads():
            by_row: dict[int, HeaderCandidate] = {}
            for head in ranked_heads(heads, fields):
                by_row.setdefault(head.row, head)
            return list(by_row.values())
    return []


def quoted_row(head: HeaderCandidate, max_chars: int) -> str:
    """The start of a row, as one printable line."""
    line = head.separator.join(head.cells).expandtabs(1)
    return textwrap.shorten("".join(filter(str.isprintable, line))[:max_chars], max_chars + 10)
