"""Shifts broken down by the hour of the day, and by client. The rows of either add up to the shifts' totals.

A shift stores its parts as lines of CSV. Adding up a quarter's text takes a tenth of the time that a row for each part
would take the database.
"""

import csv
import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from enum import IntEnum
from functools import cached_property
from typing import Generic, TypeVar

import polars as pl
from django.db.models import Case, Count, Q, QuerySet, Sum, When

from analytics.reporting import groupings
from analytics.reporting.columns import SITE, Cells, Column
from analytics.reporting.figures import Figure, Formula, Row
from analytics.reporting.formulas import kilograms, metres, metres_per, metres_per_hour, per_hour, ratio
from analytics.reporting.report import Report
from analytics.reporting.states import at_least, ranked
from analytics.reporting.units import COUNT, FLAG, KILOGRAMS, METRES, MONEY, NUMBER, SHARE, TEXT
from warehouse.periods import HOUR_MS
from warehouse.sites.models import Site
from warehouse.workforce.models import Shift


class Kind(IntEnum):
    """What a part of a shift is. The numbers are stored, and give the rows their order."""

    NAMED = 0
    NO_CLIENT = 1
    BETWEEN_JOBS = 2
    NOT_BROKEN_DOWN = 3


NAMES = {Kind.NO_CLIENT: "No client given", Kind.BETWEEN_JOBS: "Between jobs", Kind.NOT_BROKEN_DOWN: "Not broken down"}
AMOUNTS = ("lines", "distance_mm", "on_duty_ms", "observed_ms", "travel_ms", "weighed_lines", "weight_g")
SCHEMA = pl.Schema({"kind": pl.Int8, "name": pl.String} | dict.fromkeys(AMOUNTS, pl.Int64))
Parts = Mapping[tuple[Kind, str], Iterable[int]]  # each with its values of AMOUNTS

# Each amount over all shifts, over those that rates rest on, and over those of them that have jobs.
ALL, RANKED, WORKED = ({name: Column() for name in AMOUNTS} for _ in range(3))
KIND, GAPPY_MS, WHOLE_MS, IN_JOBS_MS = Column(), Column(), Column(), Column()
IS_GAPPY, IS_RANKED, IS_WORKED = range(1, 4)


def as_text(parts: Parts) -> str:
    """The parts of one shift, as they are stored."""
    rows = ([kind.value, name, *amounts] for (kind, name), amounts in sorted(parts.items()))
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue()


def _cost(site: Site, on_duty_ms: float) -> float | None:
    return site.labour_cost_per_hour and site.labour_cost_per_hour * on_duty_ms / HOUR_MS


def _full_cost(site: Site, kind: Kind | None, on_duty_ms: int, in_jobs_ms: int, whole_ms: int) -> float | None:
    """Time between jobs is shared among the jobs by their time. `whole_ms` is that of both together."""
    if kind == Kind.BETWEEN_JOBS and in_jobs_ms:
        return _cost(site, 0)
    is_in_jobs = kind in (Kind.NAMED, Kind.NO_CLIENT) and in_jobs_ms
    return _cost(site, on_duty_ms * whole_ms / in_jobs_ms if is_in_jobs else on_duty_ms)


FULL_COST_COLUMNS = SITE, KIND, ALL["on_duty_ms"], IN_JOBS_MS, WHOLE_MS


class BreakdownRow(Row):
    group = Figure(
        TEXT.or_null, groupings.GROUP, "An hour from 00 to 23, or a client. Null for the rows that make up the rest."
    )
    name = Figure(TEXT, groupings.GROUP_NAME)
    lines = Figure(COUNT, ALL["lines"])
    hours = Figure(NUMBER, Formula(lambda ms: ms / HOUR_MS, ALL["on_duty_ms"], digits=3), "On duty.")
    distance_m = Figure(METRES, metres(ALL["distance_mm"]), label="Walked")
    at_least = Figure(FLAG, Formula(bool, GAPPY_MS))
    weight_kg = Figure(
        KILOGRAMS.or_null,
        Formula(kilograms, ALL["weight_g"], ALL["weighed_lines"]),
        "Of the lines that state a weight. Null if none does.",
        label="Handled",
    )
    weighed_share = Figure(
        SHARE.or_null,
        Formula(ratio, ALL["weighed_lines"], ALL["lines"], digits=4),
        "Of the lines, those with a weight.",
    )
    cost = Figure(
        MONEY.or_null, Formula(_cost, SITE, ALL["on_duty_ms"], digits=2), "The hours at the site's labour cost."
    )
    lines_per_hour = Figure(
        NUMBER.or_null,
        Formula(lambda lines, ms: per_hour(lines, ms / 1000), WORKED["lines"], WORKED["on_duty_ms"], digits=2),
        label="Lines an hour",
    )


class HourRow(BreakdownRow):
    m_per_hour = Figure(
        METRES.or_null,
        Formula(lambda mm, ms: metres_per_hour(mm, ms / 1000), RANKED["distance_mm"], RANKED["on_duty_ms"], digits=1),
        label="Per hour",
    )
    travel_share = Figure(
        SHARE.or_null,
        Formula(ratio, RANKED["travel_ms"], RANKED["observed_ms"], digits=4),
        "Of observed time.",
        label="Travelling",
    )


