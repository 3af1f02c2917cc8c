"""Zones, aisles and locations hold from a date. The measured shifts lie in March 2026, and now is later."""

import json
from datetime import datetime

import polars as pl
import pytest

from analytics.allocation.models import JobSubtotal, ShiftWork
from analytics.floor.models import FloorDay
from analytics.floor.queries import FloorReport
from analytics.undoing.uploads import undo
from tests.browsing import agreeing, asked, fields_of
from tests.depot import ignore
from tests.walks import still
from warehouse.floors.models import aisle_lines
from warehouse.jobs.locations import location_map
from warehouse.layouts.aisles import add_aisles, delete_aisle
from warehouse.layouts.locations import place_location
from warehouse.layouts.undoing import undo_change
from warehouse.layouts.zones import delete_zone, rename_zone, save_zone
from warehouse.periods import ALWAYS
from warehouse.runs.execution import run_to_completion
from warehouse.sites.access import Viewer
from warehouse.sites.models import Site
from warehouse.traces.store import read_fixes
from warehouse.validity import Validity

SITE, API = "/sites/north", "/api/v1/sites/north"
DAYS = ("2026-03-02", "2026-03-09")
CORRECTING = Validity(correct_past=True)


def zones(width, name="Dock", kind="area"):
    return f"zone,kind,x1,y1,x2,y2\n{name},{kind},-5,-5,{width},10"


def box(width):
    return [[-5, -5], [width, -5], [width, 10], [-5, 10]]


def aisles(*lines):
    return "\n".join(["x1,y1,x2,y2", *lines])


def moment(depot, text):
    return datetime.fromisoformat(text).replace(tzinfo=depot.site.zone)


def walk(depot, day):
    """From 1, 1 to 61, 1."""
    return depot.walk("T1", f"{day} 08:00", minutes=1).with_columns(x=pl.col("x") - 4, y=pl.col("y") - 19)


@pytest.fixture
def measured(depot):
    """On each of two days, a walk of a minute along x at 1 m/s, with a job of two bins."""
    depot.roster(*(f"A,{day} 08:00,{day} 08:01,T1,Ann," for day in DAYS))
    depot.traces(*(walk(depot, day) for day in DAYS))
    lines = [f"J{day},A,{code},{day} 08:00:{s}" for day in DAYS for code, s in (("B1", 20), ("B2", 50))]
    depot.add("jobs", "\n".join(["job,worker,location,time", *lines]))
    depot.analyse()
    return depot


def seconds_in(depot, name="Dock", analyse=True):
    """On each day, to the nearest ten."""
    if analyse:
        assert depot.analyse().errors == []
    days = (FloorReport(Viewer(depot.site), {"from": day, "to": day}).zones() for day in DAYS)
    return [round(sum(row["seconds"] for row in rows if row["zone"] == name), -1) for rows in days]


def routes_mm(depot):
    assert depot.analyse().errors == []
    return list(ShiftWork.objects.order_by("shift__start").values_list("given_mm", flat=True))


def width_now(depot):
    return max(x for x, _ in depot.site.zone_versions.at().get().outline["coordinates"][0])


def expire(depot):
    Site.objects.update(keep_fixes_days=2)
    depot.analyse()
    assert not depot.site.shifts.filter(frozen=False).exists()


def test_first_zone_explains_the_past_and_a_redrawn_one_does_not(measured):
    measured.add("zones", zones(21))
    assert seconds_in(measured) == [20, 20]
    surveys = list(FloorDay.objects.values_list("pk"))
    zone, _ = save_zone(measured.site, "", "Dock", "area", box(41))
    assert seconds_in(measured) == [20, 20] and width_now(measured) == 41
    assert list(FloorDay.objects.values_list("pk")) == surveys and measured.site.zones.get() == zone


