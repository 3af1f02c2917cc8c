"""How well alignment finds the truth. `python -m mlcore.evaluation.alignment FOLDER` prints the figures."""

import sys
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import polars as pl

from mlcore.alignment import Alignment, Confirmations, TagTrace, align
from mlcore.routing.aisles import Aisles, Unreachable
from mlcore.routing.tours import best_order, length_m
from mlcore.simulation.sites import FIRST_DAY_S, SimulatedSite, SitePlan, Worn, any_plan, simulate_site

SEEDS = range(1000, 1020)  # none of these was looked at while the method was developed
ENOUGH_LINES, WITHIN_M, COVERED_SHARE, WRONG_S = 30, 2.0, 0.9, 300.0
JOBS_ROUTED, MOST_STOPS = 150, 11
# As the folder's description states them.
HALL_PLAN = SitePlan(clock_s=3647, factor=0.94 * np.exp(1j * np.radians(31)), offset=12 - 7j)
HALL_DEPOT_M = 20.15 + 31.55j
Places = TypeVar("Places", complex, np.ndarray)


@dataclass(frozen=True)
class Grade:
    """`wearers` were due, and `found` of them have a sure link for most of the time. Errors are signed shares."""

    clock_error_s: float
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
    frame = max(found.frames, key=lambda each: each.bins)
    scale_error = frame.factor * found.metres_per_unit * abs(plan.factor) - 1
    return Grade(
        float(np.quantile(np.abs(found.clock.on_tags_clock(wms_s) - true_s), 0.98)),
        *_grade_wearers(site, found, true_s),
        float(np.mean(within)),
        max((abs(each - site.depot_m) for each in depots_m), default=np.inf),
        *_grade_routes(site, found, places_m),
        scale_error if frame.flipped == plan.flipped else np.inf,
        abs(scale_error) <= frame.scale_error / frame.scale,
        sum(each.sure for frame in found.frames for each in frame.misplaced),
    )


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


def report(name: str, site: SimulatedSite) -> str:
    """A row of tab-separated figures."""
    began_s = time.process_time()
    found = align(site.traces, site.confirmations, site.bins_m)
    took_s = time.process_time() - began_s
    if found.reason:
        return f"{name}\t{found.reason}"
    return "\t".join([name, *(f"{each:.3g}" for each in (*vars(grade(site, found)).values(), took_s))])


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


if __name__ == "__main__":
    print("site", *(each.name for each in fields(Grade)), "cpu_s", sep="\t")
    print(report("hall", hall_site(Path(sys.argv[1]))), flush=True)
    for seed in SEEDS:
        print(report(str(seed), simulate_site(any_plan(seed), seed)), flush=True)
    print(report_speed())
