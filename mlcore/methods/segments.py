"""The published scheme: cut equal segments, classify each, and measure it in the way that suits its status.

From "Improving the Accuracy of Estimates of Indoor Distance Moved Using Deep Learning-Based Movement Status
Recognition", section 3: nothing while stationary, a Kalman filter for long-range movement, and least-squares
polynomials for the other two. The paper gives neither degrees nor filter noise, so they are tuned.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlcore.labelled import UNKNOWN, Truth
from mlcore.methods import Steps, Weights, smoothing
from mlcore.runs import true_runs
from mlcore.statuses import MOVEMENTS, Status
from mlcore.traces.track import ResampledTrack

SEGMENT_FIXES = 50
MIN_PURITY = 0.7  # of a segment that is learnt from
FITTED = (Status.UNINTENTIONAL, Status.SHORT_RANGE)
ACCELERATION_VARIANCES = (0.01, 0.03, 0.1, 0.3, 1, 3, 10)
KALMAN_TUNING_SEGMENTS = 150


@dataclass(frozen=True)
class Segments:
    hops_m: np.ndarray
    true_hops_m: np.ndarray
    classes: np.ndarray


def segments_of(truths: Sequence[Truth], size: int = SEGMENT_FIXES, purity: float = MIN_PURITY) -> Segments:
    """Cuts tracks into segments as prediction does, and labels each by its majority class."""
    usable = [truth for truth in truths if len(truth.classes) >= size]
    series = ((each.track.hops_m, each.hops_m, np.where(each.track.heard, each.classes, UNKNOWN)) for each in usable)
    hops_m, true_m, classes = (
        np.vstack([smoothing.in_segments(values, size) for values in column]) for column in zip(*series, strict=True)
    )
    shares = (classes[:, :, None] == np.arange(len(MOVEMENTS))).mean(axis=1)
    kept = (shares.max(axis=1) >= purity) & np.isfinite(true_m).all(axis=1)
    return Segments(hops_m[kept], true_m[kept], shares.argmax(axis=1)[kept])


class SegmentMethod(ABC):
    def __init__(self, weights: Weights) -> None:
        self.size = int(weights["size"][0])
        self.degrees = dict(zip(FITTED, map(int, weights["degrees"]), strict=True))
        self.acceleration_variance = float(weights["acceleration_variance"][0])
        if not (4 <= self.size <= 1000 and min(self.degrees.values()) > 0 and self.acceleration_variance > 0):
            raise ValueError("These are no settings of this method.")

    @abstractmethod
    def classify(self, hops_m: np.ndarray) -> np.ndarray:
        """Returns an index into MOVEMENTS for each row of hops."""

    def steps(self, track: ResampledTrack) -> Steps:
        hops_m = track.hops_m
        rows_m = smoothing.in_segments(hops_m, self.size)
        status = np.array(MOVEMENTS, np.uint8)[self.classify(rows_m)]
        lengths_m = np.zeros(rows_m.shape)
        for movement, degree in self.degrees.items():
            lengths_m[status == movement] = smoothing.polynomial(rows_m[status == movement], degree)
        step_m = smoothing.joined(lengths_m, len(hops_m))
        status = smoothing.joined(np.repeat(status[:, None], self.size, axis=1), len(hops_m))
        for start, end in zip(*true_runs(status == Status.LONG_RANGE), strict=True):
            step_m[start:end] = smoothing.kalman(hops_m[start:end], self.acceleration_variance)
        return Steps(status, step_m, np.zeros(len(step_m)))


def tuned_smoothing(segments: Segments) -> dict[str, np.ndarray]:
    """For each status, the setting whose segment lengths are nearest the truth."""
    size, true_m = segments.hops_m.shape[1], np.abs(segments.true_hops_m).sum(axis=1)

    def best_degree(status: Status) -> int:
        own = segments.classes == MOVEMENTS.index(status)
        fits_m = (smoothing.polynomial(segments.hops_m[own], degree).sum(axis=1) for degree in range(1, size * 2 // 3))
        return 1 + int(np.argmin([np.abs(fit_m - true_m[own]).sum() for fit_m in fits_m]))

    walking = np.flatnonzero(segments.classes == MOVEMENTS.index(Status.LONG_RANGE))
    walking = walking[:: len(walking) // KALMAN_TUNING_SEGMENTS + 1]
    variance = min(
        ACCELERATION_VARIANCES,
        key=lambda each: sum(abs(smoothing.kalman(segments.hops_m[row], each).sum() - true_m[row]) for row in walking),
    )
    degrees = np.array([best_degree(status) for status in FITTED])
    return {"size": np.array([size]), "degrees": degrees, "acceleration_variance": np.array([variance], float)}
