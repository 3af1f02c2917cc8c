"""How old the positions on the board are. Every tag moves along x at one speed, so a dot's place tells its age."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import numpy as np

from footwork.bench.installation import Installation

SPEED_MPS, SETTLING_S, WATCHED_S = 0.5, 10, 60
# Ten times a second, the time and the least x on the screen.
WATCHING = """async (watchedMs) => {
  const seen = [], least = () => Math.min(...plan.data.slice(-Object.keys(marks).length).flatMap((each) => each.x));
  const timer = setInterval(() => seen.push([Date.now() / 1000, least()]), 100);
  await new Promise((resume) => setTimeout(resume, watchedMs));
  clearInterval(timer);
  return seen;
}"""


def freshness(site: Installation, workers: int) -> str:
    """While the tags' fixes are posted once a second, and the night is analysed again."""
    from playwright.sync_api import sync_playwright

    site.inside("sites.add_running_shift", workers)
    site.browser().patch(f"{site.address}/api/v1/sites/bench/", json={"riding_speed_mps": 3.5}).raise_for_status()
    with sync_playwright() as playwright, ThreadPoolExecutor(1) as pool:
        page = site.logged_in_page(playwright)
        feeding = pool.submit(_feed, site, workers, start_s := time.time())
        page.goto(f"{site.address}/sites/bench/now/")
        time.sleep(max(0, start_s + SETTLING_S - time.time()))
        seen_s, x_m = np.transpose(page.evaluate(WATCHING, 1000 * WATCHED_S))
    feeding.result()
    median, p95, oldest = np.percentile(seen_s - start_s - x_m / SPEED_MPS, [50, 95, 100])
    return f"median {median:.1f} s, p95 {p95:.1f} s, oldest {oldest:.1f} s"


def _feed(site: Installation, workers: int, start_s: float) -> None:
    """Two fixes a second for each tag. After a slow answer, the next batch has all that came meanwhile."""
    sent, session = 0, site.browser()
    while (elapsed_s := time.time() - start_s) < SETTLING_S + WATCHED_S + 2:
        due = int(2 * elapsed_s) + 1
        fixes = [
            {"tag": f"T{number:04}", "time": datetime.fromtimestamp(start_s + half / 2, UTC).isoformat()}
            | {"x": SPEED_MPS * half / 2, "y": 1 + number / 20}
            for half in range(sent, due)
            for number in range(workers)
        ]
        session.post(f"{site.address}/api/v1/sites/bench/fixes/", json=fixes).raise_for_status()
        sent = due
        time.sleep(1 - (time.time() - start_s) % 1)
