"""A recording in, statuses and distance out."""

from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

import numpy as np

from mlcore.distance.errors import Errors
from mlcore.distance.series import Series
from mlcore.model_file import ModelSource, build_method, model_bytes, read_model, shipped_model
from mlcore.pdr.methods import DEFAULT_METHOD, Paces, PhoneMethod, method_class
from mlcore.pdr.recording import PER_STEP, Recording
from mlcore.runs import long_runs
from mlcore.statuses import STEP_S, Status

MIN_RELIABLE_HZ = 15
# Nobody keeps a phone this still for this long, so it lies somewhere.
UNTOUCHED_MPS2, UNTOUCHED_S = 0.08, 900
BOUT_ERROR_M = 0.7
SHUFFLING_MPS = 0.06  # in steps too small or too few for a phone to notice, as at a shelf
# A figure is unreliable if this share of its time on foot, and this long, may be missing or may not be walking.
MAX_DOUBTED_SHARE, MIN_DOUBTED_S = 0.15, 10
BRISK_MPS = 1.8  # what an unexplained rhythm may have covered


class Doubt(StrEnum):
    """Why a figure is unreliable."""

    SLOW_LOG = f"It has under {MIN_RELIABLE_HZ} samples a second, too few for a reliable figure."
    UNEXPLAINED = "It has a steady rhythm that was not counted as steps, so the figure may be far too short."
    AMBIGUOUS = "It does not tell walking from riding or hand work, so the figure may be far too long."


@dataclass(frozen=True, eq=False)
class PhoneEstimate(Series):
    """A phone tells only `on_foot` from `in_place`."""

    error: float  # of any long walk in it, as a share
    unexplained: np.ndarray  # the half seconds of uncounted rhythm, if they are enough to matter
    doubt: Doubt | None
    model: str

    @property
    def reliable(self) -> bool:
        return self.doubt is None

    @property
    def observed_errors(self) -> Errors:
        return phone_errors(self.status, self.step_mm * self.error, self.unexplained)


def phone_errors(status: np.ndarray, error_mm: np.ndarray, unexplained: np.ndarray) -> Errors:
    on_foot = status == Status.ON_FOOT
    bouts = np.count_nonzero(np.diff(on_foot, prepend=False, append=False)) / 2
    missed_m = np.where(unexplained, BRISK_MPS, SHUFFLING_MPS)[status == Status.IN_PLACE].sum() * STEP_S
    return Errors(float(error_mm[on_foot].sum()) / 1000, float(BOUT_ERROR_M * np.sqrt(bouts)), float(missed_m))


def estimate(recording: Recording, *, model: ModelSource | None = None) -> PhoneEstimate:
    """`model` is the path or the bytes of a phone model, by default the shipped one."""
    version, method = load_model(model_bytes(shipped_model(DEFAULT_METHOD) if model is None else model))
    paces = method.paces(recording)
    observed = recording.heard & ~_untouched(recording)
    step_mm = (
        np.rint(np.where(observed, paces.speed_mps, 0) * STEP_S * 1000)
        .clip(0, np.iinfo(np.uint16).max)
        .astype(np.uint16)
    )
    status = np.select([~observed, step_mm > 0], [Status.NO_SIGNAL, Status.ON_FOOT], Status.IN_PLACE)
    on_foot, unexplained = step_mm > 0, observed & paces.unexplained
    if not _matters(unexplained, on_foot):
        unexplained = np.zeros_like(unexplained)
    doubt = _doubt(recording, paces, on_foot, unexplained)
    error = paces.error * (2 if doubt else 1)
    return PhoneEstimate(status.astype(np.uint8), step_mm, error, unexplained, doubt, version)


def _doubt(recording: Recording, paces: Paces, on_foot: np.ndarray, unexplained: np.ndarray) -> Doubt | None:
    if recording.rate_hz < MIN_RELIABLE_HZ:
        return Doubt.SLOW_LOG
    if unexplained.any():
        return Doubt.UNEXPLAINED
    doubtful = not recording.has_gravity if paces.doubtful is None else paces.doubtful
    return Doubt.AMBIGUOUS if _matters(on_foot & doubtful, on_foot) else None


def _matters(doubted: np.ndarray, on_foot: np.ndarray) -> bool:
    return bool(doubted.sum() >= max(MIN_DOUBTED_S / STEP_S, MAX_DOUBTED_SHARE * on_foot.sum()))


@lru_cache(maxsize=8)
def load_model(data: bytes) -> tuple[str, PhoneMethod]:
    model = read_model(data).of_phones()
    return model.version, build_method(method_class(model.method), model.weights, model.method)


def _untouched(recording: Recording) -> np.ndarray:
    samples = recording.acceleration_mps2.reshape(-1, PER_STEP, 3)
    return long_runs(samples.var(1).sum(1) < UNTOUCHED_MPS2**2, UNTOUCHED_S / STEP_S)
