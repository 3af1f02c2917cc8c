"""The one report behind pages, the API, exports and `footwork report`."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from math import sqrt
from typing import Self

import polars as pl
from django.db.models import F, QuerySet

from analytics.ledger.groups import Row, key_of, named
from analytics.ledger.parts import TOTALS
from analytics.ledger.reading import Ledger
from analytics.workload.models import TIMED, Source
from analytics.workload.states import WITH_DATA, State, state_of
from mlcore.distance.errors import Errors
from mlcore.statuses import BY_PHONE, UNOBSERVED, USUAL, Status
from warehouse.sites.models import Site
from warehouse.units import METRES_PER_MILE
from warehouse.workforce.models import Shift

OBSERVED = tuple(status.key for status in (*USUAL, *BY_PHONE, Status.UNCERTAIN) if status not in UNOBSERVED)
ALWAYS_LISTED = {status.key for status in USUAL}
SUMMED = (
    "distance_mm",
    "on_foot_mm",
    "uncertain_mm",
    "on_duty_s",
    "riding_mm",
    "shared_error_m",
    "unobserved_m",
    *(f"{key}_s" for key in TIMED),
)
GROUPS = ("shift", "worker", "team", "role", "employer", "day", "week")


class Report:
    """Rows that are fetched as they are sliced or iterated. Times are the site's, and ids are public ones."""

    def __init__(self, site: Site, shifts: QuerySet[Shift], group_by: str = "shift") -> None:
        self.site, self.shifts, self.group_by = site, shifts, group_by
        self.ledger = Ledger(site, shifts)

    @classmethod
    def of(cls, ledger: Ledger, group_by: str = "shift") -> Self:
        """What the ledger has read already is not read again."""
        report = cls(ledger.site, ledger.shifts, group_by)
        report.ledger = ledger
        return report

    def count(self) -> int:
        return self.shifts.count() if self.group_by == "shift" else len(self._groups)

    def __getitem__(self, rows: slice) -> list[Row]:
        if self.group_by == "shift":
            return [self._shift_row(values) for values in self._shifts()[rows]]
        return [keys | self._group_figures(sums) for keys, sums in self._groups[rows]]

    def __iter__(self) -> Iterator[Row]:
        return map(self._shift_row, self._shifts().iterator()) if self.group_by == "shift" else iter(self[:])

    def total(self) -> Row:
        return self._group_figures(self._totals().select(**_sums()).row(0, named=True))

    @cached_property
    def _groups(self) -> list[tuple[Row, Row]]:
        sums = self._totals(key := key_of(self.group_by)).group_by(key).agg(**_sums())
        return named(self.site, self.group_by, sums.to_dicts())

    def _totals(self, *keys: str) -> pl.DataFrame:
        return self.ledger.read(
            TOTALS, [*keys, *(name for each in _sums().values() for name in each.meta.root_names())]
        )

    def _shifts(self) -> QuerySet[Shift, Row]:
        results = ("independent_error_m", "coverage", "reliable", "noise_m", "rate_hz", "source", "phone_version")
        return self.shifts.order_by("start", "worker__shown_code", "id").values(
            *("id", "date", "start", "end", "name", "basis", "revision", "team__name", "role__name", "employer"),
            *("worker__shown_code", "worker_id", "worker__shown_name"),
            state=state_of(self.site),
            model=F("result__model__version"),
            revision_read=F("result__revision"),
            **{name: F(f"result__{name}") for name in (*SUMMED, *results)},
        )

    def _shift_row(self, values: Row) -> Row:
        has_data = values["state"] in WITH_DATA
        by_tag = has_data and values["source"] != Source.PHONE
        analysed = values["revision_read"] is not None
        phone_version = shown_phone_version(self.site, values["phone_version"] or "")
        return {
            "worker": values["worker__shown_code"],
            "worker_name": values["worker__shown_name"],
            "worker_id": self.site.public_id("worker", values["worker_id"]),
            "team": values["team__name"],
            "role": values["role__name"],
            "employer": values["employer"],
            "date": values["date"],
            "start": self._local(values["start"]),
            "end": self._local(values["end"]),
            "shift": values["name"],
            "state": values["state"],
            **self._distances(values, has_data, values["independent_error_m"]),
            "at_least": values["state"] in (State.PARTIAL, State.UNCERTAIN),
            "on_duty_s": values["on_duty_s"],
            "m_per_hour": m_per_hour(values["distance_mm"], values["on_duty_s"])
            if values["state"] == State.COMPLETE
            else None,
            "coverage": round(values["coverage"], 4) if analysed else None,
            "status_seconds": _status_seconds(values) if analysed else None,
            "reliable": values["reliable"] if has_data else None,
            **{name: round(values[name], 3) if by_tag else None for name in ("noise_m", "rate_hz")},
            "stale": values["revision_read"] != values["revision"],
            "basis": values["basis"],
            "source": values["source"],
            "model": phone_version if values["source"] == Source.PHONE else values["model"],
            "phone_model": phone_version or None,
            "id": self.site.public_id("shift", values["id"]),
        }

    def _group_figures(self, values: Row) -> Row:
        has_data = values["workers"] > 0
        observed_s = sum(values[f"{key}_s"] for key in OBSERVED)
        return {
            **self._distances(values, has_data, sqrt(values["variance_m2"])),
            "at_least": bool(values["shifts_partial"] + values["shifts_uncertain"]),
            "on_duty_s": values["on_duty_s"],
            "m_per_hour": m_per_hour(values["ranked_mm"], values["ranked_s"]),
            "mean_distance_m": round(values["ranked_mm"] / values["shifts_complete"] / 1000, 3)
            if values["shifts_complete"]
            else None,
            "coverage": round(observed_s / (observed_s + values["unobserved_s"] or 1), 4) if has_data else None,
            "status_seconds": (seconds := _status_seconds(values)),
            "source": Source.of(seconds).value if has_data else None,
            "workers": values["workers"],
            **{name: count for name, count in values.items() if name.startswith("shifts")},
        }

    def _distances(self, values: Row, has_data: bool, independent_error_m: float) -> Row:
        figures: Row = dict.fromkeys(
            ["distance_m", "distance_low_m", "distance_high_m", "ridden_m", "by_phone_m", "uncertain_m"]
        )
        if has_data:
            distance_m = values["distance_mm"] / 1000
            errors = Errors(values["shared_error_m"], independent_error_m, values["unobserved_m"])
            others = (values[f"{name}_mm"] / 1000 for name in ("riding", "on_foot", "uncertain"))
            metres = distance_m, *errors.range_around(distance_m), *others
            figures = {name: round(value, 3) for name, value in zip(figures, metres, strict=True)}
        if self.site.units == Site.Units.MILES:
            figures["distance_mi"] = round(figures["distance_m"] / METRES_PER_MILE, 4) if has_data else None
        return figures

    def _local(self, instant: datetime) -> datetime:
        return instant.astimezone(self.site.zone)