def test_dated_change_redoes_only_its_dates_and_undo_restores(measured):
    measured.add("zones", zones(21))
    measured.analyse()
    first = [list(FloorDay.objects.filter(date=DAYS[0])), list(ShiftWork.objects.filter(shift__date=DAYS[0]))]
    upload = measured.add("zones", zones(41), since="2026-03-05")
    assert seconds_in(measured) == [20, 40] and "It holds from 5 Mar 2026" in upload.notes[-1]
    assert first == [list(FloorDay.objects.filter(date=DAYS[0])), list(ShiftWork.objects.filter(shift__date=DAYS[0]))]
    correction = measured.add("zones", zones(31), correct_past=True)
    assert seconds_in(measured) == [30, 30] and width_now(measured) == 31
    undo(correction)
    assert seconds_in(measured) == [20, 40]
    undo(upload)
    assert seconds_in(measured) == [20, 20]


def test_dated_files_come_in_any_order(measured):
    measured.add("zones", zones(41), since="2026-03-05")
    measured.add("zones", zones(21), since="2026-03-01")
    assert seconds_in(measured) == [20, 40]
    measured.add("aisles", aisles("0,1,70,1", "0,1,0,9"), since="2026-03-05")
    measured.add("aisles", aisles("0,1,70,1", "9,1,9,9"), since="2026-03-01")
    floors = [measured.site.floors.get().pk]
    assert [{line[2] for line in aisle_lines(floors, moment(measured, day))} for day in DAYS] == [{70, 9}, {70, 0}]


def test_before_anything_is_measured_a_change_is_a_correction(depot):
    depot.add("zones", zones(21))
    depot.add("zones", zones(41))
    assert [each.period for each in depot.site.zone_versions.ever()] == [ALWAYS] and width_now(depot) == 41


@pytest.mark.parametrize(
    "change",
    [
        lambda depot: save_zone(depot.site, "", "Dock", "area", box(21.1)),
        lambda depot: save_zone(depot.site, "", "Dock", "area", box(41), CORRECTING),
        lambda depot: depot.add("zones", zones(21)),
        lambda depot: delete_zone(depot.site.zones.get()),
        lambda depot: delete_zone(depot.site.zones.get(), CORRECTING),
        lambda depot: undo(depot.site.uploads.get(kind="zones")),
    ],
)
def test_hours_stay_in_their_zone_once_positions_have_expired(measured, change):
    measured.add("zones", zones(21))
    expire(measured)
    change(measured)
    assert seconds_in(measured) == [20, 20]


def test_renamed_zone_keeps_its_past_and_its_file(measured):
    measured.add("zones", zones(21))
    measured.add("locations", "location,x,y\nB1,20,2\nB2,20,3")
    expire(measured)
    rename_zone(measured.site.zones.get(), "Goods in")
    assert measured.add("zones", zones(21)).new == 0
    assert seconds_in(measured, "Goods in") == [20, 20] and measured.site.zones.get().name == "Goods in"
    assert set(JobSubtotal.objects.filter(grouping="zone").values_list("name", flat=True)) == {"Goods in"}


def test_new_name_for_the_same_ground_leaves_the_past(measured):
    measured.add("zones", zones(21))
    delete_zone(measured.site.zones.get())
    save_zone(measured.site, "", "Goods in", "area", box(20))
    assert seconds_in(measured) == [20, 20] and seconds_in(measured, "Goods in") == [0, 0]


def test_file_that_says_nothing_new_undoes_no_edit(measured):
    site = measured.site
    files = {"zones": zones(21), "aisles": aisles("0,1,70,1", "0,1,0,9"), "locations": "location,x,y\nB1,20,2"}
    for kind, text in files.items():
        measured.add(kind, text)
    measured.analyse()
    save_zone(site, "", "Dock", "area", box(41))
    delete_aisle(site.aisles.get(y2_m=9))
    place_location(site, "b1", "", 25, 2)
    more = {"zones": "\nYard,area,80,0,90,9", "aisles": "\n9,1,9,5", "locations": "\nB2,50,2"}
    for kind, text in files.items():
        again = measured.add(kind, text)
        assert again.new == 0 and "That stays" in again.notes[-1]
        assert measured.add(kind, text + more[kind]).new == 1
    assert site.zone_versions.at().get(zone__name="Dock").change.upload is None
    assert set(site.aisles.at().values_list("y2_m", flat=True)) == {1, 5}
    assert location_map(site)["x"].to_list() == [25, 50]
    measured.add("locations", "location,x,y\nB1,30,2")
    assert location_map(site)["x"].to_list() == [30, 50]


