"""Who files name, which tags stand in, and what a later roster does to an earlier one."""

import pytest
from django.core.exceptions import ValidationError

from analytics.undoing.uploads import undo
from tests.walks import pacing
from tests.warehouse.test_joined_shifts import shifts
from warehouse.sites.access import Viewer
from warehouse.sites.models import Site
from warehouse.workforce import changes, groups, people
from warehouse.workforce.models import Worker
from warehouse.workforce.reviewing import Claim, name_wearers
from warehouse.workforce.uncounted import days_to_review, uncounted

STAFF = "Personnel No,Name,Team\n1001,Ann Lee,Picking\n1002,Bo Day,Picking"
ROTA = 'Name,2026-03-02,2026-03-03\n"LEE, Ann",6-14,6-14'
PUNCHES = "worker,time,direction,tag\n"
API = "/api/v1/sites"


def workers(depot):
    return list(depot.site.workers.values_list("code", "name"))


@pytest.fixture
def two_tags(depot):
    depot.traces(depot.walk("T1", "2026-03-02 08:00"), depot.walk("T2", "2026-03-02 08:00", minutes=3))
    return depot


def test_each_tag_stands_in_until_it_has_a_wearer(two_tags):
    depot, before = two_tags, two_tags.figures()
    depot.add("workers", STAFF)
    assert depot.figures() == before
    assignment = changes.assign_tag(depot.site.workers.get(code="1001"), "T1")
    assert depot.distances() == {"1001": 120, "T2": 180}
    changes.unassign_tag(assignment)
    assert depot.figures() == before
    given = depot.add("assignments", "Personnel No,tag,start\n1002,T2,2026-03-01")
    assert depot.distances() == {"T1": 120, "1002": 180}
    depot.site.only_assigned_tags = True
    changes.save_site(depot.site)
    assert depot.distances() == {"1002": 180}
    undo(given)
    assert depot.figures() == before


def test_list_of_people_speaks_of_tags_until_one_has_a_wearer(two_tags, admin):
    two_tags.add("workers", STAFF)
    two_tags.analyse()
    assert "<h2>Tags</h2>" in admin.get("/sites/north/workers/").text
    changes.assign_tag(two_tags.site.workers.get(code="1001"), "T1")
    two_tags.analyse()
    assert "<h2>Workers</h2>" in admin.get("/sites/north/workers/").text


def test_staff_list_with_tags_assigns_those_that_have_one_wearer(two_tags):
    listed = two_tags.add("workers", "worker,tag\nA,T1\nB,T2\nC,T2")
    assert two_tags.distances() == {"A": 120, "T2": 180}
    assert any("several wearers" in note for note in listed.notes)
    undo(listed)
    assert two_tags.distances() == {"T1": 120, "T2": 180}


def test_roster_without_tags_keeps_the_figures_and_offers_the_wearer(depot):
    depot.traces(depot.fixes("T1", "2026-03-02 08:00", pacing(1800, hz=1 / 10)))
    depot.roster("A,2026-03-02 08:00,2026-03-02 08:30")
    assert {shift.worker.code for shift in depot.site.shifts.all()} == {"A", "T1"}
    viewer = Viewer(depot.site)
    (found,) = uncounted(viewer, *days_to_review(viewer, None, None))
    name_wearers(depot.site, [Claim(found.likely, found.tag, found.period)])
    assert depot.site.shifts.get().worker.code == "A"


def test_worker_is_found_before_a_tag_of_the_same_id(two_tags, admin):
    two_tags.add("workers", "worker\nT2")
    assert admin.post(f"{API}/north/assignments/", {"worker": "t2", "tag": "T1"}, "application/json").status_code == 201


@pytest.mark.parametrize("staff_first", [True, False])
def test_rota_of_names_and_list_of_numbers_mean_the_same_people(depot, staff_first):
    files = [("workers", STAFF), ("roster", ROTA)]
    uploads = [depot.add(*each) for each in (files if staff_first else files[::-1])]
    assert workers(depot) == [("1001", "Ann Lee"), ("1002", "Bo Day")]
    assert {(shift.worker.code, shift.team.name) for shift in depot.site.shifts.all()} == {("1001", "Picking")}
    undo(uploads[1])
    assert [code for code, _ in workers(depot)] == (["1001", "1002"] if staff_first else ["LEE, Ann"])


