import io
import zipfile
from datetime import timedelta

import polars as pl
import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.db.models import BinaryField
from django.test import Client
from django.utils import timezone
from pytest import approx

from analytics.trained.models import Artifact
from analytics.workload.models import ShiftSeries, ShiftTrack
from tests.browsing import agreeing, asked
from tests.feeds import pozyx
from tests.furnished import furnish
from tests.phones import steady
from warehouse.accounts.models import User
from warehouse.feeds.models import LiveBatch
from warehouse.members.roles import add_member
from warehouse.traces import blocks
from warehouse.traces.models import TraceBlock
from warehouse.uploads.receiving import import_to_completion
from warehouse.uploads.receiving_recordings import receive_recording
from warehouse.workforce.causes import Cause
from warehouse.workforce.changes import save_site

API, SITE = "/api/v1/sites/north", "/sites/north"
# A walk at 1 m/s along x is in it for about a minute.
TOILET = "zone,kind,x1,y1,x2,y2\nToilet,private,60,-50,120,50"


def change(depot, **settings):
    vars(depot.site).update(settings)
    save_site(depot.site)


def stored_x_m():
    return pl.concat(blocks.decode(block) for block in TraceBlock.objects.all()).collect()["x_mm"].drop_nulls() / 1000


def logged_in(username):
    (client := Client()).force_login(User.objects.get(username=username))
    return client


@pytest.fixture
def walked(depot):
    depot.roster("A,2026-03-02 08:00,2026-03-02 08:03,T1,Ann,Picking")
    return depot.walk("T1", "2026-03-02 08:00", minutes=3)


def test_private_zone_keeps_no_position_and_its_time_is_off_duty(depot, walked, admin):
    depot.add("zones", TOILET)
    upload = depot.traces(walked)
    (row,) = depot.report()
    assert not stored_x_m().is_between(60, 120).any() and not upload.file
    assert row["status_seconds"]["off_duty"] == approx(60, abs=3)
    assert (row["distance_m"], row["coverage"]) == (approx(120, abs=5), approx(1, abs=0.02))
    for address in f"{API}/zone-times/?format=csv", f"{API}/flows/", f"{API}/timelines/":
        assert b"Toilet" not in admin.get(address).getvalue()


def test_live_batch_keeps_no_private_position(depot, admin):
    depot.add("zones", TOILET)
    now_s = timezone.now().timestamp()
    admin.post(f"{API}/fixes/", [pozyx(now_s - 1, 59, 1), pozyx(now_s, 61, 1)], "application/json")
    assert pl.read_parquet(bytes(LiveBatch.objects.get().data))["x_mm"].to_list() == [59_000, None]


def test_phone_does_not_fill_private_time(depot, walked):
    depot.add("zones", TOILET)
    depot.traces(walked)
    options = {"purpose": "shift", "start": "2026-03-02T08:00"}
    file = ContentFile(steady(180).with_speeds(), "shift.csv")
    assert import_to_completion(
        receive_recording(depot.site.workers.get(), file, options), lambda share: None
    ).recording
    (row,) = depot.report()
    assert row["by_phone_m"] < 3 and row["status_seconds"]["off_duty"] == approx(60, abs=3)


def test_past_is_purged_only_when_asked_and_then_as_if_never_stored(depot, walked, admin):
    depot.traces(walked)
    depot.add("zones", TOILET)
    assert depot.distances() == {"A": 180} and stored_x_m().is_between(60, 120).any()
    purge = f"{SITE}/zones/{depot.site.zones.get().pk}/purge/"
    assert "may change up to 1 measured shift" in asked(admin.post(purge))[0]
    agreeing(admin, purge)
    assert depot.distances() == {"A": 120} and not stored_x_m().is_between(60, 120).any()
    assert depot.site.zone_versions.get().past == "purged"


@pytest.fixture
def teams(depot):
    """Picking has three people on Monday and two on Tuesday. Loading has one."""
    crew = [("A", 2, "Picking"), ("B", 2, "Picking"), ("C", 2, "Picking"), ("D", 2, "Loading")]
    crew += [("A", 3, "Picking"), ("B", 3, "Picking")]
    depot.roster(*(f"{who},2026-03-0{day} 08:00,2026-03-0{day} 08:01,T{who},,{team}" for who, day, team in crew))
    depot.traces(*(depot.walk(f"T{who}", f"2026-03-0{day} 08:00", minutes=1) for who, day, _ in crew))
    depot.analyse()
    change(depot, min_team_size=3)


@pytest.mark.parametrize(("role", "shows"), [("observer", "names"), ("manager", "teams"), ("admin", "teams")])
def test_no_two_team_reports_differ_by_less_than_a_whole_teams_day(depot, teams, role, shows):
    change(depot, shows=shows)
    add_member(depot.site, "mo", role)
    client, totals = logged_in("mo"), set()
    for group in "team", "day", "week":
        for query in "", "team=Picking", "team=Loading", "to=2026-03-02", "from=2026-03-03":
            rows = client.get(f"{API}/workload/?group_by={group}&{query}").json()["results"]
            totals.add(round(sum(row["distance_m"] for row in rows), -1))
    assert totals == {0, 180}
    assert client.get(f"{SITE}/workers/?from=2026-03-01&to=2026-03-04").context["total"]["shifts"] == 3
    assert client.get(f"{API}/briefing/?from=2026-03-01&to=2026-03-04").json()["total"]["shifts"] == 3
    for query in "group_by=worker", "group_by=role", "worker=A", "shift=Early", "employer=Agency":
        assert client.get(f"{API}/workload/?{query}").status_code == 403


