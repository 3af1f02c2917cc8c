"""A recorded change's effect, from uploads to pages, on simulated sites."""

from datetime import timedelta

import numpy as np
import pytest
from django.test import Client
from django.utils import timezone

from analytics.privacy.one_worker import erase
from analytics.proof.models import Amounts, Change
from tests.browsing import fields_of
from tests.depot import ignore
from tests.picking import CHANGE_DAY, DAYS, DEMAND, FIRST_DAY, SWAPS, Way, pick_for_two_weeks
from warehouse.members.roles import add_member
from warehouse.runs.execution import run_to_completion
from warehouse.workforce.causes import Cause
from warehouse.workforce.changes import save_site

API, PAGES = "/api/v1/sites/north/changes/", "/sites/north/changes/"
WEEKS = (
    f"from={CHANGE_DAY}&to={CHANGE_DAY + timedelta(DAYS)}&other_from={FIRST_DAY}&other_to={CHANGE_DAY - timedelta(1)}"
)


def record(client, day=CHANGE_DAY, **given):
    return client.post(API, {"name": "New way", "date": day} | given, "application/json")


def effect_of(depot, client, pk):
    assert depot.analyse().errors == []
    return client.get(f"{API}{pk}/").json()["effect"]


def proved(depot, admin, **given):
    pk = record(admin, **given).json()["id"]
    return pk, effect_of(depot, admin, pk)


def member(depot, name, role, **options):
    add_member(depot.site, name, role, **options)
    client = Client()
    client.force_login(depot.site.memberships.get(user__username=name).user)
    return client


def set_site(depot, **settings):
    for name, value in settings.items():
        setattr(depot.site, name, value)
    save_site(depot.site)


def floor_change(admin):
    (zone,) = admin.get(f"/api/v1/sites/north/zone-times/?{WEEKS}").json()["results"]
    return zone["change_distance_m"], zone["distance_m"] / zone["other_distance_m"] - 1


def floor_interval(admin):
    (zone,) = admin.get(f"/api/v1/sites/north/zone-times/?{WEEKS}").json()["results"]
    return zone["change_distance_m_low"], zone["change_distance_m_high"]


def test_slotting_is_found_and_priced_although_volume_rose(depot, admin):
    true_ratio = pick_for_two_weeks(depot, Way(swaps=SWAPS, orders=6))
    set_site(depot, labour_cost_per_hour=30)
    pk, effect = proved(depot, admin, forecast_percent=30)
    assert (effect["verdict"], effect["modelled"], effect["not_held_equal"]) == ("less", False, "")
    assert effect["walking_low"] < true_ratio - 1 < effect["walking_high"] < -0.15
    assert effect["time_high"] < 0 and effect["forecast_change"] == -0.3
    assert effect["money_per_year"] == round(30 * effect["hours_per_year"]) > 0
    after = [day for day in admin.get(f"{API}{pk}/days/").json()["results"] if day["after"]]
    assert sum(day["expected_m"] - day["walked_m"] for day in after) == pytest.approx(effect["saved_m"], rel=0.02)
    assert effect["m_per_year"] == pytest.approx(effect["saved_m"] * 365 / DAYS, rel=0.01)
    assert "less walking for the same work" in admin.get(f"{PAGES}{pk}/").text
    assert "Less walking" in admin.get(PAGES).text
    assert floor_change(admin)[0] == pytest.approx(effect["walking_change"], abs=0.02)
    low, high = floor_interval(admin)
    assert low < true_ratio - 1 < high < 0
    assert "Walking changed by" in admin.get(f"/sites/north/floor/zones/?{WEEKS}").text

    observer = member(depot, "olga", "observer")
    assert observer.get(f"{API}{pk}/").json()["effect"]["verdict"] == "too_few_days"
    assert observer.get(f"{API}{pk}/days/").json()["results"] == []
    set_site(depot, min_team_size=3)
    assert effect_of(depot, observer, pk)["walking_change"] == pytest.approx(effect["walking_change"])

    set_site(depot, keep_timelines_days=30)
    depot.analyse()
    set_site(depot, min_team_size=4)
    assert not depot.site.jobs.exists() and effect_of(depot, admin, pk) == effect

    erase(depot.site.workers.get(code="P0"))
    assert effect_of(depot, admin, pk)["verdict"] == "less" and Amounts.objects.count() == 2 * 2 * DAYS
    assert {day["shifts"] for day in admin.get(f"{API}{pk}/days/").json()["results"]} == {2}
    set_site(depot, keep_totals_days=30)
    assert effect_of(depot, admin, pk)["verdict"] == "too_few_days" and not Amounts.objects.exists()


