import json

import pytest
from click.testing import CliRunner

from footwork.commands import main

AISLES = "x1,y1,x2,y2\n0,0,100,0"
LOCATIONS = "location,x,y\n007,10,1\nB,20,1\nC,50,1\nD,100,1"


@pytest.fixture
def run(tmp_path):
    def invoke(command, *options, **files):
        for name, text in {"aisles": AISLES, **files}.items():
            (tmp_path / f"{name}.csv").write_text(text)
            options += (f"--{name}", str(tmp_path / f"{name}.csv"))
        return CliRunner().invoke(main, [command, *options], catch_exceptions=False)

    return invoke


def picks(*lines, header="job,time,location"):
    return "\n".join([header, *(f"J{day},2026-03-{day:02} 08:00:00,{line}" for day, line in enumerate(lines, 1))])


def swaps(run, jobs, locations=LOCATIONS):
    result = run("slot", "--depot", "0,0", "--swaps", "3", "--json", jobs=jobs, locations=locations)
    return [(row["location"], row["with"], row["saving"]) for row in json.loads(result.stdout)], result


def test_slot_lists_swaps_with_their_forecast(run):
    found, result = swaps(run, picks(*"dDDDDDDDD"))
    assert (found, result.exit_code) == ([("D", "007", 0.9)], 0)
    table = run("slot", "--depot", "0,0", "--swaps", "1", jobs=picks(*"DDDDDD"), locations=LOCATIONS).stdout
    assert table.splitlines()[1].split()[:3] == ["D", "007", "90.0"]


def test_slot_follows_a_sku_that_has_moved(run):
    assert swaps(run, picks(*["gone,X"] * 8, "C,X", header="job,time,location,SKU"))[0] == [("C", "007", 0.8)]


def test_slot_keeps_to_classes_and_locks(run):
    locations = "location,x,y,class,locked\n007,10,1,cold,\nB,20,1,dry,yes\nC,50,1,dry,no\nD,100,1,Dry,"
    assert swaps(run, picks(*"DDDDDD"), locations)[0] == [("D", "C", 0.5)]


@pytest.mark.parametrize("header", ["time", "date"])
@pytest.mark.parametrize("spelling", ["2026-03-{}", "{}.03.2026", "03/{}/2026", "202603{}"])
def test_slot_takes_dates_alone(run, header, spelling):
    # The oldest lines come last, so only their dates tell that the SKU has left C.
    lines = [f"J{day},{spelling.format(day)},{'D' if day > 13 else 'C'},X" for day in range(20, 10, -1)]
    found, result = swaps(run, "\n".join([f"job,{header},location,sku", *lines]))
    assert (found, result.exit_code) == ([("D", "007", 0.9)], 0)


def test_slot_needs_no_times(run):
    assert swaps(run, "job,location\n1,D\n2,D\n3,D")[0] == [("D", "007", 0.9)]


def test_slot_names_an_unknown_location_and_uses_the_rest(run):
    found, result = swaps(run, picks(*"DDDZDD"))
    assert (found, result.exit_code) == ([("D", "007", 0.9)], 1)
    assert "not among the locations, first in row 5: “Z”" in result.stderr


@pytest.mark.parametrize(("depot", "message"), [("5", "X,Y"), ("nan,0", "X,Y"), ("0,40", "40.0 m from the nearest")])
def test_slot_refuses_a_bad_depot(run, depot, message):
    result = run("slot", "--depot", depot, "--swaps", "1", jobs=picks(*"DD"), locations=LOCATIONS)
    assert result.exit_code and message in result.stderr


def test_batch_joins_jobs_of_one_depot_and_names_those_that_it_cannot_take(run):
    jobs = {"007": [0, 90], "B": [0, 10], "C": [0, 80], "D": [100, 85], "E": [0], "big": [0, 1, 2, 3]}
    stops = "job,x,y\n" + "".join(f"{job},{x},0\n" for job, own in jobs.items() for x in own) + "off,0,0\noff,9,40"
    result = run("batch", "--capacity", "2", "--json", stops=stops)
    trips = json.loads(result.stdout)
    assert [(trip["jobs"], trip["length_m"]) for trip in trips] == [
        (["007", "C"], 180),
        (["B"], 20),
        (["E"], 0),
        (["D"], 30),
    ]
    assert sorted(trips[0]["stops"]) == [["007", 1], ["C", 1]]
    assert result.exit_code == 1
    assert "job “big” has 3 lines, over the capacity of 2" in result.stderr
    assert "job “off” is unreachable" in result.stderr


def test_batch_prints_a_table(run):
    result = run("batch", "--capacity", "5", stops="job,x,y\nA,0,0\nA,30,0\nB,0,0\nB,20,0")
    assert (result.exit_code, result.stdout.splitlines()[1].split()) == (0, ["A", "B", "2", "60.0"])
