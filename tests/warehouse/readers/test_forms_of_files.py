"""Vendors' forms, containers, and damage to any of them."""

import gzip
import io
import json
import zipfile
from contextlib import suppress
from datetime import datetime, time

import numpy as np
import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.feeds import NO_FIX, SYSTEMS, WALK, omlox, pozyx
from warehouse.readers import anchors, jobs, labelled_paths, live, places, spans, workers, zones
from warehouse.readers.options import ReadOptions
from warehouse.readers.phones.recordings import read_recording
from warehouse.readers.problems import BadFile
from warehouse.readers.traces import TraceReader
from warehouse.uploads.examples import EXAMPLES

CLEAN = {"007": [("", round(t_s * 1000), round(x * 1000), 4500, None) for t_s, x, _ in WALK]}
FRAME = pl.DataFrame([("007", *row) for row in WALK], ["tag", "time", "x", "y"], orient="row")
LOCAL = FRAME.with_columns(pl.from_epoch((pl.col("time") * 1000 + 3_600_000).cast(int), "ms"))
SQUARE = [
    anchors.AnchorRow("", f"A{n}", x, y, 6) for n, (x, y) in enumerate([(0, 0), (40, 0), (40, 20), (0, 20), (20, 22)])
]


def reader(data, layouts=list, **options):
    data = data if isinstance(data, bytes) else data.encode()
    return TraceReader(io.BytesIO(data), "export", ReadOptions("Europe/Berlin", **options), layouts=layouts)


def read(data, **options):
    return {trace.tag: trace.fixes.sort("t_ms").rows() for trace in reader(data, **options).traces()}


def lines(records):
    return "\n".join(map(json.dumps, records))


def zipped(**members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name.replace("_", "."), data)
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet(frame):
    frame.write_parquet(file := io.BytesIO())
    return file.getvalue()


def flattened(records):
    """As a spreadsheet's converter writes JSON."""

    def flat(value, prefix):
        if isinstance(value, str) and value.startswith("{"):
            value = json.loads(value)
        if isinstance(value, list) and isinstance(value[0], dict):
            value = {each["id"]: each for each in value}
        if not isinstance(value, dict):
            return {prefix[:-2]: str(value)}
        return {key: cell for name, each in value.items() for key, cell in flat(each, f"{prefix}{name}__").items()}

    return pl.DataFrame([flat(record.get("tags", [record])[0], "") for record in records]).write_csv()


