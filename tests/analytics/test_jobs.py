"""Jobs, routes and plans, against the simulator's truth."""

from datetime import datetime
from functools import cache

import numpy as np
import polars as pl
import pytest

from analytics.undoing.uploads import undo
from mlcore.simulation import hall
from mlcore.simulation.crew import PlannedShift, TagPool, job_name, open_lines
from mlcore.simulation.radio import Radio
from tests.depot import as_csv

API = "/api/v1/sites/north"
START_S = datetime.fromisoformat("2026-03-02T06:00+01:00").timestamp()


@cache
def simulated():
    turns = [
        PlannedShift(worker, "picker", START_S, START_S + hours * 3600, seed, pace)
        for seed, (worker, hours, pace) in enumerate([("A", 3, 1.5), ("B", 2, 0.6)])
    ]
    return TagPool(2, START_S, Radio(jitter_m=0.12)).work(turns)


@pytest.fixture
def hall_with_crew(depot):
    records = simulated()
    roster = [
        {"worker": each.turn.worker, "start": START_S, "end": each.turn.end_s, "tag": each.tags[0]}
        for each in records.worked
    ]
    depot.add("roster", as_csv(pl.DataFrame(roster)))
    depot.traces(*records.fixes)
    depot.add("aisles", as_csv(pl.DataFrame(hall.CENTRE_LINES_M, ["x1", "y1", "x2", "y2"], orient="row")))
    places = [{"location": name, "x": at.real, "y": at.imag} for name, at in (hall.BINS_M | hall.BENCHES_M).items()]
    depot.add("locations", as_csv(pl.DataFrame(places)))
    return depot


def rows(admin, address):
    return admin.get(f"{API}/{address}").json()["results"]


def as_sap(lines):
    """Picks are confirmed at the bin, and the way to the bench has no line."""
    picks = lines.with_columns(destination=pl.col("location").last().over("job"))
    return picks.filter(pl.col("location") != pl.col("destination")).drop("start")


@pytest.mark.parametrize("export", [lambda lines: lines, lambda lines: lines.drop("start"), as_sap])
def test_each_job_gets_its_true_walk_and_the_parts_add_up(hall_with_crew, admin, export):
    hall_with_crew.add("jobs", as_csv(export(pl.DataFrame(simulated().job_lines))))
    shifts, shares = hall_with_crew.report(), rows(admin, "job-shares/")
    true_m = {
        job_name(each.turn, number): each.truth.walked_m(order.start_s, order.lines[-1][1])
        for each in simulated().worked
        for number, order in enumerate(each.truth.orders)
    }
    errors = [abs(row["distance_m"] / true_m[row["job"]] - 1) for row in shares if true_m.get(row["job"], 0) >= 30]
    assert len(errors) == len(true_m) > 20 and np.mean(errors) < 0.05
    for shift in shifts:
        own = [row for row in shares if row["shift"] == shift["id"]]
        assert sum(row["distance_m"] for row in own) == pytest.approx(shift["distance_m"], abs=1e-6)
        assert sum(row["long_range_s"] for row in own) == pytest.approx(shift["status_seconds"]["long_range"])
        assert [row["job"] for row in own].count(None) == 1
    routed = [row for row in shares if row["best_m"] is not None]
    assert len(routed) > 0.9 * len(true_m) and all(row["best_m"] <= row["given_m"] for row in routed)
    # Most orders are walked along the aisles, and only some stray into a wrong one.
    assert abs(np.median([row["detours_m"] / row["given_m"] for row in routed])) < 0.06


def test_groupings_agree_and_follow_an_undo(hall_with_crew, admin):
    upload = hall_with_crew.add("jobs", as_csv(lines := pl.DataFrame(simulated().job_lines)))
    hall_with_crew.add("zones", "zone,x1,y1,x2,y2\nFront,18,9,35,41\nBack,35,9,71,41")
    shifts = hall_with_crew.report()
    (day,) = rows(admin, "allocation/?group_by=day")
    assert (day["jobs"], day["lines"]) == (lines["job"].n_unique(), len(lines))
    assert day["lines_per_hour"] == pytest.approx(len(lines) / 5, abs=0.01)
    assert day["heaviest"] == pytest.approx(
        max(each["m_per_hour"] for each in shifts) / day["m_per_hour"] - 1, abs=1e-3
    )
    assert sum(day[f"{part}_m"] for part in ("best", "ordering", "detours", "at_shelves")) == pytest.approx(
        day["routed_m"]
    )
    for by in "worker", "type", "zone":
        groups = rows(admin, f"allocation/?group_by={by}")
        assert len(groups) == 2 and sum(row["in_jobs_m"] for row in groups) == pytest.approx(day["in_jobs_m"])
        for page in "jobs/", "jobs/routes/", "jobs/all/":
            assert admin.get(f"/sites/north/{page}?by={by}").context["page"]
    assert rows(admin, "costly-bins/")[0]["location"] in ("10-20", "09-18", "08-11")
    routes = admin.get(f"{API}/jobs/{hall_with_crew.site.jobs.first().pk}/routes/").json()
    assert np.hypot(*np.diff(routes["best_path"], axis=0).T).sum() == pytest.approx(routes["best_m"], abs=0.1)
    undo(upload)
    hall_with_crew.analyse()
    assert rows(admin, "costly-bins/") == [] and rows(admin, "allocation/?group_by=day")[0]["lines"] == 0
    assert admin.get("/sites/north/floor/zones/").context["has_zones"]


