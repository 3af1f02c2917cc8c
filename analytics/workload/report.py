"""The one query behind pages, the API, exports and `footwork report`."""

from collections.abc import Iterator
from datetime import datetime
from math import sqrt
from typing import Any

from django.db.models import Case, Count, F, Q, QuerySet, Sum, TextChoices, Value, When
from django.utils import timezone

from analytics.workload.models import TIMED, Source
from mlcore.distance.errors import Errors
from mlcore.statuses import BY_PHONE, UNOBSERVED, USUAL, Status
from warehouse.sites.models import Site
from warehouse.units import METRES_PER_MILE
from warehouse.workforce.models import Shift

Row = dict[str, Any]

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
GROUPS = {
    "shift": ("start", "worker__shown_code", "id"),
    "worker": ("worker__shown_code", "worker_id", "worker__shown_name"),
    "team": ("team__name",),
    "role": ("role__name",),
    "employer": ("employer",),
    "day": ("date",),
    "week": ("week",),
}
MAX_UNCERTAIN_SHARE = 0.05
HAS_DATA = Q(result__has_data=True)
STALE = Q(result__isnull=True) | Q(result__revision__lt=F("revision"), frozen=False)


class State(TextChoices):
    COMPLETE = "complete"
    PARTIAL = "partial", "Low coverage"  # so the distance reads "at least"
    UNCERTAIN = "uncertain", "Partly uncertain"  # likewise: a driver's walking cannot be told from riding
    NO_DATA = "no_data", "No data"
    UPCOMING = "upcoming"
    PENDING = "pending", "Not yet analysed"


def stale(shifts: QuerySet[Shift]) -> QuerySet[Shift]:
    return shifts.filter(STALE)


def _complete(site: Site, of: str = "") -> Q:
    certain = {f"{of}result__uncertain_mm__lte": F(f"{of}result__distance_mm") * MAX_UNCERTAIN_SHARE}
    return Q(
        **{f"{of}result__has_data": True, f"{of}result__coverage__gte": site.min_coverage_percent / 100}, **certain
    )


def _states(site: Site) -> dict[State, Q]:
    covered = Q(result__coverage__gte=site.min_coverage_percent / 100)
    uncertain = Q(result__uncertain_mm__gt=F("result__distance_mm") * MAX_UNCERTAIN_SHARE)
    future = Q(start__gt=timezone.now())
    return {
        State.COMPLETE: _complete(site),
        State.PARTIAL: HAS_DATA & Q(result__coverage__lt=site.min_coverage_percent / 100),
        State.UNCERTAIN: HAS_DATA & covered & uncertain,
        State.NO_DATA: Q(result__has_data=False) & ~future,
        State.UPCOMING: Q(result__has_data=False) & future,
        State.PENDING: Q(result__isnull=True),
    }


def state_of(site: Site) -> Case:
    return Case(*(When(condition, Value(state.value)) for state, condition in _states(site).items()))


def ranked(site: Site, of: str = "") -> Q:
    """The shifts that rankings, averages and plans rest on. `of` is the lookup that leads to a shift."""
    return _complete(site, of) & Q(**{f"{of}result__on_duty_s__gt": 0})


class Report:
    """Rows that are fetched as they are sliced or iterated. Times are the site's."""

    def __init__(self, site: Site, shifts: QuerySet[Shift], group_by: str = "shift") -> None:
        self.site, self.group_by = site, group_by
        self.shifts = shifts
        self._states = _states(site)

    def count(self) -> int:
        return self.shifts.count() if self.group_by == "shift" else self._groups().distinct().count()

    def __getitem__(self, rows: slice) -> list[Row]:
        return [self._row(values) for values in self._query()[rows]]

    def __iter__(self) -> Iterator[Row]:
        return map(self._row, self._query().iterator())

    def total(self) -> Row:
        return self._group_figures(self.shifts.aggregate(**self._aggregates()))

    def with_total(self) -> tuple[list[Row], Row]:
        """From one pass. Only for a report by worker, whose headcounts add up."""
        groups = list(self._query())
        sums = {name: sum(each[name] or 0 for each in groups) for name in self._aggregates()}
        return [self._row(each) for each in groups], self._group_figures(sums)

    def _groups(self) -> QuerySet[Shift, Row]:
        keys = GROUPS[self.group_by]
        return self.shifts.values(*keys).order_by(F(keys[0]).asc(nulls_last=True))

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
        return self.shifts.order_by(*GROUPS["shift"]).values(
            *(
                "id",
                "date",
                "start",
                "end",
                "name",
                "basis",
                "revision",
                "team__name",
                "role__name",
                "employer",
                *GROUPS["worker"],
            ),
            state=state_of(self.site),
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
            "unobserved_s": Sum(
                F("result__no_signal_s") + F("result__suspect_s") + F("result__parked_s"), filter=HAS_DATA, default=0
            ),
            "ranked_mm": Sum("result__distance_mm", filter=self._states[State.COMPLETE]),
            "ranked_s": Sum("result__on_duty_s", filter=self._states[State.COMPLETE]),
        }

    def _row(self, values: Row) -> Row:
        keys: Row = {}
        if "worker_id" in values:
            code, name = values["worker__shown_code"], values["worker__shown_name"]
            keys = {"worker": code, "worker_name": name, "worker_id": values["worker_id"]}
        keys |= {
            name.removesuffix("__name"): values[name]
            for name in ("team__name", "role__name", "employer", "date", "week")
            if name in values
        }
        return keys | (self._shift_figures(values) if self.group_by == "shift" else self._group_figures(values))

    def _shift_figures(self, values: Row) -> Row:
        has_data = values["state"] in (State.COMPLETE, State.PARTIAL, State.UNCERTAIN)
        by_tag = has_data and values["source"] != Source.PHONE
        analysed = values["revision_read"] is not None
        return {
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
            "model": values["phone_version"] if values["source"] == Source.PHONE else values["model"],
            "phone_model": values["phone_version"] or None,
            "id": values["id"],
        }

    def _group_figures(self, values: Row) -> Row:
        has_data = bool(values["shifts_complete"] + values["shifts_partial"] + values["shifts_uncertain"])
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


def m_per_hour(distance_mm: int | None, seconds: float | None) -> float | None:
    return round(3.6 * (distance_mm or 0) / seconds, 1) if seconds else None


def _status_seconds(values: Row) -> dict[str, float]:
    return {key: float(values[f"{key}_s"]) for key in TIMED if values[f"{key}_s"] or key in ALWAYS_LISTED}
