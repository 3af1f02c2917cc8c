"""Trips and plans for the open jobs."""

from datetime import UTC, datetime, timedelta

from tests.analytics.small_hall import (
    API,
    BINS,
    HEADER,
    PAGES,
    finish,
    hall,  # noqa: F401
    post,
    rows,
)
from warehouse.members.roles import add_member


def test_trips_keep_to_the_cart_due_times_and_teams(hall, admin, client):  # noqa: F811
    hall.add("workers", "worker,team\nW1,Red\nW2,Blue")
    soon = datetime.now(UTC) + timedelta(seconds=120)
    hall.add(
        "jobs",
        f"job,worker,location,due\nRUSH,,A05,{soon:%FT%TZ}\nFAR1,,C60,\nFAR2,,C55,\nTHEIRS,W2,C50,\nLOST,,Z9,\n"
        + "".join(f"BIG,,{code},\n" for code in list(BINS)[:4]),
    )
    assert admin.post(f"{PAGES}/trips/", {"cart_lines": 3, "pickers": 1}).status_code == 302
    finish(hall)
    lines = {each["job"]: each for each in rows(admin, "trips/")}
    assert lines["FAR1"]["trip"] == lines["FAR2"]["trip"] > lines["RUSH"]["trip"] != lines["THEIRS"]["trip"]
    assert lines["FAR1"]["trip_m"] == 160 and not lines["RUSH"]["late"]
    assert "not on the map" in lines["LOST"]["why_not"] and "more lines" in lines["BIG"]["why_not"]
    assert "Pick 4 open jobs in 3 trips" in admin.get(f"{PAGES}/trips/").text
    hall.add("jobs", HEADER + "FAR1,U1,C60,,2026-03-16 08:00")
    assert admin.get(f"{API}/trips/status/").json()["out_of_date"] == ["open jobs"]
    add_member(hall.site, "red", "manager", teams=[hall.site.teams.get(name="Red")])
    client.force_login(hall.site.memberships.get(user__username="red").user)
    assert {each["job"]: bool(each["trip"]) for each in rows(client, "trips/")} == {
        "RUSH": True,
        **dict.fromkeys(["FAR2", "LOST", "BIG"], False),
    }
    assert post(client, "bin-rules", {"locations": ["A05"], "locked": True}).status_code == 403


def test_manager_is_told_that_another_teams_plan_has_the_open_jobs(hall, admin, client):  # noqa: F811
    hall.roster("W1,2026-03-16 06:00,2026-03-16 14:00,T1,Ann,Red", "W2,2026-03-16 06:00,2026-03-16 14:00,T2,Bob,Blue")
    hall.add("jobs", "job,location\nOPEN,A05")
    plan = hall.site.plans.create(date="2026-03-16", approved_at=datetime.now(UTC))
    seat = plan.seats.create(worker=hall.site.workers.get(code="W2"), hours=8)
    plan.jobs.create(code="OPEN", lines=1, distance_m=10, seconds=10, seat=seat)
    add_member(hall.site, "red", "manager", teams=[hall.site.teams.get(name="Red")])
    address = "/sites/north/plans/?date=2026-03-16"
    assert "that plan below" in admin.get(address).text
    client.force_login(hall.site.memberships.get(user__username="red").user)
    assert "it is another team's" in client.get(address).text
