"""The report through pages and the API."""

import csv
import io

import pytest
from django.core.cache import cache
from django.db import connection
from django.test.utils import CaptureQueriesContext
from pytest import approx

from warehouse.units import distance_text

API = "/api/v1/sites/north"


@pytest.fixture
def week(depot):
    depot.roster(
        "A,2026-03-02 06:00,2026-03-02 06:02,T1,Ann,Picking",
        "A,2026-03-10 22:00,2026-03-10 22:03,T1,Ann,Picking",
        "B,2026-03-10 06:00,2026-03-10 06:01,T2,Bo,Packing",
        "B,2026-03-20 06:00,2026-03-20 06:01,T2,Bo,Packing",
    )
    depot.traces(
        depot.walk("T1", "2026-03-02 06:00"),
        depot.walk("T1", "2026-03-10 22:00", minutes=3),
        depot.walk("T2", "2026-03-10 06:00", minutes=1),
    )
    return depot.report()


@pytest.mark.parametrize(
    ("query", "metres"),
    [
        ("", [120, 60, 180, None]),
        ("from=2026-03-10&to=2026-03-10", [60, 180]),
        ("team=Picking", [120, 180]),
        ("shift=Night", [180]),
        ("worker=B&to=2026-03-19", [60]),
        ("group_by=worker", [300, 60]),
        ("group_by=team", [60, 300]),
        ("group_by=week", [120, 240, None]),
        ("group_by=day&page_size=1&page=2", [240]),
    ],
)
def test_filters_and_groups(week, admin, query, metres):
    rows = admin.get(f"{API}/workload/?{query}").json()["results"]
    assert [row["distance_m"] and round(row["distance_m"], -1) for row in rows] == metres


@pytest.mark.parametrize("group_by", ["shift", "worker", "team", "day", "week"])
def test_csv_has_the_figures_of_the_api_without_paging(week, admin, group_by):
    address = f"{API}/workload/?group_by={group_by}"
    rows = admin.get(address).json()["results"]
    lines = list(
        csv.DictReader(io.StringIO(admin.get(f"{address}&format=csv&page_size=1").getvalue().decode("utf-8-sig")))
    )
    assert [line["distance_m"] for line in lines] == [str(row["distance_m"] or "") for row in rows]
    assert [float(line["long_range_s"]) for line in lines] == [row["status_seconds"]["long_range"] for row in rows]


@pytest.mark.parametrize(
    ("query", "attr"),
    [
        ("from=yesterday", "from"),
        ("from=2026-03-05&to=2026-03-01", "to"),
        ("to=9999-12-31", "to"),
        ("team=Nobody&format=csv", "team"),
        ("worker=%00", "worker"),
        ("group_by=moon&format=xlsx", "group_by"),
    ],
)
def test_bad_filter_is_named(depot, admin, query, attr):
    response = admin.get(f"{API}/workload/?{query}")
    assert (response.status_code, response["Content-Type"]) == (400, "application/json")
    assert [error["attr"] for error in response.json()["errors"]] == [attr]
    assert admin.get(f"/sites/north/?{query}").status_code == 200


def test_bouts_add_up_to_their_shift(week, admin):
    shifts = admin.get(f"{API}/timelines/").json()["results"]
    assert shifts[0] == admin.get(f"{API}/shifts/{week[0]['id']}/timeline/").json()
    for shift in shifts:
        bouts = shift["timeline"]
        assert (bouts[0]["start"], bouts[-1]["end"]) == (shift["start"], shift["end"])
        assert sum(bout["distance_m"] for bout in bouts) == approx(shift["distance_m"] or 0)


def test_pages_open_on_the_latest_dates_with_data(week, admin):
    page = admin.get("/sites/north/workers/")
    assert [str(page.context["chosen"][end]) for end in ("from", "to")] == ["2026-03-10", "2026-03-10"]
    assert distance_text(week[1]["distance_m"] + week[2]["distance_m"], "metres") in page.text
    assert admin.get("/sites/north/timelines/?from=2026-03-01&to=2026-03-31").context["day"].day == 10


def test_empty_pages_say_what_to_do(depot, admin):
    assert "Set up the site" in admin.get("/sites/north/").text
    assert "Show the latest" in admin.get("/sites/north/timelines/?to=2020-01-01").text


@pytest.mark.parametrize("query", ["", "at=1e9&minutes=2", "at=-5&minutes=999", "at=nan&minutes=x"])
def test_path_stays_within_its_shift(week, admin, query):
    stretch = admin.get(f"/sites/north/shifts/{week[0]['id']}/path/?{query}").context["stretch"]
    assert (stretch.start_s, stretch.end_s, stretch.distance_m) == approx((0, 120, week[0]["distance_m"]))


def test_site_in_miles(week, depot, admin):
    depot.site.units = "miles"
    depot.site.save()
    assert f"{week[0]['distance_m'] / 0.3048:.0f} ft" in admin.get("/sites/north/?to=2026-03-02").text
    row = admin.get(f"{API}/workload/").json()["results"][0]
    assert row["distance_mi"] == approx(row["distance_m"] / 1609.344, abs=1e-4)


def test_queries_do_not_grow_with_the_workforce(week, depot, admin):
    def queries():
        cache.clear()  # or a view that was just logged is not logged again
        with CaptureQueriesContext(connection) as captured:
            for page in "", "timelines/", "people/", "tags/", "uploads/", "runs/":
                assert admin.get(f"/sites/north/{page}").status_code == 200
            for records in "workload", "timelines", "workers", "assignments", "traces", "uploads":
                assert admin.get(f"{API}/{records}/").status_code == 200
        return len(captured)

    few = queries()
    depot.roster(*(f"W{number},2026-03-10 06:00,2026-03-10 06:01,X{number},,Picking" for number in range(30)))
    depot.traces(*(depot.walk(f"X{number}", "2026-03-10 06:00", minutes=1) for number in range(30)))
    depot.analyse()
    assert queries() == few
