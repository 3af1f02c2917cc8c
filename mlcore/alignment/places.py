"""Where people stand to pick from each location, given whose tag is whose."""

from dataclasses import dataclass

import numpy as np

from mlcore.alignment.codes import AGREE_M, CodeNeighbours, agreement, consensus_m
from mlcore.alignment.lines import Lines
from mlcore.alignment.stops import Stops
from mlcore.runs import equal_runs

SLACK_S = 3.0
MAX_VOTES, MAX_SEARCHED_LINES = 16, 6
NEIGHBOURS_VOTES = 1.5  # what all guesses from a code's neighbours count together
LOOK_BACK_S, BULK_LOOK_BACK_S, MAX_STOPS_BACK = 240.0, 1500.0, 120
ON_TIME, LATE, USUAL_DELAY_S, UNSEEN = 0.8, 0.17, 45.0, 0.0005
CLAIMED = 0.3  # a stop that another line explains is less likely to be this one's
USUAL_CHANCE = 0.05  # where a tag spends more of its time than this, it is more likely at a drop-off than a bin
NEAR_M, AROUND_M = 1.5, 6.0
AROUND_SHARE, ANYWHERE = 0.05, 0.001


@dataclass(frozen=True)
class Places:
    """One element for each code. NaN is unknown."""

    at_m: np.ndarray
    agreeing: np.ndarray
    spread_m: np.ndarray
    sure: np.ndarray


