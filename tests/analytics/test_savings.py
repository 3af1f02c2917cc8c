"""Savings on a small hall with a WMS and no tags."""

import html
import random
import re
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from analytics.savings import history
from analytics.savings.models import Assumptions, Study
from analytics.savings.renewing import renew_at_night
from analytics.savings.sketching import with_one_way
from mlcore.simulation.hall import BENCHES_M
from tests.analytics.small_hall import (
    AISLES,
    API,
    BINS,
    HEADER,
    LOCATIONS,
    PAGES,
    finish,
    hall,  # noqa: F401
    past_jobs,
    post,
    ranking,
    rows,
    status,
)
from tests.analytics.test_jobs import hall_with_crew, simulated  # noqa: F401
from tests.browsing import fields_of
from tests.depot import as_csv
from warehouse.members.roles import add_member
from warehouse.sites.models import Site


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    monkeypatch.setattr("mlcore.savings.sequencing.MOST_STEPS", 200)


@pytest.fixture
def studied(hall, admin):  # noqa: F811
    assert post(admin, "savings").status_code == 202
    finish(hall)
    return hall


def test_year_of_a_busy_site_counts_the_jobs_that_were_not_read(studied, admin, monkeypatch):
    whole_m = status(admin)["m_per_year"]
    monkeypatch.setattr("analytics.savings.studying.MAX_LINES", 125)
    Study.objects.all().delete()
    post(admin, "savings")
    finish(studied)
    assert status(admin)["study"]["trips"] == 42 and status(admin)["m_per_year"] == pytest.approx(whole_m, rel=0.07)


def test_options_are_ranked_priced_and_replayed_together(studied, admin):
    admin.patch(f"{API}/", {"labour_cost_per_hour": 30, "currency": "GBP"}, "application/json")
    found, today = ranking(studied, admin), status(admin)
    shares = [row["share"] for row in found.values()]
    assert shares == sorted(shares, reverse=True) and today["out_of_date"] == []
    slotting, together = found["slotting"], next(iter(found.values()))
    assert "," in together["key"] and together["share"] < sum(found[key]["share"] for key in together["key"].split(","))
    assert slotting["modelled"] and 0 < slotting["share_low"] < slotting["share"] < slotting["share_high"]
    assert slotting["m_per_year"] == pytest.approx(slotting["share"] * today["m_per_year"], rel=1e-3)
    hours = slotting["m_per_year"] / 1.1 / 3600
    assert (slotting["money_per_year"], slotting["currency"]) == (pytest.approx(30 * hours, rel=1e-2), "GBP")
    assert slotting["payback_days"] == pytest.approx(365 * slotting["swap_count"] / 4 / hours, rel=2e-2)
    first = rows(admin, "swaps/?swaps=1")
    assert [(each["location"], each["sku"], each["lines"]) for each in first] == [("C60", "S-C60", 140)]
    numbers = rows(admin, "pick-sequence/")
    assert [each["sort_number"] for each in numbers] == list(range(1, len(BINS) + 2))
    assert [day["trips"] for day in rows(admin, "batching-days/")] == [10] * 14
    for page in "", "slotting/?swaps=1", "batching/", "sequence/", "scenarios/", "bins/", "assumptions/", "trips/":
        assert admin.get(f"{PAGES}/{page}").status_code == 200
    assert "GBP a year" in admin.get(f"{PAGES}/").text


def test_a_year_is_counted_from_whole_weeks_or_from_working_days():
    weekdays_s = 86_400 * np.array([0, 1, 2, 3, 4, 7, 8, 9, 10, 11.0])
    assert history.yearly_weights(weekdays_s).sum() == pytest.approx(5 * 365 / 7)
    assert history.yearly_weights(np.array([30_000.0, 50_000, 120_000, 140_000])).sum() == 2 * 250


def test_swaps_keep_to_classes_and_locks(studied, admin):
    assert post(admin, "bin-rules", {"locations": ["c*"], "bin_class": "Cold"}).json() == {"changed": 12}
    form = {"locations": "C05, C10", "bin_class": "", "locked": "true"}
    assert admin.post(f"{PAGES}/bins/", form).status_code == 302
    assert status(admin)["out_of_date"] == ["bins' classes and locks"]
    finish(studied)
    pairs = [(each["location"], each["with_location"]) for each in rows(admin, "swaps/")]
    assert pairs[0] == ("C60", "C15") and all((one[0] == "C") == (other[0] == "C") for one, other in pairs)
    assert post(admin, "bin-rules", {"locations": ["Z*"], "locked": True}).status_code == 400


