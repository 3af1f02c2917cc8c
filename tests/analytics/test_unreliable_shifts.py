"""An unreliable shift adds to totals, and to no average or ranking."""

import io

import polars as pl
import pytest
from pytest import approx

from analytics.reporting.jobs import allocation
from analytics.reporting.workload import by_group
from tests.walks import laps, on_arrival, straight

API = "/api/v1/sites/north"


@pytest.fixture
def site(depot):
    """Ann walks 120 m. Bob's tag is too slow, and reads about 200 m. The limit is 150 m."""
    depot.roster("A,2026-03-02 08:00,2026-03-02 08:02,T1,Ann,Red", "B,2026-03-02 08:00,2026-03-02 08:02,T2,Bob,Red")
    slow = depot.fixes("T2", "2026-03-02 08:00", straight((120, 1.8, 1.8), hz=0.25))
    depot.traces(depot.walk("T1", "2026-03-02 08:00"), slow)
    depot.add("jobs", "job,worker,time,location,type\nJ1,B,2026-03-02 08:01,P1,pick")
    type(depot.site).objects.update(max_shift_km=0.15, max_week_km=0.15)
    depot.analyse()
    return depot.site


def feed(admin, **query):
    return pl.read_csv(io.BytesIO(admin.get(f"{API}/shift-feed/", query).getvalue()))


def test_reports_average_without_it(depot, site):
    (ann, bob), (team,) = depot.report(), depot.report("team")
    assert (bob["state"], bob["reliable"], bob["m_per_hour"], bob["at_least"]) == ("unreliable", False, None, False)
    assert (team["mean_distance_m"], team["m_per_hour"]) == (ann["distance_m"], ann["m_per_hour"])
    assert team["distance_m"] == approx(ann["distance_m"] + bob["distance_m"]) and bob["distance_m"] > 150
    assert (team["shifts"], team["shifts_complete"], team["shifts_unreliable"]) == (2, 1, 1)


def test_pages_leave_it_out_and_say_why(site, admin):
    page = admin.get("/sites/north/")
    assert page.context["briefing"].overloaded == [] and "poor data of 1 in 2 shifts" in page.text
    assert "not to averages, rankings or overload" in admin.get("/sites/north/workers/").text


def test_job_rates_and_the_feed_leave_it_out(site, admin):
    (_, bob), (picks, *_) = allocation(site, site.shifts.all(), "worker"), allocation(site, site.shifts.all(), "type")
    assert (bob["lines"], bob["m_per_hour"], bob["lines_per_hour"], bob["at_least"]) == (1, None, None, False)
    assert picks["m_per_line"] is None
    assert feed(admin).sort("worker").select("data", "ranked_shifts").rows() == [("complete", 1), ("unreliable", 0)]


def test_two_files_with_two_tags_under_one_id_are_not_averaged(depot):
    t_s, xy_m, _ = laps()
    depot.traces(depot.fixes("T1", "2026-03-02 08:00", (t_s, xy_m)))
    depot.traces(depot.fixes("T1", "2026-03-02 08:00", (t_s + 0.25, xy_m + 8.5)))
    assert [row["reliable"] for row in depot.report()] == [False]
    assert by_group(depot.site, depot.site.shifts.all(), "day").total()["mean_distance_m"] is None


@pytest.mark.parametrize("apart_s", [0, 0.002])
def test_stalling_link_gives_a_complete_shift(depot, apart_s):
    t_s, xy_m, true_m = laps()
    depot.traces(depot.fixes("T1", "2026-03-02 08:00", (on_arrival(t_s, 15, 60, apart_s), xy_m)))
    (row,) = depot.report()
    assert (row["state"], row["coverage"], row["distance_m"]) == ("complete", 1, approx(true_m, rel=0.02))