def test_undoing_a_file_leaves_its_repeat_in_force(measured):
    for kind, text in ("zones", zones(21)), ("aisles", aisles("0,1,70,1")), ("locations", "location,x,y\nB1,20,2"):
        first = measured.add(kind, text)
        measured.analyse()
        measured.add(kind, text)
        undo(first)
    past = moment(measured, DAYS[0])
    assert seconds_in(measured) == [20, 20]
    assert measured.site.aisles.at(past).count() == len(location_map(measured.site, past)) == 1


def test_saving_what_holds_already_changes_nothing(depot):
    for _ in range(2):
        save_zone(depot.site, "", "Dock", "area", box(21))
        add_aisles(depot.site, "", [[0, 1], [70, 1]], False)
        place_location(depot.site, "B1", "", 20, 2)
    assert depot.site.layout_changes.count() == 3
    assert (width_now(depot), depot.site.aisles.at().count(), len(location_map(depot.site))) == (21, 1, 1)


def test_removing_the_last_aisle_leaves_none(depot):
    depot.add("aisles", aisles("0,1,70,1"))
    depot.add("aisles", aisles("0,2,70,2"))
    delete_aisle(depot.site.aisles.at().get())
    assert not depot.site.aisles.at().exists()
    undo_change(depot.site.layout_changes.first())
    assert depot.site.aisles.at().get().y1_m == 2


def test_jobs_keep_the_bins_and_aisles_of_their_time(measured):
    measured.add("aisles", aisles("0,1,70,1"))
    measured.add("locations", "location,x,y\nB1,20,2")
    measured.analyse()
    measured.add("locations", "location,x,y\nB1,20,2\nB2,50,2")
    before = routes_mm(measured)
    assert all(before)
    moved = "location,x,y\nB1,20,2\nB2,53,2"
    measured.add("locations", moved)
    measured.add("aisles", aisles("0,1,30,1"))
    assert routes_mm(measured) == before
    measured.add("locations", moved, since="2026-03-05")
    assert routes_mm(measured)[0] == before[0] and routes_mm(measured)[1] > before[1]
    measured.add("locations", moved, correct_past=True)
    assert routes_mm(measured)[0] > before[0]


def test_all_of_a_floors_first_drawn_aisles_explain_the_past(measured):
    measured.add("locations", "location,x,y\nB1,20,2\nB2,50,2")
    add_aisles(measured.site, "", [[0, 1], [70, 1]], False)
    assert all(routes_mm(measured))
    assert add_aisles(measured.site, "", [[0, 1], [0, 9]], False) == [ALWAYS]
    assert delete_aisle(measured.site.aisles.get(y2_m=9))[0].start > ALWAYS.start


def hidden_fixes(depot, day):
    fixes = read_fixes(depot.site.tags.get().pk, depot.site.days(*[moment(depot, day).date()] * 2), private=True)
    return fixes["x_mm"].null_count() / len(fixes)


def test_private_zone_hides_the_fixes_of_its_time(depot):
    depot.add("zones", zones(99, kind="private"), since="2026-03-05")
    depot.traces(*(walk(depot, day) for day in DAYS))
    assert [hidden_fixes(depot, day) for day in DAYS] == [0, 1]


