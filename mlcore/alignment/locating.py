"""Where people stand to pick from each location, given whose tag is whose.

A line may be late, one of many that were confirmed at once, or timed to the minute only, so several stops are
candidates for it. Its time, the other lines of its code, the code's neighbours and the other lines' claims on the stops
are weighed in turn, as in belief propagation.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from mlcore.alignment.codes import AGREE_M, CodeNeighbours, consensus_m
from mlcore.alignment.lines import Lines
from mlcore.alignment.stops import TAGS_APART_S, Stops
from mlcore.alignment.votes import SLACK_S, table_by_code
from mlcore.runs import equal_runs, members

ROUNDS, CLAIM_ROUNDS, CROSS_ROUNDS = 5, 3, 2
MAX_VOTERS, MAX_STOPS_BACK, MAX_LATE_STOPS = 10, 60, 10
LOOK_BACK_S, BULK_LOOK_BACK_S = 240.0, 3600.0
LATE_SHARES, USUAL_DELAY_S = (0.17, 0.7), 60.0  # from the first, the share is raised to what the lines show
UNSEEN = 0.01  # the share of lines with no stop at their bin
ROUND_STOPS, OUTSIDE_ROUND = 2, 0.05
GRAZING = 0.3  # for a stop that only just reaches into the line's minute
CLAIMED = 0.1  # a stop that another line explains is less likely to be this one's
DISSENT = 0.05  # a line that fits this much worse than another of its code claims no stop in full
USUAL_CHANCE = 0.05  # where a tag spends more of its time than this, it is more likely at a drop-off than a bin
SAME_BIN_M, NEAR_M, AROUND_M = 1.0, 1.5, 6.0
AROUND_SHARE, ANYWHERE_SHARE = 0.3, 0.03
TRUSTED, SURE = 0.7, 0.9
UNANIMOUS = 0.8
FOLD_S = 600.0


@dataclass(frozen=True)
class Places:
    """One element for each code, where NaN is unknown. `stop` has each line's stop at its bin, or -1."""

    at_m: np.ndarray
    agreeing: np.ndarray
    spread_m: np.ndarray
    sure: np.ndarray
    stop: np.ndarray


def locate(
    lines: Lines, t_s: np.ndarray, tag: np.ndarray, stops: Stops, codes: CodeNeighbours, rounds: int = ROUNDS
) -> Places:
    """`t_s` and `tag` are for each line, with -1 for no tag."""
    candidates = _Candidates(lines, t_s, tag, stops)
    guesses_m = np.full((len(lines.codes), 1), np.nan, complex)
    at_m, probability = candidates.weigh(guesses_m)
    for _ in range(rounds - 1):
        guesses_m = codes.guesses_m(np.where(probability >= TRUSTED, at_m, np.nan))
        at_m, probability = candidates.weigh(guesses_m)

    stop = candidates.stops_near(at_m)
    code, stood_m = lines.code[stop >= 0], stops.at_m[stop[stop >= 0]]
    agreeing = np.bincount(code, minlength=len(at_m))
    off_m = stood_m - at_m[code]
    x_m, y_m, squares = (
        np.bincount(code, each, len(at_m)) / agreeing.clip(1) for each in (off_m.real, off_m.imag, np.abs(off_m) ** 2)
    )
    guess_m, share = consensus_m(guesses_m)
    backed = (np.abs(guesses_m - at_m[:, None]) < 2 * AGREE_M).sum(1) > (~np.isnan(guesses_m)).sum(1) / 4
    # A job passes many bins, so lines in bulk may agree on a wrong place.
    singly = np.bincount(code, ~lines.in_bulk[stop >= 0], len(at_m))
    seen_m = np.where(agreeing > 0, at_m + x_m + 1j * y_m, np.nan)
    # Neighbours may agree and yet all lie some bays away. The bins that were seen show whether they do at this site.
    is_unanimous = share >= UNANIMOUS
    is_near = (np.abs(guess_m - seen_m) < NEAR_M)[is_unanimous & (agreeing > 0)]
    guesses_hold = is_near.sum() > SURE * len(is_near)
    return Places(
        at_m=np.where(agreeing > 0, seen_m, guess_m),
        agreeing=agreeing,
        spread_m=np.sqrt((squares - x_m**2 - y_m**2).clip(0)),
        sure=np.where(agreeing > 0, (probability >= SURE) & (backed | (singly >= 2)), is_unanimous & guesses_hold),
        stop=stop,
    )


