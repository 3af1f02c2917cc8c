"""A file that would remove or change measured shifts says how many before it is imported."""

import pytest
from django.core.files.base import ContentFile

from tests.browsing import fields_of
from tests.depot import ignore
from warehouse.uploads import trials
from warehouse.uploads.models import Upload
from warehouse.uploads.receiving import import_to_completion

PAGE, API = "/sites/north/uploads/", "/api/v1/sites/north/uploads/"
SAID = "This changes 1 measured shift (2 Mar 2026)."


def roster(day=2, end="08:01"):
    return ContentFile(f"worker,start,end,tag\nann,2026-03-0{day} 08:00,2026-03-0{day} {end},t1".encode(), "week.csv")


@pytest.fixture(autouse=True)
def measured(depot):
    depot.roster("ann,2026-03-02 08:00,2026-03-02 08:10,t1,,")
    depot.traces(depot.walk("t1", "2026-03-02 08:00"))
    assert depot.distances() == {"ann": 120}


def states():
    return [each.state for each in Upload.objects.filter(name="week.csv").order_by("pk")]


def test_import_without_a_preview_stops_at_the_preview_and_then_says_what_it_did(depot, admin):
    page = admin.post(PAGE, {"kind": "roster", "file": roster()}, follow=True)
    assert SAID in page.text and states() == ["previewing"] and depot.distances() == {"ann": 120}
    admin.post(page.request["PATH_INFO"], fields_of(page, "remember"))
    upload = import_to_completion(Upload.objects.get(name="week.csv"), ignore)
    assert SAID.replace("changes", "changed") in upload.notes and depot.distances() == {"ann": 60}


def test_only_the_files_that_change_measured_shifts_wait(admin):
    page = admin.post(PAGE, {"kind": "roster", "file": [roster(), roster(day=3)]}, follow=True)
    assert states() == ["previewing", "waiting"] and "week.csv is not imported yet" in page.text


def test_choices_that_were_not_previewed_are_tried_first(admin):
    page = admin.post(PAGE, {"kind": "roster", "file": roster(end="08:10"), "preview": ""}, follow=True)
    assert "measured shift" not in page.text
    page = admin.post(page.request["PATH_INFO"], fields_of(page, "remember") | {"timezone": "UTC"}, follow=True)
    assert "1 measured shift" in page.text and states() == ["previewing"]


def test_dry_run_of_an_upload_counts_or_says_that_it_cannot(depot, admin):
    said = admin.post(f"{API}?dry_run=true", {"kind": "roster", "file": roster()}).json()
    assert (said["removed"], said["changed"], said["warnings"]) == (0, 1, [])
    said = admin.post(f"{API}?dry_run=true", {"kind": "traces", "file": roster()}).json()
    assert said["warnings"] == [trials.NOT_TRIED]
    assert states() == [] and depot.distances() == {"ann": 120}


@pytest.mark.parametrize(("kind", "asks"), [("charger", True), ("area", False)])
def test_new_charger_zone_says_that_it_may_park_past_tags(admin, kind, asks):
    zones = ContentFile(f"zone,kind,x1,y1,x2,y2\nRack,{kind},0,0,9,9".encode(), "zones.csv")
    page = admin.post(PAGE, {"kind": "zones", "file": zones}, follow=True)
    assert ("may change up to 1 measured shift" in page.text) == asks
