"""Local times in the hour that occurs twice when the clocks go back."""

import numpy as np
import polars as pl

from warehouse.periods import HOUR_MS

REASON = "the local time occurs twice that night and the order of rows does not tell which; add UTC offsets"
MIN_JUMP_BACK_MS = 300_000  # more than late delivery explains


def resolve_repeated_hour(fixes: pl.DataFrame) -> pl.DataFrame:
    """One tag's fixes, in file order, with `t_ms` moved to the second pass where the file shows it.

    `again_ms` stays above zero where it does not.
    """
    t_ms, again_ms = fixes["t_ms"].to_numpy().copy(), fixes["again_ms"].to_numpy().copy()
    twice = np.flatnonzero(again_ms)
    unambiguous_ms = np.delete(t_ms, twice)
    nights = np.round((t_ms[twice] - t_ms[twice[0]]) / (24 * HOUR_MS))
    for night in np.unique(nights):
        rows = twice[nights == night]
        first_of_second_pass = _first_of_second_pass(t_ms[rows], again_ms[rows[0]], unambiguous_ms)
        if first_of_second_pass is not None:
            later = rows[first_of_second_pass:]
            t_ms[later] += again_ms[later]
            again_ms[rows] = 0
    return fixes.with_columns(t_ms=t_ms, again_ms=again_ms)


def _first_of_second_pass(t_ms: np.ndarray, again_ms: int, unambiguous_ms: np.ndarray) -> int | None:
    steps = np.diff(t_ms)
    jumps = np.flatnonzero(steps < -MIN_JUMP_BACK_MS)
    if len(jumps):
        return int(jumps[0]) + 1 if len(jumps) == 1 else None
    if (steps > MIN_JUMP_BACK_MS).any():
        return None  # the silence may hide the change of the clocks
    # The tag was heard in one pass only: the one that joins on to the rest of its fixes.
    before = (np.abs(unambiguous_ms - t_ms.min()) < MIN_JUMP_BACK_MS).any()
    after = (np.abs(unambiguous_ms - (t_ms.max() + again_ms)) < MIN_JUMP_BACK_MS).any()
    if before == after:
        return None
    return len(t_ms) if before else 0
