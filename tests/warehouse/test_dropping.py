"""Files that come without their kind: in the drop area, over REST and as a floor plan."""

import gzip
import io

import pytest
from django.core.files.base import ContentFile
from PIL import Image
from pytest import approx

from analytics.undoing.uploads import undo
from tests.browsing import fields_of
from tests.depot import as_csv, ignore, plan
from tests.warehouse.readers.test_kinds import zipped
from warehouse.runs.execution import finish_imports
from warehouse.runs.lease import due_runs
from warehouse.uploads.models import Upload

SITE, API = "/sites/north", "/api/v1/sites/north"
JOBS = "job,worker,location,time\nJ1,A,B-1,2026-03-02 08:00:30"
ROSTER = "worker,start,end,tag\nA,2026-03-02 08:00,2026-03-02 08:02,T1"
POINTS = {"a_x_px": 20, "a_y_px": 80, "b_x_px": 120, "b_y_px": 80, "distance_m": 25}


def file(name, content):
    return ContentFile(content.encode() if isinstance(content, str) else content, name)


def drop(admin, depot, *files):
    page = admin.post(f"{SITE}/uploads/drop/", {"files": files, "page": "checklist"}, follow=True)
    finish_imports(depot.site, ignore)
    return page


def states(depot):
    return [(each.name, each.kind, each.state) for each in depot.site.uploads.order_by("id")]


def answer(admin, depot, value):
    form = fields_of(admin.get(f"{SITE}/checklist/"), "option")
    upload = depot.site.uploads.filter(imported_at=None).earliest("id")
    admin.post(f"{SITE}/uploads/{upload.pk}/answer/", form | {"answer": value})
    finish_imports(depot.site, ignore)


def test_files_are_imported_in_an_order_that_works_and_a_bad_one_stops_no_other(admin, depot):
    feet = depot.walk("T1", "2026-03-02 08:00")
    feet = feet.with_columns(x=feet["x"] / 0.3048, y=feet["y"] / 0.3048)  # which only the anchors tell
    inner = {"3.csv": "anchor,x,y\nA1,0,0\nA2,125,0\nA3,125,12\nA4,0,12", "4.csv": ROSTER, "notes.txt": "Hello"}
    files = [file("1", JOBS), file("2.gz", gzip.compress(as_csv(feet).encode())), file("empty.csv", "")]
    page = drop(admin, depot, *files, file("cut.zip", b"PK\x03\x04"), file("more.zip", zipped(inner).getvalue()))
    assert [kind for _, kind, state in states(depot) if state == "imported"] == ["anchors", "roster", "traces", "jobs"]
    said = " ".join(map(str, page.context["messages"]))
    assert all(
        each in said for each in ("empty.csv: The file is empty", "cut.zip: The archive is damaged", "notes.txt")
    )
    assert depot.distances() == {"A": 120}


def test_only_the_first_waiting_import_of_a_site_is_due(admin, depot):
    admin.post(f"{SITE}/uploads/drop/", {"files": [file("a", JOBS), file("b", ROSTER)]})
    assert [run.reason for run in due_runs()] == ["b"]


def test_unclear_kind_is_asked_and_waits_for_its_answer(admin, depot):
    page = drop(admin, depot, file("points.csv", "id,x,y\n1,0,0\n2,40,0\n3,40,25"))
    assert "could be of locations or anchors" in page.text
    upload = depot.site.uploads.get()
    assert admin.get(f"{SITE}/uploads/{upload.pk}/", follow=True).status_code == 200
    answer(admin, depot, "anchors")
    assert states(depot) == [("points.csv", "anchors", "imported")]
    again = admin.post(f"{SITE}/uploads/{upload.pk}/answer/", {"option": "kind", "answer": "zones"}, follow=True)
    assert "this one is imported" in again.text and states(depot) == [("points.csv", "anchors", "imported")]


def test_one_answer_serves_all_files_with_those_columns_and_is_remembered(admin, depot):
    days = [
        file(f"{day}.csv", JOBS.replace("2026-03-02", f"0{day}/03/2026").replace("J1", f"J{day}")) for day in (2, 4, 5)
    ]
    drop(admin, depot, *days[:2])
    assert "and 1 more with the same columns" in admin.get(f"{SITE}/checklist/").text
    answer(admin, depot, "dmy")
    drop(admin, depot, days[2])
    assert [(job.end.month, job.end.day) for job in depot.site.jobs.all()] == [(3, 2), (3, 4), (3, 5)]


