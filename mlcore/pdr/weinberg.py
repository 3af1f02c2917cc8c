"""Weinberg's formula (Analog Devices note AN-602): a step is K times the fourth root of its range of acceleration."""

from collections.abc import Sequence

import numpy as np
from scipy import signal

from mlcore.methods import Weights
from mlcore.pdr.methods import Paces
from mlcore.pdr.recording import Recording
from mlcore.pdr.sway import PER_STEP, SWAY_HZ, sway_of
from mlcore.statuses import STEP_S

ERROR = 0.2
STEP_BAND_HZ = (0.7, 3.0)
MIN_PEAK_MPS2 = 0.3
SHORTEST_S, LONGEST_S = 0.3, 1.2


class Weinberg:
    def __init__(self, weights: Weights) -> None:
        self._k = float(weights["k"][0])

    def paces(self, recording: Recording) -> Paces:
        return Paces(self._k * _unscaled_mps(recording), ERROR)


def calibrated(recordings: Sequence[Recording]) -> dict[str, np.ndarray]:
    """Fits K so that the labelled walking adds up to its true length."""
    true_m = found_m = 0.0
    for each in recordings:
        unscaled_mps = _unscaled_mps(each)
        if each.length_m is not None:
            true_m, found_m = true_m + each.length_m, found_m + unscaled_mps.sum() * STEP_S
        elif each.speed_mps is not None:
            walking = each.speed_mps > 0
            true_m += each.speed_mps[walking].sum() * STEP_S
            found_m += unscaled_mps[walking].sum() * STEP_S
    return {"k": np.array([true_m / max(found_m, 1e-9)])}


def _unscaled_mps(recording: Recording) -> np.ndarray:
    sway = sway_of(recording)
    bounce = sway.vertical
    if not sway.has_gravity:  # along the axis that moves most
        bounce = sway.horizontal @ np.linalg.eigh(sway.horizontal.T @ sway.horizontal)[1][:, -1]
    band = signal.sosfiltfilt(signal.butter(4, STEP_BAND_HZ, "band", fs=SWAY_HZ, output="sos"), bounce, padlen=0)
    peaks = signal.find_peaks(band, MIN_PEAK_MPS2, distance=SHORTEST_S * SWAY_HZ, prominence=0.7 * band.std())[0]
    if len(peaks) < 2:
        return np.zeros(recording.steps)
    ranges = (np.maximum.reduceat(band, peaks) - np.minimum.reduceat(band, peaks))[:-1]
    along = np.r_[0, np.cumsum(ranges**0.25 * (np.diff(peaks) <= LONGEST_S * SWAY_HZ))]
    return np.diff(np.interp(np.arange(recording.steps + 1) * PER_STEP, peaks, along)) / STEP_S