def test_late_fixes_are_hidden_by_a_zone_that_was_private_then_or_is_now(measured):
    measured.add("zones", zones(99))
    measured.add("zones", zones(99, kind="private"))
    measured.traces(walk(measured, "2026-03-03"))
    assert hidden_fixes(measured, "2026-03-03") == 1
    measured.add("zones", zones(99, kind="private"), correct_past=True)
    delete_zone(measured.site.zones.get())
    measured.traces(walk(measured, "2026-03-04"))
    assert hidden_fixes(measured, "2026-03-04") == 1


@pytest.mark.parametrize("way", ["page", "api", "file"])
def test_private_zone_stays_private_when_it_is_redrawn_without_a_kind(measured, admin, way):
    save_zone(measured.site, "", "Dock", "private", box(20))
    if way == "page":
        form = fields_of(admin.get(f"{SITE}/floors/"), "corners")
        agreeing(admin, f"{SITE}/floors/", form | {"name": "Dock", "corners": json.dumps(box(30))})
    elif way == "api":
        admin.post(f"{API}/zones/", {"name": "Dock", "outline": box(30)}, "application/json")
    else:
        measured.add("zones", zones(30, kind=""))
    assert (width_now(measured), measured.site.zone_versions.at().get().kind) == (30, "private")


def test_repeated_file_without_kinds_undoes_no_edit(measured):
    measured.add("zones", zones(20, kind=""))
    save_zone(measured.site, "", "Dock", "private", box(30))
    assert measured.add("zones", zones(20, kind="")).new == 0
    assert (width_now(measured), measured.site.zone_versions.at().get().kind) == (30, "private")


def test_purging_one_private_zone_leaves_the_others(measured, admin):
    measured.add("zones", zones(21, "Toilet", "private") + "\nLounge,private,41,-5,99,10")
    agreeing(admin, f"{SITE}/zones/{measured.site.zones.get(name='Toilet').pk}/purge/")
    measured.analyse()
    assert hidden_fixes(measured, DAYS[0]) == pytest.approx(1 / 3, abs=0.05)
    assert [each.past for each in measured.site.zone_versions.at()] == ["kept", "purged"]


def test_charger_parks_tags_only_while_it_holds(depot):
    depot.traces(*(depot.fixes("T1", f"{day} 08:00", still(600)) for day in DAYS))
    depot.add("zones", "zone,kind,x1,y1,x2,y2\nRack,charger,-50,-50,50,50", since="2026-03-05")
    depot.analyse()
    assert [bool(hour.parked) for hour in depot.site.tags.get().hours.order_by("hour")] == [False, True]


def test_page_asks_before_a_correction_and_reports_say_that_they_are_being_redone(measured, admin):
    drawn = {"name": "Dock", "kind": "area", "corners": json.dumps(box(21))}
    assert admin.post(f"{SITE}/floors/", drawn).status_code == 302
    measured.analyse()
    correction = drawn | {"corners": json.dumps(box(41)), "correct_past": "on"}
    assert "changes 2 measured shifts" in asked(admin.post(f"{SITE}/floors/", correction))[0]
    agreeing(admin, f"{SITE}/floors/", correction)
    pages = [f"{SITE}/floor/zones/", f"{SITE}/jobs/"]
    assert all("being worked out again" in admin.get(page).text for page in pages)
    assert seconds_in(measured, analyse=False) == [20, 20] and seconds_in(measured) == [40, 40]
    save_zone(measured.site, "", "Dock", "area", box(51))
    assert not any("being worked out again" in admin.get(page).text for page in pages)
    outline = admin.get(f"{SITE}/floor/").context["figures"][0][1]["data"][0]
    assert max(filter(None, outline["x"])) == 41
    assert "was redrawn" in admin.get(f"{SITE}/layout-changes/").text
    agreeing(admin, f"{SITE}/layout-changes/{measured.site.layout_changes.all()[1].pk}/undo/")
    assert seconds_in(measured) == [20, 20] and width_now(measured) == 51