def test_less_volume_is_no_win_anywhere(depot, admin):
    far = np.r_[np.zeros(12), np.ones(4)] / 4  # so that few orders already have a steady mean
    pick_for_two_weeks(depot, Way(orders=3.5, demand=far), before=Way(demand=far))
    pk, effect = proved(depot, admin)
    assert effect["verdict"] == "no_effect" and abs(effect["walking_change"]) < 0.03
    assert effect["m_per_year"] is effect["hours_per_year"] is None
    at_equal_work, as_measured = floor_change(admin)
    assert as_measured < -0.2 and abs(at_equal_work) < 0.07
    set_site(depot, max_shift_km=0.01)
    overloaded = admin.get(f"/api/v1/sites/north/overload/?from={CHANGE_DAY}&to={CHANGE_DAY + timedelta(DAYS - 1)}")
    rows = overloaded.json()["results"]
    assert np.mean([row["change"] for row in rows]) < -0.2
    assert abs(np.mean([row["change_at_equal_work"] for row in rows])) < 0.07

    depot.site.jobs.all().delete()
    depot.site.shifts.changed(Cause.JOBS)
    effect = effect_of(depot, admin, pk)
    assert "Less work would look like a saving" in effect["not_held_equal"] and effect["m_per_year"] is None
    assert "per hour on duty" in admin.get(f"{PAGES}{pk}/").text


def test_floor_holds_goods_equal_around_a_recorded_change(depot, admin):
    pick_for_two_weeks(depot, Way(demand=DEMAND[::-1]), pickers=2)
    depot.analyse()
    page = f"/sites/north/floor/?{WEEKS}"
    assert floor_change(admin)[0] < -0.1 and "other goods is not allowed for" in admin.get(page).text
    pk, _ = proved(depot, admin)
    low, high = floor_interval(admin)
    assert low < 0 < high and abs(floor_change(admin)[0]) < 0.05
    assert "No change in walking shows" in admin.get(page).text
    admin.delete(f"{API}{pk}/")
    assert floor_change(admin)[0] < -0.1


def test_jobs_without_users_tell_no_time_and_are_priced_at_an_assumed_pace(depot, admin):
    pick_for_two_weeks(depot, Way(swaps=SWAPS), tags=False, users=False)
    pk, effect = proved(depot, admin)
    assert effect["verdict"] == "less" and effect["time_change"] is None
    assert effect["hours_per_year"] == pytest.approx(effect["m_per_year"] / 1.1 / 3600, abs=0.1)
    assert "at an assumed pace" in admin.get(f"{PAGES}{pk}/").text


def test_batching_is_found_from_tags(depot, admin):
    true_ratio = pick_for_two_weeks(depot, Way(batch=2), pickers=2)
    _, effect = proved(depot, admin)
    assert effect["verdict"] == "less" and effect["walking_change"] == pytest.approx(true_ratio - 1, abs=0.04)


@pytest.mark.parametrize(("way", "skus"), [(Way(swaps=SWAPS), True), (Way(swaps=SWAPS), False), (Way(batch=3), True)])
def test_site_without_tags_gets_modelled_walking(depot, admin, way, skus):
    true_ratio = pick_for_two_weeks(depot, way, tags=False, skus=skus)
    pk, effect = proved(depot, admin, swaps=[] if skus else SWAPS)
    assert (effect["verdict"], effect["modelled"]) == ("less", True)
    assert effect["walking_change"] == pytest.approx(true_ratio - 1, abs=0.04)
    assert "less modelled walking" in admin.get(f"{PAGES}{pk}/").text


@pytest.mark.parametrize("given", [{}, {"swaps": SWAPS}])
def test_demand_for_nearer_goods_is_no_effect_and_nor_are_swaps_that_were_not_done(depot, admin, given):
    pick_for_two_weeks(depot, Way(demand=DEMAND if given else DEMAND[::-1]), tags=False)
    assert proved(depot, admin, **given)[1]["verdict"] == "no_effect"


