"""How well alignment finds the truth."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl

from mlcore.alignment import Alignment, Confirmations, TagTrace, align
from mlcore.evaluation.page import Page, percent
from mlcore.routing.aisles import Aisles, Unreachable
from mlcore.routing.tours import best_order, length_m
from mlcore.simulation.sites import FIRST_DAY_S, SimulatedSite, SitePlan, Worn, any_plan, simulate_site

SEEDS = range(3000, 3012)  # not developed on, though 3006 in bulk showed a fault that was then fixed
ENOUGH_LINES, WITHIN_M, COVERED_SHARE, WRONG_S = 30, 2.0, 0.9, 300.0
JOBS_ROUTED, MOST_STOPS = 150, 11
# As the folder's description states them.
HALL_PLAN = SitePlan(clock_s=3647, factor=0.94 * np.exp(1j * np.radians(31)), offset=12 - 7j)
HALL_DEPOT_M = 20.15 + 31.55j
INTRODUCTION = (
    "All of these sites are simulated. The hall has a real layout and real orders, and its traces come from other code "
    "than Footwork's. The numbered sites come from Footwork's simulator. docs/alignment.md describes the method."
)
HEADER = [
    *("Site", "Clock error (s)", "Clock in range", "Wearers found", "Wrong", "Bins within 2 m", "Drop-off error (m)"),
    *("Routes as listed", "Best routes", "Unrouted", "Scale error", "Scale in range", "Wrongly called misplaced"),
    "CPU seconds",
]
Places = TypeVar("Places", complex, np.ndarray)


@dataclass(frozen=True)
class Grade:
    """`wearers` were due, and `found` of them have a sure link for most of the time. Errors are signed shares."""

    clock_error_s: float
    clock_in_range: bool
    wearers: int
    found: int
    wrong: int
    bins_within_2_m: float
    depot_error_m: float
    listed_route_error: float
    best_route_error: float
    unrouted_share: float
    scale_error: float
    scale_in_range: bool
    wrongly_misplaced: int


def hall_site(folder: Path) -> SimulatedSite:
    folder = folder / "picking" / "hall"
    fixes, jobs, truth, locations, aisles = (
        pl.read_csv(folder / name) for name in ("traces.csv.gz", "jobs.csv", "truth.csv", "locations.csv", "aisles.csv")
    )
    traces = [
        TagTrace(str(tag), own["time"].to_numpy(), own["x", "y"].to_numpy())
        for (tag,), own in fixes.partition_by("tag", as_dict=True).items()
    ]
    confirmations = Confirmations(*(jobs[name].to_numpy() for name in ("worker", "time", "location", "job")))
    worn = [Worn(user or "", tag, start_s, end_s) for user, tag, start_s, end_s, _ in truth.rows()]
    bins_m = {code: (x, y) for code, x, y in locations.rows()}
    floor_of = dict.fromkeys(bins_m, 0)
    return SimulatedSite(HALL_PLAN, traces, confirmations, worn, bins_m, floor_of, aisles.to_numpy(), HALL_DEPOT_M)


def grade(site: SimulatedSite, found: Alignment) -> Grade:
    """Of an alignment that found something, and was given the site's map."""
    assert found.clock
    plan, wms_s = site.plan, np.asarray(site.confirmations.t_s, float)
    true_s = wms_s - plan.clock_s - 3600 * (wms_s - plan.clock_s > FIRST_DAY_S + plan.summer_time_s + 1800)
    places_m = {each.code: (each.floor, _on_map_m(site, found, complex(each.x_m, each.y_m))) for each in found.bins}
    within = [
        code in places_m
        and places_m[code][0] == site.floor_of[code]
        and abs(places_m[code][1] - complex(*site.bins_m[code])) <= WITHIN_M
        for code in set(site.confirmations.location)
    ]
    depots_m = [_on_map_m(site, found, complex(each.x_m, each.y_m)) for each in found.drop_offs]
    return Grade(
        float(np.quantile(np.abs(found.clock.on_tags_clock(wms_s) - true_s), 0.98)),
        all((plan.clock_s - each.low_s) % 3600 <= each.high_s - each.low_s for each in found.clock.periods),
        *_grade_wearers(site, found, true_s),
        float(np.mean(within)),
        max((abs(each - site.depot_m) for each in depots_m), default=np.inf),
        *_grade_routes(site, found, places_m),
        *_grade_scale(plan, found),
        sum(each.sure for frame in found.frames for each in frame.misplaced),
    )


def _grade_scale(plan: SitePlan, found: Alignment) -> tuple[float, bool]:
    frame = max(found.frames, key=lambda each: each.bins, default=None)
    if frame is None or frame.flipped != plan.flipped:
        return np.inf, False
    error = frame.factor * found.metres_per_unit * abs(plan.factor) - 1
    return error, abs(error) <= frame.scale_error / frame.scale


def _on_map_m(site: SimulatedSite, found: Alignment, at_m: Places) -> Places:
    """By the true frame."""
    at_m = (at_m / found.metres_per_unit - site.plan.offset) / site.plan.factor
    return at_m.conjugate() if site.plan.flipped else at_m


