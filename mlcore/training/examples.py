"""Training examples for the network: a track's channels with their labels."""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator

from mlcore.labelled import UNKNOWN, Truth
from mlcore.simulation.motion import HZ, log_uniform
from mlcore.simulation.radio import observe
from mlcore.simulation.variety import any_journey, any_radio
from mlcore.statuses import MOVEMENTS, STEP_S
from mlcore.traces.fixes import usable_fixes
from mlcore.traces.track import CHANNELS, resample_track

# An example has these rows after the track's channels.
CLASS, STEP, WEIGHT = range(len(CHANNELS), len(CHANNELS) + 3)


def simulated_examples(rng: Generator, steps: int) -> np.ndarray:
    """Many simulated traces end to end, with a silence between each and the next."""
    parts: list[np.ndarray] = []
    length = 0
    while length < steps:
        parts += [_simulated_example(rng), np.zeros((WEIGHT + 1, rng.integers(40, 100)), np.float32)]
        length += parts[-2].shape[1] + parts[-1].shape[1]
    return np.concatenate(parts, axis=1)[:, :steps]


def labelled_examples(rng: Generator, truths: Iterable[Truth]) -> np.ndarray:
    parts = [np.zeros((WEIGHT + 1, 256), np.float32)]
    for truth in truths:
        rows = [truth.track.channels, truth.classes, np.nan_to_num(truth.step_m, nan=UNKNOWN), truth.track.heard]
        parts += [np.vstack(rows).astype(np.float32), np.zeros((WEIGHT + 1, rng.integers(40, 100)), np.float32)]
    return np.concatenate([*parts, parts[0]], axis=1)


def _simulated_example(rng: Generator) -> np.ndarray:
    seconds = log_uniform(rng, 10, 100) if rng.random() < 0.25 else rng.uniform(100, 700)
    true_m, status = any_journey(rng, seconds + 20).sampled()
    # Recordings start and stop in the middle of things.
    part = slice(first := rng.integers(0, 20 * HZ), first + int(seconds * HZ))
    true_m, status = true_m[part], status[part]
    t_s, at_m = observe(
        rng, true_m, any_radio(rng, at_rest=bool((status == MOVEMENTS[0]).all())), start_s=rng.uniform(0, STEP_S)
    )
    track = resample_track(usable_fixes(t_s, np.c_[at_m.real, at_m.imag]), 0.0, int(t_s[-1] / STEP_S) + 1)
    starts, ends = (np.interp((track.knots_s + s) * HZ, np.arange(len(true_m)), true_m) for s in (0, STEP_S))
    middle = np.clip((track.knots_s + STEP_S / 2) * HZ, 0, len(status) - 1).astype(int)
    known = track.heard & (track.knots_s + STEP_S / 2 < t_s[-1]) & (track.knots_s + STEP_S / 2 > t_s[0])
    truth = [status[middle] - MOVEMENTS[0], np.abs(ends - starts), known]
    return np.vstack([track.channels, *truth]).astype(np.float32)
