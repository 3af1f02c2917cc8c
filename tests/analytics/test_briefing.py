"""What the overview says of two simulated weeks whose truth is known."""

import csv
import io
from datetime import datetime, time, timedelta

import pytest
from django.db import connection
from django.db.models import F
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from pytest import approx

from analytics.allocation.models import ShiftWork
from analytics.briefing.wording import parts
from analytics.reporting.briefing import SplitRow
from analytics.savings.models import Forecast, Study
from analytics.workload.models import ShiftResult
from tests.depot import Depot
from tests.weeks import FIRST_MONDAY, IN_JOBS_SHARE, MONDAY, store_two_weeks
from warehouse.accounts.models import User
from warehouse.members.roles import add_member
from warehouse.sites.models import Site

API, PAGE = "/api/v1/sites/north/briefing/", "/sites/north/"
PARTS = "volume_m", "mix_m", "efficiency_m", "per_hour_m", "gaps_m"
PICKERS, CHANCE = 50, 0.05  # the share of the walking that luck can put in the wrong part, with so many pickers


@pytest.fixture
def site(depot):
    store_two_weeks(depot.site)
    return depot.site


def day(after_monday):
    return MONDAY + timedelta(days=after_monday)


def member(site, name, role, **limits):
    add_member(site, name, role, **limits)
    (client := Client()).force_login(User.objects.get(username=name))
    return client


def shares(client, **query):
    """Each part that the split has, as a share of the walking before. They must add up."""
    split = client.get(API, query).json()["split"]
    found = {name.removesuffix("_m"): split[name] for name in PARTS if split[name] is not None}
    assert sum(found.values()) == approx(split["change_m"], abs=1e-6)
    assert split["change_m"] == approx(split["now_m"] - split["before_m"], abs=1e-6)
    return {name: metres / split["before_m"] for name, metres in found.items()}


def lose_signal(shifts, kept):
    mm = F("distance_mm") * kept / 100
    ShiftResult.objects.filter(shift__in=shifts).update(distance_mm=mm, long_range_mm=mm, coverage=kept / 100)
    ShiftWork.objects.filter(shift__in=shifts).update(distance_mm=mm, observed_ms=F("observed_ms") * kept / 100)


@pytest.mark.parametrize(
    ("second_week", "cause"),
    [
        ({"volume": 1.5}, "volume"),
        ({"lines_per_order": 3}, "mix"),
        ({"far_goods": 0.2}, "mix"),
        ({"walking": 0.85}, "efficiency"),
    ],
)
def test_a_change_is_put_down_to_its_cause(depot, admin, second_week, cause):
    store_two_weeks(depot.site, PICKERS, **second_week)
    found = shares(admin)
    assert found.keys() == {"volume", "mix", "efficiency"} and abs(found[cause]) > CHANCE
    assert found["efficiency"] == approx((second_week.get("walking", 1) - 1) * IN_JOBS_SHARE, abs=CHANCE)
    assert cause == "mix" or abs(found["mix"]) < CHANCE
    assert ("better efficiency saved" in admin.get(PAGE).text) == (cause == "efficiency")


def test_goods_that_a_recorded_change_moved_are_efficiency(depot, admin):
    store_two_weeks(depot.site, PICKERS, far_goods=0.2)
    unrecorded = shares(admin)
    depot.site.changes.create(name="Slotting", date=MONDAY)
    recorded = shares(admin)
    assert recorded["efficiency"] == approx(unrecorded["efficiency"] + unrecorded["mix"], abs=0.02)
    assert recorded["efficiency"] < -CHANCE


