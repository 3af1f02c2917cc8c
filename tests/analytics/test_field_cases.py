"""Faults that users report against tracking and attendance products, from file to report."""

import csv
import io
import json
import re
from datetime import date, timedelta

import numpy as np
import openpyxl
import polars as pl
import pytest
from pytest import approx

from analytics.reporting.workload import by_group
from tests.depot import Depot, as_csv
from tests.walks import laps, pacing, still, straight
from warehouse.members.roles import add_member
from warehouse.workforce.stand_ins import never_assigned

WORKLOAD = "/api/v1/sites/north/workload/"


def test_zeros_blanks_and_nan_are_counted_and_change_no_distance(depot):
    t_s, xy_m, true_m = laps()
    rows = as_csv(depot.fixes("T1", "2026-03-02 08:00", (t_s, xy_m))).splitlines()
    for index, place in zip(range(10, 310, 10), ["0,0", ",", "NaN,NaN"] * 10, strict=True):
        rows[index] = ",".join([*rows[index].split(",")[:2], place])
    upload = depot.add("traces", "\n".join(rows))
    assert [each["count"] for each in upload.rejections] == [20, 10]
    assert upload.rejections[1]["rows"][:2] == [11, 41]
    assert depot.report()[0]["distance_m"] == approx(true_m, rel=0.015)


def test_order_of_rows_and_of_uploads_changes_nothing(depot):
    fixes = depot.fixes("T1", "2026-03-02 08:58", laps())
    depot.traces(fixes)
    other = Depot("south", "Europe/Berlin")
    other.traces(fixes[250:].sample(fraction=1, shuffle=True, seed=1))
    other.analyse()
    other.traces(fixes[:250].reverse())
    assert other.figures() == depot.figures()


def test_repeated_and_overlapping_files_add_nothing(depot):
    fixes = depot.fixes("T1", "2026-03-02 08:00", laps())
    depot.traces(fixes[:300])
    assert depot.traces(fixes[200:]).counts == "201 new, 100 repeated, 0 rejected"
    before = depot.figures()
    assert depot.traces(fixes).counts == "0 new, 501 repeated, 0 rejected"
    assert depot.analyse().summary == "Everything was up to date"
    assert depot.figures() == before


def test_two_positions_for_one_instant_give_the_same_whichever_came_first(depot):
    fixes = depot.walk("T1", "2026-03-02 08:00")
    rival = fixes[50:90].with_columns(pl.col("y") + 0.5)
    other = Depot("south", "Europe/Berlin")
    for each, order in (depot, [fixes, rival]), (other, [rival, fixes]):
        for table in order:
            each.traces(table)
    assert other.figures() == depot.figures()


def test_late_fix_goes_to_whoever_wore_the_tag_then(depot):
    depot.roster("A,2026-03-02 13:00,2026-03-02 14:00,T1", "B,2026-03-02 14:00,2026-03-02 15:00,T1")
    fixes = depot.walk("T1", "2026-03-02 13:57", minutes=5)
    late = pl.col("time").is_between(fixes["time"][240], fixes["time"][359])
    depot.traces(fixes.filter(~late))
    assert depot.distances() == {"A": 120, "B": 120}
    depot.traces(fixes.filter(late))
    assert depot.analyse().summary == "1 shift analysed"
    assert depot.distances() == {"A": 180, "B": 120}


def test_unknown_tag_is_kept_apart_and_counts_once_assigned(depot):
    depot.roster("A,2026-03-02 08:00,2026-03-02 08:02,T1")
    upload = depot.traces(depot.walk("T1", "2026-03-02 08:00"), depot.walk("T9", "2026-03-02 08:00", minutes=3))
    assert "T9" in upload.notes[0]
    assert [tag.code for tag in never_assigned(depot.site.tags.all())] == ["T9"]
    assert depot.distances() == {"A": 120}
    depot.add("assignments", "worker,tag,start\nB,T9,2026-03-01 00:00")
    assert depot.distances() == {"A": 120, "B": 180}


