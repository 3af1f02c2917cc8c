import json
import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from pytest import approx

from tests.depot import measured_walks, plan

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)


@pytest.fixture
def page():
    """Fails the test on any script error, or any request beyond the server."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, faults = browser.new_page(viewport={"width": 820, "height": 1180}), []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda sent: sent.url.startswith(("http://127.0.0.1", "blob:")) or faults.append(sent.url))
        yield page
        assert faults == []


def log_in(page, address, username, password):
    page.goto(address)
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Log in").click()


def upload(page, kind, path):
    page.get_by_role("link", name="Admin", exact=True).click()
    page.get_by_text("Say the kind and the options yourself").click()
    page.get_by_label(kind, exact=True).check()
    page.get_by_label("Files", exact=True).set_input_files(path)


def middle(element):
    element.scroll_into_view_if_needed()
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def x_ticks(chart):
    """Where on the screen each number of the x axis stands. They are the chart's lowest numbers."""
    chart.scroll_into_view_if_needed()
    places = [(float(each.text_content()), *middle(each)) for each in chart.get_by_text(re.compile(r"^\d+$")).all()]
    lowest = max(y for _, _, y in places)
    return {value: x for value, x, y in places if y == lowest}


def test_from_first_login_to_chart(footwork, page):
    true_m, folder = footwork.write_walk("T7.csv"), footwork.folder
    _, address, password = footwork.serve()
    log_in(page, address, "admin", password)
    page.get_by_label("Name").fill("North hall")
    page.get_by_label("Time zone").select_option("Europe/Berlin")
    page.get_by_role("button", name="Add site").click()

    upload(page, "Traces", folder / "T7.csv")
    page.get_by_role("button", name="Preview", exact=True).click()
    expect(page.get_by_role("figure")).to_contain_text("This file")
    page.get_by_role("button", name="Import").click()
    page.get_by_role("link", name="See the results").click(timeout=60_000)
    distance_m = json.loads(footwork("estimate", "T7.csv", "--json"))[0]["distance_m"]
    assert distance_m == approx(true_m, rel=0.02)
    expect(page.locator("#walked")).to_have_text(f"{distance_m:.0f} m")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    (folder / "anchors.csv").write_text("anchor,x,y\nA1,25,10\nA2,75,10\nA3,50,30")
    (folder / "plan.png").write_bytes(plan().read())
    upload(page, "Anchor layout", folder / "anchors.csv")
    page.locator("input[name=plan]").set_input_files(folder / "plan.png")
    page.get_by_label("Plan width").fill("80")
    page.get_by_role("button", name="Import without").click()
    # On a slow link, a row is chosen before the page's script has come.
    script, held = re.compile(r"/anchors\.(\w+\.)?js"), []
    page.route(script, lambda route: held.append(route))
    with page.expect_request(script):
        page.get_by_role("link", name="See the layout").click()
    page.get_by_label("x of A1").click()
    held[0].continue_()
    page.unroute(script)
    page.wait_for_load_state()
    page.mouse.click(*middle(page.locator(".drawable[data-drawn] image")))
    assert float(page.get_by_label("x of A1").input_value()) == approx(40, abs=1)
    page.get_by_role("button", name="Save layout").click()
    expect(page.locator(".figures dd").first).to_have_text("1")

    (folder / "roster.csv").write_text(
        "worker,name,tag,start,end\nA,<b>Ann</b> &amp;,T7,2026-03-02 09:00,2026-03-02 09:05"
    )
    upload(page, "Roster", folder / "roster.csv")
    page.get_by_role("button", name="Import without").click()
    page.get_by_role("link", name="See the results").click(timeout=60_000)
    page.get_by_role("link", name="People", exact=True).click()
    expect(page.locator("#workers")).to_contain_text("<b>Ann</b> &amp;")

    page.get_by_role("link", name="Timelines").click()
    page.mouse.click(*middle(page.locator(".chart.rows[data-drawn] image")))
    page.get_by_role("link", name="How it was measured").click()
    expect(page.locator("#path [data-drawn]")).to_contain_text(re.compile("Raw fixes.*Anchors"))
    expect(page.locator("#path image")).to_have_count(1)
    page.get_by_label("Length of the stretch").select_option("2")
    expect(page.locator("#path h2")).to_contain_text("from 09:01 ")
    x, y = middle(page.locator(".chart.timeline").get_by_text("Walking", exact=True))
    page.mouse.click(x + 90, y)
    expect(page.locator("#path h2")).to_contain_text("from 09:00 to 09:02")

    page.goto(f"{address}/api/v1/docs/")
    expect(page.get_by_text("/aisles/").first).to_be_visible()