def test_goods_that_cannot_be_followed_are_named(depot, admin):
    pick_for_two_weeks(depot, Way(swaps=SWAPS), tags=False, skus=False)
    assert "no swaps are recorded" in proved(depot, admin)[1]["not_held_equal"]


def test_proposal_is_marked_as_done_and_its_forecast_stands_beside_the_effect(depot, admin, monkeypatch):
    monkeypatch.setattr("mlcore.savings.sequencing.MOST_STEPS", 200)
    pick_for_two_weeks(depot, Way(), tags=False)
    address = f"{PAGES}proposed/?proposal=slotting&swaps=2"
    assert "no such proposal" in admin.get(address, follow=True).text
    admin.post("/api/v1/sites/north/savings/")
    run_to_completion(depot.site.runs.get(kind="savings"), ignore)
    admin.post(address, fields_of(admin.get(address), "name") | {"date": CHANGE_DAY})
    change = Change.objects.get()
    assert change.proposal == "slotting" and {"B15", "B16"} <= {code for pair in change.swaps for code in pair}
    effect = effect_of(depot, admin, change.pk)
    assert effect["forecast_change"] == pytest.approx(-change.forecast_percent / 100) and effect["forecast_high"] < 0
    assert effect["verdict"] == "no_effect"  # the goods were never moved

    def mark(key):
        return admin.post("/api/v1/sites/north/done-proposals/", {"proposal": key, "date": "2026-03-20"})

    assert "already has these swaps" in mark("slotting").text and mark("batching").json()["forecast_percent"] > 0


@pytest.mark.parametrize("drop_off", ["PACK-1", "X1"], ids=["named", "marked"])
def test_without_destinations_trips_start_at_the_drop_off(depot, admin, drop_off):
    true_ratio = pick_for_two_weeks(depot, Way(swaps=SWAPS), tags=False, drop_off=drop_off, destination="")
    pk, _ = proved(depot, admin)
    if drop_off == "X1":
        depot.site.drop_offs.create(floor=depot.site.floors.get(), x_m=0.2, y_m=0)
    assert effect_of(depot, admin, pk)["walking_change"] == pytest.approx(true_ratio - 1, abs=0.03)


def test_lines_that_were_confirmed_at_once_are_not_walked_in_a_random_order(depot, admin):
    depot.add("aisles", "x1,y1,x2,y2\n0,0,40,0")
    depot.add("locations", "location,x,y\nDEPOT,0,0\nA,10,0\nB,20,0\nC,30,0")
    depot.add("jobs", "job,location,time\n" + "".join(f"J,{code},2026-03-03 08:00\n" for code in "BAC"))
    proved(depot, admin)
    assert Amounts.objects.get().modelled_m == pytest.approx(60)


def test_it_is_too_early_until_five_days_are_over(depot, admin, monkeypatch):
    pick_for_two_weeks(depot, Way(swaps=SWAPS), tags=False)
    pk, verdicts = record(admin).json()["id"], []
    for days in -1, 4, 5:
        now = depot.site.days(*[CHANGE_DAY + timedelta(days)] * 2).start + timedelta(hours=12)
        monkeypatch.setattr("analytics.proof.windows.timezone", type("Clock", (), {"now": lambda now=now: now}))
        effect = effect_of(depot, admin, pk)
        verdicts.append((effect["verdict"], effect["days_after"], effect["walking_change"] is None))
        assert admin.get(f"{PAGES}{pk}/").status_code == 200
    assert verdicts == [("too_early", 0, True), ("too_early", 4, True), ("less", 5, False)]


def test_other_changes_stay_out_of_the_window(depot, admin):
    pick_for_two_weeks(depot, Way(swaps=SWAPS), tags=False)
    idle, effect = proved(depot, admin, day=FIRST_DAY + timedelta(3))
    assert effect["days_after"] == 11
    real, effect = proved(depot, admin)
    assert (effect["verdict"], effect["days_before"]) == ("less", 4) and "another" in effect["not_held_equal"]
    effect = effect_of(depot, admin, idle)
    assert (effect["verdict"], effect["days_after"]) == ("no_effect", 4)
    assert admin.delete(f"{API}{idle}/").status_code == 204
    assert admin.get(f"{API}{real}/").json()["effect"] is None
    assert effect_of(depot, admin, real)["days_before"] == DAYS


