"""A shift that is not over is judged only up to now."""

import csv
import io

import pytest
from pytest import approx

from analytics.allocation.models import ShiftWork
from analytics.workload import analysis
from analytics.workload.running import request_catching_up
from tests.clock import DAY, Clock
from tests.depot import Depot, as_csv
from warehouse.periods import Period
from warehouse.runs.execution import execute
from warehouse.workforce import corrections

API = "/api/v1/sites/north"
ANN = f"A,{DAY} 08:00,{DAY} 08:30,T1,Ann,Red"


@pytest.fixture
def clock(depot, monkeypatch):
    return Clock(depot.site, monkeypatch)


@pytest.fixture
def running(depot, clock):
    """Two minutes into half an hour."""
    clock.set("08:02")
    depot.roster(ANN)
    depot.traces(depot.walk("T1", f"{DAY} 08:00"))
    depot.analyse()


def tick(depot, now):
    """Returns whether the clock alone started an analysis."""
    request_catching_up(now)
    run = depot.site.runs.filter(kind="analysis", state="queued").first()
    return bool(run and execute(run.pk))


def test_future_is_neither_lost_signal_nor_possible_walking(depot, clock, running, admin):
    (row,) = admin.get(f"{API}/workload/").json()["results"]
    assert (row["state"], row["measured_until"], row["at_least"]) == ("running", f"{DAY}T08:02:00+01:00", False)
    assert row["coverage"] > 0.99 and row["distance_high_m"] < 140
    assert sum(row["status_seconds"].values()) == row["on_duty_s"] == 120
    assert admin.get(f"{API}/shifts/{row['id']}/timeline/").json()["timeline"][-1]["end_s"] == 120


def test_replay_and_path_end_at_the_present(depot, clock, running, admin):
    assert admin.get("/sites/north/floor/replay/").context["clock"]["last"] == clock.at("08:01:59").timestamp()
    shift = depot.report()[0]["id"]
    assert admin.get(f"/sites/north/shifts/{shift}/path/").context["later_s"] is None


def test_running_shift_adds_to_totals_but_to_no_average(depot, running):
    (day,) = depot.report("day")
    assert day["distance_m"] == approx(120, rel=0.03) and day["coverage"] > 0.99
    assert (day["mean_distance_m"], day["m_per_hour"]) == (None, None)
    assert (day["shifts_running"], day["shifts_partial"], day["shifts_complete"]) == (1, 0, 0)


def test_silence_up_to_now_is_lost_signal(depot, clock, running):
    assert not tick(depot, clock.set("08:10"))
    assert tick(depot, clock.set("08:20"))
    (row,) = depot.report()
    assert (row["state"], row["at_least"], row["coverage"]) == ("running", True, approx(0.1, abs=0.01))


def test_result_is_the_same_once_over_though_no_more_data_came(depot, clock, running):
    assert tick(depot, clock.set("08:30"))
    assert not tick(depot, clock.set("08:31"))
    at_once = Depot("south", "Europe/Berlin")
    at_once.roster(ANN)
    at_once.traces(at_once.walk("T1", f"{DAY} 08:00"))
    assert depot.figures() == at_once.figures()
    assert (depot.report()[0]["state"], depot.report()[0]["measured_until"]) == ("partial", None)


def test_shift_that_has_not_begun_adds_nothing_and_is_sent_again_when_it_has(depot, clock, admin):
    def fed():
        text = b"".join(admin.get(f"{API}/shift-feed/").streaming_content).decode("utf-8-sig")
        (row,) = csv.DictReader(io.StringIO(text))
        return row["data"], float(row["on_duty_s"]), float(row["no_signal_s"])

    clock.set("07:00")
    depot.roster(ANN)
    (row,) = depot.report()
    assert (row["state"], row["coverage"], fed()) == ("upcoming", None, ("upcoming", 0, 0))
    assert admin.get(f"{API}/shifts/{row['id']}/timeline/").json()["timeline"] == []
    assert not tick(depot, clock.set("07:59"))
    assert tick(depot, clock.set("08:01")) and fed() == ("no_data", 60, 60)
    assert not tick(depot, clock.set("08:25"))
    assert tick(depot, clock.set("08:30")) and fed() == ("no_data", 1800, 1800)


def test_live_fixes_that_wait_to_be_merged_are_not_lost_signal(depot, clock, running, admin, monkeypatch):
    def then_more_comes(lease):
        prepare(lease)
        admin.post(f"{API}/fixes/", as_csv(depot.walk("T1", f"{DAY} 08:03")), "text/csv")
        clock.set("08:09")

    prepare = analysis.prepare_shifts
    clock.set("08:03")
    monkeypatch.setattr("analytics.analysis.prepare_shifts", then_more_comes)
    assert depot.report()[0]["measured_until"] == clock.at("08:03")


def test_shift_known_only_from_a_live_tag_runs_until_the_tag_has_long_been_quiet(depot, clock, admin):
    clock.set("08:02:05")
    admin.post(f"{API}/fixes/", as_csv(depot.walk("T1", f"{DAY} 08:00")), "text/csv")
    assert depot.report()[0]["state"] == "running"
    assert not tick(depot, clock.set("08:10"))
    assert tick(depot, clock.set("08:18")) and depot.report()[0]["state"] == "complete"


@pytest.mark.parametrize("now", ["08:00:00.2", "08:00:00.5", "08:00:02", "08:00:50"])
def test_first_moments_of_a_shift_with_jobs_can_be_analysed(depot, clock, now):
    clock.set(now)
    depot.roster(ANN)
    depot.traces(depot.walk("T1", f"{DAY} 07:59"))
    depot.add("jobs", f"job,worker,time\nJ1,A,{DAY} 08:00:00\nJ1,A,{DAY} 08:00:40\nJ2,A,{DAY} 08:00:55")
    assert depot.report()[0]["on_duty_s"] == (clock.at(now) - clock.at("08:00")).total_seconds() // 0.5 * 0.5


def test_shift_that_is_moved_into_the_future_loses_its_jobs(depot, clock, running):
    depot.add("jobs", f"job,worker,time\nJ1,A,{DAY} 08:01:00")
    assert depot.report() and ShiftWork.objects.get().lines == 1
    shift = depot.site.shifts.get()
    corrections.correct(shift.worker, shift, Period(clock.at("08:10"), clock.at("08:30")), [])
    assert depot.report()[0]["state"] == "upcoming" and not ShiftWork.objects.exists()
