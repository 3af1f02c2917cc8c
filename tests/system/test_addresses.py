"""What only a browser can show: Back, reload, and requests that fail."""

import pytest
from playwright.sync_api import expect

from tests.system.pages import page_of

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)


@pytest.fixture
def page(live_server, transactional_db, depot, admin):
    """Logged in to a site on which Ann of team One walks for 40 minutes, and Bob of team Two for 5."""
    depot.roster("A,2026-03-02 08:00,2026-03-02 08:40,T1,Ann,One", "B,2026-03-02 08:00,2026-03-02 08:05,T2,Bob,Two")
    depot.traces(depot.walk("T1", "2026-03-02 08:00", minutes=40), depot.walk("T2", "2026-03-02 08:00", minutes=5))
    depot.analyse()
    with page_of(admin, live_server) as page:
        yield page


def choose_team(page, name):
    with page.expect_navigation():
        page.locator("select[name=team]").select_option(name)


def expect_path(page, times):
    """htmx wires up a new part's buttons a moment after it is shown, and marks it until then."""
    expect(page.locator("#path:not(.htmx-added) h2")).to_have_text(f"Path from {times}")


def test_back_and_forward_show_the_menu_that_the_figures_are_of(page):
    page.goto("/sites/north/workers/")
    everyone = page.locator("#walked").inner_text()
    choose_team(page, "Two")
    expect(page.locator("#walked")).not_to_have_text(everyone)
    page.go_back()
    expect(page.get_by_role("link", name="Ann")).to_be_visible()
    expect(page.locator("#walked")).to_have_text(everyone)
    expect(page.locator("select[name=team]")).to_have_value("")
    page.go_forward()
    expect(page.locator("select[name=team]")).to_have_value("Two")


def test_back_after_a_question_leads_to_the_page_that_asked_it(page):
    page.goto("/sites/north/privacy/")
    page.get_by_label("Keep positions").fill("30")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Yes, go on").click()
    expect(page.get_by_role("status")).to_have_text("Saved.")
    page.go_back()
    expect(page.get_by_role("heading", name="Privacy", exact=True)).to_be_visible()


def test_a_stretch_outlasts_a_failed_request_a_reload_and_the_filters(page):
    page.goto("/sites/north/timelines/")
    page.get_by_role("link", name="Ann").click()
    page.wait_for_url("**/workers/**")
    page.goto(f"{page.url}&at=300")
    expect_path(page, "08:00 to 08:10")
    page.get_by_role("button", name="Later").click()
    expect_path(page, "08:10 to 08:20")

    page.route("**/path/*", lambda request: request.abort(), times=1)
    page.get_by_label("Length of the stretch").select_option("2")
    expect(page.get_by_role("alert")).to_contain_text("could not be loaded")
    expect(page.get_by_label("Length of the stretch")).to_have_value("10")
    page.get_by_role("button", name="Try again").click()
    expect_path(page, "08:14 to 08:16")

    with page.expect_navigation():
        page.get_by_role("button", name="Show", exact=True).click()
    page.reload()
    expect_path(page, "08:14 to 08:16")


def test_the_replay_says_when_a_request_fails_recovers_and_keeps_its_time(page):
    page.goto("/sites/north/floor/replay/")
    names = page.locator(".replayed .textpoint")
    expect(names.first).to_have_text("Ann")
    page.route("**/replay/?*", lambda request: request.fulfill(status=502))
    page.get_by_label("Time", exact=True).press("End")
    expect(page.get_by_role("alert")).to_contain_text("could not be loaded")
    expect(names).to_have_count(0)
    page.unroute("**/replay/?*")
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(names).to_have_text(["Ann"])
    choose_team(page, "One")
    expect(page.locator("output")).to_contain_text("08:39:59")
