"""What a positioning system makes of a true path."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter

from mlcore.simulation.motion import HZ, direction, log_uniform, smooth_noise, white_noise


@dataclass(frozen=True)
class Radio:
    """Errors are standard deviations along one axis. The defaults are a decent UWB installation."""

    hz: float = 2.0
    clock_jitter: float = 0.0  # as a share of the interval
    jitter_m: float = 0.1
    jitter_memory_s: float = 0.0
    tail: float = 0.3  # of the logarithm of each fix's error
    unevenness: float = 0.2  # the same, from one part of a trace to the next
    flatness: float = 1.0  # the shorter axis of the error over the longer
    drift_m: float = 0.04
    drift_s: float = 10.0
    place_bias_m: float = 0.0
    outlier_share: float = 0.002
    outlier_m: float = 1.5
    outlier_burst_s: float = 0.0
    flip_m: float = 0.0  # between discrete solutions, as when a body blocks an anchor
    flip_s: float = 3.0
    lost_share: float = 0.01
    dropout_share: float = 0.0
    dropout_s: float = 2.0
    smoothing_s: float = 0.0
    hold_s: float = 0.0
    deadband_m: float = 0.0
    grid_m: float = 0.0


def observe(rng: Generator, true_m: np.ndarray, radio: Radio, start_s: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """The times and positions of the fixes of a path that is sampled at `HZ`."""
    count = int(((len(true_m) - 1) / HZ - start_s) * radio.hz) + 1
    t_s = start_s + (np.arange(count) + radio.clock_jitter * rng.uniform(0, 1, count)) / radio.hz
    at_m = np.interp(t_s * HZ, np.arange(len(true_m)), true_m)
    at_m = _postprocessed(t_s, at_m + _errors(rng, at_m, radio), radio)
    kept = rng.random(count) >= radio.lost_share
    if radio.dropout_share:
        kept &= _episodes(rng, count, radio.dropout_share, radio.dropout_s * radio.hz) == 0
    kept[:1] = True
    return t_s[kept], at_m[kept]


def _errors(rng: Generator, at_m: np.ndarray, radio: Radio) -> np.ndarray:
    count, axis = len(at_m), direction(rng)

    def flattened(errors: np.ndarray) -> np.ndarray:
        return axis * (errors.real + 1j * radio.flatness * errors.imag)

    size = np.exp(radio.unevenness * smooth_noise(rng, count, log_uniform(rng, 3, 60) * radio.hz).real)
    jitter = white_noise(rng, count) * np.exp(radio.tail * rng.standard_normal(count) - radio.tail**2 / 2)
    errors = flattened(_autocorrelated(jitter, radio.jitter_memory_s * radio.hz)) * size * radio.jitter_m
    if rng.random() < 0.85:
        drift = _autocorrelated(white_noise(rng, count), radio.drift_s * radio.hz)
    else:
        drift = smooth_noise(rng, count, max(radio.drift_s, 5) * radio.hz)
    errors += flattened(drift) * size ** rng.integers(2) * radio.drift_m
    if radio.place_bias_m:
        for _ in range(3):
            waves = (at_m * direction(rng)).real * 2 * np.pi / log_uniform(rng, 2, 20)
            errors += direction(rng) * radio.place_bias_m * np.sin(waves + 7 * rng.random())
    if radio.outlier_share:
        burst = _episodes(rng, count, radio.outlier_share, radio.outlier_burst_s * radio.hz)
        offsets = flattened(white_noise(rng, burst.max() + 1)) * radio.outlier_m * rng.exponential(1, burst.max() + 1)
        if rng.random() < 0.4:  # a blocked anchor pushes one way
            offsets = axis * np.abs(offsets) + 0.2 * offsets
        patchy = rng.random(count) < rng.choice([1, 1, 0.5])
        errors += offsets[burst] * (burst > 0) * patchy * (1 + rng.uniform(0, 0.3) * white_noise(rng, count))
    if radio.flip_m:
        states = rng.choice([2, 2, 3, 5])
        places = flattened(white_noise(rng, states)) * radio.flip_m
        flip_probability = np.exp(rng.choice([0, 1, 2]) * smooth_noise(rng, count, 15 * radio.hz).real) / (
            radio.flip_s * radio.hz
        )
        turn = np.cumsum(rng.random(count) < flip_probability)
        if rng.random() < 0.35:  # on a beat, as when two anchors take turns
            turn = (np.arange(count) / (radio.flip_s * radio.hz) + rng.random()).astype(int)
        errors += places[np.cumsum(rng.integers(1, states, turn[-1] + 1))[turn] % states]
    return errors


def _autocorrelated(noise: np.ndarray, memory: float) -> np.ndarray:
    """A first-order autoregression of the same variance."""
    if not memory:
        return noise
    kept = np.exp(-1 / memory)
    return lfilter([np.sqrt(1 - kept**2)], [1, -kept], noise, zi=[kept * noise[-1]])[0]


def _episodes(rng: Generator, count: int, share: float, length: float) -> np.ndarray:
    """Zero, or the number of the episode that a fix falls in."""
    length = max(1.0, length)
    begins = rng.random(count) < share / length
    number = np.cumsum(begins)
    ends = np.flatnonzero(begins) + np.maximum(1, length * rng.uniform(0.3, 1.7, begins.sum()) - 0.5)
    return number * (np.arange(count) < np.r_[0, ends][number])


def _postprocessed(t_s: np.ndarray, at_m: np.ndarray, radio: Radio) -> np.ndarray:
    """What vendors' software does to positions before it hands them on."""
    if radio.smoothing_s:
        kept = np.exp(-2 / (radio.smoothing_s * radio.hz))
        for _ in range(2):
            at_m = lfilter([1 - kept], [1, -kept], at_m, zi=[kept * at_m[0]])[0]
    if radio.hold_s:
        at_m = at_m[np.searchsorted(t_s // radio.hold_s, t_s // radio.hold_s)]
    if radio.deadband_m:
        places = at_m.tolist()
        for index in range(1, len(places)):
            if abs(places[index] - places[index - 1]) < radio.deadband_m:
                places[index] = places[index - 1]
        at_m = np.array(places)
    if radio.grid_m:
        at_m = np.round(at_m / radio.grid_m) * radio.grid_m
    return at_m