def test_demo_keeps_to_itself_and_starts_again_without_rebuilding(footwork, page):
    footwork.env["DATABASE_URL"] = f"sqlite:///{footwork.folder}/real.sqlite3"
    process, _, password = footwork.serve("demo", "--days", "1")
    process.terminate()
    _, address, again = footwork.serve("demo")
    log_in(page, address, "demo", password)
    expect(page.get_by_text("Simulated data")).to_be_visible()
    assert again == password
    watch_the_board(page)
    walk_the_jobs_and_the_floor(page)
    assert [path.parent.name for path in footwork.folder.rglob("*.sqlite3")] == ["demo"]


def watch_the_board(page):
    page.get_by_role("link", name="Now", exact=True).click()
    expect(page.locator("#board")).to_have_attribute("data-feed", "live")
    expect(page.locator("#people tbody tr").first).to_be_visible()
    expect(page.locator("#as-of")).not_to_have_text(page.locator("#as-of").inner_text())


def walk_the_jobs_and_the_floor(page):
    for link in "Work", "Routes", "The jobs with the most excess":
        page.get_by_role("link", name=link, exact=True).click()
    page.locator("tbody a").first.click()
    expect(page.locator("[data-drawn]")).to_contain_text("Shortest in the best sequence")
    page.get_by_role("link", name="Plans", exact=True).click()
    page.get_by_role("button", name="Propose a plan").click()
    page.get_by_label("Who does OPEN-0001").select_option(label="Nobody")
    page.get_by_role("button", name="Save changes").click()
    expect(page.get_by_text("has no worker")).to_be_visible()
    for link in "Floor", "Replay":
        page.get_by_role("link", name=link, exact=True).click()
    expect(page.locator("output")).to_contain_text("06:00:00")
    page.get_by_role("button", name="Play").click()
    expect(page.locator("output")).not_to_contain_text("06:00:00")


def drag(page, area, first, last):
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    page.mouse.move(box["x"] + box["width"] * first, box["y"] + 50)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * last, box["y"] + 55, steps=5)
    page.mouse.up()


def test_from_labelling_a_walk_to_activating_a_model(footwork, page):
    footwork.write_walk("T7.csv")
    (footwork.folder / "walks.csv").write_text(measured_walks(4, scale=1.1))
    footwork("site", "add", "north", "--timezone", "UTC")
    footwork("import", "traces", "T7.csv", "--site", "north")
    _, address, password = footwork.serve()
    log_in(page, address, "admin", password)
    for link in "Admin", "Accuracy", "Labelled paths", "Label a walk":
        page.get_by_role("link", name=link, exact=True).click()
    page.get_by_role("button", name="Show the trace").click()
    expect(page.locator("#drawn")).to_have_text("Nothing drawn")
    drag(page, page.locator(".markable"), 0.2, 0.6)
    with page.expect_navigation():
        page.get_by_role("button", name="Keep only this stretch").click()
    expect(page.locator("#drawn")).to_have_text("Nothing drawn")
    drag(page, page.locator(".markable"), 0.2, 0.5)
    page.get_by_role("button", name="Walking").click()

    ticks = x_ticks(page.locator(".drawable"))
    low, high = sorted(ticks)[1:3]
    for value in low, high:
        page.mouse.click(ticks[value], middle(page.locator(".drawable"))[1])
    drawn_m = float(page.locator("#drawn").inner_text().split()[1])
    assert drawn_m == approx(high - low, rel=0.02)
    page.get_by_role("button", name="Save the labelled path").click()
    expect(page.locator("tbody tr")).to_contain_text(re.compile(r"\d m\s*\d min \d+ s\s*Statuses"))

    upload(page, "Labelled paths", footwork.folder / "walks.csv")
    page.get_by_role("button", name="Import without").click()
    page.get_by_role("link", name="Go on to training").click(timeout=60_000)
    page.get_by_role("button", name="Train for this site").click()
    page.get_by_role("link", name=re.compile("^adaptive-")).click(timeout=120_000)
    expect(page.locator("tr.chosen")).to_contain_text("New model")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Activate").click()
    page.get_by_role("button", name="Analyse again").click()
    with page.expect_navigation():
        page.get_by_role("button", name="Yes, go on").click()
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("#walked")).to_have_text(re.compile(r"^27\d m\s*$"))
