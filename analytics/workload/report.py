"""The one query behind pages, the API, exports and `footwork report`."""

from collections.abc import Iterator
from datetime import datetime
from math import sqrt
from typing import Any

from django.db.models import Avg, Case, Count, F, Q, QuerySet, Sum, TextChoices, Value, When
from django.db.models.functions import TruncWeek
from django.utils import timezone

from analytics.workload.models import TIMED, Source
from mlcore.distance.errors import Errors
from mlcore.statuses import BY_PHONE, UNOBSERVED, USUAL
from warehouse.sites.models import Site
from warehouse.units import METRES_PER_MILE
from warehouse.workforce.models import Shift, shown_name

Row = dict[str, Any]

OBSERVED = tuple(status.key for status in (*USUAL, *BY_PHONE) if status not in UNOBSERVED)
ALWAYS_LISTED = {status.key for status in USUAL}
SUMMED = ("distance_mm", "on_foot_mm", "riding_mm", "shared_error_m", "unobserved_m", *(f"{key}_s" for key in TIMED))
GROUPS = {
    "shift": ("start", "worker__code", "id"),
    "worker": ("worker__code", "worker_id", "worker__name"),
    "team": ("team__name",),
    "day": ("date",),
    "week": ("week",),
}
HAS_DATA = Q(result__has_data=True)
STALE = Q(result__isnull=True) | Q(result__revision__lt=F("revision"))


class State(TextChoices):
    COMPLETE = "complete"
    PARTIAL = "partial", "Low coverage"  # so the distance reads "at least"
    NO_DATA = "no_data", "No data"
    UPCOMING = "upcoming"
    PENDING = "pending", "Not yet analysed"


def stale(shifts: QuerySet[Shift]) -> QuerySet[Shift]:
    return shifts.filter(STALE)


