"""Traces reduced to what alignment needs: where each tag stopped, and the walks in between.

Floors are laid side by side on one plane, far apart, so that a place is one complex number and distances keep floors
apart by themselves.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, uniform_filter1d

from mlcore.alignment.inputs import TagTrace
from mlcore.runs import equal_runs, members, true_runs
from mlcore.traces.fixes import usable_fixes
from mlcore.traces.readings import readings_of

METRES_PER_UNIT = {"m": 1.0, "ft": 0.3048, "in": 0.0254, "cm": 0.01, "mm": 0.001}
WALKING_MPS, FASTEST_USUAL_MPS = 1.2, 2.6
SPEEDS_FOR_UNIT = 50_000
FLOORS_APART_M = 20_000.0
SILENCE_S, ASLEEP_S = 20.0, 300.0  # a tag may sleep for longer while it stays where it is
MIN_PART_S, MIN_STOP_S = 10, 2
SPEED_REACH_S, STANDING_MPS = 2, 0.22
STEP_ASIDE_M, STEP_ASIDE_S = 1.5, 5  # a move to the next bin is too short to show as a walk
SAME_PLACE_M = 2.5
STOPS_AROUND = 20
DENSITY_CELL_M = 3.0
TAGS_APART_S = 1e10


class Floors:
    """Converts between a floor's coordinates and the common plane."""

    def __init__(self) -> None:
        self.numbers: list[int] = []
        self._shifts_m: list[complex] = []

    def to_plane(self, floor: int, at_m: np.ndarray) -> np.ndarray:
        if floor not in self.numbers:
            middle_m = complex(np.median(at_m.real).round(-2), np.median(at_m.imag).round(-2))
            self._shifts_m.append(len(self.numbers) * FLOORS_APART_M - middle_m)
            self.numbers.append(floor)
        return at_m + self._shifts_m[self.numbers.index(floor)]

    def from_plane(self, at_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each place's floor, and where it is on that."""
        index = np.rint(at_m.real / FLOORS_APART_M).astype(int).clip(0, len(self.numbers) - 1)
        return np.array(self.numbers)[index], at_m - np.array(self._shifts_m)[index]


@dataclass(frozen=True)
class Stops:
    """One element for each stop, by tag and time. `tag` is an index into `tags`.

    `settled_s` is when the moving about at the shelf gave way to standing, or else the end.
    """

    tags: list[str]
    tag: np.ndarray
    start_s: np.ndarray
    end_s: np.ndarray
    settled_s: np.ndarray
    at_m: np.ndarray
    heard: np.ndarray  # rows of a tag, a start and an end, in the same order

    @cached_property
    def _keys(self) -> np.ndarray:
        return self.tag * TAGS_APART_S + self.start_s

    @cached_property
    def dwell_s(self) -> np.ndarray:
        return self.end_s - self.start_s

    def widened(self, by_s: float) -> "Stops":
        """With each lasting that much longer at both ends, so that they may overlap."""
        return replace(self, start_s=self.start_s - by_s, end_s=self.end_s + by_s) if by_s else self

    def sum_around(self, weights: np.ndarray) -> np.ndarray:
        """For each stop, the sum over those at about its place, for each square metre. It is a mean over four grids."""
        total = np.zeros(len(weights))
        for shift in 0, 0.5, 0.5j, 0.5 + 0.5j:
            cell = np.unique(np.round(self.at_m / DENSITY_CELL_M + shift), return_inverse=True)[1]
            total += np.bincount(cell, weights)[cell]
        return total / 4 / DENSITY_CELL_M**2

    @cached_property
    def density(self) -> np.ndarray:
        """The share of all stops that a square metre has, at each one's place."""
        return self.sum_around(np.full(len(self.tag), 1 / len(self.tag)))

    def latest(self, tag: np.ndarray | int, t_s: np.ndarray | float) -> np.ndarray:
        """The last stop that the tag had begun by then, or -1."""
        stop = np.searchsorted(self._keys, tag * TAGS_APART_S + t_s, "right") - 1
        return np.where(self.tag[stop] == tag, stop, -1)

    def during(self, tag: np.ndarray | int, t_s: np.ndarray, slack_s: float) -> np.ndarray:
        """The stop that the tag was making then, or else one within the slack, or -1."""
        found = np.full(np.broadcast(tag, t_s).shape, -1)
        for early_s, late_s in (slack_s, slack_s), (0, 0):
            stop = self.latest(tag, t_s + early_s)
            found = np.where((stop >= 0) & (t_s <= self.end_s[stop] + late_s), stop, found)
        return found

    def tags_heard(self, start_s: float, end_s: float) -> np.ndarray:
        tag, first_s, last_s = self.heard.T
        return np.unique(tag[(first_s < end_s) & (last_s > start_s)]).astype(int)

    def _around(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each stop, each of the stops around it in turn, and whether that is the same tag's within the hour."""
        for step in range(-STOPS_AROUND, STOPS_AROUND + 1):
            other = np.roll(np.arange(len(self.tag)), step)
            yield other, np.abs(self._keys[other] - self._keys) < 3600

    @cached_property
    def chance(self) -> np.ndarray:
        """The share of the time around each stop that its tag spends at that place: how little being there proves."""
        dwell_s = self.dwell_s
        there_s, first_s, last_s = np.zeros(len(dwell_s)), self.start_s, self.end_s
        for other, related in self._around():
            there_s += np.where(related & (np.abs(self.at_m[other] - self.at_m) < SAME_PLACE_M), dwell_s[other], 0)
            first_s = np.where(related, np.minimum(first_s, self.start_s[other]), first_s)
            last_s = np.where(related, np.maximum(last_s, self.end_s[other]), last_s)
        return there_s / (last_s - first_s)


@dataclass(frozen=True)
class Movements:
    """`walks_m` has a place for each second of each walk from stop to stop, and a NaN after each walk."""

    unit: str
    floors: Floors
    stops: Stops
    walks_m: np.ndarray


def find_movements(traces: Iterable[TagTrace], unit: str | None = None) -> Movements:
    """Reads each trace once. Only the first few are held at a time, to tell the unit and the pace."""
    remaining, first_traces, speeds = iter(traces), [], [np.zeros(0)]
    for trace in remaining:
        first_traces.append(trace)
        speeds.append(_straight_speeds(trace))
        if sum(map(len, speeds)) >= SPEEDS_FOR_UNIT:
            break
    speed = _usual_speed(np.concatenate(speeds))
    unit = unit or _unit_for(speed)
    slow_mps = float(np.clip(speed * METRES_PER_UNIT[unit], 0.6, 1.4)) / 2

    floors, walks_m = Floors(), [np.zeros(0, np.complex64)]
    stops: dict[str, list[np.ndarray]] = {}
    heard: dict[str, list[np.ndarray]] = {}
    for trace in chain(first_traces, remaining):
        for start_s, at_m in _even_parts(trace, METRES_PER_UNIT[unit], floors):
            seconds, places_m, walked_m = _stops_and_walks(at_m, slow_mps)
            stops.setdefault(trace.tag, []).append(np.c_[start_s + seconds - 0.5, places_m.real, places_m.imag])
            heard.setdefault(trace.tag, []).append(np.array([[start_s, start_s + len(at_m) - 1]]))
            walks_m.append(walked_m.astype(np.complex64))
    tags = sorted(stops)
    tag, starts_s, ends_s, settled_s, x_m, y_m = _by_tag_and_time([stops[each] for each in tags], 5).T.copy()
    heard_s = _by_tag_and_time([heard[each] for each in tags], 2)
    found = Stops(tags, tag.astype(int), starts_s, ends_s, settled_s, x_m + 1j * y_m, heard_s)
    return Movements(unit, floors, found, np.concatenate(walks_m))


def _by_tag_and_time(parts_of_tags: list[list[np.ndarray]], columns: int) -> np.ndarray:
    """One table of all parts, whose first column is a time, with the tag's number put before that."""
    tables = [np.insert(np.concatenate(parts), 0, tag, axis=1) for tag, parts in enumerate(parts_of_tags)]
    return np.concatenate([np.zeros((0, columns + 1)), *(table[table[:, 1].argsort()] for table in tables)])


def _straight_speeds(trace: TagTrace) -> np.ndarray:
    """In the trace's unit a second, wherever the tag keeps its direction for eight seconds."""
    t_s, at = np.asarray(trace.t_s, float), np.asarray(trace.xy, float).reshape(-1, 2) @ [1, 1j]
    if len(t_s) != len(at):
        raise ValueError(f"Tag {trace.tag} has {len(t_s):,} times and {len(at):,} positions.")
    known = np.flatnonzero(np.isfinite(t_s) & np.isfinite(at))
    kept = known[np.unique(t_s[known] // 2, return_index=True)[1]]
    t_s, at = t_s[kept], at[kept]
    path = np.cumsum(np.abs(np.diff(at, prepend=at[:1])))
    chord, took_s = np.abs(at[4:] - at[:-4]), t_s[4:] - t_s[:-4]
    hops = np.abs(np.diff(at))
    shortest = np.minimum.reduce([hops[:-3], hops[1:-2], hops[2:-1], hops[3:]]) if len(chord) else chord
    return (chord / took_s)[(chord > 0.9 * (path[4:] - path[:-4])) & (8 * shortest > chord) & (took_s < 45)]


def _usual_speed(speeds: np.ndarray) -> float:
    """The median by distance, since a tag at rest also drifts in straight lines, but gets nowhere."""
    return float(np.quantile(speeds, 0.5, weights=speeds, method="inverted_cdf")) if len(speeds) else WALKING_MPS


def _unit_for(speed: float) -> str:
    if speed <= FASTEST_USUAL_MPS:
        return "m"
    return min(METRES_PER_UNIT, key=lambda unit: abs(np.log(speed * METRES_PER_UNIT[unit] / WALKING_MPS)))


def _even_parts(trace: TagTrace, metres_per_unit: float, floors: Floors) -> Iterator[tuple[float, np.ndarray]]:
    """The start of each stretch that is heard on one floor, and its place on the plane for each second."""
    xy_m = np.asarray(trace.xy, float).reshape(-1, 2) * metres_per_unit
    fixes = usable_fixes(trace.t_s, xy_m, np.broadcast_to(trace.floor, len(xy_m)))
    pauses_s, hops_m = np.diff(fixes.t_s), np.abs(np.diff(fixes.at_m))
    breaks = (pauses_s > np.where(hops_m < SAME_PLACE_M, ASLEEP_S, SILENCE_S)) | (np.diff(fixes.frame) != 0)
    for first, end in zip(*equal_runs(np.cumsum(np.r_[False, breaks])[: len(fixes.t_s)]), strict=True):
        start_s = float(np.ceil(fixes.t_s[first]))
        if (length_s := int(fixes.t_s[end - 1] - start_s) + 1) < MIN_PART_S:
            continue
        readings = readings_of(fixes.t_s[first:end] - start_s, fixes.at_m[first:end])
        halves_m = gaussian_filter1d(np.interp(np.arange(2 * length_s) / 2, readings.t_s, readings.at_m), 1.0)
        yield start_s, floors.to_plane(int(fixes.frame[first]), halves_m[::2])


def _stops_and_walks(at_m: np.ndarray, slow_mps: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each stop a row of its start, its end and when it settled; the stops' places; and the walks.

    At half the walking pace over a centred window, a stop ends just when the walk begins.
    """
    reach = SPEED_REACH_S
    padded_m = np.pad(at_m, reach, "edge")
    slow = np.abs(padded_m[2 * reach :] - padded_m[: -2 * reach]) < slow_mps * 2 * reach
    mean_m = np.pad(uniform_filter1d(at_m, STEP_ASIDE_S, mode="nearest"), STEP_ASIDE_S - 1, "edge")
    aside_m = np.abs(mean_m[2 * STEP_ASIDE_S - 2 :] - mean_m[: 2 - 2 * STEP_ASIDE_S])
    steps_aside = (aside_m > STEP_ASIDE_M) & (aside_m == maximum_filter1d(aside_m, 2 * STEP_ASIDE_S - 1))
    starts, ends = equal_runs(np.where(slow, np.cumsum(steps_aside), -1))
    is_stop = slow[starts] & (ends - starts >= MIN_STOP_S)
    starts, ends = starts[is_stop], ends[is_stop]
    sums_m = np.r_[0, np.cumsum(at_m - at_m[0])]
    places_m = at_m[0] + (sums_m[ends] - sums_m[starts]) / (ends - starts)

    # It settled where the excess of its speed over that of standing has added up to the most.
    excess_m = np.cumsum(np.abs(np.gradient(at_m)) - STANDING_MPS)
    seconds, stop = members(starts, ends)
    settled = seconds[np.lexsort((excess_m[seconds], stop))[np.cumsum(ends - starts) - 1]] + 1

    firsts, lasts = true_runs(~slow)
    seconds, walk = members(np.maximum(firsts - 1, 0), np.minimum(lasts + 1, len(at_m)))
    return np.c_[starts, ends, settled], places_m, np.insert(at_m[seconds], equal_runs(walk)[1], np.nan)
