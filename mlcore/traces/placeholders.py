"""Positions that a system repeats while it has none: a fixed value such as -1, -1, or the last one that it had."""

import numpy as np

from mlcore.runs import covered, equal_runs
from mlcore.traces.readings import MAX_HOLD_S, MAX_HOP_M
from mlcore.traces.silences import STUCK_AFTER_S

MARGIN_M, BRISK_MPS = 0.5, 2.5
LEEWAY = 1.5
MAX_BURST_S = 7.0  # of outliers
NEIGHBOURS = 3


def is_placeholder(t_s: np.ndarray, at_m: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """Of fixes in time order, those that repeat one exact position which the tag leaps to and from.

    A filtered or rounded feed repeats itself too when its wearer stands, but they walk up to that place and away.
    """
    none = np.zeros(len(t_s), bool)
    repeats = at_m[1:] == at_m[:-1]
    if not repeats.any() or repeats.all():
        return none
    starts, ends = equal_runs(at_m)
    lasts_s = np.r_[t_s, t_s[-1]][ends] - t_s[starts]
    long = np.flatnonzero((ends - starts > 1) & (lasts_s > MAX_HOLD_S) & (lasts_s <= STUCK_AFTER_S))
    if not len(long):
        return none
    # What the feed does all the time means nothing: it may renew its position slowly, or only in large steps.
    renewal_s = float(np.median(lasts_s))
    if not len(long := long[lasts_s[long] > LEEWAY * renewal_s]):
        return none
    margin_m = max(MARGIN_M, LEEWAY * float(np.quantile(np.abs(np.diff(at_m[starts])), 0.1)))

    # A stay is at one exact position, but for bursts of outliers.
    firsts, lasts = starts[long], ends[long] - 1
    resumes = (at_m[firsts[1:]] == at_m[lasts[:-1]]) & (t_s[firsts[1:]] - t_s[lasts[:-1]] <= MAX_BURST_S)
    firsts, lasts = firsts[np.r_[True, ~resumes]], lasts[np.r_[~resumes, True]]
    leap_in, far_in = _leaps(t_s, at_m, frame, firsts, -1, renewal_s, margin_m)
    leap_out, far_out = _leaps(t_s, at_m, frame, lasts, 1, renewal_s, margin_m)
    suspect = (leap_in & leap_out) | far_in | far_out
    if not suspect.any():
        return none

    # A stand between two placeholders has leaps on both sides too, but its position does not always have them.
    _, place = np.unique(at_m[firsts], return_inverse=True)
    smooth_in, smooth_out = ~leap_in & (firsts > 0), ~leap_out & (lasts < len(t_s) - 1)
    score = np.bincount(place, leap_in.astype(int) + leap_out - smooth_in - smooth_out)[place]
    adjoins = suspect[:-1] & suspect[1:] & (firsts[1:] == lasts[:-1] + 1)
    suspect &= ~np.r_[adjoins & (score[:-1] < score[1:]), False] & ~np.r_[False, adjoins & (score[:-1] >= score[1:])]

    # A value that was leapt to and from is a placeholder wherever it occurs, unless the feed rounds real ones to it.
    fixed = np.isin(at_m[starts], at_m[firsts[suspect & leap_in & leap_out]])
    if fixed.any() and (ends - starts > 1)[~fixed].mean() > 0.1:
        fixed[fixed] = np.logical_or(
            _leaps(t_s, at_m, frame, starts[fixed], -1, renewal_s, margin_m)[0],
            _leaps(t_s, at_m, frame, ends[fixed] - 1, 1, renewal_s, margin_m)[0],
        )
    stays = covered(len(t_s), firsts[suspect], lasts[suspect] + 1) & np.isin(at_m, at_m[firsts[suspect]])
    return stays | covered(len(t_s), starts[fixed], ends[fixed])


def _leaps(
    t_s: np.ndarray,
    at_m: np.ndarray,
    frame: np.ndarray,
    edges: np.ndarray,
    direction: int,
    renewal_s: float,
    margin_m: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Whether the fixes beyond each edge are out of its reach, and whether they are far and stay so."""
    beyond = (edges[:, None] + direction * np.arange(1, NEIGHBOURS + 1)).clip(0, len(t_s) - 1)
    apart_m = np.abs(at_m[beyond] - at_m[edges, None]).min(axis=1)
    interval_s = np.maximum(np.abs(t_s[beyond[:, 0]] - t_s[edges]), renewal_s)
    # Someone on a truck goes further from one fix to the next.
    own_hop_m = np.abs(np.diff(at_m[beyond])).min(axis=1)
    reach_m = np.maximum(BRISK_MPS * interval_s, LEEWAY * own_hop_m)
    later = np.searchsorted(t_s, t_s[edges] + direction * MAX_BURST_S).clip(0, len(t_s) - 1)
    far = (apart_m > max(MAX_HOP_M, margin_m) + reach_m) & (np.abs(at_m[later] - at_m[edges]) > MAX_HOP_M)
    return apart_m > margin_m + reach_m, far & (frame[beyond[:, 0]] == frame[edges])
