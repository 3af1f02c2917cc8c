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

PERSON, DOUBT, THRESHOLD = "person.weights", "person.covariance", "person.threshold"
CHUNK_STEPS = 4096
MIN_BOUT_STEPS, EDGE_STEPS = 4, 5
CLEAR_ODDS, CLEAR_SHARES = 19, (0.3, 0.55)
PLAIN_SHARE, PLAIN_ODDS, PLAIN_ODDS_WITHOUT_GRAVITY = 0.35, 6, 120
STEADY_CHANGES = (0.008, 0.02)
SETTLING_STEPS = 21  # a phone stays in one place for longer than this
# The traits that a person's weights multiply, with how far from zero each weight is expected to be.
TRAITS = {
    "person": [0.2],
    "carry": [0.07, 0.07, 0.08, 0.08, 0.2],
    "without gravity": [0.06] * 5,
    "pace": [0.08],
    "bounce and vigour, beyond the pace": [0.1, 0.1],
    "the same, by carry": [0.06] * 15,
    "shape": [0.03] * 4,
    "unsure": [0.4],
    "correction": [0.25],
}
SPREADS = np.concatenate(list(TRAITS.values()))
ANYONE_ERROR = 0.15
# How sure the network must be of a step. It doubts those who creep, and their own walks can show that.
THRESHOLDS = (0.5, 0.35, 0.18, 0.06, 0.02)


@dataclass(frozen=True, eq=False)
class Strides:
    """For each half second: how sure the network is of steps, and what they would be like."""

    sure: np.ndarray
    lawful_mps: np.ndarray
    traits: np.ndarray

    def speed_mps(self, person: Weights) -> np.ndarray:
        return self.on_foot(person[THRESHOLD][0]) * self.lawful_mps * gain(self.traits, person[PERSON])

    def on_foot(self, threshold: float) -> np.ndarray:
        """From 0 to 1. Clapping or taping can pass for steps, but not as surely as a walk does for half its length."""
        starts, ends = true_runs(self.sure > threshold)
        odds = CLEAR_ODDS * threshold / (1 - threshold) * min(1, 2 * threshold)
        clear = np.r_[0, np.cumsum(self.sure > odds / (1 + odds))]
        lengths, counted = ends - starts, np.zeros(len(self.sure))
        share = (clear[ends] - clear[starts]) / np.maximum(1, lengths - EDGE_STEPS)
        counted[self.sure > threshold] = np.repeat(
            np.interp(share, CLEAR_SHARES, [0, 1]) * (lengths >= MIN_BOUT_STEPS), lengths
        )
        return counted


