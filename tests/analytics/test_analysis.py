from datetime import UTC, datetime

import numpy as np
import polars as pl
from pytest import approx

from analytics.reporting.workload import by_shift
from analytics.trained import models as trained
from analytics.workload import analysis
from analytics.workload.measuring import measure, measure_whole
from mlcore.model_file import Model, model_bytes, read_model, shipped_model
from tests.walks import laps
from warehouse.runs.execution import analyse_now, execute
from warehouse.traces.models import TraceBlock
from warehouse.workforce.causes import Cause
from warehouse.workforce.changes import assign_tag, save_site


def test_one_failing_shift_does_not_hold_up_the_others(depot):
    depot.traces(*(depot.walk(tag, "2026-03-02 08:00") for tag in "ABC"))
    damaged = TraceBlock.objects.filter(tag__code="B")
    sound = damaged.get().data
    damaged.update(data=b"rubbish")
    run = depot.analyse()
    assert (run.state, run.summary) == ("failed", "2 shifts analysed, 1 failed")
    assert run.errors[0].startswith("B on 2026-03-02: ") and "damaged" in run.errors[0]
    assert [row["state"] for row in by_shift(depot.site, depot.site.shifts.all())] == [
        "complete",
        "pending",
        "complete",
    ]
    damaged.update(data=sound)
    assert depot.analyse().summary == "1 shift analysed"


def test_new_model_rewrites_no_past_figure(depot, monkeypatch):
    fixes = depot.walk("A", "2026-03-02 08:00")
    depot.traces(fixes[:120])
    first = depot.report()[0]["model"]
    shipped = read_model(model_bytes(shipped_model()))
    newer = Model(shipped.method, {name: values * np.float32(1.001) for name, values in shipped.weights.items()}, {})
    monkeypatch.setattr(trained, "model_bytes", lambda source: newer.to_bytes())
    depot.traces(fixes[120:], depot.walk("A", "2026-03-03 08:00"))
    assert [row["model"] for row in depot.report()] == [first, newer.version]
    assert depot.distances() == {"A": 240}


def test_change_during_an_analysis_leaves_the_shift_stale(depot, monkeypatch):
    depot.roster("A,2026-03-02 08:00,2026-03-02 08:02,T1")
    fixes = depot.walk("T1", "2026-03-02 08:00")
    depot.traces(fixes[:120])
    measure = analysis.measure
    with monkeypatch.context() as patch:
        patch.setattr(
            analysis, "measure", lambda *args, **kwargs: depot.traces(fixes[120:]) and measure(*args, **kwargs)
        )
        depot.analyse()
    assert by_shift(depot.site, depot.site.shifts.all())[:1][0]["stale"]
    assert depot.distances() == {"A": 120}


def test_riding_speed_applies_to_past_shifts(depot):
    depot.traces(depot.fixes("A", "2026-03-02 08:00", laps(speed_mps=2)))
    assert depot.distances() == {"A": 300}
    depot.site.riding_speed_mps = 1.5
    save_site(depot.site)
    assert depot.distances() == {"A": 0}


def test_swapping_tags_mid_shift_adds_no_jump(depot):
    depot.roster("A,2026-03-02 08:00,2026-03-02 08:02,T1")
    depot.traces(
        depot.walk("T1", "2026-03-02 08:00"), depot.walk("T2", "2026-03-02 08:00").with_columns(pl.col("y") + 6)
    )
    assign_tag(depot.site.workers.get(), "T2", datetime(2026, 3, 2, 7, 1, tzinfo=UTC))
    (row,) = depot.report()
    assert (row["distance_m"], row["coverage"]) == approx((120, 1), rel=0.02)


def test_fixes_outside_a_shift_are_not_credited(depot):
    depot.roster("A,2026-03-02 08:01,2026-03-02 08:02,T1")
    depot.traces(depot.walk("T1", "2026-03-02 08:00", minutes=4))
    assert depot.distances() == {"A": 60}


def test_stored_result_equals_the_estimate_from_the_file(depot):
    fixes = depot.fixes("A", "2026-03-02 08:59:00.123", laps(hz=9.3))
    depot.traces(fixes)
    whole = fixes.select(
        (pl.col("time", "x", "y") * 1000).round().cast(pl.Int64).name.suffix("_mm"), z_mm=None, floor=pl.lit("")
    )
    found = measure_whole(whole.rename({"time_mm": "t_ms"}))
    assert depot.report()[0]["distance_m"] == found.distance_m


def test_future_shift_is_upcoming_and_not_missing(depot):
    depot.roster("A,2150-03-02 08:00,2150-03-02 16:00,T1")
    assert depot.report()[0]["state"] == "upcoming"
    assert depot.report("day")[0]["shifts_no_data"] == 0


def test_helper_and_analysis_share_the_shifts_and_give_the_same_figures(depot, monkeypatch):
    def let_helper_in(share):
        if 0 < share < 0.5 and (helper := depot.site.runs.filter(kind="helping", state="queued").first()):
            helped.append(execute(helper.pk))

    depot.roster(*(f"W{number},2026-03-02 08:00,2026-03-02 08:01,T{number},," for number in range(41)))
    depot.traces(*(depot.walk(f"T{number}", "2026-03-02 08:00", minutes=1, seed=number) for number in range(41)))
    alone, helped, measured = depot.figures(), [], []
    depot.site.shifts.changed(Cause.FIXES)
    monkeypatch.setattr(analysis, "measure", lambda *given, **more: measured.append(1) or measure(*given, **more))
    assert analyse_now(depot.site, "Test", let_helper_in).summary == "41 shifts analysed"
    assert (helped, len(measured), depot.figures()) == ([True], 41, alone)
    assert not depot.site.runs.filter(kind="helping").exists()
