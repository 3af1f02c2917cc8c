"""One simulated night, exported in many ordinary ways, gives the same figures or a question that names the cause."""

from datetime import datetime, time
from functools import cache

import numpy as np
import polars as pl
import pytest

from analytics.reporting.jobs import allocation
from mlcore.simulation import hall
from mlcore.simulation.crew import PlannedShift, TagPool
from mlcore.simulation.radio import Radio
from tests import untidy
from tests.depot import Depot, as_csv

START_S = datetime.fromisoformat("2026-03-02T23:00+01:00").timestamp()
BREAK_S = (START_S + 4800, START_S + 5700)
TURNS = [
    PlannedShift("A", "picker", START_S, START_S + 7200, seed=1, pace=2, breaks_s=[BREAK_S]),
    PlannedShift("B", "picker", START_S, START_S + 7200, seed=2, pace=2, breaks_s=[BREAK_S], batch=3),
]
EXAMPLES = 12
TIDY: dict = {}


@cache
def night():
    return TagPool(2, START_S, Radio(jitter_m=0.15)).work(TURNS)


def forms(example):
    """Each choice is dealt out in a shuffled order, so that all occur, in ever other company."""
    rng = np.random.default_rng(0)

    def choice(values):
        return list(values)[rng.permutation(EXAMPLES)[example] % len(values)]

    jobs = untidy.JobExportStyle(*map(choice, (untidy.STARTS, untidy.DROP_OFFS, untidy.CONFIRMATIONS, (False, True))))
    return (
        choice(untidy.ROSTERS),
        untidy.TraceExportStyle(*map(choice, (untidy.UNITS_PER_M, untidy.AXES, (0, 1)))),
        jobs,
    )


def figures(code, roster, traces, jobs, seed=0):
    depot, rng, records = Depot(code, "Europe/Berlin"), np.random.default_rng(seed), night()
    depot.site.patterns.create(name="Night", starts_at=time(23), ends_at=time(1), breaks="00:20-00:35")
    fixes = as_csv(untidy.trace_export(pl.concat(records.fixes), traces, rng))
    answers = {}
    while (upload := depot.upload("traces", fixes, **answers)).state != "imported":
        (question,) = upload.run.errors
        if "may be the height" in question:
            assert traces.axes != "xyz" and "columns" not in answers
            answers["columns"] = dict(zip(traces.axes, "xyz", strict=True))
        else:
            assert "unit" in question and traces.unit != "m" and "unit" not in answers
            answers["unit"] = traces.unit
    depot.add("roster", as_csv(untidy.roster_export(TURNS, roster, depot.site.zone)))
    depot.add("assignments", as_csv(pl.DataFrame(records.hand_outs)))
    depot.add("aisles", as_csv(pl.DataFrame(hall.CENTRE_LINES_M, ["x1", "y1", "x2", "y2"], orient="row")))
    places = [{"location": name, "x": at.real, "y": at.imag} for name, at in (hall.BINS_M | hall.BENCHES_M).items()]
    depot.add("locations", as_csv(pl.DataFrame(places)))
    depot.add("jobs", as_csv(untidy.job_export(pl.DataFrame(records.job_lines), jobs, rng)))
    shifts = sorted(depot.report(), key=lambda row: row["worker"])
    return shifts, allocation(depot.site, depot.site.shifts.all(), "day").total()


@pytest.mark.parametrize("example", range(EXAMPLES))
def test_every_form_gives_the_same_shifts_distances_and_routes(db, example):
    if not TIDY:
        TIDY["shifts"], TIDY["routes"] = figures("tidy", "whole", untidy.TraceExportStyle(), untidy.JobExportStyle())
    shifts, routes = figures("untidy", *forms(example), seed=example)
    for shift, tidy, worked in zip(shifts, TIDY["shifts"], night().worked, strict=True):
        assert all(shift[key] == tidy[key] for key in ("worker", "date", "start", "end", "on_duty_s", "state"))
        assert shift["distance_m"] == pytest.approx(tidy["distance_m"], rel=0.02)
        assert shift["distance_m"] == pytest.approx(worked.on_duty_m, rel=0.03)
    assert routes["routed_jobs"] >= 0.9 * routes["jobs"] > 30
    for name in "routed_m", "given_m", "best_m":
        assert routes[name] == pytest.approx(TIDY["routes"][name], rel=0.05)
