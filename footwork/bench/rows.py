"""Each kind of work, beside its baseline. A row is what was done, what was measured, and the baseline."""

import random
import shutil
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from timeit import repeat

import numpy as np
import polars as pl

import mlcore
from footwork.bench.board import freshness
from footwork.bench.data import LAST_DAY, SimulatedDay
from footwork.bench.installation import Installation, free_port, wait_until
from mlcore.methods.smoothing import kalman

Row = tuple[str, str, str]

IMPORTS = 3
PEOPLE, PAUSE_S = 20, (2, 8)
BROWSED = ("", "timelines/", "jobs/", "jobs/routes/", "floor/", "floor/zones/", "workers/1/")


def _median_seconds(work: Callable[[], object], tries: int = 1) -> float:
    return float(np.median(repeat(work, number=1, repeat=tries)))


def filterpy_rate(day_data: SimulatedDay) -> float:
    hops_m = np.diff(day_data.fixes([0]).select("x", "y").to_numpy() @ [1, 1j])
    return len(hops_m) / _median_seconds(lambda: kalman(hops_m, 1.0), 5)


def _against_filterpy(work: str, fixes: int, seconds: float, rate: float, more: str = "") -> Row:
    return work, f"{seconds:.3g} s{more}: {fixes / seconds / rate:.1f} times as fast", f"{rate:,.0f} fixes a second"


def estimating(day_data: SimulatedDay, rate: float) -> Iterator[Row]:
    import torch

    fixes = day_data.fixes([0])
    t_s, xy_m = fixes["time"].dt.epoch("ms").to_numpy() / 1000, fixes.select("x", "y").to_numpy()
    for threads in 1, 2:
        torch.set_num_threads(threads)
        seconds = _median_seconds(lambda: mlcore.estimate(t_s, xy_m), 41)
        yield _against_filterpy(f"mlcore.estimate, one shift, threads: {threads}", len(fixes), seconds, rate)


def analysing(site: Installation, workers: int, fixes: int, rate: float) -> Iterator[Row]:
    cost, findings_s = site.cost("analyse"), site.inside("sites.seconds_for_findings")
    yield _against_filterpy(f"analyse, {workers} workers", fixes, cost.seconds, rate, f", {cost.peak_mb:.0f} MB")
    yield _against_filterpy("the same, less its search for findings", fixes, cost.seconds - findings_s, rate)


def _row_per_fix(file: Path) -> Path:
    (path := file.with_suffix(".sqlite3")).unlink(missing_ok=True)
    rows = pl.read_csv(file, try_parse_dates=True).with_columns(pl.col("time").dt.epoch("ms"))
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE fix (tag TEXT, t INTEGER, x REAL, y REAL)")
        database.execute("CREATE INDEX by_tag ON fix (tag, t)")
        database.executemany("INSERT INTO fix VALUES (?, ?, ?, ?)", rows.iter_rows())
    return path


def _post(site: Installation, address: str, file: Path) -> None:
    with file.open("rb") as opened:
        site.browser().post(site.address + address, {"kind": "traces"}, files={"file": opened}).raise_for_status()


def importing(empty: Installation, file: Path, fixes: int) -> Iterator[Row]:
    """Each figure is a median, since the disk makes single tries differ by half. Every try has a site of its own."""

    def by_command(code: str) -> float:
        return empty.cost("import", "traces", file, "--site", code).seconds

    def by_server(address: str, code: str) -> float:
        start = time.perf_counter()
        _post(empty, f"{address}/{code}/uploads/", file)
        wait_until(lambda: empty.is_idle(code, "import"))
        seconds = time.perf_counter() - start
        wait_until(lambda: empty.is_idle(code))
        return seconds

    baseline_s, found = _median_seconds(lambda: _row_per_fix(file), IMPORTS), {}
    ways: dict[str, Callable[[str], float]] = {
        "command": by_command,
        "page": partial(by_server, "/sites"),
        "rest": partial(by_server, "/api/v1/sites"),
    }
    for way, send in ways.items():
        codes = [f"{way}{number}" for number in range(IMPORTS)]
        for code in codes:
            empty.cost("site", "add", code, "--timezone", "UTC")
        found[way] = float(np.median([*map(send, codes)]))
        if way == "command":
            empty.cost("analyse")
            empty.serve()
    for how_sent, seconds in found.items():
        work = f"import of {fixes / 1e6:.1f} million rows by {how_sent}"
        yield work, f"{seconds:.3g} s: {baseline_s / seconds:.1f} times as fast", f"{baseline_s:.3g} s"
    sizes = empty.inside("sites.stored_bytes_a_fix", "rest0"), file.with_suffix(".sqlite3").stat().st_size / fixes
    yield "stored size", *(f"{each:.1f} bytes a fix" for each in sizes)  # type: ignore[misc]


def import_memory(empty: Installation, fixes: pl.DataFrame, folder: Path) -> Iterator[Row]:
    fixes.write_csv(folder / "large.csv", float_precision=3)
    fixes.with_columns(pl.col("x", "y").round(3)).write_parquet(folder / "large.parquet")
    for form in "csv", "parquet":
        empty.cost("site", "add", form, "--timezone", "UTC")
        cost = empty.cost("import", "traces", folder / f"large.{form}", "--site", form)
        yield f"import of {len(fixes) / 1e6:.1f} million rows as {form}", f"{cost.peak_mb:.0f} MB", ""


