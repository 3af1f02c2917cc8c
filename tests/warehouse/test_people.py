from datetime import date, datetime, timedelta

import pytest
from django.core.exceptions import ValidationError
from django.test import Client

from analytics.undoing.uploads import undo
from tests.walks import still
from warehouse.accounts.models import User
from warehouse.members.roles import add_member
from warehouse.workforce import changes, corrections, people
from warehouse.workforce.models import Assignment

API = "/api/v1/sites/north"
AGENCY = "worker,name,employer,badge,start,end\nA,Ann,Temps,B7,2026-03-01,2026-03-02\nB,Bob,Temps,b7,2026-03-03,"


def two_days(depot):
    depot.traces(depot.walk("T1", "2026-03-02 08:00"), depot.walk("T1", "2026-03-03 08:00", minutes=3))


@pytest.mark.parametrize("list_first", [True, False])
def test_reused_badge_means_whoever_held_it_then(depot, list_first):
    two_days(depot)
    files = [("workers", AGENCY), ("assignments", "badge,tag,start\nB7,T1,2026-03-02 07:00\nB7,T1,2026-03-03 07:00")]
    for kind, text in files[:: 1 if list_first else -1]:
        depot.add(kind, text)
    assert depot.distances() == {"A": 120, "B": 180}
    assert [row["employer"] for row in depot.report()] == ["Temps"] * 2 and depot.site.workers.count() == 2


def test_list_of_workers_again_is_nothing_new_and_can_be_undone(depot):
    first, again = depot.add("workers", AGENCY), depot.add("workers", AGENCY)
    assert (first.new, again.new, again.repeated) == (2, 0, 2)
    undo(first)
    assert depot.site.aliases.count() == 2
    undo(again)
    assert not depot.site.workers.exists()


def test_past_shifts_keep_their_team_even_if_their_data_comes_late(depot, admin):
    depot.add("workers", "worker,team\nA,Picking")
    depot.add("assignments", "worker,tag,start\nA,T1,2026-03-01")
    depot.site.teams.create(name="Packing")
    address = f"{API}/workers/{depot.site.workers.get().pk}/"
    assert (
        admin.patch(address, {"team": "Packing", "since": "2026-03-03"}, "application/json").json()["team"] == "Packing"
    )
    two_days(depot)
    assert [row["team"] for row in depot.report()] == ["Picking", "Packing"]
    admin.patch(address, {"team": None}, "application/json")
    assert [row["team"] for row in depot.report()] == ["Picking", "Packing"]
    assert [row["team"] for row in admin.get(f"{address}history/").json()] == ["Picking", "Packing", None]


def test_merged_duplicate_brings_its_shifts_and_answers_to_its_old_id(depot):
    two_days(depot)
    depot.roster("A,2026-03-02 08:00,2026-03-02 08:02,T1", "A2,2026-03-03 08:00,2026-03-03 08:03,T1,Ann")
    depot.roster("A2,2026-03-02 07:59,2026-03-02 08:01")
    ids = {row["id"] for row in depot.report() if row["distance_m"]}
    people.merge(*depot.site.workers.all())
    depot.roster("A2,2026-03-04 08:00,2026-03-04 09:00")
    rows = depot.report()
    assert {row["worker_name"] for row in rows} == {"Ann"} and len(rows) == 3 and ids <= {row["id"] for row in rows}
    assert depot.site.workers.get().code == "A"


def test_leaver_keeps_their_figures_and_frees_their_tag_and_login(depot):
    two_days(depot)
    depot.add("assignments", "worker,tag,start\nA,T1,2026-03-01")
    worker, client = depot.site.workers.get(), Client()
    add_member(depot.site, "ann", "worker", worker)
    client.force_login(User.objects.get(username="ann"))
    people.archive(worker, date(2026, 3, 2))
    assert depot.distances() == {"A": 120} and client.get(f"{API}/workload/").status_code == 404


