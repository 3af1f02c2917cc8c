"""The straight lines along which the traffic runs.

The commonest direction is found first, and in it the ridges of the traffic. Then comes the commonest direction of what
those do not explain, and so on. So aisles may run at any angles, and a quiet aisle is found beside a busy one.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, uniform_filter1d

HALF_WIDTH_M, RIDGE_M = 1.6, 0.8
ALONG_COSINE, ACROSS_COSINE = np.cos(np.radians(22)), np.cos(np.radians(50))
OFFSET_STEP_M, CELL_M = 0.1, 1.0
MAX_GAP_CELLS, FLANK_REACH_M = 3, 1.0
MIN_LENGTH_M, MIN_RARE_LENGTH_M = 2.0, 5.0
MIN_PASSES, STRIDES_PER_PASS, MANY_PASSES = 0.7, 60_000, 6.0
SUSTAINED_S, SUSTAINED_M, BRIEF_WEIGHT = 3, 2.5, 0.2
MAX_DIRECTIONS, MAIN_DIRECTIONS = 12, 2
DIRECTION_STEPS = 180


@dataclass(frozen=True)
class Strides:
    """One element for each second of walking: its middle, its displacement, and the walk that it is part of."""

    at_m: np.ndarray
    step_m: np.ndarray
    walk: np.ndarray
    straight: np.ndarray


def strides_of(walks_m: np.ndarray) -> Strides:
    """Of walks with a NaN after each."""
    step_m = np.diff(walks_m, append=np.nan)
    known = np.abs(step_m) > 0.05
    step_m = np.where(known, step_m, 0)
    ahead_m, path_m = (uniform_filter1d(each, 3, mode="constant") for each in (step_m, np.abs(step_m)))
    straight = (np.abs(ahead_m) > 0.9 * path_m) & (np.abs(step_m) < 2 * path_m)
    at_m, walk = walks_m + step_m / 2, np.cumsum(np.isnan(walks_m))
    return Strides(at_m[known], np.where(straight, ahead_m, step_m)[known], walk[known], straight[known])


def centre_lines_m(strides: Strides) -> np.ndarray:
    """Rows of two complex ends."""
    at_m, step_m = strides.at_m[strides.straight], strides.step_m[strides.straight]
    # Steps to the racks on both sides of an aisle also line up, but get nowhere.
    run = np.cumsum(~strides.straight | (np.diff(strides.walk, prepend=-1) != 0))[strides.straight]
    run += np.cumsum(np.r_[False, (step_m[1:] * step_m[:-1].conj()).real < 0])[: len(run)]
    gets_on = (np.bincount(run)[run] >= SUSTAINED_S) & (np.bincount(run, np.abs(step_m))[run] >= SUSTAINED_M)
    lengths_m = np.abs(step_m) * np.where(gets_on, 1, BRIEF_WEIGHT)
    # The more traffic there is, the more often do errors line up.
    min_passes = max(MIN_PASSES, len(at_m) / STRIDES_PER_PASS)
    found: list[tuple[complex, complex]] = []
    untried = np.ones(len(at_m), bool)
    for turn in range(MAX_DIRECTIONS):
        if not untried.any():
            break
        direction = _commonest_direction(at_m[untried], step_m[untried])
        along = np.abs((step_m / direction).real) > ALONG_COSINE * np.abs(step_m)
        least = min_passes if turn < MAIN_DIRECTIONS else min_passes + MANY_PASSES / 2
        ridges = _ridges(at_m[along] / direction, lengths_m[along], least)
        lines = [(start_m * direction, end_m * direction) for start_m, end_m in ridges]
        found += lines
        # What crosses a line may belong to a line of its own, until the main directions have had their turn.
        left = ~_beside(at_m, step_m, lines, ACROSS_COSINE)
        if turn + 1 >= MAIN_DIRECTIONS:
            left[left] = ~_beside(at_m[left], step_m[left], found if turn + 1 == MAIN_DIRECTIONS else lines, 0)
        at_m, step_m, lengths_m, untried = at_m[left], step_m[left], lengths_m[left], (untried & ~along)[left]
    return np.array(found, complex).reshape(-1, 2)


def _commonest_direction(at_m: np.ndarray, step_m: np.ndarray) -> complex:
    """By the strides' headings, and then more exactly as that in which the ridges are sharpest."""
    degrees = np.rint(np.degrees(np.angle(step_m))).astype(int) % DIRECTION_STEPS
    best_deg = float(gaussian_filter1d(np.bincount(degrees, np.abs(step_m), DIRECTION_STEPS), 3, mode="wrap").argmax())
    at_m = at_m[np.abs((degrees - best_deg + 90) % 180 - 90) < 20]
    at_m = at_m[:: len(at_m) // 30_000 + 1]

    def sharpness(angle_deg: float) -> float:
        return float((_offset_histogram((at_m * np.exp(-1j * np.radians(angle_deg))).imag) ** 2).sum())

    for step_deg in 0.5, 0.1:
        best_deg = max(best_deg + step_deg * np.array(sorted(range(-6, 7), key=abs)), key=sharpness)
    return complex(np.exp(1j * np.radians(best_deg)))


def _offset_histogram(offsets_m: np.ndarray) -> np.ndarray:
    counts = np.bincount(((offsets_m - offsets_m.min()) / OFFSET_STEP_M).astype(int))
    return gaussian_filter1d(counts.astype(float), 0.3 / OFFSET_STEP_M, mode="constant")


def _ridges(at_m: np.ndarray, lengths_m: np.ndarray, min_passes: float) -> list[tuple[complex, complex]]:
    """Of strides that run along the real axis, the busiest first."""
    if not len(at_m):
        return []
    order = np.argsort(at_m.imag)
    x_m, y_m, lengths_m = at_m.real[order], at_m.imag[order], lengths_m[order]
    free = np.ones(len(x_m), bool)
    found: list[tuple[complex, complex]] = []
    while True:
        counts = _offset_histogram(y_m[free]) if free.any() else np.zeros(0)
        peaks = np.flatnonzero(
            (counts == maximum_filter1d(counts, int(4 * HALF_WIDTH_M / OFFSET_STEP_M))) & (counts > 0)
        )
        if not len(peaks):
            return found
        peaks_m = y_m[free][0] + (peaks[np.argsort(-counts[peaks], kind="stable")] + 0.5) * OFFSET_STEP_M
        for peak_m in peaks_m:
            band = np.arange(*np.searchsorted(y_m, [peak_m - RIDGE_M, peak_m + RIDGE_M]))
            own = band[free[band] & ~_is_flank(x_m, y_m, peak_m, x_m[band])]
            for first_m, last_m in _busy_stretches(x_m[own], lengths_m[own], min_passes):
                middle_m = np.median(y_m[own][(x_m[own] >= first_m) & (x_m[own] <= last_m)])
                found.append((complex(first_m, middle_m), complex(last_m, middle_m)))
                wide = slice(*np.searchsorted(y_m, [middle_m - HALF_WIDTH_M, middle_m + HALF_WIDTH_M]))
                free[wide] &= (x_m[wide] < first_m - CELL_M) | (x_m[wide] > last_m + CELL_M)
            free[band] = False


def _is_flank(x_m: np.ndarray, y_m: np.ndarray, peak_m: float, along_m: np.ndarray) -> np.ndarray:
    """Whether at those places along a ridge, far more traffic runs beside it. `y_m` is sorted."""
    edges = np.searchsorted(y_m, peak_m + RIDGE_M * np.array([-2, -1, -0.5, 0.5, 1, 2]))
    below, middle, above = (
        np.diff(np.searchsorted(np.sort(x_m[first:end]), [along_m - FLANK_REACH_M, along_m + FLANK_REACH_M]), axis=0)[0]
        for first, end in edges.reshape(3, 2)
    )
    return np.maximum(below, above) > 2 * middle + MANY_PASSES


def _busy_stretches(x_m: np.ndarray, lengths_m: np.ndarray, min_passes: float) -> list[tuple[float, float]]:
    if not len(x_m):
        return []
    cell = ((x_m - x_m.min()) / CELL_M).astype(int)
    passes = np.bincount(cell, lengths_m) / CELL_M
    busy = np.flatnonzero(passes >= min_passes)
    found = []
    for first, end in (
        (run[0], run[-1] + 1) for run in np.split(busy, np.flatnonzero(np.diff(busy) > MAX_GAP_CELLS) + 1) if len(run)
    ):
        own_m = x_m[(cell >= first) & (cell < end)]
        often = passes[first:end].mean() >= min_passes + MANY_PASSES
        if np.ptp(own_m) >= (MIN_LENGTH_M if often else MIN_RARE_LENGTH_M):
            found.append((own_m.min(), own_m.max()))
    return found


def _beside(at_m: np.ndarray, step_m: np.ndarray, lines: list[tuple[complex, complex]], cosine: float) -> np.ndarray:
    """Whether each stride is within an aisle's width of one of the lines, and heads along it by that much."""
    beside = np.zeros(len(at_m), bool)
    for start_m, end_m in lines:
        length_m = abs(end_m - start_m)
        turn = length_m / (end_m - start_m)
        own_m = (at_m - start_m) * turn
        near = np.flatnonzero(np.abs(own_m.imag) < HALF_WIDTH_M)
        near = near[np.abs(own_m.real[near] - length_m / 2) < length_m / 2 + HALF_WIDTH_M]
        beside[near] |= np.abs((step_m[near] * turn).real) >= cosine * np.abs(step_m[near])
    return beside
