from datetime import time

import pytest
from django.core.exceptions import ValidationError
from django.test import Client

from tests.browsing import agreeing, asked, fields_of
from warehouse.accounts.models import User
from warehouse.members.roles import add_member
from warehouse.workforce.models import Assignment, Correction, ShiftPattern
from warehouse.workforce.patterns import save_pattern

API = "/api/v1/sites/north"


@pytest.fixture
def shift(depot):
    depot.traces(depot.walk("T1", "2026-03-02 08:00", minutes=10))
    depot.roster("A,2026-03-02 08:00,2026-03-02 08:05,T1,Ann,Picking")
    return depot.site.shifts.get()


def test_correction_on_the_page_outlasts_a_roster_until_it_is_withdrawn(depot, admin, shift):
    hours = {"start": "2026-03-02T08:00", "end": "2026-03-02T08:10", "breaks": "08:02-08:04", "team_name": "Packing"}
    assert admin.post(f"/sites/north/shifts/{shift.pk}/correct/", hours).status_code == 302
    depot.roster("A,2026-03-02 08:00,2026-03-02 08:05,T1,Ann,Picking")
    (row,) = depot.report()
    assert (row["id"], row["team"], round(row["distance_m"], -1), row["coverage"]) == (shift.pk, "Packing", 480, 1)
    admin.post(f"/sites/north/corrections/{Correction.objects.get().pk}/withdraw/")
    assert depot.distances() == {"A": 300} and depot.report()[0]["team"] == "Picking"


def test_two_people_correct_one_shift_and_neither_undoes_the_other(depot, admin, shift):
    page = f"/sites/north/shifts/{shift.pk}/correct/"
    opened = fields_of(admin.get(page), "start")
    admin.post(page, opened | {"end": "2026-03-02T08:10"})
    admin.post(page, opened | {"breaks": "08:02-08:04"})
    assert depot.distances() == {"A": 480}
    refused = admin.post(page, opened | {"end": "2026-03-02T08:08"})
    assert "Someone else has changed this to “2 Mar 2026, 08:10”" in refused.text and depot.distances() == {"A": 480}
    admin.post(page, fields_of(refused, "start"))
    assert depot.distances() == {"A": 360}


def test_correction_from_an_older_page_keeps_a_move_to_another_team(depot, admin, shift):
    page = f"/sites/north/shifts/{shift.pk}/correct/"
    opened = fields_of(admin.get(page), "start")
    depot.site.teams.create(name="Packing")
    admin.patch(f"{API}/workers/{shift.worker_id}/", {"team": "Packing", "since": "2026-03-01"}, "application/json")
    admin.post(page, opened | {"end": "2026-03-02T08:10"})
    assert (depot.distances(), depot.report()[0]["team"]) == ({"A": 600}, "Packing")


def test_assignment_corrected_from_an_older_page_keeps_its_newer_end(depot, admin):
    depot.roster("A,2026-03-02 08:00,2026-03-02 08:10", "B,2026-03-02 08:00,2026-03-02 08:10")
    depot.traces(depot.walk("T1", "2026-03-02 08:00", minutes=10))
    given = {"worker": "A", "tag": "T1", "start": "2026-03-02T08:00", "end": "2026-03-02T08:10"}
    page = f"/sites/north/assignments/{admin.post(f'{API}/assignments/', given).json()['id']}/"
    opened = fields_of(admin.get(page), "start")
    admin.post(f"{API}/assignments/", given | {"worker": "B", "start": "2026-03-02T08:05"})
    agreeing(admin, page, opened | {"start": "2026-03-02T08:01"})
    assert depot.distances() == {"A": 240, "B": 300}
    replaced = admin.post(page, opened | {"start": "2026-03-02T08:02"})
    assert replaced.status_code == 404 and "Nothing was saved" in replaced.text


def test_shift_can_be_cancelled_or_added_but_not_laid_over_another(depot, admin, shift):
    added = {"worker": "A", "start": "2026-03-02T08:04", "end": "2026-03-02T09:00"}
    assert "another shift" in admin.post(f"{API}/corrections/", added).text
    assert admin.post(f"{API}/corrections/", {"shift": shift.pk, "cancelled": True}).status_code == 201
    assert depot.report() == []
    assert admin.post(f"{API}/corrections/", added).status_code == 201
    assert depot.distances() == {"A": 60}


@pytest.fixture
def leaders(depot, admin, shift):
    """Of the team that Ann worked her shift in, and of the one that she has moved to since."""
    depot.site.teams.create(name="Packing")
    admin.patch(f"{API}/workers/{shift.worker_id}/", {"team": "Packing", "since": "2026-03-10"}, "application/json")
    clients = Client(), Client()
    for client, team in zip(clients, ("Picking", "Packing"), strict=True):
        add_member(depot.site, team.lower(), "manager", teams=depot.site.teams.filter(name=team))
        client.force_login(User.objects.get(username=team.lower()))
    return clients