class ClientRow(BreakdownRow):
    m_per_line = Figure(
        METRES.or_null, Formula(metres_per, WORKED["distance_mm"], WORKED["lines"], digits=2), label="Per line"
    )
    full_cost = Figure(
        MONEY.or_null,
        Formula(_full_cost, *FULL_COST_COLUMNS, digits=2),
        "With its part of the time between jobs, by its hours.",
        label="Full cost",
    )
    full_cost_per_line = Figure(
        MONEY.or_null,
        Formula(
            lambda lines, *values: cost / lines if lines and (cost := _full_cost(*values)) else None,
            ALL["lines"],
            *FULL_COST_COLUMNS,
            digits=4,
        ),
        label="Full cost per line",
    )


P = TypeVar("P", bound=BreakdownRow)
BREAKDOWNS: dict[str, type[BreakdownRow]] = {"hour": HourRow, "client": ClientRow}


class Breakdown(Report[P], Generic[P]):
    """A row for each hour or each client. Shifts that have no parts make a last row together."""

    def __init__(self, row_class: type[P], site: Site, shifts: QuerySet[Shift]) -> None:
        super().__init__(row_class, site, shifts.order_by())
        self._stored = {each: f"breakdown__by_{name}" for name, each in BREAKDOWNS.items()}[row_class]

    def count(self) -> int:
        return len(self._groups)

    def __getitem__(self, rows: slice) -> list[P]:
        return self._groups[rows]

    def __iter__(self) -> Iterator[P]:
        return iter(self._groups)

    def total(self) -> P:
        added = *ALL.values(), *RANKED.values(), *WORKED.values(), GAPPY_MS
        sums: Cells = {column: sum(row.cells[column] for row in self) for column in added}
        return self._row(sums | {WHOLE_MS: 0, IN_JOBS_MS: 0}, None, "")

    @cached_property
    def _texts(self) -> dict[int | None, list[str | None]]:
        """The stored parts of the shifts, by how far those can be relied on."""
        is_ranked, texts = ranked(self.site), defaultdict(list)
        standing = Case(
            When(is_ranked, Case(When(breakdown__lines__gt=0, then=IS_WORKED), default=IS_RANKED)),
            When(at_least(self.site), IS_GAPPY),
        )
        for key, text in self.records.filter(result__on_duty_s__gt=0).values_list(standing, self._stored):
            texts[key].append(text)
        return texts

    @cached_property
    def lacking(self) -> dict[str, int]:
        """The sums of the shifts that have no parts, with how many there are, and how many of those never will."""
        if all(None not in texts for texts in self._texts.values()):
            return {}
        return self.records.filter(result__on_duty_s__gt=0, breakdown=None).aggregate(
            shifts=Count("pk"),
            expired=Count("pk", filter=Q(series=None)),
            lines=Sum("work__lines", default=0),
            distance_mm=Sum("result__distance_mm"),
            on_duty_s=Sum("result__on_duty_s"),
            gappy=Count("pk", filter=at_least(self.site)),
        )

    @cached_property
    def _groups(self) -> list[P]:
        parts = pl.concat([_parts([], None), *(_parts(texts, key) for key, texts in self._texts.items())])
        standing, amounts = pl.col("standing"), dict[Column, pl.Expr]()
        for columns, lowest in (ALL, 0), (RANKED, IS_RANKED), (WORKED, IS_WORKED):
            amounts |= {column: pl.col(name).filter(standing >= lowest) for name, column in columns.items()}
        amounts[GAPPY_MS] = pl.col("on_duty_ms").filter(standing == IS_GAPPY)
        # A client is the same in any letter case.
        groups = parts.group_by("kind", key=pl.col("name").str.to_lowercase()).agg(
            pl.col("name").min(), *(each.sum().alias(str(at)) for at, each in enumerate(amounts.values()))
        )
        whole = {
            WHOLE_MS: parts["on_duty_ms"].sum(),
            IN_JOBS_MS: parts.filter(pl.col("kind") != Kind.BETWEEN_JOBS)["on_duty_ms"].sum(),
        }
        rows = [
            self._row(dict(zip(amounts, sums, strict=True)) | whole, Kind(kind), name)
            for kind, _, name, *sums in groups.sort("kind", "key").iter_rows()
        ]
        if rest := self.lacking:
            known = {ALL[name]: rest[name] for name in ("lines", "distance_mm")}
            known |= {ALL["on_duty_ms"]: round(1000 * rest["on_duty_s"]), GAPPY_MS: rest["gappy"]}
            rows.append(self._row(dict.fromkeys(amounts, 0) | known | whole, Kind.NOT_BROKEN_DOWN, ""))
        return rows

    def _row(self, sums: Cells, kind: Kind | None, name: str | None) -> P:
        names = {groupings.GROUP: name or None, groupings.GROUP_NAME: name or NAMES.get(kind or Kind.NAMED, "")}
        return self.row_class(sums | names | {SITE: self.site, KIND: kind}, self.figures)


def _parts(texts: Iterable[str | None], standing: int | None) -> pl.DataFrame:
    """The sums of some shifts' stored parts."""
    text = "".join(filter(None, texts)).encode()
    rows = pl.read_csv(text, has_header=False, schema=SCHEMA) if text else pl.DataFrame(schema=SCHEMA)
    return rows.group_by("kind", "name").sum().with_columns(standing=pl.lit(standing or 0))