def test_scenarios_are_replayed_and_leave_the_layout_alone(studied, admin):
    revision = Site.objects.get().layout_revision
    cross = post(admin, "scenarios", {"name": "Back", "corners": [[0, 60], [20, 60]], "effort_hours": 10}).json()
    trap = post(admin, "scenarios", {"name": "Up", "kind": "one_way", "corners": [[10, 0], [10, 60]]}).json()
    form = {"kind": "drop_off", "name": "<b>Nearer</b>", "corners": "[[20, 0.3]]"}
    assert admin.post(f"{PAGES}/scenarios/", form).status_code == 302
    assert post(admin, "savings", {"options": [trap["key"], cross["key"]]}).status_code == 202
    found = ranking(studied, admin)
    assert found[cross["key"]]["share"] > 0.1 and found[cross["key"]]["payback_days"] > 0
    assert found[trap["key"]]["problem"].startswith("No way would lead to 12 of the bins")
    assert 0 < found[f"{cross['key']},{trap['key']}"]["share"] <= found[cross["key"]]["share"]
    assert (Site.objects.get().layout_revision, studied.site.aisles.count()) == (revision, 4)
    for page in "", "scenarios/", f"scenarios/{trap['id']}/":
        assert "<b>" not in admin.get(f"{PAGES}/{page}").text
    assert b"Back,new_aisle" in admin.get(f"{API}/scenarios/?format=csv").getvalue()
    assert admin.delete(f"{API}/scenarios/{trap['id']}/").status_code == 204
    assert not any(trap["key"] in key for key in ranking(studied, admin))
    for kind, corners in ("one_way", [[5, 5], [5, 50]]), ("new_aisle", [[5, 5], [5, 50]]), ("drop_off", [[500, 0]]):
        assert post(admin, "scenarios", {"name": "Nowhere", "kind": kind, "corners": corners}).status_code == 400


def test_only_the_drawn_part_of_an_aisle_becomes_one_way():
    lines = [(0, 0, 0, 60, False), (0, 0, 20, 0, False)]
    assert with_one_way(lines, [[0.3, 40], [0.2, 10]]) == [
        (0, 0, 0, 10, False),
        (0, 40, 0, 10, True),
        (0, 40, 0, 60, False),
        lines[1],
    ]


def test_what_is_missing_is_said_and_a_second_floor_counts_once_it_has_a_drop_off(depot, admin):
    def problem():
        post(admin, "savings")
        finish(depot)
        assert admin.get(f"{PAGES}/").status_code == admin.get(f"{PAGES}/slotting/").status_code == 200
        return status(admin)["study"]["problem"]

    assert post(admin, "trips").status_code == 202
    assert "no done jobs" in problem() and rows(admin, "trips/") == []
    depot.add("jobs", HEADER + past_jobs(10))
    assert "no location map" in problem()
    depot.add("locations", LOCATIONS, floor="1")
    assert "no aisles" in problem()
    depot.add("aisles", AISLES, floor="1")
    assert "no drop-off" in problem()
    assert admin.post(f"{PAGES}/assumptions/", {"corners": "[[0, 0]]"}).status_code == 302
    assert "has 10 recent trips" in problem()
    depot.add("jobs", HEADER + past_jobs() + past_jobs(prefix="M"))
    depot.add("locations", LOCATIONS.replace("\n", "\nM").removesuffix("M"), floor="2")
    depot.add("aisles", AISLES, floor="2")
    assert problem() == "" and "Floor 2 has no drop-off" in status(admin)["study"]["notes"][0]
    one_floor_m = status(admin)["m_per_year"]
    assert post(admin, "drop-offs", {"floor": "2", "x_m": 0, "y_m": 0}).status_code == 201
    finish(depot)
    assert status(admin)["m_per_year"] > 1.5 * one_floor_m
    assert {each["location"] for each in rows(admin, "swaps/?swaps=2")} == {"C60", "MC60"}


def test_savings_go_out_of_date_and_are_renewed_at_night(hall, admin):  # noqa: F811
    renew_at_night(hall.site)
    finish(hall)
    made_at = Study.objects.get().made_at
    hall.add("jobs", HEADER + past_jobs() + "OPEN,,A05,,")
    renew_at_night(hall.site)
    assert status(admin)["out_of_date"] == [] and hall.site.runs.filter(kind="savings").count() == 1
    hall.add("jobs", HEADER + past_jobs(141))
    assert status(admin)["out_of_date"] == ["jobs"] and "Out of date" in admin.get(f"{PAGES}/").text
    renew_at_night(hall.site)
    finish(hall)
    assert status(admin)["out_of_date"] == [] and Study.objects.get().made_at > made_at


