"""One person's weights, from stretches of their walking whose length is known.

It is a Bayesian regression around the physics in `stride`. What the stretches cannot tell, such as a pace or a pocket
that they lack, stays as physics has it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlcore.methods import Weights
from mlcore.pdr.gait import (
    COVARIANCE_KEY,
    PRIOR_SDS,
    THRESHOLD_KEY,
    THRESHOLDS,
    WEIGHTS_KEY,
    Strides,
    correction_factor,
)
from mlcore.statuses import STEP_S

STRETCH_STEPS, LONGEST_STEPS = 40, 240
MIN_STRETCH_M = 1.0
# Of a stretch's length: from the steps along it, and from where exactly it begins and ends.
VARIANCE_M2_PER_M, EDGE_ERROR_M = 0.03, 0.7
RECORDING_ERROR = 0.025  # the phone sits a little differently each time
DEGREES_OF_FREEDOM = 4  # of Student's t, so that a wrong label cannot pull far
ITERATIONS = 10
MIN_LOG_LIKELIHOOD_RATIO = 8  # to accept a lower threshold


@dataclass(frozen=True, eq=False)
class Stretch:
    """Some half seconds of one recording."""

    strides: Strides
    steps: np.ndarray
    length_m: float


def stretches_of(strides: Strides, speed_mps: np.ndarray | None, length_m: float | None) -> list[Stretch]:
    """Cut where the given speed changes, since a constant one is a mean that says nothing of its parts."""
    if speed_mps is None:
        return [Stretch(strides, np.arange(len(strides.step_probability)), length_m)] if length_m else []
    known = np.flatnonzero(~np.isnan(speed_mps))
    changes = np.flatnonzero(np.abs(np.diff(speed_mps[known])) > 1e-4) + 1
    cuts = changes[np.unique(changes // STRETCH_STEPS, return_index=True)[1]]
    pieces = np.split(known, cuts[cuts >= STRETCH_STEPS])
    parts = [part for piece in pieces for part in np.array_split(piece, len(piece) // LONGEST_STEPS + 1)]
    found = (Stretch(strides, steps, float(speed_mps[steps].sum() * STEP_S)) for steps in parts)
    return [each for each in found if each.length_m >= MIN_STRETCH_M]


def measured_m(stretches: Sequence[Stretch], person: Weights) -> np.ndarray:
    speeds = {strides: strides.speed_mps(person) for strides in {each.strides for each in stretches}}
    return np.array([speeds[each.strides][each.steps].sum() * STEP_S for each in stretches])


def fit_person(stretches: Sequence[Stretch]) -> dict[str, np.ndarray]:
    """Fits the weights at each lower threshold and keeps the best. For a known person, missed walks are the risk."""
    fits = [_fit(stretches, threshold) for threshold in THRESHOLDS[1:]]
    return min(enumerate(fits), key=lambda fit: fit[1][0] + MIN_LOG_LIKELIHOOD_RATIO * np.sqrt(fit[0]))[1][1]


def _fit(stretches: Sequence[Stretch], threshold: float) -> tuple[float, dict[str, np.ndarray]]:
    """Gauss-Newton, with an offset for each recording. Returns the loss and the weights."""
    recordings = {strides: strides.on_foot(threshold) for strides in dict.fromkeys(each.strides for each in stretches)}
    prior_m = STEP_S * np.concatenate([(recordings[s.strides] * s.strides.prior_speed_mps)[s.steps] for s in stretches])
    features = np.concatenate([each.strides.features[each.steps] for each in stretches])
    firsts = np.cumsum([0, *(len(each.steps) for each in stretches)])[:-1]
    offsets = np.array([[each.strides is strides for strides in recordings] for each in stretches], float)
    length_m = np.array([each.length_m for each in stretches])
    variance_m2 = VARIANCE_M2_PER_M * length_m + EDGE_ERROR_M**2
    prior_precision = np.diag(np.r_[PRIOR_SDS, np.full(len(recordings), RECORDING_ERROR)] ** -2)
    weights, own, robust_weights = np.zeros(len(prior_precision)), slice(len(PRIOR_SDS)), np.ones(len(stretches))
    for _ in range(ITERATIONS):
        step_m, offset = (
            prior_m * correction_factor(features, weights[own]),
            correction_factor(offsets, weights[own.stop :]),
        )
        predicted_m = np.add.reduceat(step_m, firsts) * offset
        jacobian = np.c_[
            np.add.reduceat(step_m[:, None] * features, firsts) * offset[:, None], offsets * predicted_m[:, None]
        ]
        covariance = np.linalg.inv(prior_precision + jacobian.T * (robust_weights / variance_m2) @ jacobian)
        change = covariance @ (
            jacobian.T @ ((length_m - predicted_m) * robust_weights / variance_m2) - prior_precision @ weights
        )
        weights += change
        squared_residuals = (length_m - predicted_m - jacobian @ change) ** 2 / variance_m2
        robust_weights = (DEGREES_OF_FREEDOM + 1) / (DEGREES_OF_FREEDOM + squared_residuals)
    loss = (DEGREES_OF_FREEDOM + 1) / 2 * np.log1p(
        squared_residuals / DEGREES_OF_FREEDOM
    ).sum() + weights @ prior_precision @ weights / 2
    # Steps that the network misses count too, so all that is not plainly mislabelled is made to add up.
    predicted_m = np.add.reduceat(prior_m * correction_factor(features, weights[own]), firsts)
    if (plausible := np.abs(predicted_m - length_m) < 0.35 * length_m + 3).any() and predicted_m[plausible].sum():
        weights[0] += np.log(length_m[plausible].sum() / predicted_m[plausible].sum())
    return loss, {
        WEIGHTS_KEY: weights[own],
        COVARIANCE_KEY: covariance[own, own].copy(),
        THRESHOLD_KEY: np.array([threshold]),
    }