def test_errand_that_the_export_does_not_list_is_no_detour(hall_with_crew, admin):
    picks = as_sap(pl.DataFrame(simulated().job_lines)).drop("destination")
    hall_with_crew.add("jobs", as_csv(picks))
    hall_with_crew.analyse()
    assert abs(np.median([row["detours_m"] for row in rows(admin, "job-shares/") if row["best_m"]])) < 8


def test_batch_is_routed_as_one_trip(hall_with_crew, admin):
    lines = pl.DataFrame(simulated().job_lines).filter(job="0000-002")
    whole = hall_with_crew.add("jobs", as_csv(lines))
    hall_with_crew.analyse()
    (alone,) = rows(admin, "job-shares/?job=0000-002")
    undo(whole)
    hall_with_crew.add("jobs", as_csv(lines.with_columns(job=pl.int_range(pl.len()) % 2)))
    hall_with_crew.analyse()
    batch = [row for row in rows(admin, "job-shares/") if row["job"]]
    assert [row["batch"] for row in batch] == [2, 2]
    for name in "distance_m", "given_m", "best_m":
        assert sum(row[name] for row in batch) == pytest.approx(alone[name], abs=0.02)


def test_plan_is_proposed_adjusted_approved_and_exported(hall_with_crew, admin):
    def post(address, body=None):
        return admin.post(f"{API}/plans/{address}", body or {}, "application/json").json()

    hall_with_crew.add("jobs", as_csv(pl.DataFrame(simulated().job_lines), pl.DataFrame(open_lines(16))))
    hall_with_crew.analyse()
    plan = post("", {"date": "2026-03-03", "relief": "none"})
    first, second = plan["loads"]
    assert first["distance_m"] / second["distance_m"] == pytest.approx(3 / 2, rel=0.03)
    assert plan["compared_with"] == "round_robin" and first["before_jobs"] == 8
    assert plan["held_out_jobs"] >= 5 and plan["distance_error"] < 0.2
    assert post("", {"date": "2026-03-03", "relief": "strong"})["loads"][0]["distance_m"] < 0.98 * first["distance_m"]
    capped = post("", {"date": "2026-03-03", "max_m": 900, "hours": {"A": 8}})["loads"]
    assert len(capped) == 1 and 700 < capped[0]["distance_m"] <= 900

    assert post(f"{plan['id']}/approve/")["approved_at"]
    assert "no open job" in post("", {"date": "2026-03-03"})["errors"][0]["detail"]
    assert "already in the approved plan" in post(f"{plan['id'] + 1}/approve/")["errors"][0]["detail"]
    assert post(f"{plan['id']}/adjust/", {"moves": {"OPEN-0001": None}})["approved_at"] is None
    exported = pl.read_csv(b"".join(admin.get(f"{API}/plans/{plan['id']}/jobs/?format=csv").streaming_content))
    assert exported["worker"].is_null().to_list() == [True] + [False] * 15
    assert admin.get(f"/sites/north/plans/{plan['id']}/").context["left"] == 1
    assert not hall_with_crew.site.jobs.filter(end=None).exclude(worker=None).exists()


def test_quantity_may_have_a_unit_and_an_unreadable_one_is_named(depot):
    upload = depot.add("jobs", "job,location,quantity\nJ1,A,3 EA\nJ1,B,2.5kg\nJ1,C,\nJ1,D,many")
    assert [line.quantity for line in depot.site.jobs.get().lines] == [3, 2.5, None, None]
    assert "Quantities that are no numbers count as unknown: 1, first in row 5." in upload.notes
