"""What a phone's accelerometer measures on someone who walks, runs or works with their hands.

The body bounces, surges and sways with each step. A limb that carries the phone is a pendulum on top of that, and
turns the phone with it. Axes are forward, left and up.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation
from scipy.special import i0

from mlcore.pdr.recording import GRAVITY_MPS2
from mlcore.pdr.stride import Carry
from mlcore.simulation.motion import log_uniform, smooth_noise
from mlcore.statuses import STEP_S

HZ = 50
USUAL_MPS, RUNNING_MPS = 1.3, 2.7
SLOWEST_MPS = 0.15


@dataclass(frozen=True)
class Walker:
    """One person with their phone in one place. Cadence and bounce are those at 1.3 m/s."""

    carry: Carry = Carry.BODY
    cadence_hz: float = 1.85
    cadence_by_speed: float = 0.52
    bounce_mps2: float = 1.75
    bounce_by_speed: float = 1.75
    habits: int = 0  # the seed of all that shapes their stride
    brisk_swing_rad: float = 0  # a marching arm swings by 0.5 to 0.9, and whips at the elbow
    bag_gain: float = 0  # a loose bag bounces two to four times as hard as the body
    pushes_cart: bool = False

    @classmethod
    def any(cls, rng: Generator, carry: Carry) -> "Walker":
        cadence_hz, bounce_mps2 = rng.lognormal(np.log([1.85, 1.75]), [0.06, 0.18])
        return cls(
            carry, cadence_hz, rng.normal(0.52, 0.06), bounce_mps2, rng.normal(1.75, 0.2), int(rng.integers(2**31))
        )

    def cadence_at(self, speed_mps: np.ndarray) -> np.ndarray:
        if self.carry == Carry.RUNNING:
            return self.cadence_hz * 1.49 * (speed_mps.clip(1) / RUNNING_MPS) ** 0.15
        # At a stroll people shorten their steps rather than slow them further.
        return self.cadence_hz * (np.hypot(speed_mps, 0.35) / np.hypot(USUAL_MPS, 0.35)) ** (
            self.cadence_by_speed * 1.07
        )


@dataclass(frozen=True)
class SensorLog:
    """At HZ, along the phone's axes."""

    with_gravity: np.ndarray
    without_gravity: np.ndarray
    cadence_hz: np.ndarray

    @property
    def t_s(self) -> np.ndarray:
        return np.arange(len(self.cadence_hz)) / HZ


def simulate_sensor(rng: Generator, walker: Walker, speed_mps: np.ndarray, busy: np.ndarray | float = 0.0) -> SensorLog:
    """Simulates a log from each half second's speed on foot and `busy`, the size of other movement in m/s²."""
    at = (np.arange(int(len(speed_mps) * STEP_S * HZ)) + 0.5) / HZ / STEP_S - 0.5
    speed, busy = (np.interp(at, np.arange(len(speed_mps)), each + speed_mps * 0) for each in (speed_mps, busy))
    habit_rng, unsteady = np.random.default_rng(walker.habits), 1 + 6 * (0.9 - speed).clip(0)
    cadence_hz = walker.cadence_at(speed) * np.exp(
        habit_rng.uniform(0.005, 0.03) * unsteady * noise_xyz(rng, at, 0.6)[:, 0]
    )
    phase = 2 * np.pi * np.cumsum(cadence_hz) / HZ + 13 * rng.random()
    pace = speed / USUAL_MPS
    bounce = walker.bounce_mps2 * pace**walker.bounce_by_speed
    if walker.carry == Carry.RUNNING:
        bounce = walker.bounce_mps2 * 5.2 * (speed / RUNNING_MPS) ** 0.4 * (speed / 2).clip(0, 1)
    bounce = bounce * np.exp(habit_rng.uniform(0.04, 0.16) * np.sqrt(unsteady) * noise_xyz(rng, at, 0.4)[:, 0])
    limb = habit_rng.choice([Carry.BODY, Carry.LEG, Carry.SWINGING]) if walker.carry == Carry.RUNNING else walker.carry

    if walker.pushes_cart:  # leaning on the handle softens the steps
        bounce = bounce * habit_rng.uniform(0.65, 0.95)

    acceleration = _body(habit_rng, limb, phase, bounce, pace.clip(0, 1.5))
    if walker.bag_gain:
        acceleration = _in_loose_bag(acceleration, walker.bag_gain)
    if walker.pushes_cart:  # the wheels' rumble comes up the arms
        acceleration += noise_xyz(rng, at, 0.03) * habit_rng.uniform(0.2, 0.8) * pace[:, None]
    if walker.carry == Carry.RUNNING and limb == Carry.SWINGING:  # a bent arm pumps
        acceleration += np.outer(
            bounce * np.cos(phase / 2 + habit_rng.uniform(0, 7)), habit_rng.normal(0, [0.9, 0.4, 0.4])
        )
    swing, radius_m = _swing(habit_rng, limb, phase, pace.clip(0, 1.6))
    if walker.brisk_swing_rad:
        whip = _wave(habit_rng, phase, {1: 0.14, 1.5: 0.02, 2: 0.02})
        swing = walker.brisk_swing_rad * pace.clip(0, 1) * (np.cos(phase / 2 + habit_rng.normal(0, 0.4)) + whip)
    for part in pendulum(swing, radius_m):
        acceleration += part
    # Bends in the route, the carrying hand's own life, and work.
    acceleration[:, :2] += (
        noise_xyz(rng, at, rng.uniform(0.3, 1))[:, :2] * log_uniform(rng, 0.05, 0.6) * pace.clip(0, 0.3)[:, None] / 0.3
    )
    acceleration += noise_xyz(rng, at, 0.06) * habit_rng.uniform(0.02, 0.2) * (bounce + pace**0.3)[:, None]
    work, tilt = _work(rng, at, busy)
    tilt[:, 1] -= swing
    tilt += noise_xyz(rng, at, 0.8) * log_uniform(rng, 0.005, 0.07) * pace.clip(0, 0.5)[:, None] * 2
    return sensed(rng, acceleration + work, tilt, cadence_hz)


