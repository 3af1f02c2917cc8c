"""Measures of error."""

from collections.abc import Sequence

import numpy as np

from mlcore.estimator import Estimate
from mlcore.evaluation.reference import Walk
from mlcore.runs import equal_runs
from mlcore.statuses import MOVEMENTS

Scored = Sequence[tuple[Walk, Estimate]]
SEGMENT_FIXES = 50


def mean_error(scored: Scored) -> float:
    return float(np.mean([abs(found.distance_m / walk.true_m - 1) for walk, found in scored]))


def metres_an_hour(scored: Scored) -> float:
    return sum(found.distance_m for _, found in scored) / sum(np.ptp(walk.t_s) for walk, _ in scored) * 3600


def share_in_range(scored: Scored) -> float:
    return float(np.mean([found.distance_low_m <= walk.true_m <= found.distance_high_m for walk, found in scored]))


def status_f1(scored: Scored) -> tuple[float, float]:
    """Macro F1 on the middle 50 fixes of each bout, by majority, and on single fixes, for walks at 2 Hz."""
    from sklearn.metrics import f1_score

    segments, fixes = [], []
    for walk, found in scored:
        assert walk.status is not None
        told = np.r_[found.status, found.status[-1]]
        fixes.append(np.c_[walk.status, told])
        for start, end in zip(*equal_runs(walk.status), strict=True):
            first = max(start, (start + end - SEGMENT_FIXES) // 2)
            segments.append((walk.status[start], np.bincount(told[first : min(end, first + SEGMENT_FIXES)]).argmax()))
    by_segment, by_fix = (
        float(f1_score(*pairs.T, labels=MOVEMENTS, average="macro")) for pairs in (np.array(segments), np.vstack(fixes))
    )
    return by_segment, by_fix
