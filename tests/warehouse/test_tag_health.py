"""Flags that stay until their cause is mended, and that stray rows do not raise."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from django.utils import timezone

from tests.walks import pacing, still
from warehouse.periods import to_ms
from warehouse.traces.clocks import note_live_clocks


def flags(admin):
    return {row["tag"]: row["flags"] for row in admin.get("/api/v1/sites/north/tag-health/").json()["results"]}


def test_flags_outlast_the_later_file_of_another_tag(depot, admin):
    depot.roster(*(f"{tag},2026-03-02 08:00,2026-03-02 10:00,{tag},," for tag in ("Frozen", "Silent", "Sound")))
    traces = {"Frozen": still(7200, hz=0.5, noise_m=0), "Silent": pacing(1800), "Sound": pacing(7200)}
    depot.traces(*(depot.fixes(tag, "2026-03-02 08:00", trace) for tag, trace in traces.items()))
    before = flags(admin)
    assert before == {"Frozen": "frozen", "Silent": "silent", "Sound": ""}
    depot.traces(depot.fixes("Later", "2026-03-05 08:00", still(60)))
    assert flags(admin) == before | {"Later": ""}
    depot.traces(depot.fixes("Frozen", "2026-03-05 08:00", still(60)))
    assert flags(admin)["Frozen"] == ""


@pytest.mark.parametrize(("rows", "flag"), [(1, ""), (200, "clock")])
@pytest.mark.parametrize("wrong", ["1970", "an hour ahead"])
def test_clock_is_flagged_only_for_more_than_stray_rows(depot, admin, wrong, rows, flag):
    fixes = depot.fixes("T1", "2026-03-02 08:00", still(1039.5))
    wrong_s = 12 if wrong == "1970" else (timezone.now() + timedelta(hours=1)).timestamp()
    times_s = fixes["time"].to_numpy().copy()
    times_s[500 : 500 + rows] = wrong_s + np.arange(rows) / 2
    depot.traces(fixes.with_columns(time=times_s))
    assert flags(admin) == {"T1": flag}


def test_stray_row_of_a_live_feed_raises_no_flag(depot):
    now_ms = to_ms(timezone.now())
    fixes = pl.DataFrame({"tag": "T1", "t_ms": now_ms - np.arange(10) * 500})
    note_live_clocks(depot.site, fixes, {"T1": 1, "T2": 10}, now_ms)
    assert [each.tag for each in depot.site.wrong_clocks.all()] == ["T2"]