def test_dropped_file_that_would_change_measured_shifts_waits_for_its_preview(admin, depot):
    depot.traces(depot.walk("T1", "2026-03-02 08:00"))
    depot.add("roster", ROSTER)
    depot.analyse()
    page = drop(admin, depot, file("later.csv", ROSTER.replace("08:02", "08:01")))
    assert states(depot)[-1] == ("later.csv", "roster", "previewing") and "This changes 1 measured shift" in page.text


def test_rest_upload_without_a_kind_is_recognised_or_refused_with_the_cause(admin, depot):
    def post(name, content):
        return admin.post(f"{API}/uploads/", {"file": file(name, content)})

    assert post("a.csv", JOBS).json()["kind"] == "jobs"
    assert post("b.csv", ROSTER).json()["notes"] == ["It was taken for roster by its columns and its rows."]
    unclear, mixed = post("c.csv", "id,x,y\n1,0,0"), post("d.zip", zipped({"a": JOBS, "b": ROSTER}).getvalue())
    assert (unclear.status_code, mixed.status_code, depot.site.uploads.count()) == (400, 400, 2)
    assert "locations or anchors" in unclear.text and "jobs, roster" in mixed.text
    assert admin.post(f"{API}/uploads/preview/", {"file": file("a.csv", JOBS)}).json()["rows"] == 1


def save_plan(admin, depot, **values):
    admin.post(f"{SITE}/floor-plan/", values)
    finish_imports(depot.site, ignore)
    return lies(depot)


def lies(depot):
    placed = depot.site.floors.get().plan
    return placed.left_m, placed.bottom_m, placed.width_m, placed.depth_m


def test_plan_is_scaled_by_two_points_then_turned_and_undone(admin, depot):
    assert "It needs a scale" in drop(admin, depot, plan(200, 100)).text
    assert save_plan(admin, depot, **POINTS, a_x_m=10, a_y_m=7) == approx((5, 2, 50, 25))
    as_shown = fields_of(admin.get(f"{SITE}/floor-plan/"), "distance_m")
    assert save_plan(admin, depot, **as_shown | {"rotation_deg": 90}) == approx((-20, 2, 25, 50))
    image = admin.get(f"{SITE}/floors/{depot.site.floors.get().pk}/plan")
    assert Image.open(io.BytesIO(image.getvalue())).size == (100, 200)
    undo(depot.site.uploads.latest("id"))
    assert lies(depot) == approx((5, 2, 50, 25))


def test_plan_is_mirrored_about_the_line_through_its_points(admin, depot):
    image = Image.new("RGB", (200, 100))
    image.paste("white", (0, 0, 200, 50))
    image.save(packed := io.BytesIO(), "PNG")
    drop(admin, depot, file("plan.png", packed.getvalue()))
    assert save_plan(admin, depot, **POINTS, a_x_m=10, a_y_m=7, mirrored="on") == approx((5, -13, 50, 25))
    served = Image.open(io.BytesIO(admin.get(f"{SITE}/floors/{depot.site.floors.get().pk}/plan").getvalue()))
    assert served.convert("L").getpixel((100, 10)) < 10 < 245 < served.convert("L").getpixel((100, 90))


def test_plan_without_a_place_lies_in_the_middle_of_the_traces(admin, depot):
    walk = depot.walk("T1", "2026-03-02 08:00", minutes=4)
    depot.traces(walk)
    drop(admin, depot, plan(200, 100))
    left_m, bottom_m, width_m, depth_m = save_plan(admin, depot, **POINTS)
    assert left_m + width_m / 2 == approx(walk["x"].mean(), abs=30) and bottom_m + depth_m / 2 == approx(
        walk["y"].mean(), abs=1
    )


@pytest.mark.parametrize(("slip", "cause"), [({"b_x_px": 21}, "too close"), ({"a_x_m": 3}, "both x and y")])
def test_plan_with_a_slip_goes_on_waiting(admin, depot, slip, cause):
    drop(admin, depot, plan())
    assert cause in admin.post(f"{SITE}/floor-plan/", POINTS | slip).text
    assert depot.site.uploads.get().state == Upload.State.PREVIEWING


def test_points_of_an_image_that_has_been_replaced_are_not_used(admin, depot):
    drop(admin, depot, plan(200, 100))
    save_plan(admin, depot, **POINTS)
    stale = fields_of(admin.get(f"{SITE}/floor-plan/"), "distance_m")
    turned = save_plan(admin, depot, **stale | {"rotation_deg": 90})
    assert save_plan(admin, depot, **stale | {"distance_m": 10}) == turned
