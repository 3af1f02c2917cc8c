"""The board: who is on shift now, where, and who needs attention."""

import json

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from pytest import approx

from tests.clock import DAY, Clock
from tests.feeds import pozyx
from warehouse.accounts.models import User
from warehouse.feeds.live import source_named, store_messages
from warehouse.feeds.models import LiveBatch
from warehouse.members.roles import add_member
from warehouse.readers.live import Message
from warehouse.traces.models import FrameCorrection
from warehouse.workforce.changes import assign_tag, save_site

API, PAGE = "/api/v1/sites/north", "/sites/north/now/"
TOILET = "zone,kind,x1,y1,x2,y2\nToilet,private,60,0,70,10"


class Floor:
    """Ann and Bob work from 08:00 to 09:00, and have a break from 08:30 to 08:40."""

    def __init__(self, depot, admin, monkeypatch):
        self.depot, self.admin, self.clock = depot, admin, Clock(depot.site, monkeypatch)
        self.clock.set("08:01")
        hours = f"{DAY} 08:00,{DAY} 09:00,08:30,08:40"
        header = "worker,name,team,tag,start,end,break_start,break_end"
        depot.add("roster", f"{header}\nA,Ann,Red,T1,{hours}\nB,<b>Bob,Blue,T2,{hours}")

    def hear(self, time, x_m, tag="T1"):
        fix = pozyx(self.clock.set(time).timestamp(), x_m, 5, tag)
        assert self.admin.post(f"{API}/fixes/", [fix], "application/json").json()["stored"] == 1

    def board(self, time=None, client=None, **filters):
        if time:
            self.clock.set(time)
        return (client or self.admin).get(f"{API}/board/", filters).json()

    def ann(self, time=None, fields="presence x_m"):
        (row,) = self.board(time, worker="A")["people"]
        return tuple(row[name] for name in fields.split())

    def change(self, **settings):
        vars(self.depot.site).update(settings)
        save_site(self.depot.site)

    def log_in(self, role, **more):
        add_member(self.depot.site, role, role, **more)
        (client := Client()).force_login(User.objects.get(username=role))
        return client


@pytest.fixture
def floor(depot, admin, monkeypatch):
    return Floor(depot, admin, monkeypatch)


def test_place_is_the_latest_before_and_after_it_is_merged(floor):
    floor.hear("08:01:00", 10)
    assert floor.ann() == ("located", 10)
    floor.hear("08:01:01", 11)
    assert floor.ann("08:01:03", "x_m y_m age_s tag") == (11, 5, 2, "T1")
    floor.depot.analyse()
    assert not LiveBatch.objects.exists() and floor.ann() == ("located", 11)
    message = json.dumps(pozyx(floor.clock.set("08:01:30").timestamp(), 12, 5, "T1")).encode()
    store_messages(source_named(floor.depot.site, None), [Message("tags", message, 1_772_434_890_000, False)])
    assert floor.ann() == ("located", 12)


def test_late_future_placeholder_and_damaged_fixes_move_nobody(floor):
    floor.hear("08:02", 10)
    for time, x_m, y_m in ("08:01", 20, 5), ("08:20", 30, 5), ("08:02:01", 0, 0):
        floor.admin.post(f"{API}/fixes/", [pozyx(floor.clock.at(time).timestamp(), x_m, y_m, "T1")], "application/json")
    floor.hear("08:02:02", 40)
    LiveBatch.objects.filter(pk=LiveBatch.objects.latest("pk").pk).update(data=b"rubbish")
    assert floor.ann() == ("located", 10)


def test_nobody_is_shown_outside_their_shift(floor):
    floor.hear("07:59:58", 10)
    assert floor.board()["people"] == [] and "starts on Monday 2 March at 08:00" in floor.admin.get(PAGE).text
    assert floor.ann("08:00:01") == ("awaited", None)
    floor.hear("08:59:59", 11)
    assert floor.ann() == ("located", 11) and floor.board("09:00")["people"] == []


def test_break_hides_the_place_also_once_it_is_over(floor):
    floor.hear("08:39", 10)
    assert floor.ann(fields="presence x_m heard_at") == ("off_duty", None, None)
    assert floor.ann("08:41") == ("awaited", None)
    assert floor.ann("08:46") == ("silent", None)


def test_private_zone_hides_the_place_through_jitter_and_a_merge(floor):
    floor.hear("08:02", 61)
    assert floor.ann() == ("located", 61)
    floor.depot.add("zones", TOILET)
    assert floor.ann() == ("off_duty", None)
    floor.hear("08:03:00", 59)
    floor.hear("08:03:10", 61)
    floor.hear("08:03:12", 59.9)
    assert floor.ann() == ("off_duty", None)
    floor.depot.analyse()
    assert floor.ann("08:15") == ("off_duty", None)
    floor.hear("08:16", 58)
    assert floor.ann() == ("located", 58)


def test_new_wearer_does_not_get_the_former_wearers_place(floor):
    floor.hear("08:02", 10, "T2")
    assign_tag(floor.depot.site.workers.get(code="A"), "T2", floor.clock.at("08:03"))
    assert [(row["presence"], row["x_m"]) for row in floor.board("08:04")["people"]] == [
        ("no_tag", None),
        ("awaited", None),
    ]


