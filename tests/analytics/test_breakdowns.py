"""Figures by hour of the day and by client."""

from datetime import timedelta

import pytest
from django.utils import timezone

from analytics.allocation.models import ShiftBreakdown
from analytics.reporting.breakdown import Breakdown, HourRow
from analytics.undoing.uploads import undo
from tests.clients import HEADER, JOBS, pick_for_clients
from tests.depot import Depot
from warehouse.members.roles import add_member
from warehouse.workforce.changes import save_site

API = "/api/v1/sites/north"
BRANDT = 'Brandt, "Söhne"'


def by(client, group_by, **filters):
    rows = client.get(f"{API}/allocation/", {"group_by": group_by, **filters}).json()["results"]
    return {row["name"]: row for row in rows}


def total(rows, name):
    return pytest.approx(sum(row[name] for row in rows.values()), abs=0.011)


def expire(depot, *periods):
    for name in periods:
        setattr(depot.site, name, 2)
    save_site(depot.site)
    depot.analyse()


@pytest.mark.parametrize("group_by", ["hour", "client"])
def test_rows_add_up_to_the_shifts(depot, admin, group_by):
    depot.site.labour_cost_per_hour = 30
    save_site(depot.site)
    pick_for_clients(depot)
    rows, (whole,) = by(admin, group_by), depot.report("day")
    assert round(sum(row["distance_m"] for row in rows.values()), 3) == whole["distance_m"]
    assert [total(rows, name) for name in ("hours", "cost", "lines")] == [8 / 60, 4, 4]
    assert admin.get("/sites/north/jobs/", {"by": group_by}).context["total"].cost == 4


@pytest.mark.parametrize("group_by", ["hour", "client"])
def test_workload_report_has_the_same_rows_but_not_for_a_worker(depot, admin, group_by):
    pick_for_clients(depot)
    rows, address = list(by(admin, group_by).values()), f"{API}/workload/?group_by={group_by}"
    assert admin.get(address).json()["results"] == rows
    assert admin.get(f"{address}&format=csv").getvalue().count(b"\n") == len(rows) + 1
    add_member(depot.site, "mo", "worker", worker=depot.site.workers.get(code="A"))
    admin.force_login(depot.site.memberships.get(user__username="mo").user)
    assert admin.get(address).status_code == 403


def test_hour_has_its_own_walking_lines_and_weights(depot, admin):
    pick_for_clients(depot)
    hours = by(admin, "hour")
    assert {name: (row["lines"], row["weight_kg"]) for name, row in hours.items()} == {"07": (3, 16.5), "08": (1, None)}
    assert [row["distance_m"] for row in hours.values()] == pytest.approx([240, 240], rel=0.03)
    assert hours["07"]["m_per_hour"] == pytest.approx(3600, rel=0.03) and hours["07"]["lines_per_hour"] == 45


@pytest.mark.parametrize(
    ("zone", "start", "hours"),
    [("Asia/Kathmandu", "2026-03-02 23:59", ["00", "23"]), ("Europe/Berlin", "2026-03-29 01:59", ["01", "03"])],
)
def test_hours_are_local_and_need_no_jobs(db, zone, start, hours):
    depot = Depot("east", zone)
    depot.traces(depot.walk("T1", start))
    depot.analyse()
    walked = {row.name: row.distance_m for row in Breakdown(HourRow, depot.site, depot.site.shifts.all())}
    assert walked == dict.fromkeys(hours, pytest.approx(60, rel=0.05))


def test_job_is_shared_by_its_clients_lines_and_full_costs_take_in_the_time_between(depot, admin):
    depot.site.labour_cost_per_hour = 30
    save_site(depot.site)
    pick_for_clients(depot)
    rows = by(admin, "client")
    jobs = {row["job"]: row["distance_m"] for row in admin.get(f"{API}/job-shares/").json()["results"]}
    assert list(rows) == ["ACME", BRANDT, "No client given", "Between jobs"]
    assert rows[BRANDT]["distance_m"] == pytest.approx(jobs["J1"] / 2, abs=0.002)
    assert rows["ACME"]["distance_m"] == pytest.approx(jobs["J1"] / 2 + jobs["J2"], abs=0.002)
    assert (rows["ACME"]["weight_kg"], rows["ACME"]["weighed_share"]) == (2.5, 0.5)
    assert rows["Between jobs"]["full_cost"] == 0 < rows["Between jobs"]["cost"] and total(rows, "full_cost") == 4


