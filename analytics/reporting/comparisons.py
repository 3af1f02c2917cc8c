"""The figures that set a worker beside the site's limits and beside other workers."""

from functools import partial

from django.db.models import Count, F, Max, Q

from analytics.reporting import groupings
from analytics.reporting.columns import WORKER_PK, Amount
from analytics.reporting.figures import Figure, Formula, Row
from analytics.reporting.formulas import metres_per, metres_per_hour, per_hour, public_id, ratio
from analytics.reporting.states import ranked
from analytics.reporting.units import CHANGE, COUNT, FLAG, ID, METRES, NUMBER, SECONDS, TEXT
from analytics.reporting.workload import DISTANCE_MM, ON_DUTY_S, ONE, SHIFTS
from warehouse.sites.models import Site


def over_limit(site: Site) -> Q:
    return Q(result__distance_mm__gt=site.max_shift_km * 1e6)


RANKED_MM = Amount("result__distance_mm", ranked)
PHONE_MM, LINES = Amount("result__on_foot_mm"), Amount("work__lines")
PEOPLE = Amount("worker", aggregate=partial(Count, distinct=True))


class OverloadRow(Row):
    worker = Figure(TEXT, groupings.WORKER_CODE)
    worker_name = Figure(TEXT, groupings.WORKER_NAME)
    worker_id = Figure(ID, public_id("worker", WORKER_PK))
    role = Figure(TEXT.or_null)
    shifts = Figure(COUNT, SHIFTS)
    shifts_over = Figure(COUNT, Amount(ONE, over_limit))
    furthest_shift_m = Figure(
        METRES.or_null,
        Formula(lambda mm: mm and mm / 1000, Amount("result__distance_mm", over_limit, Max)),
        "Of those over the limit.",
    )
    weeks_over = Figure(COUNT)
    furthest_week_m = Figure(METRES.or_null)
    mean_distance_m = Figure(METRES.or_null, Formula(metres_per, RANKED_MM, Amount(ONE, ranked), digits=3))
    change = Figure(CHANGE.or_null, None, "Of that mean since the period before; 0.1 is a tenth more.")
    m_per_hour = Figure(
        METRES.or_null, Formula(metres_per_hour, RANKED_MM, Amount("result__on_duty_s", ranked), digits=1)
    )
    role_m_per_hour = Figure(METRES.or_null, None, "Of the others in their role.")
    against_role = Figure(CHANGE.or_null)
    change_at_equal_work = Figure(CHANGE.or_null, None, "As `change`, for the same hours, jobs and lines.")


def _hourly(label: str, distance_mm: Amount) -> Figure[float | None]:
    return Figure(METRES.or_null, Formula(metres_per_hour, distance_mm, ON_DUTY_S), label=label)


class Habits(Row):
    """What the distance of some people's ranked shifts is made of."""

    people = Figure(COUNT, PEOPLE)
    per_shift_m = Figure(METRES.or_null, Formula(metres_per, DISTANCE_MM, SHIFTS), label="Walked per shift")
    per_shift_s = Figure(SECONDS.or_null, Formula(ratio, ON_DUTY_S, SHIFTS), label="Time on duty per shift")
    shifts_each = Figure(NUMBER.or_null, Formula(ratio, SHIFTS, PEOPLE), label="Shifts worked")
    m_per_hour = _hourly("Walked per hour on duty", DISTANCE_MM)
    going = _hourly("… going from place to place", Amount(F("result__long_range_mm") + F("result__on_foot_mm")))
    at_shelves = _hourly(
        "… at shelves and benches", Amount(F("result__short_range_mm") + F("result__unintentional_mm"))
    )
    lines_per_hour = Figure(NUMBER.or_null, Formula(per_hour, LINES, ON_DUTY_S), label="Job lines per hour on duty")
    m_per_line = Figure(
        METRES.or_null, Formula(metres_per, Amount("work__distance_mm"), LINES), label="Walked per line"
    )
    is_mostly_by_tag = Figure(FLAG, Formula(lambda phone_mm, mm: phone_mm < mm / 2, PHONE_MM, DISTANCE_MM))
