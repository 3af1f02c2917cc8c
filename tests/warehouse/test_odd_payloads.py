"""No payload stops a feed, or harms the fixes that come with it."""

import json
import random

import polars as pl
import pytest
from django.utils import timezone

from tests.feeds import START_S
from tests.odd_messages import good_fixes, odd_payload, odd_record, plain
from warehouse.feeds.live import source_named, store_messages
from warehouse.feeds.models import LiveBatch
from warehouse.feeds.sources import save_source
from warehouse.health.alerts import alerts_of
from warehouse.readers import live
from warehouse.readers.live import Message, read_messages
from warehouse.readers.options import ReadOptions

NOW_MS = START_S * 1000
FIXES = "/api/v1/sites/north/fixes/"


def messages_of(*records, topic="rtls/T1"):
    return [Message(topic, json.dumps(each).encode(), NOW_MS + 500 * step, False) for step, each in enumerate(records)]


def good_ones_stored():
    fixes = pl.concat(pl.read_parquet(bytes(data)) for data in LiveBatch.objects.values_list("data", flat=True))
    return sorted(fixes.filter(pl.col("tag").str.starts_with("good")).select("tag", "t_ms", "x_mm", "y_mm").rows())


@pytest.mark.parametrize("seed", range(3))
def test_listener_loses_no_good_fix_among_odd_messages(depot, seed, caplog):
    generator = random.Random(seed)
    records, expected = zip(*good_fixes(generator, 16), strict=True)
    payloads = [json.dumps(each).encode() for each in records] + [odd_payload(generator) for _ in range(50)]
    generator.shuffle(payloads)
    store_messages(source_named(depot.site, None), [Message("a/b", each, NOW_MS, False) for each in payloads])
    assert good_ones_stored() == sorted(expected) and not caplog.records
    assert depot.analyse().errors == []


@pytest.mark.parametrize("seed", range(3, 6))
def test_endpoint_loses_no_good_fix_among_odd_records(admin, seed):
    generator = random.Random(seed)
    records, expected = zip(*good_fixes(generator, 16), strict=True)
    body = [*records, *(odd_record(generator) for _ in range(50))]
    generator.shuffle(body)
    assert admin.post(FIXES, json.dumps(body), "application/json").status_code == 202
    assert good_ones_stored() == sorted(expected)


@pytest.mark.parametrize("first", ['{"tag": "T1", "ti', "[[", '{"x": 1,}', "online"])
def test_broken_first_line_costs_none_of_the_lines_after_it(admin, first):
    lines = [first, *(json.dumps(plain(START_S + step, 1 + step, 1, "good")) for step in range(3))]
    assert admin.post(FIXES, "\n".join(lines), "application/x-ndjson").status_code == 202
    assert [x_mm for _, _, x_mm, _ in good_ones_stored()] == [1000, 2000, 3000]


@pytest.mark.parametrize(
    ("odd", "cause"),
    [
        ({"x": 25_000}, "Choose the source's unit"),
        ({"time": "03/04/2026 10:00:00"}, "day first or month first"),
        ({"x": "1,234"}, "decimals or thousands"),
        ({"X": 2}, "could both be x"),
    ],
)
def test_message_that_raises_a_question_is_rejected_and_counted(depot, odd, cause):
    source = source_named(depot.site, None)
    store_messages(source, messages_of(plain(START_S, 1, 1, "T1") | odd))
    store_messages(source, messages_of(plain(START_S, 1, 1, "T1") | odd, plain(START_S + 1, 2, 1, "T1")))
    depot.analyse()
    source.refresh_from_db()
    assert depot.site.uploads.get().counts == "1 new, 0 repeated, 2 rejected" and cause in source.problem


@pytest.mark.parametrize("key", ["received", "Received", "repeated", "topic", "Topic", "message", "row"])
def test_payloads_own_key_is_not_taken_for_what_the_listener_knows(key):
    batch = read_messages(messages_of({"x": 1, "y": 2, key: "yes"}), ReadOptions(), NOW_MS)
    assert batch.fixes.select("tag", "t_ms").rows() == [("rtls/T1", NOW_MS)]


def test_failure_of_the_reader_itself_costs_only_the_message_that_causes_it(monkeypatch):
    def fail_on_one(rows, *arguments):
        assert "T3" not in rows["tag"]
        return in_floor_mm(rows, *arguments)

    in_floor_mm = live.in_floor_mm
    monkeypatch.setattr(live, "in_floor_mm", fail_on_one)
    batch = read_messages(messages_of(*(plain(START_S, 1, 1, f"T{tag}") for tag in range(9))), ReadOptions(), NOW_MS)
    assert len(batch.fixes) == 8 and [(each["count"], each["rows"]) for each in batch.rejections] == [(1, [4])]


def test_endpoint_rejects_an_odd_row_of_a_table_by_its_number(admin):
    rows = ["tag,time,x,y", f"T1,{START_S},1,1", f'T1,{START_S + 1},"1,234",1', "T1,03/04/2026 10:00:00,2,1"]
    receipt = admin.post(FIXES, "\n".join(rows), "text/csv").json()
    assert receipt["stored"] == 1 and sorted(each["rows"] for each in receipt["rejections"]) == [[3], [4]]


def test_batch_that_is_mostly_in_another_unit_is_refused_whole(admin):
    body = [plain(START_S + step, x, 500, "T1") for step, x in enumerate((900, 1500, 2100))]
    assert admin.post(FIXES, body, "application/json").status_code == 400


def test_admins_are_alerted_while_a_feed_sends_only_what_leaves_a_question_open(depot):
    source, fix = source_named(depot.site, None), {"tag": "T1", "time": START_S, "x": 12.5, "y": 4}
    in_millimetres = fix | {"tag": "T2", "x": 12_500, "y": 4000}
    store_messages(source, messages_of(fix, in_millimetres))
    assert list(alerts_of(depot.site, timezone.now())) == []
    store_messages(source, messages_of(in_millimetres))
    assert "until it is set up" in next(alerts_of(depot.site, timezone.now())).text
    save_source(source, source.name, {"unit": "mm"})
    assert list(alerts_of(depot.site, timezone.now())) == []
