from importlib import import_module

import numpy as np
import pytest
from django.apps import apps

from analytics.workload.models import ShiftTrack
from tests.walks import along, scripted

API = "/api/v1/sites/north"
ZONES = "zone,x1,y1,x2,y2\nWest,0,0,20,20\n<b>East</b>,40,0,70,20"


def rows(admin, address):
    return admin.get(f"{API}/{address}").json()["results"]


def standing(x, y, seconds=120):
    t_s = np.arange(0, seconds, 0.5)
    return t_s, np.random.default_rng(x).normal((x, y), 0.1, (len(t_s), 2))


def test_zones_split_the_past_too_and_add_up_to_the_shift(depot, admin):
    depot.traces(depot.fixes("T1", "2026-03-02 08:00", along([(5, 5), (60, 5), (60, 9), (5, 9), (5, 13), (60, 13)])))
    (shift,) = depot.report()
    ShiftTrack.objects.all().delete()  # as in a database from before there were any
    import_module("analytics.workload.migrations.0010_missing_tracks").queue_shifts_without_tracks(apps, None)
    depot.add("zones", ZONES)
    depot.analyse()
    zones = {row["zone"]: row for row in rows(admin, "zone-times/")}
    assert sum(row["distance_m"] for row in zones.values()) == pytest.approx(shift["distance_m"])
    assert sum(row["seconds"] for row in zones.values()) == shift["on_duty_s"]
    assert [zones[name]["visits"] for name in ("West", "<b>East</b>")] == [2, 2]
    assert zones["West"]["distance_m"] == pytest.approx(49, abs=5)
    assert [(row["source"], row["moves"]) for row in rows(admin, "flows/")] == [("West", 2), ("<b>East</b>", 1)]
    assert sum(row["traffic_m"] for row in rows(admin, "heatmap/")) == pytest.approx(shift["distance_m"], abs=1)
    assert max(row["x_m"] for row in rows(admin, "spaghetti/")) == pytest.approx(60, abs=1.5)
    assert b"<b>East" not in admin.get("/sites/north/floor/zones/").content


def test_standing_on_a_border_is_no_flow_and_only_neighbours_are_crowded(depot, admin):
    depot.add("zones", "zone,x1,y1,x2,y2\nLeft,0,0,10,20\nRight,10,0,20,20")
    depot.traces(*(depot.fixes(f"T{x}", "2026-03-02 08:00", standing(x, 5.5)) for x in (10, 11, 30)))
    depot.traces(depot.fixes("Later", "2026-03-02 09:00", standing(30, 5.5)))
    depot.analyse()
    cells = rows(admin, "heatmap/")
    assert rows(admin, "flows/") == []
    assert sum(row["dwell_s"] for row in cells) == pytest.approx(480, abs=4)
    assert sum(row["crowded_s"] for row in cells) == pytest.approx(240, abs=8)
    assert not any(row["crowded_s"] for row in cells if row["x_m"] > 20)


def test_periods_compare_for_the_same_hours_and_breaks_show_nowhere(depot, admin):
    depot.add("zones", ZONES)
    shifts = [
        "A,2026-03-02 08:00,2026-03-02 08:04,T1,,,One",
        "B,2026-03-03 08:00,2026-03-03 08:02,T2,2026-03-03 08:01,2026-03-03 08:02,Two",
    ]
    depot.add("roster", "\n".join(["worker,start,end,tag,break_start,break_end,team", *shifts]))
    depot.traces(
        depot.fixes("T1", "2026-03-02 08:00", standing(5, 5, 240)),
        depot.fixes("T2", "2026-03-03 08:00", standing(5, 5)),
    )
    depot.analyse()
    compared = "from=2026-03-03&to=2026-03-03&other_from=2026-03-02&other_to=2026-03-02"
    (west,) = admin.get(f"/sites/north/floor/zones/?{compared}").context["zones"]
    assert west["seconds"] == 60 and west["change_seconds"] == pytest.approx(0)
    assert admin.get(f"/sites/north/floor/?view=dwell&{compared}").context["comparison"].is_possible
    assert [rows(admin, f"zone-times/?{whose}")[0]["seconds"] for whose in ("", "team=One", "worker=B")] == [
        300,
        240,
        60,
    ]
    (person,) = admin.get(f"{API}/replay/?start=2026-03-03T08:00&end=2026-03-03T08:02").json()["people"]
    assert person["x_m"][:30] == pytest.approx([5] * 30, abs=0.3) and person["x_m"][30:] == [None] * 30


@pytest.mark.parametrize("zone", ["Rack,10,-20,40,20", "Rack,10,-1,40,1"])
def test_short_pick_just_inside_a_zone_is_a_visit(depot, admin, zone):
    depot.add("zones", f"zone,x1,y1,x2,y2\n{zone}")
    visits = [visit for number in range(24) for visit in ((2, 0, 10 + number / 3), (12, 0, 15))]
    depot.traces(depot.fixes("T1", "2026-03-02 08:00", scripted(*visits)))
    depot.analyse()
    assert [row["visits"] for row in rows(admin, "zone-times/") if row["zone"] == "Rack"] == [24]


def test_walking_along_a_border_is_no_flow(depot, admin):
    depot.add("zones", "zone,x1,y1,x2,y2\nLeft,0,0,10,200\nRight,10,0,20,200")
    depot.traces(depot.fixes("T1", "2026-03-02 08:00", along([(10, 1), (10, 199)])))
    depot.analyse()
    assert rows(admin, "flows/") == []
