"""What the screen network reads, and where its verdict holds."""

import numpy as np

from mlcore.pdr.rhythm import FEATURES, SIGNED_FEATURES, Rhythm, blurred, rhythm_of
from mlcore.pdr.sway import PER_STEP, Sway
from mlcore.runs import long_runs

SCREEN_FEATURES = FEATURES + 1
AXIS_STEPS, VERDICT_STEPS = 13, 21
DOUBTFUL_LOGIT, SURE_LOGIT = -1.0, 3.0
MAX_RIDING_PULL_MPS2, MAX_RIDING_PULL_WITHOUT_GRAVITY_MPS2 = 0.5, 1.2  # the second is in any direction
STRONG_MPS2, LASTING_STEPS = 2.0, 120


def screen_features(sway: Sway, gait_features: np.ndarray) -> np.ndarray:
    """Without gravity, the axis that moves most stands in for the vertical. Neither end of it is known to be up."""
    features = gait_features
    if not sway.has_gravity:
        features = rhythm_of(_along_main_axis(sway.horizontal)).features()
        features[:, SIGNED_FEATURES] *= np.sign(features[:, SIGNED_FEATURES[:1]])
    return np.c_[features, np.full(len(features), sway.has_gravity, np.float32)]


def verdicts(logit: np.ndarray, sway: Sway, rhythm: Rhythm) -> tuple[np.ndarray, np.ndarray]:
    """Where steps are in doubt, and where they are false."""
    logit, pull = blurred(np.c_[logit.clip(-6, 6), sway.pull_by_step], VERDICT_STEPS).T
    if sway.has_gravity:
        # A swinging arm can look like a pedalling thigh, but only the arm pulls the phone downwards.
        may_ride = pull < MAX_RIDING_PULL_MPS2
        return may_ride & (logit > DOUBTFUL_LOGIT), may_ride & (logit > 0)
    # Without gravity a slow, winding walk can score high for a while.
    strong = blurred(rhythm.total_variance, VERDICT_STEPS) > STRONG_MPS2**2
    false = (strong & (logit > SURE_LOGIT)) | long_runs(logit > 0, LASTING_STEPS)
    return logit > DOUBTFUL_LOGIT, false & (pull < MAX_RIDING_PULL_WITHOUT_GRAVITY_MPS2)


def _along_main_axis(columns: np.ndarray) -> Sway:
    by_step = columns.reshape(-1, PER_STEP, columns.shape[1])
    axes = np.linalg.eigh(blurred(by_step.transpose(0, 2, 1) @ by_step, AXIS_STEPS))[1][..., -1]
    axes[1:] *= np.cumprod(np.where((axes[1:] * axes[:-1]).sum(1) < 0, -1, 1))[:, None]
    axes = np.repeat(axes, PER_STEP, axis=0)
    along = (columns * axes).sum(1)
    return Sway(along, columns - along[:, None] * axes, False)
