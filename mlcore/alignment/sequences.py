"""The best reading of evidence that comes line by line. Scores are logarithms of likelihood ratios."""

import numpy as np


def best_stretches(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each row, the largest sum of successive scores, the index of their first, and the index after their last."""
    sums = np.pad(np.cumsum(scores, axis=1), ((0, 0), (1, 0)))
    gains = sums - np.minimum.accumulate(sums, axis=1)
    ends = gains.argmax(1)
    firsts = np.where(np.arange(sums.shape[1]) <= ends[:, None], sums, np.inf).argmin(1)
    return gains.max(1), firsts, ends


def best_states(scores: np.ndarray, change_cost: float) -> np.ndarray:
    """The row to follow in each column, for the largest sum less the cost of each change (Viterbi's algorithm)."""
    totals, total = np.empty(scores.shape[::-1]), np.zeros(len(scores))
    for step, column in enumerate(scores.T):
        total = totals[step] = np.maximum(total, total.max() - change_cost) + column
    leaders, stays = totals.argmax(1).tolist(), (totals >= totals.max(1, keepdims=True) - change_cost).tolist()
    states = leaders.copy()
    for step in range(len(states) - 2, -1, -1):
        if stays[step][states[step + 1]]:
            states[step] = states[step + 1]
    return np.array(states, int)
