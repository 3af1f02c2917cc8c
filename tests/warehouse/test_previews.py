import io

import polars as pl
import pytest
from django.core.files.base import ContentFile

from analytics.undoing.uploads import undo
from tests.warehouse.readers.test_forms_of_files import CLEAN, SQUARE, measurements
from warehouse.files.models import Chunk
from warehouse.uploads.examples import EXAMPLES

API = "/api/v1/sites/north"
ODD = "Wer;Wann;Ost;Nord\nT1;2026-03-02 08:00:00;1250;-400\nT1;2026-03-02 08:00:01;1350;-400\nT1;gleich;-1;=1"
CHOICES = {"column_tag": "Wer", "column_time": "Wann", "column_x": "Ost", "column_y": "Nord", "unit": "cm"}


def test_mapping_is_corrected_in_the_preview_and_remembered_until_undone(depot, admin):
    page = admin.post("/sites/north/uploads/", {"kind": "traces", "file": ContentFile(ODD, "a.csv"), "preview": ""}).url
    assert "no column for time, x, y" in admin.get(page).context["preview"].error
    admin.post(page, CHOICES | {"check": "", "remember": "on"})
    seen = admin.get(page).context["preview"]
    assert (seen.names, seen.unit, f"{seen.first:%H:%M}", seen.points[0]["x"]) == (["T1"], "cm", "08:00", 12.5)
    assert depot.report() == [] and not depot.site.tags.exists()
    admin.post(page, CHOICES | {"remember": "on"})
    depot.analyse()
    assert depot.site.uploads.get().new == 2
    later = depot.add("traces", ODD.replace("08:00", "09:00"))
    assert later.new == 2 and "as remembered" in later.notes[0]
    assert depot.upload("traces", ODD, afresh=True).state == "failed"
    undo(depot.site.uploads.last())
    assert depot.upload("traces", ODD).state == "failed"


def test_rest_takes_the_same_options_and_gives_back_rejected_rows(depot, admin):
    def send(address):
        options = {"columns": '{"tag": "Wer", "time": "Wann", "x": "Ost", "y": "Nord"}', "source": "hall"}
        return admin.post(f"{API}/{address}", {"kind": "traces", "file": ContentFile(ODD, "a.csv"), **options}).json()

    admin.post(f"{API}/sources/", {"name": "hall", "options": {"unit": "mm", "offset_x_m": 100}}, "application/json")
    assert send("uploads/preview/")["sample"][0]["x"] == 101.25 and not depot.site.uploads.exists()
    pk = send("uploads/")["id"]
    depot.analyse()
    rejected = pl.read_csv(b"".join(admin.get(f"{API}/uploads/{pk}/rejected/").streaming_content), infer_schema=False)
    assert rejected.row(0)[:5] == ("T1", "gleich", "-1", "'=1", "4") and "the time" in rejected["why"][0]


def test_discarded_preview_leaves_nothing(depot, admin):
    page = admin.post("/sites/north/uploads/", {"kind": "roster", "file": ContentFile(ODD, "a.csv"), "preview": ""}).url
    admin.post(f"{page}discard/")
    assert not (Chunk.objects.exists() or depot.site.runs.exists())


@pytest.mark.parametrize("kind", sorted(EXAMPLES.keys() - {"recordings"}))
def test_each_template_previews_and_imports(depot, admin, kind):
    data = b"".join(admin.get(f"/sites/north/uploads/template/?kind={kind}").streaming_content)
    page = admin.post("/sites/north/uploads/", {"kind": kind, "file": io.BytesIO(data), "preview": ""}, follow=True)
    assert page.context["preview"].sample and not page.context["preview"].rejections
    assert depot.add(kind, data.decode()).new


def layout(east_m):
    return "anchor,x,y,z\n" + "\n".join(f"{each.code},{each.x_m + east_m},{each.y_m},6" for each in SQUARE)


