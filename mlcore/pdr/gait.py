"""The default method: a network finds the steps, physics gives their length, and a few weights fit it to one person."""

from dataclasses import dataclass

import numpy as np
import torch

from mlcore.methods import Weights
from mlcore.pdr import stride
from mlcore.pdr.methods import Paces
from mlcore.pdr.network import REACH_STEPS, GaitNetwork
from mlcore.pdr.recording import Recording
from mlcore.pdr.rhythm import HORIZONTAL, VERTICAL, Rhythm, blurred, rhythm_of
from mlcore.pdr.sway import sway_of
from mlcore.runs import true_runs

WEIGHTS_KEY, COVARIANCE_KEY, THRESHOLD_KEY = "person.weights", "person.covariance", "person.threshold"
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
        self._network = GaitNetwork()
        own = {name: torch.tensor(values) for name, values in weights.items() if name not in self.person}
        self._network.load_state_dict(own)
        self._network.eval().to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def paces(self, recording: Recording) -> Paces:
        strides = self.strides(recording)
        speed_mps = strides.speed_mps(self.person)
        typical = speed_mps @ strides.features / max(speed_mps.sum(), 1e-9)
        return Paces(speed_mps, float(np.sqrt(max(typical @ self.person[COVARIANCE_KEY] @ typical, 0))))

    def strides(self, recording: Recording) -> Strides:
        rhythm = rhythm_of(sway := sway_of(recording))
        logit, log_cadence, correction, carry = self._predict(rhythm.features())
        cadence_hz = np.exp(log_cadence.clip(-0.5, 1.4))
        periodicity = _walk_periodicity(rhythm, cadence_hz, sway.has_gravity)
        odds = (
            np.exp(logit.clip(-20, 20))
            * (PERIODIC_ODDS if sway.has_gravity else PERIODIC_ODDS_WITHOUT_GRAVITY) ** periodicity
        )
        step_probability = np.where(recording.heard, blurred(odds / (1 + odds), 3), 0)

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
        return Strides(step_probability, cadence_hz * np.exp(stride.log_step_m(deviations, carry)), features)

    @torch.inference_mode()
    def _predict(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        parts = []
        for first in range(0, len(features), CHUNK_STEPS):
            before = min(first, REACH_STEPS)
            *outputs, carry = self._network(
                torch.from_numpy(features[None, first - before : first + CHUNK_STEPS + REACH_STEPS])
            )
            parts.append(torch.cat([torch.stack(outputs, 2), carry.softmax(2)], 2)[0, before : before + CHUNK_STEPS])
        out = torch.cat(parts).double().numpy()
        return out[:, 0], out[:, 1], out[:, 2], out[:, 3:]


def _walk_periodicity(rhythm: Rhythm, cadence_hz: np.ndarray, has_gravity: bool) -> np.ndarray:
    """How much of the acceleration is a steady bounce at a walker's cadence, from 0 to 1.

    Without gravity an arm's swing, at half the cadence, is often all that there is to go by.
    """
    swing = 0 if has_gravity else rhythm.power(cadence_hz / 2)[:, HORIZONTAL]
    beats = np.maximum(stride.bounce(rhythm, cadence_hz, has_gravity), swing)
    share = beats / rhythm.variance[:, [VERTICAL, HORIZONTAL]].sum(1)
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