SAVINGS = {
    "JSON Lines": lines,
    "JSON": lambda records: json.dumps(records, indent=2),
    "one line in UTF-16": lambda records: json.dumps({"count": 1, "results": records}).encode("utf-16"),
    "CSV": flattened,
    "gzipped": lambda records: gzip.compress(lines(records).encode()),
    "zipped in parts": lambda records: zipped(
        a_jsonl=lines(records[:9]), b_json_gz=gzip.compress(json.dumps(records[9:]).encode()), readme_txt="Hello"
    ),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("system", SYSTEMS)
def test_each_system_reads_like_the_clean_file(system, saving):
    records = [NO_FIX.get(system)] * (system in NO_FIX) + [system(*fix) for fix in WALK]
    assert read(SAVINGS[saving](records)) == CLEAN


@pytest.mark.parametrize(
    "data",
    [
        workbook(
            Notes=[["Exported"]],
            Fixes=[["Hall 1"], [], ["Tag", "Time", "X\n(m)", "Y (m)"], *LOCAL.rows(), ["Total", None, 3, 4]],
        ),
        workbook(
            Early=[LOCAL.columns, *LOCAL[:9].rows()],
            Late=[LOCAL.columns[::-1], *(row[::-1] for row in LOCAL[9:].rows())],
        ),
        parquet(LOCAL),
        parquet(LOCAL.with_columns(pl.col("time").dt.replace_time_zone("Europe/Berlin"), pl.col("x").cast(pl.Float32))),
        parquet(pl.DataFrame([omlox(*fix) for fix in WALK])),
        zipped(**{"007_csv": FRAME.drop("tag").write_csv()}),
        FRAME[:9].write_csv() + FRAME[9:].write_csv(),
        "\n".join(
            f'{t_s} dwm/node/007/uplink/location {{"position":{{"x":{x},"y":{y},"quality":9}}}}' for t_s, x, y in WALK
        ),
        'ne":1}}\n' + lines([pozyx(*fix)] for fix in WALK) + '\n[{"tagId":"00',
    ],
    ids=range(9),
)
def test_containers_read_like_the_clean_file(data):
    assert read(data) == CLEAN


def test_workbooks_dates_and_times_of_day_are_as_typed():
    rows = [["worker", "date", "start", "end"], [7, datetime.fromisoformat("2026-03-02"), time(22), time(6)]]
    typed = b"worker,date,start,end\n7,2026-03-02,22:00,06:00"
    found, clean = (spans.read_roster(io.BytesIO(data), ReadOptions())[0] for data in (workbook(Roster=rows), typed))
    assert found == clean


def test_chosen_columns_and_a_sources_frame_place_the_fixes():
    odd = FRAME.select(Wer="tag", Wann="time", Nord=pl.col("x") - 3, Ost=pl.col("y") + 1, x=99).write_csv()
    columns = {"tag": "Wer", "time": "Wann", "x": "Ost", "y": "Nord"}
    assert read(odd, columns=columns, flip="x", rotation_deg=-90, offset_x_m=3, offset_y_m=-1) == CLEAN


def test_degrees_need_an_origin_and_then_give_metres():
    # At 52.5° north, a degree is 67,910.2 m to the east and 111,277.0 m to the north.
    degrees = FRAME.with_columns(x=13.4 + pl.col("x") / 67_910.2, y=52.5 + pl.col("y") / 111_277.0)
    as_omlox = lines(omlox(*row[1:]) | {"crs": "EPSG:4326"} for row in degrees.rows())
    for data in as_omlox, degrees.write_csv(), degrees.rename({"x": "lon", "y": "lat"}).write_csv():
        with pytest.raises(BadFile, match="Give the origin"):
            read(data)
        found = np.array([row[2:4] for row in read(data, origin="13.4,52.5")["007"]])
        assert found == pytest.approx(np.array([row[2:4] for row in CLEAN["007"]]), abs=3)


def measurements(bad_m):
    rng = np.random.default_rng(0)
    rows = [
        (
            "007",
            t_s,
            anchor.code,
            np.linalg.norm([x - anchor.x_m, y - anchor.y_m, 4.8])
            + rng.normal(0, 0.03)
            + (anchor.code == "A1") * bad_m(rng),
        )
        for t_s, x, y in WALK
        for anchor in SQUARE
    ]
    return pl.DataFrame(rows, ["tag", "time", "anchor", "range"], orient="row")


def as_arrivals(ranges):
    picoseconds = (pl.col("time") * 1000).cast(pl.Int128) * 10**9 + (pl.col("range") / 299_702_547e-12).cast(pl.Int128)
    digits = picoseconds.cast(pl.String)
    return ranges.select("tag", "anchor", toa=pl.format("{}.{}", digits.str.head(-12), digits.str.tail(12)))


@pytest.mark.parametrize("bad_m", [lambda rng: 0, lambda rng: 3, lambda rng: 4 * (rng.random() < 0.3)])
@pytest.mark.parametrize(
    "form", [lambda rows: rows, lambda rows: rows.with_columns(pl.col("range") * 1000), as_arrivals]
)
def test_raw_measurements_become_fixes_despite_one_bad_anchor(form, bad_m):
    (trace,) = reader(form(measurements(bad_m)).write_csv(), lambda: SQUARE).traces()
    off_mm = trace.fixes.select("x_mm", "y_mm").to_numpy() - [row[2:4] for row in CLEAN["007"]]
    assert np.sqrt((off_mm**2).sum(1).mean()) < 100


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (gzip.compress(b"tag,time,x,y\n" + b"\n" * (80 << 20)), "times its size"),
        (zipped(a_zip=zipped(a_zip=zipped(a_zip=zipped(a_csv="x")))), "deep"),
        (gzip.compress(FRAME.write_csv().encode())[:-30], "damaged or incomplete"),
        ('{"a":' * 5000 + "1" + "}" * 5000, "nested"),
        (json.dumps([pozyx(*fix) for fix in WALK], indent=1)[:-50], "not valid JSON"),
        (
            zipped(a_csv="tag,time,x (m),y (m)\n1,1772438400,1,1", b_csv="tag,time,x (mm),y (mm)\n1,1772438401,1,1"),
            "differ",
        ),
        (FRAME.with_columns(time=pl.lit("1.77244E+12")).write_csv(), "rounded the times"),
        (measurements(lambda rng: 0).write_csv(), "anchor layout first"),
    ],
    ids=range(8),
)
def test_what_is_past_a_limit_or_unclear_is_named(data, message):
    with pytest.raises(BadFile, match=message):
        read(data)