def test_place_is_put_on_the_map(floor):
    floor.hear("08:02", 10)
    floor.depot.analyse()
    site, turn = floor.depot.site, {"factor": 2, "rotation_deg": 90, "offset_x_m": 100, "offset_y_m": 0}
    FrameCorrection.objects.create(site=site, floor=site.floors.get(), is_drift=False, flipped=False, **turn)
    floor.hear("08:03", 20)
    assert floor.ann(fields="x_m y_m") == (90, 40)


def test_silent_tag_is_told_from_a_quiet_feed_and_from_none(floor):
    assert (floor.board("08:20")["feed"], floor.ann()) == ("none", ("awaited", None))
    floor.hear("08:02", 10)
    floor.hear("08:08", 10, "T2")
    assert (floor.board()["feed"], floor.board()["silent"], floor.ann()) == ("live", 1, ("silent", 10))
    assert "Since 08:02" in floor.admin.get(PAGE).text
    assert floor.board("08:09")["feed"] == "quiet" and "come since 08:08:00" in floor.admin.get(PAGE).text


def test_forecast_goes_by_the_rate_so_far_and_skips_the_break(floor):
    floor.clock.set("08:16")
    floor.depot.traces(floor.depot.walk("T1", f"{DAY} 08:00", minutes=16, hz=2))
    floor.depot.analyse()
    assert floor.ann(fields="distance_m expected_m limit") == (approx(960, rel=0.02), approx(3000, rel=0.02), None)
    floor.change(max_shift_km=2.3)
    assert floor.ann(fields="limit limit_at") == ("shift", f"{DAY}T08:50:00+01:00")
    floor.change(max_week_km=1.2)
    assert floor.ann(fields="limit") == ("week",)
    floor.change(max_shift_km=0.9)
    assert floor.ann(fields="limit limit_at") == ("shift", None)
    assert (floor.board()["over_limit"], floor.board()["distance_m"]) == (1, approx(960, rel=0.02))


def test_first_minutes_give_no_forecast(floor):
    floor.change(max_shift_km=1)
    floor.clock.set("08:02")
    floor.depot.traces(floor.depot.walk("T1", f"{DAY} 08:00"))
    floor.depot.add("jobs", f"job,worker,location,time\nJ1,A,X,{DAY} 08:01\nJ2,,X,\nJ2,,Y,")
    floor.depot.analyse()
    assert floor.ann(fields="expected_m limit lines") == (None, None, 1)
    assert (floor.board()["open_jobs"], floor.board()["open_lines"]) == (1, 2)


def test_tag_without_a_roster_stays_on_the_board_between_merges(depot, admin, monkeypatch):
    clock = Clock(depot.site, monkeypatch)
    fixes = [pozyx(clock.set("08:02").timestamp() - second, 100 - second, 5) for second in range(90)]
    admin.post(f"{API}/fixes/", fixes, "application/json")
    depot.analyse()
    admin.post(f"{API}/fixes/", [pozyx(clock.set("08:06").timestamp(), 7, 5)], "application/json")
    assert [row["x_m"] for row in admin.get(f"{API}/board/").json()["people"]] == [7]
    clock.set("08:30")
    assert admin.get(f"{API}/board/").json()["people"] == []


def test_each_login_sees_only_what_it_may(floor):
    floor.hear("08:02", 10)
    site = floor.depot.site
    manager = floor.log_in("manager", teams=[site.teams.get(name="Red")])
    assert [(row["worker"], row["tag"]) for row in floor.board(client=manager)["people"]] == [("A", None)]
    assert "Bob" not in manager.get(PAGE).text and "&lt;b&gt;Bob" in floor.admin.get(PAGE).text
    outsiders = floor.log_in("observer"), floor.log_in("worker", worker=site.workers.get(code="A"))
    assert {client.get(address).status_code for client in outsiders for address in (PAGE, f"{API}/board/")} == {403}
    floor.change(shows="pseudonyms")
    for address in PAGE, f"{PAGE}?only=places", f"{API}/board/":
        text = floor.admin.get(address).text
        assert site.workers.get(code="A").shown_name in text and ">Ann<" not in text and '"Ann"' not in text
    assert {row["tag"] for row in floor.board()["people"]} == {None}
    floor.change(shows="teams")
    assert {floor.admin.get(address).status_code for address in (PAGE, f"{API}/board/")} == {403}


def test_polling_writes_nothing_but_its_first_line_in_the_log(floor):
    floor.hear("08:02", 10)
    floor.admin.get(PAGE)
    with CaptureQueriesContext(connection) as queries:
        (dot,) = floor.admin.get(PAGE, {"only": "places"}).json()["dots"]
        floor.admin.get(PAGE)
    assert (dot["name"], dot["x"]) == ("Ann", 10)
    assert {each["sql"].split()[0] for each in queries} <= {"SELECT", "DECLARE"}  # the latter is PostgreSQL's cursor
    assert floor.depot.site.log.filter(what="board").count() == 1


def test_filter_that_makes_no_sense_is_named_and_dropped(floor):
    assert floor.admin.get(PAGE, {"team": "Red"}).context["totals"].on_shift == 1
    page = floor.admin.get(PAGE, {"team": "Green"})
    assert "no team named" in page.text and page.context["totals"].on_shift == 2
    assert floor.admin.get(f"{API}/board/", {"team": "Green"}).status_code == 400
