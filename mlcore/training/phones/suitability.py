"""Checks whether a recording can be used to personalise a model, and whether that model is fit for use."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mlcore.pdr.estimator import PhoneEstimate
from mlcore.pdr.recording import Recording
from mlcore.statuses import STEP_S, Status

GOAL_S = 15 * 60
MIN_WALKING_S = 8
PLAUSIBLE_SCALE = (0.55, 1.7)


class UnfitRecording(ValueError):
    """The text says what to record or to check."""


def beats_base(provenance: Mapping[str, Any]) -> bool:
    """Whether a personal model did better on its held-out walks, beyond chance. Older ones state no margin."""
    return provenance["base_error"] - provenance["held_out_error"] > provenance.get("chance_margin", 0)


def usable_speeds(recording: Recording, step_probability: np.ndarray) -> np.ndarray | None:
    """The speed labels without rides and lost GPS fixes. None if the recording has a length, which is more exact."""
    if recording.speed_mps is None or recording.length_m:
        return None
    speed_mps = recording.speed_mps
    wrong = ((speed_mps < 0.1) & (step_probability > 0.9)) | ((speed_mps > 1) & (step_probability < 0.02))
    return np.where(wrong | ~recording.heard, np.nan, speed_mps)


def walking_s(on_foot: np.ndarray, speed_mps: np.ndarray | None) -> float:
    return float((on_foot if speed_mps is None else on_foot & (speed_mps > 0)).sum() * STEP_S)


def require_walking(found: PhoneEstimate) -> None:
    if (seconds := walking_s(found.status == Status.ON_FOOT, None)) < MIN_WALKING_S:
        raise UnfitRecording(
            f"It has hardly any walking: {seconds:.0f} s of {len(found.status) * STEP_S:,.0f} s. "
            "Keep the phone on you, and walk for a few minutes."
        )


def labelled_walking_s(recording: Recording, found: PhoneEstimate) -> float:
    """The seconds of walking whose speed or length the recording gives. `found` is any model's estimate of it."""
    require_walking(found)
    on_foot = found.status == Status.ON_FOOT
    speed_mps = usable_speeds(recording, on_foot)
    if recording.length_m:
        if found.coverage < 0.98:
            raise UnfitRecording(
                "The log has gaps, so its length cannot be shared out. Keep the app running throughout."
            )
        given_m, found_m = recording.length_m, found.distance_m
    elif speed_mps is not None and walking_s(on_foot, speed_mps) >= MIN_WALKING_S:
        known = on_foot & (speed_mps > 0)
        given_m, found_m = speed_mps[known].sum() * STEP_S, found.step_mm[known].sum() / 1000
    else:
        raise UnfitRecording(
            "It has no usable GPS speed while walking, and no length. Record outdoors with the location on, "
            "or give the length of the walk."
        )
    if not PLAUSIBLE_SCALE[0] <= given_m / found_m <= PLAUSIBLE_SCALE[1]:
        raise UnfitRecording(
            f"The {'length' if recording.length_m else 'speeds'} given would make it {given_m:,.0f} m, but its steps "
            f"add up to about {found_m:,.0f} m. Lengths are in metres, for the whole walk, and speeds in m/s."
        )
    return walking_s(on_foot, speed_mps)
