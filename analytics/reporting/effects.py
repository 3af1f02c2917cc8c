"""The figures of a change's effect."""

from analytics.reporting.figures import Figure, Row
from analytics.reporting.units import CHANGE, COUNT, DATE, FLAG, METRES, NUMBER, SECONDS, TEXT

LOW, HIGH = "The lower end of its 90 % interval.", "The upper end."
SAVED = "Negative for a loss. Null unless the effect is clear and the work was held equal."


class EffectRow(Row):
    team = Figure(TEXT.or_null, None, "Null for everyone.")
    verdict = Figure(TEXT, None, "On walking: less, more, no_effect, too_early or too_few_days.")
    modelled = Figure(FLAG, None, "The walking comes from the map and the WMS, not from tags.")
    first_day = Figure(DATE, None, "Of those compared.")
    last_day = Figure(DATE)
    is_open = Figure(FLAG, None, "More days will be added.")
    days_before = Figure(COUNT)
    days_after = Figure(COUNT)
    walking_change = Figure(CHANGE.or_null, None, "At equal work; -0.05 is 5 % less.")
    walking_low = Figure(CHANGE.or_null, None, LOW)
    walking_high = Figure(CHANGE.or_null, None, HIGH)
    time_change = Figure(CHANGE.or_null, None, "Of the time in jobs, or where none are known, of travel time.")
    time_low = Figure(CHANGE.or_null, None, LOW)
    time_high = Figure(CHANGE.or_null, None, HIGH)
    forecast_change = Figure(CHANGE.or_null, None, "To set beside `walking_change`.")
    forecast_low = Figure(CHANGE.or_null, None, LOW)
    forecast_high = Figure(CHANGE.or_null, None, HIGH)
    forecast_m_per_year = Figure(METRES.or_null, None, "What the forecast comes to for the same shifts.")
    saved_m = Figure(METRES.or_null, None, f"In the days after. {SAVED}")
    m_per_year = Figure(METRES.or_null)
    m_per_year_low = Figure(METRES.or_null, None, LOW)
    m_per_year_high = Figure(METRES.or_null, None, HIGH)
    saved_h = Figure(NUMBER.or_null, None, f"In the days after. {SAVED}")
    hours_per_year = Figure(NUMBER.or_null)
    hours_per_year_low = Figure(NUMBER.or_null, None, LOW)
    hours_per_year_high = Figure(NUMBER.or_null, None, HIGH)
    money_per_year = Figure(NUMBER.or_null, None, "Those hours at the site's labour cost, in its currency.")
    money_per_year_low = Figure(NUMBER.or_null, None, LOW)
    money_per_year_high = Figure(NUMBER.or_null, None, HIGH)
    not_held_equal = Figure(TEXT, None, "What limits these figures, in words.")


class DayRow(Row):
    date = Figure(DATE)
    after = Figure(FLAG)
    shifts = Figure(COUNT, None, "Those that count. Without tags, the WMS users.", label="Shifts")
    lines = Figure(COUNT, label="Lines")
    walked_m = Figure(METRES, label="Walked")
    expected_m = Figure(METRES, None, "For the same work without the change.", label="Expected")
    time_s = Figure(SECONDS, label="Time")
    expected_s = Figure(SECONDS, label="Expected")
