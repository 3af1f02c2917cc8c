"""What can be wrong with a file, or with some of its rows."""

from collections.abc import Collection
from typing import Self, TypedDict

import polars as pl

EXAMPLE_ROWS, MAX_LISTED = 5, 100_000


class BadFile(ValueError):
    """The file cannot be read without guessing. The text says why and how to mend it.

    `option` names the reading option that may mend it, such as `unit`, or `columns.time` for the column of a field.
    """

    def __init__(self, text: str, *, option: str = "") -> None:
        super().__init__(text)
        self.option = option

    def within(self, part_name: str) -> Self:
        """The same problem, said of one member of an archive or one sheet of a workbook."""
        return type(self)(f"{part_name}: {self}", option=self.option)


class OpenChoice(BadFile):
    """The file is ambiguous. It can be read once the user has made the choice that the message asks for."""


class NotATable(BadFile):
    """The file is empty, or is something else, such as an image."""


class NoHeader(BadFile):
    """No row, and no record's keys, name the required columns."""


class NothingUsable(BadFile):
    """There are no rows, or each one was rejected."""


class Rejection(TypedDict):
    reason: str
    count: int
    rows: list[int]


class Rejections:
    """Rows that were left out, counted by reason. Rows are numbered as a spreadsheet shows them."""

    def __init__(self) -> None:
        self._by_reason: dict[str, Rejection] = {}
        self.by_tag: dict[str | None, int] = {}
        self._listed: list[pl.DataFrame] = []
        self._listable = MAX_LISTED

    def remove(self, rows: pl.DataFrame, *checks: tuple[pl.Expr, str]) -> pl.DataFrame:
        """Returns the rows that meet none of the conditions, and counts each other one under its first reason."""
        for condition, reason in checks:
            failed = rows.select(condition.fill_null(False)).to_series()
            if failed.any():
                self._add(rows.filter(failed), reason)
                rows = rows.filter(~failed)
        return rows

    def _add(self, rows: pl.DataFrame, reason: str) -> None:
        entry = self._by_reason.setdefault(reason, {"reason": reason, "count": 0, "rows": []})
        entry["count"] += len(rows)
        entry["rows"] = sorted([*entry["rows"], *rows["row"].bottom_k(EXAMPLE_ROWS)])[:EXAMPLE_ROWS]
        if self._listable > 0:
            self._listed.append(rows.head(self._listable).select("row", reason=pl.lit(reason)))
            self._listable -= len(rows)
        if "tag" in rows:
            for tag, count in rows["tag"].value_counts().iter_rows():
                self.by_tag[tag] = self.by_tag.get(tag, 0) + count

    @property
    def reasons(self) -> list[Rejection]:
        return sorted(self._by_reason.values(), key=lambda entry: -entry["count"])

    def listed(self) -> pl.DataFrame:
        """The `row` and `reason` of the first MAX_LISTED rejected rows."""
        return pl.concat(self._listed).unique("row", keep="first").sort("row")

    def nothing_usable(self) -> NothingUsable:
        if not self.reasons:
            return NothingUsable("There are no rows below the header. Export the data again.")
        commonest = self.reasons[0]
        return NothingUsable(f"No row can be used. In row {commonest['rows'][0]}, {commonest['reason']}.")


def some_of(names: Collection[str], limit: int = 8) -> str:
    listed = ", ".join(sorted(names)[:limit])
    return listed if len(names) <= limit else f"{listed} and {len(names) - limit:,} more"