@pytest.mark.parametrize("kept", [85, 40])
def test_lost_signal_is_neither_efficiency_nor_volume(site, admin, kept):
    whole, per_line = shares(admin), admin.get(API).json()["total"]["m_per_line"]
    lose_signal(site.shifts.filter(date__gte=MONDAY, name="Early"), kept)
    found, answer = shares(admin), admin.get(API).json()
    assert found["gaps"] == approx((kept / 100 - 1) / 2, rel=0.2)
    assert found["efficiency"] == approx(whole["efficiency"], abs=0.02)
    assert found["volume"] == approx(whole["volume"], abs=0.05)
    assert answer["total"]["m_per_line"] == approx(per_line, rel=0.06)
    assert answer["headline"].startswith("Measured walking") and "gaps in the data hid" in answer["explanation"]
    assert any("poor data" in action["title"] for action in answer["actions"]) == (kept < 80)


@pytest.mark.parametrize(
    ("without_jobs", "said"),
    [({"date__in": [day(1), day(2)]}, "no job figures for Tue 10 and Wed 11 Mar"), ({"name": "Late"}, "Far fewer")],
)
def test_missing_jobs_are_no_change_in_efficiency(depot, admin, without_jobs, said):
    store_two_weeks(depot.site, PICKERS)
    whole = shares(admin)
    shifts = depot.site.shifts.filter(date__gte=MONDAY, **without_jobs)
    ShiftWork.objects.filter(shift__in=shifts).update(jobs=0, lines=0, distance_mm=0, on_duty_ms=0, observed_ms=0)
    assert shares(admin) == approx(whole, abs=0.02)
    answer = admin.get(API).json()
    assert said in answer["caveats"] and any("jobs" in action["title"] for action in answer["actions"])
    assert answer["total"]["change_lines"] is None


def test_without_a_wms_hours_are_told_from_walking_per_hour(depot, admin):
    store_two_weeks(depot.site, walking=0.8)
    ShiftWork.objects.all().delete()
    depot.site.jobs.all().delete()
    assert shares(admin).keys() == {"volume", "per_hour"}
    page = admin.get(PAGE).text
    assert "less walking an hour took off" in page and "Per hour on duty" in page and "Add the WMS" in page


def test_without_tags_the_jobs_are_compared(depot, admin):
    days = {"02": 2, "03": 2, "04": 9, "09": 3, "10": 3}
    lines = [f"J{each},U1,2026-03-{each} 13:0{line},B{line}" for each, count in days.items() for line in range(count)]
    depot.add("jobs", "\n".join(["job,worker,time,location", *lines]))
    answer = admin.get(API).json()
    assert (answer["total"]["lines"], answer["total"]["before_lines"], answer["is_partial"]) == (6, 4, True)
    assert "Lines rose by 50\N{NO-BREAK SPACE}% on the days compared" in admin.get(PAGE).text
    observer = member(depot.site, "olga", "observer")
    assert observer.get(API, {"from": MONDAY, "to": MONDAY}).json()["total"]["lines"] is None


@pytest.mark.parametrize(("today", "opens_on"), [(day(2), FIRST_MONDAY), (day(7), MONDAY), (day(100), MONDAY)])
def test_it_opens_on_last_week_or_the_latest_with_data(site, admin, monkeypatch, today, opens_on):
    monkeypatch.setattr(timezone, "now", lambda: datetime.combine(today, time(9), site.zone))
    chosen, answer = admin.get(PAGE).context["chosen"], admin.get(API).json()
    assert (chosen["from"], chosen["to"]) == (opens_on, opens_on + timedelta(days=6))
    assert (answer["first_day"], answer["before_last_day"]) == (str(opens_on), str(opens_on - timedelta(days=1)))
    assert (answer["split"] is None) == (opens_on == FIRST_MONDAY)


def walked_m(client, first, last, **filters):
    rows = client.get("/api/v1/sites/north/workload/", {"from": first, "to": last, "group_by": "day"} | filters)
    return approx(sum(row["distance_m"] for row in rows.json()["results"]))


