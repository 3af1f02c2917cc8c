"""A trace in, statuses and distance out."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from mlcore.distance.errors import Errors, is_validated
from mlcore.distance.riding import is_riding
from mlcore.distance.timeline import Bout, bouts, metres_by_status, seconds_by_status
from mlcore.methods import DEFAULT_METHOD
from mlcore.model_file import ModelError, ModelSource, load_model, model_bytes, shipped_model
from mlcore.statuses import STEP_S, UNOBSERVED, Status
from mlcore.traces.fixes import usable_fixes
from mlcore.traces.track import track_of

RIDING_SPEED_MPS = 2.5


@dataclass(frozen=True, eq=False)
class Estimate:
    """`status` and `step_mm` have a value for each half second."""

    status: np.ndarray
    step_mm: np.ndarray
    errors: Errors
    fixes: int
    rejected: int
    noise_m: float
    rate_hz: float
    reliable: bool  # whether noise and rate are within the range that the model was checked on
    model: str

    @cached_property
    def status_metres(self) -> dict[str, float]:
        return metres_by_status(self.status, self.step_mm / 1000)

    @cached_property
    def status_seconds(self) -> dict[str, float]:
        return seconds_by_status(self.status)

    @cached_property
    def timeline(self) -> list[Bout]:
        return bouts(self.status, self.step_mm / 1000)

    @property
    def distance_m(self) -> float:
        """On foot."""
        return round(sum(self.status_metres.values()) - self.ridden_m, 3)

    @property
    def ridden_m(self) -> float:
        return self.status_metres[Status.RIDING.key]

    @property
    def distance_low_m(self) -> float:
        return self.errors.range_around(self.distance_m)[0]

    @property
    def distance_high_m(self) -> float:
        return self.errors.range_around(self.distance_m)[1]

    @property
    def coverage(self) -> float:
        return float(1 - np.isin(self.status, UNOBSERVED).mean()) if len(self.status) else 0.0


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
    start_s, end_s = span_s or (fixes.t_s[[0, -1]] if len(fixes.t_s) else (0, 0))
    length = max(0, math.ceil(round((end_s - start_s) / STEP_S, 4)))

    status, step_mm = np.zeros(length, np.uint8), np.zeros(length, np.uint16)
    if not (length and len(fixes.t_s)):
        errors = loaded.calibration.errors(status, 0.0, np.zeros(0), reliable=True)
        return Estimate(
            status, step_mm, errors, len(fixes.t_s), fixes.rejected, 0.0, 0.0, not len(fixes.t_s), loaded.version
        )

    track = track_of(fixes, start_s, length)
    steps, status, heard = loaded.method.steps(track), track.status, track.heard
    step_m = steps.step_m * (heard & (steps.status != Status.STATIONARY)) * loaded.calibration.scale
    riding = is_riding(step_m, riding_speed_mps)
    status[track.steps[heard]] = np.where(riding, np.uint8(Status.RIDING), steps.status)[heard]
    step_mm[track.steps] = np.rint(step_m * 1000).clip(0, np.iinfo(np.uint16).max)
    variance_m2 = steps.variance_m2[heard & ~riding]
    reliable = is_validated(track.noise_m, track.rate_hz, variance_m2)
    errors = loaded.calibration.errors(status, float(step_m[~riding].sum(dtype=float)), variance_m2, reliable=reliable)
    measured = len(fixes.t_s), fixes.rejected, track.noise_m, track.rate_hz
    return Estimate(status, step_mm, errors, *measured, reliable, loaded.version)
