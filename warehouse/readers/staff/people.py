"""The columns that say who a row is about."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import product
from typing import IO

import polars as pl

from warehouse.readers.columns import Field, name_and_unit
from warehouse.readers.options import ReadOptions
from warehouse.readers.table import Table, as_whole_numbers, tidy_names


def combinations(*choices: str) -> str:
    """Spellings of each first word joined to each second, and so on. A dash stands for no word."""
    return " ".join("".join(words).replace("-", "") for words in product(*map(str.split, choices)))


NUMBERED = "worker employee emp staff personnel personal pers person payroll associate operator colleague works clock"
ID_SPELLINGS = " ".join(
    [
        "workerid workerno employeeid employeeno employeenumber staffid staffno personnelnumber personid",
        combinations(f"{NUMBERED} mitarbeiter", "id no number nr num code ref nummer"),
        "pernr matricule emp",
    ]
)
PERSON_SPELLINGS = "employee person staff staffmember associate colleague operator mitarbeiter"
NAME_SPELLINGS = "workername employeename fullname staffname empname associatename displayname"
BARE_NUMBERS = "id no nr number code"
ANY_CASE = ("worker", "team", "role", "employer")
FULL_NAME = r"^\D+[ ,]\D+$"
ID_LIKE = re.compile(r"(?i)(\b(id|no|nr|number|code)\.?|#)$")

PLACE_FIELDS = (
    Field("name", f"{NAME_SPELLINGS} {PERSON_SPELLINGS}", required=False),
    Field("team", "teamname crew department dept abteilung group", required=False),
    Field("role", "jobrole jobtitle position function", required=False),
    Field("employer", "agency company", required=False),
)
# These only complete the worker and the name, so no menu offers them.
COMPLETING_FIELDS = (
    Field("staff_number", f"{ID_SPELLINGS} {BARE_NUMBERS}", required=False),
    Field("first_name", "firstname forename givenname vorname", required=False),
    Field("last_name", "lastname surname familyname nachname", required=False),
)


@dataclass(frozen=True)
class SiteVocabulary:
    """What words in a file mean on one site.

    `patterns` has the hours of each named shift, as 06:00-14:00. `case_variants` are ids and names that the site has in
    several letter cases, each for another worker or group. `hours_from` has, for a shift whose hours have changed, each
    version's first day and hours, oldest first.
    """

    patterns: Mapping[str, str] = field(default_factory=dict)
    case_variants: Collection[str] = ()
    hours_from: Mapping[str, Sequence[tuple[date, str]]] = field(default_factory=dict)


NO_SITE = SiteVocabulary()


class StaffTable(Table):
    """A table with a worker in each row. `remarks` say how columns that change its meaning were taken."""

    def __init__(self, file: IO[bytes], fields: Sequence[Field], options: ReadOptions) -> None:
        file.seek(0)
        super().__init__(file, [*fields, *COMPLETING_FIELDS], options)
        self.remarks: list[str] = []

    @property
    def notes(self) -> list[str]:
        return [*super().notes, *self.remarks]

    def header_of(self, name: str) -> str:
        return f"“{self.columns[name].header}”"

    def leave_unused(self, *names: str) -> None:
        for name in names:
            self.columns.pop(name, None)

    def people(
        self, max_rows: int, texts: Sequence[str], site: SiteVocabulary, *, one_row_each: bool = False
    ) -> pl.DataFrame:
        """All rows, with each of `texts` tidied and never null. With `one_row_each`, the file is a list of people."""
        rows = self._with_ids(self._with_full_names(self.whole(max_rows)), one_row_each)
        rows = rows.with_columns(pl.lit(None, pl.String).alias(name) for name in texts if name not in rows)
        rows = rows.with_columns(name.fill_null("") for name in tidy_names(*texts))
        ids = [name for name in ("worker", "badge", "wms") if name in rows]
        if (rows["tag"] == "").any():  # without gaps, 17.0 may be how the traces spell it too
            ids.append("tag")
        rows = rows.with_columns(as_whole_numbers(rows[name]) for name in ids)
        return rows.with_columns(_one_spelling(rows[name], site.case_variants) for name in ANY_CASE)

    def _with_full_names(self, rows: pl.DataFrame) -> pl.DataFrame:
        # Beside a first name, “Name” is the family name.
        last = next((name for name in ("last_name", "name") if name in rows), None)
        if last and "first_name" in rows and not (last == "last_name" and "name" in rows):
            is_whole = pl.col(last).str.contains(pl.col("first_name").fill_null(""), literal=True)
            both = pl.concat_str("first_name", last, separator=" ", ignore_nulls=True)
            return rows.with_columns(name=pl.when(is_whole & (last == "name")).then(last).otherwise(both))
        self.leave_unused("first_name", "last_name")
        return rows

    def _with_ids(self, rows: pl.DataFrame, one_row_each: bool) -> pl.DataFrame:
        """Names are shared and change, so a number beside them is the id."""
        found = self.columns["worker"]
        has_names = name_and_unit(found.header)[0] in ("name", *NAME_SPELLINGS.split())
        has_names |= 2 * rows["worker"].str.contains(FULL_NAME).sum() > len(rows)
        if not has_names or "worker" in self.options.columns:
            self.leave_unused("staff_number")
        elif "staff_number" in rows and self._identifies_people(rows, one_row_each):
            self.columns["worker"] = self.columns.pop("staff_number")
            self.columns.setdefault("name", found)
            return rows.with_columns(worker="staff_number", name="name" if "name" in rows else "worker")
        else:
            self.leave_unused("staff_number")
            if others := [f"“{header}”" for header in self.unused_headers if ID_LIKE.search(header)]:
                self.remarks.append(
                    f"Workers are told apart by {self.header_of('worker')}. "
                    f"If {' or '.join(others[:3])} holds their id, choose that column for the worker."
                )
        return rows

    def _identifies_people(self, rows: pl.DataFrame, one_row_each: bool) -> bool:
        """Whether the number column identifies people. A bare “ID” or “No” may only number the rows."""
        if name_and_unit(self.columns["staff_number"].header)[0] not in BARE_NUMBERS.split():
            return rows["staff_number"].is_not_null().any()
        numbers = rows["staff_number"]
        if numbers.has_nulls() or numbers.to_list() == [str(count + 1) for count in range(len(rows))]:
            return False
        one_name_each = rows.n_unique(["staff_number", "worker"]) == numbers.n_unique()
        return one_name_each and (one_row_each or numbers.n_unique() < len(rows))


def _one_spelling(names: pl.Series, case_variants: Collection[str]) -> pl.Series:
    """Names that differ only in letter case get the commonest of their spellings."""
    commonest: dict[str, str] = {}
    counts = names.alias("name").value_counts().sort("count", "name", descending=[True, False])
    spellings = {
        name: commonest.setdefault(name.casefold(), name) for name in counts["name"] if name not in case_variants
    }
    return names.replace(spellings)
