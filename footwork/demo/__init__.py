"""A simulated week in a warehouse, written as files and put through the real imports and analysis."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import polars as pl
from django.utils import timezone

from footwork.commands.terminal import progress_bar
from footwork.demo import crew
from footwork.demo.importing import check, import_rows
from footwork.demo.layout import add_layout
from footwork.demo.phones import add_phone_workers
from footwork.demo.savings import add_savings, with_goods
from mlcore.savings.progress import part_of
from mlcore.simulation.crew import Records, TagPool, open_lines
from mlcore.simulation.radio import Radio
from mlcore.simulation.warehouse import simulate_shift
from warehouse.runs.execution import analyse_now
from warehouse.sites.models import Site
from warehouse.workforce.changes import set_tag_kind

DAYS = 7
TAGS = 21
OPEN_JOBS = 130
RADIO = Radio(jitter_m=0.15)
TEST_WALKS, TEST_WALK_S = 12, 400


def build_demo(days: int = DAYS) -> Site:
    limits = {"max_shift_km": 13.5, "max_week_km": 80, "retention_chosen": True, "labour_cost_per_hour": 28}
    site = Site.objects.create(code="demo", name="Demo warehouse", timezone="Europe/Berlin", simulated=True, **limits)
    crew.add_patterns(site)
    for tag, kind in crew.TRUCKS.items():
        set_tag_kind(site, tag, kind)
    # The last night shift must be over.
    first_day = site.local_date(timezone.now()) - timedelta(days=days + 1)
    shifts = [list(crew.shifts_on(site, first_day, day)) for day in range(days)]
    pool, end_s = TagPool(TAGS, shifts[0][0].start_s, RADIO), shifts[-1][-1].end_s + 3600
    with ThreadPoolExecutor(1) as simulator, progress_bar("Simulating and importing", keep=True) as watch:
        each_day = simulator.map(
            lambda own: _with_gaps(pool.work(own, rest_until_s=end_s if own is shifts[-1] else None)), shifts
        )
        add_layout(site)
        import_rows(site, "workers", pl.DataFrame(each.row for each in crew.MEMBERS.values()))
        roster = pl.DataFrame(
            {"worker": each.worker, "start": each.start_s, "end": each.end_s} for own in shifts for each in own
        )
        import_rows(site, "roster", roster)
        import_rows(site, "labelled-paths", pl.concat(map(_test_walk, range(TEST_WALKS))), "test-walks")
        for day, records in enumerate(each_day):
            import_rows(site, "assignments", pl.DataFrame(records.hand_outs), f"hand-outs-day-{day + 1}")
            watch_day = part_of(watch, day / days, (day + 1) / days)
            import_rows(site, "traces", pl.concat(records.fixes), f"traces-day-{day + 1}", watch_day)
            users = {code: member.row["wms_user"] for code, member in crew.MEMBERS.items()}
            lines = pl.DataFrame(records.job_lines).with_columns(pl.col("worker").replace(users))
            import_rows(site, "jobs", with_goods(lines), f"jobs-day-{day + 1}")
        import_rows(site, "jobs", with_goods(pl.DataFrame(open_lines(OPEN_JOBS))), "open-jobs")
        add_phone_workers(site, first_day + timedelta(days=days - 1), days)
    with progress_bar("Analysing", keep=True) as watch:
        check(analyse_now(site, "The demo was made", watch))
    add_savings(site)
    return site


def _with_gaps(records: Records) -> Records:
    """Drops some fixes: now and then someone steps out of range, and rarely a battery runs flat."""
    rng = np.random.default_rng(records.worked[0].turn.seed)
    for index, fixes in enumerate(records.fixes):
        if len(fixes) > 20_000 and fixes["tag"][0] not in crew.TRUCKS:
            since_s = (pl.col("time") - pl.col("time").min()) / 1000
            away_s, flat_s = rng.uniform(0, 60_000), rng.uniform(12_000, 800_000)
            records.fixes[index] = fixes.filter(
                ~since_s.is_between(away_s, away_s + rng.uniform(700, 1800)), since_s < flat_s
            )
    records.worked.clear()  # the truth is large, and the demo does not need it
    return records


def _test_walk(number: int) -> pl.DataFrame:
    trace = simulate_shift(TEST_WALK_S, seed=10_000 + number, radio=RADIO)
    columns = {"time": trace.t_s, "x": trace.xy_m[:, 0], "y": trace.xy_m[:, 1], "length": trace.distance_m}
    return pl.DataFrame({"walk": f"Simulated order {number + 1}", **columns})
