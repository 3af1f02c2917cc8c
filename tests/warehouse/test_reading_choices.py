import pytest
from django.core.files.base import ContentFile

from analytics.undoing.uploads import undo
from tests.browsing import fields_of
from tests.depot import plan
from warehouse.traces.models import TraceBlock

UPLOADS, SOURCES = "/sites/north/uploads/", "/sites/north/sources/"
ANCHORS = "anchor,x,y\nA,0,0\nB,30,0\nC,0,20"


def trace(hour=8, header="time,x,y"):
    return f"{header}\n2026-03-02 {hour:02}:00:00,100,0\n2026-03-02 {hour:02}:00:01,102,0"


def preview(admin, *texts, kind="traces", **fields):
    files = [ContentFile(text, f"{name}.csv") for name, text in zip("abc", texts, strict=False)]
    return admin.post(UPLOADS, {"kind": kind, "file": files, "preview": "", **fields}).url


def send(admin, page, **typed):
    shown = admin.get(page)
    ticked = {"others": shown.context["form"]["others"].value()} if "with=" in page else {}
    return admin.post(page, fields_of(shown, "remember") | ticked | typed)


def confirm(depot, admin, text, **typed):
    send(admin, preview(admin, text), **typed)
    depot.analyse()
    return depot.site.uploads.first()


def x_m(admin, text):
    return admin.get(preview(admin, text)).context["preview"].points[0]["x"]


def test_import_with_others_takes_only_ticked_files_with_those_columns_and_leaves_their_tags(depot, admin):
    preview(admin, trace(6))
    page = preview(admin, trace(8), trace(9), trace(10, "time,x (m),y (m)"))
    old, this, same, other = depot.site.uploads.order_by("id")
    assert [pk for pk, _ in admin.get(page).context["form"].fields["others"].choices] == [old.pk, same.pk]
    assert send(admin, page, unit="ft", all="", others=[other.pk]).context["form"].errors
    send(admin, page, unit="ft", tag="T1", all="", others=[same.pk])
    depot.analyse()
    states = {each: (each.state, each.options.get("unit")) for each in depot.site.uploads.all()}
    assert states[this] == states[same] == ("imported", "ft")
    assert states[old] == states[other] == ("previewing", None)
    assert set(depot.site.tags.values_list("code", flat=True)) == {"T1", "b"}


@pytest.mark.parametrize("second_unit", ["ft", "cm"])
def test_undoing_a_later_file_brings_back_the_earlier_correction(depot, admin, second_unit):
    confirm(depot, admin, trace(8), unit="ft")
    second = confirm(depot, admin, trace(9), unit=second_unit, tag="T2")
    undo(second)
    assert x_m(admin, trace(10)) == 30.48


def test_forgetting_brings_back_no_earlier_correction(depot, admin):
    confirm(depot, admin, trace(8), unit="ft")
    confirm(depot, admin, trace(9), unit="cm")
    ((reading, words),) = admin.get(SOURCES).context["readings"]
    assert words == "unit cm"
    admin.post(f"/sites/north/readings/{reading.pk}/delete/")
    assert not depot.site.saved_mappings.exists()


def test_chosen_floor_is_remembered_but_not_the_tag(depot, admin):
    confirm(depot, admin, trace(8), unit="m", floor="Upper", tag="T1")
    block = depot.add("traces", trace(9)).blocks.get()
    assert (block.floor.code, block.tag.code) == ("Upper", "traces")


def test_unticked_remember_stays_unticked_after_another_preview(depot, admin):
    page = preview(admin, trace())
    send(admin, page, unit="ft", remember=[], check="")
    assert fields_of(admin.get(page), "remember")["remember"] == []


def test_remembered_source_applies_after_it_is_renamed_or_removed(depot, admin):
    source = depot.site.sources.create(name="hall", options={"unit": "ft", "columns": {"x": "x"}})
    confirm(depot, admin, trace(8), source="hall")
    page = f"{SOURCES}{source.pk}/"
    admin.post(page, fields_of(admin.get(page), "name") | {"name": "dock"})
    source.refresh_from_db()
    assert (source.name, source.options) == ("dock", {"unit": "ft", "columns": {"x": "x"}})
    assert x_m(admin, trace(9)) == 30.48
    admin.post(f"{page}delete/")
    assert x_m(admin, trace(9)) == 30.48


def test_source_that_is_named_counts_over_what_was_remembered_without_it(depot, admin):
    confirm(depot, admin, trace(8), unit="ft")
    depot.site.sources.create(name="hall", options={"unit": "cm"})
    assert admin.get(preview(admin, trace(9), source="hall")).context["preview"].points[0]["x"] == 1


def test_file_is_not_read_without_a_source_that_is_gone(depot):
    assert "no source named “hall”" in depot.upload("traces", trace(), source="hall").run.errors[0]


@pytest.mark.parametrize(
    ("plans_floor", "traces_floor", "lands_on_it"), [("1", "2", False), ("", "2", True), ("1", "1", True)]
)
def test_preview_draws_a_trace_only_on_the_plan_that_it_will_land_on(
    depot, admin, plans_floor, traces_floor, lands_on_it
):
    depot.add("anchors", ANCHORS, plan=plan(), plan_width_m=40, floor=plans_floor)
    (chart,) = admin.get(preview(admin, trace(), unit="m", floor=traces_floor)).context["charts"]
    assert ("images" in chart.figure["layout"], chart.is_another_floor) == (lands_on_it, not lands_on_it)


def test_preview_of_anchors_shows_their_plan_or_asks_for_its_width(depot, admin):
    page = preview(admin, ANCHORS, kind="anchors", plan=plan())
    assert admin.get(page).context["preview"].asks_for == "plan_width_m"
    send(admin, page, plan_width_m=40, check="")
    (image,) = admin.get(page).context["charts"][0].figure["layout"]["images"]
    assert (image["sizex"], image["sizey"], image["source"][:10]) == (40, 20, "data:image")


def test_tag_whose_positions_have_expired_cannot_be_labelled(depot, admin):
    depot.traces(depot.walk("T1", "2026-03-02 08:00"))
    TraceBlock.objects.all().delete()
    assert "no longer kept" in admin.get("/sites/north/labelled-paths/new/?tag=T1").text


def test_label_goes_to_the_stretch_that_was_shown_although_more_fixes_came(depot, admin):
    depot.traces(depot.walk("T1", "2026-03-02 08:00"))
    shown = admin.get("/sites/north/labelled-paths/new/?tag=T1").context["shown"]
    depot.traces(depot.walk("T1", "2026-03-02 09:00"))
    admin.post(f"/sites/north/labelled-paths/new/?{shown}", {"length_m": 120})
    assert depot.site.labelled_paths.get().name == "T1 2026-03-02 08:00:00"
