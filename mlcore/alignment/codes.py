"""Where a location's code suggests that it is, from the places of other codes.

No scheme is assumed. A forest of regression trees learns which parts of the codes tell the place.
"""

import re

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

TREES, SAMPLE_SHARE = 32, 0.8
MAX_FIELDS, MAX_CHARACTERS = 8, 16
AGREE_M = 2.5


class CodeNeighbours:
    def __init__(self, codes: list[str]) -> None:
        """A code's features are its rank, its runs of letters or digits and its characters, and which are odd."""
        fields = [re.findall(r"\d{1,9}|[^\W\d_]+", code.upper())[:MAX_FIELDS] for code in codes]
        words = {word: rank for rank, word in enumerate(sorted({each for own in fields for each in own}))}
        values = np.full((len(codes), MAX_FIELDS + MAX_CHARACTERS), -1)
        for row, own in zip(values, fields, strict=True):
            row[: len(own)] = [int(each) if each.isdecimal() else words[each] for each in own]
            characters = [ord(each) for each in "".join(own)[:MAX_CHARACTERS]]
            row[MAX_FIELDS : MAX_FIELDS + len(characters)] = characters
        # Fields that are written without a separator mostly have two digits.
        pairs = values[:, MAX_FIELDS:-1] * 10 + values[:, MAX_FIELDS + 1 :]
        features = np.c_[values, pairs, values % 2]
        features = features[:, np.ptp(features, axis=0) > 0]
        ranks = [np.unique(column, return_inverse=True)[1] for column in features.T]
        self._features = np.unique(np.array([np.arange(len(codes)), *ranks], np.float32), axis=0).T.copy()

    def guesses_m(self, known_m: np.ndarray) -> np.ndarray:
        """A row of guesses for each code, from a place or NaN for each. A tree that saw the code itself guesses NaN."""
        known = np.flatnonzero(~np.isnan(known_m))
        if len(known) < 2:
            return np.full((len(known_m), TREES), np.nan, complex)
        forest = ExtraTreesRegressor(
            TREES, bootstrap=True, max_samples=round(SAMPLE_SHARE * len(known)), random_state=0
        )
        forest.fit(self._features[known], np.c_[known_m[known].real, known_m[known].imag])
        guesses_m = np.array([tree.predict(self._features) @ [1, 1j] for tree in forest.estimators_])
        for row, seen in zip(guesses_m, forest.estimators_samples_, strict=True):
            row[known[seen]] = np.nan
        return guesses_m.T


def agreement(at_m: np.ndarray, others_m: np.ndarray, reach_m: float = AGREE_M) -> np.ndarray:
    """For each row of places, how many of the same row of others lie near each. NaN is near nothing."""
    counts = np.zeros(at_m.shape)
    for other_m in others_m.T:
        counts += np.abs(at_m - other_m[:, None]) < reach_m
    return counts


def consensus_m(guesses_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middle of each row's densest cluster, or NaN, and the share of the row's guesses that it holds."""
    best_m = guesses_m[np.arange(len(guesses_m)), agreement(guesses_m, guesses_m).argmax(1)]
    near = np.abs(guesses_m - best_m[:, None]) < AGREE_M
    middle_m = best_m + np.where(near, guesses_m - best_m[:, None], 0).sum(1) / near.sum(1).clip(1)
    return middle_m, near.sum(1) / (~np.isnan(guesses_m)).sum(1).clip(1)
