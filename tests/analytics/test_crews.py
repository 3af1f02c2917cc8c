"""A simulated crew with pooled tags, breaks, overtime and trucks, against the simulator's truth."""

from dataclasses import replace
from datetime import date, datetime

import polars as pl
import pytest

from analytics.undoing.uploads import undo
from mlcore.simulation import hall
from mlcore.simulation.crew import PlannedShift, TagPool
from tests.depot import Depot, as_csv
from warehouse.sites.access import Viewer
from warehouse.workforce import uncounted
from warehouse.workforce.changes import set_tag_kind
from warehouse.workforce.models import IN_FORCE, Assignment

START_S, HOUR_S, DAY = datetime.fromisoformat("2026-03-02T06:00+01:00").timestamp(), 3600, date(2026, 3, 2)
CHARGERS = "zone,kind,x1,y1,x2,y2\nRack,charger," + ",".join(map(str, hall.CHARGERS))


def turn(worker, role="picker", hour=0, hours=1, **how):
    return PlannedShift(
        worker, role, START_S + hour * HOUR_S, START_S + (hour + hours) * HOUR_S, seed=ord(worker), **how
    )


def work(*turns, tags=3):
    return TagPool(tags, START_S - 2 * HOUR_S).work(turns, rest_until_s=START_S + 9 * HOUR_S)


def roster(depot, records, role=""):
    rows = [
        {"worker": each.worker, "start": each.start_s, "end": each.end_s, "role": role}
        | dict(zip(("break_start", "break_end"), each.breaks_s[0] if each.breaks_s else (None, None), strict=True))
        for each in (worked.turn for worked in records.worked)
    ]
    return depot.add("roster", as_csv(pl.DataFrame(rows)))


def feed(depot, records):
    depot.add("assignments", as_csv(pl.DataFrame(records.hand_outs)))
    return depot.traces(*records.fixes)


def off(row, worked):
    return row["distance_m"] / worked.on_duty_m - 1


def listed(depot):
    return uncounted.uncounted(Viewer(depot.site), DAY, DAY)


def test_pooled_tags_swaps_and_breaks_give_the_true_distances(depot):
    pause = [(START_S + 1500, START_S + 2400)]
    records = work(turn("A", breaks_s=pause), turn("B", "packer", swap_s=1800), turn("C", hour=2), turn("D", hour=4))
    assert records.worked[2].tags[0] in records.worked[0].tags + records.worked[1].tags
    depot.add("zones", CHARGERS), roster(depot, records), feed(depot, records)
    rows = depot.report()
    for row, worked in zip(rows, records.worked, strict=True):
        assert abs(off(row, worked)) < 0.05 and row["coverage"] > 0.97 and sum(row["status_seconds"].values()) == HOUR_S
    assert (rows[0]["status_seconds"]["off_duty"], rows[0]["on_duty_s"]) == (900, 2700)
    assert rows[0]["m_per_hour"] == pytest.approx(rows[0]["distance_m"] / 0.75, abs=0.1)
    assert all(each.period.length.total_seconds() < HOUR_S + 90 for each in Assignment.objects.filter(IN_FORCE))
    assert listed(depot) == []


@pytest.mark.parametrize("zones", [True, False])
def test_parked_time_neither_makes_nor_extends_a_shift(depot, zones):
    records = work(turn("A"), turn("B", hour=3))
    if zones:
        depot.add("zones", CHARGERS)
    feed(depot, records)
    rows = depot.report()
    assert [row["worker"] for row in rows] == ["A", "B"]
    for row, worked in zip(rows, records.worked, strict=True):
        assert (row["end"] - row["start"]).total_seconds() == pytest.approx(HOUR_S, abs=200)
        assert abs(off(row, worked)) < 0.05


def test_tag_that_is_never_taken_is_no_worker_and_no_shift(depot):
    depot.traces(*work(tags=2).fixes)
    assert depot.report() == []


def test_tag_left_on_the_rack_does_not_pass_for_someone_standing(depot):
    records = work(turn("A"), tags=2)
    depot.roster("A,2026-03-02 06:00,2026-03-02 10:00,T101", "B,2026-03-02 06:00,2026-03-02 10:00,T102")
    depot.traces(*records.fixes)
    left_early, forgot = depot.report()
    assert left_early["status_seconds"]["parked"] == pytest.approx(3 * HOUR_S, abs=200) and left_early["at_least"]
    assert forgot["state"] == "no_data" and forgot["status_seconds"]["stationary"] == 0