def test_evening_walk_in_los_angeles_has_one_date_everywhere(db, client):
    depot = Depot("north", "America/Los_Angeles")
    depot.traces(depot.walk("T1", "2026-03-02 17:00"))
    (row,) = depot.report()
    add_member(depot.site, "mo", "manager")
    client.force_login(depot.site.memberships.get().user)
    listed = client.get(WORKLOAD, {"from": "2026-03-02", "to": "2026-03-02"}).json()["results"][0]
    assert (listed["date"], listed["start"]) == ("2026-03-02", "2026-03-02T17:00:00-08:00")
    assert "2026-03-02,2026-03-02T17:00:00-08:00" in client.get(WORKLOAD, {"format": "csv"}).getvalue().decode()
    sheet = openpyxl.load_workbook(io.BytesIO(client.get(WORKLOAD, {"format": "xlsx"}).getvalue())).active
    assert [str(sheet[cell].value) for cell in ("D2", "E2")] == ["2026-03-02 00:00:00", "2026-03-02 17:00:00"]
    for page in "", "timelines/", f"workers/{row['worker_id']}/":
        text = client.get(f"/sites/north/{page}").text
        assert re.search(r"\b2 Mar", text) and not re.search(r"\b3 Mar", text)


@pytest.mark.parametrize(("day", "hours"), [(date(2026, 10, 24), 9), (date(2026, 3, 28), 7)])
@pytest.mark.parametrize("basis", ["roster", "pattern"])
def test_night_on_which_the_clocks_change(depot, day, hours, basis):
    if basis == "roster":
        depot.roster(f"A,{day} 22:00,{day + timedelta(days=1)} 06:00,T1")
    else:
        depot.site.patterns.create(name="Night", starts_at="22:00", ends_at="06:00")
    depot.traces(depot.fixes("T1", f"{day} 22:00", pacing(hours * 3600 - 2, hz=0.5)))
    (row,) = depot.report()
    assert (row["date"], row["basis"], row["coverage"]) == (day, basis, 1)
    assert sum(row["status_seconds"].values()) == hours * 3600


def test_long_night_is_one_shift_on_the_date_that_it_began(depot):
    depot.traces(
        depot.fixes("T1", "2026-03-02 18:00", pacing(13 * 3600, hz=0.2)),
        depot.fixes("T1", "2026-03-03 14:00", pacing(3600, hz=0.2)),
    )
    shifts = [(str(row["date"]), row["start"].hour, row["end"].hour, row["shift"]) for row in depot.report()]
    assert shifts == [("2026-03-02", 18, 7, "Night"), ("2026-03-03", 14, 15, "Afternoon")]


def test_missing_hours_are_no_signal(depot):
    depot.roster("A,2026-03-02 06:00,2026-03-02 14:00,T1")
    depot.traces(depot.fixes("T1", "2026-03-02 06:00", pacing(6.5 * 3600, hz=0.5)))
    (row,) = depot.report()
    assert (row["status_seconds"]["no_signal"], row["coverage"], row["state"]) == (5400, 0.8125, "complete")


def test_shifts_without_enough_data_stay_out_of_averages(depot):
    depot.roster(*(f"{name},2026-03-02 08:00,2026-03-02 08:04,T{name}" for name in "ABC"))
    depot.traces(depot.walk("TA", "2026-03-02 08:00", minutes=4), depot.walk("TB", "2026-03-02 08:00", minutes=1))
    whole, part, none = depot.report()
    assert [(row["state"], row["at_least"]) for row in (whole, part)] == [("complete", False), ("partial", True)]
    assert (none["state"], none["distance_m"]) == ("no_data", None)
    (day,) = depot.report("day")
    assert day["mean_distance_m"] == whole["distance_m"]
    assert day["distance_m"] == approx(whole["distance_m"] + part["distance_m"])
    assert (day["coverage"], day["at_least"], day["shifts_no_data"]) == (0.625, True, 1)


