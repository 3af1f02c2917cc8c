"""A model for one person, from their labelled recordings, scored on parts that were held out."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from mlcore.model_file import Model, model_bytes, read_model, shipped_model
from mlcore.pdr.gait import COVARIANCE_KEY, THRESHOLDS, Gait, Strides
from mlcore.pdr.methods import DEFAULT_METHOD
from mlcore.pdr.recording import Recording
from mlcore.training.phones.fitting import Stretch, fit_person, measured_m, stretches_of
from mlcore.training.phones.suitability import UnfitRecording, usable_speeds, walking_s

FOLDS = 4
SCORED_M = 60  # held-out stretches are joined into walks of about this length
MIN_ERROR = 0.03  # walks on other days, at other paces, differ by at least this
UNTESTED_ERROR = 0.07


def personalise(recordings: Sequence[Recording], watch: Callable[[float], None] = lambda share: None) -> Model:
    """Always starts from the shipped model, so the same recordings give the same result, in any order.

    The provenance has `minutes`, and `held_out_error` beside `base_error`; both are None for a single walk.
    """
    base = read_model(model_bytes(shipped_model(DEFAULT_METHOD)))
    method = Gait(base.weights)
    labelled = []
    for done, recording in enumerate(distinct := _distinct(recordings)):
        labelled.append((recording, method.strides(recording)))
        watch(0.8 * (done + 1) / len(distinct))
    person, provenance = fit_and_score(labelled, method)
    return Model(base.method, base.weights | person, {"data": "personal recordings", "base": base.version} | provenance)


def fit_and_score(
    labelled: Sequence[tuple[Recording, Strides]], base: Gait
) -> tuple[dict[str, np.ndarray], dict[str, float | None]]:
    stretches, seconds = [], 0.0
    for recording, strides in labelled:
        speed_mps = usable_speeds(recording, strides.step_probability)
        stretches += stretches_of(strides, speed_mps, recording.length_m)
        seconds += walking_s(strides.on_foot(THRESHOLDS[0]) > 0, speed_mps)
    if not stretches:
        raise UnfitRecording("No recording has walking with a known speed or length.")
    errors = np.array([*_held_out_errors(stretches, base)]).reshape(-1, 2)
    person = fit_person(stretches)
    typical = 1.25 * np.abs(errors[:, 0]).mean() if len(errors) else UNTESTED_ERROR  # a standard deviation
    person[COVARIANCE_KEY][0, 0] += max(MIN_ERROR, typical) ** 2
    held_out_error, base_error = (float(each) for each in np.abs(errors).mean(0)) if len(errors) else (None, None)
    provenance: dict[str, float | None] = {
        "recordings": len(labelled),
        "minutes": round(seconds / 60, 1),
        "held_out_walks": len(errors),
    }
    return person, provenance | {"held_out_error": held_out_error, "base_error": base_error}


def _distinct(recordings: Sequence[Recording]) -> list[Recording]:
    """A walk that is given twice must not be both learnt and held out."""
    by_samples = {
        hashlib.sha256(each.acceleration_mps2.tobytes()).digest(): replace(each, up=None) for each in recordings
    }
    return [each for _, each in sorted(by_samples.items())]


def _held_out_errors(stretches: list[Stretch], base: Gait) -> Iterator[tuple[float, float]]:
    """Yields each walk's cross-validated error by the personal and the base model. Folds keep recordings whole."""
    recordings = list(dict.fromkeys(each.strides for each in stretches))
    if len(recordings) > 1:
        folds = np.array([recordings.index(each.strides) % FOLDS for each in stretches])
    else:
        folds = np.arange(len(stretches)) * min(FOLDS, len(stretches)) // len(stretches)
    for fold in np.unique(folds) if folds.any() else ():
        rest, held = (
            [each for each, at in zip(stretches, folds, strict=True) if (at == fold) == out] for out in (0, 1)
        )
        true_m = np.array([each.length_m for each in held])
        walks = (np.cumsum(true_m) - true_m / 2) * max(1, true_m.sum() // SCORED_M) // true_m.sum()
        firsts = np.unique(walks, return_index=True)[1]
        own_m, base_m, walk_m = (
            np.add.reduceat(each, firsts)
            for each in (measured_m(held, fit_person(rest)), measured_m(held, base.person), true_m)
        )
        yield from zip(own_m / walk_m - 1, base_m / walk_m - 1, strict=True)
