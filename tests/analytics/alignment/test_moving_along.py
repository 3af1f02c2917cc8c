"""Zones, floor plans and anchors in the traces' coordinates, when their frame is corrected."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest

from analytics.alignment import decisions
from tests.aligning import (
    DATE,
    TURN,
    accept_all,
    add_jobs,
    add_map,
    add_traces,
)
from tests.browsing import fields_of
from tests.depot import ignore, plan
from warehouse.layouts.anchors import anchor_rows
from warehouse.layouts.charts import floor_figure
from warehouse.layouts.zones import save_zone
from warehouse.runs.execution import finish_imports, run_to_completion
from warehouse.traces.store import read_fixes
from warehouse.uploads.receiving import receive

CORNERS_M = np.array([-8 - 10j, 26 - 10j, 26 + 22j, -8 + 22j])  # on the map


def add_anchors(depot, at_m):
    rows = (f"A{number},{at.real:.3f},{at.imag:.3f}" for number, at in enumerate(at_m))
    return depot.add("anchors", "\n".join(["anchor,x,y", *rows]), unit="m")


def add_plan(depot, corner_m):
    options = {"plan_width_m": 40, "plan_left_m": corner_m.real, "plan_bottom_m": corner_m.imag}
    run_to_completion(receive(depot.site, "plan", plan(100, 100), options).run, ignore)


def shown(depot):
    """The anchors, and the middle of the plan."""
    figure = floor_figure(depot.site.floors.get())
    anchors, [image] = figure["data"][-1], figure["layout"]["images"]
    middle_m = complex(image["x"] + image["sizex"] / 2, image["y"] + image["sizey"] / 2)
    return pytest.approx([*np.add(anchors["x"], 1j * np.array(anchors["y"])), middle_m], abs=0.5)


@pytest.fixture
def turned(depot):
    add_traces(depot, factor=TURN, offset=100)
    add_jobs(depot)
    add_map(depot)


def test_plan_and_anchors_under_the_traces_move_with_them_and_back(depot, turned, admin):
    recorded_m = np.r_[CORNERS_M, 9 + 6j] * TURN + 100
    add_anchors(depot, recorded_m[:4])
    add_plan(depot, recorded_m[4] - 20 - 20j)
    solving = anchor_rows(depot.site)
    for _ in range(2):
        accept_all(depot)
        assert [*CORNERS_M, 9 + 6j] == shown(depot) and anchor_rows(depot.site) == solving
        listed = admin.get("/api/v1/sites/north/anchors/").json()["results"]
        assert [complex(each["x_m"], each["y_m"]) for each in listed] == pytest.approx(list(CORNERS_M), abs=0.5)
        image = admin.get(f"/sites/north/floors/{depot.site.floors.get().pk}/plan")
        assert image["Content-Type"] == "image/svg+xml"
        decisions.undo_all(depot.site)
        assert list(recorded_m) == shown(depot)


def test_plan_and_anchors_on_the_map_stay_and_later_anchors_of_the_traces_follow(depot, turned):
    add_anchors(depot, CORNERS_M)
    add_plan(depot, -11 - 14j)
    accept_all(depot)
    assert [*CORNERS_M, 9 + 6j] == shown(depot)
    add_anchors(depot, (CORNERS_M + 1) * TURN + 100)
    assert [*CORNERS_M + 1, 9 + 6j] == shown(depot)


def test_moved_plan_and_anchors_are_edited_where_they_are_shown(depot, turned, admin):
    add_anchors(depot, CORNERS_M * TURN + 100)
    add_plan(depot, (9 + 6j) * TURN + 80 - 20j)
    accept_all(depot)
    before = anchor_rows(depot.site)
    anchors = fields_of(admin.get("/sites/north/anchors/"), "anchor")
    anchors["x"][0] = "-5"
    admin.post("/sites/north/anchors/", anchors)
    admin.post("/sites/north/floor-plan/", fields_of(admin.get("/sites/north/floor-plan/"), "distance_m"))
    finish_imports(depot.site, ignore)
    assert depot.site.uploads.in_force().filter(kind="plan").count() == 2
    assert [-5 - 10j, *CORNERS_M[1:], 9 + 6j] == shown(depot)
    assert anchor_rows(depot.site)[1:] == before[1:]


def test_private_zone_moves_with_the_traces_and_goes_on_hiding_the_same_place(depot):
    add_traces(depot, offset=500)
    add_jobs(depot)
    zone, _ = save_zone(depot.site, "", "Aisle", "private", drawn := [[497, 2], [503, 2], [503, 16], [497, 16]])
    add_map(depot)
    accept_all(depot)
    add_traces(depot, day=1, offset=500)
    fixes = read_fixes(depot.site.tags.first().pk, depot.site.days(*[DATE + timedelta(1)] * 2), private=True)
    assert fixes["x_mm"].has_nulls()
    assert fixes.filter(pl.col("x_mm").abs() < 1900, pl.col("y_mm").is_between(3000, 15_000)).is_empty()
    decisions.undo_all(depot.site)
    assert zone.versions.ever().get().outline["coordinates"][0][:4] == drawn
