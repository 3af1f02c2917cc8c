"""More examples from the same labelled paths: one's true movement under another's noise."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mlcore.labelled import LabelledPath
from mlcore.simulation.motion import direction
from mlcore.statuses import STEP_S

MAX_NOISE_M = 1.0  # beyond this, the truth is probably in other coordinates
MIN_FIXES = 20


def replayed(rng: Generator, paths: Sequence[LabelledPath], steps: int) -> Iterator[LabelledPath]:
    """Whole walks, since what follows what on a site is worth learning too."""
    fitted = [(path, *parts) for path in paths if (parts := _truth_and_noise(path))]
    while fitted and steps > 0:
        (path, true_m, _), (_, _, noise_m) = (fitted[index] for index in rng.integers(len(fitted), size=2))
        stretch_m = noise_m.take(rng.integers(len(noise_m)) + np.arange(len(true_m)), mode="wrap")
        at_m = true_m + stretch_m[:: rng.choice([1, -1])] * direction(rng)
        yield replace(path, xy_m=np.c_[at_m.real, at_m.imag], true_xy_m=np.c_[true_m.real, true_m.imag])
        steps -= int(np.ptp(path.t_s) / STEP_S) + 1


def _truth_and_noise(path: LabelledPath) -> tuple[np.ndarray, np.ndarray] | None:
    """The truth is first turned, scaled and shifted onto the fixes, so that what remains is noise."""
    if path.true_xy_m is None or len(path.t_s) < MIN_FIXES or np.isnan(path.true_xy_m).any():
        return None
    at_m, true_m = path.xy_m @ [1, 1j], path.true_xy_m @ [1, 1j]
    true_m -= true_m.mean()
    gain = np.vdot(true_m, at_m - at_m.mean()) / np.vdot(true_m, true_m) if true_m.std() > 2 else 1
    true_m = true_m * gain + at_m.mean()
    return (true_m, at_m - true_m) if np.median(np.abs(at_m - true_m)) < MAX_NOISE_M else None
