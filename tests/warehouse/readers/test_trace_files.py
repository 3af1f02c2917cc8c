"""Trace files as people save them."""

import io
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from warehouse.readers.options import ReadOptions
from warehouse.readers.problems import BadFile
from warehouse.readers.traces import TraceReader

BERLIN = ZoneInfo("Europe/Berlin")
START = datetime(2026, 3, 20, 7, tzinfo=UTC)
TIMES = [START + timedelta(seconds=index / 2) for index in range(40)]


def table(header="tag,time,x,y", time=datetime.isoformat, number=str, separator=",", tag="007"):
    rows = ([tag, time(moment), number(10 + index * 0.625), number(4.5)] for index, moment in enumerate(TIMES))
    return "\n".join([header, *map(separator.join, rows)]) + "\n"


def read(content, **options):
    data = content if isinstance(content, bytes) else content.encode()
    reader = TraceReader(io.BytesIO(data), "export.csv", ReadOptions("Europe/Berlin", **options))
    return {trace.tag: trace.fixes.sort("t_ms").rows() for trace in reader.traces()}


def local(pattern):
    return lambda moment: moment.astimezone(BERLIN).strftime(pattern)


SAVED = {
    "byte order mark and CRLF": table().replace("\n", "\r\n").encode("utf-8-sig"),
    "CR": table().replace("\n", "\r"),
    "UTF-16 with tabs": table().replace(",", "\t").encode("utf-16"),
    "Windows-1252 title": ("Export für März\n\n" + table()).encode("cp1252"),
    "semicolons and decimal commas": table("Tag;Time;X;Y", number=lambda n: str(n).replace(".", ","), separator=";"),
    "quotes and spaces": table('"tag", "time", "x", "y"', separator=" , "),
    "empty rows": table().replace("\n", "\n,,,\n\n"),
    "index column": pl.read_csv(table().encode(), infer_schema=False).with_row_index("").write_csv(),
    "units in the header": table(
        "Tag ID,ts in ms,x (cm),y (cm)", lambda t: f"{t.timestamp() * 1e3:.0f}", lambda n: str(n * 100)
    ),
    "bare millimetres": table("tagId,timestamp,pos_x,pos_y", number=lambda n: f"{n * 1000:.0f}"),
    "epoch seconds": table(time=lambda t: str(t.timestamp())),
    "epoch nanoseconds": table(time=lambda t: str(int(t.timestamp() * 1000) * 10**6)),
    "local ISO": table(time=local("%Y-%m-%d %H:%M:%S.%f")),
    "German dates": table(time=local("%d.%m.%Y %H:%M:%S.%f")),
    "American dates": table(time=local("%m/%d/%Y %I:%M:%S.%f %p")),
}


@pytest.mark.parametrize("form", SAVED)
def test_reads_like_the_clean_file(form):
    clean = read(table())
    assert clean["007"][1] == ("", START.timestamp() * 1000 + 500, 10_625, 4500, None)
    assert read(SAVED[form]) == clean


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("tag,time,x,y\n", "no rows"),
        (b"PK\x03\x04...", "damaged"),
        ("tag,when,x,y\n1,2,3,4", "no column for time"),
        (table("x,time,X,y"), "could both be x"),
        (table(time=lambda t: str(t.second)), "tell no date"),
        (table(time=local("03/04/%Y %H:%M:%S.%f")), "day first or month first"),
        (table(number=lambda n: f"{n * 100:.0f}"), "Choose the unit"),
        (table(number=lambda n: "n/a"), "In row 2, x or y is missing"),
    ],
)
def test_what_cannot_be_read_without_guessing_is_named(content, message):
    with pytest.raises(BadFile, match=message):
        read(content)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("tag", ["Süd", "Zoë €", "ñ"])
def test_accents_survive(tag, encoding):
    assert list(read(f"tag,time,x,y\n{tag},2026-03-20 08:00,1,2".encode(encoding))) == [tag]


def test_file_without_tags_is_one_tag():
    text = table("note,time,x,y")
    assert (list(read(text)), list(read(text, tag="T7"))) == (["export"], ["T7"])


def test_local_times_in_the_repeated_hour_follow_the_order_of_rows():
    night = [datetime(2026, 10, 24, 23, 30, tzinfo=UTC) + timedelta(minutes=minute) for minute in range(180)]
    text = "time,x,y\n" + "\n".join(f"{local('%Y-%m-%d %H:%M:%S')(moment)},1,2" for moment in night)
    assert [row[1] for row in read(text)["export"]] == [moment.timestamp() * 1000 for moment in night]


@pytest.mark.parametrize(
    ("header", "row", "cause"),
    [
        ("Asset,time,x,y", "{who},{time},{x},{y}", "several tags"),
        ("tag;time;x (mm);y (mm)", "{who};{time};{x}.116;{y}.004", "decimal mark"),
        ("tag,time,x (m),y (m),unit", "{who},{time},{x},{y},ft", "both ft and m"),
    ],
)
def test_file_that_would_give_a_wrong_distance_names_the_cause(header, row, cause):
    rows = (row.format(who=who, time=1772438400 + at, x=5 + at, y=5 + 20 * who) for at in range(40) for who in (0, 1))
    with pytest.raises(BadFile, match=cause):
        list(TraceReader(io.BytesIO("\n".join([header, *rows]).encode()), "a.csv", ReadOptions()).traces())


def test_unit_column_and_a_zone_in_the_header_are_heeded():
    def read(**options):
        file = io.BytesIO(b"tag,Time (EST),x,y,unit\nA,2026-01-05 03:00:00,10,10,feet")
        return next(TraceReader(file, "a.csv", ReadOptions(columns={"time": "Time (EST)"}, **options)).traces()).fixes

    assert read(timezone="America/New_York")["x_mm"].to_list() == [3048]
    with pytest.raises(BadFile, match="another time zone"):
        read(timezone="Europe/Berlin")
