import json

import pytest
from click.testing import CliRunner

from analytics.undoing.uploads import undo
from footwork.commands import main
from warehouse.jobs.locations import location_map
from warehouse.workforce.people import give_alias

PLAIN = "job,worker,location,time\n"
FIRST, SECOND = "J1,A,B1,2026-03-02 08:01:00\n", "J1,A,B2,2026-03-02 08:02:00\n"


def jobs(depot):
    return sorted(
        (job.code, job.user, job.end and f"{job.end:%d %H:%M}", [line.location for line in job.lines])
        for job in depot.site.jobs.all()
    )


@pytest.mark.parametrize(
    "text",
    [
        PLAIN + FIRST + SECOND + "J2,,B3,",
        "WarehouseOrder;WarehouseTask;ConfirmedByUser;SourceStorageBin;DestinationStorageBin;WhseTaskConfUTCDateTime\n"
        "J1;2;A;B2    ;OUT;20260302070200\nJ1;1;A;B1    ;OUT;20260302070100\nJ2;3;;B3;OUT;0",
        "WorkId,WorkType,UserId,WMSLocationId,WorkInProcessUTCDateTime,WorkClosedUTCDateTime,WorkStatus\n"
        "J1,Pick,A,B1,2026-03-02 07:00:00,2026-03-02 07:01:00,Closed\n"
        "J1,Put,A,B2,1900-01-01 00:00:00,2026-03-02 07:02:00,Closed\n"
        "J2,Pick,,B3,1900-01-01 00:00:00,1900-01-01 00:00:00,Open\nJ3,Pick,,B3,1900-01-01,1900-01-01,Cancelled",
        "reference,location_id,location_dest_id,date,state,Responsible\n"
        "J1,B1,Out,2026-03-02 08:02:00,done,A\nJ1,B2,Out,2026-03-02 08:02:00,done,A\n"
        "J2,B3,Out,2026-03-02 09:00:00,assigned,",
        "Job;Picker;Bin;Date;Time\nJ1;A;B1;02.03.2026;08:01\nJ1;A;B2;02.03.2026;08:02\nJ2;;B3;;",
    ],
)
def test_each_systems_export_gives_the_same_jobs_however_often_it_is_sent(depot, text):
    depot.add("jobs", text)
    ids = list(depot.site.jobs.values_list("pk", flat=True))
    assert jobs(depot) == [("J1", "A", "02 07:02", ["B1", "B2"]), ("J2", "", None, ["B3"])]
    assert depot.add("jobs", text).new == 0
    assert list(depot.site.jobs.values_list("pk", flat=True)) == ids


def test_open_job_becomes_done_piece_by_piece_and_undo_reopens_it(depot):
    depot.add("jobs", PLAIN + "J1,,B1,\nJ1,,B2,")
    depot.add("jobs", PLAIN + FIRST)
    assert [job[2:] for job in jobs(depot)] == [(None, ["B2"]), ("02 07:01", ["B1"])]
    last = depot.add("jobs", PLAIN + SECOND)
    depot.add("jobs", PLAIN + "J1,,B1,\nJ1,,B2,")
    assert jobs(depot) == [("J1", "A", "02 07:02", ["B1", "B2"])]
    undo(last)
    assert len(jobs(depot)) == 2


def test_corrected_line_replaces_itself_and_a_number_used_again_does_not(depot):
    depot.add("jobs", PLAIN + FIRST + SECOND)
    assert depot.add("jobs", PLAIN + FIRST.replace("B1", "B9") + SECOND.replace("08:02", "08:05")).new == 2
    depot.add("jobs", PLAIN + FIRST.replace("-02 ", "-03 "))
    assert jobs(depot) == [("J1", "A", "02 07:05", ["B9", "B2"]), ("J1", "A", "03 07:01", ["B1"])]


def test_unreadable_time_is_rejected_and_does_not_open_the_job(depot):
    upload = depot.add("jobs", PLAIN + FIRST + "J2,A,B1,soon\nJ3,A,B1,2026-03-02\n,A,B1,")
    assert upload.rejected == 3 and len(jobs(depot)) == 1


def test_unknown_workers_and_bins_are_listed_and_mended(depot, admin):
    depot.add("workers", "worker\nW1\nW2")
    depot.add("locations", "location,x,y\nb1 ,1,1")
    assert "Unknown workers, listed under Unmatched jobs: A." in depot.add("jobs", PLAIN + FIRST + SECOND).notes
    listed = admin.get("/api/v1/sites/north/unmatched/").json()["results"]
    assert [(row["kind"], row["name"]) for row in listed] == [("worker", "A"), ("location", "B2")]
    admin.post("/sites/north/jobs/mend/", {"user": "A", "worker": "W1"})
    admin.post("/sites/north/jobs/mend/", {"location": "B2", "x_m": 2, "y_m": 3})
    depot.analyse()
    assert admin.get("/api/v1/sites/north/unmatched/").json()["results"][0]["kind"] == "no_shift"
    job = depot.site.jobs.get()
    assert job.worker.code == "W1"
    give_alias(depot.site.workers.get(code="W2"), "wms", "a", job.start)
    depot.analyse()
    assert depot.site.jobs.get().worker.code == "W2"


