"""Confirmations in the form that the steps of alignment share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlcore.alignment.inputs import Confirmations, Texts
from mlcore.runs import equal_runs

SESSION_PAUSE_S, LONGEST_SESSION_S = 4 * 3600.0, 16 * 3600.0
BURST_PAUSE_S = 2.0  # nobody gets to another bin in this time
MINUTE_S, WHOLE_MINUTES_SHARE = 60.0, 0.9
BULK_JOB_BINS, BULK_BINS = 3, 10  # in one minute, as a whole job and otherwise


@dataclass(frozen=True)
class Lines:
    """One element for each line, by user and time. `user`, `code` and `destination` are indices, and -1 is unknown.

    Times in whole minutes have a `blur_s` of half a minute. With `by_hand_ins`, the witnesses are the jobs that were
    confirmed in bulk, and not the single lines.
    """

    users: list[str]
    codes: list[str]
    destinations: list[str]
    user: np.ndarray
    wms_s: np.ndarray
    code: np.ndarray
    job: np.ndarray
    destination: np.ndarray
    blur_s: float
    by_hand_ins: bool = False

    @cached_property
    def _pause_s(self) -> np.ndarray:
        """Since the user's line before."""
        return np.where(np.diff(self.user, prepend=-1) == 0, np.diff(self.wms_s, prepend=0), np.inf)

    @cached_property
    def burst(self) -> np.ndarray:
        """Numbers the runs of lines that were confirmed at once."""
        return np.cumsum(self.begins_burst) - 1

    @cached_property
    def begins_burst(self) -> np.ndarray:
        begins = self._pause_s > BURST_PAUSE_S
        if not self.blur_s:
            return begins
        # Several picks fit into a minute, but rarely a whole job.
        begins |= np.diff(self.job, prepend=-1) != 0
        run, other_bin = np.cumsum(begins) - 1, np.diff(self.code, prepend=-1) != 0
        whole_job = (self.job >= 0) & (np.bincount(run)[run] == np.bincount(self.job + 1)[self.job + 1])
        return begins | (np.bincount(run, begins | other_bin)[run] < np.where(whole_job, BULK_JOB_BINS, BULK_BINS))

    @cached_property
    def in_bulk(self) -> np.ndarray:
        """Whether each was confirmed at once with another bin's line, so that its time says little of its place."""
        other_bin = ~self.begins_burst & (np.diff(self.code, prepend=-1) != 0)
        return (np.bincount(self.burst, other_bin) > 0)[self.burst]

    @cached_property
    def is_visit(self) -> np.ndarray:
        """Whether each is a witness of its own: confirmed singly, and not just after a line of the same bin."""
        if self.by_hand_ins:
            return self.begins_burst & self.in_bulk
        repeats = (np.diff(self.code, prepend=-1) == 0) & (self._pause_s < 60)
        return ~self.in_bulk & ~repeats & (self.code >= 0)

    @cached_property
    def is_timed(self) -> np.ndarray:
        """Whether each one's time is matched with the stops' times."""
        return self.is_visit if self.blur_s or self.by_hand_ins else self.begins_burst

    @cached_property
    def stands_for(self) -> np.ndarray:
        """The number of lines that each is a witness for."""
        return np.bincount(self.burst)[self.burst] if self.by_hand_ins else np.ones(len(self.user), int)

    @cached_property
    def sessions(self) -> list[np.ndarray]:
        """The lines of each user's shifts. A login that is in use round the clock is cut at its longest pauses."""
        pending, found = list(zip(*equal_runs(np.cumsum(self._pause_s > SESSION_PAUSE_S)), strict=True)), []
        while pending:
            first, end = pending.pop()
            if self.wms_s[end - 1] - self.wms_s[first] <= LONGEST_SESSION_S:
                found.append(np.arange(first, end))
                continue
            reach = np.searchsorted(self.wms_s[first:end], self.wms_s[first] + np.array([0.5, 1]) * LONGEST_SESSION_S)
            cut = first + reach[0] + self._pause_s[first + reach[0] : first + reach[1] + 1].argmax()
            pending += [(first, cut), (cut, end)]
        return sorted(found, key=lambda session: session[0])


def lines_of(confirmations: Confirmations) -> Lines:
    """Those with a user and a time."""
    wms_s = np.asarray(confirmations.t_s, float)
    named = [""] * len(wms_s) if confirmations.destination is None else confirmations.destination
    columns = confirmations.user, confirmations.location, confirmations.job, named
    if any(len(column) != len(wms_s) for column in columns):
        raise ValueError("Give as many users, locations, jobs and destinations as times.")
    (users, user), (codes, code), (_, job), (destinations, destination) = map(_numbered, columns)
    usable = (user >= 0) & np.isfinite(wms_s)
    seconds = np.unique(wms_s[usable] % MINUTE_S, return_counts=True)[1]
    in_minutes = seconds.max(initial=0) > WHOLE_MINUTES_SHARE * usable.sum()
    order = np.lexsort((code, job, wms_s, user) if in_minutes else (job, code, wms_s, user))
    order = order[usable[order]]
    user, wms_s, code, job, destination = (each[order] for each in (user, wms_s, code, job, destination))
    return Lines(users, codes, destinations, user, wms_s, code, job, destination, MINUTE_S / 2 if in_minutes else 0.0)


def _numbered(texts: Texts) -> tuple[list[str], np.ndarray]:
    names = sorted({str(text) for text in texts if text})
    number = {name: index for index, name in enumerate(names)}
    return names, np.array([number[str(text)] if text else -1 for text in texts], int)