def test_order_of_files_and_a_late_charger_zone_do_not_matter(depot):
    records, other = work(turn("A"), turn("B", hour=1.5, scans=False), tags=1), Depot("south", "Europe/Berlin")
    depot.add("zones", CHARGERS), roster(depot, records), feed(depot, records)
    fixes = pl.concat(records.fixes).sort("time")
    undone = other.traces(fixes.with_columns(pl.col("x") + 30).tail(300))
    for part in fixes.slice(9001), fixes.head(4000), fixes.slice(3000, 7000):
        other.traces(part)
    other.add("assignments", as_csv(pl.DataFrame(records.hand_outs))), roster(other, records), other.analyse()
    undo(undone), other.add("zones", CHARGERS)
    assert other.figures() == depot.figures()
    assert [row["state"] for row in depot.report()] == ["complete", "no_data"]


def test_unclaimed_tags_are_listed_with_their_likely_wearers_and_mended_at_once(depot, admin):
    records = work(turn("A"), turn("B", scans=False), turn("C", hour=2, scans=False))
    depot.add("zones", CHARGERS), roster(depot, records), feed(depot, records)
    rows = admin.get("/api/v1/sites/north/uncounted/?to=2026-03-02").json()
    assert [(row["worker"], row["tag"]) for row in rows] == [
        (each.turn.worker, each.tags[0]) for each in records.worked[:0:-1]
    ]
    assert depot.report("day")[0]["workers"] == 1
    assert admin.post("/api/v1/sites/north/uncounted/accept/", rows, "application/json").status_code == 204
    assert all(abs(off(*pair)) < 0.05 for pair in zip(depot.report(), records.worked, strict=True))
    assert listed(depot) == []


@pytest.mark.parametrize("tag_in_roster", [False, True])
def test_overtime_counts_only_once_a_manager_accepts_it(depot, admin, tag_in_roster):
    records = work(turn("A", overtime_s=1800), turn("B", overtime_s=1200))
    depot.add("zones", CHARGERS)
    if tag_in_roster:
        depot.roster("A,2026-03-02 06:00,2026-03-02 07:00,T101", "B,2026-03-02 06:00,2026-03-02 07:00,T102")
        depot.traces(*records.fixes)
    else:
        roster(depot, records), feed(depot, records)
    assert abs(off(depot.report()[0], records.worked[0])) < 0.05
    page = "/sites/north/review/?to=2026-03-02"
    keys = {row.time.shift.worker.code: row.key for row in admin.get(page).context["overtime"]}
    admin.post(page, {"accept": "", "rows": keys["A"]}), admin.post(page, {"dismiss": "", "rows": keys["B"]})
    accepted, dismissed = depot.report()
    assert accepted["distance_m"] == pytest.approx(records.worked[0].truth.distance_m, rel=0.05)
    assert (accepted["basis"], dismissed["on_duty_s"], listed(depot)) == ("corrected", HOUR_S, [])


def test_trucks(depot):
    tagged = turn("A", "operator", truck="RIDE")
    turns = tagged, turn("B", "porter", truck="WALK"), replace(tagged, worker="C", seed=9, truck=""), turn("D")
    records = work(*turns, tags=4)
    roster(depot, records, role="Forklift driver"), feed(depot, records)
    depot.add("workers", "worker,role\nD,Picker")
    depot.roster("D,2026-03-02 06:00,2026-03-02 07:00")
    depot.analyse()
    set_tag_kind(depot.site, "RIDE", "ride_on"), set_tag_kind(depot.site, "WALK", "walk_behind")
    (rider, porter, untagged, picker), truth = depot.report(), records.worked
    ridden_m = truth[0].truth.step_m.sum() - truth[0].truth.distance_m
    assert rider["ridden_m"] == pytest.approx(ridden_m, rel=0.04) and abs(off(rider, truth[0])) < 0.1
    assert rider["state"] == "complete" and ridden_m > 2 * rider["distance_m"]
    assert porter["ridden_m"] < 20 and porter["distance_m"] + porter["uncertain_m"] == pytest.approx(
        truth[1].on_duty_m, rel=0.05
    )
    assert (untagged["state"], untagged["at_least"], untagged["m_per_hour"]) == ("uncertain", True, None)
    assert untagged["distance_low_m"] < truth[2].on_duty_m < untagged["distance_high_m"]
    assert abs(off(picker, truth[3])) < 0.05
    assert depot.report("role")[0]["shifts_uncertain"] >= 1 and listed(depot) == []


def test_late_fixes_of_a_truck_reach_its_rider(depot):
    records = work(turn("A", "operator", truck="RIDE"))
    set_tag_kind(depot.site, "RIDE", "ride_on"), roster(depot, records)
    feed(depot, replace(records, fixes=[each for each in records.fixes if each["tag"][0] != "RIDE"]))
    assert off(depot.report()[0], records.worked[0]) > 1
    depot.traces(*records.fixes)
    assert abs(off(depot.report()[0], records.worked[0])) < 0.1
