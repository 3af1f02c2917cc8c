"""The length of a step from its rhythm, by the physics of gait.

Two things tell a change of speed v. Cadence f rises about as v^0.52, since people keep the ratio of step length to
cadence nearly constant. And the body vaults over the leg, so its vertical acceleration rises about as v^1.75. People
differ in both exponents, in ways that have little to do with each other, so each carry blends the two. A swinging arm
cancels the body's bounce as often as it adds to it, and there cadence does most of the work.

    step = STEP_M * (f / f0)^a * (bounce / bounce0)^b * (vigour / vigour0)^c

`bounce` is the vertical acceleration at the cadence, and `vigour` all acceleration, each as a root mean square.
"""

from enum import IntEnum

import numpy as np

from mlcore.pdr.rhythm import HORIZONTAL, VERTICAL, Rhythm


class Carry(IntEnum):
    HAND = 0  # held still, as for reading
    BODY = 1  # on the trunk, at the ear or in a bag
    LEG = 2
    SWINGING = 3
    RUNNING = 4  # wherever the phone is


# How cadence, bounce and vigour rise together when someone simply walks faster.
PACE_EXPONENTS = np.array([1.0, 3.35, 2.5])
STEP_M = np.array([0.70, 0.70, 0.70, 0.70, 0.85])
EXPONENTS = np.array([[-0.1, 0.31, 0], [-0.1, 0.31, 0], [0.03, 0.23, 0.06], [0.45, 0.07, 0.11], [0.1, 0.25, 0]])
# Cadence, bounce and vigour at those step lengths, near the middle of the public recordings.
TYPICAL = np.array([[1.85, 1.8, 2.2], [1.85, 1.75, 2.7], [1.85, 2.1, 6.0], [1.85, 1.7, 3.0], [2.72, 9.0, 13.0]])
# Without gravity, the bounce takes in the horizontal too.
TYPICAL_WITHOUT_GRAVITY = TYPICAL * np.array([[1, 1.04, 1], [1, 1.14, 1], [1, 1.7, 1], [1, 1.18, 1], [1, 1.1, 1]])
# Where only the cadence tells the pace. Within one person it would be 0.9, but quick steppers are short steppers.
CADENCE_ALONE_EXPONENT = 0.6


def bounce(rhythm: Rhythm, cadence_hz: np.ndarray, has_gravity: bool) -> np.ndarray:
    """The variance of the vertical acceleration at the cadence."""
    return rhythm.power(cadence_hz)[:, VERTICAL if has_gravity else HORIZONTAL]


def log_deviations(rhythm: Rhythm, cadence_hz: np.ndarray, has_gravity: bool) -> np.ndarray:
    """(steps, carries, 3): the logarithms of cadence, bounce and vigour over each carry's usual ones."""
    vigour = rhythm.total_variance
    logs = np.log(np.c_[cadence_hz, np.sqrt(bounce(rhythm, cadence_hz, has_gravity)), np.sqrt(vigour)])
    return logs[:, None] - np.log(TYPICAL if has_gravity else TYPICAL_WITHOUT_GRAVITY)


def log_step_by_cadence_m(cadence_hz: np.ndarray) -> np.ndarray:
    return np.log(STEP_M[Carry.BODY]) + CADENCE_ALONE_EXPONENT * np.log(cadence_hz / TYPICAL[Carry.BODY, 0])


def log_step_m(deviations: np.ndarray, carry: np.ndarray) -> np.ndarray:
    """`carry` is (steps, carries), and says how likely each is."""
    return ((np.log(STEP_M) + (deviations * EXPONENTS).sum(2)) * carry).sum(1)
