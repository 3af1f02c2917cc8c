"""Findings whose uploads are undone."""

from datetime import UTC, datetime, timedelta

import pytest

from analytics.undoing.uploads import undo
from tests.aligning import (
    DATE,
    PAGE,
    WORN,
    accept_all,
    add_jobs,
    add_traces,
    aligned,
    first_line_error_s,
    simulated,
    states,
)
from warehouse.jobs.locations import location_map
from warehouse.workforce.consequences import counting
from warehouse.workforce.naming import without_stand_ins


def test_undoing_the_jobs_takes_back_what_came_of_them(depot, two_files):
    accept_all(depot)
    first, again = depot.site.uploads.get(kind="jobs"), add_jobs(depot, clock_s=3647)
    undo(first)
    assert states(aligned(depot)["wearer"]) == {"applied"}
    undo(again)
    assert aligned(depot) == {}
    assert location_map(depot.site).is_empty() and not without_stand_ins(depot.site.workers.all()).exists()
    add_jobs(depot)
    assert first_line_error_s(depot) == 0


def test_undoing_one_days_jobs_takes_back_that_days_links_and_says_so(depot, two_files, admin):
    add_traces(depot, day=1)
    second = add_jobs(depot, day=1, clock_s=3647)
    accept_all(depot)
    depot.analyse()
    assert b"Nothing was left to accept" in admin.post(PAGE + "accept/", {"link_people": "on"}, follow=True).content

    with counting() as consequences:
        undo(second)
    assert consequences.removed == [DATE + timedelta(1)] * len(WORN)
    assert {each.start.date() for each in aligned(depot)["wearer"]} == {DATE}
    assert states(aligned(depot)["wearer"]) == {"applied"}


def bins_of(depot):
    return {code for code in location_map(depot.site)["location"] if not code.startswith("DROP-OFF")}


@pytest.mark.parametrize("kind", ["jobs", "traces"])
def test_undoing_one_of_several_files_takes_back_the_places_that_only_it_gave(depot, two_files, kind):
    second = {"traces": add_traces(depot, 8, day=3), "jobs": add_jobs(depot, 8, day=3, clock_s=3647)}
    accepted = accept_all(depot)["locations"][0]
    of_first_day = set(simulated().confirmations.location)
    assert len(bins_of(depot) - of_first_day) > 10

    with counting() as consequences:
        undo(second[kind])
    assert any("learnt again" in each for each in consequences.warnings)
    found = aligned(depot)
    assert bins_of(depot) <= of_first_day and len(bins_of(depot)) > 0.95 * len(of_first_day)
    assert states(found["aisles"]) == states(found["drop_offs"]) == {"applied"}
    accepted.refresh_from_db()
    assert accepted.layout_change.summary == f"Accepted finding: Places for {len(bins_of(depot))} bins"


def test_places_from_positions_that_have_expired_outlast_the_undoing_of_a_later_file(depot, two_files):
    lately = (datetime.now(UTC).date() - DATE).days - 2
    add_traces(depot, 8, day=lately)
    second = add_jobs(depot, 8, day=lately, clock_s=3647)
    accept_all(depot)
    depot.site.keep_fixes_days = 30
    depot.site.save()
    depot.analyse()

    undo(second)
    aligned(depot)
    of_first_day = set(simulated().confirmations.location)
    assert bins_of(depot) <= of_first_day and len(bins_of(depot)) > 0.95 * len(of_first_day)
