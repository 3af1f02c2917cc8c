import json
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.utils import timezone

from analytics.undoing.uploads import undo
from warehouse.jobs.models import JobPart

HEADER = "job,line,location,time,created\n"


def listed(*locations, created=""):
    return "".join(f"K7,,{location},,{created}\n" for location in locations)


def done(*locations, at="2026-03-02T08:00Z"):
    return "".join(f"K7,,{location},{at},\n" for location in locations)


def open_locations(depot):
    return [line.location for job in depot.site.jobs.filter(end=None) for line in job.lines]


def send(depot, *files):
    return [depot.add("jobs", HEADER + rows) for rows in files][-1]


@pytest.mark.parametrize(
    ("files", "left"),
    [
        pytest.param([done("R1"), listed("R1")], ["R1"], id="used again"),
        pytest.param([done("R1") + listed("R1")], ["R1"], id="used again in one file"),
        pytest.param([done("R1"), listed("R1"), done("R1")], ["R1"], id="old confirmation sent again"),
        pytest.param(["K7,1,R1,2026-03-02 08:00,", "K7,1,R5,,"], ["R5"], id="line numbers used again"),
        pytest.param([listed("R1"), done("R1"), listed("R1", "R5")], ["R1", "R5"], id="other lines"),
        pytest.param([listed("R1"), done("R1"), listed("R1", created="2026-03-03")], ["R1"], id="created later"),
        pytest.param([listed("R1"), done("R1"), listed("R1") + "K8,,R2,2026-03-04 08:00,"], ["R1"], id="later export"),
        pytest.param([listed("R1", created="2026-03-09"), done("R1")], ["R1"], id="history comes late"),
        pytest.param([done("R1"), listed("R1"), done("R1", at="2026-03-03T08:00Z")], [], id="done again"),
        pytest.param([listed("R1", "R2"), done("R1", "R2"), listed("R1", "R2")], [], id="stale list"),
        pytest.param([listed("R1", "R2"), done("R1", "R2"), listed("R2")], [], id="stale rest"),
        pytest.param([listed("R1", "R2"), done("R1"), listed("R1", "R2", "R3")], ["R2", "R3"], id="line added"),
        pytest.param([done("R1"), listed("R1", created="2026-03-02 06:00")], [], id="stale by its date"),
        pytest.param(["K7,700123,R1,2026-03-02 08:00,", "K7,700123,R1,,"], [], id="stale by its task"),
        pytest.param([listed("R1") + done("R1"), listed("R1")], [], id="joined exports"),
    ],
)
def test_open_lines_are_new_work_or_stale_however_often_the_last_file_is_sent(depot, files, left):
    send(depot, *files)
    assert open_locations(depot) == left
    assert send(depot, files[-1]).new == 0
    assert open_locations(depot) == left


def test_list_that_comes_just_after_the_work_is_stale_unless_it_has_other_lines(depot):
    stale = send(depot, done("R1", "R2", at=(timezone.now() - timedelta(hours=1)).isoformat()), listed("R1", "R2"))
    assert (open_locations(depot), stale.new) == ([], 0)
    other = send(depot, listed("R1", "R5"))
    assert open_locations(depot) == ["R1", "R5"]
    undo(other)
    assert open_locations(depot) == []


def task(item, location, actual, minute=None):
    return {
        "WarehouseOrder": "40",
        "WarehouseTask": "700123",
        "WarehouseTaskItem": item,
        "SourceStorageBin": location,
        "TargetQuantityInBaseUnit": 9,
        "ActualQuantityInBaseUnit": actual,
        "WhseTaskConfUTCDateTime": minute and f"2026-03-02T08:{minute}:00Z",
    }


ITEMS = [task("1", "R1", 5, 10), task("2", "R4", 4, 15)]


def lines(depot):
    return [(line.location, line.quantity, bool(line.ms)) for job in depot.site.jobs.all() for line in job.lines]


@pytest.mark.parametrize(
    "files", [[{"value": ITEMS}], ITEMS, [{"d": {"results": ITEMS}}, ITEMS[0] | {"WarehouseTaskItem": "0001"}]]
)
def test_each_item_of_a_task_counts_and_the_open_task_has_its_target(depot, files):
    depot.add("jobs", json.dumps(task("0", "R1", 0)))
    assert lines(depot) == [("R1", 9, False)]
    for content in files:
        depot.add("jobs", json.dumps(content))
    assert lines(depot) == [("R1", 5, True), ("R4", 4, True)]


def test_items_that_were_stored_without_their_numbers_are_not_doubled(depot):
    depot.add("jobs", json.dumps(ITEMS))
    part = JobPart.objects.get()
    part.lines = [line[:9] for line in part.lines]
    part.save()
    depot.add("jobs", json.dumps(ITEMS[1]))
    assert lines(depot) == [("R1", 5, True), ("R4", 4, True)]


def test_types_ignore_letter_case_within_and_across_uploads(depot):
    depot.add("jobs", "job,type\nA,Pick\nB,pick")
    assert depot.add("jobs", "job,type\nA,PICK\nC,PICK").new == 1
    assert [job.type for job in depot.site.jobs.all()] == ["Pick"] * 3


def test_upgrade_joins_the_spellings_of_a_type(depot):
    depot.roster("W1,2026-03-02 06:00,2026-03-02 14:00,,,")
    depot.add("jobs", "job,worker,type,time\n" + "\n".join(f"{job},W1,Pick,2026-03-02 08:00" for job in "ABC"))
    depot.site.jobs.filter(code="A").update(type="PICK")
    before = depot.site.shifts.get().jobs_revision
    import_module("warehouse.jobs.migrations.0002_one_spelling_of_types").join_spellings(apps, None)
    assert {job.type for job in depot.site.jobs.all()} == {"Pick"}
    assert depot.site.shifts.get().jobs_revision == before + 1


def test_unreadable_quantity_is_named_and_null_in_the_api(depot, admin):
    assert "count as unknown: 1, first in row 2" in " ".join(depot.add("jobs", "job,bin,qty\nA,R1,lots\nA,R2,0").notes)
    (job,) = admin.get("/api/v1/sites/north/jobs/").json()["results"]
    assert [line["quantity"] for line in job["lines"]] == [None, 0]
