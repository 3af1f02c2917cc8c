"""Pages on a phone, in the dark, on paper and without a mouse."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.furnished import addresses, furnish
from tests.system.pages import page_of
from tests.weeks import store_two_weeks
from warehouse.sites.models import Site

pytestmark = pytest.mark.browser
expect.set_options(timeout=60_000)

AXE = Path(__file__).parent / "axe/node_modules/axe-core/axe.min.js"
PHONE = {"width": 390, "height": 844}
DASHBOARDS = ("", "workers/", "load/", "jobs/")
HAS_FIGURE_IN_VIEW = "document.querySelector('.figures dd')?.getBoundingClientRect().bottom < innerHeight"


def open_page(page, address):
    page.goto(address)
    expect(page.locator(".chart:not([data-drawn])")).to_have_count(0)


def serious_violations(page, **options):
    found = page.evaluate("options => axe.run(options)", options | {"resultTypes": ["violations"]})["violations"]
    return [
        f"{page.url}: {each['id']} at {each['nodes'][0]['html']}"
        for each in found
        if each["impact"] in ("serious", "critical")
    ]


def test_every_page_fits_a_phone_and_passes_axe_in_both_schemes(live_server, transactional_db, depot, admin):
    answers = {address: admin.get(address) for address in addresses(furnish(depot)) if "/api/" not in address}
    pages = [address for address, each in answers.items() if each.status_code == 200 and b"<html" in each.getvalue()]
    faults = []
    with page_of(admin, live_server, viewport=PHONE) as page:
        for address in pages:
            page.emulate_media(color_scheme="light")
            open_page(page, address)
            page.evaluate(AXE.read_text())
            faults += serious_violations(page)
            if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
                faults.append(f"{address} is too wide")
            page.emulate_media(color_scheme="dark")
            faults += serious_violations(page, runOnly=["color-contrast", "link-in-text-block"])
            if address.removeprefix("/sites/north/") in DASHBOARDS and not page.evaluate(HAS_FIGURE_IN_VIEW):
                faults.append(f"{address} has no figure on the first screen")
    assert not faults, "\n".join(faults)
    assert len(pages) > 60


def test_overview_fits_a_laptop(live_server, transactional_db, depot, admin):
    store_two_weeks(depot.site)
    Site.objects.update(max_shift_km=5, retention_chosen=True)
    with page_of(admin, live_server, viewport={"width": 1366, "height": 768}) as page:
        for query in "", "?from=2026-03-02&to=2026-03-08":  # with a change to explain, and with only a trend
            open_page(page, f"/sites/north/{query}")
            expect(page.locator("#teams")).to_be_in_viewport(ratio=1)


@pytest.fixture
def page(live_server, transactional_db, depot, admin):
    """Logged in to a site on which Ann walks for 40 minutes, and Bob for 5."""
    depot.roster("A,2026-03-02 08:00,2026-03-02 08:40,T1,Ann,One", "B,2026-03-02 08:00,2026-03-02 08:05,T2,Bob,Two")
    depot.traces(depot.walk("T1", "2026-03-02 08:00", minutes=40), depot.walk("T2", "2026-03-02 08:00", minutes=5))
    depot.analyse()
    with page_of(admin, live_server) as page:
        yield page


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_keyboard_sorts_a_table_and_goes_from_a_block_to_its_path(page):
    open_page(page, "/sites/north/timelines/")
    page.get_by_role("link", name="Walked").focus()
    for first in "Ann", "Bob":
        with page.expect_navigation():
            press(page, "Enter")
        expect(page.locator("tbody tr").first).to_contain_text(first)
        expect(page.get_by_role("link", name="Walked")).to_be_focused()

    page.locator(".rows[data-drawn]").focus()
    press(page, "ArrowDown", *["ArrowRight"] * 20)
    expect(page.get_by_role("status")).to_contain_text("Ann, 08:20 to 08:21")
    press(page, "Enter")
    expect(page.locator("#path:not(.htmx-added) h2")).to_have_text("Path from 08:15 to 08:25")
    page.locator(".timeline[data-drawn]").focus()
    press(page, *["ArrowLeft"] * 25, "Enter")
    expect(page.locator("#path h2")).to_have_text("Path from 08:00 to 08:10")


def test_keyboard_zooms_a_map_and_its_scale_bar_follows(page):
    open_page(page, "/sites/north/floor/")
    scale = page.locator(".chart .annotation-text", has_text=" m")
    before_m = float(scale.text_content().removesuffix(" m"))
    page.locator(".chart").focus()
    press(page, "+", "+")
    expect(scale).not_to_have_text(f"{before_m:g} m")
    assert float(scale.text_content().removesuffix(" m")) < before_m


def test_keyboard_draws_a_zone(page):
    open_page(page, "/sites/north/floors/")
    page.locator(".drawable").focus()
    press(page, "Enter", *["ArrowRight", "ArrowUp"] * 5, "Enter")
    (x1, y1), (x2, y2) = page.locator("[name=corners]").evaluate("field => JSON.parse(field.value)")
    assert x2 > x1 and y2 > y1


def test_phone_folds_the_filters_behind_their_dates(page):
    page.set_viewport_size(PHONE)
    open_page(page, "/sites/north/workers/?team=One")
    expect(page.get_by_label("From")).to_be_hidden()
    page.get_by_role("button", name="2 Mar 2026 · One").click()
    page.get_by_role("link", name="4 weeks").click()
    expect(page.get_by_role("button", name="3 Feb to 2 Mar 2026 · One")).to_be_visible()


def test_paper_is_light_and_has_the_dates_but_no_controls(page):
    page.emulate_media(color_scheme="dark")
    open_page(page, "/sites/north/timelines/")
    page.emulate_media(media="print")
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    expect(page.locator(".opens-filters")).to_be_visible()
    expect(page.locator("nav:visible, form:visible, .downloads:visible")).to_have_count(0)
