"""The figures of the workload report, for one shift and for a group of them."""

from collections.abc import Callable
from functools import partial
from math import sqrt
from operator import ne
from typing import Unpack

from django.db.models import Count, F, Q, QuerySet, Value

from analytics.reporting import groupings
from analytics.reporting.columns import DAY, SITE, WORKER_PK, Amount, Column
from analytics.reporting.figures import Figure, Formula, Output, Row
from analytics.reporting.formulas import local_time, metres_per, metres_per_hour, public_id
from analytics.reporting.report import GroupedReport, Report, Scope, naming_columns
from analytics.reporting.states import HAS_DATA, OBSERVED, TIMED, MeasuredBy, State, at_least, in_state, state_of
from analytics.reporting.units import (
    COUNT,
    COVERAGE,
    DATE,
    FLAG,
    ID,
    METRES,
    NUMBER,
    SECONDS,
    SECONDS_BY_STATUS,
    TEXT,
    TIME,
    one_of,
)
from mlcore.distance.errors import Errors
from mlcore.statuses import UNOBSERVED, USUAL
from warehouse.sites.models import Site
from warehouse.units import METRES_PER_MILE
from warehouse.workforce.models import Shift

ONE = Value(1)
ALWAYS_LISTED = {status.key for status in USUAL}

SHIFTS, WITH_DATA = Amount(ONE), Amount(ONE, HAS_DATA)
IN_STATE = {state: Amount(ONE, in_state(state)) for state in State}
DISTANCE_MM, ON_DUTY_S = Amount("result__distance_mm"), Amount("result__on_duty_s")
COMPLETE_MM = Amount("result__distance_mm", in_state(State.COMPLETE))
COMPLETE_S = Amount("result__on_duty_s", in_state(State.COMPLETE))
STATUS_S = {key: Amount(f"result__{key}_s") for key in TIMED}
UNOBSERVED_S = Amount(sum((F(f"result__{status.key}_s") for status in UNOBSERVED), Value(0.0)), HAS_DATA)
SHARED_ERROR_M, UNOBSERVED_M = Amount("result__shared_error_m"), Amount("result__unobserved_m", HAS_DATA)
UNOBSERVED_LOW_M = Amount("result__unobserved_low_m")
VARIANCE_M2 = Amount(F("result__independent_error_m") * F("result__independent_error_m"))
# Of single shifts.
STATE, SOURCE, MODEL = Column(state_of), Column("result__source"), Column("result__model__version")
PHONE_VERSION, IS_RELIABLE = Column("result__phone_version"), Column("result__reliable")
SHIFT_COVERAGE, REVISIONS = Column("result__coverage"), (Column("revision"), Column("result__revision"))


def measured(function: Callable[..., object], *columns: Column, digits: int | None = None) -> Formula:
    """A formula that is null where no shift has data."""
    return Formula(lambda shifts, *values: function(*values) if shifts else None, WITH_DATA, *columns, digits=digits)


def measured_m(distance_mm: Amount) -> Formula:
    return measured(lambda mm: mm / 1000, distance_mm)


def _likely(end: int) -> Formula:
    def edge_m(distance_mm: int, shared_m: float, variance_m2: float, *unobserved_m: float) -> float:
        return Errors(shared_m, sqrt(variance_m2), *unobserved_m).range_around(distance_mm / 1000)[end]

    return measured(edge_m, DISTANCE_MM, SHARED_ERROR_M, VARIANCE_M2, UNOBSERVED_M, UNOBSERVED_LOW_M, digits=3)


def _status_seconds(*seconds: float | None) -> dict[str, float] | None:
    if seconds[0] is None:  # not yet analysed
        return None
    return {key: float(own or 0) for key, own in zip(TIMED, seconds, strict=True) if own or key in ALWAYS_LISTED}


def _coverage(unobserved_s: float, *observed_s: float) -> float:
    return sum(observed_s) / (sum(observed_s) + unobserved_s or 1)


def _of_tag(lookup: str) -> Formula:
    return measured(
        lambda source, value: None if source == MeasuredBy.PHONE else value, SOURCE, Column(lookup), digits=3
    )


def phone_version(site: Site, version: str | None) -> str | None:
    """Under pseudonyms, only the method, since the checksum of a personal model identifies its owner."""
    return (version.rpartition("-")[0] if version and site.has_pseudonyms else version) or None


