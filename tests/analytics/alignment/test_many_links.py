"""Links that are too many for one write are made and taken back by the next analysis."""

import pytest

from analytics.alignment import decisions
from analytics.alignment.upkeep import is_aligning
from tests.aligning import API, PAGE, WORN, aligned, states
from tests.browsing import agreeing, asked
from warehouse.workforce.models import Assignment, Shift
from warehouse.workforce.stand_ins import STANDING_IN


@pytest.fixture(autouse=True)
def small_writes(monkeypatch):
    monkeypatch.setattr(decisions, "LINKS_PER_WRITE", 2)


def links():
    return set(Assignment.objects.exclude(STANDING_IN).values_list("worker__code", "tag__code"))


def test_they_give_the_figures_of_one_write_and_undoing_leaves_nothing(depot, two_files, admin, monkeypatch):
    before = depot.figures()
    assert "up to 3 measured shifts" in " ".join(asked(admin.post(PAGE + "accept/", {"link_people": "on"})))
    assert states(aligned(depot)["wearer"]) == {"open"}
    agreeing(admin, PAGE + "accept/", {"link_people": "on"})
    assert (states(aligned(depot)["wearer"]), links()) == ({"accepting"}, set())
    assert is_aligning(depot.site) and b"3 links are being changed" in admin.get(PAGE).content
    in_parts = depot.figures()
    assert (states(aligned(depot)["wearer"]), links()) == ({"applied"}, WORN)

    undone = admin.post(API + "undo-all/").json()["findings"]
    assert [each["state"] for each in undone if each["kind"] == "wearer"] == ["undoing"] * 3
    assert depot.figures() == before
    assert (states(aligned(depot)["wearer"]), links()) == ({"open"}, set())

    monkeypatch.setattr(decisions, "LINKS_PER_WRITE", 3)
    decisions.accept_sure(depot.site, link_people=True)
    assert links() == WORN and depot.figures() == in_parts


def test_the_latest_decision_wins_while_they_wait(depot, two_files):
    first, second, _ = decisions.accept_sure(depot.site, link_people=True, kinds=["wearer"])
    decisions.decline(first)
    decisions.accept(second)
    depot.analyse()
    assert links() == {(user, tag) for user, tag in WORN if user != first.subject}


def test_undoing_before_they_are_made_makes_none(depot, two_files):
    decisions.accept_sure(depot.site, link_people=True)
    decisions.undo_all(depot.site)
    depot.analyse()
    assert (states(aligned(depot)["wearer"]), links()) == ({"open"}, set())


def test_link_whose_positions_expire_meanwhile_stays(depot, two_files):
    decisions.accept_sure(depot.site, link_people=True)
    depot.analyse()
    decisions.undo_all(depot.site)
    Shift.objects.filter(worker__code=min(WORN)[0]).update(frozen=True)
    depot.analyse()
    assert links() == {min(WORN)}