def test_ranges_use_the_layout_that_held_at_their_time(depot, admin):
    depot.add("anchors", layout(0))
    depot.add("anchors", layout(100), since="2026-03-02T09:00:10")
    depot.add("traces", measurements(lambda rng: 0).write_csv())
    fixes = admin.get(
        f"{API}/tags/{depot.site.tags.get().pk}/fixes/?start=2026-03-02T09:00&end=2026-03-02T09:01"
    ).json()
    moved_m = [round(fix["x_m"] - true[2] / 1000) for fix, true in zip(fixes, CLEAN["007"], strict=True)]
    assert moved_m == [0] * 20 + [100] * 20
    assert [admin.get(f"{API}/anchors/{at}").json()["results"][0]["x_m"] for at in ("", "?at=2026-03-01T00:00")] == [
        100,
        0,
    ]
    assert "Undo them and send them again" in depot.add("anchors", layout(50)).notes[0]


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        ("A,0,0\nB,10,10\nC,20,20.1", "one line"),
        ("A,0,0\nB,0,0\nC,9,0\nD,0,9", "share a place: A, B"),
        ("A,0,0\nB,.04,0\nC,0,.02", "Check the unit"),
    ],
)
def test_doubtful_layout_is_named(depot, rows, warning):
    assert warning in depot.add("anchors", f"anchor,x,y\n{rows}").notes[0]


def test_header_row_is_chosen_in_the_preview_and_found_again_in_another_row(depot, admin):
    text = "tag,time,x,y\nall,any,metres,metres\n" + ODD
    page = admin.post(
        "/sites/north/uploads/", {"kind": "traces", "file": ContentFile(text, "a.csv"), "preview": ""}
    ).url
    assert admin.get(page).context["preview"].top_rows[3] == "Wer;Wann;Ost;Nord"
    admin.post(page, {"header_row": 3, "check": ""})
    shown = admin.get(page)
    assert shown.context["preview"].headers == ["Wer", "Wann", "Ost", "Nord"]
    assert "autofocus" in str(shown.context["form"]["column_time"])
    admin.post(page, CHOICES | {"header_row": 3, "remember": "on"})
    depot.analyse()
    assert depot.site.uploads.get().new == 2
    later = depot.add("traces", "Hall 2\n" + text.replace("08:00", "09:00"))
    assert (later.new, later.options["header_row"]) == (2, 4)


def test_preview_names_the_columns_that_it_read_and_left(depot, admin):
    file = ContentFile("Order,all\nOrder,Colour,End date,End time\nK7,BOLT,2026-03-02,08:00", "a.csv")
    seen = admin.post(f"{API}/uploads/preview/", {"kind": "jobs", "file": file, "header_row": 2}).json()
    assert seen["columns"] == {"job": "Order", "time": "End time", "time date": "End date"}
    assert (seen["unused"], seen["header_row"], seen["asks_for"]) == (["Colour"], 2, "")


def previewed(admin, kind, text):
    return admin.post(f"{API}/uploads/preview/", {"kind": kind, "file": ContentFile(text, "a.csv")}).json()


def test_preview_of_a_rota_knows_the_names_of_shifts(depot, admin):
    depot.site.patterns.create(name="Early", starts_at="06:00", ends_at="14:00")
    seen = previewed(admin, "roster", "Name,2026-03-02,2026-03-03\nAnn Lee,Early,OFF")
    assert seen["rejections"] == []
    assert [(row["start"][:16], row["end"][:16]) for row in seen["sample"]] == [
        ("2026-03-02T06:00", "2026-03-02T14:00")
    ]


def test_preview_of_a_roster_shows_its_breaks(depot, admin):
    seen = previewed(
        admin, "roster", "worker,date,start,end,break_start,break_end\nA,2026-03-02,6:00,14:00,10:00,10:30"
    )
    assert seen["sample"][0]["breaks"] == "10:00-10:30"


def test_unused_column_that_may_make_aisles_one_way_is_named(depot, admin):
    seen = previewed(admin, "aisles", "x1,y1,x2,y2,Traffic flow\n0,0,10,0,one way")
    assert "No one_way was read. If “Traffic flow” holds it, choose that column." in seen["notes"]
    assert previewed(admin, "aisles", "x1,y1,x2,y2,two_way,direction note\n0,0,10,0,no,")["sample"][0]["one_way"]


def test_locations_that_were_saved_as_decimals_are_spelled_as_in_jobs(depot, admin):
    assert previewed(admin, "locations", "location,x,y\n101.0,3,4")["sample"][0]["location"] == "101"
