"""Positions from ranges or arrival times at anchors, by least squares that leave one bad anchor out.

A range is |p - a|. An arrival time, in metres, is |p - a| + b, where b is the unknown moment of sending.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import median_filter

ITERATIONS, DAMPING, MAX_STEP_M = 12, 1e-3, 15.0
# Of the misfit, as a standard deviation. Between the first two, what is suspicious goes by the usual misfit.
SUSPICIOUS_M, HOPELESS_M = (0.25, 0.6), 1.5
HEIGHTS_M = (0, 1, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 10, 12)
MIN_OFFSET_M, MIN_EPOCHS = 0.4, 20
NEIGHBOUR_WEIGHT, HABIT_M = 0.1, 0.2


@dataclass(frozen=True)
class AnchorMeasurements:
    """Each array is (epochs in time order, slots). An empty slot has the anchor -1."""

    anchor: np.ndarray
    at_m: np.ndarray
    above_m: np.ndarray
    value_m: np.ndarray
    are_arrival_times: bool

    @property
    def unknowns(self) -> int:
        return 3 if self.are_arrival_times else 2

    def subset(self, epochs: np.ndarray) -> "AnchorMeasurements":
        return AnchorMeasurements(
            self.anchor[epochs], self.at_m[epochs], self.above_m[epochs], self.value_m[epochs], self.are_arrival_times
        )


@dataclass(frozen=True)
class Located:
    at_m: np.ndarray  # NaN where nothing fits
    misfit_m: np.ndarray
    left_out: np.ndarray  # an anchor, or -1


def locate(measurements: AnchorMeasurements) -> Located:
    """Solves each epoch, leaving out at most one anchor. One that is always off is left out, or else corrected."""
    measurements, off = _without_offset(measurements)
    used = measurements.anchor >= 0
    used &= (measurements.anchor != off) | (used.sum(1, keepdims=True) <= measurements.unknowns + 1)
    at_m, misfit_m, _ = _fit(measurements, used)
    left_out = np.where((measurements.anchor == off).any(1), off, -1)
    suspicious_m = np.clip(4 * np.percentile(misfit_m, 15), *SUSPICIOUS_M)
    if (doubtful := np.flatnonzero((misfit_m > suspicious_m) & (used.sum(1) > 3))).size:
        subset, slots = measurements.subset(doubtful), np.arange(used.shape[1])
        places_m, misfits_m = (
            np.array(each)
            for each in [*zip(*(_fit(subset, used[doubtful] & (slots != slot)) for slot in slots), strict=True)][:2]
        )
        # With no anchor to spare every choice fits, and the tag's places before and after must tell.
        well_fitted = (
            np.flatnonzero(misfit_m <= suspicious_m) if (misfit_m > suspicious_m).mean() < 0.7 else np.arange(len(at_m))
        )
        around_m = np.interp(
            doubtful,
            well_fitted,
            median_filter(at_m[well_fitted].real, 3, mode="nearest")
            + 1j * median_filter(at_m[well_fitted].imag, 3, mode="nearest"),
        )
        costs = misfits_m + NEIGHBOUR_WEIGHT * np.abs(places_m - around_m).clip(0, 3)
        costs, epochs = np.where(used[doubtful].T, costs, np.inf), np.arange(len(doubtful))
        # An anchor that is bad is mostly so for a while.
        votes = np.bincount(subset.anchor[epochs, costs.argmin(0)], minlength=subset.anchor.max() + 1) / len(doubtful)
        best = (costs - HABIT_M * votes[subset.anchor.T]).argmin(0), epochs
        better = misfits_m[best] < misfit_m[doubtful] / 2
        at_m[doubtful[better]], misfit_m[doubtful[better]] = places_m[best][better], misfits_m[best][better]
        left_out[doubtful[better]] = subset.anchor[best[::-1]][better]
    return Located(np.where(misfit_m < HOPELESS_M, at_m, np.nan), misfit_m, left_out)


def best_height(measurements: AnchorMeasurements) -> tuple[float, float]:
    """The usual misfit, and the height above the tag at which it is least, for anchors whose own is NaN.

    The misfit is large in the wrong unit. Arrival times that are all but equal fit the anchors' middle, and are no fit.
    """
    width_m = np.median(
        np.where(measurements.anchor >= 0, np.abs(measurements.at_m - measurements.at_m[:, :1]), 0).max(1)
    )
    steps_m = np.diff(np.sort(measurements.value_m, 1), axis=1)
    spread_m, but_one_m = np.nansum(steps_m, 1), np.nansum(steps_m, 1) - np.nanmax(steps_m, 1)
    min_spread_m = 0.02 * width_m if measurements.are_arrival_times else 0
    if np.percentile(spread_m, 90) < min_spread_m or np.median(but_one_m) > 2 * width_m:
        return np.inf, 0

    def misfit_m(height_m: float) -> float:
        found = locate(replace(measurements, above_m=np.nan_to_num(measurements.above_m, nan=height_m)))
        return float(found.misfit_m.clip(0, HOPELESS_M).mean() + SUSPICIOUS_M[0] / 4 * (found.left_out >= 0).mean())

    return min(
        (misfit_m(each), each) for each in (HEIGHTS_M if np.isnan(measurements.above_m).any() else HEIGHTS_M[:1])
    )


def _without_offset(measurements: AnchorMeasurements) -> tuple[AnchorMeasurements, int]:
    """Removes one anchor's constant offset, as from a wrong antenna delay. Returns that anchor too, or -2."""
    sample = measurements.subset(np.arange(0, len(measurements.anchor), len(measurements.anchor) // 500 + 1))
    used = sample.anchor >= 0
    before_m = _fit(sample, used)[1]
    found: list[tuple[float, int, float]] = []
    for anchor in np.unique(sample.anchor[used]).tolist():
        own = np.flatnonzero((sample.anchor == anchor).any(1) & (used.sum(1) > 3))
        if len(own) >= MIN_EPOCHS and np.median(before_m[own]) > SUSPICIOUS_M[0] / 2:
            subset = sample.subset(own)
            is_anchor = subset.anchor == anchor
            offset_m = float(np.median(_fit(subset, used[own] & ~is_anchor)[2][is_anchor]))
            after_m = _fit(replace(subset, value_m=subset.value_m - is_anchor * offset_m), used[own])[1]
            if abs(offset_m) > MIN_OFFSET_M and after_m.mean() < before_m[own].mean() / 2:
                found.append((after_m.mean() / before_m[own].mean(), anchor, offset_m))
    _, anchor, offset_m = min(found, default=(0, -2, 0.0))
    return replace(measurements, value_m=measurements.value_m - (measurements.anchor == anchor) * offset_m), anchor


def _fit(measurements: AnchorMeasurements, used: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Gauss-Newton from the anchors' middle. Returns positions, misfits and each measurement's residual."""
    count, values_m = used.sum(1, keepdims=True), np.nan_to_num(measurements.value_m)

    def centred(values: np.ndarray) -> np.ndarray:  # which takes the moment of sending out
        return values - (values * used).sum(1, keepdims=True) / count if measurements.are_arrival_times else values

    at_m = (measurements.at_m * used).sum(1, keepdims=True) / count + (0.01 + 0.02j)
    for _ in range(ITERATIONS + 1):
        away_m = at_m - measurements.at_m
        distances_m = np.sqrt(away_m.real**2 + away_m.imag**2 + measurements.above_m**2 + 1e-9)
        residuals_m, jacobian = centred(values_m - distances_m), centred(away_m / distances_m) * used
        x, y = jacobian.real, jacobian.imag
        xx, xy, yy, ex, ey = ((a * b).sum(1) for a, b in ((x, x), (x, y), (y, y), (x, residuals_m), (y, residuals_m)))
        xx, yy = xx + DAMPING, yy + DAMPING
        step_m = (yy * ex - xy * ey + 1j * (xx * ey - xy * ex)) / (xx * yy - xy**2)
        at_m = at_m + (step_m / np.maximum(1, np.abs(step_m) / MAX_STEP_M))[:, None]
        if np.abs(step_m).max(initial=0) < 1e-3:
            break
    degrees_of_freedom = np.maximum(count[:, 0] - measurements.unknowns, 1)
    return at_m[:, 0], np.sqrt((residuals_m**2 * used).sum(1) / degrees_of_freedom), residuals_m


def dilution(at_m: np.ndarray, anchors_m: np.ndarray, reach_m: float) -> np.ndarray:
    """The dilution of precision at each place, for arrival times. NaN with too few anchors."""
    away_m = at_m[:, None] - anchors_m
    used = np.abs(away_m) < reach_m
    count = used.sum(1, keepdims=True)
    jacobian = away_m / np.hypot(np.abs(away_m), 1)
    jacobian = (jacobian - (jacobian * used).sum(1, keepdims=True) / np.maximum(count, 1)) * used
    xx, xy, yy = (jacobian.real**2).sum(1), (jacobian.real * jacobian.imag).sum(1), (jacobian.imag**2).sum(1)
    return np.where(count[:, 0] >= 3, np.sqrt((xx + yy) / np.maximum(xx * yy - xy**2, 1e-9)), np.nan)
