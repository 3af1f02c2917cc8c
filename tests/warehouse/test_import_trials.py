"""A file that would remove or change measured shifts says how many before it is imported."""

import pytest
from django.core.files.base import ContentFile

from tests.browsing import asked, fields_of
from tests.depot import as_csv, ignore
from tests.phones import steady
from warehouse.runs.execution import finish_imports
from warehouse.runs.models import Run
from warehouse.traces.models import Tag, TraceBlock
from warehouse.uploads import trials
from warehouse.uploads.importing import announcing
from warehouse.uploads.models import Upload
from warehouse.uploads.receiving import import_to_completion, receive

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


def dry_run(admin, kind, file):
    said = admin.post(f"{API}?dry_run=true", {"kind": kind, "file": file}).json()
    return said["removed"], said["changed"], said["is_upper_bound"]


def traces(depot, tag="t1", start="2026-03-02 08:05"):
    return ContentFile(as_csv(depot.walk(tag, start)).encode(), "week.csv")


def jobs(minute, job="J1"):
    return ContentFile(f"job,worker,time,location\n{job},ann,2026-03-02 08:0{minute},A1".encode(), "week.csv")


def sent(admin, kind, file):
    """The upload, once its import has ended or stopped."""
    admin.post(PAGE, {"kind": kind, "file": file})
    finish_imports(Upload.objects.first().site, ignore)
    return Upload.objects.first()


def test_dry_run_of_an_upload_counts_and_leaves_nothing(depot, admin):
    before = TraceBlock.objects.count(), Tag.objects.count(), Run.objects.count()
    assert dry_run(admin, "roster", roster()) == dry_run(admin, "traces", traces(depot)) == (0, 1, False)
    assert dry_run(admin, "traces", traces(depot, "t2")) == (0, 0, False)
    assert admin.post(f"{API}?dry_run=true", {"kind": "traces", "file": roster()}).status_code == 400
    assert before == (TraceBlock.objects.count(), Tag.objects.count(), Run.objects.count())
    assert states() == [] and depot.distances() == {"ann": 120}


def test_traces_that_change_a_measured_shift_stop_until_that_is_agreed(depot, admin):
    upload = sent(admin, "traces", traces(depot))
    assert states() == ["previewing"] and not upload.blocks.exists() and depot.distances() == {"ann": 120}
    preview = admin.get(f"{PAGE}{upload.pk}/")
    assert SAID in preview.text and SAID in admin.get(PAGE).text
    admin.post(f"{PAGE}{upload.pk}/", fields_of(preview, "remember"))
    assert depot.distances() == {"ann": 240} and states() == ["imported"]


@pytest.mark.parametrize("start", ["2026-03-02 08:00", "2026-03-03 08:00"])
def test_a_repeat_and_another_days_traces_do_not_stop(depot, admin, start):
    assert sent(admin, "traces", traces(depot, start=start)).state == "imported"


def test_a_shifts_first_jobs_do_not_stop_and_further_ones_do(depot, admin):
    assert sent(admin, "jobs", jobs(1)).state == "imported" and depot.report()
    assert sent(admin, "jobs", jobs(1)).state == "imported"
    upload = sent(admin, "jobs", jobs(2, "J2"))
    assert upload.question["text"] == SAID and depot.site.jobs.count() == 1
    admin.post(f"{PAGE}{upload.pk}/answer/", {"agreement": upload.question["agreement"]})
    assert depot.report() and depot.site.jobs.count() == 2
    assert asked(admin.post(f"{PAGE}{upload.pk}/undo/"))


def test_a_large_file_stops_in_its_import_and_its_dry_run_gives_an_upper_bound(depot, admin, monkeypatch):
    depot.add("jobs", jobs(1).read().decode())
    depot.analyse()
    monkeypatch.setattr(trials, "MAX_ROWS", 0)
    assert dry_run(admin, "roster", roster()) == dry_run(admin, "jobs", jobs(2)) == (0, 1, True)
    assert dry_run(admin, "roster", roster(day=9)) == dry_run(admin, "jobs", jobs(1)) == (0, 0, True)
    upload = sent(admin, "roster", roster())
    assert upload.question["text"] == SAID and depot.distances() == {"ann": 120}
    admin.post(f"{API}{upload.pk}/retry/")  # a program is not asked
    assert depot.distances() == {"ann": 60}


def test_a_recording_that_changes_a_measured_shift_asks_once(depot, admin):
    ann, start = depot.site.workers.get(), {"start": "2026-03-02T08:05", "purpose": "shift"}
    address = f"/sites/north/workers/{ann.pk}/phone/"

    def page_after_upload():
        admin.post(address, start | {"file": ContentFile(steady(15).plain(), "week.csv")})
        finish_imports(depot.site, ignore)
        return admin.get(address)

    admin.post(f"{address}answer/", fields_of(page_after_upload(), "upload") | {"discard": ""})
    page = page_after_upload()
    assert SAID in page.text and states() == ["previewing"] and not ann.recordings.exists()
    agreed = {"agreement": Upload.objects.first().question["agreement"]}
    admin.post(f"{address}answer/", fields_of(page, "upload") | agreed)
    assert depot.distances() == {"ann": 140}
    assert SAID not in page_after_upload().text and states() == ["imported"] * 2


def test_a_command_is_told_before_the_import_commits_and_goes_on(depot):
    upload, said = receive(depot.site, "traces", traces(depot), {}, held=True), []
    with announcing(lambda _, found: said.append((found.in_words(), depot.site.runs.filter(state="queued").exists()))):
        assert import_to_completion(upload, ignore).state == "imported"
    assert said == [([SAID], False)]


def test_preview_of_zones_without_a_kind_shows_the_kind_that_they_keep(depot, admin):
    depot.add("zones", "zone,kind,x1,y1,x2,y2\nRack,charger,50,50,59,59")
    zones = ContentFile(b"zone,x1,y1,x2,y2\nRack,50,50,58,58", "zones.csv")
    seen = admin.post(f"{API}preview/", {"kind": "zones", "file": zones}).json()
    assert {row["kind"] for row in seen["sample"]} == {"charger"}


@pytest.mark.parametrize(("kind", "asks"), [("charger", True), ("area", False)])
def test_new_charger_zone_says_that_it_may_park_past_tags(admin, kind, asks):
    zones = ContentFile(f"zone,kind,x1,y1,x2,y2\nRack,{kind},0,0,9,9".encode(), "zones.csv")
    page = admin.post(PAGE, {"kind": "zones", "file": zones}, follow=True)
    assert ("may change up to 1 measured shift" in page.text) == asks
