"""Test walks whose statuses, true positions or length are known."""

import math
from dataclasses import dataclass

import numpy as np

from mlcore.statuses import MOVEMENTS, STEP_S, Status
from mlcore.traces.fixes import usable_fixes
from mlcore.traces.track import ResampledTrack, resample_track

UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class LabelledPath:
    """Fixes in time order. Walks along the same `route` are held out together.

    `status` has a code for each fix, NO_SIGNAL where it is not known, and `true_xy_m` NaN likewise.
    `length_m` is on foot, from the first fix to the last.
    """

    name: str
    t_s: np.ndarray
    xy_m: np.ndarray
    length_m: float | None = None
    status: np.ndarray | None = None
    true_xy_m: np.ndarray | None = None
    route: str = ""


def chords_m(t_s: np.ndarray, xy_m: np.ndarray, status: np.ndarray | None = None) -> float:
    """The length of a true path as Footwork defines distance: in half-second chords, without rides."""
    knots_s = np.r_[np.arange(t_s[0], t_s[-1], STEP_S), t_s[-1]]
    lengths_m = np.abs(np.diff(np.interp(knots_s, t_s, xy_m @ [1, 1j])))
    return float(
        lengths_m.sum(where=True if status is None else nearest_values(knots_s[:-1], t_s, status) != Status.RIDING)
    )


def nearest_values(wanted_s: np.ndarray, t_s: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each wanted time, the value of the nearest fix."""
    return values[np.rint(np.interp(wanted_s, t_s, np.arange(len(t_s)))).astype(int)]


@dataclass(frozen=True, eq=False)
class Truth:
    """A labelled path on its track's steps: an index into MOVEMENTS or UNKNOWN, and the true hop or NaN."""

    track: ResampledTrack
    classes: np.ndarray
    hops_m: np.ndarray
    length_m: float | None

    @property
    def step_m(self) -> np.ndarray:
        """The true step lengths, zero while standing. The step in which someone sets off counts towards the next."""
        lengths_m, standing = np.abs(self.hops_m), self.classes == MOVEMENTS.index(Status.STATIONARY)
        setting_off = np.flatnonzero(standing[:-1] & ~standing[1:])
        lengths_m[setting_off + 1] += lengths_m[setting_off]
        return np.where(standing, 0, lengths_m)


def truth_of(path: LabelledPath) -> Truth:
    start_s = path.t_s[0]
    track = resample_track(usable_fixes(path.t_s, path.xy_m), start_s, max(1, math.ceil(np.ptp(path.t_s) / STEP_S)))
    knots_s = start_s + track.knots_s
    classes, hops_m = np.full(len(knots_s), UNKNOWN), np.full(len(knots_s), np.nan, complex)
    if path.status is not None:
        class_of = np.full(len(Status), UNKNOWN)
        class_of[[*MOVEMENTS, Status.RIDING]] = [*range(len(MOVEMENTS)), MOVEMENTS.index(Status.LONG_RANGE)]
        classes = class_of[nearest_values(knots_s, path.t_s, path.status)]
    if path.true_xy_m is not None:
        true_m = path.true_xy_m @ [1, 1j]
        hops_m = np.interp(knots_s + STEP_S, path.t_s, true_m) - np.interp(knots_s, path.t_s, true_m)
    return Truth(track, classes, hops_m, path.length_m)
