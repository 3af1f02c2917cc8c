"""Where jobs end: places at which people keep stopping after a job's last pick."""

import numpy as np
from scipy.spatial import KDTree

from mlcore.alignment.findings import DropOffPlace
from mlcore.alignment.lines import Lines
from mlcore.alignment.locating import Places
from mlcore.alignment.stops import SAME_PLACE_M, Floors, Stops
from mlcore.routing.drop_offs import HALTS_CONSIDERED, MAX_WAY_S, MIN_DWELL_S
from mlcore.runs import equal_runs, members

MIN_JOBS, SURE_JOBS, MIN_SHARE = 4, 8, 0.03
LAST_LINE_SHARE, LISTED_SHARE = 0.8, 0.15
MAX_SEEDS = 500


def find_drop_offs(
    lines: Lines, t_s: np.ndarray, tag: np.ndarray, places: Places, stops: Stops, floors: Floors
) -> list[DropOffPlace]:
    """`t_s` and `tag` are for each line."""
    places_m = places.at_m
    # The time of the pick, since its confirmation may be late or coarse.
    t_s = np.where((places.stop >= 0) & ~lines.in_bulk, stops.start_s[places.stop], t_s)
    order = np.lexsort((t_s, lines.job))
    order = order[lines.job[order] >= 0]
    firsts, ends = equal_runs(lines.job[order])
    lasts = order[ends - 1]
    found: list[tuple[str, complex, int]] = []

    # A code that ends the jobs which have it is a drop-off. In bulk, any line may be the last.
    job_end_s = np.full(len(t_s), np.inf)
    job_end_s[order] = np.repeat(np.where(ends - firsts > 1, t_s[lasts], np.inf), ends - firsts)
    coded = lines.code >= 0
    ending = np.bincount(lines.code[coded], (t_s >= job_end_s)[coded], len(lines.codes))
    singly = np.bincount(lines.code[coded], ((t_s >= job_end_s) & ~lines.in_bulk)[coded], len(lines.codes))
    listed = (singly >= MIN_JOBS) & (ending >= LAST_LINE_SHARE * np.bincount(lines.code[coded])) & ~np.isnan(places_m)
    # A WMS that lists drop-offs does so for many jobs, while a few bins come last by chance.
    listed &= singly[listed].sum() >= LISTED_SHARE * len(lasts)
    lasts = lasts[tag[lasts] >= 0]
    job, at_m = _stops_after(lasts, lines, t_s, tag, stops)
    for code in np.flatnonzero(listed):
        # A popular bin that comes last on every list is followed by the way to the real drop-off.
        own = np.flatnonzero(lines.code[lasts] == code)
        elsewhere = np.isin(own, job[np.abs(at_m - places_m[code]) > SAME_PLACE_M])
        if elsewhere.sum() < len(own) / 2:
            found.append((lines.codes[code], places_m[code], len(own)))
            job, at_m = job[~np.isin(job, own)], at_m[~np.isin(job, own)]

    destination = lines.destination[lasts[job]]
    for named in np.unique(destination[destination >= 0]):
        place_m, jobs = _commonest(job[destination == named], at_m[destination == named])
        if len(jobs) >= MIN_JOBS:
            found.append((lines.destinations[named], place_m, len(jobs)))
    unnamed = common_places(job[destination < 0], at_m[destination < 0], MIN_SHARE * len(lasts))
    found += [("", place_m, jobs) for place_m, jobs in unnamed]

    floor, on_floor_m = floors.from_plane(np.array([place_m for _, place_m, _ in found], complex))
    return [
        DropOffPlace(code, int(number), float(at.real), float(at.imag), jobs, jobs / len(lasts), jobs >= SURE_JOBS)
        for (code, _, jobs), number, at in zip(found, floor, on_floor_m, strict=True)
    ]


def common_places(job: np.ndarray, at_m: np.ndarray, min_jobs: float) -> list[tuple[complex, int]]:
    """Given each job's stops, the places that many jobs share, with their number. A job counts for one place only."""
    found = []
    while len(job):
        place_m, jobs = _commonest(job, at_m)
        if len(jobs) < max(MIN_JOBS, min_jobs):
            break
        found.append((place_m, len(jobs)))
        job, at_m = job[~np.isin(job, jobs)], at_m[~np.isin(job, jobs)]
    return found


def _stops_after(
    lasts: np.ndarray, lines: Lines, t_s: np.ndarray, tag: np.ndarray, stops: Stops
) -> tuple[np.ndarray, np.ndarray]:
    """The first stops between each of those lines and its user's next pick, as an index of the line, and a place."""
    following = np.searchsorted(lines.burst, lines.burst[lasts] + 1).clip(max=len(t_s) - 1)
    goes_on = (tag[following] == tag[lasts]) & (following > lasts) & ~lines.in_bulk[following]
    until_s = np.minimum(np.where(goes_on, t_s[following], np.inf), t_s[lasts] + MAX_WAY_S)
    at_pick = stops.latest(tag[lasts], t_s[lasts])
    firsts = at_pick + ~lines.in_bulk[lasts]
    stop, job = members(firsts, np.where(at_pick >= 0, np.maximum(stops.latest(tag[lasts], until_s), firsts), firsts))
    moved_on = lines.in_bulk[lasts[job]] | (np.abs(stops.at_m[stop] - stops.at_m[at_pick[job]]) > SAME_PLACE_M)
    next_pick_m = np.where(goes_on, stops.at_m[stops.latest(tag[lasts], until_s)], np.inf)
    kept = moved_on & (np.abs(stops.at_m[stop] - next_pick_m[job]) > SAME_PLACE_M)
    kept &= stops.end_s[stop] - stops.start_s[stop] >= MIN_DWELL_S
    stop, job = stop[kept], job[kept]
    early = np.arange(len(job)) - np.searchsorted(job, job) < HALTS_CONSIDERED
    return job[early], stops.at_m[stop[early]]


def _commonest(job: np.ndarray, at_m: np.ndarray) -> tuple[complex, np.ndarray]:
    """The place with the most stops, and the jobs that have one there."""
    xy_m = np.c_[at_m.real, at_m.imag]
    every = len(xy_m) // MAX_SEEDS + 1
    counts = KDTree(xy_m).query_ball_point(xy_m[::every], SAME_PLACE_M / 2, return_length=True)
    near = np.abs(at_m - at_m[::every][counts.argmax()]) < SAME_PLACE_M
    return complex(np.median(at_m[near].real), np.median(at_m[near].imag)), np.unique(job[near])
