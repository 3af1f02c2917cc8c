"""The figures of a plan, all of which are predictions."""

from analytics.reporting.columns import Column
from analytics.reporting.figures import Figure, Formula, Output, Row
from analytics.reporting.formulas import metres_per_hour
from analytics.reporting.units import COUNT, FLAG, METRES, NUMBER, SECONDS, SHARE, TEXT

HOURS, PLANNED_S, PLANNED_M, BEFORE_M = Column(), Column(), Column(), Column()


def _hourly(distance_m: Column) -> Figure[float]:
    rate = Formula(lambda metres, hours: metres_per_hour(1000 * metres, 3600 * hours), distance_m, HOURS)
    return Figure(METRES, rate, listed_in=Output.NONE)


class LoadRow(Row):
    worker = Figure(TEXT)
    worker_name = Figure(TEXT)
    hours = Figure(NUMBER, HOURS)
    recent_m_per_hour = Figure(METRES.or_null)
    jobs = Figure(COUNT)
    distance_m = Figure(METRES, PLANNED_M)
    seconds = Figure(SECONDS, PLANNED_S)
    share_of_hours = Figure(
        SHARE,
        Formula(lambda s, hours: s / (hours * 3600), PLANNED_S, HOURS, digits=4),
        "How much of their hours the jobs take.",
    )
    over_limit = Figure(FLAG, None, "Only a manager's change can make it so.")
    before_jobs = Figure(COUNT, None, "In the allocation that it is compared with.")
    before_distance_m = Figure(METRES, BEFORE_M)
    before_seconds = Figure(SECONDS)
    max_m = Figure(METRES.or_null, None, "The most that their jobs may add up to.")
    m_per_hour, before_m_per_hour = _hourly(PLANNED_M), _hourly(BEFORE_M)


class NeedRow(Row):
    work_hours = Figure(NUMBER)
    pickers = Figure(COUNT, None, "The fewest whose hours and distance limits hold the work.")
    load = Figure(SHARE, None, "Of those pickers' hours.")
    set_by_distance = Figure(FLAG, None, "Fewer would have the time, but would walk too far.")
    crew = Figure(COUNT, None, "How many the plan has.")
    crew_load = Figure(SHARE)


class RotationRow(Row):
    worker = Figure(TEXT)
    worker_name = Figure(TEXT)
    heavy_days = Figure(COUNT, None, "In the seven before the plan's date.")
    partner = Figure(TEXT.or_null, None, "Someone on the same shift with lighter work, to change places with.")
    partner_name = Figure(TEXT.or_null)
    partner_role = Figure(TEXT.or_null)


class PlannedRow(Row):
    job = Figure(TEXT)
    worker = Figure(TEXT.or_null, None, "Null where it fits nobody's hours or cap.")
    wms_user = Figure(TEXT.or_null)
    worker_name = Figure(TEXT.or_null)
    type = Figure(TEXT)
    lines = Figure(COUNT)
    distance_m = Figure(METRES)
    seconds = Figure(SECONDS)
    before = Figure(TEXT.or_null)
    approved = Figure(FLAG)
    trip = Figure(COUNT.or_null, None, "Jobs with the same number are picked together.")
    conflict = Figure(TEXT.or_null, listed_in=Output.NONE)
