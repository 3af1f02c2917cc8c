"""Runs of equal values in an array."""

import numpy as np


def equal_runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The start of each run, and the index after its end."""
    if not len(values):
        return np.zeros(0, int), np.zeros(0, int)
    changes = np.flatnonzero(values[1:] != values[:-1]) + 1
    return np.r_[0, changes], np.r_[changes, len(values)]


def true_runs(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts, ends = equal_runs(mask)
    return starts[mask[starts]], ends[mask[starts]]


def covered(length: int, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """A mask of that length, which is true from each start up to its end."""
    marks = np.zeros(length + 1, np.int8)
    np.add.at(marks, np.clip(starts, 0, length), 1)
    np.add.at(marks, np.clip(ends, 0, length), -1)
    return np.cumsum(marks[:-1], dtype=np.int8) > 0


def long_runs(mask: np.ndarray, min_length: float) -> np.ndarray:
    """The mask without its runs that are shorter than `min_length`."""
    starts, ends = true_runs(mask)
    return covered(len(mask), starts[ends - starts >= min_length], ends[ends - starts >= min_length])


def members(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every index from each start up to its end, and the number of the run that each belongs to."""
    sizes = ends - starts
    run = np.repeat(np.arange(len(starts)), sizes)
    return np.arange(len(run)) + (ends - np.cumsum(sizes))[run], run
