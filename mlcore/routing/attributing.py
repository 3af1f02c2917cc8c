"""Sharing a shift's half seconds among the jobs that ran in them."""

import numpy as np

from mlcore.statuses import STEP_S, Status


def shared_out(spans_s: np.ndarray, status: np.ndarray, step_mm: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole millimetres and milliseconds for each span and status, and in a last row for what lies between them.

    A span is a start and an end. Those that run at the same time share equally, and breaks are nobody's. Both results
    add up to the shift's exactly.
    """
    steps = np.rint(spans_s / STEP_S).clip(0, len(status)).astype(int)
    edges = np.unique(np.r_[0, steps.ravel(), len(status)])
    first, end = np.searchsorted(edges, steps).T
    running = np.cumsum(np.bincount(first, minlength=len(edges)) - np.bincount(end, minlength=len(edges)))[:-1]
    cell = np.repeat(np.arange(len(running)) * len(Status), np.diff(edges)) + status
    found = []
    for values in step_mm, np.full(len(status), STEP_S * 1000):
        whole = np.bincount(cell, values, len(running) * len(Status)).reshape(-1, len(Status))
        cumulative = np.cumsum(np.r_[np.zeros((1, len(Status))), whole / np.maximum(running, 1)[:, None]], 0)
        parts = np.r_[cumulative[end] - cumulative[first], np.zeros((1, len(Status)))]
        parts[:, Status.OFF_DUTY] = 0
        exact = np.floor(parts + 1e-4).astype(np.int64)
        exact[-1] = np.rint(whole.sum(0)) - exact.sum(0)
        found.append(exact)
    return found[0], found[1]
