"""Training examples for the gait network: real bouts spliced anew and augmented, and simulated ones."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import signal
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d, uniform_filter1d
from scipy.spatial.transform import Rotation

from mlcore.pdr import stride
from mlcore.pdr.recording import recording_of
from mlcore.pdr.rhythm import FEATURES, HORIZONTAL, blurred, rhythm_of
from mlcore.pdr.stride import Carry
from mlcore.pdr.sway import PER_STEP, SWAY_HZ, Sway, sway_of
from mlcore.simulation import phone
from mlcore.simulation.motion import log_uniform, smooth_noise
from mlcore.statuses import STEP_S
from mlcore.training.phones.public import RUNNING, Sample

# An example has these columns after the features. Each is NaN where it is unknown.
ON_FOOT, LOG_CADENCE, CORRECTION, CARRY = range(FEATURES, FEATURES + 4)
PLACEMENTS = {
    "hand-reading": Carry.HAND,
    "torso": Carry.BODY,
    "right-leg": Carry.LEG,
    "pocket": Carry.LEG,
    "right-arm": Carry.SWINGING,
    "wrist": Carry.SWINGING,
}
MIN_RUNNING_MPS2 = 3.5
ACTIVITY_WEIGHTS = {"sitting": 0.3, "standing": 0.5, "jogging": 0.4, "treadmill-running": 0.5, "clapping": 3}
SCENE_STEPS = 240
SIMULATED_SHARE = 0.35
SIMULATED_CARRY_SHARES = (0.28, 0.24, 0.19, 0.19, 0.1)
AS_RECORDED_SHARE = 0.25
UNCORRECTED_SHARE = 0.3
REMOUNTED_SHARE = 0.5
WITHOUT_GRAVITY_SHARE = 0.25
STEP_LAGS = slice(7, 14)


@dataclass(frozen=True)
class _LabelledSway:
    sample: Sample
    sway: np.ndarray  # the vertical, then the horizontal
    truth: np.ndarray  # for each half second


def examples(rng: Generator, samples: Sequence[Sample], steps: int) -> np.ndarray:
    rows = np.empty((steps // SCENE_STEPS, SCENE_STEPS, CARRY + 1), np.float16)
    for row, (sway, truth) in zip(rows, scenes(rng, samples), strict=False):
        rhythm = rhythm_of(sway)
        if not sway.has_gravity and rng.random() < 0.85:
            # Without gravity nothing tells a beat from side to side from a bounce, and a walk is the likelier.
            truth[(truth[:, 0] == 0) & has_beat(rhythm.autocovariance[:, HORIZONTAL])] = np.nan
        row[:] = np.c_[rhythm.features(), truth]
    return rows


def has_beat(autocovariance: np.ndarray) -> np.ndarray:
    autocovariance = blurred(autocovariance, 9)
    return autocovariance[:, STEP_LAGS].max(1) > 0.35 * autocovariance[:, 0] + 0.02


def scenes(
    rng: Generator, samples: Sequence[Sample], any_walker: Callable[[Generator, Carry], phone.Walker] = phone.Walker.any
) -> Iterator[tuple[Sway, np.ndarray]]:
    """Without end, each with its truth: the columns from ON_FOOT on."""
    groups: dict[tuple[bool, str, str, str], list[_LabelledSway]] = {}
    for sample in samples:
        groups.setdefault((sample.on_foot, sample.source, sample.placement, sample.activity), []).append(
            _labelled(sample)
        )
    walking, resting = (
        _weighted_draws(rng, [each for key, each in groups.items() if key[0] == kind]) for kind in (True, False)
    )
    while True:
        has_gravity = rng.random() > WITHOUT_GRAVITY_SHARE
        if rng.random() < SIMULATED_SHARE:
            carry = Carry(rng.choice(len(Carry), p=SIMULATED_CARRY_SHARES))
            yield _simulated(rng, any_walker(rng, carry), has_gravity)
        else:
            yield _respliced(rng, walking, resting, has_gravity)


def _weighted_draws(rng: Generator, groups: list[list[_LabelledSway]]) -> Iterator[_LabelledSway]:
    """Draws samples without end, more often from larger groups."""
    weights = np.array(
        [np.sqrt(min(len(group), 100)) * ACTIVITY_WEIGHTS.get(group[0].sample.activity, 1) for group in groups]
    )
    while True:
        group = groups[rng.choice(len(groups), p=weights / weights.sum())]
        yield max((group[index] for index in rng.integers(len(group), size=2)), key=lambda each: len(each.truth))


def _labelled(sample: Sample) -> _LabelledSway:
    sway = sway_of(sample.recording)
    truth = np.full((sample.recording.steps, 4), np.nan)
    truth[:, 0] = 0
    if sample.on_foot:
        running = sample.activity in RUNNING
        carry = Carry.RUNNING if running else PLACEMENTS[sample.placement]
        cadence_hz, stepping = _cadence(sway, (2.2, 3.4) if running else (1.3, 2.35))
        stepping &= sway.vertical.std() > (MIN_RUNNING_MPS2 if running else 0)  # else the hand is on a rail
        truth[:, 0] = np.where(stepping, 1, np.nan)
        truth[stepping, 1], truth[stepping, 3] = np.log(cadence_hz[stepping]), carry
        assert sample.recording.speed_mps is not None
        prior_speed_mps = _prior_speed_mps(sway, cadence_hz, carry)
        sums = (uniform_filter1d(each, 9) for each in (sample.recording.speed_mps + 1e-3, prior_speed_mps))
        truth[stepping, 2] = np.log(np.divide(*sums))[stepping].clip(-0.8, 0.8)
    return _LabelledSway(sample, np.c_[sway.vertical, sway.horizontal], truth)


def _cadence(sway: Sway, within_hz: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
    """Of a recording that is known to be one steady walk: its beat in each half second, and where that is clear."""
    columns = np.c_[sway.vertical, sway.horizontal]
    hz, spectra = signal.welch(columns, SWAY_HZ, nperseg=min(4 * SWAY_HZ, len(columns)), nfft=1024, axis=0)
    candidates = hz[(hz > within_hz[0]) & (hz < within_hz[1])]
    # The stride's own beat, at half the cadence, helps where a swinging arm hides the bounce.
    strength = np.interp(candidates, hz, spectra[:, 0]) + 0.3 * np.interp(candidates / 2, hz, spectra.sum(1))
    usual_hz = candidates[strength.argmax()]

    def turns(values: np.ndarray, beat_hz: float) -> np.ndarray:
        band = signal.butter(2, [0.75 * beat_hz, 1.3 * beat_hz], "band", fs=SWAY_HZ, output="sos")
        wave = signal.hilbert(signal.sosfiltfilt(band, values, axis=0), axis=0)
        return gaussian_filter1d((wave[1:] * wave[:-1].conj()).sum(1), 0.6 * SWAY_HZ)[PER_STEP // 2 :: PER_STEP]

    by_step, by_stride = turns(columns[:, :1], usual_hz), turns(columns, usual_hz / 2)
    turned = np.abs(by_step) * np.angle(by_step) + 0.3 * np.abs(by_stride) * 2 * np.angle(by_stride)
    power = np.abs(by_step) + 0.3 * np.abs(by_stride)
    cadence_hz = (turned / power * SWAY_HZ / 2 / np.pi).clip(0.6, 4)
    return cadence_hz, (power > 0.08 * np.median(power)) & (np.abs(np.log(cadence_hz / usual_hz)) < 0.25)


def _prior_speed_mps(sway: Sway, cadence_hz: np.ndarray, carry: Carry) -> np.ndarray:
    deviations = stride.log_deviations(rhythm_of(sway), cadence_hz, sway.has_gravity)
    return cadence_hz * np.exp(stride.log_step_m(deviations, np.eye(len(Carry))[[carry]]))


def _respliced(
    rng: Generator, walking: Iterator[_LabelledSway], resting: Iterator[_LabelledSway], has_gravity: bool
) -> tuple[Sway, np.ndarray]:
    """Bouts of walking, each at another pace, between bouts of anything else."""
    as_recorded, walker = rng.random() < AS_RECORDED_SHARE, next(walking)
    usual_steps = 60 if as_recorded else rng.choice([10, 20, 60, 240])
    parts, steps, on_foot = [], 0, rng.random() < 0.5
    while steps < SCENE_STEPS:
        wanted = int(max(4, usual_steps * rng.lognormal(0, 0.5)))
        if not on_foot:
            parts.append(_in_place(rng, next(resting), wanted))
        elif as_recorded:
            parts.append(_bout(rng, walker, wanted, 1, 1))
        else:
            parts.append(_at_another_pace(rng, walker, wanted, next(resting)))
        steps, on_foot = steps + len(parts[-1][1]), not on_foot
    columns, truth = (np.concatenate(each) for each in zip(*parts, strict=True))
    columns = columns[: SCENE_STEPS * PER_STEP]
    columns += rng.normal(0, log_uniform(rng, 0.003, 0.04), columns.shape)
    if has_gravity:
        return Sway(columns[:, 0], columns[:, 1:], True), truth[:SCENE_STEPS]
    return Sway(np.zeros(len(columns)), columns, False), truth[:SCENE_STEPS]


def _in_place(rng: Generator, source: _LabelledSway, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """The same movements, a little faster or slower, and in any direction."""
    rate = rng.lognormal(-0.08, 0.22)
    columns, truth = _bout(rng, source, steps, rate, rate * rng.lognormal(0, 0.35))
    if rng.random() < REMOUNTED_SHARE:
        columns = _remounted(rng, columns, gently=False)
    return Rotation.from_rotvec(rng.normal(0, 0.3, 3)).apply(columns), truth


def _upright(columns: np.ndarray) -> np.ndarray:
    """The vertical, and the two axes in which the horizontal lies."""
    horizontal = columns[:, 1:]
    return np.c_[columns[:, 0], horizontal @ np.linalg.eigh(horizontal.T @ horizontal)[1][:, 1:]]


def _at_another_pace(
    rng: Generator, source: _LabelledSway, steps: int, other: _LabelledSway
) -> tuple[np.ndarray, np.ndarray]:
    """Warped in time and scaled as a change of pace would, so that the physics holds and needs no correction."""
    running = source.sample.activity in RUNNING
    rate = rng.uniform(0.88, 1.12) if running else np.clip(rng.normal(0.92, 0.17), 0.56, 1.28)
    known = source.truth[:, 2][~np.isnan(source.truth[:, 2])]
    gain = rate ** rng.uniform(2, 3.6) * rng.lognormal(np.median(known) / 0.6 if len(known) else 0, 0.22)
    columns, truth = _bout(rng, source, steps, rate, gain)
    columns[:, 1:] *= rng.lognormal(0, 0.3, 2) / min(gain, 1) ** 0.5
    if not running and rng.random() < 0.5:  # bends in the route
        bends = smooth_noise(rng, len(columns), rng.uniform(0.3, 1) * SWAY_HZ) * rng.uniform(0, 0.5)
        columns[:, 1:] += np.c_[bends.real, bends.imag]
    truth[:, 2] = truth[:, 1] * (0 if rng.random() < UNCORRECTED_SHARE else np.nan)
    if rng.random() < REMOUNTED_SHARE:
        columns, truth[:, 2] = _remounted(rng, columns, gently=running), np.nan
    if rng.random() < 0.4:  # the hands are busy meanwhile
        extra = np.resize(_bout(rng, other, len(truth), 1, 1)[0], columns.shape)
        columns += extra * min(1, rng.uniform(0.1, 0.7) * columns[:, 0].std() / (extra.std() + 1e-3))
    return columns, truth


def _remounted(rng: Generator, columns: np.ndarray, *, gently: bool) -> np.ndarray:
    """Another pocket or bag passes each frequency along each axis in another way, and mixes the axes."""
    spectra = np.fft.rfft(columns, axis=0)
    knots_hz = np.arange(0, SWAY_HZ / 2 + 1)
    hz = np.fft.rfftfreq(len(columns), 1 / SWAY_HZ)
    for axis in range(3):
        response = rng.normal(0, 0.25 if gently else 0.45, len(knots_hz)) + 1j * rng.normal(0, 1, len(knots_hz))
        spectra[:, axis] *= np.exp(np.interp(hz, knots_hz, response))
    mixing = np.eye(3) + rng.normal(0, 0.15, (3, 3))
    return np.fft.irfft(spectra, len(columns), axis=0) @ mixing * [1 if gently else rng.uniform(0.6, 1.1), 1, 1]


def _bout(rng: Generator, source: _LabelledSway, steps: int, rate: float, gain: float) -> tuple[np.ndarray, np.ndarray]:
    steps = max(1, min(steps, int((len(source.truth) - 1) / rate)))
    first = rng.uniform(0, max(0, len(source.truth) - 1 - steps * rate)) * PER_STEP
    at = first + np.arange(steps * PER_STEP) * rate
    near = np.arange(int(at[0]), min(int(at[-1]) + 2, len(source.sway)))
    fade = np.minimum(np.arange(len(at)), np.arange(len(at))[::-1]) / (rng.uniform(0.1, 1) * SWAY_HZ)
    truth = source.truth[(at[PER_STEP // 2 :: PER_STEP] / PER_STEP).astype(int)].copy()
    truth[:, 1] += np.log(rate)
    return _upright(CubicSpline(near, source.sway[near])(at)) * gain * fade.clip(0, 1)[:, None], truth


def _simulated(rng: Generator, walker: phone.Walker, has_gravity: bool) -> tuple[Sway, np.ndarray]:
    usual_mps = rng.uniform(0.22, 0.8) if rng.random() < 0.45 else rng.uniform(0.7, 2.0)
    usual_mps = rng.uniform(1.6, 3.8) if walker.carry == Carry.RUNNING else usual_mps
    lengths = np.maximum(4, rng.choice([10, 20, 60, 240]) * rng.lognormal(0, 0.5, 60)).astype(int)
    moving = np.repeat((np.arange(60) + rng.integers(2)) % 2, lengths)[:SCENE_STEPS]
    wobble = rng.uniform(0, 0.12 if usual_mps > 0.9 else 0.45) * smooth_noise(rng, SCENE_STEPS, rng.uniform(2, 12)).real
    speed_mps = blurred(moving * usual_mps * np.exp(wobble), rng.choice([1, 3]))
    busy = np.repeat(rng.lognormal(-0.4, 1, 60).clip(0, 4) * (rng.random(60) < 0.8), lengths)[:SCENE_STEPS]
    felt = phone.simulate_sensor(rng, walker, speed_mps, busy * (1 - moving))
    every = rng.choice([1, 1, 2, 2.5])  # slow logs fold heel strikes into the band
    rows = np.arange(0, len(felt.t_s), every).astype(int)
    recording = recording_of(felt.t_s[rows], (felt.with_gravity if has_gravity else felt.without_gravity)[rows])
    sway = sway_of(recording)
    cadence_hz = blurred(felt.cadence_hz.reshape(SCENE_STEPS, int(STEP_S * phone.HZ)).mean(1), 3)
    correction = np.log((speed_mps + 1e-3) / _prior_speed_mps(sway, cadence_hz, walker.carry)).clip(-0.8, 0.8)
    truth = np.c_[moving, np.log(cadence_hz), correction, np.full(SCENE_STEPS, walker.carry)]
    truth[moving == 0, 1:] = np.nan
    truth[(moving == 1) & (speed_mps < phone.SLOWEST_MPS)] = np.nan
    return sway, truth
