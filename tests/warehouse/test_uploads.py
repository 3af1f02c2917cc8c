import random
from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from analytics.undoing.uploads import undo
from tests.depot import as_csv, ignore, plan
from warehouse.files import storage
from warehouse.files.models import Chunk
from warehouse.floors.models import Anchor, in_current_layout
from warehouse.readers import traces
from warehouse.readers.sheets import delimited
from warehouse.runs.execution import run_to_completion
from warehouse.traces.models import TraceBlock
from warehouse.uploads import receiving
from warehouse.uploads.traces import TraceImporter


def test_import_that_fails_at_the_last_step_leaves_nothing(depot, monkeypatch):
    monkeypatch.setattr(TraceImporter, "publish", lambda self: 1 / 0)
    upload = depot.upload("traces", as_csv(depot.walk("A", "2026-03-02 08:00")))
    assert upload.state == "failed"
    assert not (TraceBlock.objects.exists() or depot.site.tags.exists() or depot.site.shifts.exists())
    monkeypatch.undo()
    receiving.retry(upload, {})
    run_to_completion(upload.run, ignore)
    assert depot.distances() == {"A": 120}


def test_copy_of_a_file_goes_once_imported_and_a_failed_one_after_a_week(depot):
    depot.traces(depot.walk("A", "2026-03-02 08:00"))
    assert not Chunk.objects.exists()
    assert "no column for time" in depot.upload("traces", "a,b\n1,2").run.errors[0]
    receiving.delete_expired_files(timezone.now() + timedelta(days=6))
    assert Chunk.objects.exists()
    receiving.delete_expired_files(timezone.now() + timedelta(days=8))
    assert not Chunk.objects.exists()


def test_large_file_is_read_in_parts_with_progress(depot, monkeypatch):
    text = as_csv(*(depot.walk(f"T{number}", "2026-03-02 08:00") for number in range(12)))
    for module, name in (storage, "CHUNK_BYTES"), (delimited, "BATCH_CHARS"), (traces, "BYTES_PER_GROUP"):
        monkeypatch.setattr(module, name, 10_007)
    upload, shares = receiving.receive(depot.site, "traces", ContentFile(text.encode(), "big.csv"), {}), []
    assert run_to_completion(upload.run, shares.append).summary == "2,892 new, 0 repeated, 0 rejected"
    assert shares == sorted(shares) and len(set(shares)) > 15 and shares[-1] == 1
    assert set(depot.distances().values()) == {120}


def test_file_past_the_limit_is_refused(depot, monkeypatch):
    monkeypatch.setattr(receiving, "MAX_FILE_BYTES", 5)
    with pytest.raises(ValidationError, match="Split it"):
        depot.upload("traces", "tag,time,x,y")


def test_undo_takes_back_only_what_no_other_file_brought(depot):
    fixes = depot.walk("A", "2026-03-02 08:00", minutes=3)
    first, second = depot.traces(fixes[:241]), depot.traces(fixes[120:])
    assert depot.distances() == {"A": 180}
    undo(first)
    assert depot.distances() == {"A": 120}
    undo(second)
    assert not (depot.report() or depot.site.tags.exists() or depot.site.workers.exists())
    with pytest.raises(ValidationError, match="this one is undone"):
        undo(second)


def test_roster_replaces_stand_ins_until_it_is_undone(depot):
    depot.traces(depot.walk("T1", "2026-03-02 08:00"))
    before = depot.figures()
    roster = depot.roster("A,2026-03-02 08:00,2026-03-02 08:01,T1,Ann,Picking")
    assert [(row["worker_name"], row["team"], row["basis"]) for row in depot.report()] == [("Ann", "Picking", "roster")]
    undo(roster)
    assert depot.figures() == before
    assert not depot.site.teams.exists()


def test_corrected_roster_replaces_the_rows_that_it_overlaps(depot):
    depot.traces(depot.walk("T1", "2026-03-02 08:00", minutes=4))
    depot.roster("A,2026-03-02 08:00,2026-03-02 08:04,T1")
    assert depot.roster("A,2026-03-02 08:00,2026-03-02 08:04,T1").counts == "0 new, 1 repeated, 0 rejected"
    assert depot.distances() == {"A": 240}
    correction = depot.roster("A,2026-03-02 08:01,2026-03-02 08:02,T1")
    assert depot.distances() == {"A": 60}
    undo(correction)
    assert depot.distances() == {"A": 240}


def test_anchor_layout_replaces_the_last_until_undone(depot):
    def layout():
        return list(in_current_layout(Anchor.objects.all()).values_list("code", "x_m"))

    depot.add("anchors", "anchor,x,y\n007,0,0\nB,30,0", plan=plan(), plan_width_m=40)
    second = depot.add("anchors", "anchor,x (mm),y (mm)\n007,0,0\nC,12500,0")
    assert (layout(), second.new) == ([("007", 0), ("C", 12.5)], 1)
    assert depot.site.floors.get().plan.depth_m == 20
    undo(second)
    assert layout() == [("007", 0), ("B", 30)]


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [(plan(), {}, "needs its scale"), (ContentFile(b"<svg onload=alert(1)>", "plan.png"), {"plan_width_m": 9}, "PNG")],
)
def test_bad_floor_plan_fails_the_whole_import(depot, image, options, message):
    assert message in depot.upload("anchors", "anchor,x,y\nA,0,0", plan=image, **options).run.errors[0]
    assert not Anchor.objects.exists()


def test_same_file_cannot_stand_in_two_readings(depot):
    text = as_csv(depot.walk("A", "2026-03-02 08:00"))
    depot.add("traces", text)
    assert depot.add("traces", text, unit="m").new == 0
    assert "Undo that import first" in depot.upload("traces", text, unit="ft").run.errors[0]
    assert depot.distances() == {"A": 120}


def test_large_file_is_kept_compressed_and_reads_back_from_anywhere(db, monkeypatch):
    monkeypatch.setattr("warehouse.files.storage.CHUNK_BYTES", 1000)
    data = b"fix," * 500 + random.Random(0).randbytes(1500)
    with default_storage.open(default_storage.save("large", ContentFile(data))) as file:
        assert file.read() == data and file.seek(1990) and file.read(20) == data[1990:2010]
    assert sum(len(chunk.data) for chunk in Chunk.objects.all()) < 1600


def test_ctrl_c_withdraws_an_import(depot, monkeypatch):
    def interrupt(self):
        assert TraceBlock.objects.exists()
        raise KeyboardInterrupt

    monkeypatch.setattr(TraceImporter, "publish", interrupt)
    file = ContentFile(as_csv(depot.walk("T1", "2026-03-02 08:00")).encode(), "a.csv")
    with pytest.raises(KeyboardInterrupt):
        receiving.import_to_completion(receiving.receive(depot.site, "traces", file, {}), ignore)
    site = depot.site
    assert not any(rows.exists() for rows in (site.uploads, site.runs, site.tags, site.floors, Chunk.objects))
