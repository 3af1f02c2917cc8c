"""Measures of error."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from mlcore.estimator import Estimate
from mlcore.labelled import LabelledPath
from mlcore.runs import equal_runs
from mlcore.statuses import MOVEMENTS, STEP_S

Scored = Sequence[tuple[LabelledPath, Estimate]]
MIDDLE_FIXES = 50
MIN_LENGTH_M = 2  # a relative error needs something to relate to


@dataclass(frozen=True)
class Score:
    """Shares are from 0 to 1. A figure is None where the labels do not tell it."""

    walks: int
    mean_error: float | None
    mean_error_m: float | None
    in_range: float | None
    half_width: float | None  # the median, as a share of the distance
    f1_by_bout: float | None
    f1_by_fix: float | None


def score(scored: Scored) -> Score:
    rows = [
        (path.length_m, found.distance_m, found.distance_low_m, found.distance_high_m)
        for path, found in scored
        if (path.length_m or 0) >= MIN_LENGTH_M
    ]
    true_m, found_m, low_m, high_m = np.reshape(np.array(rows, float), (-1, 4)).T
    errors = np.abs(found_m / true_m - 1), np.abs(found_m - true_m), (low_m <= true_m) & (true_m <= high_m)
    mean_error, mean_error_m, in_range = (float(np.mean(each)) if rows else None for each in errors)
    half_width = float(np.median((high_m - low_m) / 2 / true_m)) if rows else None
    by_bout, by_fix = (macro_scores(matrix)[2] if matrix.any() else None for matrix in confusion_matrices(scored))
    return Score(len(scored), mean_error, mean_error_m, in_range, half_width, by_bout, by_fix)


def metres_per_hour(scored: Scored) -> float:
    return float(sum(found.distance_m for _, found in scored) / sum(np.ptp(path.t_s) for path, _ in scored) * 3600)


def middles(status: np.ndarray, fixes: int = MIDDLE_FIXES) -> list[slice]:
    """The middle fixes of each bout."""
    firsts = [(max(start, (start + end - fixes) // 2), end) for start, end in zip(*equal_runs(status), strict=True)]
    return [slice(first, min(end, first + fixes)) for first, end in firsts]


def confusion_matrices(scored: Scored) -> tuple[np.ndarray, np.ndarray]:
    """Two confusion matrices: by the majority over the middle of each bout, and by single fixes."""
    bouts: list[tuple[int, int]] = []
    fixes: list[tuple[int, int]] = []
    for path, found in scored:
        if path.status is not None and len(found.status):
            predicted = found.status[
                np.minimum((path.t_s - path.t_s[0]) / STEP_S + 1e-3, len(found.status) - 1).astype(int)
            ]
            fixes += zip(path.status.tolist(), predicted.tolist(), strict=True)
            bouts += [
                (path.status[part][0], int(np.bincount(predicted[part]).argmax())) for part in middles(path.status)
            ]
    return confusion_matrix(bouts), confusion_matrix(fixes)


def confusion_matrix(pairs: Iterable[tuple[int, int]]) -> np.ndarray:
    """A row for each true movement, and a column for each predicted one; the last column is for any other status."""
    true, predicted = np.array(list(pairs), int).reshape(-1, 2).T - MOVEMENTS[0]
    size = len(MOVEMENTS)
    predicted[(predicted < 0) | (predicted > size)] = size
    labelled = (true >= 0) & (true < size)
    return np.bincount(true[labelled] * (size + 1) + predicted[labelled], minlength=size * (size + 1)).reshape(size, -1)


def macro_scores(matrix: np.ndarray) -> tuple[float, float, float]:
    """Precision, recall and F1, each the mean over the statuses that occur."""
    occurs = matrix.sum(axis=1) > 0
    correct, true, predicted = matrix.diagonal()[occurs], matrix.sum(axis=1)[occurs], matrix.sum(axis=0)[:-1][occurs]
    precision, recall, f1 = correct / np.maximum(predicted, 1), correct / true, 2 * correct / (true + predicted)
    return float(precision.mean()), float(recall.mean()), float(f1.mean())
