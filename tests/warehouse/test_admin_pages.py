from django.core.files.base import ContentFile

from tests.browsing import fields_of
from tests.depot import as_csv, plan

SITE = "/sites/north"


def test_several_files_are_uploaded_at_once(depot, admin):
    files = [ContentFile(as_csv(depot.walk(tag, "2026-03-02 08:00")), f"{tag}.csv") for tag in "AB"]
    assert admin.post(f"{SITE}/uploads/", {"kind": "traces", "file": files}).url == f"{SITE}/uploads/"
    assert depot.distances() == {"A": 120, "B": 120}


def test_failed_upload_is_mended_on_its_page(depot, admin):
    form = {"kind": "anchors", "file": ContentFile("anchor,x,y\nA,0,0", "a.csv"), "plan": plan()}
    page = admin.post(f"{SITE}/uploads/", form).url
    depot.analyse()
    assert "needs its scale" in admin.get(page).text
    admin.post(page, {"plan_width_m": "40"})
    depot.analyse()
    assert "See the layout" in admin.get(page).text
    image = admin.get(f"{SITE}/floors/{depot.site.floors.get().pk}/plan")
    assert (image["Content-Type"], image.getvalue()) == ("image/png", plan().read())


def test_worker_is_added_and_given_a_tag(depot, admin):
    depot.traces(depot.walk("T1", "2026-03-02 08:00"))
    admin.post(f"{SITE}/people/", {"code": "A", "name": "Ann", "team_name": "Picking"})
    assert "1 tag has never been assigned" in admin.get(f"{SITE}/").text
    admin.post(
        f"{SITE}/tags/", {"worker": depot.site.workers.get(code="A").pk, "tag": "T1", "start": "2026-03-02T08:01"}
    )
    assert depot.distances() == {"A": 60}
    assert "already a worker" in admin.post(f"{SITE}/people/", {"code": "A", "team_name": "Typo"}).text
    assert [team.name for team in depot.site.teams.all()] == ["Picking"]


def test_pattern_and_settings_are_saved(depot, admin):
    admin.post(f"{SITE}/patterns/", {"name": "Night", "starts_at": "22:00", "ends_at": "06:00", "weekdays": [1, 5]})
    assert "Mon, Fri" in admin.get(f"{SITE}/patterns/").text
    form = fields_of(admin.get(f"{SITE}/settings/"), "min_coverage_percent")
    admin.post(f"{SITE}/settings/", form | {"min_coverage_percent": 50})
    depot.site.refresh_from_db()
    assert depot.site.min_coverage_percent == 50


def test_new_member_logs_in_with_the_password_shown(depot, admin, client):
    page = admin.post(f"{SITE}/members/", {"username": "mo", "role": "manager"}, follow=True)
    password = page.context["told"]["password"]
    admin.post("/logout/")
    assert client.post("/login/", {"username": "mo", "password": password}, follow=True).context["site"] == depot.site


def test_slip_in_the_anchors_editor_saves_nothing_and_keeps_what_was_typed(depot, admin):
    page = admin.post(
        f"{SITE}/anchors/", {"anchor": ["A", "A", "Typed"], "x": [1, 2, 3], "y": [1, 9, 3], "z": [""] * 3}
    )
    assert "two places" in page.text and "Typed" in page.text and not depot.site.uploads.exists()