class Report:
    """Rows that are fetched as they are sliced or iterated. Times are the site's."""

    def __init__(self, site: Site, shifts: QuerySet[Shift], group_by: str = "shift") -> None:
        self.site, self.group_by = site, group_by
        self._shifts = shifts
        complete = HAS_DATA & Q(result__coverage__gte=site.min_coverage_percent / 100)
        future = Q(start__gt=timezone.now())
        self._states = {
            State.COMPLETE: complete,
            State.PARTIAL: HAS_DATA & Q(result__coverage__lt=site.min_coverage_percent / 100),
            State.NO_DATA: Q(result__has_data=False) & ~future,
            State.UPCOMING: Q(result__has_data=False) & future,
            State.PENDING: Q(result__isnull=True),
        }

    def count(self) -> int:
        return self._shifts.count() if self.group_by == "shift" else self._groups().distinct().count()

    def __getitem__(self, rows: slice) -> list[Row]:
        return [self._row(values) for values in self._query()[rows]]

    def __iter__(self) -> Iterator[Row]:
        return map(self._row, self._query().iterator())

    def total(self) -> Row:
        return self._group_figures(self._shifts.aggregate(**self._aggregates()))

    def _groups(self) -> QuerySet[Shift, Row]:
        keys = GROUPS[self.group_by]
        return self._shifts.annotate(week=TruncWeek("date")).values(*keys).order_by(F(keys[0]).asc(nulls_last=True))

    def _query(self) -> QuerySet[Shift, Row]:
        if self.group_by != "shift":
            return self._groups().annotate(**self._aggregates())
        results = (
            *SUMMED,
            "independent_error_m",
            "coverage",
            "reliable",
            "noise_m",
            "rate_hz",
            "source",
            "phone_version",
        )
        return self._shifts.order_by(*GROUPS["shift"]).values(
            *("id", "date", "start", "end", "name", "basis", "revision", "team__name", *GROUPS["worker"]),
            state=Case(*(When(condition, Value(state.value)) for state, condition in self._states.items())),
            model=F("result__model__version"),
            revision_read=F("result__revision"),
            **{name: F(f"result__{name}") for name in results},
        )

    def _aggregates(self) -> dict[str, Any]:
        error = F("result__independent_error_m")
        sums = {name: Sum(f"result__{name}", default=0) for name in SUMMED}
        return sums | {
            "shifts": Count("id"),
            "workers": Count("worker", distinct=True, filter=HAS_DATA),
            **{f"shifts_{state}": Count("id", filter=condition) for state, condition in self._states.items()},
            "shifts_unreliable": Count("id", filter=Q(result__reliable=False)),
            "variance_m2": Sum(error * error, default=0),
            "unobserved_m": Sum("result__unobserved_m", filter=HAS_DATA, default=0),
            "unobserved_s": Sum(F("result__no_signal_s") + F("result__suspect_s"), filter=HAS_DATA, default=0),
            "mean_mm": Avg("result__distance_mm", filter=self._states[State.COMPLETE]),
        }

    def _row(self, values: Row) -> Row:
        keys: Row = {}
        if "worker_id" in values:
            code, name = values["worker__code"], values["worker__name"]
            keys = {"worker": code, "worker_name": shown_name(code, name), "worker_id": values["worker_id"]}
        keys |= {name.removesuffix("__name"): values[name] for name in ("team__name", "date", "week") if name in values}
        return keys | (self._shift_figures(values) if self.group_by == "shift" else self._group_figures(values))

    def _shift_figures(self, values: Row) -> Row:
        has_data = values["state"] in (State.COMPLETE, State.PARTIAL)
        by_tag = has_data and values["source"] != Source.PHONE
        analysed = values["revision_read"] is not None
        return {
            "start": self._local(values["start"]),
            "end": self._local(values["end"]),
            "shift": values["name"],
            "state": values["state"],
            **self._distances(values, has_data, values["independent_error_m"]),
            "at_least": values["state"] == State.PARTIAL,
            "coverage": round(values["coverage"], 4) if analysed else None,
            "status_seconds": _status_seconds(values) if analysed else None,
            "reliable": values["reliable"] if has_data else None,
            **{name: round(values[name], 3) if by_tag else None for name in ("noise_m", "rate_hz")},
            "stale": values["revision_read"] != values["revision"],
            "basis": values["basis"],
            "source": values["source"],
            "model": values["phone_version"] if values["source"] == Source.PHONE else values["model"],
            "phone_model": values["phone_version"] or None,
            "id": values["id"],
        }

    def _group_figures(self, values: Row) -> Row:
        has_data = bool(values["shifts_complete"] + values["shifts_partial"])
        observed_s = sum(values[f"{key}_s"] for key in OBSERVED)
        return {
            **self._distances(values, has_data, sqrt(values["variance_m2"])),
            "at_least": bool(values["shifts_partial"]),
            "mean_distance_m": None if values["mean_mm"] is None else round(float(values["mean_mm"]) / 1000, 3),
            "coverage": round(observed_s / (observed_s + values["unobserved_s"]), 4) if has_data else None,
            "status_seconds": (seconds := _status_seconds(values)),
            "source": Source.of(seconds).value if has_data else None,
            "workers": values["workers"],
            **{name: count for name, count in values.items() if name.startswith("shifts")},
        }

    def _distances(self, values: Row, has_data: bool, independent_error_m: float) -> Row:
        figures: Row = dict.fromkeys(["distance_m", "distance_low_m", "distance_high_m", "ridden_m", "by_phone_m"])
        if has_data:
            distance_m = values["distance_mm"] / 1000
            errors = Errors(values["shared_error_m"], independent_error_m, values["unobserved_m"])
            metres = (
                distance_m,
                *errors.range_around(distance_m),
                values["riding_mm"] / 1000,
                values["on_foot_mm"] / 1000,
            )
            figures = {name: round(value, 3) for name, value in zip(figures, metres, strict=True)}
        if self.site.units == Site.Units.MILES:
            figures["distance_mi"] = round(figures["distance_m"] / METRES_PER_MILE, 4) if has_data else None
        return figures

    def _local(self, instant: datetime) -> datetime:
        return instant.astimezone(self.site.zone)


def _status_seconds(values: Row) -> dict[str, float]:
    return {key: float(values[f"{key}_s"]) for key in TIMED if values[f"{key}_s"] or key in ALWAYS_LISTED}
