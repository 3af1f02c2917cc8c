"""How people move in each status. Each function gives offsets from where the bout starts, ten a second."""

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

HZ = 10


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def direction(rng: Generator) -> complex:
    return complex(np.exp(2j * np.pi * rng.random()))


def white_noise(rng: Generator, count: int) -> np.ndarray:
    """Complex white noise with unit variance along each axis."""
    return rng.standard_normal(2 * count).view(complex)


def smooth_noise(rng: Generator, count: int, scale: float) -> np.ndarray:
    """Smooth noise of unit variance along each axis, which changes over about `scale` samples."""
    every = max(1, int(scale / 3))
    width = scale / every
    margin = int(4 * width) + 1
    coarse = gaussian_filter1d(white_noise(rng, count // every + 2 + 2 * margin), width)[margin:-margin]
    return np.interp(np.arange(count) / every, np.arange(len(coarse)), coarse) * np.sqrt(max(1, 3.545 * width))


def stand(seconds: float) -> np.ndarray:
    return np.zeros(max(1, int(seconds * HZ)), complex)


def shift_on_the_spot(rng: Generator, seconds: float) -> np.ndarray:
    """A slow sway of a hand's breadth or more. Anything less is standing."""
    count, reach_m, speed_mps = max(2, int(seconds * HZ)), log_uniform(rng, 0.1, 0.28), log_uniform(rng, 0.06, 0.17)
    scale = np.clip(0.886 * reach_m / speed_mps, 0.8, 3) * HZ
    path = smooth_noise(rng, count, scale)
    if rng.random() < 0.6:  # a slower wander beneath the sway
        path = 0.65 * smooth_noise(rng, count, 0.7 * scale) + 0.75 * smooth_noise(rng, count, 3 * scale)
    path *= reach_m
    return path - path[0]


def work_at_shelf(rng: Generator, seconds: float, along: complex, reach_m: float, depth_m: float) -> np.ndarray:
    """To and fro between places near the start, with or without pauses."""
    speed_mps, pause_s = rng.uniform(0.3, 0.9), rng.choice([0.0, 0.0, 0.6, 2.0])
    legs = int(seconds * 1.5) + 2
    places = np.r_[0, along * (rng.uniform(-reach_m, reach_m, legs) + 1j * rng.uniform(-depth_m, depth_m, legs))]
    moving_s = np.maximum(np.abs(np.diff(places)) / (speed_mps * rng.uniform(0.75, 1.25, legs)), 0.7)
    times_s = np.r_[0, np.cumsum(np.c_[moving_s, rng.uniform(0, pause_s, legs)])]
    path = np.interp(np.arange(max(2, int(seconds * HZ))) / HZ, times_s, np.repeat(places, 2)[1:])
    return _rounded(path, rng.uniform(0.2, 1.0))


def follow(rng: Generator, waypoints: np.ndarray, speed_mps: float, rounding_s: float) -> np.ndarray:
    """Along straight legs from the first waypoint, from rest to rest, at a pace that varies a little."""
    along_m = np.r_[0, np.cumsum(np.abs(np.diff(waypoints)))]
    count = int(along_m[-1] / speed_mps * HZ) + 2
    pace = np.exp(rng.uniform(0, 0.15) * smooth_noise(rng, count, log_uniform(rng, 1, 8) * HZ).real)
    progress_m = np.cumsum(pace) * along_m[-1] / pace.sum()
    path = np.interp(progress_m, along_m, waypoints - waypoints[0])
    return _rounded(np.pad(path, int(rounding_s * HZ / 2), "edge"), rounding_s)


def _rounded(path: np.ndarray, seconds: float) -> np.ndarray:
    width = 2 * int(seconds * HZ / 2) + 1
    return uniform_filter1d(uniform_filter1d(path, width, mode="nearest"), width, mode="nearest")


class Journey:
    """Bouts joined end to end."""

    def __init__(self, start_m: complex = 0j) -> None:
        self.at_m = start_m
        self.seconds = 0.0
        self._paths: list[np.ndarray] = []
        self._statuses: list[int] = []

    def add(self, status: int, offsets_m: np.ndarray) -> None:
        self._paths.append(self.at_m + offsets_m)
        self._statuses.append(status)
        self.at_m += offsets_m[-1]
        self.seconds += len(offsets_m) / HZ

    def sampled(self) -> tuple[np.ndarray, np.ndarray]:
        """Positions and statuses."""
        return np.concatenate(self._paths), np.repeat(
            np.array(self._statuses, np.uint8), [len(path) for path in self._paths]
        )
