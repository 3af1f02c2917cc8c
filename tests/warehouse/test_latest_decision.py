"""Files against edits: the latest decision wins, and a file that says nothing new changes nothing."""

from datetime import date

import pytest

from analytics.undoing.uploads import undo
from tests.browsing import agreeing, asked, fields_of
from warehouse.workforce import changes, corrections, people
from warehouse.workforce.models import IN_FORCE, Assignment, RosterEntry

API = "/api/v1/sites/north"
ROSTER = [f"A,2026-03-0{day} 08:00,2026-03-0{day} 09:00,T1,Ann,Red" for day in (2, 3, 4)]
LIST = "worker,name,team,badge\nA,Ann,Red,B1\nA2,Annie,Red,\nB,Bob,Red,"


def teams(depot):
    return list(depot.site.shifts.order_by("start").values_list("team__name", flat=True))


def move(depot, code, team, since=None):
    worker = depot.site.workers.get(code=code)
    worker.team, _ = depot.site.teams.get_or_create(name=team)
    people.save_worker(worker, since)


def wearers():
    return list(Assignment.objects.filter(IN_FORCE).values_list("worker__code", flat=True))


def test_move_counts_over_the_roster_until_a_roster_says_something_new(depot, admin):
    depot.roster(*ROSTER)
    page = f"/sites/north/people/{depot.site.workers.get().pk}/"
    agreeing(admin, page, fields_of(admin.get(page), "team_name") | {"team_name": "Blue", "since": "2026-03-03"})
    assert teams(depot) == ["Red", "Blue", "Blue"]
    assert depot.roster(*ROSTER).new == 0 and teams(depot) == ["Red", "Blue", "Blue"]
    depot.roster(ROSTER[1].replace("09:00", "10:00"), ROSTER[2].replace("Red", "Green"))
    assert teams(depot) == ["Red", "Blue", "Green"]
    admin.post(f"/sites/north/postings/{admin.get(page).context['postings'][0]['pk']}/delete/")
    assert teams(depot) == ["Red", "Red", "Green"]


@pytest.mark.parametrize("team", ["Red", "Green"])
def test_corrected_shift_moves_with_its_worker(depot, team):
    depot.roster(*ROSTER)
    shift, (typed, _) = depot.site.shifts.earliest("start"), depot.site.teams.get_or_create(name=team)
    corrections.correct(shift.worker, shift, shift.period, [], team=typed)
    assert teams(depot)[0] == team
    move(depot, "A", "Blue", date(2026, 3, 1))
    assert teams(depot) == ["Blue"] * 3
    shift.refresh_from_db()
    corrections.correct(shift.worker, shift, shift.period, [], team=typed)
    assert teams(depot) == [team, "Blue", "Blue"]


@pytest.mark.parametrize("kept_statements", [True, False])
def test_identical_list_undoes_no_move_merge_or_badge(depot, kept_statements):
    first = depot.add("workers", LIST)
    if not kept_statements:
        depot.site.statements.all().delete()
    move(depot, "B", "Blue")
    ann, annie, bob = depot.site.workers.all()
    people.merge(ann, annie)
    people.give_alias(bob, "badge", "B1")

    def state():
        badges = depot.site.aliases.filter(kind="badge").values_list("worker__code", flat=True)
        return list(depot.site.workers.values_list("name", "team__name")), list(badges)

    edited = [("Ann", "Red"), ("Bob", "Blue")], ["A", "B"]
    assert depot.add("workers", LIST).new == 0 and state() == edited
    undo(first)
    assert state() == edited


def test_list_changes_only_what_it_says_anew_and_its_undo_restores_that(depot):
    depot.add("workers", LIST)
    move(depot, "B", "Blue")
    people.delete_worker(depot.site.workers.get(code="A2"))
    later = depot.add("workers", LIST.replace("Bob", "Robert").replace("Ann,Red", "Ann,Green"))
    workers = depot.site.workers.values_list("name", "team__name")
    assert later.new == 2 and list(workers.all()) == [("Ann", "Green"), ("Robert", "Blue")]
    undo(later)
    assert list(workers.all()) == [("Ann", "Red"), ("Bob", "Blue")]


@pytest.mark.parametrize("kept_digests", [True, False])
@pytest.mark.parametrize("undone", [0, 1])
def test_identical_roster_takes_no_tag_back_and_either_copy_can_be_undone(depot, undone, kept_digests):
    copies = [depot.roster(*ROSTER)]
    if not kept_digests:
        RosterEntry.objects.update(digest="")
    row = Assignment.objects.first()
    changes.reassign_tag(row, depot.site.workers.create(code="B"), "T1", row.start, row.end, False)
    copies.append(depot.roster(*ROSTER))
    assert wearers() == ["B", "A", "A"]
    undo(copies.pop(undone))
    assert wearers() == ["B", "A", "A"] and teams(depot) == ["Red"] * 3
    undo(copies.pop())
    assert wearers() == ["B"] and teams(depot) == []


def test_identical_assignments_bring_back_none_that_was_removed(depot):
    text = "worker,tag,start\nA,T1,2026-03-01\nB,T2,2026-03-01"
    first = depot.add("assignments", text)
    changes.unassign_tag(Assignment.objects.get(worker__code="A"))
    again = depot.add("assignments", text)
    undo(first)
    assert again.new == 0 and wearers() == ["B"]
    undo(again)
    assert not depot.site.workers.exists()


def test_badge_of_another_says_whose_it_was_and_ends_for_them(depot, admin):
    depot.add("workers", LIST)
    page = f"/sites/north/people/{depot.site.workers.get(code='B').pk}/"
    form = {"alias": "", "kind": "badge", "value": "b1", "since": "2026-03-03T06:00"}
    assert "from Ann" in asked(admin.post(page, form))[0]
    agreeing(admin, page, form)
    ends = {row["worker"]: row["until"] for row in admin.get(f"{API}/aliases/").json()["results"]}
    assert ends == {"A": "2026-03-03T06:00:00+01:00", "B": None}
    assert "taken from other workers: B1" in depot.add("workers", "worker,badge\nC,B1").notes[-1]
