"""A trace in, statuses and distance out."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from mlcore.distance.errors import Calibration, Errors, is_validated
from mlcore.distance.riding import is_riding
from mlcore.distance.series import Series
from mlcore.methods import DEFAULT_METHOD
from mlcore.model_file import ModelError, ModelSource, load_model, model_bytes, shipped_model
from mlcore.statuses import MOVEMENTS, STEP_S, Status
from mlcore.traces.fixes import usable_fixes
from mlcore.traces.track import resample_track

RIDING_SPEED_MPS = 2.5
MAX_DOUBLED_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Estimate(Series):
    variance_m2: np.ndarray  # of each step's length, as the method predicts it
    calibration: Calibration
    model: str
    fixes: int
    rejected: int
    noise_m: float
    rate_hz: float
    reliable: bool  # whether it is of one tag, with noise and a rate that the model was checked on

    @property
    def observed_errors(self) -> Errors:
        on_foot = (self.status >= MOVEMENTS[0]) & (self.status <= MOVEMENTS[-1])
        distance_m = float(self.step_mm[on_foot].sum()) / 1000
        return self.calibration.errors(distance_m, self.variance_m2[on_foot], reliable=self.reliable)


def estimate(
    t_s: ArrayLike,
    xy_m: ArrayLike,
    *,
    frame: ArrayLike | None = None,
    span_s: tuple[float, float] | None = None,
    riding_speed_mps: float = RIDING_SPEED_MPS,
    method: str | None = None,
    model: ModelSource | None = None,
) -> Estimate:
    """What the wearer of a tag did, from n times in seconds and n pairs of x and y in metres, in any order.

    `frame` gives each fix a whole number for its coordinate system, such as its floor; a change is no distance.
    `span_s` is the start and end of the time to describe, by default from the first fix to the last.
    `method` is one of METHODS, with its shipped model, unless `model` gives the path or the bytes of another.
    """
    loaded = load_model(model_bytes(shipped_model(method or DEFAULT_METHOD) if model is None else model))
    if method and method != loaded.name:
        raise ModelError(f"The model is for the method “{loaded.name}”, not “{method}”.")
    fixes = usable_fixes(t_s, xy_m, frame, span_s)
    sent_s = np.r_[fixes.t_s[:1], fixes.t_s[-1:], fixes.unplaced_s]
    start_s, end_s = span_s or ((sent_s.min(), sent_s.max()) if len(sent_s) else (0, 0))
    length = max(0, math.ceil(round((end_s - start_s) / STEP_S, 4)))

    status, step_mm, variance_m2 = (np.zeros(length, kind) for kind in (np.uint8, np.uint16, np.float32))
    calibration = loaded.calibration.over(_extent_m(fixes.at_m))
    estimate_with = partial(
        Estimate, status, step_mm, variance_m2, calibration, loaded.version, len(fixes.t_s), fixes.rejected
    )
    if not (length and len(fixes.t_s)):
        return estimate_with(0.0, 0.0, not len(fixes.t_s))

    track = resample_track(fixes, start_s, length)
    steps, status[:], heard = loaded.method.steps(track), track.status, track.heard
    step_m = np.where(heard & (steps.status != Status.STATIONARY), steps.step_m, 0) * loaded.calibration.scale
    riding = is_riding(step_m, riding_speed_mps)
    status[track.steps[heard]] = np.where(riding, np.uint8(Status.RIDING), steps.status)[heard]
    step_mm[track.steps] = np.rint(step_m * 1000).clip(0, np.iinfo(np.uint16).max)
    variance_m2[track.steps] = np.where(heard, steps.variance_m2, 0)
    reliable = is_validated(track.noise_m, track.rate_hz, steps.variance_m2[heard & ~riding])
    return estimate_with(track.noise_m, track.rate_hz, reliable and track.doubled_share <= MAX_DOUBLED_SHARE)


def _extent_m(at_m: np.ndarray) -> float:
    """The diagonal of a rectangle that these places would fill evenly. It is the same however they are turned."""
    return float(np.sqrt(12 * at_m[:: 1 + len(at_m) // 2000].var())) if len(at_m) else 0.0
