"""Live fixes, the watched folder, and what is reported about them."""

import json
import os
import time
from datetime import time as time_of_day
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from django.test import Client
from django.utils import timezone

from footwork.operations.watching import FolderWatcher
from tests.depot import Depot, as_csv, ignore
from tests.feeds import SYSTEMS, WALK, pozyx
from warehouse.accounts.models import Token, User
from warehouse.feeds.live import request_refreshes, source_named, store_messages
from warehouse.feeds.models import LiveBatch
from warehouse.health.alerts import alerts_of
from warehouse.readers.live import Message, read_messages
from warehouse.readers.options import ReadOptions
from warehouse.traces.models import TraceBlock

API = "/api/v1/sites/north"


@pytest.fixture
def gateway(admin):
    return Client(headers={"Authorization": f"Bearer {Token.issue(User.objects.get(), 'Gateway', 'ingest')}"})


def test_small_batches_sent_twice_end_up_like_a_file(depot, gateway):
    walk, by_file = depot.walk("T1", "2026-03-02 08:58", minutes=4), Depot("south", "Europe/Berlin")
    by_file.traces(walk)
    for number, batch in enumerate([*walk.iter_slices(50), *walk.iter_slices(70)][::-1]):
        assert gateway.post(f"{API}/fixes/", as_csv(batch), "text/csv").json()["stored"] == len(batch)
        if number % 5 == 0:
            depot.analyse()
    assert depot.figures() == by_file.figures() and not LiveBatch.objects.exists()
    assert len(set(TraceBlock.objects.values_list("sha256"))) == 2 == TraceBlock.objects.count() / 2
    assert depot.site.uploads.values_list("new", "repeated").get() == (len(walk), len(walk))


@pytest.mark.parametrize(("per_metre", "is_doubted"), [(1, False), (1 / 0.3048, True)])
def test_feed_that_seems_not_to_be_in_metres_is_named_with_its_source(depot, gateway, per_metre, is_doubted):
    walk = depot.walk("T1", "2026-03-02 08:00").with_columns(pl.col("x", "y") * per_metre)
    gateway.post(f"{API}/fixes/", as_csv(walk), "text/csv")
    depot.analyse()
    assert ("unit" in depot.site.sources.get().problem) == is_doubted


def test_ingest_token_does_nothing_else_and_bad_batches_are_named(gateway):
    assert {gateway.get(f"{API}/{address}").status_code for address in ("", "workload/", "uploads/")} == {403}
    for body, status in ("", 400), ("tag,time,x,y\nT,1772438400,12500,4000", 400), (" " * (17 << 20), 413):
        assert gateway.post(f"{API}/fixes/", body, "text/csv").status_code == status
    assert not LiveBatch.objects.exists()


@pytest.mark.parametrize("system", SYSTEMS)
def test_messages_of_each_system_are_read_beside_junk(system):
    payloads = [b"online", b"\xff", b"[]", *(json.dumps(system(*fix)).encode() for fix in WALK[:2])]
    batch = read_messages([Message("a/b", each, 0, False) for each in payloads], ReadOptions("Europe/Berlin"), 0)
    assert batch.fixes.select("tag", "t_ms", "x_mm").rows() == [
        ("007", 1772438400000, 10_000),
        ("007", 1772438400500, 10_625),
    ]


def test_message_without_a_time_gets_that_of_its_arrival_unless_it_is_old():
    payload, now_ms = b'{"position":{"x":1.5,"y":4,"z":1,"quality":80}}', 1_772_438_400_000
    arrivals = (0, True), (500, False), (501, False), (1000, False)
    messages = [Message("dwm/node/1a2b/uplink/location", payload, now_ms + ms, old) for ms, old in arrivals]
    assert read_messages(messages, ReadOptions(), now_ms).fixes.select("tag", pl.col("t_ms") - now_ms).rows() == [
        ("1a2b", 500),
        ("1a2b", 1000),
    ]


