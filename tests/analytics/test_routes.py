"""Routes of a picker who always walks the shortest way, in a hall of two aisles that a reader can check by eye."""

from datetime import datetime

import numpy as np
import polars as pl
import pytest

from tests.depot import as_csv
from tests.walks import scripted

API = "/api/v1/sites/north"
START_S = datetime.fromisoformat("2026-03-02T08:00+01:00").timestamp()
AISLES = "x1,y1,x2,y2\n0,0,60,0\n10,0,10,20"
PLACES = {"DROP": (0, 0), "NEAR": (10, 6), "MID": (30, 0), "FAR": (60, 0)}
ORDERS = [["NEAR", "FAR"], ["NEAR", "MID"], ["MID", "FAR"], ["NEAR", "FAR"]]
TRUE_M = 132 + 72 + 120 + 132


def rows(admin, address):
    return admin.get(f"{API}/{address}").json()["results"]


@pytest.fixture
def picked(depot):
    """The lines, with when each was picked and when its job left and reached the drop-off."""
    visits, lines = [(0, 0, 20)], []
    for job, codes in enumerate(ORDERS):
        left = len(visits) - 1
        for code in codes:
            corner = [(10, 0, 0)] * (code == "NEAR")
            visits += [*corner, (*PLACES[code], 12)]
            lines.append({"job": f"J{job}", "location": code, "left": left, "picked": len(visits) - 1})
            visits += corner
        visits.append((0, 0, 15))
        for line in lines[-len(codes) :]:
            line["back"] = len(visits) - 1
    t_s, xy_m, edges_s = scripted(*visits)
    depot.add("roster", f"worker,start,end,tag\nana,{START_S},{START_S + t_s[-1]},T1")
    depot.traces(depot.fixes("T1", "2026-03-02 08:00", (t_s, xy_m)))
    depot.add("aisles", AISLES)
    depot.add("locations", "\n".join(["location,x,y", *(f"{code},{x},{y}" for code, (x, y) in PLACES.items())]))
    table, (arrived_s, left_s) = pl.DataFrame(lines), np.rint(START_S + edges_s.T).astype(int)
    return table.select(
        "job",
        "location",
        worker=pl.lit("ana"),
        time=left_s[table["picked"]] - 2,
        arrived=arrived_s[table["left"]],
        back=arrived_s[table["back"]],
    )


FORMS = {
    "start on arrival": lambda lines: lines.with_columns(start=pl.col("arrived") + 1, destination=pl.lit("DROP")),
    "start on assignment": lambda lines: lines.with_columns(
        start=pl.col("time").shift().fill_null(int(START_S)) + 5, destination=pl.lit("DROP")
    ),
    "whole minutes": lambda lines: lines.with_columns(
        start=pl.col("arrived") // 60 * 60, time=pl.col("time") // 60 * 60, destination=pl.lit("DROP")
    ),
    "confirmations alone": lambda lines: lines,
    "confirmed at the drop-off": lambda lines: lines.with_columns(time=pl.col("back") + 5),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_true_routes_and_blames_nobody(depot, admin, picked, form):
    depot.add("jobs", as_csv(FORMS[form](picked).drop("arrived", "back")))
    depot.analyse()
    (day,) = rows(admin, "allocation/?group_by=day")
    assert day["routed_jobs"] == 4 and {row["batch"] for row in rows(admin, "job-shares/")} == {1}
    assert (day["best_m"], day["given_m"]) == pytest.approx((TRUE_M, TRUE_M), rel=0.01)
    assert abs(day["detours_m"]) < 0.03 * TRUE_M
    bins = rows(admin, "costly-bins/")
    assert [row["location"] for row in bins] == ["FAR", "MID", "NEAR"]
    assert bins[0]["share"] == pytest.approx(0.63, abs=0.02)


def test_job_of_two_loads_has_both_routes(depot, admin, picked):
    depot.add("jobs", as_csv(picked.drop("arrived", "back").with_columns(pl.col("job").replace("J2", "J1"))))
    depot.analyse()
    (share,), job = rows(admin, "job-shares/?job=J1"), depot.site.jobs.get(code="J1")
    routes = admin.get(f"{API}/jobs/{job.pk}/routes/").json()
    assert share["best_m"] == pytest.approx(routes["best_m"], abs=0.01) == pytest.approx(72 + 120, abs=2)
    assert routes["stops"] == ["NEAR", "MID", "MID", "FAR"]
    assert b"It took 2 trips" in admin.get(f"/sites/north/jobs/{job.pk}/").content


def test_bin_that_the_tag_never_came_near_gives_no_route(depot, admin, picked):
    depot.add("locations", "location,x,y\nNEAR,10,20")
    depot.add("jobs", as_csv(picked.drop("arrived", "back")))
    depot.analyse()
    assert [row["job"] for row in rows(admin, "job-shares/") if row["best_m"]] == ["J2"]
    routes = admin.get(f"{API}/jobs/{depot.site.jobs.get(code='J0').pk}/routes/").json()
    assert "did not come near NEAR" in routes["why_not"]


def test_drop_off_beside_the_aisles_is_no_detour(depot, admin, picked):
    depot.add("aisles", AISLES.replace("0,0,60", "8,0,60"))
    depot.add("jobs", as_csv(picked.drop("arrived", "back")))
    depot.analyse()
    (day,) = rows(admin, "allocation/?group_by=day")
    assert day["routed_jobs"] == 4 and day["best_m"] == pytest.approx(TRUE_M, rel=0.03)


@pytest.mark.parametrize(
    ("header", "cell", "stored"),
    [
        ("one_way", "yes", (0, 10, True)),
        ("Oneway", "FALSE", (0, 10, False)),
        ("one_way", "", (0, 10, False)),
        ("oneway", "-1", (10, 0, True)),
        ("Direction", "two-way", (0, 10, False)),
        ("Direction", "Reverse", (10, 0, True)),
        ("bidirectional", "0", (0, 10, True)),
    ],
)
def test_aisles_say_their_direction_in_many_ways(depot, admin, header, cell, stored):
    depot.add("aisles", f"x1,y1,x2,y2,{header}\n0,0,10,0,{cell}")
    assert [(row["x1_m"], row["x2_m"], row["one_way"]) for row in rows(admin, "aisles/")] == [stored]


def test_direction_that_could_mean_anything_is_refused(depot):
    (error,) = depot.upload("aisles", "x1,y1,x2,y2,direction\n0,0,10,0,both\n0,0,0,9,up").run.errors
    assert "row 3, “direction” is “up”" in error


def test_making_an_aisle_one_way_changes_the_routes(depot, admin, picked):
    depot.add("jobs", as_csv(picked.drop("arrived", "back")))
    loop = "x1,y1,x2,y2,one_way\n0,0,30,0,no\n10,0,10,20,no\n30,0,60,0,{}\n60,0,60,9,no\n60,9,30,9,no\n30,9,30,0,no"
    for one_way, best_m in ("no", 120), ("yes", 138):
        depot.add("aisles", loop.format(one_way), correct_past=True)
        depot.analyse()
        assert rows(admin, "job-shares/?job=J2")[0]["best_m"] == pytest.approx(best_m, abs=1.5)
    assert b"one-way</td>" in admin.get("/sites/north/aisles/").content
