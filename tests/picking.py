"""Weeks of picking along one aisle, as a site's roster, tags and WMS would record them."""

from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta

import numpy as np
import polars as pl

from tests.depot import as_csv
from tests.walks import scripted

FIRST_DAY, DAYS, SHIFT_S = date(2026, 3, 2), 7, 600
CHANGE_DAY = FIRST_DAY + timedelta(days=DAYS)
BINS_M = {f"B{number:02}": 2.0 * number for number in range(1, 17)}
# The goods in the last two bins sell best.
DEMAND = np.r_[np.ones(14), 8, 8] / 30
SWAPS = [["B16", "B01"], ["B15", "B02"]]


@dataclass
class Way:
    """How the days on one side of the change go."""

    orders: float = 5  # in a shift
    swaps: list = field(default_factory=list)
    batch: int = 1
    demand: np.ndarray = field(default_factory=DEMAND.copy)


def pick_for_two_weeks(
    depot,
    after,
    *,
    before=None,
    pickers=3,
    tags=True,
    skus=True,
    users=True,
    with_map=True,
    seed=0,
    drop_off="DROP",
    destination="DROP",
):
    """Returns the true metres of the days after the change, over what the same orders would have taken before."""
    rng, roster, traces, lines, true_m = np.random.default_rng(seed), [], [], [], np.zeros(2)
    for day in range(2 * DAYS):
        way = after if day >= DAYS else before or Way()
        bin_of = {code: code for code in BINS_M} | {a: b for pair in way.swaps for a, b in (pair, pair[::-1])}
        start = datetime.combine(FIRST_DAY + timedelta(days=day), time(8), depot.site.zone)
        for picker in (f"P{number}" for number in range(pickers)):
            count = round(way.orders + rng.uniform(-1.5, 1.5))
            orders = [rng.choice(list(BINS_M), rng.integers(1, 4), False, way.demand) for _ in range(count)]
            visits, picks = [(0, 0, 5)], []
            for first in range(0, count, way.batch):
                trip = [(bin_of[sku], job, sku) for job in range(first, count)[: way.batch] for sku in orders[job]]
                for location, job, sku in sorted(trip):
                    picks.append((len(visits), f"{day}-{picker}-{job}", location, f"SKU-{sku}"))
                    visits.append((BINS_M[location], 0, 8))
                visits.append((0, 0, 8))
            walked_m = np.abs(np.diff([x for x, *_ in visits])).sum()
            true_m += (day >= DAYS) * np.array([walked_m, sum(2 * BINS_M[max(order)] for order in orders)])
            t_s, xy_m, edges_s = scripted(*visits, (0, 0, SHIFT_S), seed=rng.integers(10**6))
            lines += [(picker, start.timestamp() + round(edges_s[visit, 1] - 2), *rest) for visit, *rest in picks]
            roster.append(f"{picker},{start.timestamp()},{start.timestamp() + SHIFT_S},T-{picker},,Picking")
            traces.append(depot.fixes(f"T-{picker}", start.isoformat(), (t_s[t_s <= SHIFT_S], xy_m[t_s <= SHIFT_S])))
    if tags:
        depot.roster(*roster)
        depot.traces(*traces)
    if with_map:
        depot.add("aisles", "x1,y1,x2,y2\n0,0,34,0")
        depot.add(
            "locations",
            "\n".join(["location,x,y", f"{drop_off},0,0", *(f"{code},{x},1" for code, x in BINS_M.items())]),
        )
    table = pl.DataFrame(lines, ["worker", "time", "job", "location", "sku"], orient="row")
    left_out = [name for name, is_kept in {"sku": skus, "worker": users}.items() if not is_kept]
    depot.add("jobs", as_csv(table.with_columns(destination=pl.lit(destination)).drop(left_out)))
    return true_m[0] / true_m[1]