def cross_located_m(lines: Lines, t_s: np.ndarray, tag: np.ndarray, stops: Stops, codes: CodeNeighbours) -> np.ndarray:
    """For each line, where the lines of other times put its bin, so that no stop vouches for itself."""
    fold = (lines.wms_s // FOLD_S % 2).astype(int)
    at_m = [locate(lines, t_s, np.where(fold == own, -1, tag), stops, codes, CROSS_ROUNDS).at_m for own in (0, 1)]
    return np.where(lines.code >= 0, np.array(at_m)[fold, lines.code], np.nan)


class _Candidates:
    """The arrays have one element for each pair of a line and a stop at which it may have been picked, by line."""

    def __init__(self, lines: Lines, t_s: np.ndarray, tag: np.ndarray, stops: Stops) -> None:
        self._lines, self._codes = len(t_s), len(lines.codes)
        self._line, self._stop, self._on_time, self._late = _timely_stops(lines, t_s, tag, stops)
        self._code, self._at_m = lines.code[self._line], stops.at_m[self._stop]
        # Anybody may have stopped at a busy place, so that proves less.
        self._usual_density = float(np.median(stops.density))
        self._density = stops.density[self._stop] + self._usual_density / 2
        self._weight, self._belief = np.zeros((2, len(self._line)))
        self._singly = ~lines.in_bulk[self._line]

        followed = np.unique(self._line)
        voters = table_by_code(lines, followed[np.argsort(lines.in_bulk[followed], kind="stable")], MAX_VOTERS)
        self._votes = np.flatnonzero(np.isin(self._line, voters))
        points = np.c_[self._code * 2 * AGREE_M, self._at_m.real, self._at_m.imag]
        trees = (KDTree(each, balanced_tree=False) for each in (points, points[self._votes]))
        near = next(trees).sparse_distance_matrix(next(trees), AGREE_M, output_type="ndarray")
        near = near[self._line[near["i"]] != self._line[self._votes[near["j"]]]]
        self._vote = self._votes[near["j"]]
        self._closeness = _normal_density(near["v"] ** 2, SAME_BIN_M) / self._density[self._vote] / UNSEEN
        backings, self._backing = np.unique(near["i"] * self._lines + self._line[self._vote], return_inverse=True)
        self._backed = backings // self._lines

    def weigh(self, guesses_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each code's likeliest place, or NaN, and its probability, given a row of guesses for each code."""
        line, code, votes = self._line, self._code, self._votes
        prior = self._prior(guesses_m) / self._density
        found = self._belief[self._singly]
        late_share = np.clip(found @ (self._on_time[self._singly] == 0) / (found.sum() or 1), *LATE_SHARES)
        timely = (1 - late_share) * self._on_time + late_share * self._late
        for _ in range(CLAIM_ROUNDS):
            claims = np.bincount(self._stop, self._belief)[self._stop] - self._belief
            weight = timely * (1 - (1 - CLAIMED) * claims.clip(0, 1))
            self._weight = weight / np.bincount(line, weight)[line]
            backing = np.log1p(np.bincount(self._backing, self._closeness * self._weight[self._vote]))
            odds = self._weight * prior * np.exp(np.bincount(self._backed, backing, len(line)))
            of_line, of_code = np.bincount(line, odds)[line], np.zeros(self._codes)
            np.maximum.at(of_code, code[votes], of_line[votes])
            belief = odds / (np.maximum(of_line, DISSENT * of_code[code]) + UNSEEN)
            self._belief = (self._belief + belief) / 2 if self._belief.any() else belief

        best = votes[_highest(code[votes], odds[votes])]
        best = best[of_line[best] > UNSEEN]
        at_m = np.full(self._codes, np.nan, complex)
        at_m[code[best]] = self._at_m[best]
        near = np.abs(self._at_m - at_m[code]) < AGREE_M
        there, anywhere = (np.bincount(code[votes], each[votes], self._codes) for each in (odds * near, odds))
        return at_m, there / (anywhere + UNSEEN)

    def stops_near(self, at_m: np.ndarray) -> np.ndarray:
        """For each line its likeliest stop at its code's place, or -1."""
        off_m = np.abs(self._at_m - at_m[self._code])
        near = np.flatnonzero(off_m < AGREE_M)
        best = near[_highest(self._line[near], self._weight[near] * _normal_density(off_m[near] ** 2, SAME_BIN_M))]
        stop = np.full(self._lines, -1)
        stop[self._line[best]] = self._stop[best]
        return stop

    def _prior(self, guesses_m: np.ndarray) -> np.ndarray:
        """The density that the code's neighbours give to each pair's place. Codes with many lines need none."""
        code, at_m, total = self._code[self._votes], self._at_m[self._votes], np.zeros(len(self._votes))
        for guess_m in guesses_m.T:
            own = np.flatnonzero(~np.isnan(guess_m)[code])
            off_m2 = np.abs(at_m[own] - guess_m[code[own]]) ** 2
            total[own] += (1 - AROUND_SHARE) * _normal_density(off_m2, NEAR_M)
            total[own] += AROUND_SHARE * _normal_density(off_m2, AROUND_M)
        guesses = (~np.isnan(guesses_m)).sum(1)[code]
        prior = np.full(len(self._code), self._usual_density)
        prior[self._votes] *= np.where(guesses > 0, ANYWHERE_SHARE, 1)
        prior[self._votes] += total / guesses.clip(1)
        return prior


def _timely_stops(
    lines: Lines, t_s: np.ndarray, tag: np.ndarray, stops: Stops
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each pair of a line and a stop at which it may have been picked, and how likely that is if on time or late."""
    followed = np.flatnonzero((tag >= 0) & (lines.code >= 0) & (lines.is_visit | lines.in_bulk))
    reach_s, in_bulk = lines.blur_s + SLACK_S, lines.in_bulk[followed]
    last = stops.latest(tag[followed], t_s[followed] + reach_s)
    followed, in_bulk, last = (each[last >= 0] for each in (followed, in_bulk, last))
    # Lines in bulk were picked since the tag's wearer last confirmed something at another stop. That goes by the tag,
    # since others may confirm under the same login meanwhile.
    waited_s = t_s[followed] - lines.blur_s - stops.start_s[last]
    keys = tag * TAGS_APART_S + t_s
    in_order = np.sort(keys)
    before = np.searchsorted(in_order, keys[followed] - waited_s.clip(0) - reach_s) - 1
    since_s = np.where(before >= 0, keys[followed] - in_order[before], np.inf) + lines.blur_s
    back_s = np.where(in_bulk, since_s.clip(max=BULK_LOOK_BACK_S), reach_s)
    first = np.maximum(stops.latest(tag[followed], t_s[followed] - back_s), np.searchsorted(stops.tag, tag[followed]))
    stop, own = members(np.maximum(first - MAX_LATE_STOPS, last - MAX_STOPS_BACK).clip(0), last + 1)
    delay_s = t_s[followed[own]] - stops.end_s[stop]
    wanted = (stops.tag[stop] == tag[followed[own]]) & (delay_s < back_s[own] + LOOK_BACK_S)
    stop, own, delay_s = stop[wanted], own[wanted], delay_s[wanted]
    line = followed[own]

    if lines.blur_s:
        inside_s = np.minimum(-delay_s, reach_s) - np.maximum(stops.start_s[stop] - t_s[line], -reach_s)
        on_time = np.where(inside_s > 0, GRAZING + (1 - GRAZING) * inside_s / stops.dwell_s[stop], 0)
    else:
        on_time = stop == stops.during(tag, t_s, SLACK_S)[line]
    late = np.exp(-(delay_s - lines.blur_s).clip(0) / USUAL_DELAY_S)
    late /= np.bincount(own, late, len(followed))[own].clip(1e-9)
    # Whoever made a round before confirming did not pick where they confirm.
    handed_in = (last - first > ROUND_STOPS)[own] & (np.abs(stops.at_m[stop] - stops.at_m[last[own]]) < AGREE_M)
    in_turn = np.where((delay_s < back_s[own]) & ~handed_in, 1, OUTSIDE_ROUND)
    rarity = (USUAL_CHANCE / stops.chance[stop]).clip(max=1)
    return line, stop, rarity * on_time * ~in_bulk[own], rarity * np.where(in_bulk[own], in_turn, late)


def _normal_density(off_m2: np.ndarray, deviation_m: float) -> np.ndarray:
    return np.exp(-off_m2 / (2 * deviation_m**2)) / (2 * np.pi * deviation_m**2)


def _highest(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The index of each group's highest value."""
    order = np.lexsort((-values, group))
    return order[equal_runs(group[order])[0]]