@pytest.mark.parametrize("change", [{"end": "2026-03-02T08:10"}, {"cancelled": True}])
def test_correction_goes_by_the_team_of_its_shift(depot, shift, leaders, change):
    then, now = leaders
    assert now.post(f"{API}/corrections/", {"shift": shift.pk, **change}).status_code == 400
    pk = then.post(f"{API}/corrections/", {"shift": shift.pk, **change}).json()["id"]
    withdraw = f"/sites/north/corrections/{pk}/withdraw/"
    assert [len(each.get(f"{API}/corrections/").json()["results"]) for each in leaders] == [1, 0]
    for page in f"/sites/north/workers/{shift.worker_id}/", f"/sites/north/workers/{shift.worker_id}/add-shift/":
        assert [withdraw in each.get(page).text for each in leaders] == [True, False]
    assert now.delete(f"{API}/corrections/{pk}/").status_code == now.post(withdraw).status_code == 404
    assert then.post(withdraw).status_code == 302 and depot.distances() == {"A": 300}


def test_leader_is_asked_before_a_shift_leaves_their_teams(depot, shift, leaders):
    leader, page = leaders[0], f"/sites/north/shifts/{shift.pk}/correct/"
    opened = fields_of(leader.get(page), "start")
    (question,) = asked(leader.post(page, opened | {"team_name": "Pikcing"}))[-1:]
    assert "“Pikcing”, which you do not manage" in question
    assert not depot.site.teams.filter(name="Pikcing").exists() and not Correction.objects.exists()
    assert leader.post(page, opened | {"end": "2026-03-02T08:10"}).status_code == 302
    assert agreeing(leader, page, opened | {"team_name": "Packing"}, follow=True).status_code == 200
    assert [row["team"] for row in depot.report()] == ["Packing"]


def test_leader_adds_shifts_only_to_their_own_team(depot, shift, leaders):
    then, now = leaders
    page = f"/sites/north/workers/{shift.worker_id}/add-shift/"
    before, after = (
        {"worker": "A", "start": f"2026-03-{day}T08:00", "end": f"2026-03-{day}T09:00"} for day in ("03", "11")
    )
    assert "not be in one of your teams" in now.post(f"{API}/corrections/", before).text
    assert "not be in one of your teams" in then.post(page, after).text
    assert then.post(page, before).status_code == now.post(page, after).status_code == 302
    assert [row["team"] for row in depot.report()] == ["Picking", "Picking", "Packing"]
    then.post(f"{API}/corrections/", {"shift": shift.pk, "cancelled": True})
    instead = {"worker": "A", "start": "2026-03-02T08:00", "end": "2026-03-02T09:00", "team": "Packing"}
    assert "was cancelled" in now.post(f"{API}/corrections/", instead).text


def test_page_without_shifts_still_offers_to_withdraw_and_to_add_one(admin, shift):
    page = admin.post(f"/sites/north/shifts/{shift.pk}/correct/", {"cancel": ""}, follow=True).text
    assert "No shifts" in page and "Withdraw" in page and "Add a shift" in page


def test_assignment_is_corrected_on_its_page(depot, admin, shift):
    depot.roster("B,2026-03-02 08:00,2026-03-02 08:10")
    given = {
        "worker": depot.site.workers.get(code="B").pk,
        "tag": "T1",
        "start": "2026-03-02T08:00",
        "end": "2026-03-02T08:10",
    }
    admin.post(f"/sites/north/assignments/{Assignment.objects.get().pk}/", given)
    assert depot.distances() == {"A": None, "B": 600}


@pytest.mark.parametrize(
    ("breaks", "off_duty_s"),
    [("01:00,01:30", 1800), ("2026-03-02 23:00,2026-03-02 23:10", 600), ("23:50,00:10", 1200), (",", 900)],
)
def test_breaks_of_a_night_come_from_the_roster_or_else_the_pattern(depot, breaks, off_duty_s):
    save_pattern(ShiftPattern(site=depot.site, name="Night", starts_at=time(22), ends_at=time(6), breaks="02:00-02:15"))
    depot.add("roster", f"worker,start,end,break_start,break_end\nA,2026-03-02 22:00,2026-03-03 06:00,{breaks}")
    assert depot.report()[0]["status_seconds"]["off_duty"] == off_duty_s


def test_break_outside_its_shift_is_refused(depot):
    text = "worker,start,end,Break Start,Break End\nA,2026-03-02 06:00,2026-03-02 14:00,15:00,15:30"
    assert "within the shift" in depot.upload("roster", text).run.errors[0]
    with pytest.raises(ValidationError, match="does not lie within"):
        save_pattern(
            ShiftPattern(site=depot.site, name="Early", starts_at=time(6), ends_at=time(14), breaks="15:00-15:30")
        )
