"""Dirk is erased. His colleague Meyer has the login `dirk.meyer`, and has the same tag after him."""

import io
import zipfile
from datetime import timedelta

import polars as pl
import pytest
from django.core.files.base import ContentFile
from django.test import Client
from django.utils import timezone

from analytics.allocation.models import Plan
from analytics.privacy.one_worker import erase
from analytics.staffing.planning import propose
from tests.browsing import asked
from tests.database_scan import every_row, tables_with
from tests.depot import as_csv, ignore
from tests.feeds import pozyx
from tests.furnished import WALK
from warehouse.accounts.models import Token, User
from warehouse.members.roles import add_member
from warehouse.runs.lease import Lease, LeaseLost
from warehouse.runs.queue import request_analysis
from warehouse.sites.access import Viewer
from warehouse.sites.models import Membership
from warehouse.uploads.receiving import discard, import_to_completion, receive
from warehouse.uploads.receiving_recordings import receive_recording
from warehouse.workforce.changes import assign_tag
from warehouse.workforce.models import Worker

API, SITE = "/api/v1/sites/north", "/sites/north"
DIRK_PK = 7_654_321
DIRKS = "Dirk Faber", "40711", "Badge-D", "wms-d", "faber@example.org", "gait of D", str(DIRK_PK), "'dirk'", "Job-D"
DIRKS_HEIGHT = "'z_mm': 1717"  # every fix of his has it
# These are copies or sums of everyone's data, or the history of the erasure itself.
REMADE = ("floor.FloorDay", "allocation.BinDay", "traces.", "runs.", "sites.Site", "audit.")


def logged_in(username):
    (client := Client()).force_login(User.objects.get(username=username))
    return client


def dirks_walk(depot, start, minutes):
    return depot.walk("T1", start, minutes=minutes).with_columns(z=1.717)


def held(depot, kind, text):
    return receive(depot.site, kind, ContentFile(text.encode(), f"{kind}.csv"), {}, held=True)


def rejected(upload):
    upload.refresh_from_db()
    return upload.rejects.read().decode() if upload.rejects else ""


@pytest.fixture
def dirk(depot):
    worker = Worker.objects.create(pk=DIRK_PK, site=depot.site, code="40711", name="Dirk Faber")
    depot.roster(
        "40711,2026-03-02 08:00,2026-03-02 08:01,T1,,Picking", "M,2026-03-02 11:00,2026-03-02 11:01,T1,Meyer,Picking"
    )
    depot.traces(dirks_walk(depot, "2026-03-02 08:00", 1), depot.walk("T1", "2026-03-02 11:00", minutes=1))
    add_member(depot.site, "dirk", "worker", worker)
    add_member(depot.site, "dirk.meyer", "worker", depot.site.workers.get(code="M"))
    User.objects.filter(username="dirk").update(email="faber@example.org")
    return worker


def send_live(admin, tag, end_s, height_mm):
    fixes = [pozyx(end_s - ago, ago, 1, tag) for ago in (3, 2, 1)]
    for fix in fixes:
        fix["data"]["coordinates"]["z"] = height_mm
    assert admin.post(f"{API}/fixes/", fixes, "application/json").status_code < 300


def test_no_table_keeps_anything_of_an_erased_worker_and_the_others_rows_stay(depot, dirk, admin):
    site, meyer = depot.site, depot.site.workers.get(code="M")
    depot.add("workers", "worker,badge,wms user\n40711,Badge-D,wms-d\nM,Badge-M,wms-m")
    depot.traces(dirks_walk(depot, "2026-03-02 08:01", 15))  # overtime that nobody has accepted
    jobs = "job,worker,location,time\nJob-D,wms-d,B1,2026-03-02 08:00:30\nJob-M,wms-m,B1,2026-03-02 11:00:30\nOpen,,B1,"
    depot.add("jobs", jobs)
    undone = depot.add("jobs", "job,worker,location,time\nJob-D2,wms-d,B1,2026-03-02 08:00:40")
    admin.post(f"{API}/uploads/{undone.pk}/undo/")
    for worker, name in (dirk, "gait of D.csv"), (meyer, "gait of M.csv"):
        depot.analyse()
        import_to_completion(receive_recording(worker, ContentFile(WALK, name), {}), ignore)
    depot.roster("M,2026-03-03 08:00,2026-03-03 08:01,,,", "40711,never,never,,Dirk Faber,")
    depot.analyse()
    site.runs.create(kind="analysis", state="failed", errors=["Dirk Faber on 2026-03-02: A block is damaged."])
    propose(Viewer(site), Plan(date=site.shifts.first().date), {dirk: 1, meyer: 8})
    held(depot, "roster", "worker,start,end\n40711,2026-03-09 08:00,2026-03-09 09:00")
    held(depot, "traces", as_csv(dirks_walk(depot, "2026-03-09 08:00", 1)))
    held(depot, "roster", "worker,start,end\nM,2026-03-09 08:00,2026-03-09 09:00")
    assign_tag(dirk, "T2", timezone.now() - timedelta(hours=1))
    depot.analyse()
    send_live(admin, "T2", timezone.now().timestamp(), 1717)
    send_live(admin, "T3", timezone.now().timestamp(), 1500)
    for worker, username in (dirk, "dirk"), (meyer, "dirk.meyer"):
        logged_in(username).get(f"{SITE}/workers/{worker.pk}/")
        Client().post("/login/", {"username": username, "password": "wrong"})
        Token.issue(User.objects.get(username=username), "Phone")
        admin.get(f"{SITE}/people/{worker.pk}/")
    assert {text for _, text in tables_with(*DIRKS, DIRKS_HEIGHT)} == {*DIRKS, DIRKS_HEIGHT}
    login, before = User.objects.get(username="dirk"), every_row()
    figures = admin.get(f"{API}/workload/?worker=M").json()["results"]

    assert admin.delete(f"{API}/worker-data/{DIRK_PK}/").status_code == 204

    assert tables_with(*DIRKS, DIRKS_HEIGHT, f"'_auth_user_id': '{login.pk}'") == set()
    after = every_row()
    others = "'dirk.meyer'", "'Meyer'", "wms-m", "gait of M", f"'worker_id': {meyer.pk},", "M,2026-03-09", "'T3'"
    for key, row in before.items():
        if any(text in row for text in others) and not key[0].startswith(REMADE):
            assert after.get(key) == row
    assert site.log.filter(who="dirk.meyer", address__contains=f"/{meyer.pk}/").exists()
    depot.analyse()
    assert admin.get(f"{API}/workload/?worker=M").json()["results"] == figures
    assert tables_with(*DIRKS, DIRKS_HEIGHT) == set()