def test_work_that_keeps_coming_in_outdates_savings_only_after_a_missed_night(hall, admin, monkeypatch):  # noqa: F811
    def work(job, ago):
        at = datetime.now(UTC) - ago
        hall.add("jobs", f"{HEADER}{job},U1,A05,,{at:%F %T}+00:00")
        hall.traces(hall.walk("T1", f"{at.astimezone(hall.site.zone):%F %H:%M}"))
        hall.analyse()

    post(admin, "savings")
    finish(hall)
    work("LIVE", timedelta(minutes=20))
    page = admin.get(f"{PAGES}/").text
    assert status(admin)["out_of_date"] == [] and "Out of date" not in page and "Renew now" in page
    with monkeypatch.context() as later:
        later.setattr("analytics.savings.renewing.FRESH_FOR", timedelta(0))
        assert status(admin)["out_of_date"] == ["the latest work"]
    work("LATE", timedelta(days=2))
    assert "jobs" in status(admin)["out_of_date"]


def on_carts(days, jobs_a_trip, first_day):
    """Twelve jobs a day of three lines each, of which that many are picked together."""
    rng, rows = random.Random(first_day), []
    for number in range(12 * days):
        trip_at = timedelta(days=first_day + number // 12, minutes=15 * (number % 12 // jobs_a_trip))
        for step, code in enumerate(sorted(rng.sample(sorted(BINS), 3))):
            at = datetime(2026, 3, 2, 8, tzinfo=UTC) + trip_at + timedelta(minutes=step)
            rows.append(f"C{first_day}-{number},U1,{code},S-{code},{at}\n")
    return "".join(rows)


@pytest.mark.parametrize("is_recorded", [True, False])
def test_what_carts_have_saved_is_not_promised_again(depot, admin, is_recorded):
    depot.add("aisles", AISLES)
    depot.add("locations", LOCATIONS + "PACK,0,0")
    depot.add("jobs", HEADER + on_carts(21, 1, 0))
    Assumptions.objects.create(site=depot.site, cart_lines=6)
    post(admin, "savings")
    before, before_m = ranking(depot, admin)["batching"]["share"], status(admin)["m_per_year"]
    depot.add("jobs", HEADER + on_carts(7, 2, 21))
    if is_recorded:
        post(admin, "changes", {"name": "Carts", "date": "2026-03-23"})
    post(admin, "savings")
    assert before > 0.3 and ranking(depot, admin)["batching"]["share"] < before / 2
    study = status(admin)["study"]
    assert study["tested_from"] == rows(admin, "batching-days/")[0]["date"] == "2026-03-24"
    assert ("is recorded for 23 Mar" if is_recorded else "differently since 23 Mar") in study["notes"][0]
    walked_m = sum(day["distance_m"] for day in rows(admin, "batching-days/"))
    assert status(admin)["m_per_year"] == pytest.approx(walked_m / 6 * 365, rel=0.02) and walked_m / 6 * 365 < before_m


def test_recording_any_change_renews_the_savings_on_the_trips_after_it(studied, admin):
    post(admin, "changes", {"name": "To come", "date": str(datetime.now(UTC).date() + timedelta(days=3))})
    assert status(admin)["out_of_date"] == []
    post(admin, "changes", {"name": "New pick lists", "date": "2026-03-12"})
    assert "recorded changes. This is renewed shortly" in admin.get(f"{PAGES}/").text
    studied.analyse()
    finish(studied)
    assert (status(admin)["study"]["tested_from"], status(admin)["study"]["tested_trips"]) == ("2026-03-13", 30)
    assert "of the work before it" not in admin.get(f"{PAGES}/").text


def test_what_is_marked_as_done_has_no_forecast_until_trips_show_what_is_left(studied, admin):
    cross = post(admin, "scenarios", {"name": "Back", "corners": [[0, 60], [20, 60]]}).json()["key"]
    finish(studied)
    for key in "batching", cross:
        assert post(admin, "done-proposals", {"proposal": key, "date": "2026-03-15"}).status_code == 201
    studied.analyse()
    found = ranking(studied, admin)
    assert all((row["share"] is None) == ("batching" in key or key == cross) for key, row in found.items())
    assert "done on 15 Mar" in found["batching"]["problem"] and "of the work before it" in admin.get(f"{PAGES}/").text
    studied.add("jobs", HEADER + on_carts(6, 2, 14))
    renew_at_night(studied.site)
    found = ranking(studied, admin)
    assert found["batching"]["share"] is not None and "real layout" in found[cross]["problem"]


def test_overview_names_no_saving_from_before_the_latest_change(studied, admin):
    for day, is_named in ("2026-03-03", True), ("2026-03-15", False):
        post(admin, "changes", {"name": "Carts", "date": day})
        assert ("Forecast to save" in admin.get("/sites/north/?from=2026-03-09&to=2026-03-15").text) == is_named


def mark_link(client):
    return html.unescape(re.search(r'href="([^"]+)">Mark as done', client.get(f"{PAGES}/slotting/").text)[1])


@pytest.mark.parametrize("day", ["2026-03-15", "2026-03-20"], ids=["after that day's picks", "later"])
def test_swaps_that_are_done_are_not_proposed_again(studied, admin, day):
    Study.objects.update(made_at=datetime(2026, 3, 15, tzinfo=UTC))
    before_m, link = status(admin)["m_per_year"], mark_link(admin)
    page = admin.post(link, fields_of(admin.get(link), "name") | {"date": day}, follow=True)
    assert "It is forecast to save" in page.text and all(each["done"] for each in rows(admin, "swaps/"))
    studied.analyse()
    finish(studied)
    assert "C60" not in [each["location"] for each in rows(admin, "swaps/")]
    assert status(admin)["m_per_year"] < 0.8 * before_m
    assert "were renewed after" in admin.get(link, follow=True).text

    admin.post(f"/sites/north/changes/{studied.site.changes.get().pk}/delete/")
    studied.analyse()
    finish(studied)
    assert [(each["location"], each["done"]) for each in rows(admin, "swaps/?swaps=1")] == [("C60", False)]


def test_a_skipped_swap_is_not_in_the_forecast(studied, admin):
    (first, second, *_), link = rows(admin, "swaps/"), mark_link(admin)
    admin.post(link, fields_of(admin.get(link), "name") | {"swaps": "{with_location}, {location}".format(**second)})
    gain = second["share"] - first["share"]
    assert studied.site.changes.get().forecast_percent == pytest.approx(100 * gain, abs=0.01)


def test_a_combinations_forecast_follows_the_swaps_that_were_done(studied, admin):
    post(admin, "savings", {"options": ["slotting", "sequence"]})
    found, swaps = ranking(studied, admin), rows(admin, "swaps/")
    both, sequence = (100 * found[key]["share"] for key in ("slotting,sequence", "sequence"))
    change = post(admin, "done-proposals", {"proposal": "slotting,sequence", "date": "2026-03-20", "swaps": 1}).json()
    first = sequence + (both - sequence) * swaps[0]["share"] / swaps[-1]["share"]
    assert len(change["swaps"]) == 1 < len(swaps) and change["forecast_percent"] == pytest.approx(first, abs=0.02)

    def edited(pairs):
        answer = admin.patch(f"{API}/changes/{change['id']}/", {"swaps": pairs}, "application/json")
        return answer.json()["forecast_percent"]

    assert edited([]) == pytest.approx(sequence, abs=0.01)
    assert edited([[each["with_location"], each["location"]] for each in swaps]) == pytest.approx(both, abs=0.01)
    assert edited([["PACK", "A05"]]) == pytest.approx(sequence + (both - sequence) / len(swaps), abs=0.02)


def test_measured_pace_sets_the_hours_for_those_who_may_see_it(studied, admin, client):
    modelled = ranking(studied, admin)["slotting"]["hours_per_year"]
    Study.objects.update(measured={"trips": 30, "workers": 2, "ratio": 1.5, "speed_mps": 0.55, "line_s": 9})
    measured = ranking(studied, admin)["slotting"]
    assert not measured["modelled"] and measured["hours_per_year"] == pytest.approx(3 * modelled, rel=0.01)
    add_member(studied.site, "olga", "observer")
    client.force_login(studied.site.memberships.get(user__username="olga").user)
    assert ranking(studied, client)["slotting"]["hours_per_year"] == modelled
    assert "Thu 12 Mar" not in client.get(f"{PAGES}/batching/").text


def test_assumptions_that_only_price_need_no_run(studied, admin):
    form = fields_of(admin.get(f"{PAGES}/assumptions/"), "minutes_per_swap")
    assert admin.post(f"{PAGES}/assumptions/", form | {"batching_hours": 7, "assume": ""}).status_code == 302
    assert status(admin)["state"] == "done" and ranking(studied, admin)["batching"]["effort_hours"] == 7
    admin.patch(f"{API}/savings/assumptions/", {"swaps": 1}, "application/json")
    assert ranking(studied, admin)["slotting"]["swap_count"] == 1 and Assumptions.objects.get().batching_hours == 7


def test_tags_tell_the_drop_off_and_the_pace(hall_with_crew, admin):  # noqa: F811
    picks = pl.DataFrame(simulated().job_lines).filter(~pl.col("location").is_in(list(BENCHES_M))).drop("start")
    hall_with_crew.add("jobs", as_csv(picks))
    hall_with_crew.analyse()
    post(admin, "savings")
    assert not ranking(hall_with_crew, admin)["slotting"]["modelled"]
    study = Study.objects.get()
    [drop_off] = study.drop_offs
    assert "tags" in drop_off["source"] and min(abs(complex(*drop_off["at_m"]) - at) for at in BENCHES_M.values()) < 3
    # The simulated pickers walk at 1.05 to 1.35 m/s, and keep to the aisles.
    assert 0.95 < study.measured["speed_mps"] < 1.35 and 0.9 < study.measured["ratio"] < 1.15
