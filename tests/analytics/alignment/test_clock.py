"""The correction of the WMS's clock."""

from datetime import timedelta

import pytest

from analytics.alignment import decisions
from analytics.alignment.inputs import Day, Window
from analytics.alignment.proposals.clock import update_clock
from mlcore.alignment import Clock
from mlcore.alignment.findings import ClockPeriod
from mlcore.simulation.sites import FIRST_DAY_S
from tests.aligning import (
    DATE,
    DAY_S,
    accept_all,
    add_jobs,
    add_traces,
    aligned,
    first_line_error_s,
    states,
)
from warehouse.jobs.clock import WmsClock
from warehouse.periods import from_ms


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


def read_day(depot, day, *periods, state=None):
    """Each period is its start in seconds since the day's shift began, its offset, and whether it is sure."""
    start_s = FIRST_DAY_S + day * DAY_S
    clock = Clock(
        [ClockPeriod(start_s + at_s, by_s, by_s - 2, by_s + 2, 9, 9, 0, sure) for at_s, by_s, sure in periods]
    )
    finding = update_clock(Window(depot.site, [Day(DATE + timedelta(day), 1, 1, 1)]), clock)
    finding.state = state or finding.state
    finding.save()
    return finding


def offsets_s(finding):
    return [offset_ms / 1000 for _, offset_ms in finding.change["periods"]]


def test_doubtful_change_is_offered_but_not_sure_and_stays_once_accepted(depot):
    finding = read_day(depot, 0, (0, 47, False), (2000, 3647, True))
    assert (finding.sure, finding.state, offsets_s(finding)) == (False, "open", [47, 3647])
    assert f"{from_ms(1000 * (FIRST_DAY_S + 153)).astimezone(depot.site.zone):%H:%M}" in finding.summary
    assert "may have changed on 2 Mar 2026" in finding.grounds
    decisions.accept(finding)
    assert offsets_s(read_day(depot, 1, (0, 3647, True))) == [47, 3647]


@pytest.mark.parametrize(("next_day_s", "expected_s"), [(3647, [47, 3647]), (47, [47])])
def test_doubtful_change_waits_for_the_next_day_to_settle_it(depot, next_day_s, expected_s):
    read_day(depot, 0, (0, 47, True), state="applied")
    finding = read_day(depot, 1, (0, 47, True), (9000, 3647, False))
    assert (finding.sure, offsets_s(finding)) == (False, [47])
    finding = read_day(depot, 2, (0, next_day_s, True))
    assert (finding.sure, offsets_s(finding)) == (True, expected_s)
    assert all(since_ms == 1000 * (FIRST_DAY_S + DAY_S + 9000) for since_ms, _ in finding.change["periods"][1:])


def test_clock_periods_are_chosen_by_the_stated_time():
    clock = WmsClock([[1000, 10], [2000, -5]])
    assert [clock.corrected_ms(ms) for ms in (0, 1999, 2000)] == [-10, 1989, 2005]
