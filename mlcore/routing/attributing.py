"""Which half seconds of a shift belong to which job."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlcore.statuses import STEP_S, Status

# The way to a job's first line begins at the confirmation before it, unless that was so long ago.
MAX_LEAD_S, USUAL_LEAD_S, PER_LINE_S = 600, 60, 60
MAX_PAUSE_S = 900


@dataclass(frozen=True)
class Timing:
    """In seconds from the shift's start. `start_s` is None where the WMS gives only confirmations."""

    start_s: float | None
    confirmed_s: Sequence[float]


def spans_of(jobs: Sequence[Timing]) -> np.ndarray:
    """Rows of a job's index, a start and an end, in seconds. A job that was put aside for others has several."""
    everyone = sorted({at_s for job in jobs for at_s in job.confirmed_s})
    spans: list[list[float]] = []
    for index, job in enumerate(jobs):
        since_s = job.start_s
        for at_s, lines in sorted(Counter(job.confirmed_s).items()):
            before = bisect_left(everyone, at_s)
            latest_s = everyone[before - 1] if before else -np.inf
            if since_s is None or (at_s - since_s > MAX_PAUSE_S and latest_s > since_s):
                recent = at_s - latest_s <= MAX_LEAD_S + PER_LINE_S * lines
                since_s = latest_s if recent else at_s - USUAL_LEAD_S - PER_LINE_S * lines
            if spans and spans[-1][0] == index and spans[-1][2] >= since_s:
                spans[-1][2] = at_s
            else:
                spans.append([index, since_s, at_s])
            since_s = at_s
    return np.array(spans).reshape(-1, 3)


def shared_out(spans: np.ndarray, jobs: int, status: np.ndarray, step_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole millimetres and milliseconds for each job and status, and in a last row for what lies between jobs.

    Jobs that run at the same time share equally. Breaks are nobody's. Both add up to the shift's exactly.
    """
    steps = np.rint(spans[:, 1:] / STEP_S).clip(0, len(status)).astype(int)
    edges = np.unique(np.r_[0, steps.ravel(), len(status)])
    first, end = np.searchsorted(edges, steps).T
    running = np.cumsum(np.bincount(first, minlength=len(edges)) - np.bincount(end, minlength=len(edges)))[:-1]
    cell = np.repeat(np.arange(len(running)) * len(Status), np.diff(edges)) + status
    found = []
    for values in step_mm, np.full(len(status), STEP_S * 1000):
        whole = np.bincount(cell, values, len(running) * len(Status)).reshape(-1, len(Status))
        so_far = np.cumsum(np.r_[np.zeros((1, len(Status))), whole / np.maximum(running, 1)[:, None]], 0)
        parts = np.zeros((jobs + 1, len(Status)))
        np.add.at(parts, spans[:, 0].astype(int), so_far[end] - so_far[first])
        parts[:, Status.OFF_DUTY] = 0
        exact = np.floor(parts + 1e-4).astype(np.int64)
        exact[-1] = np.rint(whole.sum(0)) - exact.sum(0)
        found.append(exact)
    return found[0], found[1]


def edges_of(spans: np.ndarray) -> np.ndarray:
    """For each job, its first start and its last end."""
    firsts = np.flatnonzero(np.diff(spans[:, 0], prepend=-1))
    return np.c_[np.minimum.reduceat(spans[:, 1], firsts), np.maximum.reduceat(spans[:, 2], firsts)]


def trips_of(edges: np.ndarray) -> list[list[int]]:
    """Jobs that overlap, as in batch picking, are one trip. Each lists its jobs' indexes."""
    trips: list[list[int]] = []
    end_s = -np.inf
    for job in np.lexsort(edges.T[::-1]).tolist():
        if edges[job, 0] < end_s - STEP_S:
            trips[-1].append(job)
        else:
            trips.append([job])
        end_s = max(end_s, edges[job, 1])
    return trips
