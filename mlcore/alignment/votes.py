"""Where to expect each line's bin, by a vote of the other lines that are timed to the second."""

import numpy as np

from mlcore.alignment.codes import AGREE_M, CodeNeighbours, agreement, consensus_m
from mlcore.alignment.lines import Lines
from mlcore.alignment.stops import Stops
from mlcore.runs import equal_runs

SLACK_S = 3.0
MAX_VOTES = 16
NEIGHBOURS_VOTES = 1.5  # what all guesses from a code's neighbours count together


class Votes:
    """Each line that was confirmed singly during a stop of its tag votes for that stop's place."""

    def __init__(self, lines: Lines, t_s: np.ndarray, tag: np.ndarray, stops: Stops, codes: CodeNeighbours) -> None:
        """`t_s` and `tag` are for each line, with -1 for no tag."""
        self._lines, stop = lines, stops.during(tag, t_s, SLACK_S)
        self._voter = table_by_code(lines, np.flatnonzero(lines.is_visit & (stop >= 0)), MAX_VOTES)
        self._votes_m = np.where(self._voter >= 0, stops.at_m[stop[self._voter]], np.nan)
        own = agreement(self._votes_m, self._votes_m)
        self._guesses_m = codes.guesses_m(self._votes_m[np.arange(len(own)), own.argmax(1)])
        guesses = (~np.isnan(self._guesses_m)).sum(1, keepdims=True).clip(1)
        backing = agreement(self._votes_m, self._guesses_m, 2 * AGREE_M) / guesses
        self._support = own + NEIGHBOURS_VOTES * backing

    def expected_m(self) -> np.ndarray:
        """For each line, where the other lines put its bin, so that no line vouches for itself."""
        code, rows = self._lines.code, np.arange(len(self._voter))[:, None]
        ranked = np.argsort(-self._support, axis=1, kind="stable")[:, :2]
        column = ranked[code, (self._voter[rows, ranked][code, 0] == np.arange(len(code))).astype(int)]
        guess_m, share = consensus_m(self._guesses_m)
        # A lone vote that the neighbours contradict is more likely late.
        doubtful = (self._support[code, column] < 1.1) & (share[code] > 0.5)
        voted_m = self._votes_m[code, column]
        return np.where(code < 0, np.nan, np.where(np.isnan(voted_m) | doubtful, guess_m[code], voted_m))


def table_by_code(lines: Lines, which: np.ndarray, most: int) -> np.ndarray:
    """A row for each code with up to that many of those lines, spread evenly over them, and then -1."""
    which = which[np.argsort(lines.code[which], kind="stable")]
    firsts, ends = equal_runs(lines.code[which])
    counts, columns = (ends - firsts)[:, None], np.arange(most)
    chosen = firsts[:, None] + (columns * np.maximum(counts, most) // most).clip(max=counts - 1)
    table = np.full((len(lines.codes), most), -1)
    table[lines.code[which[firsts]]] = np.where(columns < counts, which[chosen], -1)
    return table
