"""The figures of savings, all of which are forecasts or replays."""

from analytics.reporting.figures import Figure, Output, Row
from analytics.reporting.units import COUNT, DATE, FLAG, METRES, NUMBER, SHARE, TEXT, TIME


class Proposal(Row):
    key = Figure(TEXT, None, "`slotting`, `batching`, `sequence`, `scenario-ID`, or several joined by commas.")
    name = Figure(TEXT)
    share = Figure(SHARE.or_null, None, "Of the travel in pick jobs. Null while it is worked out, or with a problem.")
    share_low = Figure(SHARE.or_null, None, "Each low and high bound a 90 % range.")
    share_high = Figure(SHARE.or_null)
    m_per_year = Figure(METRES.or_null)
    m_per_year_low = Figure(METRES.or_null)
    m_per_year_high = Figure(METRES.or_null)
    hours_per_year = Figure(NUMBER.or_null)
    hours_per_year_low = Figure(NUMBER.or_null)
    hours_per_year_high = Figure(NUMBER.or_null)
    fte = Figure(NUMBER.or_null, None, "Full-time equivalents.")
    money_per_year = Figure(NUMBER.or_null, None, "Null until the site has a labour cost.")
    money_per_year_low = Figure(NUMBER.or_null)
    money_per_year_high = Figure(NUMBER.or_null)
    currency = Figure(TEXT)
    swap_count = Figure(COUNT)
    effort_hours = Figure(NUMBER.or_null, None, "Null for a scenario that states neither work nor costs.")
    other_cost = Figure(NUMBER)
    payback_days = Figure(NUMBER.or_null, None, "Null if it saves nothing, or if the effort cannot be priced.")
    modelled = Figure(FLAG, None, "Tags did not measure the walking and the pace.")
    problem = Figure(TEXT, None, "Why there is no figure.")
    removable = Figure(FLAG, listed_in=Output.NONE)

    @property
    def is_combination(self) -> bool:
        return "," in self.key

    @property
    def is_sure(self) -> bool:
        return (self.share_low or 0) > 0


class SwapRow(Row):
    number = Figure(COUNT, None, "The order to do them in. No bin is in two swaps, so any may be skipped.")
    location = Figure(TEXT, None, "The busier of the two bins.")
    with_location = Figure(TEXT)
    floor = Figure(TEXT)
    sku = Figure(TEXT, None, "What was last picked there, if the jobs say.")
    with_sku = Figure(TEXT)
    lines = Figure(COUNT, None, "Recent picks of its goods.")
    with_lines = Figure(COUNT)
    share = Figure(SHARE, None, "Of travel, saved by the swaps up to this one.")
    share_low = Figure(SHARE)
    share_high = Figure(SHARE)
    hours_per_year = Figure(NUMBER, None, "Also of the swaps up to this one.")
    money_per_year = Figure(NUMBER.or_null)
    x_m = Figure(NUMBER)
    y_m = Figure(NUMBER)
    with_x_m = Figure(NUMBER)
    with_y_m = Figure(NUMBER)
    done = Figure(FLAG, None, "It is recorded as a change, and leaves the list once that is renewed.")


class SortNumberRow(Row):
    location = Figure(TEXT)
    floor = Figure(TEXT)
    sort_number = Figure(COUNT)


class BatchingDayRow(Row):
    date = Figure(DATE)
    trips = Figure(COUNT, None, "As they were picked. Jobs that were batched are one.")
    distance_m = Figure(METRES, label="Travel")
    batched_m = Figure(METRES, label="With batching")
    share = Figure(SHARE, label="Saved")
    hours = Figure(NUMBER, label="Hours saved")


class TripLineRow(Row):
    trip = Figure(COUNT.or_null, None, "In the order to start them. Null for a job that is in none.")
    stop = Figure(COUNT.or_null, None, "In the order to walk.")
    job = Figure(TEXT)
    location = Figure(TEXT)
    sku = Figure(TEXT)
    quantity = Figure(NUMBER.or_null)
    order = Figure(TEXT)
    due = Figure(TIME.or_null)
    late = Figure(FLAG, None, "The job is expected to end after it is due.")
    trip_m = Figure(METRES.or_null, None, "The whole trip's route.")
    why_not = Figure(TEXT, None, "Why the job is in no trip.")
