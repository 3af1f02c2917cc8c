"""Which recordings a person teaches with, and on which they are tested."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np

from mlcore.pdr.training.public import Sample
from mlcore.statuses import STEP_S

SOURCES = ("ilc20", "tyrex")  # the others have one speed a person, or none
MINUTES = 15
MIN_TESTED_M = 60

Measure = Callable[[Sample], float]


@dataclass(frozen=True)
class Trial:
    taught: list[Sample]
    tested: list[Sample]


Method = Callable[[Trial], Measure]


def people(samples: Iterable[Sample], source: str) -> list[list[Sample]]:
    found = defaultdict(list)
    for each in samples:
        if each.source == source:
            found[each.person].append(each)
    return [own for _, own in sorted(found.items())]


def drawn(samples: Sequence[Sample], source: str, draws: int, minutes: float = MINUTES) -> Iterator[Trial]:
    """Whole recordings at random, from each way of carrying in turn. Fewer minutes are tested on the same rest."""
    rng = np.random.default_rng(0)
    for own in people(samples, source) * draws:
        kinds = defaultdict(list)
        for index in rng.permutation(len(own)):
            kinds[own[index].placement, own[index].activity].append(own[index])
        order = [each for each in chain.from_iterable(zip_longest(*kinds.values())) if each]
        seconds = np.cumsum([each.recording.steps * STEP_S for each in order])
        taught, rest = (max(1, int(np.searchsorted(seconds, 60 * most, "right"))) for most in (minutes, MINUTES))
        if tested := [each for each in order[rest:] if each.true_m >= MIN_TESTED_M]:
            yield Trial(order[:taught], tested)


def by_pace(samples: Sequence[Sample], *, teach_slow: bool) -> Iterator[Trial]:
    for own in people(samples, "tyrex"):
        own.sort(key=lambda each: each.true_m / each.recording.steps, reverse=not teach_slow)
        yield Trial(own[: len(own) // 2], own[len(own) // 2 :])


def errors(method: Method, trials: Iterable[Trial]) -> np.ndarray:
    """Signed, as shares, for every tested recording."""
    found: list[float] = []
    for trial in trials:
        measure = method(trial)
        found += [measure(each) / each.true_m - 1 for each in trial.tested]
    return np.array(found)


def mean_error(method: Method, trials: Iterable[Trial]) -> float:
    return float(np.abs(errors(method, trials)).mean())
