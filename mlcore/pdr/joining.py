"""Recordings that arrive in parts. All parts lie on one grid of half seconds, so they join without resampling."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mlcore.pdr.recording import PER_STEP, Recording, recording_of
from mlcore.statuses import STEP_S


class RecordingPart(NamedTuple):
    first: int  # half seconds since the clock's zero
    recording: Recording

    @property
    def end(self) -> int:
        return self.first + self.recording.steps


def part_of(t_s: np.ndarray, acceleration_mps2: np.ndarray) -> RecordingPart:
    """Resamples sorted samples from the nearest half second. Raises ValueError if they are too few or too slow."""
    first = round(t_s[0] / STEP_S) if len(t_s) else 0
    later = t_s > first * STEP_S
    # The first sample that is kept also stands for the start of its half second.
    values = np.r_[acceleration_mps2[later][:1], acceleration_mps2[later]]
    return RecordingPart(first, recording_of(np.r_[first * STEP_S, t_s[later]][: len(values)], values))


def joined(parts: Sequence[RecordingPart]) -> RecordingPart:
    """One recording of all their time. Where two parts heard the same half second, the earlier in the list counts."""
    first, end = min(each.first for each in parts), max(each.end for each in parts)
    steps_mps2, heard = np.zeros((end - first, PER_STEP, 3), np.float32), np.zeros(end - first, bool)
    rates_hz = np.zeros(end - first)
    for part in reversed(parts):
        own = np.flatnonzero(part.recording.heard)
        steps = own + part.first - first
        steps_mps2[steps] = part.recording.acceleration_mps2.reshape(-1, PER_STEP, 3)[own]
        heard[steps], rates_hz[steps] = True, part.recording.rate_hz
    # A gap holds the last value, since a fall to zero would look like a jolt.
    before = np.maximum.accumulate(np.where(heard, np.arange(len(heard)), 0))
    steps_mps2[~heard] = steps_mps2[before[~heard], -1:]
    return RecordingPart(
        first, Recording(steps_mps2.reshape(-1, 3), heard, float(rates_hz.sum() / max(1, heard.sum())))
    )
