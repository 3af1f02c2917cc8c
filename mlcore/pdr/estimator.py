"""A recording in, statuses and distance out."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mlcore.distance.errors import Errors
from mlcore.distance.series import Series
from mlcore.model_file import ModelSource, build_method, model_bytes, read_model, shipped_model
from mlcore.pdr.methods import DEFAULT_METHOD, PhoneMethod, method_class
from mlcore.pdr.recording import PER_STEP, Recording
from mlcore.runs import long_runs
from mlcore.statuses import STEP_S, Status

MIN_RELIABLE_HZ = 15
# Nobody keeps a phone this still for this long, so it lies somewhere.
UNTOUCHED_MPS2, UNTOUCHED_S = 0.08, 900
BOUT_ERROR_M = 0.7
SHUFFLING_MPS = 0.06  # in steps too small or too few for a phone to notice, as at a shelf


@dataclass(frozen=True, eq=False)
class PhoneEstimate(Series):
    """A phone tells only `on_foot` from `in_place`."""

    error: float  # of any long walk in it, as a share
    reliable: bool
    model: str

    @property
    def observed_errors(self) -> Errors:
        return phone_errors(self.status, self.step_mm * self.error)


def phone_errors(status: np.ndarray, error_mm: np.ndarray) -> Errors:
    on_foot = status == Status.ON_FOOT
    bouts = np.count_nonzero(np.diff(on_foot, prepend=False, append=False)) / 2
    shuffled_m = np.count_nonzero(status == Status.IN_PLACE) * STEP_S * SHUFFLING_MPS
    return Errors(float(error_mm[on_foot].sum()) / 1000, float(BOUT_ERROR_M * np.sqrt(bouts)), float(shuffled_m))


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
    reliable = recording.rate_hz >= MIN_RELIABLE_HZ
    return PhoneEstimate(status.astype(np.uint8), step_mm, paces.error * (1 if reliable else 2), reliable, version)


@lru_cache(maxsize=8)
def load_model(data: bytes) -> tuple[str, PhoneMethod]:
    model = read_model(data).of_phones()
    return model.version, build_method(method_class(model.method), model.weights, model.method)


def _untouched(recording: Recording) -> np.ndarray:
    samples = recording.acceleration_mps2.reshape(-1, PER_STEP, 3)
    return long_runs(samples.var(1).sum(1) < UNTOUCHED_MPS2**2, UNTOUCHED_S / STEP_S)