def test_feed_refreshes_the_figures_and_is_missed_only_during_work(depot, gateway, admin):
    now = timezone.now()
    gateway.post(
        f"{API}/fixes/", [pozyx(now.timestamp() + 3600, 1, 1), pozyx(now.timestamp(), 1, 1, "OK")], "application/json"
    )
    request_refreshes(now)
    assert not depot.site.runs.exists()
    request_refreshes(now + timedelta(minutes=1))
    assert depot.site.runs.get().kind == "analysis"
    (flagged,) = admin.get(f"{API}/tag-health/").json()["results"]
    assert (flagged["tag"], flagged["flags"], round(flagged["clock_offset_s"], -2)) == ("007", "clock", 3600)
    depot.analyse()
    noon = depot.site.days(*[depot.site.local_date(now) + timedelta(days=1)] * 2).start + timedelta(hours=12)
    assert "has been quiet" in next(alerts_of(depot.site, noon)).text
    depot.site.patterns.create(name="Night", starts_at=time_of_day(22), ends_at=time_of_day(6))
    assert list(alerts_of(depot.site, noon)) == []


def test_health_flags_frozen_silent_and_unassigned_tags(depot, admin):
    t_s = np.arange(0, 2 * 3600, 0.5)
    still = np.full((len(t_s), 2), 5.0)
    busy = (
        still
        + np.c_[10 * np.sin(t_s / 10) * (t_s % 1200 < 600), 0 * t_s]
        + np.random.default_rng(0).normal(0, 0.1, still.shape)
    )
    traces = {"Sound": (t_s, busy), "Frozen": (t_s, still), "Silent": (t_s[:4000], busy[:4000]), "Stray": (t_s, busy)}
    depot.roster(*(f"{tag},2026-03-02 08:00,2026-03-02 10:00,{tag},," for tag in list(traces)[:3]))
    depot.traces(
        *(depot.fixes(tag, "2026-03-02 08:00", trace) for tag, trace in traces.items()),
        pl.DataFrame({"tag": "Lost", "time": 9e9, "x": 1.0, "y": 1.0}),
    )
    rows = {row["tag"]: row for row in admin.get(f"{API}/tag-health/").json()["results"]}
    assert {tag: row["flags"] for tag, row in rows.items()} == {
        "Sound": "",
        "Frozen": "frozen",
        "Silent": "silent",
        "Stray": "unassigned",
        "Lost": "clock",
    }
    assert [rows["Sound"][name] for name in ("rate_hz", "noise_m", "coverage")] == pytest.approx([2, 0.1, 1], rel=0.1)
    assert {row["worker"]: row["status_seconds"]["stationary"] for row in depot.report()}["Frozen"] == 0


def test_reception_shows_where_fixes_are_lost_and_anchors_are_far(depot, admin):
    depot.add("anchors", "anchor,x,y\nA,0,0\nB,30,0\nC,30,20\nD,0,20")
    t_s = np.arange(0, 3000, 0.5)
    xy_m = np.c_[15 + 12 * np.sin(t_s / 10), 0 * t_s + 10.2] + np.random.default_rng(0).normal(0, 0.1, (len(t_s), 2))
    heard = ~((xy_m[:, 0] > 10) & (xy_m[:, 0] < 14))
    depot.traces(depot.fixes("T1", "2026-03-02 08:00", (t_s[heard], xy_m[heard])))
    cells = pl.DataFrame(admin.get(f"{API}/reception/?page_size=5000").json()["results"], infer_schema_length=None)
    assert (
        cells.filter(pl.col("dropouts") > 0.2)["x_m"].is_between(8, 16).all(ignore_nulls=False)
        and cells["dropouts"].max() > 0.2
    )
    assert cells["noise_m"].median() == pytest.approx(0.1, rel=0.15)
    assert (
        cells["dilution"][0] > 1.5 * cells["dilution"].median()
        and len(admin.get("/sites/north/coverage/").context["maps"]) == 3
    )