def test_api_dates_changes_and_keeps_ids(measured, admin):
    def post(address, **values):
        response = admin.post(f"{API}/{address}/", values, "application/json")
        assert response.status_code < 300, response.text
        return response.json()

    def listed(address, at):
        return admin.get(f"{API}/{address}/", {"at": at}).json()["results"]

    pk = post("zones", name="Dock", outline=box(21))["id"]
    assert post("zones", name="Dock", outline=box(41), since="2026-03-05")["id"] == pk
    assert seconds_in(measured) == [20, 40]
    assert post(f"zones/{pk}/rename", name="Bay")["name"] == "Bay"
    assert admin.delete(f"{API}/zones/{pk}/?since=2026-03-08").status_code == 204
    assert seconds_in(measured, "Bay") == [20, 0]
    assert [len(listed("zones", f"{day}T08:00")) for day in DAYS] == [1, 0]
    post("aisles", x1_m=0, y1_m=1, x2_m=70, y2_m=1, since="2100-01-01")
    post("locations", location="B1", x_m=1, y_m=2, since="2100-01-01")
    for address in "aisles", "locations":
        assert [len(listed(address, at)) for at in ("2099-01-01T00:00", "2100-01-02T00:00")] == [0, 1]
    assert (
        admin.post(f"{API}/zones/", {"name": "X", "outline": box(9), "since": "soon"}, "application/json").status_code
        == 400
    )
    assert admin.get(f"{API}/aisles/?format=csv").getvalue().decode().count("since") == 0


def test_api_refuses_a_removal_that_would_remove_nothing(measured, admin):
    zone, _ = save_zone(measured.site, "", "Dock", "area", box(9), Validity(moment(measured, "2100-01-01")))
    address = f"{API}/zones/{zone.pk}/?at=2100-01-02T00:00"
    assert admin.delete(address).json()["errors"][0]["attr"] == "since"
    assert admin.delete(f"{address}&since=2100-01-01").status_code == 204
    assert not measured.site.zone_versions.ever().exists()


def test_typed_points_of_an_aisle_are_not_straightened(depot, admin):
    depot.add("aisles", aisles("0,28.5,0,0"))
    admin.post(f"{SITE}/aisles/", {"corners": "[[0.5, 28], [50, 30.5]]", "typed": "[0, 1]"})
    assert str(depot.site.aisles.last()) == "From 0.5, 28 to 50, 30.5"


ANCHORS = "anchor,x,y\nA1,0,0\nA2,30,0\nA3,0,20"


def anchors_x(admin, **query):
    return [anchor.x_m for anchor in admin.get(f"{SITE}/anchors/", query).context["anchors"]]


def save_anchors(depot, admin, fields):
    response = admin.post(f"{SITE}/anchors/", fields)
    if response.status_code == 302:
        run_to_completion(depot.site.uploads.first().run, ignore)
    return response


def test_anchor_edits_merge_and_outlast_an_identical_file(depot, admin):
    depot.add("anchors", ANCHORS)
    fields = fields_of(admin.get(f"{SITE}/anchors/"), "anchor")
    save_anchors(depot, admin, fields | {"x": [1, 30, 0]})
    save_anchors(depot, admin, fields | {"x": [0, 31, 0]})
    assert "Someone else has changed A1" in save_anchors(depot, admin, fields | {"x": [2, 30, 0]}).text
    assert depot.add("anchors", ANCHORS).new == 0 and anchors_x(admin) == [1, 31, 0]
    depot.add("anchors", ANCHORS.replace("30", "40"))
    assert anchors_x(admin) == [0, 40, 0]


def test_future_anchors_can_be_seen(depot, admin):
    depot.add("anchors", ANCHORS)
    depot.add("anchors", ANCHORS.replace("30", "40"), since="2100-01-01")
    page = admin.get(f"{SITE}/anchors/")
    assert "A change is dated 1 Jan 2100" in page.text
    assert anchors_x(admin) == [0, 30, 0] and anchors_x(admin, at=page.context["upcoming"].isoformat()) == [0, 40, 0]
