"""Baselines that smooth a whole track in one way, whatever the person was doing."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.ndimage import uniform_filter1d

from mlcore.labelled import Truth
from mlcore.methods import Steps, Weights, smoothing
from mlcore.statuses import STEP_S, Status
from mlcore.traces.track import ResampledTrack

TUNING_STEPS = 30_000
MIN_TUNING_LENGTH_M = 10
PACE_STEPS = 13
# For the timeline alone: these methods know no statuses, so their pace has to stand in.
WALKING_MPS, SHELF_MPS = 0.7, 0.25


class Filter(ABC):
    candidates: Sequence[tuple[float, ...]] = [()]

    def __init__(self, weights: Weights) -> None:
        self.settings = tuple(weights["settings"].tolist())
        if self.settings not in self.candidates:
            raise ValueError("These are no settings of this method.")

    @abstractmethod
    def lengths_m(self, hops_m: np.ndarray) -> np.ndarray: ...

    def steps(self, track: ResampledTrack) -> Steps:
        step_m = self.lengths_m(track.hops_m)
        progress_mps = np.abs(uniform_filter1d(track.hops_m, PACE_STEPS)) / STEP_S
        pace_mps = uniform_filter1d(step_m, PACE_STEPS) / STEP_S
        status = np.select(
            [progress_mps > WALKING_MPS, pace_mps > SHELF_MPS, pace_mps > 1e-6],
            [Status.LONG_RANGE, Status.SHORT_RANGE, Status.UNINTENTIONAL],
            Status.STATIONARY,
        )
        return Steps(status.astype(np.uint8), step_m, np.zeros(len(step_m)))

    @classmethod
    def fit(cls, truths: Sequence[Truth]) -> dict[str, np.ndarray]:
        """Grid search: returns the settings with the least mean error on an even sample of the walks."""
        walks = [(truth.track, truth.length_m) for truth in truths if (truth.length_m or 0) >= MIN_TUNING_LENGTH_M]
        walks = walks[:: sum(len(track.steps) for track, _ in walks) // TUNING_STEPS + 1]

        def error(weights: Weights) -> float:
            lengths_m = cls(weights).lengths_m
            return sum(abs(lengths_m(track.hops_m).sum() / true_m - 1) for track, true_m in walks)

        return min(({"settings": np.array(settings, float)} for settings in cls.candidates), key=error)


class SumOfHops(Filter):
    def lengths_m(self, hops_m: np.ndarray) -> np.ndarray:
        return np.abs(hops_m)


class KalmanFilter(Filter):
    candidates = list(product([0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3]))

    def lengths_m(self, hops_m: np.ndarray) -> np.ndarray:
        return smoothing.kalman(hops_m, *self.settings)


class KalmanSmoother(Filter):
    candidates = list(product([0.03, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4]))

    def lengths_m(self, hops_m: np.ndarray) -> np.ndarray:
        return smoothing.kalman(hops_m, self.settings[0], smooth=True)


class Polynomials(Filter):
    candidates = [(size, degree) for size in (10, 20, 50) for degree in range(1, size // 2 + 1)]

    def lengths_m(self, hops_m: np.ndarray) -> np.ndarray:
        size, degree = map(int, self.settings)
        return smoothing.joined(smoothing.polynomial(smoothing.in_segments(hops_m, size), degree), len(hops_m))


class SavitzkyGolay(Filter):
    candidates = list(product(range(5, 27, 2), [1, 2, 4]))

    def lengths_m(self, hops_m: np.ndarray) -> np.ndarray:
        return smoothing.savitzky_golay(hops_m, *map(int, self.settings))


class MinimumHop(Filter):
    candidates = [(tenths / 10,) for tenths in range(1, 21)]

    def lengths_m(self, hops_m: np.ndarray) -> np.ndarray:
        return smoothing.minimum_hop(hops_m, *self.settings)
