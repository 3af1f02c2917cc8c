"""Stretches in which a tag tells nothing about its wearer."""

from dataclasses import dataclass

import numpy as np

from mlcore.runs import equal_runs
from mlcore.statuses import Status
from mlcore.traces.readings import Readings

MIN_SILENCE_S = 10.0
MISSED_FIXES = 4
MAX_BRIDGED_S = 60.0
MAX_SLEEP_S = 600.0
SAME_PLACE_M = 1.5
REST_WINDOW_S = 2.0
REST_WITHIN_M = 1.0
# No radio gives one exact position for this long.
STUCK_AFTER_S = 3600.0


@dataclass(frozen=True)
class Silences:
    start_s: np.ndarray
    end_s: np.ndarray
    status: np.ndarray


def longest_bridged_s(heard_s: np.ndarray) -> float:
    # Tags slow down to save battery, so silence is judged against the tag's own rate.
    usual_step_s = np.median(np.diff(heard_s)) if len(heard_s) > 1 else 0
    return float(np.clip(MISSED_FIXES * usual_step_s, MIN_SILENCE_S, MAX_BRIDGED_S)) + 1e-3


def find_silences(
    heard_s: np.ndarray, unplaced_s: np.ndarray, bridged_s: float, readings: Readings, noise_m: float
) -> Silences:
    """A tag that falls silent at rest and is next heard in the same place has slept, unless it sent placeholders."""
    before = np.flatnonzero(np.diff(heard_s) > bridged_s)
    start_s, end_s = heard_s[before], heard_s[before + 1]
    following = np.searchsorted(readings.t_s, (start_s + end_s) / 2).clip(1, max(len(readings.t_s) - 1, 1))

    def place(index: np.ndarray) -> np.ndarray:
        return readings.at_m[index.clip(0, len(readings.t_s) - 1)]

    earlier_m = np.interp(start_s - REST_WINDOW_S, readings.t_s, readings.at_m)
    # Either of two readings will do on each side, so that one outlier does not decide.
    last_m, next_m = place(following[:, None] - [1, 2]), place(following[:, None] + [0, 1])
    at_rest = np.abs(last_m[:, 0] - earlier_m) < REST_WITHIN_M + 3 * noise_m
    apart_m = np.abs(last_m[:, :, None] - next_m[:, None, :]).min(axis=(1, 2))
    asleep = at_rest & (apart_m < SAME_PLACE_M + 2 * noise_m) & (end_s - start_s <= MAX_SLEEP_S + 1)
    asleep &= np.searchsorted(unplaced_s, start_s) == np.searchsorted(unplaced_s, end_s)
    return Silences(start_s, end_s, np.where(asleep, Status.STATIONARY, Status.NO_SIGNAL))


def find_stuck(t_s: np.ndarray, at_m: np.ndarray) -> Silences:
    starts, ends = equal_runs(at_m)
    stuck = (t_s[ends - 1] - t_s[starts] > STUCK_AFTER_S) & (ends - starts > 2)
    return Silences(t_s[starts[stuck]], t_s[ends[stuck] - 1], np.full(stuck.sum(), Status.SUSPECT))