def test_clients_follow_details_that_come_later_and_their_undoing(depot, admin):
    pick_for_clients(depot, JOBS.replace(HEADER, "job,worker,location,start,time,note,remark"))
    without = by(admin, "client")
    assert list(without) == ["No client given", "Between jobs"]
    detailed = depot.add("jobs", JOBS)
    depot.analyse()
    assert by(admin, "client")[BRANDT]["weight_kg"] == 10
    undo(detailed)
    depot.analyse()
    assert by(admin, "client") == without


def test_older_shift_is_broken_down_without_its_positions_and_outlives_its_timeline(depot, admin):
    pick_for_clients(depot)
    before = by(admin, "client"), by(admin, "hour"), depot.figures()
    expire(depot, "keep_fixes_days")
    ShiftBreakdown.objects.all().delete()  # as the last release stored it
    assert b'id="waiting"' in admin.get("/sites/north/jobs/?by=hour").content
    expire(depot, "keep_timelines_days")
    assert (by(admin, "client"), by(admin, "hour"), depot.figures()) == before
    expire(depot, "keep_totals_days")
    assert not ShiftBreakdown.objects.exists()


def test_shift_whose_timeline_expired_first_counts_in_a_row_of_its_own(depot, admin):
    pick_for_clients(depot)
    expire(depot, "keep_fixes_days", "keep_timelines_days")
    ShiftBreakdown.objects.filter(shift__worker__code="A").delete()
    rows, (whole,) = by(admin, "client"), depot.report("day")
    assert rows["Not broken down"]["lines"] == 3 and rows["Not broken down"]["weight_kg"] is None
    assert total(rows, "distance_m") == whole["distance_m"]
    assert b"The timelines of 1 shift expired" in admin.get("/sites/north/jobs/?by=client").content


def test_running_shift_has_only_its_hours_so_far(depot, admin):
    start = timezone.now() - timedelta(minutes=3)
    depot.roster(f"A,{start.isoformat()},{(start + timedelta(hours=8)).isoformat()},T1")
    depot.traces(depot.walk("T1", start.isoformat()))
    depot.analyse()
    assert 0 < sum(row["hours"] for row in by(admin, "hour").values()) < 0.1


def test_manager_of_one_team_sees_only_its_clients(depot, client):
    pick_for_clients(depot)
    add_member(depot.site, "mo", "manager", teams=[depot.site.teams.get(name="Team B")])
    client.force_login(depot.site.memberships.get().user)
    assert list(by(client, "client")) == ["No client given", "Between jobs"]


@pytest.mark.parametrize("drop_off", ["PACK-1", "Z9"], ids=["by its name", "as jobs end there"])
@pytest.mark.parametrize(("weight", "share"), [("2", 1), ("", 0.9333)], ids=["all weighed", "a pick is not"])
def test_line_at_a_drop_off_is_no_unweighed_pick(depot, admin, drop_off, weight, share):
    pick_for_clients(
        depot,
        "job,worker,location,time,weight\n"
        + "".join(
            f"J{job},A,{code},2026-03-02 07:59:{10 * job + step:02},{kg}\n"
            for job in range(5)
            for step, (code, kg) in enumerate([(f"A{job}", 1), (f"B{job}", 2 if job else weight), (drop_off, "")])
        ),
    )
    (week,), hour = admin.get(f"{API}/load/?from=2026-03-02&to=2026-03-02").json()["results"], by(admin, "hour")["07"]
    assert week["weighed_share"] == hour["weighed_share"] == share
    assert week["weight_kg"] == hour["weight_kg"] == (15 if weight else 13)