def _grade_wearers(site: SimulatedSite, found: Alignment, true_s: np.ndarray) -> tuple[int, int, int]:
    users, sure = np.asarray(site.confirmations.user), [each for each in found.wearings if each.sure]
    personal = [each for each in site.worn if each.user not in ("", "TEMP")]
    shared_s = np.array(
        [
            [
                max(0, min(worn.end_s, link.end_s) - max(worn.start_s, link.start_s))
                if (worn.user, worn.tag) == (link.user, link.tag)
                else 0
                for link in sure
            ]
            for worn in personal
        ]
    )
    due = np.array(
        [((users == each.user) & (true_s >= each.start_s) & (true_s <= each.end_s)).sum() for each in personal]
    )
    covered = shared_s.sum(1) >= [COVERED_SHARE * (each.end_s - each.start_s) for each in personal]
    wrong = shared_s.sum(0) < [max(each.end_s - each.start_s - WRONG_S, 1) for each in sure]
    return int((due >= ENOUGH_LINES).sum()), int(covered[due >= ENOUGH_LINES].sum()), int(wrong.sum())


def _grade_routes(
    site: SimulatedSite, found: Alignment, places_m: dict[str, tuple[int, complex]]
) -> tuple[float, float, float]:
    """Round trips from the depot through learnt bins on learnt aisles, against true bins on true aisles."""
    true_aisles, learnt = Aisles(site.aisles_m), {}
    for network in found.aisles:
        ends_m = _on_map_m(site, found, network.lines_m[:, :4].reshape(-1, 2, 2) @ [1, 1j])
        learnt[network.floor] = Aisles(np.c_[ends_m.view(float), network.lines_m[:, 4]])
    jobs, totals_m = defaultdict(list), []
    for job, code in zip(site.confirmations.job, site.confirmations.location, strict=True):
        jobs[job].append(code)
    routed = list(jobs.values())[:: len(jobs) // JOBS_ROUTED + 1]
    for codes in (each[:MOST_STOPS] for each in routed):
        with suppress(Unreachable, KeyError):
            true_m = _route_lengths_m(true_aisles, [site.depot_m, *(complex(*site.bins_m[code]) for code in codes)])
            aisles = learnt[site.floor_of[codes[0]]]
            totals_m.append([true_m, _route_lengths_m(aisles, [site.depot_m, *(places_m[code][1] for code in codes)])])
    true_m, learnt_m = np.sum(totals_m, axis=0) if totals_m else np.full((2, 2), np.nan)
    listed, best = np.divide(learnt_m, true_m) - 1
    return float(listed), float(best), 1 - len(totals_m) / len(routed)


def _route_lengths_m(aisles: Aisles, stops_m: list[complex]) -> tuple[float, float]:
    """In the listed order and in the best. As for any measured place, a step back is allowed in a one-way aisle."""
    distances_m = aisles.distances_m(aisles.spots([(each.real, each.imag) for each in stops_m], slack_m=1.0))
    return length_m(distances_m), length_m(distances_m, best_order(distances_m))


def write_alignment(page: Page, folder: Path, watch: Callable[[float], None], *, quick: bool = False) -> None:
    seeds = SEEDS[: 0 if quick else None]
    tables = defaultdict(list)
    for done, (kind, name, site) in enumerate(_sites(folder, seeds)):
        watch(done / (3 * len(seeds) + 3))
        tables[kind].append([name, *figures(site)])
    page.heading("Alignment", INTRODUCTION, level=2)
    for kind, rows in tables.items():
        page.heading(kind)
        page.table(HEADER, rows)
    if not quick:
        page.heading("A day of 500 workers", report_speed())


def _sites(folder: Path, seeds: range) -> Iterator[tuple[str, str, SimulatedSite]]:
    for seed in None, *seeds:
        name, site = ("Hall", hall_site(folder)) if seed is None else (str(seed), simulate_site(any_plan(seed), seed))
        yield "Times to the second", name, site
        cut = replace(site.confirmations, t_s=np.asarray(site.confirmations.t_s) // 60 * 60)
        yield "Times cut to whole minutes", name, replace(site, confirmations=cut)
        if seed is not None:
            yield "All jobs confirmed at the drop-off", name, simulate_site(replace(site.plan, bulk_share=1), seed)


def figures(site: SimulatedSite) -> list[object]:
    """A row under the header, without the site's name."""
    began_s = time.process_time()
    found = align(site.traces, site.confirmations, site.bins_m)
    took_s = time.process_time() - began_s
    if found.reason:
        return ["nothing found"]
    graded = grade(site, found)
    return [
        f"{graded.clock_error_s:.0f}",
        "yes" if graded.clock_in_range else "no",
        f"{graded.found} of {graded.wearers}",
        graded.wrong,
        percent(graded.bins_within_2_m, 1),
        f"{graded.depot_error_m:.1f}",
        *(percent(each, 1) for each in (graded.listed_route_error, graded.best_route_error, graded.unrouted_share)),
        percent(graded.scale_error),
        "yes" if graded.scale_in_range else "no",
        graded.wrongly_misplaced,
        f"{took_s:.1f}",
    ]


def report_speed(crews: int = 10) -> str:
    """On a day of 500 workers: 50 simulated shifts, repeated by further crews who each start seven minutes later."""
    plan = SitePlan(aisles=30, blocks=3, bays=20, levels=3, workers=50, silent=5, hours=8, pick_s=25, clock_s=3647)
    site, delays_s = simulate_site(plan, 0), (420.0 * np.arange(crews)).tolist()
    traces = (
        replace(each, tag=f"{each.tag} {by}", t_s=np.add(each.t_s, by)) for by in delays_s for each in site.traces
    )
    one = site.confirmations
    users, jobs = ([f"{each} {by}" for by in delays_s for each in names] for names in (one.user, one.job))
    lines = Confirmations(users, np.add.outer(delays_s, one.t_s).ravel(), list(one.location) * crews, jobs)
    began_s = time.process_time()
    found = align(traces, lines, site.bins_m)
    linked = sum(each.sure for each in found.wearings)
    return f"{found.lines:,} lines, {linked} of {45 * crews} users linked, {time.process_time() - began_s:.0f} s of CPU"
