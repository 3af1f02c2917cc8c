"""Bouts and totals of a series of statuses and step lengths."""

from dataclasses import dataclass

import numpy as np

from mlcore.runs import equal_runs
from mlcore.statuses import STEP_S, USUAL, WALKED, Status


@dataclass(frozen=True)
class Bout:
    """A run of one status. Times count from the start of the series, and `distance_m` is on foot."""

    start_s: float
    end_s: float
    status: str
    distance_m: float
    ridden_m: float


def bouts(status: np.ndarray, step_m: np.ndarray) -> list[Bout]:
    starts, ends = equal_runs(status)
    if not len(starts):
        return []
    metres = np.add.reduceat(step_m, starts, dtype=float).round(3)
    walked_m = np.where(np.isin(status[starts], WALKED), metres, 0)
    ridden_m = np.where(status[starts] == Status.RIDING, metres, 0)
    keys = np.array([each.key for each in Status])[status[starts]]
    columns = starts * STEP_S, ends * STEP_S, keys, walked_m, ridden_m
    return [Bout(*row) for row in zip(*(column.tolist() for column in columns), strict=True)]


def seconds_by_status(status: np.ndarray) -> dict[str, float]:
    """Seconds in each of the usual statuses, and in any other that occurs."""
    seconds = np.bincount(status, minlength=len(Status)) * STEP_S
    others = [each for each in Status if each not in USUAL and seconds[each]]
    return {each.key: float(seconds[each]) for each in (*USUAL, *others)}


def metres_by_status(status: np.ndarray, step_m: np.ndarray) -> dict[str, float]:
    metres = np.bincount(status, step_m, minlength=len(Status))
    return {each.key: round(float(metres[each]), 3) for each in Status}
