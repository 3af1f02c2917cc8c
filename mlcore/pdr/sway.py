"""Acceleration without gravity, in the Earth's frame."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import convolve1d, gaussian_filter1d
from scipy.signal import firwin

from mlcore.pdr.recording import GRAVITY_MPS2, HZ, Recording
from mlcore.statuses import STEP_S

SWAY_HZ = HZ // 2
PER_STEP = int(SWAY_HZ * STEP_S)
HIGHEST_HZ = 6.0  # a log of 20 samples a second has all of this too
GRAVITY_S = 0.7  # longer than a stride sways, shorter than a phone keeps its attitude


@dataclass(frozen=True)
class Sway:
    """In m/s², at SWAY_HZ. Where a log lacks gravity nothing shows which way is up, and all counts as horizontal."""

    vertical: np.ndarray
    horizontal: np.ndarray  # columns in whatever frame: only their lengths and dot products mean anything
    has_gravity: bool
    pull: np.ndarray | float = 0.0  # the steady acceleration beyond gravity, as on an arm that swings

    @property
    def pull_by_step(self) -> np.ndarray:
        return np.broadcast_to(self.pull, self.vertical.shape).reshape(-1, PER_STEP).mean(1)


def sway_of(recording: Recording, *, by_orientation: bool = False) -> Sway:
    acceleration = _downsampled(recording.acceleration_mps2)
    gravity = low_pass(acceleration)
    size = np.maximum(np.linalg.norm(gravity, axis=1, keepdims=True), 1e-3)
    if not recording.has_gravity:
        return Sway(np.zeros(len(gravity), np.float32), acceleration - gravity, False, size[:, 0])
    up = gravity / size
    if by_orientation and recording.up is not None:
        up = _downsampled(recording.up)
        gravity = up * low_pass((acceleration * up).sum(1, keepdims=True))
    vertical = ((acceleration - gravity) * up).sum(1)
    return Sway(vertical, acceleration - gravity - vertical[:, None] * up, True, size[:, 0] - GRAVITY_MPS2)


def low_pass(values: np.ndarray) -> np.ndarray:
    return gaussian_filter1d(values, GRAVITY_S * SWAY_HZ, axis=0, truncate=3)


def _downsampled(values: np.ndarray) -> np.ndarray:
    return convolve1d(values, firwin(25, HIGHEST_HZ, fs=HZ), axis=0)[::2]
