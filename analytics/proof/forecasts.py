"""What a proposal is forecast to save, if only some of its swaps are done."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np


def unordered(pair: Iterable[str]) -> frozenset[str]:
    """A swap, whichever way round and in whichever case it is written."""
    return frozenset(code.upper() for code in pair)


@dataclass(frozen=True)
class ProposedSwaps:
    """Each pair has its `gains`. A forecast is a share of the travel, with the low and the high end of its range."""

    pairs: Sequence[Sequence[str]]
    gains: Sequence[float]
    with_none: Sequence[float]
    with_all: Sequence[float]

    def forecast(self, done: Iterable[Sequence[str]]) -> list[float]:
        """A swap that was not proposed, as from an earlier list, stands in for an average one that was skipped."""
        swapped, gains = set(map(unordered, done)), np.array(self.gains)
        is_done = np.array([unordered(pair) in swapped for pair in self.pairs])
        skipped, stand_ins = gains[~is_done], len(swapped) - is_done.sum()
        lost = skipped.sum() * max(0, 1 - stand_ins / len(skipped)) if len(skipped) else 0
        with_none, with_all = np.array([self.with_none, self.with_all])
        return (with_all - (with_all - with_none) * lost / (gains.sum() or 1)).tolist()
