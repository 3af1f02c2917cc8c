from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from tests.browsing import agreeing, fields_of
from warehouse.accounts.models import User
from warehouse.members.roles import add_member
from warehouse.workforce.models import IN_FORCE, Assignment

API = "/api/v1/sites/north"


class Kiosk(Client):
    def __init__(self, site):
        super().__init__()
        add_member(site, "rack", "kiosk")
        self.force_login(User.objects.get(username="rack"))
        self.page = self.get("/sites/north/kiosk/")

    def scan(self, *codes):
        for code in codes:
            self.page = self.post("/sites/north/kiosk/", fields_of(self.page, "code") | {"code": code})
        return self.page.text


@pytest.fixture
def kiosk(depot):
    depot.add("workers", "worker,name,badge\nA,Ann,B1\nB,Bob,B2\nC,Cy,0013")
    return Kiosk(depot.site)


def held():
    return set(Assignment.objects.filter(IN_FORCE, end__gt=timezone.now()).values_list("worker__code", "tag__code"))


def test_kiosk_hands_out_and_swaps(kiosk):
    assert "not known" in kiosk.scan("B9") and "Ann has tag T1" in kiosk.scan("b1", "T1", "T1")
    assert "badge first" in kiosk.scan("T1")
    kiosk.scan("B1", "T1", "B1", "B2", "T2", "T2")  # Ann again, then Ann walks off
    assert held() == {("A", "T1"), ("B", "T2")}
    assert "could not read" in kiosk.scan("B1", "NOREAD", "NOREAD") and "no tag that is known" in kiosk.scan("B999")
    assert "scan your badge again" in kiosk.scan("T3", "T3")
    kiosk.scan("B1", "B2", "t1")
    assert held() == {("A", "T3"), ("B", "T1")}


def test_badge_that_was_scanned_long_ago_gets_no_tag(kiosk, monkeypatch):
    kiosk.scan("B1")
    monkeypatch.setattr("warehouse.staff.pages.kiosk.WAITS_S", -1)
    kiosk.scan("T1", "T1")
    assert held() == set()


def test_whoever_walks_off_keeps_their_tag_however_often_the_next_scans_an_unknown_badge(depot, kiosk):
    kiosk.scan("B1", "T1", "T1", "B1", "B9", "B9", "B9", "B2", "B1")
    assert held() == {("A", "T1")} and depot.site.tags.count() == 1


@pytest.mark.parametrize("unknown", ["B9", "0099"])
def test_code_that_looks_like_a_badge_becomes_a_tag_only_if_the_badge_is_scanned_again(kiosk, unknown):
    assert "scan your badge again" in kiosk.scan("B1", unknown, unknown, unknown) and held() == set()
    assert f"Ann has tag {unknown}" in kiosk.scan("B1")


def test_code_is_doubted_if_only_badges_have_its_length(kiosk):
    assert "Bob has tag 4711" in kiosk.scan("B2", "4711", "4711")
    assert "scan your badge again" in kiosk.scan("B1", "X7", "X7")


def test_unknown_code_after_a_pause_needs_the_badge_again(kiosk, monkeypatch):
    kiosk.scan("B1")
    with monkeypatch.context() as paused:
        paused.setattr("warehouse.staff.pages.kiosk.PROMPT_S", -1)
        kiosk.scan("T1")
    assert "scan your badge again" in kiosk.scan("T1", "T1") and held() == set()
    assert "Ann has tag T1" in kiosk.scan("B1")


def test_badge_of_a_leaver_never_becomes_a_tag(depot, kiosk, admin):
    leaver = depot.site.workers.get(code="B")
    assert admin.post(f"{API}/workers/{leaver.pk}/archive/", {"last_day": "2026-03-02"}).status_code < 300
    assert "badge is not known" in kiosk.scan("B1", "B2", "B2") and held() == set()


def test_taking_a_tag_says_whose_it_was(depot, kiosk, admin):
    assert "Until now" not in kiosk.scan("B1", "T1", "T1")
    assert "Bob has tag T1. Until now it was Ann&#x27;s." in kiosk.scan("B2", "T1")
    assert kiosk.post(f"{API}/hand-outs/", {"badge": "B1", "tag": "T1"}).json()["taken_from"] == "B"
    soon, later = (timezone.localtime(timezone=depot.site.zone) + timedelta(hours=hours) for hours in (1, 2))
    given = {"worker": "C", "tag": "T1", "start": soon.isoformat()}
    assert admin.post(f"{API}/assignments/", given, "application/json").json()["taken_from"] == "A"
    given = {"worker": depot.site.workers.get(code="B").pk, "tag": "T1", "start": f"{later:%Y-%m-%dT%H:%M}"}
    assert "The tag was Cy&#x27;s." in admin.post("/sites/north/tags/", given, follow=True).text


def test_removing_a_hand_out_gives_both_earlier_holders_their_tags_back(kiosk, admin):
    kiosk.scan("B1", "T1", "T1", "B2", "T2", "T2")
    before = list(Assignment.objects.values())
    kiosk.scan("B1", "T2")
    assert held() == {("A", "T2")}
    admin.delete(f"{API}/assignments/{Assignment.objects.last().pk}/")
    assert list(Assignment.objects.values()) == before


def test_scanner_that_types_through_a_french_layout_is_read_by_key_position(depot, kiosk):
    assert "Cy has tag A68-M." in kiosk.scan('àà&"', "Q-_)?", "Q-_)?")
    assert "Ann has tag A68-M." in kiosk.scan("B&", "Q-_)?")
    assert "could not read" in kiosk.scan("Bé", "NOREQD", "NOREQD")
    answer = kiosk.post(f"{API}/hand-outs/", {"badge": "Bé", "tag": "Tè"}).json()
    assert (answer["worker"], answer["tag"]) == ("B", "T7")
    assert "Cy has tag Q-A_1." in kiosk.scan("0013", "Q-A_1", "Q-A_1")


@pytest.mark.parametrize("kind", ["assignments", "workers", "by hand"])
def test_tag_stands_in_for_itself_again_once_its_wearer_is_removed(depot, admin, kind):
    depot.traces(depot.walk("T1", "2026-03-02 08:00"))
    before = depot.figures()
    if kind == "by hand":
        depot.add("workers", "worker\nA")
        admin.post(f"{API}/assignments/", {"worker": "A", "tag": "T1"}, "application/json")
    else:
        depot.add(kind, "worker,tag,start\nA,T1,2026-03-01")
    assert depot.distances() == {"A": 120}
    agreeing(admin, f"/sites/north/assignments/{Assignment.objects.get().pk}/delete/")
    assert depot.figures() == before