def test_locations_and_aisles_update_and_undo(depot, admin):
    depot.add("locations", "location,x,y\nB1,1,1\nB2,2,2")
    moved = depot.add("locations", "Bin;X (cm);Y (cm)\nB1;100;100\nB2;500;200")
    assert (moved.new, moved.repeated) == (1, 1) and location_map(depot.site)["x"].to_list() == [1, 5]
    undo(moved)
    assert location_map(depot.site)["x"].to_list() == [1, 2]
    depot.add("aisles", "x1,y1,x2,y2\n0,0,9,0")
    admin.post("/sites/north/aisles/", {"corners": "[[5, 0.4], [5.2, 8]]"})
    assert "2 parts" in depot.add("aisles", "x1,y1,x2,y2\n0,0,20,0\n0,30,9,30").notes[0]
    aisles = admin.get("/api/v1/sites/north/aisles/").json()["results"]
    assert [[each[f"{end}_m"] for end in ("x1", "y1", "x2", "y2")] for each in aisles] == [
        [5, 0, 5, 8],
        [0, 0, 20, 0],
        [0, 30, 9, 30],
    ]


def test_route_command_gives_both_lengths_and_names_an_unreachable_stop(tmp_path):
    (tmp_path / "a.csv").write_text("x1,y1,x2,y2\n0,0,30,0")
    (tmp_path / "s.csv").write_text("job,x,y\n007,0,0\n007,20,0\n007,10,0\n007,30,0\nB,0,0\nB,9,40")
    result = CliRunner().invoke(
        main, ["route", "--aisles", f"{tmp_path}/a.csv", "--stops", f"{tmp_path}/s.csv", "--json"]
    )
    (found,) = json.loads(result.stdout)
    assert (found["job"], found["given_m"], found["best_m"], sorted(found["best_order"])) == (
        "007",
        80,
        60,
        [0, 1, 2, 3],
    )
    assert result.exit_code == 1 and "row 7: the stop at 9, 40 of job “B” is unreachable" in result.stderr


@pytest.mark.parametrize(
    ("later", "left"),
    [
        ("J1,B,B7,2026-03-02 08:00:00\nJ1,B,B8,2026-03-02 08:09:00", [["B1", "B2"], ["B7", "B8"]]),
        ("J1,A,B3,2026-03-02 08:02:00\nJ1,A,B4,2026-03-02 08:03:00", [["B1", "B2", "B3", "B4"]]),
        (FIRST + FIRST + SECOND, [["B1", "B1", "B2"]]),
        (FIRST + SECOND + FIRST + SECOND, [["B1", "B2"]]),
    ],
)
def test_later_upload_takes_only_lines_that_it_tells_again(depot, later, left):
    depot.add("jobs", PLAIN + FIRST + SECOND)
    depot.add("jobs", PLAIN + later)
    assert [job[3] for job in jobs(depot)] == left


def test_open_jobs_keep_their_order_and_lose_just_the_lines_that_are_settled(depot):
    depot.add("jobs", "job,location\nZ,b1\nZ,B2\nZ,B3\nA,B1")
    assert [job.code for job in depot.site.jobs.all()] == ["Z", "A"]
    depot.add("jobs", "job,line,location,time,status\nZ,1,B1,2026-03-02 08:00,done\nZ,2,B2,,cancelled")
    assert {job.code: [line.location for line in job.lines] for job in depot.site.jobs.filter(end=None)} == {
        "A": ["B1"],
        "Z": ["B3"],
    }
    assert "Is “Scan Time” the time" in depot.upload("jobs", "job,Scan Time\nJ,2026-03-02 08:00").run.errors[0]


def test_row_that_cancels_a_line_is_new_the_first_time(depot):
    depot.add("jobs", "job,location\nJ,B1\nJ,B2")
    uploads = [depot.add("jobs", "job,location,status\nJ,B2,cancelled") for _ in range(2)]
    assert [(upload.new, upload.repeated) for upload in uploads] == [(1, 0), (0, 1)]


def test_unknown_state_of_a_line_with_a_time_is_named(depot):
    rows = (f"{state},{state},2026-03-02 08:00" for state in ("Closed", "C", "Pending", "Blocked"))
    notes = depot.add("jobs", "\n".join(["job,status,time", *rows])).notes
    assert "Lines with a time count as done, also in these unknown states: Blocked." in notes
