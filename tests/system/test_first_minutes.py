"""A new admin with two files, in a browser."""

import gzip

import polars as pl
import pytest
from playwright.sync_api import expect
from pytest import approx

from mlcore.simulation.sites import SitePlan, simulate_site
from tests.depot import plan
from tests.system.installation import PATIENCE_S
from tests.system.test_browser import log_in, page  # noqa: F401

pytestmark = pytest.mark.browser


def write_exports(folder):
    site = simulate_site(SitePlan(aisles=6, bays=10, workers=3, silent=0, hours=1, clock_s=3600), 7)
    fixes = pl.concat(
        pl.DataFrame({"tag": each.tag, "time": each.t_s, "x": each.xy[:, 0], "y": each.xy[:, 1]})
        for each in site.traces
    )
    lines = site.confirmations
    picks = pl.DataFrame({"job": lines.job, "worker": lines.user, "location": lines.location, "time": lines.t_s})
    (folder / "export-1.csv").write_text(picks.write_csv(float_precision=0))
    (folder / "export-2.csv.gz").write_bytes(gzip.compress(fixes.write_csv(float_precision=2).encode(), 1))
    return [folder / "export-1.csv", folder / "export-2.csv.gz"]


def test_two_files_give_named_pickers_a_map_and_routes(footwork, page):  # noqa: F811
    _, address, password = footwork.serve()
    log_in(page, address, "admin", password)
    page.get_by_label("Name").fill("North hall")
    page.get_by_role("button", name="Add site").click()
    page.get_by_label("Drop all your files here").set_input_files(write_exports(footwork.folder))
    page.get_by_role("link", name="Check and accept").first.click(timeout=PATIENCE_S * 1000)
    page.get_by_label("Link tags to people (3 links)").check()
    page.get_by_role("button", name="Accept all").click()
    checklist = page.get_by_role("link", name="checklist", exact=True)
    question = page.get_by_role("button", name="Yes, go on")  # asked if the shifts of tags are measured by now
    expect(checklist.or_(question)).to_be_visible()
    if question.is_visible():
        question.click()
    checklist.click()
    page.get_by_role("link", name="See the routes").click(timeout=PATIENCE_S * 1000)
    expect(page.locator("#table tbody tr td:first-child")).to_contain_text(["U00"] * 3)

    (footwork.folder / "hall.png").write_bytes(plan(400, 200).read())
    page.go_back()
    page.get_by_label("Drop all your files here").set_input_files(footwork.folder / "hall.png")
    page.get_by_role("link", name="Scale it").click()
    expect(page.locator(".drawable[data-drawn]")).to_have_count(2)
    image = page.locator(".drawable.image[data-drawn] .nsewdrag")
    box = image.bounding_box()
    for share in 0.25, 0.75:
        image.click(position={"x": share * box["width"], "y": box["height"] / 2}, force=True)
    page.keyboard.type("30")
    a_px, b_px = (float(page.locator(f"[name={name}_x_px]").input_value()) for name in "ab")
    left_px, right_px = page.evaluate("document.querySelector('.drawable.image').layout.xaxis.range")
    assert b_px - a_px == approx((right_px - left_px) / 2, abs=2)
    width_m = 400 * 30 / (b_px - a_px)
    expect(page.locator(".drawable.floor image")).to_have_count(1)
    page.get_by_role("button", name="Save the plan").click()
    expect(page.get_by_role("button", name="Undo the last save")).to_be_visible()
    assert float(page.get_by_label("Distance from A to B").input_value()) == approx(width_m, abs=0.01)
