"""How a phone's sway repeats itself around each half second.

All of it is built from dot products of the sway with its own past, so turning the phone cannot change it.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import convolve1d

from mlcore.pdr.recording import GRAVITY_MPS2
from mlcore.pdr.sway import PER_STEP, SWAY_HZ, Sway, low_pass

VERTICAL, HORIZONTAL, MAGNITUDE = range(3)
LAGS = 40  # two and a half seconds, which holds the slowest stride
BAND_LAGS = 26
FEATURES = 3 * LAGS + 14
SIGNED_FEATURES = [FEATURES - 8, FEATURES - 7, FEATURES - 4]  # those that change sign with the vertical
NOISE_MPS2 = 0.05


@dataclass(frozen=True)
class Rhythm:
    """`autocovariance` is (steps, 3, LAGS), of the vertical acceleration, the horizontal one and the magnitude."""

    autocovariance: np.ndarray
    waveform: np.ndarray  # what autocovariances miss: the shape of the waves, and how their directions go together

    def features(self) -> np.ndarray:
        """(steps, FEATURES), each of about unit size."""
        now = self.autocovariance[..., 0] + NOISE_MPS2**2
        around = blurred(now, 7)
        shapes = (self.autocovariance / around[..., None]).clip(-3, 3).reshape(len(now), -1)
        return np.c_[shapes, np.log(now) / 2, np.log(around) / 2, self.waveform].astype(np.float32)

    def power(self, hz: np.ndarray) -> np.ndarray:
        """(steps, 3): the variance within about 0.6 Hz of each step's frequency."""
        lags = np.arange(BAND_LAGS, dtype=np.float32)
        window = np.cos(np.pi / 2 * lags / BAND_LAGS) ** 2 * np.where(lags, 2, 1)
        waves = window * np.cos((2 * np.pi / SWAY_HZ * hz).astype(np.float32)[:, None] * lags) * 2 / window.sum()
        power = blurred(np.einsum("sck,sk->sc", self.autocovariance[..., :BAND_LAGS], waves), 3)
        return np.maximum(power, 0.03 * self.variance)

    @property
    def variance(self) -> np.ndarray:
        return blurred(self.autocovariance[..., 0], 3) + NOISE_MPS2**2

    @property
    def total_variance(self) -> np.ndarray:
        return self.variance[:, [VERTICAL, HORIZONTAL]].sum(1)


def rhythm_of(sway: Sway) -> Rhythm:
    gravity_mps2 = GRAVITY_MPS2 if sway.has_gravity else 0
    magnitude = np.sqrt((sway.vertical + gravity_mps2) ** 2 + (sway.horizontal**2).sum(1))
    signals = np.vstack([sway.vertical, sway.horizontal.T, magnitude - low_pass(magnitude)]).astype(np.float32)
    padded, samples = np.pad(signals, ((0, 0), (LAGS, LAGS))), signals.shape[1]
    autocovariance = np.empty((LAGS, 3, samples // PER_STEP), np.float32)
    for lag in range(LAGS):
        earlier, later = (padded[:, LAGS + by : LAGS + by + samples] for by in (-(lag // 2), lag - lag // 2))
        vertical, *horizontal, whole = _per_step(earlier * later)
        autocovariance[lag] = vertical, sum(horizontal), whole
    return Rhythm(blurred(np.ascontiguousarray(autocovariance.T), 3), _waveform_features(signals[0], signals[1:-1]))


def _waveform_features(vertical: np.ndarray, horizontal: np.ndarray) -> np.ndarray:
    def mean(values: np.ndarray) -> np.ndarray:
        return blurred(_per_step(values).T, 7).T

    rise, squares = np.gradient(vertical), (horizontal**2).sum(0)
    up, rising, across = (mean(each) + NOISE_MPS2**2 for each in (vertical**2, rise**2, squares))
    waveform = [
        mean(vertical * vertical**2) / up**1.5,  # heel strikes push up, and come suddenly
        mean(rise * rise**2) / rising**1.5,
        np.log(mean((vertical**2) ** 2) / up**2 + 0.5),  # knocks are brief
        np.log(mean(squares**2) / across**2 + 0.5),
        mean(vertical * squares) / (np.sqrt(up) * across) * 2,
        (mean(vertical * horizontal) ** 2).sum(0) / (up * across) * 3,  # a gesture goes to and fro along one line
        (mean(rise * horizontal) ** 2).sum(0) / (rising * across) * 3,
        sum((mean(axis * horizontal) ** 2).sum(0) for axis in horizontal) / across**2 * 4 - 3,
    ]
    return np.stack(waveform, 1).clip(-4, 4)


def _per_step(values: np.ndarray) -> np.ndarray:
    """The mean of each half second along the last axis."""
    return values.reshape(*values.shape[:-1], -1, PER_STEP) @ np.full(PER_STEP, 1 / PER_STEP, np.float32)


def blurred(values: np.ndarray, steps: int) -> np.ndarray:
    """Smooths along the first axis with a Hann window."""
    window = np.hanning(steps + 2)[1:-1]
    return convolve1d(values, window / window.sum(), axis=0, mode="nearest")