def test_hand_out_over_rest_ends_when_the_tag_is_left_lying(depot, admin):
    depot.add("workers", "worker,badge\nA,B1")
    body = {"badge": "B1", "tag": "T1", "time": "2026-03-02T07:59"}
    assert admin.post(f"{API}/hand-outs/", body).json()["end"] == "2026-03-02T23:59:00+01:00"
    lying = depot.fixes("T1", "2026-03-02 08:02:01", still(7200, at=(125, 20), hz=0.2))
    depot.traces(depot.walk("T1", "2026-03-02 08:00"), lying, depot.walk("T1", "2026-03-02 10:05"))
    assert depot.distances() == {"A": 120}
    assert Assignment.objects.get().end - datetime.fromisoformat("2026-03-02T08:02+01:00") <= timedelta(minutes=1)


def test_own_tag_stays_theirs_on_the_charger(depot):
    depot.add("zones", "zone,x1,y1,x2,y2\nChargers,123,18,127,22")
    depot.add("assignments", "worker,tag,start,own\nA,T1,2026-03-02,yes\nB,T2,2026-03-02,")
    for tag in "T1", "T2":
        docked = depot.fixes(tag, "2026-03-02 08:02:01", still(600, at=(125, 20)))
        depot.traces(depot.walk(tag, "2026-03-02 08:00"), docked, depot.walk(tag, "2026-03-03 08:00"))
    assert depot.distances() == {"A": 240, "B": 120}


def test_backdated_team_leaves_the_history_of_the_role_alone(depot, admin):
    depot.add("workers", "worker,team,role\nA,One,Picker\nB,Two,Packer")
    depot.add("assignments", "worker,tag,start\nA,T1,2026-03-01")
    two_days(depot)
    address = f"{API}/workers/{depot.site.workers.first().pk}/"
    admin.patch(address, {"role": "Packer"}, "application/json")
    now = admin.patch(address, {"team": "Two", "since": "2026-03-03"}, "application/json").json()
    assert (now["team"], now["role"]) == ("Two", "Packer")
    assert [(row["team"], row["role"]) for row in depot.report()] == [("One", "Picker"), ("Two", "Picker")]


def test_merging_keeps_the_team_of_both_workers_shifts(depot):
    depot.add("workers", "worker,team\nA,One\nB,Two")
    depot.add("assignments", "worker,tag,start\nB,T1,2026-03-01\nA,T1,2026-03-03")
    two_days(depot)
    people.merge(*depot.site.workers.all())
    assert [(row["worker"], row["team"]) for row in depot.report()] == [("A", "Two"), ("A", "One")]


def test_leaver_has_no_later_shift_until_restored_with_badge_and_tag(depot):
    depot.add("workers", "worker,badge\nA,B7")
    depot.add("assignments", "worker,tag,start,own\nA,T1,2026-03-01,yes")
    depot.roster("A,2026-03-04 08:00,2026-03-04 09:00,,,")
    two_days(depot)
    people.archive(worker := depot.site.workers.get(), date(2026, 3, 2))
    assert len(depot.report()) == 1
    people.archive(worker, None)
    assert len(depot.report()) == 3 and worker.aliases.get().until.year == 2200


def test_tag_that_stands_in_cannot_be_edited_as_a_worker(depot):
    depot.traces(depot.walk("T1", "2026-03-02 08:00"))
    stand_in = depot.site.workers.get()
    for edit in (
        people.save_worker,
        people.delete_worker,
        lambda worker: people.archive(worker, date(2026, 3, 2)),
        lambda worker: people.give_alias(worker, "badge", "B7"),
        lambda worker: changes.assign_tag(worker, "T2"),
        lambda worker: changes.unassign_tag(worker.assignments.get()),
        lambda worker: corrections.cancel(worker.shifts.get()),
        lambda worker: corrections.correct(worker, None, worker.shifts.get().period, []),
    ):
        with pytest.raises(ValidationError, match="standing in for a worker"):
            edit(stand_in)
