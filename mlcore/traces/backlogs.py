"""Fixes that were timed on arrival, after a link had held them up and then delivered them at once."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mlcore.runs import members
from mlcore.statuses import STEP_S
from mlcore.traces.silences import MAX_SLEEP_S

MIN_STALL_S = 1.25  # a feed that batches by the second loses nothing
MAX_CROWDED_INTERVAL_S = 0.06
FASTEST_TAG_INTERVAL_S = 0.008
MAX_MOMENT_S = 1.0
IMPOSSIBLE_MPS = 6.0
MAX_STRETCH = 1.5  # of the tag's interval, to make up for fixes that were lost or never sent
LEAP_M, LEAP_HOPS = 1.5, 3.0
WALKING_MPS = 1.2
CALM_M = 0.3
CATCH_UP_FACTOR = 10  # times as long as what came before the start


@dataclass(frozen=True)
class Backlogs:
    """Each runs from an index in `starts` up to one in `ends`. `interval_s` is the usual time between two fixes."""

    starts: np.ndarray
    ends: np.ndarray
    interval_s: float


def find_backlogs(t_s: np.ndarray, at_m: np.ndarray) -> Backlogs | None:
    """Of fixes in time order, those that follow a stall faster than the tag can have measured them."""
    intervals_s = np.diff(t_s)
    if len(t_s) < 4 or intervals_s.min() > MAX_CROWDED_INTERVAL_S or intervals_s.max() <= MIN_STALL_S:
        return None
    crowded = intervals_s <= min(MAX_CROWDED_INTERVAL_S, _prevailing_interval_s(intervals_s) / 3)
    # A delivery is the fixes that came together, which on a sound link is a single one.
    starts = np.flatnonzero(np.r_[True, ~crowded])
    ends = np.r_[starts[1:], len(t_s)]
    sizes = ends - starts
    stalled = np.r_[True, intervals_s[starts[1:] - 1] > MIN_STALL_S]
    if len(starts) < 2 or len(starts) == len(t_s):
        return None
    share_s = np.diff(t_s[ends - 1]) / sizes[1:]
    interval_s = float(np.median(np.repeat(share_s, sizes[1:])))

    # A long backlog may come in several deliveries.
    continues = ~stalled & np.r_[False, share_s < interval_s / 2] & (sizes > 1)
    starts, stalled = starts[~continues], stalled[~continues]
    ends = np.r_[starts[1:], len(t_s)]
    several = stalled & (ends - starts > 1)
    starts, ends = starts[several], ends[several]
    steady_s = intervals_s[~crowded & (intervals_s <= MIN_STALL_S)]
    sudden = _is_sudden(t_s, at_m, starts, ends, float(np.median(steady_s)) if len(steady_s) else interval_s)
    return Backlogs(starts[sudden], ends[sudden], interval_s) if sudden.any() else None


def measured_times(t_s: np.ndarray, at_m: np.ndarray, backlogs: Backlogs) -> np.ndarray:
    """The times with each backlog spread over the stall before it.

    Where it has too few fixes to fill the stall, the time left over goes to the hop at which some are missing,
    or else to those at rest, where tags slow down.
    """
    starts, ends, interval_s = backlogs.starts, backlogs.ends, backlogs.interval_s
    index, backlog = members(starts, ends)
    sizes = ends - starts
    offsets = np.cumsum(sizes) - sizes
    stall_s = np.where(starts > 0, t_s[ends - 1] - t_s[starts - 1], sizes * interval_s)

    steady_m = _without_spikes(at_m)
    hops_m = np.abs(steady_m[index] - steady_m[np.maximum(index - 1, 0)])
    by_length = np.lexsort((hops_m, backlog))
    longest, usual = by_length[offsets + sizes - 1], by_length[offsets + (sizes - 1) * 3 // 4]
    broken = (hops_m[longest] > LEAP_M + LEAP_HOPS * hops_m[usual]) | (stall_s - sizes * interval_s > MAX_SLEEP_S)
    reach = max(1, round(STEP_S / interval_s))
    way_m = np.abs(steady_m[np.minimum(index + reach - 1, len(t_s) - 1)] - steady_m[np.maximum(index - reach, 0)])
    calm = way_m <= np.minimum.reduceat(way_m, offsets)[backlog] + CALM_M
    waits = np.where(broken[backlog], np.arange(len(index)) == longest[backlog], calm)

    spacing_s = stall_s / sizes
    spacing_s[spacing_s > MAX_STRETCH * interval_s] = interval_s
    beside_leap_s = np.maximum((stall_s - hops_m[longest] / WALKING_MPS) / (sizes - 1), spacing_s / 4)
    spacing_s = np.where(broken, np.minimum(spacing_s, beside_leap_s), spacing_s)
    wait_s = (stall_s - sizes * spacing_s) / np.bincount(backlog, waits)
    elapsed_s = np.cumsum(spacing_s[backlog] + np.where(waits, wait_s[backlog], 0))

    times_s = t_s.copy()
    times_s[index] = t_s[ends - 1][backlog] - (elapsed_s[offsets + sizes - 1][backlog] - elapsed_s)
    return _clamped_to_start(times_s, t_s[0])


def _prevailing_interval_s(intervals_s: np.ndarray) -> float:
    """The median by time rather than by count, in which neither a backlog nor a long silence weighs much."""
    in_order = np.sort(np.minimum(intervals_s, MIN_STALL_S))
    elapsed_s = np.cumsum(in_order)
    return float(in_order[np.searchsorted(elapsed_s, elapsed_s[-1] / 2)])


def _is_sudden(
    t_s: np.ndarray, at_m: np.ndarray, starts: np.ndarray, ends: np.ndarray, interval_s: float
) -> np.ndarray:
    """Whether they came in a moment, just make up for the stall, or go too fast. A fast tag that wakes does none."""
    lasts_s = t_s[ends - 1] - t_s[starts]
    sudden = lasts_s <= np.maximum(MAX_MOMENT_S, FASTEST_TAG_INTERVAL_S * (ends - starts))
    stall_s = t_s[ends - 1] - t_s[starts - 1]
    sudden |= (lasts_s < stall_s / 3) & (np.abs((ends - starts) * interval_s - stall_s) < stall_s / 10)
    for each in np.flatnonzero(~sudden):
        # Means of a fifth of a second, so that jitter does not pass for speed.
        parts = np.array_split(at_m[starts[each] : ends[each]], int(lasts_s[each] * 5))
        speeds_mps = np.abs(np.diff([part.mean() for part in parts])) * 5
        sudden[each] = np.quantile(speeds_mps, 0.75, method="lower") > IMPOSSIBLE_MPS
    return sudden


def _without_spikes(at_m: np.ndarray) -> np.ndarray:
    """The median of each three positions, along each axis."""
    x, y = (
        np.clip(each[1], np.minimum(each[0], each[2]), np.maximum(each[0], each[2]))
        for each in (sliding_window_view(np.pad(axis, 1, "edge"), len(axis)) for axis in (at_m.real, at_m.imag))
    )
    return x + 1j * y


def _clamped_to_start(t_s: np.ndarray, start_s: float) -> np.ndarray:
    """A trace that begins with a backlog still begins when that arrived, so its first part runs a little fast."""
    if t_s[0] >= start_s:
        return t_s
    caught_up_s = min(start_s + CATCH_UP_FACTOR * (start_s - t_s[0]), t_s[-1])
    return np.where(t_s < caught_up_s, np.interp(t_s, [t_s[0], caught_up_s], [start_s, caught_up_s]), t_s)
