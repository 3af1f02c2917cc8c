"""What a phone's accelerometer measures on someone who rides. Axes are forward, left and up."""

import numpy as np
from numpy.random import Generator
from scipy import signal

from mlcore.simulation.motion import log_uniform
from mlcore.simulation.phone import HZ, SensorLog, noise_xyz, pendulum, sensed
from mlcore.statuses import STEP_S


def simulate_seat(rng: Generator, steps: int) -> SensorLog:
    """A truck's sprung seat, which rings at about a walker's cadence whenever the floor shakes it."""
    acceleration, tilt = _shaking(rng, steps, log_uniform(rng, 0.4, 2))
    return sensed(rng, acceleration, tilt, np.zeros(len(tilt)))


def simulate_pedalling(rng: Generator, steps: int) -> SensorLog:
    """A trouser pocket on a bicycle. The thigh swings as steadily as in a walk, but no heel strikes."""
    acceleration, tilt = _shaking(rng, steps, log_uniform(rng, 0.15, 1.5))
    drift, effort, _ = noise_xyz(rng, tilt, rng.uniform(2, 8)).T
    phase = 2 * np.pi * np.cumsum(rng.uniform(0.75, 1.6) * np.exp(rng.uniform(0.02, 0.12) * drift)) / HZ
    pedalling = (3 * (effort + rng.uniform(0.5, 3))).clip(0, 1)  # and else coasting
    shape = np.cos(phase) + rng.uniform(0, 0.12) * np.cos(2 * phase + 7 * rng.random())
    swing = rng.uniform(0.2, 0.42) * pedalling * shape
    acceleration += sum(pendulum(swing, rng.uniform(0.08, 0.3), rng.uniform(0.6, 1.2)))
    acceleration[:, 1] += rng.uniform(0, 0.7) * pedalling * np.cos(phase + 7 * rng.random())
    tilt[:, 1] -= swing
    return sensed(rng, acceleration, tilt, np.zeros(len(tilt)))


def _shaking(rng: Generator, steps: int, size_mps2: float) -> tuple[np.ndarray, np.ndarray]:
    """The acceleration and the tilt from a sprung vehicle that speeds up, brakes and turns on an uneven floor."""
    white = rng.normal(size=(int(steps * STEP_S * HZ), 3))
    centre_hz, width = log_uniform(rng, 1.3, 3.5), log_uniform(rng, 1.2, 2.5) ** 0.5
    band = signal.butter(rng.integers(1, 5), [centre_hz / width, centre_hz * width], "band", fs=HZ, output="sos")
    ringing = signal.sosfilt(band, white, axis=0)
    ringing *= np.r_[log_uniform(rng, 0.03, 0.9), log_uniform(rng, 0.03, 0.9), 1] / ringing.std(0)
    ringing[:, :2] += ringing[:, 2:] * rng.normal(0, 0.2, 2)  # the seat pitches as it bounces
    rattle = noise_xyz(rng, white, log_uniform(rng, 0.015, 0.06)) * log_uniform(rng, 0.02, 0.7)
    roughness = np.exp(rng.uniform(0, 0.4) * noise_xyz(rng, white, rng.uniform(1, 6))[:, :1])
    acceleration = (ringing + rattle) * roughness * size_mps2
    acceleration[:, :2] += noise_xyz(rng, white, rng.uniform(0.6, 2))[:, :2] * log_uniform(rng, 0.02, 0.8)
    return acceleration, noise_xyz(rng, white, 1) * log_uniform(rng, 0.003, 0.08)