def test_ride_is_not_in_the_distance_walked(depot):
    legs = (60, 1, 1), (10, 0, 0), (5, 0, 3.5), (600, 3.5, 3.5), (5, 3.5, 0), (10, 0, 0)
    depot.traces(depot.fixes("T1", "2026-03-02 08:00", straight(*legs)))
    (row,) = depot.report()
    assert (row["distance_m"], row["ridden_m"]) == approx((60, 2117), rel=0.04)


def test_jump_to_a_mezzanine_is_not_distance(depot):
    fixes = depot.walk("T1", "2026-03-02 08:00").with_columns(up=pl.int_range(pl.len()) // 100 % 2)
    depot.traces(fixes.with_columns(pl.col("y") + 4 * pl.col("up")).rename({"up": "floor"}))
    assert depot.report()[0]["distance_m"] == approx(120, rel=0.03)


def test_tag_that_repeats_one_coordinate_is_flagged(depot, admin):
    depot.traces(depot.fixes("T1", "2026-03-02 08:00", still(7200, hz=0.5, noise_m=0)))
    (row,) = depot.report()
    assert (row["status_seconds"]["suspect"], row["at_least"]) == (7200.5, True)
    assert row["status_seconds"]["stationary"] == 0
    assert "Faulty tag" in admin.get("/sites/north/workers/").text


def test_rows_from_a_wrong_clock_are_rejected_and_counted(depot):
    fixes = depot.walk("T1", "2026-03-02 08:00")
    upload = depot.traces(fixes, fixes[:3].with_columns(time=pl.Series([0.0, 86_400.0, 4.08e9])))
    assert upload.rejected == 3 and "clock" in upload.rejections[0]["reason"]
    assert depot.distances() == {"T1": 120}


def test_month_is_the_sum_of_its_days_weeks_and_workers(depot):
    days = [1, 2, 9, 17, 29, 31]
    depot.traces(*(depot.walk(tag, f"2026-03-{day:02} 23:59", seed=day) for day in days for tag in "AB"))
    depot.analyse()
    month = by_group(depot.site, depot.site.shifts.all(), "day").total()
    for group_by, count in {"shift": 12, "day": 6, "week": 6, "worker": 2, "team": 1}.items():
        rows = depot.report(group_by)
        assert len(rows) == count
        assert sum(round(row["distance_m"] * 1000) for row in rows) == round(month["distance_m"] * 1000)
        assert np.sum([list(row["status_seconds"].values()) for row in rows], 0).tolist() == list(
            month["status_seconds"].values()
        )


@pytest.mark.parametrize("name", ["=1+1", "<b>Ann</b>", "Zoë Müller", "</script>&amp;"])
def test_name_stays_text_everywhere(depot, admin, name):
    depot.roster(f"A,2026-03-02 08:00,2026-03-02 08:02,T1,{name},{name}")
    depot.traces(depot.walk("T1", "2026-03-02 08:00"))
    (row,) = depot.report()
    escaped = name.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    for page in "", "workers/", "timelines/":
        text = admin.get(f"/sites/north/{page}").text
        assert f">{escaped}</a>" in text
    figure = json.loads(re.search(r'<script type="application/json">(.*?)</script>', text)[1])
    assert figure["layout"]["yaxis"]["ticktext"] == [escaped]
    assert f"<h1>{escaped}</h1>" in admin.get(f"/sites/north/workers/{row['worker_id']}/").text
    assert admin.get(WORKLOAD, {"team": name}).json()["results"][0]["worker_name"] == name
    cell = openpyxl.load_workbook(io.BytesIO(admin.get(WORKLOAD, {"format": "xlsx"}).getvalue())).active["B2"]
    assert (cell.value, cell.data_type) == (name, "s")
    (line,) = csv.DictReader(io.StringIO(admin.get(WORKLOAD, {"format": "csv"}).getvalue().decode("utf-8-sig")))
    assert line["worker_name"] == (f"'{name}" if name.startswith("=") else name)
