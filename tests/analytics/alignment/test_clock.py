"""The correction of the WMS's clock."""

from analytics.alignment import decisions
from tests.aligning import (
    accept_all,
    add_jobs,
    add_traces,
    aligned,
    first_line_error_s,
    states,
)
from warehouse.jobs.clock import WmsClock


def test_clock_holds_for_later_jobs_follows_summer_time_and_stays_undone(depot, two_files):
    add_jobs(depot, day=1, clock_s=3647)
    assert abs(first_line_error_s(depot, 1)) <= 3
    add_jobs(depot, day=3, clock_s=7247)
    add_traces(depot, day=3)
    (clock,) = aligned(depot)["clock"]
    assert len(clock.evidence["periods"]) == 2
    assert all(abs(first_line_error_s(depot, day)) <= 3 for day in (0, 1, 3))

    decisions.decline(clock)
    add_traces(depot, day=1)
    assert states(accept_all(depot)["clock"]) == {"declined"}
    assert [first_line_error_s(depot, day) for day in (0, 3)] == [3647, 7247]
    decisions.accept(clock)
    depot.analyse()
    assert abs(first_line_error_s(depot, 3)) <= 3


def test_clock_periods_are_chosen_by_the_stated_time():
    clock = WmsClock([[1000, 10], [2000, -5]])
    assert [clock.corrected_ms(ms) for ms in (0, 1999, 2000)] == [-10, 1989, 2005]
