"""The default method: a network finds the steps, physics gives their length, and a few weights fit it to one person."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from mlcore.methods import Weights
from mlcore.pdr import stride, vigorous
from mlcore.pdr.methods import Paces
from mlcore.pdr.network import REACH_STEPS, GaitNetwork, RhythmNetwork, ScreenNetwork
from mlcore.pdr.recording import Recording
from mlcore.pdr.rhythm import HORIZONTAL, VERTICAL, Rhythm, blurred, rhythm_of
from mlcore.pdr.screen import screen_features, verdicts
from mlcore.pdr.sway import sway_of
from mlcore.runs import true_runs

WEIGHTS_KEY, COVARIANCE_KEY, THRESHOLD_KEY = "person.weights", "person.covariance", "person.threshold"
# A model without these weights is older than the screen and the rules for vigorous motion, and measures without both.
SCREEN_PREFIX = "screen."
CHUNK_STEPS = 4096
MIN_BOUT_STEPS, EDGE_STEPS = 4, 5
CONFIDENT_ODDS, CONFIDENT_SHARES = 19, (0.3, 0.55)
PERIODIC_SHARE, PERIODIC_ODDS, PERIODIC_ODDS_WITHOUT_GRAVITY = 0.35, 6, 120
STEADY_CHANGES = (0.008, 0.02)
SMOOTHING_STEPS = 21  # a phone stays in one place for longer than this
# The features of a person's regression, with the prior standard deviation of each weight.
PRIOR_SDS_BY_FEATURE = {
    "person": [0.2],
    "carry": [0.07, 0.07, 0.08, 0.08, 0.2],
    "without gravity": [0.06] * 5,
    "pace": [0.08],
    "bounce and vigour, beyond the pace": [0.1, 0.1],
    "the same, by carry": [0.06] * 15,
    "shape": [0.03] * 4,
    "1 - step probability": [0.4],
    "correction": [0.25],
}
PRIOR_SDS = np.concatenate(list(PRIOR_SDS_BY_FEATURE.values()))
UNPERSONALISED_ERROR = 0.15
# Candidate thresholds on the step probability. It is low for people who creep, which their own walks can show.
THRESHOLDS = (0.5, 0.35, 0.18, 0.06, 0.02)


@dataclass(frozen=True, eq=False)
class Strides:
    """For each half second: the probability of steps, their speed by physics alone, and the regression features."""

    step_probability: np.ndarray
    prior_speed_mps: np.ndarray
    features: np.ndarray
    steady: np.ndarray  # whether there is a lasting rhythm, of steps or not
    doubtful: np.ndarray | None

    def speed_mps(self, person: Weights) -> np.ndarray:
        factor = correction_factor(self.features, person[WEIGHTS_KEY])
        return self.on_foot(person[THRESHOLD_KEY][0]) * self.prior_speed_mps * factor

    def on_foot(self, threshold: float) -> np.ndarray:
        """A weight from 0 to 1 for each half second. A bout counts if much of it is well above the threshold.

        Clapping or taping can pass for steps, but not with as high a probability as a walk.
        """
        starts, ends = true_runs(self.step_probability > threshold)
        odds = CONFIDENT_ODDS * threshold / (1 - threshold) * min(1, 2 * threshold)
        confident = np.r_[0, np.cumsum(self.step_probability > odds / (1 + odds))]
        lengths, counted = ends - starts, np.zeros(len(self.step_probability))
        share = (confident[ends] - confident[starts]) / np.maximum(1, lengths - EDGE_STEPS)
        counted[self.step_probability > threshold] = np.repeat(
            np.where(lengths >= MIN_BOUT_STEPS, np.interp(share, CONFIDENT_SHARES, [0, 1]), 0), lengths
        )
        return counted


def correction_factor(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.exp((features @ weights).clip(-1.5, 1.5))


def default_person() -> dict[str, np.ndarray]:
    """The weights for an unknown person: the correction that the network learnt from everybody."""
    identity = np.eye(len(PRIOR_SDS))
    return {
        WEIGHTS_KEY: identity[-1].copy(),
        COVARIANCE_KEY: np.diag(identity[0]) * UNPERSONALISED_ERROR**2,
        THRESHOLD_KEY: np.array(THRESHOLDS[:1]),
    }


class Gait:
    def __init__(self, weights: Weights) -> None:
        self.person = {name: weights[name] for name in default_person()}
        if any(values.shape != self.person[name].shape for name, values in default_person().items()):
            raise ValueError("The personal weights have another shape.")
        own = {name: torch.tensor(values) for name, values in weights.items() if name not in self.person}
        screen = {name.removeprefix(SCREEN_PREFIX): own.pop(name) for name in weights if name.startswith(SCREEN_PREFIX)}
        self._network = _loaded(GaitNetwork(), own)
        self._screen = _loaded(ScreenNetwork(), screen) if screen else None

    def paces(self, recording: Recording) -> Paces:
        strides = self.strides(recording)
        speed_mps = strides.speed_mps(self.person)
        typical = speed_mps @ strides.features / max(speed_mps.sum(), 1e-9)
        error = float(np.sqrt(max(typical @ self.person[COVARIANCE_KEY] @ typical, 0)))
        return Paces(speed_mps, error, strides.steady & (speed_mps == 0), strides.doubtful)

    def strides(self, recording: Recording) -> Strides:
        rhythm = rhythm_of(sway := sway_of(recording))
        logit, log_cadence, correction, carry = self._predict(inputs := rhythm.features())
        cadence_hz = np.exp(log_cadence.clip(-0.5, 1.4))
        periodicity = _walk_periodicity(rhythm, cadence_hz, sway.has_gravity)
        odds = (
            np.exp(logit.clip(-20, 20))
            * (PERIODIC_ODDS if sway.has_gravity else PERIODIC_ODDS_WITHOUT_GRAVITY) ** periodicity
        )
        step_probability = np.where(recording.heard, blurred(odds / (1 + odds), 3), 0)
        period_s, correlation = vigorous.repetition(rhythm)
        brisk, loose = np.zeros((2, recording.steps), bool)
        doubtful = None
        if screen := self._screen:
            screen_logit = _in_chunks(screen, screen_features(sway, inputs))
            doubtful, false_steps = verdicts(screen_logit, sway, rhythm)
            brisk = vigorous.swings_briskly(sway, period_s, correlation, step_probability) & recording.heard
            if sway.has_gravity:
                loose = vigorous.bounces_loosely(rhythm, cadence_hz) & ~brisk
            step_probability = np.select([brisk, false_steps], [1, 0], step_probability)
            doubtful &= ~brisk
            cadence_hz = np.where(brisk, 2 / period_s, cadence_hz)
            carry[brisk], carry[loose] = np.eye(len(stride.Carry))[[stride.Carry.SWINGING, stride.Carry.BODY]]

        def smoothed(values: np.ndarray) -> np.ndarray:
            weight = step_probability[:, None] + 1e-6
            return blurred(values * weight, SMOOTHING_STEPS) / blurred(weight, SMOOTHING_STEPS)

        # A brisk walk looks a little like a run, and must not get a share of its shorter steps.
        running = (3 * carry[:, [stride.Carry.RUNNING]] - 1).clip(0, 1)
        place = smoothed(carry[:, : stride.Carry.RUNNING])
        carry = np.c_[place / place.sum(1, keepdims=True) * (1 - running), running]
        deviations = stride.log_deviations(rhythm, cadence_hz, sway.has_gravity)
        own = (deviations * carry[..., None]).sum(1)
        own[:, 1:] -= own[:, :1] * stride.PACE_EXPONENTS[1:]
        shape = smoothed(_spectral_shape(rhythm, cadence_hz))
        # How hard an arm swings or a bag bounces says nothing of the steps' length.
        by_cadence = brisk | loose
        own[by_cadence, 1:] = shape[by_cadence] = correction[by_cadence] = 0
        log_step_m = np.where(
            by_cadence, stride.log_step_by_cadence_m(cadence_hz), stride.log_step_m(deviations, carry)
        )
        features = np.c_[
            np.ones(len(step_probability)),
            carry,
            np.zeros_like(carry) if sway.has_gravity else carry,
            own,
            (carry[..., None] * own[:, None]).reshape(len(step_probability), -1),
            shape if sway.has_gravity else np.zeros_like(shape),
            1 - step_probability,
            correction,
        ]
        steady = vigorous.is_steady(rhythm, correlation)
        return Strides(step_probability, cadence_hz * np.exp(log_step_m), features, steady, doubtful)

    def _predict(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        def columns(chunk: Tensor) -> Tensor:
            *outputs, carry = self._network(chunk)
            return torch.cat([torch.stack(outputs, 2), carry.softmax(2)], 2)

        out = _in_chunks(columns, features)
        return out[:, 0], out[:, 1], out[:, 2], out[:, 3:]


def _loaded(network: RhythmNetwork, weights: dict[str, Tensor]) -> RhythmNetwork:
    network.load_state_dict(weights)
    return network.eval().to(memory_format=torch.channels_last)  # type: ignore[call-overload]


@torch.inference_mode()
def _in_chunks(network: Callable[[Tensor], Tensor], features: np.ndarray) -> np.ndarray:
    parts = []
    for first in range(0, len(features), CHUNK_STEPS):
        before = min(first, REACH_STEPS)
        out = network(torch.from_numpy(features[None, first - before : first + CHUNK_STEPS + REACH_STEPS]))
        parts.append(out[0, before : before + CHUNK_STEPS])
    return torch.cat(parts).double().numpy()


def _walk_periodicity(rhythm: Rhythm, cadence_hz: np.ndarray, has_gravity: bool) -> np.ndarray:
    """How much of the acceleration is a steady bounce at a walker's cadence, from 0 to 1.

    Without gravity an arm's swing, at half the cadence, is often all that there is to go by.
    """
    swing = 0 if has_gravity else rhythm.power(cadence_hz / 2)[:, HORIZONTAL]
    beats = np.maximum(stride.bounce(rhythm, cadence_hz, has_gravity), swing)
    share = beats / rhythm.total_variance
    # A gesture has such a beat for a moment, and a walk keeps it.
    unsteady = blurred(np.abs(np.diff(np.log(cadence_hz), prepend=np.log(cadence_hz[0]))), SMOOTHING_STEPS)
    steady = np.interp(unsteady, STEADY_CHANGES, [1, 0.3])
    usual = np.interp(cadence_hz, [1.1, 1.3, 2.3, 2.5], [0.3, 1, 1, 0])
    return (2 * share / PERIODIC_SHARE - 1).clip(0, 1) * steady * usual


def _spectral_shape(rhythm: Rhythm, cadence_hz: np.ndarray) -> np.ndarray:
    """Where the power lies, which tells one pocket or bag from another."""
    at_stride, at_step, at_double = (np.log(rhythm.power(cadence_hz * times)) / 2 for times in (0.5, 1, 2))
    spread = np.log(rhythm.variance) / 2
    return np.c_[
        spread[:, HORIZONTAL] - spread[:, VERTICAL] + 0.3,
        at_double[:, VERTICAL] - spread[:, VERTICAL] + 1.1,
        at_step[:, HORIZONTAL] - spread[:, HORIZONTAL] + 0.6,
        at_stride[:, HORIZONTAL] - spread[:, HORIZONTAL] + 0.8,
    ]