def gain(traits: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.exp((traits @ weights).clip(-1.5, 1.5))


def anyone() -> dict[str, np.ndarray]:
    """The weights for an unknown person: the correction that the network learnt from everybody."""
    alone = np.eye(len(SPREADS))
    return {PERSON: alone[-1].copy(), DOUBT: np.diag(alone[0]) * ANYONE_ERROR**2, THRESHOLD: np.array(THRESHOLDS[:1])}


class Gait:
    def __init__(self, weights: Weights) -> None:
        self.person = {name: weights[name] for name in anyone()}
        if any(values.shape != self.person[name].shape for name, values in anyone().items()):
            raise ValueError("The personal weights have another shape.")
        self._network = GaitNetwork()
        own = {name: torch.tensor(values) for name, values in weights.items() if name not in self.person}
        self._network.load_state_dict(own)
        self._network.eval().to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def paces(self, recording: Recording) -> Paces:
        strides = self.strides(recording)
        speed_mps = strides.speed_mps(self.person)
        typical = speed_mps @ strides.traits / max(speed_mps.sum(), 1e-9)
        return Paces(speed_mps, float(np.sqrt(max(typical @ self.person[DOUBT] @ typical, 0))))

    def strides(self, recording: Recording) -> Strides:
        rhythm = rhythm_of(sway := sway_of(recording))
        logit, log_cadence, correction, carry = self._read(rhythm.features())
        cadence_hz = np.exp(log_cadence.clip(-0.5, 1.4))
        plain = _plainness(rhythm, cadence_hz, sway.has_gravity)
        odds = np.exp(logit.clip(-20, 20)) * (PLAIN_ODDS if sway.has_gravity else PLAIN_ODDS_WITHOUT_GRAVITY) ** plain
        sure = blurred(odds / (1 + odds), 3) * recording.heard

        def settled(values: np.ndarray) -> np.ndarray:
            weight = sure[:, None] + 1e-6
            return blurred(values * weight, SETTLING_STEPS) / blurred(weight, SETTLING_STEPS)

        # A brisk walk looks a little like a run, and must not get a share of its shorter steps.
        running = (3 * carry[:, [stride.Carry.RUNNING]] - 1).clip(0, 1)
        place = settled(carry[:, : stride.Carry.RUNNING])
        carry = np.c_[place / place.sum(1, keepdims=True) * (1 - running), running]
        departed = stride.departures(rhythm, cadence_hz, sway.has_gravity)
        own = (departed * carry[..., None]).sum(1)
        own[:, 1:] -= own[:, :1] * stride.WITH_PACE[1:]
        traits = np.c_[
            np.ones(len(sure)),
            carry,
            carry * (not sway.has_gravity),
            own,
            (carry[..., None] * own[:, None]).reshape(len(sure), -1),
            settled(_shape(rhythm, cadence_hz)) * sway.has_gravity,
            1 - sure,
            correction,
        ]
        return Strides(sure, cadence_hz * np.exp(stride.log_step_m(departed, carry)), traits)

    @torch.inference_mode()
    def _read(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        parts = []
        for first in range(0, len(features), CHUNK_STEPS):
            before = min(first, REACH_STEPS)
            *plain, carry = self._network(
                torch.from_numpy(features[None, first - before : first + CHUNK_STEPS + REACH_STEPS])
            )
            parts.append(torch.cat([torch.stack(plain, 2), carry.softmax(2)], 2)[0, before : before + CHUNK_STEPS])
        out = torch.cat(parts).double().numpy()
        return out[:, 0], out[:, 1], out[:, 2], out[:, 3:]


def _plainness(rhythm: Rhythm, cadence_hz: np.ndarray, has_gravity: bool) -> np.ndarray:
    """From 0 to 1. Little but walking fills a phone with a bounce at a walker's cadence.

    Without gravity an arm's swing, at half the cadence, is often all that there is to go by.
    """
    swing = rhythm.power(cadence_hz / 2)[:, HORIZONTAL] * (not has_gravity)
    beats = np.maximum(stride.bounce(rhythm, cadence_hz, has_gravity), swing)
    share = beats / rhythm.variance[:, [VERTICAL, HORIZONTAL]].sum(1)
    # A gesture has such a beat for a moment, and a walk keeps it.
    unsteady = blurred(np.abs(np.diff(np.log(cadence_hz), prepend=np.log(cadence_hz[0]))), SETTLING_STEPS)
    steady = np.interp(unsteady, STEADY_CHANGES, [1, 0.3])
    usual = np.interp(cadence_hz, [1.1, 1.3, 2.3, 2.5], [0.3, 1, 1, 0])
    return (2 * share / PLAIN_SHARE - 1).clip(0, 1) * steady * usual


def _shape(rhythm: Rhythm, cadence_hz: np.ndarray) -> np.ndarray:
    """Where the power lies, which tells one pocket or bag from another."""
    at_stride, at_step, at_double = (np.log(rhythm.power(cadence_hz * times)) / 2 for times in (0.5, 1, 2))
    spread = np.log(rhythm.variance) / 2
    return np.c_[
        spread[:, HORIZONTAL] - spread[:, VERTICAL] + 0.3,
        at_double[:, VERTICAL] - spread[:, VERTICAL] + 1.1,
        at_step[:, HORIZONTAL] - spread[:, HORIZONTAL] + 0.6,
        at_stride[:, HORIZONTAL] - spread[:, HORIZONTAL] + 0.8,
    ]
