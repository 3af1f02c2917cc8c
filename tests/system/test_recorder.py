"""A worker records a teaching walk in the browser."""

import numpy as np
import pytest
from playwright.sync_api import expect
from pytest import approx

from tests.depot import ignore
from tests.phones import LATITUDE, LONGITUDE, steady
from tests.system.pages import page_of
from tests.system.recording import record, slide_to_stop
from warehouse.accounts.models import User
from warehouse.members.roles import add_member
from warehouse.phones.models import Recording
from warehouse.uploads.models import Upload
from warehouse.uploads.receiving import import_to_completion

pytestmark = pytest.mark.browser

WALK = steady(80)
SAMPLES = np.c_[WALK.felt.t_s, WALK.felt.with_gravity].tolist()
FIXES = [
    {"seconds": seconds, "latitude": latitude, "longitude": LONGITUDE, "speed": speed_mps, "accuracy": 5}
    for seconds, latitude, speed_mps in np.transpose(WALK.gps()).tolist()
]


@pytest.fixture
def page(live_server, transactional_db, depot, client, monkeypatch):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs an event loop in this thread
    add_member(depot.site, "ann", "worker", worker := depot.site.workers.create(code="A"))
    client.force_login(User.objects.get(username="ann"))
    with page_of(client, live_server, viewport={"width": 390, "height": 800}) as page:
        page.goto(f"/sites/north/workers/{worker.pk}/phone/")
        yield page


def imported(page):
    page.wait_for_url("**/?added=*")
    assert import_to_completion(Upload.objects.get(), ignore).run.errors == []
    return Recording.objects.get()


def test_walk_outlives_a_dropped_connection_and_a_reload_and_no_place_is_sent(page):
    record(page, SAMPLES, FIXES)
    expect(page.get_by_role("dialog")).to_contain_text("About 1:1")
    page.get_by_label("Slide to the end to stop").press("End")
    expect(page.get_by_role("dialog")).to_contain_text("GPS is good")
    page.context.set_offline(True)
    slide_to_stop(page)
    expect(page.get_by_text("is kept on this phone")).to_be_visible()
    kept = page.evaluate("async () => JSON.stringify(await walkStore.oldest())")
    assert len(kept) > 100_000 and str(LATITUDE)[:6] not in kept and f",{LONGITUDE}" not in kept
    address = page.url
    page.goto("about:blank")
    page.context.set_offline(False)
    page.goto(address)
    recording = imported(page)
    assert (recording.label, recording.labelled_s) == ("gps", approx(78, abs=3))
    assert np.nanmean(recording.read().speed_mps) == approx(1.3, rel=0.01)
    expect(page.get_by_role("button", name="Record a walk")).to_be_enabled()


def test_walk_without_gps_asks_for_its_length(page):
    record(page, SAMPLES)
    slide_to_stop(page)
    page.get_by_label("Metres walked").fill("103")
    page.get_by_role("button", name="Send the walk").click()
    assert imported(page).length_m == 103


@pytest.mark.parametrize(
    "browser_script, words",
    [
        ("Object.defineProperty(window, 'isSecureContext', {value: false})", "only over HTTPS"),
        ("DeviceMotionEvent.requestPermission = async () => 'denied'", "may not read the phone's motion"),
        ("", "No motion comes from this device"),
    ],
)
def test_page_says_what_the_browser_lacks(page, browser_script, words):
    page.add_init_script(browser_script)
    page.reload()
    if "HTTPS" not in words:
        page.get_by_role("button", name="Record a walk").click()
    expect(page.get_by_role("alert")).to_contain_text(words, timeout=20_000)