def _model(site: Site, source: str | None, tag_version: str | None, version: str | None) -> str | None:
    return (phone_version(site, version) or "") if source == MeasuredBy.PHONE else tag_version


class Keys(Row):
    """Whose shifts a row is about. A group has those of its grouping."""

    worker = Figure(TEXT, groupings.WORKER_CODE)
    worker_name = Figure(TEXT, groupings.WORKER_NAME)
    worker_id = Figure(ID, public_id("worker", WORKER_PK), listed_in=Output.JSON)
    team = Figure(TEXT.or_null, groupings.TEAM_NAME, in_team_totals=True)
    role = Figure(TEXT.or_null, groupings.ROLE_NAME)
    employer = Figure(TEXT, groupings.EMPLOYER)
    date = Figure(DATE, DAY, in_team_totals=True)


class ShiftKeys(Keys):
    id = Figure(ID, public_id("shift", Column("id")))
    start = Figure(TIME, local_time("start"))
    end = Figure(TIME, local_time("end"))
    shift = Figure(TEXT, "name")
    basis = Figure(one_of(Shift.Basis), "basis")
    phone_model = Figure(TEXT.or_null, Formula(phone_version, SITE, PHONE_VERSION))


class Sums(Row, more={f"{key}_s": Figure(SECONDS.or_null, STATUS_S[key], listed_in=Output.FILES) for key in TIMED}):
    """Figures that add up over any rows. Shifts, groups and the BI feed all have them."""

    distance_m = Figure(
        METRES.or_null,
        measured_m(DISTANCE_MM),
        "On foot. Null where there is no data.",
        label="Walked",
        in_team_totals=True,
    )
    uncertain_m = Figure(
        METRES.or_null,
        measured_m(Amount("result__uncertain_mm")),
        "Walked or ridden, by a driver whose truck has no tag.",
    )
    on_duty_s = Figure(SECONDS.or_null, ON_DUTY_S, "Without breaks.", in_team_totals=True)


class Workload(Sums):
    """The other figures that both a shift and a group have."""

    distance_mi = Figure(
        NUMBER.or_null,
        measured(lambda mm: mm / 1000 / METRES_PER_MILE, DISTANCE_MM, digits=4),
        "For sites that use miles.",
        in_team_totals=True,
        only_if=lambda site: site.units == Site.Units.MILES,
    )
    distance_low_m = Figure(METRES.or_null, _likely(0), "Of all that was walked, observed or not.", in_team_totals=True)
    distance_high_m = Figure(METRES.or_null, _likely(1), "Likewise.", in_team_totals=True)
    at_least = Figure(
        FLAG,
        Formula(bool, Amount(ONE, at_least)),
        "A shift's coverage is below the site's minimum, or it is partly uncertain.",
        in_team_totals=True,
    )
    ridden_m = Figure(METRES.or_null, measured_m(Amount("result__riding_mm")), label="Ridden")
    by_phone_m = Figure(
        METRES.or_null, measured_m(Amount("result__on_foot_mm")), "The part of `distance_m` that phones measured."
    )
    m_per_hour = Figure(
        METRES.or_null,
        Formula(metres_per_hour, COMPLETE_MM, COMPLETE_S, digits=1),
        "On duty, over complete shifts.",
        label="Per hour",
        in_team_totals=True,
    )
    status_seconds = Figure(
        SECONDS_BY_STATUS.or_null, Formula(_status_seconds, *STATUS_S.values()), ", ".join(TIMED), listed_in=Output.JSON
    )


FIRST_FIGURES = """distance_m distance_mi distance_low_m distance_high_m at_least ridden_m coverage stationary_s
    unintentional_s short_range_s long_range_s riding_s no_signal_s suspect_s"""
LATER_FIGURES = "on_foot_s in_place_s uncertain_s parked_s off_duty_s by_phone_m uncertain_m on_duty_s m_per_hour"


