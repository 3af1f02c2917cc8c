"""A small simulated site as files, and its findings."""

from datetime import UTC, datetime, timedelta
from functools import cache

import numpy as np
import polars as pl

from analytics.alignment import decisions
from analytics.alignment.upkeep import align_now
from analytics.allocation.models import ShiftWork
from mlcore.simulation.sites import FIRST_DAY_S, SitePlan, simulate_site
from tests.depot import ignore
from warehouse.jobs.locations import location_map
from warehouse.traces.store import read_fixes

PLAN = SitePlan(aisles=6, bays=10, workers=3, silent=0, hours=1)
TURN = 0.94 * np.exp(0.5j)
DAY_S = 86_400
PAGE, API = "/sites/north/findings/", "/api/v1/sites/north/findings/"


@cache
def simulated(seed=7):
    return simulate_site(PLAN, seed)


def add_traces(depot, seed=7, *, day=0, factor=1, offset=0, unit="m"):
    tables = []
    for trace in simulated(seed).traces:
        at = trace.xy @ [1, 1j] * factor + offset
        tables.append(pl.DataFrame({"tag": trace.tag, "time": trace.t_s + day * DAY_S, "x": at.real, "y": at.imag}))
    return depot.add("traces", pl.concat(tables).write_csv(float_precision=3), unit=unit)


def add_jobs(depot, seed=7, *, day=0, clock_s=0):
    lines = simulated(seed).confirmations
    times = (lines.t_s + day * DAY_S + clock_s).astype(int)
    jobs = [f"{day}/{job}" for job in lines.job]
    table = pl.DataFrame({"job": jobs, "worker": lines.user, "location": lines.location, "time": times})
    return depot.add("jobs", table.write_csv())


def add_map(depot, moved=None):
    rows = (f"{code},{x},{y}" for code, (x, y) in (simulated().bins_m | (moved or {})).items())
    return depot.add("locations", "\n".join(["location,x,y", *rows]), unit="m")


def aligned(depot):
    """The findings by kind, once they are current."""
    run = align_now(depot.site, "Test", ignore)
    assert not run or run.errors == []
    found = {}
    for finding in depot.site.findings.all():
        found.setdefault(finding.kind, []).append(finding)
    return found


def accept_all(depot, **choices):
    aligned(depot)
    decisions.accept_sure(depot.site, link_people=True, **choices)
    return aligned(depot)


def states(findings):
    return {each.state for each in findings}


def first_line_error_s(depot, day=0):
    first = depot.site.jobs.filter(code__startswith=f"{day}/").order_by("start")[0]
    return first.start.timestamp() - simulated().confirmations.t_s.min() - day * DAY_S


def map_errors_m(depot):
    true = simulated().bins_m
    rows = location_map(depot.site).select("location", "x", "y").iter_rows()
    return np.array([np.hypot(x - true[code][0], y - true[code][1]) for code, x, y in rows if code in true])


def fix_error_m(depot, day=0):
    trace = simulated().traces[0]
    fixes = read_fixes(depot.site.tags.get(code=trace.tag).pk, depot.site.days(*[DATE + timedelta(day)] * 2))
    return np.abs(fixes.select("x_mm", "y_mm").mean().to_numpy()[0] / 1000 - trace.xy.mean(0)).max()


def routed_share(depot):
    depot.analyse()
    work = ShiftWork.objects.filter(site=depot.site)
    return sum(each.routed_jobs for each in work) / sum(each.jobs for each in work)


DATE = datetime.fromtimestamp(FIRST_DAY_S, UTC).date()
WORN = {(each.user, each.tag) for each in simulated().worn}
