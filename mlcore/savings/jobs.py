"""Jobs as arrays: the locations of each one's lines, and when it was picked."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mlcore.runs import members

DAY_S = 86_400
HORIZON_S = 28 * DAY_S
MOST_HELD_OUT, LEAST_HELD_OUT = 1 / 3, 0.1


@dataclass(frozen=True)
class Jobs:
    """In time order. Job `j` has the lines `locations[starts[j] : starts[j + 1]]`, in the order picked."""

    ids: np.ndarray
    time_s: np.ndarray
    starts: np.ndarray
    locations: np.ndarray

    @classmethod
    def from_lines(cls, job: ArrayLike, location: ArrayLike, time_s: ArrayLike = 0) -> "Jobs":
        """A job has the time of its earliest line. Jobs of the same time stay in the order listed."""
        ids, first_line, job_of_line = np.unique(np.asarray(job), return_index=True, return_inverse=True)
        earliest_s = np.full(len(ids), np.inf)
        np.minimum.at(earliest_s, job_of_line, np.asarray(time_s, float))
        if not np.isfinite(earliest_s).all():
            raise ValueError("Every line needs a time.")
        starts = np.r_[0, np.cumsum(np.bincount(job_of_line))]
        locations = np.asarray(location, np.int64)[np.argsort(job_of_line, kind="stable")]
        return cls(ids, earliest_s, starts, locations).take(np.lexsort((first_line, earliest_s)))

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def lines(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def job_of_line(self) -> np.ndarray:
        return np.repeat(np.arange(len(self)), self.lines)

    def take(self, which: np.ndarray | slice) -> "Jobs":
        starts, ends = self.starts[:-1][which], self.starts[1:][which]
        locations = self.locations[members(starts, ends)[0]]
        return Jobs(self.ids[which], self.time_s[which], np.r_[0, np.cumsum(ends - starts)], locations)

    def merged(self, group_of: np.ndarray) -> "Jobs":
        """One job for each group, in the order of their first jobs, and without times."""
        return self.from_lines(group_of[self.job_of_line], self.locations)

    def within(self, allowed: np.ndarray) -> "Jobs":
        """Those whose lines are all at allowed locations."""
        return self.take(np.bincount(self.job_of_line, ~allowed[self.locations], len(self)) == 0)

    def sample(self, most_lines: int) -> "Jobs":
        """Jobs drawn at random, always the same ones, with about that many lines."""
        if len(self.locations) <= most_lines:
            return self
        shuffled = np.random.default_rng(0).permutation(len(self))
        return self.take(np.sort(shuffled[: np.searchsorted(np.cumsum(self.lines[shuffled]), most_lines) + 1]))

    def split(self, held_from_s: float = -np.inf) -> tuple["Jobs", "Jobs"]:
        """The earlier jobs, and those to hold out: the latest four weeks, but from a tenth to a third of all.

        None from before `held_from_s` is held out, however few that leaves.
        """
        recent = np.count_nonzero(self.time_s > self.time_s.max(initial=-np.inf) - HORIZON_S)
        cut = len(self) - round(np.clip(recent, LEAST_HELD_OUT * len(self), MOST_HELD_OUT * len(self)))
        cut = max(cut, int(np.searchsorted(self.time_s, held_from_s)))
        return self.take(slice(cut)), self.take(slice(cut, None))