class ShiftRow(Workload, ShiftKeys):
    first_in_files = f"""worker worker_name team date start end shift state {FIRST_FIGURES}
        reliable noise_m rate_hz stale basis source model id {LATER_FIGURES} phone_model role employer measured_until"""

    state = Figure(one_of(State), STATE)
    measured_until = Figure(
        TIME.or_null, local_time("result__measured_until"), "How far its figures reach. Null once it is over."
    )
    coverage = Figure(
        COVERAGE.or_null,
        Formula(lambda state, share: None if state == State.UPCOMING else share, STATE, SHIFT_COVERAGE, digits=4),
        "From 0 to 1.",
    )
    reliable = Figure(
        FLAG.or_null, measured(bool, IS_RELIABLE), "False for a very noisy or slow tag, or two with one id."
    )
    noise_m = Figure(METRES.or_null, _of_tag("result__noise_m"), "The jitter of its fixes, along one axis.")
    rate_hz = Figure(NUMBER.or_null, _of_tag("result__rate_hz"))
    stale = Figure(FLAG, Formula(ne, *REVISIONS), "Its inputs have changed since it was analysed.")
    source = Figure(one_of(MeasuredBy).or_null, SOURCE)
    model = Figure(
        TEXT.or_null,
        Formula(_model, SITE, SOURCE, MODEL, PHONE_VERSION),
        "The tag's, unless a phone measured all of it.",
    )


class GroupRow(Workload, Keys):
    first_in_files = f"""worker worker_name team role employer date week month shift_name {FIRST_FIGURES}
        mean_distance_m workers shifts
        shifts_complete shifts_partial shifts_no_data shifts_upcoming shifts_pending shifts_unreliable
        {LATER_FIGURES} source shifts_uncertain shifts_running"""

    week = Figure(DATE, groupings.WEEK, "Its Monday.", in_team_totals=True)
    month = Figure(TEXT, groupings.MONTH, "Such as 2026-03.", in_team_totals=True)
    shift_name = Figure(TEXT, groupings.SHIFT_NAME, "Such as Night.")
    mean_distance_m = Figure(
        METRES.or_null,
        Formula(metres_per, COMPLETE_MM, IN_STATE[State.COMPLETE], digits=3),
        "Per complete shift.",
        label="Per shift",
        in_team_totals=True,
    )
    coverage = Figure(
        COVERAGE.or_null,
        measured(_coverage, UNOBSERVED_S, *(STATUS_S[key] for key in OBSERVED), digits=4),
        "From 0 to 1.",
        in_team_totals=True,
    )
    source = Figure(
        one_of(MeasuredBy).or_null,
        measured(lambda *seconds: MeasuredBy.of(dict(zip(TIMED, seconds, strict=True))).value, *STATUS_S.values()),
    )
    workers = Figure(
        COUNT, Amount("worker", HAS_DATA, partial(Count, distinct=True)), "With data.", in_team_totals=True
    )
    shifts = Figure(COUNT, SHIFTS, in_team_totals=True)
    shifts_complete = Figure(COUNT, IN_STATE[State.COMPLETE], in_team_totals=True)
    shifts_partial = Figure(COUNT, IN_STATE[State.PARTIAL], in_team_totals=True)
    shifts_uncertain = Figure(COUNT, IN_STATE[State.UNCERTAIN], in_team_totals=True)
    shifts_running = Figure(COUNT, IN_STATE[State.RUNNING], in_team_totals=True)
    shifts_no_data = Figure(COUNT, IN_STATE[State.NO_DATA], in_team_totals=True)
    shifts_upcoming = Figure(COUNT, IN_STATE[State.UPCOMING], in_team_totals=True)
    shifts_pending = Figure(COUNT, IN_STATE[State.PENDING], in_team_totals=True)
    shifts_unreliable = Figure(
        COUNT, Amount(ONE, HAS_DATA & Q(result__reliable=False)), "With those that are also partial or uncertain."
    )

    @classmethod
    def schema_options(cls, figure: Figure) -> dict[str, bool]:
        options = super().schema_options(figure)
        if naming_columns(figure):
            return options | {"required": False}
        return options | {"allow_null": figure.unit.nullable or not figure.in_team_totals}


def by_shift(site: Site, shifts: QuerySet[Shift]) -> Report[ShiftRow]:
    return Report(ShiftRow, site, shifts.order_by("start", "worker__shown_code", "id"))


def by_group(site: Site, shifts: QuerySet[Shift], group_by: str, **scope: Unpack[Scope]) -> GroupedReport[GroupRow]:
    return GroupedReport(GroupRow, site, shifts, groupings.GROUPINGS[group_by], **scope)
