"""A plan's answer, its limits, its trips and its rotations."""

from datetime import timedelta

import pytest

from analytics.allocation.models import Plan, Seat
from analytics.staffing.need import need_for
from tests.browsing import fields_of
from tests.depot import ignore
from tests.picking import CHANGE_DAY
from warehouse.runs.execution import run_to_completion

API, PLANS = "/api/v1/sites/north/", "/sites/north/plans/"
DAY = CHANGE_DAY + timedelta(days=3)  # a Thursday


@pytest.fixture
def open_jobs(depot):
    """Twelve jobs of 200 m and about 200 s each."""
    depot.add("aisles", "x1,y1,x2,y2\n0,0,100,0")
    depot.add("locations", "location,x,y\nDROP,0,0\nFAR,100,1")
    depot.add("jobs", "job,location,destination,time\n" + "\n".join(f"J{number},FAR,DROP," for number in range(12)))


def propose(admin, hours=None, **given):
    given |= {"date": DAY} | ({"hours": hours} if hours else {})
    return admin.post(f"{API}plans/", given, "application/json").json()


def work(depot, **minutes):
    """Each worker walks 60 m a minute on the three days before, and is on the roster of the day itself."""
    days = [DAY - timedelta(days=back) for back in (3, 2, 1)]
    depot.roster(*(f"{code},{day} 08:00,{day} 08:{own:02},T{code},," for code, own in minutes.items() for day in days))
    depot.roster(*(f"{code},{DAY} 08:00,{DAY} 16:00,,," for code in minutes))
    depot.traces(*(depot.walk(f"T{code}", f"{day} 08:00", own) for code, own in minutes.items() for day in days))
    depot.analyse()


@pytest.mark.parametrize(
    ("hours", "km", "answer"), [(20.2, 30, (3, 0.9, False)), (20.2, 50, (4, 0.67, True)), (44, 30, (6, 0.98, False))]
)
def test_need_is_the_fewest_whose_hours_and_limits_hold_the_work(hours, km, answer):
    need = need_for(hours * 3600, km * 1000, [Seat(hours=7.5, max_m=15_000)] * 5)
    assert (need.pickers, round(need.load, 2), need.set_by_distance) == answer


def test_plan_opens_with_the_answer_and_can_take_only_those_needed(depot, admin, open_jobs):
    depot.add("workers", "worker\nA\nB\nC\nD")
    plan = propose(admin, dict.fromkeys("ABCD", 0.4))
    assert (plan["need"]["pickers"], plan["need"]["crew"]) == (2, 4)
    assert "0.7 hours of work: 2 pickers, 8" in admin.get(f"{PLANS}{plan['id']}/").text
    assert [row["jobs"] for row in propose(admin, dict.fromkeys("ABCD", 0.4), only_needed=True)["loads"]] == [6, 6]


def test_sites_limits_hold_unless_another_cap_is_given(depot, admin, open_jobs):
    work(depot, A=4, B=1)
    depot.site.max_shift_km, depot.site.max_week_km = 0.7, 1.0
    depot.site.save()
    plan = propose(admin)
    assert plan["max_m"] == 700 and plan["need"]["set_by_distance"]
    assert [row["max_m"] for row in plan["loads"]] == pytest.approx([1000 - 720, 700], abs=20)
    assert [row["jobs"] for row in plan["loads"]] == [1, 3]
    assert [sum(row["jobs"] for row in propose(admin, max_m=most)["loads"]) for most in (None, 1000)] == [12, 10]
    admin.post(f"{PLANS}?date={DAY}", fields_of(admin.get(f"{PLANS}?date={DAY}"), "relief"))
    assert Plan.objects.first().jobs.exclude(seat=None).count() == 4


def test_heavy_days_bring_a_rotation_with_someone_lighter(depot, admin, open_jobs):
    work(depot, A=6, B=3, C=1, D=2)
    depot.site.max_shift_km = 0.3
    depot.site.save()
    plan = propose(admin, {"A": 8, "B": 8}, max_m=None)
    assert [(row["worker"], row["heavy_days"], row["partner"]) for row in plan["rotations"]] == [("A", 3, "C")]
    assert "Job rotation" in admin.get(f"{PLANS}{plan['id']}/").text
    assert [row["partner"] for row in propose(admin, dict.fromkeys("ABC", 8), max_m=None)["rotations"]] == ["D"]
    assert [row["partner"] for row in propose(admin, max_m=None)["rotations"]] == ["C"]
    assert [row["worker"] for row in propose(admin, {"A": 8, "B": 8}, max_m=None, only_needed=True)["loads"]] == ["B"]


def test_trips_stay_together_and_shorten_the_plan(depot, admin, open_jobs):
    depot.add("workers", "worker\nA\nB")
    crew = {"A": 8, "B": 8}
    assert "Plan trips" in propose(admin, crew, uses_trips=True)["errors"][0]["detail"]
    admin.post(f"{API}trips/", {"cart_lines": 3}, "application/json")
    run_to_completion(depot.site.runs.get(kind="trips"), ignore)
    plan = propose(admin, crew, uses_trips=True)
    assert [row["distance_m"] for row in plan["loads"]] == pytest.approx([400, 400], abs=1)

    def jobs():
        return admin.get(f"{API}plans/{plan['id']}/jobs/").json()["results"]

    def move(**moves):
        return admin.post(f"{API}plans/{plan['id']}/adjust/", {"moves": moves}, "application/json")

    assert len({(row["trip"], row["worker"]) for row in jobs()}) == 4
    first, second, third = [row for row in jobs() if row["trip"] == 1]
    other = "A" if first["worker"] == "B" else "B"
    assert move(**{first["job"]: other, second["job"]: None}).status_code == 400
    move(**{third["job"]: other})
    assert {row["worker"] for row in jobs() if row["trip"] == 1} == {other}
