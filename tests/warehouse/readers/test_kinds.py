import gzip
import io
import json
import zipfile
from datetime import date, time

import pytest
import xlsxwriter

from tests.depot import plan
from warehouse.readers.bundles import bundle_of
from warehouse.readers.options import ReadOptions
from warehouse.readers.problems import BadFile
from warehouse.readers.spans import read_roster
from warehouse.uploads.examples import EXAMPLES

TRACES, JOBS = ("\n".join(EXAMPLES[kind]) for kind in ("traces", "jobs"))
SQUARE = {"type": "Polygon", "coordinates": [[[0, 0], [5, 0], [5, 5], [0, 5], [0, 0]]]}
GEOJSON = json.dumps({"type": "FeatureCollection", "features": [{"properties": {"name": "Dock"}, "geometry": SQUARE}]})
DAY = "2026-03-02"


def recognised(content, name="export"):
    (part,) = bundle_of(io.BytesIO(content.encode() if isinstance(content, str) else content), name).parts
    return part.recognition


def zipped(members):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed


@pytest.mark.parametrize("kind", EXAMPLES)
def test_each_template_is_known_without_its_name(kind):
    text = "\n".join(EXAMPLES[kind])
    assert recognised(text).kind == kind
    assert recognised(gzip.compress(f"Export\nOrder;all;Date;today\n\n{text.replace(',', ';')}".encode())).kind == kind


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("traces", f"tag,time,x,y,zone,status,distance\nT1,{DAY} 08:00,1,2,Dock,OK,3"),
        ("traces", f"time,x,y\n{DAY} 08:00,1,2"),
        ("traces", f"tag,time,anchor,range\nT1,{DAY} 08:00,A1,2"),
        ("traces", '{"tagId": "7", "timestamp": 1772438400, "data": {"coordinates": {"x": 1, "y": 2}}}'),
        ("jobs", f"picklist,picker,bin,confirmed,x,y\nP1,ann,A-01,{DAY} 08:00,1,2"),
        ("jobs", f"job,worker,location,start,end\nJ1,ann,A-01,{DAY} 08:00,{DAY} 08:01"),
        ("locations", "bin,zone,x,y\nA-01,A,1,2"),
        ("locations", f"location,x,y,created_at\nA-01,1,2,{DAY}\nA-02,1,3,{DAY}"),
        ("aisles", "name,x1,y1,x2,y2\nMain,0,4,40,4"),
        ("zones", "zone,x,y\nDock,0,0\nDock,4,0\nDock,4,4"),
        ("zones", GEOJSON),
        ("roster", f"Employee,Job,Start,End\nA,Picker,{DAY} 08:00,{DAY} 16:00"),
        ("roster", f"Employee,{DAY},2026-03-03\nA,22:00-06:00,OFF"),
        ("roster", f"Employee,Time,Direction\nA,{DAY} 08:00,IN\nA,{DAY} 16:00,OUT"),
        ("assignments", f"Employee,Tag,From\nA,T1,{DAY} 08:00"),
        ("workers", "Employee,Name\nA,Ann"),
        ("workers", "worker,name,team,start,end\nA,Ann,Picking,2024-01-01,2026-06-30"),
        ("workers", "worker,name,team,start,end\nA,Ann,Picking,45292,46203"),
        ("recordings", "time,seconds_elapsed,z,y,x\n1772438400000000000,0.0,9.8,0.1,0.2"),
        ("plan", plan().read()),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "image",
)
def test_kind_follows_from_the_content(kind, text):
    assert recognised(text).kind == kind


def test_name_only_chooses_among_the_kinds_that_fit():
    points = "id,x,y\n1,0,0\n2,40,0"
    assert recognised(TRACES, "jobs.csv").kind == "traces"
    assert [recognised(points, name).kind for name in ("Anchors.csv", "bins.csv")] == ["anchors", "locations"]
    unclear = recognised(points, "roster.csv")
    assert (unclear.kind, unclear.reason) == ("", "The columns “id,x,y” could be of locations or anchors.")
    assert recognised("a,b\n1,2").reason == "No kind of file is known by the columns “a,b”."
    assert recognised("Auftrag,Platz\n1,2", "wms.csv").kind == "jobs"


@pytest.mark.parametrize(("content", "cause"), [(b"", "empty"), (b"%PDF-1.7", "PDF"), (b"PK\x03\x04 cut", "damaged")])
def test_what_is_no_table_is_refused_with_its_cause(content, cause):
    with pytest.raises(BadFile, match=cause):
        recognised(content)


def test_archive_is_sorted_into_its_kinds():
    days = {f"wms/T{number}.csv": TRACES for number in range(400)}
    members = days | {"picks.csv.gz": gzip.compress(JOBS.encode()), "a.png": plan().read(), "read.me": "Dear all"}
    bundle = bundle_of(zipped(members), "site.zip")
    found = {part.recognition.kind: (part.write(io.BytesIO(), "site.zip"), len(part.members)) for part in bundle.parts}
    assert found == {"plan": ("a.png", 1), "jobs": ("picks.csv", 1), "traces": ("site (traces).zip", 400)}
    assert [each.split(":")[0] for each in bundle.left_out] == ["read.me"]
    assert bundle_of(zipped(days | {"read.me": "Dear all"}), "site.zip").is_whole


def test_sheet_keeps_its_dates_times_and_row_numbers_when_it_leaves_its_workbook():
    with xlsxwriter.Workbook(file := io.BytesIO(), {"default_date_format": "yyyy-mm-dd hh:mm"}) as book:
        shifts, bins = book.add_worksheet("Week"), book.add_worksheet("Map")
        shifts.write_row(0, 0, ["Week 10"])
        shifts.write_row(2, 0, ["worker", "date", "start", "end"])
        shifts.write_row(3, 0, ["007", date(2026, 3, 2), time(6), time(14)])
        shifts.write_row(4, 0, ["", date(2026, 3, 2), time(6), time(14)])
        bins.write_row(0, 0, ["location", "x", "y"])
    roster, locations = bundle_of(file, "site.xlsx").parts
    copy = io.BytesIO()
    assert (roster.write(copy, "site.xlsx"), locations.recognition.kind) == ("Week.csv", "locations")
    (span,), table = read_roster(copy, ReadOptions())
    assert (span.worker, f"{span.period.start:%F %R}", table.rejections.reasons[0]["rows"]) == (
        "007",
        f"{DAY} 06:00",
        [5],
    )
