"""Whose tag is whose, by place: a user's tag stands at the bin when they confirm, and other tags rarely do."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from mlcore.alignment.codes import AGREE_M
from mlcore.alignment.lines import Lines
from mlcore.alignment.rounds import round_scores
from mlcore.alignment.sequences import best_states, best_stretches
from mlcore.alignment.stops import Stops
from mlcore.alignment.votes import SLACK_S
from mlcore.runs import equal_runs, members

PIECE_S, LONGEST_STOP_S = 40.0, 1800.0
AT_BIN_SHARE = 0.7
MISS_SCORE = np.log(1 - AT_BIN_SHARE)
TAGS_CONSIDERED = 8
CHANGE_COST = 9.0
MIN_SCORE = 9.0  # above the logarithm of the number of tags
MIN_EXPLAINED = 5


@dataclass(frozen=True)
class Match:
    """A tag, and the lines that it `explains` in one stretch of a session.

    `score` is the logarithm of the odds against chance, and `margin` of those against the next best tag.
    """

    tag: int
    explains: np.ndarray
    score: float
    margin: float
    runner_up: int


@dataclass(frozen=True)
class SessionMatches:
    """In time order. With `interleaved`, several tags take turns at the lines. `tag` is for each line, or -1.

    `tag_by_job` is the same for a login that is shared.
    """

    lines: np.ndarray
    matches: list[Match]
    interleaved: bool
    tag: np.ndarray
    tag_by_job: np.ndarray


class Matcher:
    def __init__(self, stops: Stops, bins_m: np.ndarray | None = None) -> None:
        """Stops are cut into pieces, so that one search in space and time finds all who stood at a bin.

        Where jobs are matched with drop-offs, `bins_m` may give each line's bin as further evidence.
        """
        self._stops, self._bins_m = stops, bins_m
        dwell_s = stops.end_s - stops.start_s + 2 * SLACK_S
        pieces = np.where(dwell_s < LONGEST_STOP_S, np.ceil(dwell_s / PIECE_S), 0).astype(int)
        piece, self._stop = members(np.zeros_like(pieces), pieces)
        middles_s = stops.start_s[self._stop] - SLACK_S + (piece + 0.5) * PIECE_S
        self._tree = _tree(stops.at_m[self._stop], middles_s)
        self.min_score = MIN_SCORE + float(np.log(len(stops.tags)))

    def match(self, lines: Lines, t_s: np.ndarray, expected_m: np.ndarray) -> list[SessionMatches]:
        """For each session, given the time of each line and the place of its bin."""
        return [self._match_session(lines, *each) for each in self._session_scores(lines, t_s, expected_m)]

    def offset_scores(self, lines: Lines, offsets_s: np.ndarray, expected_m: np.ndarray) -> np.ndarray:
        """A row for each offset of the clock, with the logarithm of how much likelier it makes each line.

        A session is judged by the tags that it matches at any of them, so lines count that are too few to name a tag.
        """
        found = np.zeros((len(offsets_s), len(lines.wms_s)))
        by_offset = (self._session_scores(lines, lines.wms_s - offset_s, expected_m) for offset_s in offsets_s)
        for trials in zip(*by_offset, strict=True):
            worn = {
                tag
                for *_, tags, scores in trials
                for tag, own in zip(tags, scores, strict=True)
                if self._is_enough(own)
            }
            if worn:
                for row, (_, judged, tags, scores) in zip(found, trials, strict=True):
                    best = scores[np.isin(tags, list(worn))].max(0, initial=MISS_SCORE)
                    row[judged] = np.maximum(best - np.log(len(worn)), MISS_SCORE)
        return found

    def _session_scores(
        self, lines: Lines, t_s: np.ndarray, expected_m: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]]:
        """Each session's lines, those of them that are judged, the likeliest tags, and their scores."""
        is_judged = lines.is_visit & ~np.isnan(expected_m)
        line, stop = self._stops_at(np.flatnonzero(is_judged), t_s, expected_m)
        gains = np.log(1 - AT_BIN_SHARE + AT_BIN_SHARE / self._stops.chance[stop].clip(max=1))
        if self._bins_m is not None:
            gains += round_scores(lines, self._bins_m, self._stops, line, stop)
        for session in lines.sessions:
            own, judged = slice(*np.searchsorted(line, [session[0], session[-1] + 1])), session[is_judged[session]]
            yield session, judged, *self._scores(judged, line[own], stop[own], gains[own])

    def _stops_at(self, judged: np.ndarray, t_s: np.ndarray, at_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each pair of a line and a stop at its time and place, by line."""
        stops = self._stops
        pairs = _tree(at_m[judged], t_s[judged]).sparse_distance_matrix(
            self._tree, AGREE_M, np.inf, output_type="ndarray"
        )
        line, stop = judged[pairs["i"]], self._stop[pairs["j"]]
        fits = (np.abs(stops.at_m[stop] - at_m[line]) < AGREE_M) & (t_s[line] <= stops.end_s[stop] + SLACK_S)
        order = np.lexsort((stop[fits], line[fits]))
        return line[fits][order], stop[fits][order]

    def _match_session(
        self, lines: Lines, session: np.ndarray, judged: np.ndarray, tags: np.ndarray, scores: np.ndarray
    ) -> SessionMatches:
        tag_of_line = np.full(len(session), -1)
        hits = scores >= 0
        if hits.sum() < MIN_EXPLAINED:
            return SessionMatches(session, [], False, tag_of_line, tag_of_line)
        # The last row is for no tag.
        states = best_states(np.r_[scores, np.zeros((1, len(judged)))], CHANGE_COST)
        stretches: list[tuple[int, int, int]] = []
        for first, end in zip(*equal_runs(states), strict=True):
            row = states[first]
            if row < len(tags) and self._is_enough(scores[row, first:end]):
                resumes = stretches and stretches[-1][0] == row
                stretches.append((row, stretches.pop()[1] if resumes else first, end))

        matches, sharing = [], set()
        for row, first, end in stretches:
            hit = first + np.flatnonzero(hits[row, first:end])
            span = slice(hit[0], hit[-1] + 1)
            others = np.delete(np.arange(len(tags)), row)
            missed = scores[:, span][:, ~hits[row, span]]
            sharing |= {int(each) for each in others if self._is_enough(missed[each])}
            score = float(scores[row, span].sum())
            margin = score - scores[others, span].sum(1).max(initial=0)
            runner_up = int(hits[others, span].sum(1).max(initial=0))
            matches.append(Match(int(tags[row]), judged[hit], score, margin, runner_up))
            tag_of_line[(session >= judged[hit[0]]) & (session <= judged[hit[-1]])] = tags[row]
        by_job = tag_of_line
        if rows := sorted(sharing | {row for row, _, _ in stretches}):
            by_job = _tags_by_job(lines.job[session], lines.job[judged], tags[rows], scores[rows])
        return SessionMatches(session, matches, bool(sharing), by_job if sharing else tag_of_line, by_job)

    def _scores(
        self, judged: np.ndarray, line: np.ndarray, stop: np.ndarray, gains: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest tags, and a row for each with the logarithm of how much likelier each line makes it."""
        tags, row = np.unique(self._stops.tag[stop], return_inverse=True)
        is_first = np.isin(np.arange(len(stop)), np.unique(stop, return_index=True)[1])  # a stop is a witness only once
        scores = np.full((len(tags), len(judged)), MISS_SCORE)
        np.maximum.at(scores, (row, np.searchsorted(judged, line)), np.where(is_first, gains.clip(0), 0))
        likeliest = np.argsort(-best_stretches(scores)[0], kind="stable")[:TAGS_CONSIDERED]
        return tags[likeliest], scores[likeliest]

    def _is_enough(self, scores: np.ndarray) -> bool:
        return bool((scores > 0).sum() >= MIN_EXPLAINED and best_stretches(scores[None])[0][0] >= self.min_score)


def _tree(at_m: np.ndarray, t_s: np.ndarray) -> KDTree:
    return KDTree(np.c_[at_m.real, at_m.imag, t_s * AGREE_M / (PIECE_S / 2)], balanced_tree=False)


def _tags_by_job(jobs: np.ndarray, judged_jobs: np.ndarray, tags: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """For the lines of a shared login: each job is still one person's."""
    names, job = np.unique(jobs, return_inverse=True)
    totals = np.array([np.bincount(np.searchsorted(names, judged_jobs), row, len(names)) for row in scores])
    return np.where((totals.max(0) > 0) & (names >= 0), tags[totals.argmax(0)], -1)[job]