def celery_workers(site: Installation, workers: int) -> Iterator[Row]:
    """With a Redis of its own, where there is PostgreSQL."""
    if "DATABASE_URL" not in site.env or not shutil.which("redis-server"):
        return
    site.start("redis-server", "--bind", "127.0.0.1", "--port", port := free_port(), "--save", "")
    site.env["REDIS_URL"], found, started = f"redis://127.0.0.1:{port}/0", [], []
    started.append(site.serve())
    for name in "first", "second":
        site.inside("sites.forget_results")
        celery = sys.executable, "-m", "celery", "-A", "warehouse.config.celery", "worker", "-c", 1, "-n", name
        started.append(site.start(*celery, POLARS_MAX_THREADS="1", OMP_NUM_THREADS="1"))
        time.sleep(5)
        start = time.perf_counter()
        site.browser().post(f"{site.address}/api/v1/sites/bench/runs/").raise_for_status()
        wait_until(lambda: time.sleep(0.2) or site.is_idle("bench", "analysis"))  # type: ignore[func-returns-value]
        found.append(time.perf_counter() - start)
    del site.env["REDIS_URL"]
    for process in started:
        process.terminate()
    yield (
        f"two Celery workers, {workers} workers",
        f"{found[1]:.3g} s: {found[0] / found[1]:.2f} times as fast",
        f"one: {found[0]:.3g} s",
    )


def commands(site: Installation) -> Iterator[Row]:
    def report(days: int, *more: str) -> str:
        cost = site.cost("report", "--site", "bench", "--from", LAST_DAY - timedelta(days=days - 1), *more)
        return f"{cost.seconds:.2f} s, {cost.peak_mb:.0f} MB"

    yield "footwork --help", f"{site.cost('--help').seconds:.2f} s", ""
    yield "footwork report, a week by worker", report(7, "--group-by", "worker"), ""
    for form in "csv", "xlsx":
        yield f"a year's {form}", report(365, "--format", form), f"a month's: {report(30, '--format', form)}"
    for command in ["backup", site.home / "backup.sqlite3"], ["verify"]:
        yield f"footwork {command[0]}", f"{site.cost(*command).seconds:.2f} s", ""


def serving(site: Installation, workers: int, file: Path) -> Iterator[Row]:
    site.serve()
    api, body = f"{site.address}/api/v1/sites/bench", {"date": str(LAST_DAY)}
    seconds = _median_seconds(lambda: site.browser().post(f"{api}/plans/", json=body).raise_for_status())
    yield "a plan for all workers, two open jobs each", f"{seconds:.2f} s", ""
    if has_chromium := find_spec("playwright") and shutil.which("chromium"):
        yield "the slowest page in Chromium, until its charts are drawn", _drawing(site), ""
    yield f"{PEOPLE} people browsing during an import and an analysis", _browsing(site, file), ""
    if has_chromium:
        yield f"the age of {workers} positions on the board, during an analysis", freshness(site, workers), ""


def _drawing(site: Installation) -> str:
    from playwright.sync_api import sync_playwright

    def draw(address: str) -> None:
        page.goto(f"{site.address}/sites/bench/{address}?from={LAST_DAY - timedelta(days=89)}")
        page.wait_for_function("() => [...document.querySelectorAll('.chart')].every(each => 'drawn' in each.dataset)")

    with sync_playwright() as playwright:
        page = site.logged_in_page(playwright)
        seconds, slowest = max((_median_seconds(lambda: draw(each), 3), each) for each in BROWSED)  # noqa: B023
    return f"{seconds:.2f} s (/{slowest})"


def _browsing(site: Installation, file: Path) -> str:
    """Each opens a page every few seconds, until a file is imported and the night is analysed again."""

    def person(seed: int) -> None:
        browser, rng = site.browser(), random.Random(seed)
        time.sleep(rng.uniform(0, PAUSE_S[1]))
        while not work.done():
            response = browser.get(f"{site.address}/sites/bench/{rng.choice(BROWSED)}")
            answers.append((response.elapsed.total_seconds(), not response.ok))
            time.sleep(rng.uniform(*PAUSE_S))

    def load() -> None:
        _post(site, "/api/v1/sites/bench/uploads/", file)
        site.browser().patch(f"{site.address}/api/v1/sites/bench/", json={"riding_speed_mps": 3}).raise_for_status()
        wait_until(lambda: time.sleep(1) or site.is_idle("bench"))  # type: ignore[func-returns-value]

    answers: list[tuple[float, bool]] = []
    with ThreadPoolExecutor(PEOPLE + 1) as pool:
        work = pool.submit(load)
        list(pool.map(person, range(PEOPLE)))
    work.result()
    seconds, errors = zip(*answers, strict=True)
    return f"p95 {np.percentile(seconds, 95):.2f} s, and {sum(errors)} errors in {len(answers)} pages"