def pendulum(swing: np.ndarray, radius_m: float, rest_rad: float = 0) -> tuple[np.ndarray, np.ndarray]:
    """The tangential and the centripetal acceleration on a limb that swings about `rest_rad` forward of down."""
    rate, angle = np.gradient(swing) * HZ, swing + rest_rad
    tangential = np.c_[np.gradient(rate) * HZ * np.cos(angle), 0 * swing, np.gradient(rate) * HZ * np.sin(angle)]
    return tangential * radius_m, np.c_[-np.sin(angle), 0 * swing, np.cos(angle)] * (rate**2 * radius_m)[:, None]


def sensed(rng: Generator, acceleration: np.ndarray, tilt: np.ndarray, cadence_hz: np.ndarray) -> SensorLog:
    """The log of a phone that lies any way round, and is turned further by the rotation vectors `tilt`."""
    to_phone = Rotation.random(rng=rng) * Rotation.from_rotvec(-tilt)
    linear = to_phone.apply(acceleration) + rng.normal(0, log_uniform(rng, 0.005, 0.06), acceleration.shape)
    return SensorLog(linear + to_phone.apply([0, 0, GRAVITY_MPS2]), linear, cadence_hz)


def noise_xyz(rng: Generator, like: np.ndarray, seconds: float) -> np.ndarray:
    first, second = (smooth_noise(rng, len(like), seconds * HZ) for _ in range(2))
    return np.c_[first.real, first.imag, second.real]


def _wave(habit_rng: Generator, phase: np.ndarray, sizes: dict[float, float]) -> np.ndarray:
    """By multiples of the cadence, each of a size between nothing and twice the one given."""
    waves = [2 * size * habit_rng.random() * np.cos(n * phase + 7 * habit_rng.random()) for n, size in sizes.items()]
    return np.sum(waves, 0)