def test_manager_of_some_teams_sees_none_once_those_are_gone(depot, teams):
    add_member(depot.site, "mo", "manager", teams=depot.site.teams.filter(name="Loading"))
    client = logged_in("mo")
    assert [row["worker"] for row in client.get(f"{API}/workload/").json()["results"]] == ["D"]
    depot.site.memberships.get().teams.clear()
    assert client.get(f"{API}/workload/").json()["results"] == []


def test_retention_deletes_in_steps_and_reports_outlive_positions(depot, admin):
    days = [f"{depot.site.local_date(timezone.now()) - timedelta(days=ago)} 08:0" for ago in (40, 20, 10, 1)]
    depot.roster(*(f"A,{day}0,{day}1,T1,," for day in days))
    depot.traces(*(depot.walk("T1", f"{day}0", minutes=1) for day in days))
    before = depot.figures()
    assert TraceBlock.objects.count() == len(before) == 4
    assert "privacy/" in admin.get(f"{SITE}/alerts/").text
    periods = {"keep_fixes_days": 5, "keep_timelines_days": 15, "keep_totals_days": 30}
    assert agreeing(admin, f"{SITE}/privacy/", {"shows": "names", "min_team_size": 5, **periods}).status_code == 302
    depot.site.refresh_from_db()
    assert depot.figures() == before[1:]
    assert [table.objects.count() for table in (TraceBlock, ShiftTrack, ShiftSeries)] == [1, 1, 2]
    change(depot, riding_speed_mps=3)
    depot.roster(f"A,{days[2]}0,{days[2]}2,T1,,")
    assert [row["distance_m"] for row in depot.figures()] == [row["distance_m"] for row in before[1:]]
    for shift in depot.site.shifts.all():
        for page in f"workers/{shift.worker_id}/?show={shift.pk}&from={shift.date}", f"timelines/?to={shift.date}":
            assert admin.get(f"{SITE}/{page}").status_code == 200
        has_timeline = ShiftSeries.objects.filter(shift=shift).exists()
        assert admin.get(f"{SITE}/shifts/{shift.pk}/path/").status_code == (200 if has_timeline else 404)
        assert admin.get(f"{API}/shifts/{shift.pk}/timeline/").status_code == 200


def test_worker_exports_their_own_data(depot):
    ids = furnish(depot)
    archive = zipfile.ZipFile(
        io.BytesIO(logged_in("north-worker").get(f"{SITE}/workers/{ids['workers']}/export/").getvalue())
    )
    assert pl.read_csv(archive.read("positions.csv")).height == len(stored_x_m())
    assert pl.read_csv(archive.read("shifts.csv"))["distance_m"].to_list() == [approx(60, abs=3)]
    assert b"Badge-A" in archive.read("worker.json") and b"Job of north" in archive.read("jobs.csv")
    assert {name.split("/")[0] for name in archive.namelist()} >= {"models", "recordings", "timelines.csv"}


def test_erasing_leaves_nothing_of_a_worker_and_all_of_the_others(depot, admin):
    ids = furnish(depot)
    depot.roster("B,2026-03-02 08:01,2026-03-02 08:02,T1,,")
    depot.traces(depot.walk("T1", "2026-03-02 08:01", minutes=1))
    admin.get(f"{SITE}/workers/{ids['workers']}/?worker=ID-A")
    admin.post(f"{SITE}/people/{ids['workers']}/erase/", {"code": "wrong"})
    assert depot.distances() == {"ID-A": 60, "B": 60}
    assert admin.delete(f"{API}/worker-data/{ids['workers']}/").status_code == 204
    assert depot.distances() == {"B": 60}
    assert (
        min(TraceBlock.objects.values_list("first_ms", flat=True)) >= depot.site.shifts.get().start.timestamp() * 1000
    )
    assert not Artifact.objects.filter(pk=ids["personal-models"]).exists()
    for model in apps.get_models():
        blobs = [field.name for field in model._meta.fields if isinstance(field, BinaryField)]
        for row in model._base_manager.values():
            text = str(row | {name: row[name] and bytes(row[name]) for name in blobs})
            assert not any(each in text for each in ("Ann of", "ID-A", "Badge-A", "north-worker")), model


def test_log_tells_who_viewed_exported_and_changed_what(depot, walked, admin):
    worker = depot.site.workers.get()
    for _ in range(2):
        admin.get(f"{SITE}/workers/{worker.pk}/")
    admin.get(f"{API}/workload/?format=csv&worker=A")
    admin.post(f"{SITE}/privacy/", {"shows": "nonsense"})
    admin.patch(f"{API}/workers/{worker.pk}/", {"name": "Anna"}, "application/json")
    entries = admin.get(f"{API}/log/").json()["results"][::-1]
    assert [(each["who"], each["act"], each["what"], each["worker"]) for each in entries] == [
        ("ada", "viewed", "worker", "A"),
        ("ada", "exported", "workload", "A"),
        ("ada", "changed", "workers", "A"),
    ]


def test_pseudonyms_change_workers_ids_and_no_figure_and_are_logged(depot, admin):
    ids, before = furnish(depot), list(depot.distances().values())
    admin.patch(f"{API}/", {"shows": "pseudonyms"}, "application/json")
    assert "shows: pseudonyms" in depot.site.log.first().address
    assert logged_in("north-manager").get(f"{SITE}/workers/{ids['workers']}/").status_code == 404
    depot.site.shifts.changed(Cause.FIXES)
    assert list(depot.distances().values()) == before
    depot.roster("New,2026-03-03 08:00,2026-03-03 08:01,T2,,")
    assert depot.site.workers.get(code="ID-A").pk == ids["workers"] and depot.site.workers.get(code="New").pseudonym
    assert logged_in("north-worker").get(f"{SITE}/", follow=True).context["total"]["shifts"] == 1
