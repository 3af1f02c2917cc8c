"""Which fixes can be used at all."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mlcore.traces.backlogs import find_backlogs, measured_times
from mlcore.traces.ordering import order_of_ties
from mlcore.traces.placeholders import is_placeholder

MAX_COORDINATE_M = 1e10
MAX_DAYS = 200  # from the middle of a trace
MAX_STRAY_SHARE = 0.25
NEAR_ORIGIN_M = 1.5
NEIGHBOURS = 3


@dataclass(frozen=True)
class Fixes:
    """In time order, without exact repeats. `unplaced_s` has the times of the placeholders that were rejected."""

    t_s: np.ndarray
    at_m: np.ndarray
    frame: np.ndarray
    rejected: int
    unplaced_s: np.ndarray


def usable_fixes(
    t_s: ArrayLike, xy_m: ArrayLike, frame: ArrayLike | None = None, span_s: tuple[float, float] | None = None
) -> Fixes:
    """The fixes that tell a position, each with the time at which it was most likely measured."""
    times, xy = np.asarray(t_s, float), np.asarray(xy_m, float)
    if not xy.size:
        xy = xy.reshape(0, 2)
    frames = np.zeros(times.shape, int) if frame is None else np.asarray(frame)
    if times.ndim != 1 or xy.shape != (len(times), 2) or frames.shape != times.shape:
        raise ValueError(f"Give n times and n pairs of x and y, not shapes {times.shape} and {xy.shape}.")
    at = np.ascontiguousarray(xy).view(complex)[:, 0]

    kept = np.flatnonzero(np.isfinite(times) & (np.abs(at) < MAX_COORDINATE_M))
    if span_s is None and len(kept):
        kept = kept[_near_in_time(times[kept])]
    if not (np.diff(times[kept]) > 0).all():
        kept = kept[np.lexsort((at.imag[kept], at.real[kept], frames[kept], times[kept]))]
    kept = kept[~is_no_fix(at[kept])]
    rejected = len(times) - len(kept)

    times, at = times[kept], at[kept]
    wanted = np.ones(len(times), bool)
    wanted[1:] = (times[1:] != times[:-1]) | (at[1:] != at[:-1])
    if span_s is not None:
        wanted &= (times >= span_s[0]) & (times <= span_s[1])
    if not wanted.all():
        times, at, kept = times[wanted], at[wanted], kept[wanted]

    if backlogs := find_backlogs(times, at):
        order = order_of_ties(times, at, kept, backlogs)
        at, kept = at[order], kept[order]
        times = measured_times(times, at, backlogs)
    frames = frames[kept]
    unplaced = is_placeholder(times, at, frames)
    placed = ~unplaced if unplaced.any() else slice(None)
    return Fixes(times[placed], at[placed], frames[placed], rejected + int(unplaced.sum()), times[unplaced])


def is_no_fix(at_m: np.ndarray) -> np.ndarray:
    """Of positions in time order, the zeros that a system sends when it has no position.

    A zero is a real place only if the fixes on both sides of it are close by.
    """
    zero = at_m == 0
    if zero.all() or not zero.any():
        return np.zeros(len(at_m), bool)
    others = np.flatnonzero(~zero)
    following = np.searchsorted(others, np.flatnonzero(zero))
    around = np.clip(following[:, None] + np.arange(-NEIGHBOURS, NEIGHBOURS), 0, len(others) - 1)
    nearest = np.abs(at_m[others[around]]).reshape(-1, 2, NEIGHBOURS).min(axis=2)
    zero[zero] = nearest.max(axis=1) > NEAR_ORIGIN_M
    return zero


def _near_in_time(t_s: np.ndarray) -> np.ndarray:
    reach_s = MAX_DAYS * 86_400
    if np.ptp(t_s) <= reach_s:
        return np.ones(len(t_s), bool)
    near = np.abs(t_s - np.quantile(t_s, 0.5, method="higher")) <= reach_s
    if 1 - near.mean() > MAX_STRAY_SHARE:
        raise ValueError(
            f"The times spread over {np.ptp(t_s) / 86_400:,.0f} days. Check that they are seconds, "
            f"or split the trace into parts of at most {MAX_DAYS} days."
        )
    return near