def test_other_dates_and_filters_compare_with_the_same_weekdays_or_as_many_days_before(site, admin):
    total = admin.get(API, {"from": day(2), "to": day(3), "team": "Red"}).json()["total"]
    assert total["distance_m"] == walked_m(admin, day(2), day(3), team="Red")
    assert total["before_distance_m"] == walked_m(admin, day(-5), day(-4), team="Red")
    assert admin.get(API, {"from": day(0), "to": day(9)}).json()["before_first_day"] == str(day(-10))
    assert admin.get(PAGE, {"from": "1970-01-01", "to": day(3)}).context["briefing"].split is None


@pytest.mark.parametrize("cut", ["the data ends", "the week is not over", "nobody was measured"])
def test_a_partial_week_is_compared_with_the_same_days_only(site, admin, monkeypatch, cut):
    later = site.shifts.filter(date__gte=day(3))
    if cut == "the data ends":
        later.delete()
    elif cut == "the week is not over":
        monkeypatch.setattr(timezone, "now", lambda: datetime.combine(day(3), time(9), site.zone))
    else:
        lose_signal(later, 0)
        ShiftResult.objects.filter(shift__in=later).update(has_data=False)
    answer = admin.get(API, {"from": MONDAY, "to": day(6)}).json()
    assert answer["is_partial"] and "Only Mon 9 Mar to Wed 11 Mar are compared" in answer["caveats"]
    assert answer["split"]["before_m"] == answer["total"]["before_distance_m"] == walked_m(admin, day(-7), day(-5))
    assert answer["split"]["now_m"] == walked_m(admin, day(0), day(2))
    assert answer["total"]["before_overloaded"] is None


def test_a_first_week_shows_its_days_in_place_of_a_change(site, admin):
    page = admin.get(PAGE, {"from": FIRST_MONDAY, "to": day(-1)})
    assert "Nothing to compare with the week before" in page.text and len(page.context["trend"]["data"][0]["x"]) == 5


def test_a_holiday_is_less_volume(site, admin):
    site.shifts.filter(date=day(2)).delete()
    answer = admin.get(API).json()
    assert not answer["is_partial"] and answer["split"]["before_m"] == walked_m(admin, day(-7), day(-1))


def test_shown_parts_add_up_to_the_shown_sum(depot):
    metres = {"volume_m": 10_400, "mix_m": 2_400, "efficiency_m": -600, "change_m": 12_200}
    split = SplitRow.given(depot.site, **dict.fromkeys(SplitRow.declared) | metres)
    *own, total = parts(split, "metres")
    assert sum(part.amount for part in own) == total.amount == 12


def test_each_login_gets_actions_that_it_may_open(site, admin):
    Site.objects.update(max_shift_km=5, labour_cost_per_hour=30, min_team_size=3)
    Study.objects.create(site=site, inputs={}, yearly_m=1e7, made_at=timezone.now())
    for key, share in ("batching", 0.2), ("sequence", 0.1):
        Forecast.objects.create(site=site, key=key, share=share, low=share / 2, high=share * 2)
    lose_signal(site.shifts.filter(date=MONDAY, name="Late"), 50)
    leader = member(site, "lea", "manager", teams=site.teams.filter(name="Red"))
    for client, kinds in (
        (admin, "overload saving data"),
        (member(site, "mo", "manager"), "overload saving data"),
        (leader, "overload saving saving"),
        (member(site, "olga", "observer"), "saving saving"),
    ):
        actions = client.get(API).json()["actions"]
        assert [action["kind"] for action in actions] == kinds.split()
        assert {client.get(action["address"]).status_code for action in actions} == {200}
    answer = leader.get(API).json()
    assert [row["name"] for row in answer["teams"] + answer["shifts"]] == ["Red", "Early"]
    assert answer["total"]["overloaded"] == leader.get("/api/v1/sites/north/overload/").json()["count"]
    assert answer["total"]["cost"] == approx(answer["total"]["walking_s"] / 3600 * 30, abs=0.01)