def test_folder_waits_for_a_writer_and_mends_a_file_that_grew(depot, tmp_path):
    def look(settle_s=0):
        return [
            (each.path, each.upload and each.upload.kind)
            for each in FolderWatcher(depot.site, tmp_path, settle_s, {}).scan(ignore)
        ]

    whole = as_csv(depot.walk("T1", "2026-03-02 08:00"))
    (tmp_path / "export.csv").write_text(whole[: whole.index("\n", 2000) - 5])
    (tmp_path / "more.csv.part").write_text(whole)
    (tmp_path / "plan.csv").write_text("Employee,Start,End,Tag\nA,2026-03-02 08:00,2026-03-02 08:02,T1")
    (tmp_path / "odd.csv").write_text("a,b\n1,2")
    os.utime(tmp_path / "export.csv", (0, 0))
    assert look(60) == []
    assert look() == [("export.csv", "traces"), ("odd.csv", None), ("plan.csv", "roster")] and look() == []
    (tmp_path / "export.csv").write_text(whole)
    (tmp_path / "plan.csv").touch()
    assert look() == [("export.csv", "traces")]
    assert sum(TraceBlock.objects.values_list("fixes", flat=True)) == whole.count("\n") - 1 and depot.distances() == {
        "A": 120
    }
    assert "odd.csv" in next(alerts_of(depot.site, timezone.now())).text


@pytest.mark.parametrize(
    ("name", "text", "kind"),
    [
        ("staff rota.csv", "Employee,2026-03-02,2026-03-03\nA,22:00-06:00,OFF", "roster"),
        ("export.csv", "Employee,Time,Direction\nA,2026-03-02 08:00,IN\nA,2026-03-02 16:00,OUT", "roster"),
        ("employees.csv", "Employee,Name\nA,Ann", "workers"),
        ("employees assignments.csv", "Employee,Tag,Start\nA,T1,2026-03-02 08:00", "assignments"),
    ],
)
def test_watched_files_kind_is_told_by_its_columns_or_its_name(depot, tmp_path, name, text, kind):
    (tmp_path / name).write_text(text)
    (taken,) = FolderWatcher(depot.site, tmp_path, 0, {}).scan(ignore)
    assert (taken.upload.kind, taken.upload.state) == (kind, "imported")


def test_export_is_missing_once_it_is_later_than_its_habit_or_its_deadline(depot):
    def missing(hours):
        return [each.key.split()[1] for each in alerts_of(depot.site, timezone.now() + timedelta(hours=hours))]

    depot.site.expected.create(kind="traces", arrivals=[round(time.time()) - days * 86_400 for days in (2, 1, 0)])
    assert (missing(26), missing(28)) == ([], ["traces"])
    depot.site.expected.create(
        kind="jobs", by=timezone.localtime(timezone.now() + timedelta(hours=3), depot.site.zone).time()
    )
    assert (missing(1), missing(5)) == ([], ["jobs"])


def test_listener_keeps_several_systems_that_it_hears_at_once(depot):
    now_s = time.time()
    bodies = [pozyx(now_s, 5, 5, "P"), {"position": {"x": 1, "y": 1, "quality": 80}}, {"time": now_s, "x": 2, "y": 2}]
    payloads = zip(("tags", "dwm/node/Q/uplink/location", "G"), map(json.dumps, bodies), strict=True)
    messages = [Message(topic, text.encode(), int(now_s * 1000), False) for topic, text in payloads]
    store_messages(source_named(depot.site, None), messages)
    depot.analyse()
    assert set(depot.site.tags.values_list("code", flat=True)) == {"P", "Q", "G"}


def test_watched_file_replaces_what_it_corrects_and_adds_another_day(depot, tmp_path):
    watcher = FolderWatcher(depot.site, tmp_path, 0, {})
    for seed, day in enumerate(("02", "02", "03")):
        (tmp_path / "traces.csv").write_text(as_csv(depot.walk("T1", f"2026-03-{day} 08:00", seed=seed)))
        list(watcher.scan(ignore))
    assert [each.state for each in depot.site.uploads.order_by("id")] == ["undone", "imported", "imported"]