def test_overtime_and_live_fixes_are_in_a_workers_download(depot, dirk, admin):
    overtime = depot.traces(dirks_walk(depot, "2026-03-02 08:01", 15))
    assign_tag(dirk, "T2", timezone.now() - timedelta(hours=1))
    send_live(admin, "T2", timezone.now().timestamp(), 1717)
    archive = zipfile.ZipFile(io.BytesIO(admin.get(f"{API}/worker-data/{DIRK_PK}/").getvalue()))
    positions = pl.read_csv(archive.read("positions.csv"))
    assert set(positions["z"]) == {1.717}
    assert len(positions) == len(dirks_walk(depot, "2026-03-02 08:00", 1)) + overtime.new + 3


def test_next_wearer_keeps_the_minutes_before_their_shift(depot, dirk):
    early = depot.traces(depot.walk("T1", "2026-03-02 10:55", minutes=5))
    erase(dirk)
    assert sum(early.blocks.values_list("fixes", flat=True)) == early.new + early.repeated


def test_only_the_workers_own_rejected_rows_go(depot, dirk):
    shared = depot.roster("M,2026-03-03 08:00,2026-03-03 08:01,,,", "40711,never,never,,,", "M,seldom,seldom,,,")
    traces = depot.add("traces", "tag,time,x,y\nT9,2026-03-02 08:00,1,1\nT9,often,1,1\nT1,always,1,1", unit="m")
    erase(dirk)
    assert "seldom" in rejected(shared) and "never" not in rejected(shared)
    assert "often" in rejected(traces) and "always" not in rejected(traces)


def test_page_asks_only_before_it_discards_a_waiting_file(depot, dirk, admin):
    depot.analyse()
    assert "1 shift," in admin.get(f"{SITE}/people/{DIRK_PK}/").text
    upload = held(depot, "roster", "worker,start,end\n40711,2026-03-09 08:00,2026-03-09 09:00")
    question = " ".join(asked(admin.post(f"{SITE}/people/{DIRK_PK}/erase/", {"code": "40711"})))
    assert "roster.csv" in question and tables_with("Dirk Faber")
    discard(upload)
    admin.post(f"{SITE}/people/{DIRK_PK}/erase/", {"code": "40711"})
    assert tables_with("Dirk Faber", str(DIRK_PK)) == set()


def test_accepted_import_is_done_for_the_others_before_the_erasure(depot, dirk):
    rows = b"worker,start,end\n40711,2026-03-09 08:00,2026-03-09 09:00\nM,2026-03-09 08:00,2026-03-09 09:00"
    receive(depot.site, "roster", ContentFile(rows, "roster.csv"), {})
    erase(dirk)
    assert [shift.worker.code for shift in depot.site.shifts.filter(date="2026-03-09")] == ["M"]
    assert tables_with("40711") == set()


def test_analysis_under_way_stores_nothing_after_an_erasure(depot, dirk):
    lease = Lease.claim(request_analysis(depot.site, "Test").pk)
    erase(dirk)
    with pytest.raises(LeaseLost), lease.writing():
        pass
    assert depot.distances() == {"M": 60}


def test_tag_does_not_go_back_to_whoever_handed_it_on(depot, dirk):
    start, meyer = depot.site.shifts.first().start, depot.site.workers.get(code="M")
    own = assign_tag(meyer, "T5", start - timedelta(days=9), own=True)
    assign_tag(dirk, "T5", start, start + timedelta(hours=1))
    erase(dirk)
    own.refresh_from_db()
    assert own.end == start


def test_login_that_was_removed_earlier_goes_too(depot, dirk):
    logged_in("dirk").get(f"{SITE}/workers/{DIRK_PK}/")
    Membership.objects.filter(worker=dirk).delete()
    erase(dirk)
    assert tables_with("'dirk'") == set()


@pytest.mark.parametrize(
    ("code", "text", "left"),
    [
        ("A", "A tag was assigned", "A tag was assigned"),
        ("A", "Unknown workers: A, AB.", "Unknown workers: (erased), AB."),
        ("12", "Walks in this file: 12.", "Walks in this file: 12."),
        ("dirk", "dirk.csv has dirk.wolf and dirk.", "(erased).csv has dirk.wolf and (erased)."),
        ("Anna", "Anna Berg on 2026-03-02, not Anna", "Anna Berg on 2026-03-02, not (erased)"),
    ],
)
def test_only_whole_names_are_struck_from_runs(depot, code, text, left):
    depot.site.workers.create(code="B", name="Anna Berg")
    run = depot.site.runs.create(kind="analysis", state="done", reason=text)
    erase(depot.site.workers.create(code=code))
    run.refresh_from_db()
    assert run.reason == left
