"""The BI feed, and who is overloaded."""

import base64
from datetime import timedelta

import polars as pl
import pytest
from django.db import connection
from django.test import Client
from django.utils import timezone

from analytics.undoing.uploads import undo
from warehouse.accounts.models import Token, User
from warehouse.workforce.changes import save_site

FEED = "/api/v1/sites/north/shift-feed/"


def read(client, **filters):
    return pl.read_csv(b"".join(client.get(FEED, filters).streaming_content), infer_schema_length=None)


def test_copy_that_follows_updated_since_equals_a_fresh_one(depot, admin):
    depot.traces(depot.walk("T1", "2026-03-02 08:00"), depot.walk("T2", "2026-03-02 08:00"))
    depot.analyse()
    copy = {row["id"]: row for row in read(admin).to_dicts()}
    since = max(row["updated_at"] for row in copy.values())

    def rename():
        admin.patch(
            f"/api/v1/sites/north/workers/{depot.site.workers.first().pk}/", {"name": "=Ann"}, "application/json"
        )

    def demand_more():
        depot.site.min_coverage_percent = 100
        save_site(depot.site)

    changes = [
        lambda: depot.roster(
            "A,2026-03-02 08:00,2026-03-02 08:04,T1,,Picking", "B,2026-03-02 08:00,2026-03-02 08:02,T2"
        ),
        depot.analyse,
        lambda: depot.traces(depot.walk("T1", "2026-03-02 08:02:30", minutes=1)),
        depot.analyse,
        rename,
        lambda: admin.patch(
            f"/api/v1/sites/north/teams/{depot.site.teams.get().pk}/", {"name": "Pickers"}, "application/json"
        ),
        demand_more,
        lambda: depot.roster("A,2026-03-02 08:00,2026-03-02 08:04,T1,,Other"),
        lambda: undo(depot.site.uploads.filter(kind="roster").last()),
    ]
    for change in changes:
        change()
        rows = read(admin, updated_since=since).to_dicts()
        copy = {key: row for key, row in (copy | {row["id"]: row for row in rows}).items() if not row["deleted"]}
        since = max([since, *(row["updated_at"] for row in rows)])
        assert [copy[key] for key in sorted(copy)] == read(admin).to_dicts()
    assert read(admin)["worker_name"].to_list() == ["'=Ann"]


def test_columns_add_up_to_the_report(depot, admin):
    depot.traces(*(depot.walk(tag, f"2026-03-0{day} 08:00", minutes=day) for tag in "AB" for day in (2, 3)))
    (week,), sums = depot.report("week"), read(admin).sum().row(0, named=True)
    assert sums["distance_m"] == pytest.approx(week["distance_m"]) and sums["shifts"] == 4
    assert sums["ranked_distance_m"] / sums["ranked_shifts"] == pytest.approx(week["mean_distance_m"], abs=0.001)
    assert sums["long_range_s"] == week["status_seconds"]["long_range"]


def test_row_is_provisional_until_a_day_has_passed_and_again_while_stale(depot, admin, monkeypatch):
    start = timezone.now() - timedelta(hours=3)
    depot.traces(depot.walk("T1", start.isoformat()))
    depot.analyse()
    assert read(admin)["state"][0] == "provisional"
    monkeypatch.setattr("analytics.workload.analysis.FINAL_AFTER", timedelta(hours=1))
    depot.analyse()
    assert read(admin)["state"][0] == "final"
    depot.traces(depot.walk("T1", (start + timedelta(minutes=3)).isoformat()))
    assert read(admin)["state"][0] == "provisional"


def test_only_a_read_only_token_is_a_basic_password_and_it_cannot_write(admin):
    def basic(scope):
        secret = Token.issue(User.objects.get(), "BI", scope)
        return Client(headers={"Authorization": "Basic " + base64.b64encode(f"any:{secret}".encode()).decode()}), secret

    (reader, secret), (writer, _) = basic("read"), basic("full")
    assert (reader.get(FEED).status_code, writer.get(FEED).status_code) == (200, 401)
    assert Client().get(FEED)["WWW-Authenticate"].startswith("Basic")
    bearer = Client(headers={"Authorization": f"Bearer {secret}"})
    assert {each.post("/api/v1/sites/north/runs/").status_code for each in (reader, bearer)} == {403}


def test_overloaded_are_those_above_a_limit_beside_their_role(depot, admin):
    minutes = {"A": (10, 2), "B": (6, 7), "C": (3, 3), "D": (3, 3), "E": (2, 2)}
    depot.add("workers", "worker,role\nA,Picker\nB,Picker\nC,Picker\nD,Picker\nE,Packer")
    depot.site.max_shift_km, depot.site.max_week_km = 0.5, 0.75
    save_site(depot.site)
    for day in 0, 1:
        depot.roster(
            *(
                f"{code},2026-03-0{2 + day} 08:00,2026-03-0{2 + day} 08:{own[day]:02},{code}"
                for code, own in minutes.items()
            )
        )
        depot.traces(*(depot.walk(code, f"2026-03-0{2 + day} 08:00", own[day]) for code, own in minutes.items()))
    depot.analyse()
    rows = admin.get("/api/v1/sites/north/overload/").json()["results"]
    assert [(row["worker"], row["shifts_over"], row["weeks_over"], row["role"]) for row in rows] == [
        ("A", 1, 0, "Picker"),
        ("B", 0, 1, "Picker"),
    ]
    found = admin.get("/sites/north/overload/?q=b")
    assert [row.worker for row, _ in found.context["page"]] == ["B"] and "2 workers are overloaded" in found.text
    assert abs(rows[0]["against_role"]) < 0.02  # as fast as the others, but for longer
    assert "#why" in found.text
    assert "Beside the others in the role Picker" in admin.get(f"/sites/north/workers/{rows[0]['worker_id']}/").text


def test_nobody_is_overloaded_on_a_site_without_shifts(admin):
    assert "Nobody is overloaded" in admin.get("/sites/north/overload/").text


def test_change_on_a_whole_second_is_in_the_feed(depot, admin):
    depot.traces(depot.walk("T1", "2026-03-02 08:00"))
    with connection.cursor() as cursor:  # as SQLite's own clock writes it
        cursor.execute("UPDATE workforce_shift SET changed_at = '2026-03-02 09:00:00.000'")
    assert len(read(admin)) == len(read(admin, updated_since="2026-03-02T09:00:00Z")) == 1
