"""Textbook ways to smooth a path. Each takes hops, half a second apart, and gives their smoothed lengths."""

from functools import cache

import numpy as np

from mlcore.statuses import STEP_S

FIX_NOISE_M = 0.2  # only its ratio to the acceleration matters, and that is tuned


def positions(hops_m: np.ndarray) -> np.ndarray:
    """Adds hops up along the last axis into positions, starting at zero."""
    return np.cumsum(np.insert(hops_m, 0, 0, axis=-1), axis=-1)


def kalman(hops_m: np.ndarray, acceleration_variance: float, *, smooth: bool = False) -> np.ndarray:
    """A constant-velocity filter; with `smooth`, followed by a Rauch-Tung-Striebel pass."""
    from filterpy.common import Q_discrete_white_noise
    from filterpy.kalman import KalmanFilter

    at_m = positions(hops_m)
    tracker = KalmanFilter(dim_x=4, dim_z=2)
    tracker.x = np.zeros(4)  # x, its speed, y, its speed
    tracker.F = np.kron(np.eye(2), [[1, STEP_S], [0, 1]])
    tracker.H = np.kron(np.eye(2), [[1, 0]])
    tracker.Q = Q_discrete_white_noise(2, STEP_S, acceleration_variance, block_size=2)
    tracker.R = np.eye(2) * FIX_NOISE_M**2
    tracker.P = np.eye(4) * 4
    states, covariances, _, _ = tracker.batch_filter(np.c_[at_m.real, at_m.imag])
    if smooth:
        states = tracker.rts_smoother(states, covariances)[0]
    return np.abs(np.diff(states[:, 0] + 1j * states[:, 2]))


def polynomial(hops_m: np.ndarray, degree: int) -> np.ndarray:
    """The least-squares polynomial in time through each row's positions."""
    return np.abs(np.diff(positions(hops_m) @ _projection(hops_m.shape[-1] + 1, degree)))


@cache
def _projection(points: int, degree: int) -> np.ndarray:
    basis = np.polynomial.legendre.legvander(np.linspace(-1, 1, points), min(degree, points - 1))
    return basis @ np.linalg.pinv(basis)


def savitzky_golay(hops_m: np.ndarray, window: int, order: int) -> np.ndarray:
    from scipy.signal import savgol_filter

    at_m = positions(hops_m)
    return np.hypot(*np.diff(savgol_filter([at_m.real, at_m.imag], window, order, mode="nearest")))


def minimum_hop(hops_m: np.ndarray, min_hop_m: float) -> np.ndarray:
    """A move counts once it has led this far from the last place counted, spread over the steps that it took."""
    lengths_m, since, moved_m = np.zeros(len(hops_m)), 0, 0j
    for index, hop_m in enumerate(hops_m.tolist(), 1):
        moved_m += hop_m
        if abs(moved_m) >= min_hop_m:
            since = max(since, index - 4)
            lengths_m[since:index] = abs(moved_m) / (index - since)
            since, moved_m = index, 0j
    return lengths_m


def in_segments(hops_m: np.ndarray, size: int) -> np.ndarray:
    """Rows of equal length. The last overlaps the one before, and a track shorter than one ends in a rest."""
    padded = np.pad(hops_m, (0, max(0, size - len(hops_m))))
    starts = np.minimum(np.arange(0, len(padded), size), len(padded) - size)
    return padded[starts[:, None] + np.arange(size)]


def joined(rows: np.ndarray, length: int) -> np.ndarray:
    """The reverse of `in_segments`."""
    return np.r_[rows[:-1].ravel(), rows[-1, rows.size - length if len(rows) > 1 else 0 :]][:length]
