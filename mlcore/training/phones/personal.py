"""A model for one person, from their labelled recordings, scored on parts that were held out."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import stats

from mlcore.model_file import Model, model_bytes, read_model, shipped_model
from mlcore.pdr.gait import COVARIANCE_KEY, THRESHOLDS, Gait, Strides
from mlcore.pdr.methods import DEFAULT_METHOD
from mlcore.pdr.recording import Recording
from mlcore.training.phones.fitting import RECORDING_ERROR, Stretch, fit_person, measured_m, stretches_of
from mlcore.training.phones.suitability import UnfitRecording, usable_speeds, walking_s

FOLDS = 4
SCORED_M = 60  # held-out stretches are joined into walks of about this length
MIN_ERROR = 0.03  # walks on other days, at other paces, differ by at least this
UNTESTED_ERROR = 0.07
CONFIDENCE = 0.95


def personalise(recordings: Sequence[Recording], watch: Callable[[float], None] = lambda share: None) -> Model:
    """Always starts from the shipped model, so the same recordings give the same result, in any order.

    The provenance has `minutes`, and `held_out_error` beside `base_error`; both are None for a single walk.
    Chance alone could put them `chance_margin` apart.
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
    groups, errors = np.split(np.array([*_held_out_errors(stretches, base)]).reshape(-1, 3), [1], axis=1)
    person = fit_person(stretches)
    typical = 1.25 * np.abs(errors[:, 0]).mean() if len(errors) else UNTESTED_ERROR  # a standard deviation
    person[COVARIANCE_KEY][0, 0] += max(MIN_ERROR, typical) ** 2
    held_out_error, base_error = (float(each) for each in np.abs(errors).mean(0)) if len(errors) else (None, None)
    provenance: dict[str, float | None] = {
        "recordings": len(labelled),
        "minutes": round(seconds / 60, 1),
        "held_out_walks": len(errors),
        "chance_margin": _chance_margin(errors, groups[:, 0], len(labelled)) if len(errors) else None,
    }
    return person, provenance | {"held_out_error": held_out_error, "base_error": base_error}


def _chance_margin(errors: np.ndarray, groups: np.ndarray, recordings: int) -> float:
    """A one-sided paired t-test's margin. A recording's walks err together, so its standard error is clustered.

    Few recordings can also agree by luck in how the phone sat, which no spread among them shows.
    """
    gains = np.abs(errors[:, 1]) - np.abs(errors[:, 0])
    sums = np.bincount(np.unique(groups, return_inverse=True)[1], gains - gains.mean())
    standard_error = np.sqrt((sums**2).sum() * len(sums) / (len(sums) - 1)) / len(gains)
    by_spread = stats.t.ppf(CONFIDENCE, len(sums) - 1) * standard_error
    return float(max(by_spread, stats.norm.ppf(CONFIDENCE) * RECORDING_ERROR / np.sqrt(recordings)))


def _distinct(recordings: Sequence[Recording]) -> list[Recording]:
    """A walk that is given twice must not be both learnt and held out."""
    by_samples = {
        hashlib.sha256(each.acceleration_mps2.tobytes()).digest(): replace(each, up=None) for each in recordings
    }
    return [each for _, each in sorted(by_samples.items())]


def _held_out_errors(stretches: list[Stretch], base: Gait) -> Iterator[tuple[int, float, float]]:
    """Yields each walk's group, and its cross-validated error by the personal and the base model.

    The groups are the recordings, or the parts of a single one. Folds keep them whole.
    """
    recordings = list(dict.fromkeys(each.strides for each in stretches))
    if len(recordings) > 1:
        groups = np.array([recordings.index(each.strides) for each in stretches])
    else:
        groups = np.arange(len(stretches)) * min(FOLDS, len(stretches)) // len(stretches)
    folds = groups % FOLDS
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
        yield from zip(groups[folds == fold][firsts], own_m / walk_m - 1, base_m / walk_m - 1, strict=True)
