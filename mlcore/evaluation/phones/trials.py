"""Splits each person's recordings into those to personalise with and those to test on."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np

from mlcore.statuses import STEP_S
from mlcore.training.phones.public import Sample

SOURCES = ("ilc20", "tyrex")  # the others have one speed a person, or none
MINUTES = 15
MIN_TESTED_M = 60

DistanceFunction = Callable[[Sample], float]


@dataclass(frozen=True)
class Trial:
    train: list[Sample]
    test: list[Sample]


TrialMethod = Callable[[Trial], DistanceFunction]


def people(samples: Iterable[Sample], source: str) -> list[list[Sample]]:
    found = defaultdict(list)
    for each in samples:
        if each.source == source:
            found[each.person].append(each)
    return [own for _, own in sorted(found.items())]


def random_trials(samples: Sequence[Sample], source: str, draws: int, minutes: float = MINUTES) -> Iterator[Trial]:
    """Whole recordings at random, from each way of carrying in turn. Fewer minutes are tested on the same rest."""
    rng = np.random.default_rng(0)
    for own in people(samples, source) * draws:
        kinds = defaultdict(list)
        for index in rng.permutation(len(own)):
            kinds[own[index].placement, own[index].activity].append(own[index])
        order = [each for each in chain.from_iterable(zip_longest(*kinds.values())) if each]
        seconds = np.cumsum([each.recording.steps * STEP_S for each in order])
        train, rest = (max(1, int(np.searchsorted(seconds, 60 * most, "right"))) for most in (minutes, MINUTES))
        if test := [each for each in order[rest:] if each.true_m >= MIN_TESTED_M]:
            yield Trial(order[:train], test)


def trials_by_pace(samples: Sequence[Sample], *, teach_slow: bool) -> Iterator[Trial]:
    for own in people(samples, "tyrex"):
        own.sort(key=lambda each: each.true_m / each.recording.steps, reverse=not teach_slow)
        yield Trial(own[: len(own) // 2], own[len(own) // 2 :])


def relative_errors(method: TrialMethod, trials: Iterable[Trial]) -> np.ndarray:
    """The signed relative error of the distance, for every test recording."""
    found: list[float] = []
    for trial in trials:
        measure = method(trial)
        found += [measure(each) / each.true_m - 1 for each in trial.test]
    return np.array(found)


def mean_error(method: TrialMethod, trials: Iterable[Trial]) -> float:
    return float(np.abs(relative_errors(method, trials)).mean())