def _body(habit_rng: Generator, limb: Carry, phase: np.ndarray, bounce: np.ndarray, pace: np.ndarray) -> np.ndarray:
    # A bent arm is a spring that passes the bounce and swallows the rest. A leg takes each heel strike raw.
    rough = {Carry.HAND: 0.5, Carry.LEG: 1.6}.get(limb, 1.0) * habit_rng.uniform(0.6, 1.3)
    overtones = _wave(habit_rng, phase, {0.5: 0.08, 1.5: 0.1, 2: 0.25, 2.5: 0.08, 3: 0.15}) * rough
    # Slow steps hardly bounce, but still jolt.
    jolt = bounce + habit_rng.uniform(0, 1.3) * np.sqrt(pace) * (1 - pace).clip(0)
    passed = habit_rng.uniform(0.35, 1.3) ** (1 - 0.6 * pace.clip(0, 1)) if limb == Carry.LEG else 1
    up = np.sqrt(2) * (passed * bounce * np.cos(phase) + jolt * overtones)
    forward = (0.3 * bounce + 0.9 * pace) * rough * _wave(habit_rng, phase, {1: 0.55, 2: 0.15, 0.5: 0.12})
    left = pace**0.2 * (
        habit_rng.uniform(0.15, 0.7) * np.cos(phase / 2) + pace * rough * _wave(habit_rng, phase, {1.5: 0.35})
    )
    acceleration = np.c_[forward, left, up]
    if limb != Carry.HAND:
        strikes = np.diff((phase + habit_rng.uniform(0, 2)) // (2 * np.pi), prepend=phase[0] // (2 * np.pi)).clip(0, 1)
        strikes *= np.where(np.cumsum(strikes) % 2, 1, habit_rng.uniform(0.1, 0.8) if limb == Carry.LEG else 1) * jolt
        decay, turn = habit_rng.uniform(0.65, 0.88), 2 * np.pi * habit_rng.uniform(3.5, 9) / HZ
        ringing = lfilter([np.sin(turn)], [1, -2 * decay * np.cos(turn), decay**2], strikes)
        acceleration += (
            ringing[:, None] * habit_rng.normal([0, 0, 1], [1, 0.4, 0.5]) * (3 if limb == Carry.LEG else 0.7)
        )
    return acceleration


def _in_loose_bag(acceleration: np.ndarray, gain: float) -> np.ndarray:
    """A strap can only pull, so the bag floats and is then caught with a jerk. On average it still weighs the same."""
    up = gain * gaussian_filter1d(acceleration[:, 2], 0.02 * HZ) / GRAVITY_MPS2
    weight = np.exp(up) / i0(np.sqrt(2 * gaussian_filter1d(up**2, HZ)))
    return np.c_[acceleration[:, :2] * (1 + weight[:, None]) * 0.7, GRAVITY_MPS2 * (weight - 1)]


def _swing(habit_rng: Generator, limb: Carry, phase: np.ndarray, pace: np.ndarray) -> tuple[np.ndarray, float]:
    """The limb's angle forward of straight down, and how far down it the phone is."""
    stride = np.cos(phase / 2 + habit_rng.normal(0, 0.4))
    if limb == Carry.LEG:
        shape = stride + _wave(habit_rng, phase, {1: 0.18, 1.5: 0.07, 2: 0.02})
        return habit_rng.uniform(0.1, 0.42) * pace**0.55 * shape, habit_rng.uniform(0.08, 0.35)
    if limb == Carry.SWINGING:
        shape = stride + _wave(habit_rng, phase, {1: 0.06})
        return habit_rng.uniform(0.13, 0.5) * pace ** habit_rng.uniform(0.5, 1.1) * shape, habit_rng.uniform(0.4, 0.7)
    reach = log_uniform(habit_rng, 0.005, 0.03 if limb == Carry.HAND else 0.08)
    return reach * pace**0.7 * _wave(habit_rng, phase, {0.5: 1, 1: 0.5}), 0.2


def _work(rng: Generator, like: np.ndarray, busy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Reaching, lifting and a truck's shaking have no beat. Taping, wiping and knocking do, but bounce nobody."""
    if not busy.any():
        return np.zeros((len(like), 3)), np.zeros((len(like), 3))
    bursts = (busy * np.exp(rng.uniform(0.3, 1.0) * noise_xyz(rng, like, 0.8)[:, 0]))[:, None]
    quick_s = log_uniform(rng, 0.02, 0.3)
    moves = noise_xyz(rng, like, quick_s)
    moves = (moves - gaussian_filter1d(moves, 3 * quick_s * HZ, axis=0)) * rng.lognormal(0, 0.4, 3)
    if rng.random() < 0.25:
        phase = 2 * np.pi * np.cumsum(log_uniform(rng, 1.1, 4.5) * np.exp(0.06 * noise_xyz(rng, like, 1)[:, 0])) / HZ
        knocks = np.exp(rng.uniform(0, 12) * (np.cos(phase) - 1)) * rng.uniform(0, 5)
        along, across = np.r_[1, 0, rng.normal(0, 0.45)], rng.normal(0, 0.25, 3)
        strokes = np.outer(np.cos(phase) + knocks - knocks.mean(), along) + np.outer(
            _wave(rng, phase, {1: 0.5, 2: 0.4}), across
        )
        moves = 0.15 * moves + 2 * strokes
    tilt = noise_xyz(rng, like, log_uniform(rng, 0.3, 2)) * log_uniform(rng, 0.03, 0.4) * np.tanh(busy)[:, None]
    return moves * bursts, tilt