class Votes:
    """Each line that was confirmed singly during a stop of its tag votes for that stop's place."""

    def __init__(self, lines: Lines, t_s: np.ndarray, tag: np.ndarray, stops: Stops, codes: CodeNeighbours) -> None:
        """`t_s` and `tag` are for each line, with -1 for no tag."""
        self._lines, self._t_s, self._tag, self._stops, self._codes = lines, t_s, tag, stops, codes
        self._stop = stops.during(tag, t_s, SLACK_S)
        self._voters = np.flatnonzero(lines.is_visit & (self._stop >= 0))
        self._voter = _table_by_code(lines, self._voters, MAX_VOTES)
        self._votes_m = np.where(self._voter >= 0, stops.at_m[self._stop[self._voter]], np.nan)
        own = agreement(self._votes_m, self._votes_m)
        self._guesses_m = codes.guesses_m(self._votes_m[np.arange(len(own)), own.argmax(1)])
        guesses = (~np.isnan(self._guesses_m)).sum(1, keepdims=True).clip(1)
        self._backing = agreement(self._votes_m, self._guesses_m, 2 * AGREE_M) / guesses
        self._support = own + NEIGHBOURS_VOTES * self._backing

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

    def places(self) -> Places:
        """Where votes are few, the stops before each confirmation count too, as it may be late or one of many."""
        lines, stops, rows = self._lines, self._stops, np.arange(len(self._voter))
        best = self._support.argmax(1)
        at_m, votes = self._votes_m[rows, best], (self._voter >= 0).sum(1)
        agreeing = agreement(at_m[:, None], self._votes_m)[:, 0].astype(int)
        settled = (agreeing >= 3) & (2 * agreeing > votes) & (self._backing[rows, best] > 0)
        trusted = settled | (self._backing[rows, best] > 0.2)
        guesses_m = self._codes.guesses_m(np.where(trusted, at_m, np.nan))

        followed = np.flatnonzero((self._tag >= 0) & (lines.code >= 0) & (lines.is_visit | lines.in_bulk))
        searched = _table_by_code(
            lines, followed[np.argsort(lines.in_bulk[followed], kind="stable")], MAX_SEARCHED_LINES
        )
        claims = np.bincount(self._stop[self._voters], minlength=len(stops.tag))
        guess_m, share = consensus_m(guesses_m)
        spread_m, backed = np.zeros(len(rows)), settled.copy()
        for code in np.flatnonzero(~settled):
            own_guesses_m = guesses_m[code][~np.isnan(guesses_m[code])]
            candidates = [self._candidates(line, claims) for line in searched[code] if line >= 0]
            if picked := _likeliest(candidates, own_guesses_m):
                at_m[code], agreeing[code] = np.mean(picked), len(picked)
                spread_m[code] = np.std(picked)
                backed[code] = (np.abs(own_guesses_m - at_m[code]) < 2 * AGREE_M).sum() > len(own_guesses_m) / 4
            else:
                at_m[code], agreeing[code] = guess_m[code], 0

        voted_for, voted_m = lines.code[self._voters], stops.at_m[self._stop[self._voters]]
        for _ in range(2):
            near = settled[voted_for] & (np.abs(voted_m - at_m[voted_for]) < AGREE_M)
            off_m, counts = (voted_m - at_m[voted_for])[near], np.bincount(voted_for[near], minlength=len(rows))
            x_m, y_m, squares = (
                np.bincount(voted_for[near], each, len(rows)) / counts.clip(1)
                for each in (off_m.real, off_m.imag, np.abs(off_m) ** 2)
            )
            at_m = at_m + x_m + 1j * y_m
        agreeing, spread_m = np.where(settled, counts, agreeing), np.where(settled, np.sqrt(squares), spread_m)
        sure = np.where(agreeing > 0, backed | ((agreeing >= 2) & (2 * agreeing > votes)), share >= 0.8)
        return Places(at_m, agreeing, spread_m, sure)

    def _candidates(self, line: int, claims: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The places of the stops at which the line may have been picked, and how likely each is by its time."""
        stops, t_s, in_bulk = self._stops, self._t_s[line], self._lines.in_bulk[line]
        last = int(stops.latest(self._tag[line], t_s + SLACK_S))
        stop = np.arange(max(last - MAX_STOPS_BACK, 0), last + 1)
        delay_s = (t_s - stops.end_s[stop]).clip(0)
        wanted = (stops.tag[stop] == self._tag[line]) & (delay_s < (BULK_LOOK_BACK_S if in_bulk else LOOK_BACK_S))
        stop, delay_s = stop[wanted], delay_s[wanted]
        on_time = stop == self._stop[line]
        weights = np.where(claims[stop] > on_time, CLAIMED, 1.0)
        rarity = (USUAL_CHANCE / stops.chance[stop]).clip(max=1)
        if in_bulk:
            # The lines were picked since the user last confirmed something, or else just now from one shelf.
            weights *= CLAIMED ** np.cumsum(claims[stop][::-1] > 0)[::-1].clip(max=3)
            return stops.at_m[stop], rarity * weights / (weights.sum() or 1)
        weights *= np.exp(-delay_s / USUAL_DELAY_S)
        return stops.at_m[stop], rarity * (LATE * weights / (weights.sum() or 1) + ON_TIME * on_time)


def _likeliest(candidates: list[tuple[np.ndarray, np.ndarray]], guesses_m: np.ndarray) -> list[complex]:
    """Of the lines that were picked at the likeliest of all their candidates' places, where each was."""
    candidates = [each for each in candidates if len(each[0])]
    if not candidates:
        return []
    at_m = np.concatenate([places_m[np.argsort(-weights)[:40]] for places_m, weights in candidates])
    off_m2 = np.abs(at_m[:, None] - guesses_m) ** 2
    prior = np.exp(-off_m2 / (2 * NEAR_M**2)) + AROUND_SHARE * np.exp(-off_m2 / (2 * AROUND_M**2))
    likelihood = ANYWHERE + prior.sum(1) / max(len(guesses_m), 1)
    fits = [weights * np.exp(-(np.abs(at_m[:, None] - places_m) ** 2) / NEAR_M**2) for places_m, weights in candidates]
    for fit in fits:
        likelihood *= UNSEEN + fit.sum(1)
    best = likelihood.argmax()
    return [
        places_m[fit[best].argmax()]
        for (places_m, _), fit in zip(candidates, fits, strict=True)
        if fit[best].max() > UNSEEN
    ]


def _table_by_code(lines: Lines, which: np.ndarray, most: int) -> np.ndarray:
    """A row for each code with up to that many of those lines, spread evenly over them, and then -1."""
    which = which[np.argsort(lines.code[which], kind="stable")]
    firsts, ends = equal_runs(lines.code[which])
    counts, columns = (ends - firsts)[:, None], np.arange(most)
    chosen = firsts[:, None] + (columns * np.maximum(counts, most) // most).clip(max=counts - 1)
    table = np.full((len(lines.codes), most), -1)
    table[lines.code[which[firsts]]] = np.where(columns < counts, which[chosen], -1)
    return table
