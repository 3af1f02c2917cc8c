"""How far chance alone may move one period's rate against another's, judged by the scatter between their days."""

import numpy as np
from scipy import special

from mlcore.effects import CONFIDENCE, DAY_CORRELATION, MIN_DAYS, degrees_of_freedom

# By how much days that resemble their neighbours raise the variance of their sum.
CORRELATION_FACTOR = (1 + DAY_CORRELATION[0]) / (1 - DAY_CORRELATION[0])


def log_ratio_margins(
    amounts: np.ndarray, work: np.ndarray, other_amounts: np.ndarray, other_work: np.ndarray
) -> np.ndarray:
    """Half the width of the interval around the log of each amount per work, over the same of the other period.

    `amounts` has a row for each day and a column for each amount, and `work` a value for each day. The margin is NaN
    where a period has fewer than MIN_DAYS days with some of the amount.
    """
    if min(len(work), len(other_work)) < MIN_DAYS:
        return np.full(amounts.shape[1], np.nan)
    variance = _relative_variance(amounts, work) + _relative_variance(other_amounts, other_work)
    quantile = special.stdtrit(degrees_of_freedom(len(work), len(other_work)), (1 + CONFIDENCE) / 2)
    return quantile * np.sqrt(CORRELATION_FACTOR * variance)


def _relative_variance(amounts: np.ndarray, work: np.ndarray) -> np.ndarray:
    """That of a ratio estimator, with days as its sample."""
    totals = np.where(np.count_nonzero(amounts, axis=0) >= MIN_DAYS, amounts.sum(axis=0), np.nan)
    residuals = amounts / totals - (work / work.sum())[:, None]
    return (residuals**2).sum(axis=0) * len(work) / (len(work) - 1)