def test_change_is_recorded_edited_and_deleted_on_pages(depot, admin):
    depot.add("locations", 'location,x,y\nA-1,0,0\n"B,2",1,0')
    fields = fields_of(admin.get(f"{PAGES}new/"), "name") | {"name": "<b>Swaps</b>"}
    for swaps, error in ("A-1", "two locations"), ("A-1, Z", "not on the map: Z"), ("A-1, a-1", "with itself"):
        assert error in admin.post(f"{PAGES}new/", fields | {"swaps": swaps}).text
    page = admin.post(f"{PAGES}new/", fields | {"swaps": "a-1\tb,2\r\n"}, follow=True)
    change = Change.objects.get()
    assert change.swaps == [["A-1", "B,2"]] and "&lt;b&gt;Swaps" in page.text and "being worked out" in page.text
    assert "already has these swaps" in record(admin, change.date, swaps=[["B,2", "A-1"]]).text

    first, second = (fields_of(admin.get(f"{PAGES}{change.pk}/edit/"), "name") for _ in range(2))
    admin.post(f"{PAGES}{change.pk}/edit/", first | {"date": "2026-03-09"})
    admin.post(f"{PAGES}{change.pk}/edit/", second | {"name": "Renamed"})
    assert Change.objects.values_list("name", "date", "swaps").get() == ("Renamed", CHANGE_DAY, change.swaps)
    depot.analyse()
    assert "Cannot be told" in admin.get(f"{PAGES}{change.pk}/").text
    assert "No change is recorded" in admin.post(f"{PAGES}{change.pk}/delete/", follow=True).text


def test_members_keep_to_their_role_and_their_teams(depot, admin):
    pick_for_two_weeks(depot, Way(swaps=SWAPS), tags=False)
    depot.add("workers", "worker,team\nP0,Red\nP1,Red\nP2,Blue")
    blue = member(depot, "bea", "manager", teams=[depot.site.teams.get(name="Blue")])
    whole_site, _ = proved(depot, admin)
    reds = record(admin, timezone.now().date(), team="Red").json()["id"]
    assert [row["team"] for row in admin.get(f"{API}{whole_site}/effects/").json()["results"]] == [None, "Blue", "Red"]
    assert [row["team"] for row in blue.get(f"{API}{whole_site}/effects/").json()["results"]] == ["Blue"]
    assert blue.get(f"{API}{whole_site}/days/?team=Red").status_code == 400
    assert {day.shifts for day in blue.get(f"{PAGES}{whole_site}/?team=Red").context["days"]} == {1}
    assert blue.get(f"{API}{reds}/").status_code == blue.get(f"{PAGES}{reds}/").status_code == 404
    taking_over = blue.patch(f"{API}{whole_site}/", {"team": "Blue"}, "application/json")
    assert taking_over.status_code == blue.delete(f"{API}{whole_site}/").status_code == 403
    assert [record(blue, name="Own", team=team).status_code for team in (None, "Red", "Blue")] == [400, 400, 201]
    assert record(member(depot, "olga", "observer"), name="Other").status_code == 403
    assert member(depot, "paul", "worker", worker=depot.site.workers.get(code="P0")).get(API).status_code == 403


def test_change_that_cannot_be_fitted_stops_no_other(depot, admin, monkeypatch):
    def fail_once(*arguments):
        monkeypatch.setattr("analytics.proof.estimating._results", lambda *arguments: [])
        raise np.linalg.LinAlgError

    monkeypatch.setattr("analytics.proof.estimating._results", fail_once)
    record(admin, FIRST_DAY)
    record(admin)
    assert depot.analyse().errors == [f"The effect of the change of {CHANGE_DAY} could not be worked out."]
    assert Change.objects.exclude(inputs="").get().date == FIRST_DAY


def test_erasure_strikes_a_worker_from_a_changes_text(depot, admin):
    depot.add("workers", "worker,name\nW1,Annika Berg")
    record(admin, name="Cart for Annika Berg", notes="Annika Berg asked.")
    erase(depot.site.workers.get())
    assert Change.objects.values_list("name", "notes").get() == ("Cart for (erased)", "(erased) asked.")