def _sums() -> dict[str, pl.Expr]:
    state, has_data = pl.col("state"), pl.col("has_data")
    unobserved_s = pl.sum_horizontal(f"{status.key}_s" for status in UNOBSERVED)
    return {name: pl.col(name).sum() for name in SUMMED} | {
        "shifts": pl.len(),
        "workers": pl.col("worker_id").filter(has_data).n_unique(),
        **{f"shifts_{each}": (state == each.value).sum() for each in State},
        "shifts_unreliable": (has_data & ~pl.col("reliable")).sum(),  # also those that are partial or uncertain
        "variance_m2": (pl.col("independent_error_m") ** 2).sum(),
        "unobserved_m": (pl.col("unobserved_m") * has_data).sum(),
        "unobserved_s": (unobserved_s * has_data).sum(),
        "ranked_mm": (pl.col("distance_mm") * (state == State.COMPLETE.value)).sum(),
        "ranked_s": (pl.col("on_duty_s") * (state == State.COMPLETE.value)).sum(),
    }


def shown_phone_version(site: Site, version: str) -> str:
    """Under pseudonyms, only the method, since the checksum of a personal model identifies its owner."""
    return version.rpartition("-")[0] if site.has_pseudonyms else version


def m_per_hour(distance_mm: int | None, seconds: float | None) -> float | None:
    return round(3.6 * (distance_mm or 0) / seconds, 1) if seconds else None


def _status_seconds(values: Row) -> dict[str, float]:
    return {key: float(values[f"{key}_s"]) for key in TIMED if values[f"{key}_s"] or key in ALWAYS_LISTED}