def _with_name(function):
    return lambda file, options: function(file, "a.csv", options)


READERS = {
    "traces": lambda file, options: list(TraceReader(file, "a.csv", options, layouts=lambda: SQUARE).traces()),
    "live": lambda file, options: live.read_body(file.read(), options, 1_772_438_400_000),
    "roster": spans.read_roster,
    "assignments": spans.read_assignments,
    "workers": workers.read_workers,
    "anchors": anchors.read_anchors,
    "zones": zones.read_zones,
    "aisles": places.read_aisles,
    "locations": places.read_locations,
    "jobs": jobs.read_jobs,
    "labelled-paths": _with_name(labelled_paths.read_labelled_paths),
    "recordings": _with_name(read_recording),
}
SEEDS = [(kind, "\n".join(rows).encode()) for kind, rows in EXAMPLES.items()] + [
    (kind, data if isinstance(data, bytes) else data.encode())
    for kind in ("traces", "live")
    for data in (
        *(lines(system(*fix) for fix in WALK[:2]) for system in SYSTEMS),
        SAVINGS["JSON"]([omlox(*WALK[0])]),
        zipped(a_csv=FRAME[:3].write_csv()),
        parquet(LOCAL[:3]),
        workbook(A=[LOCAL.columns, *LOCAL[:2].rows()]),
        measurements(lambda rng: 0)[:10].write_csv(float_precision=1),
    )
]
NASTY = [
    b"",
    b"\0",
    b'"',
    b",",
    b"\n",
    b"[",
    b"{}",
    b"null",
    b"1e999",
    b"-",
    b"9" * 30,
    b"\xff",
    b"\\ud800",
    b"NaN",
    b"0",
]
EDITS = st.lists(st.tuples(st.integers(0, 9999), st.integers(0, 25), st.sampled_from(NASTY)), max_size=3)


def damaged(data, edits):
    for place, length, new in edits:
        first = place % (len(data) + 1)
        data = data[:first] + new + data[first + length :]
    return data


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(SEEDS), EDITS)
def test_damaged_file_is_read_or_refused_with_a_sentence(seed, edits):
    with suppress(BadFile):
        assert READERS[seed[0]](io.BytesIO(damaged(seed[1], edits)), ReadOptions("Europe/Berlin"))


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from(",;\t|"),
    st.permutations(FRAME.columns),
    st.sampled_from(["utf-8-sig", "utf-16", "cp1252"]),
    st.booleans(),
)
def test_any_separator_order_and_encoding_read_alike(separator, order, encoding, comma):
    text = "# Süd\n" + FRAME.select(order).write_csv(separator=separator, decimal_comma=comma, line_terminator="\r\n")
    assert read(text.encode(encoding)) == CLEAN
