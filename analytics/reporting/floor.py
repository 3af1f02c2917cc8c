"""The figures of the floor: zones, flows between them, square metres and walks, alone and beside another period."""

from functools import partial

from rest_framework.serializers import ChoiceField

from analytics.reporting.figures import Figure, Formula, Output, Row
from analytics.reporting.formulas import change
from analytics.reporting.units import CHANGE, COUNT, ID, METRES, NUMBER, SECONDS, SHARE, TEXT, Unit


def _other() -> Figure[float | None]:
    return Figure(NUMBER.or_null, None, "In the period to compare with, as measured.", is_optional=True)


def _difference() -> Figure[float | None]:
    return Figure(
        NUMBER.or_null, None, "This period less that one, for the work of 100 of its hours.", is_optional=True
    )


def _interval() -> tuple[Figure[float | None], Figure[float | None]]:
    about = "end of its 90 % interval. Null unless both periods have three days with any."
    return (
        Figure(CHANGE.or_null, None, f"The lower {about}", is_optional=True),
        Figure(CHANGE.or_null, None, f"The upper {about}", is_optional=True),
    )


class Compared(Row):
    """Has the time in which someone's place is known, for both periods. The other's is scaled to equal work."""

    placed_s = Figure(SECONDS, listed_in=Output.NONE)
    other_placed_s = Figure(SECONDS, listed_in=Output.NONE)


def _change(figure: Figure, other: Figure) -> Figure[float | None]:
    def at_equal_work(now: float, then: float | None, placed_s: float, other_placed_s: float) -> float | None:
        return change(now / placed_s, then / other_placed_s) if then and placed_s and other_placed_s else None

    columns = (each.columns[0] for each in (figure, other, Compared.placed_s, Compared.other_placed_s))
    about = "Against that period, at equal work; 0.1 is a tenth more."
    return Figure(CHANGE.or_null, Formula(at_equal_work, *columns), about, is_optional=True)


class ZoneTime(Row):
    zone = Figure(TEXT)
    zone_id = Figure(ID.or_null, None, "Null for the two rows that make up the rest.")
    floor = Figure(TEXT.or_null)
    seconds = Figure(SECONDS, None, "On duty.")
    share = Figure(SHARE)
    visits = Figure(COUNT.or_null)
    distance_m = Figure(METRES)


class ComparedZoneTime(Compared, ZoneTime):
    other_seconds, other_share, other_visits, other_distance_m = _other(), _other(), _other(), _other()
    change_seconds = _change(ZoneTime.seconds, other_seconds)
    change_visits = _change(ZoneTime.visits, other_visits)
    change_distance_m = _change(ZoneTime.distance_m, other_distance_m)
    change_seconds_low, change_seconds_high = _interval()
    change_visits_low, change_visits_high = _interval()
    change_distance_m_low, change_distance_m_high = _interval()


class Flow(Row):
    source = Figure(TEXT)
    source_id = Figure(ID)
    target = Figure(TEXT)
    target_id = Figure(ID)
    moves = Figure(COUNT)


class ComparedFlow(Compared, Flow):
    other_moves = _other()
    change_moves = _change(Flow.moves, other_moves)
    change_moves_low, change_moves_high = _interval()


class Cell(Row):
    floor = Figure(TEXT)
    x_m = Figure(COUNT, None, "Of the lower left corner of a square metre.")
    y_m = Figure(COUNT)
    traffic_m = Figure(METRES)
    dwell_s = Figure(SECONDS)
    crowded_s = Figure(SECONDS)


class ComparedCell(Cell):
    other_traffic_m, other_dwell_s, other_crowded_s = _other(), _other(), _other()
    difference_traffic_m, difference_dwell_s, difference_crowded_s = _difference(), _difference(), _difference()


class WalkPoint(Row):
    walk = Figure(COUNT)
    floor = Figure(TEXT)
    x_m = Figure(METRES)
    y_m = Figure(METRES)


class ComparedWalkPoint(WalkPoint):
    period = Figure(Unit[str](partial(ChoiceField, ["chosen", "other"])), is_optional=True)