def test_overload_is_put_on_a_shift_or_team_only_if_it_has_the_most(site, admin):
    def detail():
        return admin.get(API).json()["actions"][0]["detail"]

    Site.objects.update(max_shift_km=1)
    assert detail().endswith("a week.")
    ShiftResult.objects.filter(shift__worker__code="P1").update(distance_mm=0, long_range_mm=0)
    assert detail().endswith("a week: 6 on Early, 6 in Red.")


def test_team_totals_tell_nothing_of_the_one_without_jobs_or_the_few_with_them(site):
    Site.objects.update(min_team_size=3)
    observer, one_day = member(site, "olga", "observer"), {"from": MONDAY, "to": MONDAY, "team": "Red"}
    work = ShiftWork.objects.filter(shift__date=MONDAY, shift__team__name="Red")
    work.filter(pk=work.first().pk).update(lines=0, jobs=0, distance_mm=0)
    answer = observer.get(API, one_day).json()
    total = answer["total"]
    assert total["m_per_line"] * total["lines"] == approx(total["distance_m"], rel=1e-3)
    assert total["lines"] / total["lines_per_hour"] == approx(total["distance_m"] / total["m_per_hour"], rel=1e-3)
    assert (total["overloaded"], answer["shifts"]) == (None, [])
    work.exclude(pk__in=list(work.filter(lines__gt=0).values_list("pk", flat=True)[:2])).update(lines=0)
    assert observer.get(API, one_day).json()["total"]["lines"] is None
    assert observer.get(API, {"shift": "Early"}).status_code == observer.get(API, {"worker": "P0"}).status_code == 403


def test_a_withheld_day_of_a_team_is_compared_in_neither_week(site, admin):
    Site.objects.update(min_team_size=3, shows="teams")
    lose_signal(site.shifts.filter(date=MONDAY, team__name="Red"), 50)
    red = next(row for row in admin.get(API).json()["teams"] if row["name"] == "Red")
    assert red["before_distance_m"] == walked_m(admin, day(-6), day(-1), team="Red")
    assert red["distance_m"] == walked_m(admin, day(0), day(6), team="Red")


def test_the_file_has_the_total_and_each_shift_and_team(site, admin):
    rows = list(csv.DictReader(io.StringIO(admin.get(API, {"format": "csv"}).getvalue().decode("utf-8-sig"))))
    assert [row["grouping"] for row in rows] == ["total", "shift", "shift", "team", "team"]
    assert sum(float(row["distance_m"]) for row in rows) == approx(3 * float(rows[0]["distance_m"]))


def test_the_list_of_sites_has_each_ones_figures_as_that_member_sees_them(site, admin):
    store_two_weeks(south := Depot("south", "UTC").site, pickers=4)
    Depot("west", "UTC")
    client = member(site, "lea", "manager", teams=site.teams.filter(name="Red"))
    add_member(south, "lea", "worker", worker=south.workers.get(code="P1"))
    page = client.get("/sites/")
    north, own = (each.total for each in page.context["briefings"])
    assert north["distance_m"] == walked_m(admin, day(0), day(6), team="Red")
    assert own["shifts"] == south.shifts.filter(worker__code="P1", date__gte=MONDAY).count()
    assert own["lines"] is own["overloaded"] is None and "West" not in page.text
    assert south.log.filter(what="site list").exists()


def test_queries_do_not_grow_with_teams_or_workers(depot, admin):
    def queries(code):
        with CaptureQueriesContext(connection) as captured:
            assert admin.get(f"/sites/{code}/").context["briefing"].split
        return len(captured)

    add_member(south := Depot("south", "UTC").site, "ada", "admin")
    store_two_weeks(depot.site, pickers=4)
    store_two_weeks(south, pickers=20)
    for worker in south.workers.all():
        worker.shifts.update(team=south.teams.create(name=worker.code))
    Site.objects.update(max_shift_km=1)
    assert queries("south") == queries("north")
