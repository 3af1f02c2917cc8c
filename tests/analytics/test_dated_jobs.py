"""Jobs whose times are only dates."""

import re
from datetime import date

import pytest

from analytics.allocation.models import JobShare
from tests.analytics.small_hall import AISLES, HEADER, LOCATIONS, past_jobs, post, ranking, rows, status
from tests.walks import scripted
from warehouse.jobs.clock import WmsClock
from warehouse.jobs.retiming import set_clock

DATED = "job,worker,location,time\nJ,P1,A,2026-03-02\nJ,P1,B,2026-03-02"
TIMED = "job,worker,location,time\nJ,P1,A,2026-03-02 01:00\nJ,P1,B,2026-03-02 01:01"


def test_they_are_replayed_as_trips_of_their_own_over_a_working_day(depot, admin, monkeypatch):
    monkeypatch.setattr("mlcore.savings.sequencing.MOST_STEPS", 200)
    depot.add("aisles", AISLES)
    depot.add("locations", LOCATIONS + "PACK,0,0")
    depot.add("jobs", HEADER + re.sub(r" \d\d:.*", "", past_jobs()))
    admin.patch("/api/v1/sites/north/savings/assumptions/", {"wait_minutes": 30}, "application/json")
    post(admin, "savings")
    found = ranking(depot, admin)
    assert found["slotting"]["share"] > 0.1 and found["batching"]["share"] == pytest.approx(0)
    assert [day["trips"] for day in rows(admin, "batching-days/")] == [10] * 14
    assert any("only a date" in note for note in status(admin)["study"]["notes"])


def test_no_walking_is_put_down_to_them_until_their_times_come(depot):
    depot.roster("P1,2026-03-02 11:55,2026-03-02 12:05,T1,,Picking")
    depot.traces(depot.fixes("T1", "2026-03-02T11:55:00+01:00", scripted((0, 0, 250), (30, 0, 300))[:2]))
    depot.add("jobs", DATED)
    depot.analyse()
    assert depot.site.jobs.get().worker and not JobShare.objects.exclude(job=None).exists()
    depot.add("jobs", DATED.replace("-02", "-02 12:00"))
    depot.analyse()
    assert JobShare.objects.exclude(job=None).get().lines == 2


@pytest.mark.parametrize("files", [(DATED, TIMED), (TIMED, DATED)], ids=["dates first", "times first"])
def test_times_replace_dates_whichever_came_first(depot, files):
    for file in files:
        depot.add("jobs", file)
    assert list(depot.site.jobs.values_list("line_count", "date_only")) == [(2, False)]


def test_correcting_the_clock_leaves_their_date_alone(depot):
    set_clock(depot.site, WmsClock([[0, 13 * 3_600_000]]))
    depot.add("jobs", DATED)
    assert depot.site.local_date(depot.site.jobs.get().end) == date(2026, 3, 2)