def test_name_of_two_workers_is_refused(depot):
    depot.add("workers", f"{STAFF}\n1003,Ann Lee,")
    assert "several workers (1001, 1003)" in depot.upload("roster", ROTA).run.errors[0]


def test_letter_case_makes_no_second_worker_team_or_role(depot, admin):
    depot.add("workers", "worker,team,role,employer\nW1,Picking,Prüfer,Acme\nW2,Picking,PRÜFER,acme\nw2,picking,,")
    row = "worker,team,role,employer,start,end\n{},2026-03-02 06:00,2026-03-02 14:00"
    depot.add("roster", row.format("w1,PICKING,prüfer,ACME"))
    assert depot.add("roster", row.format("W1,picking,Prüfer,acme")).repeated == 1
    admin.post("/sites/north/people/", {"code": "W3", "team_name": "picking", "employer_name": "aCME"})
    assert "already a worker" in admin.post("/sites/north/people/", {"code": "w3"}).text
    for path, values, status in (
        ("workers", {"code": "w1"}, 400),
        ("teams", {"name": "picking"}, 400),
        ("roles", {"name": "prÜfer"}, 400),
        ("workers", {"code": "W4", "team": "pickinG"}, 201),
    ):
        assert admin.post(f"{API}/north/{path}/", values, "application/json").status_code == status
    site = depot.site
    assert [code for code, _ in workers(depot)] == ["W1", "W2", "W3", "W4"]
    assert (site.teams.get().name, site.roles.count()) == ("Picking", 1)
    assert {*site.workers.values_list("employer", flat=True), site.shifts.get().employer} == {"Acme", ""}


def test_letter_case_makes_no_second_site(depot, admin_client):
    values = {"code": "NORTH", "name": "Again", "timezone": "UTC", "units": "metres"}
    assert "already a site" in admin_client.post("/sites/", values).text
    assert admin_client.post(f"{API}/", values, "application/json").status_code == 400
    with pytest.raises(ValidationError, match="already a site"):
        Site(**values).full_clean()


def test_stored_twins_stay_apart_and_can_be_edited(depot):
    for code, team in ("w1", "picking"), ("W1", "Picking"):
        Worker.objects.create(site=depot.site, code=code, team=depot.site.teams.create(name=team))
    depot.roster("w1,2026-03-02 06:00,2026-03-02 14:00,,,picking", "W1,2026-03-02 06:00,2026-03-02 14:00,,,Picking")
    assert {(each.worker.code, each.team.name) for each in depot.site.shifts.all()} == {
        ("w1", "picking"),
        ("W1", "Picking"),
    }
    people.save_worker(depot.site.workers.get(code="w1"))
    groups.save_group(depot.site.teams.get(name="picking"))
    Site.objects.create(code="NORTH", name="Twin", timezone="UTC").full_clean()


@pytest.mark.parametrize(
    "later",
    ["worker,2026-03-02,2026-03-03\nA,22-6,OFF", "worker,date,start,end,status\nA,2026-03-03,22:00,06:00,Cancelled"],
)
def test_later_absence_withdraws_a_shift_until_it_is_undone(depot, later):
    depot.add("roster", "worker,2026-03-02,2026-03-03\nA,22-6,22-6")
    upload = depot.add("roster", later)
    assert shifts(depot) == ["02 22:00-06:00"]
    undo(upload)
    assert shifts(depot) == ["02 22:00-06:00", "03 22:00-06:00"]


def test_day_off_leaves_the_rest_of_the_night_before(depot):
    depot.add("roster", "worker,date,start,end\nA,2026-03-02,22:00,23:59\nA,2026-03-03,00:00,06:00")
    depot.add("roster", "worker,2026-03-03\nA,OFF")
    assert shifts(depot) == ["02 22:00-06:00"]
    undo(depot.add("roster", "worker,2026-03-04\nB,OFF"))
    assert workers(depot) == [("A", "")]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("undone", [0, 1])
def test_night_is_paired_across_daily_punch_files(depot, order, undone):
    depot.traces(depot.walk("T1", "2026-03-02 23:59"))
    days = ["A,2026-03-02 23:59,IN,T1", "A,2026-03-03 00:01,OUT,T1"][::order]
    uploads = [depot.add("roster", PUNCHES + day) for day in days]
    assert (shifts(depot), depot.distances()) == (["02 23:59-00:01"], {"A": 120})
    assert any("count after all" in note for note in uploads[1].notes)
    undo(uploads[undone])
    assert depot.distances() == {"T1": 120}
