"""What times alone tell: people confirm while they stand, so a user's confirmations fall in the stops of their tag."""

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from mlcore.alignment.clock_changes import SUMMER_TIME_S, Offsets, choose_offsets
from mlcore.alignment.lines import Lines
from mlcore.alignment.sequences import best_stretches
from mlcore.alignment.stops import TAGS_APART_S, Stops
from mlcore.runs import members

MAX_OFFSET_S = 14 * 3600 + 600
WINDOW_S, LAG_STEP_S = 8 * 3600, 2
USERS_IN_WINDOW, MIN_BURSTS = 10, 8
BATCH_TAGS = 32
MIN_PROMINENCE = 5.0  # standard deviations above the other lags
SAME_OFFSET_S, MAX_OFFSETS = 30.0, 15
ON_TIME_SHARE = 0.75
SHORTEST_PICK_S, EDGE_S, RATE_WINDOW_S = 10.0, 1.0, 900
NEIGHBOURING_STOPS = 31
LONGEST_HAND_IN_S, BUSIEST_SHARE, USUAL_RATE_S, HAND_IN_REACH_S = 120.0, 0.05, 3600.0, 3.0
MIN_MATCH_SCORE = 3.0  # above the logarithm of the number of tags


class Timing:
    """Each stop is about as likely to hold a confirmation, so a second of a short stop is likelier than of a long."""

    def __init__(self, stops: Stops) -> None:
        self._stops = stops
        dwell_s = stops.end_s - stops.start_s + 2 * EDGE_S
        cycle_s = np.diff(stops.start_s, append=np.inf)
        cycle_s = np.where(cycle_s > 0, cycle_s, np.inf).clip(max=RATE_WINDOW_S / 5)
        self._rate_hz = 1 / np.maximum(dwell_s, SHORTEST_PICK_S)
        expected, took_s = (uniform_filter1d(each, NEIGHBOURING_STOPS) for each in (self._rate_hz * dwell_s, cycle_s))
        # The last element is for no stop.
        self._scores = np.log(1 - ON_TIME_SHARE + ON_TIME_SHARE * np.r_[self._rate_hz * took_s / expected, 0])

    def best_match(self, t_s: np.ndarray) -> tuple[int, slice, np.ndarray] | None:
        """The tag whose stops best fit a stretch of those times, that stretch, and the scores in it."""
        tags = self._stops.tags_heard(t_s[0], t_s[-1])
        if not len(tags):
            return None
        scores = self._tag_scores(tags, t_s)
        gains, firsts, ends = best_stretches(scores)
        best = gains.argmax()
        if gains[best] < np.log(len(tags)) + MIN_MATCH_SCORE:
            return None
        stretch = slice(firsts[best], ends[best])
        return int(tags[best]), stretch, scores[best, stretch]

    def _tag_scores(self, tags: np.ndarray, t_s: np.ndarray) -> np.ndarray:
        """A row for each tag, with the logarithm of how much likelier it makes a confirmation at each time."""
        stop = self._stops.latest(tags[:, None], t_s + EDGE_S)
        return self._scores[np.where(t_s <= self._stops.end_s[stop] + EDGE_S, stop, -1)]

    def rough_offsets(self, lines: Lines) -> Offsets | None:
        """Good to some seconds. Each eight hours propose an offset, and the lines then choose among all of those."""
        windows = self._busiest_users(lines)
        proposed = [self._best_lag(users_s) for users_s in windows]
        offsets_s: list[float] = []
        for _, lag_s in sorted((each for each in proposed if each[0] >= MIN_PROMINENCE), reverse=True):
            if len(offsets_s) >= MAX_OFFSETS:
                break
            for offset_s in lag_s, lag_s - SUMMER_TIME_S, lag_s + SUMMER_TIME_S:
                if all(abs(offset_s - known_s) > SAME_OFFSET_S + lines.blur_s for known_s in offsets_s):
                    offsets_s.append(offset_s)
        if not offsets_s:
            return None
        users_s = [times_s for window in windows for times_s in window]
        scores = np.hstack([[self._match_scores(each - offset_s) for offset_s in offsets_s] for each in users_s])
        return choose_offsets(np.array(offsets_s), np.concatenate(users_s), scores)

    def _match_scores(self, t_s: np.ndarray) -> np.ndarray:
        scores = np.zeros(len(t_s))
        if match := self.best_match(t_s):
            scores[match[1]] = match[2]
        return scores

    def _busiest_users(self, lines: Lines) -> list[list[np.ndarray]]:
        """For each window of time that has tags within reach, the times of the users who confirm most often."""
        bursts = np.flatnonzero(lines.is_timed)
        bursts = bursts[np.argsort(lines.wms_s[bursts], kind="stable")]
        times_s, first, windows = lines.wms_s[bursts], 0, []
        while first < len(bursts):
            start_s, end = times_s[first], int(np.searchsorted(times_s, times_s[first] + WINDOW_S))
            user = lines.user[bursts[first:end]]
            counts = np.bincount(user)
            # The very busiest may all be shared logins or machines, so the choice is spread over the busier half.
            ranked = np.argsort(-counts, kind="stable")[: (counts >= MIN_BURSTS).sum()]
            chosen = ranked[:: max(1, len(ranked) // (2 * USERS_IN_WINDOW))][:USERS_IN_WINDOW]
            if len(chosen) and len(self._stops.tags_heard(start_s - MAX_OFFSET_S, times_s[end - 1] + MAX_OFFSET_S)):
                windows.append([times_s[first:end][user == each] for each in chosen])
            first = end
        return windows

    def _best_lag(self, users_s: list[np.ndarray]) -> tuple[float, float]:
        """How far the lag stands out at which the users best correlate with any tags, and that lag."""
        start_s, end_s = min(each[0] for each in users_s), max(each[-1] for each in users_s)
        lags = 2 * MAX_OFFSET_S // LAG_STEP_S + 1
        size = fft.next_fast_len(lags + int(end_s - start_s) // LAG_STEP_S + 2, real=True)
        pulses = [
            np.bincount(np.rint((each - start_s) / LAG_STEP_S).astype(int)) / len(each) ** 0.5 for each in users_s
        ]
        spectra = [fft.rfft(each.astype(np.float32), size).conj() for each in pulses]
        tags = self._stops.tags_heard(start_s - MAX_OFFSET_S, end_s + MAX_OFFSET_S)
        best = np.zeros((len(users_s), lags), np.float32)
        for first in range(0, len(tags), BATCH_TAGS):
            signals = [self._signal(tag, start_s - MAX_OFFSET_S, size) for tag in tags[first : first + BATCH_TAGS]]
            of_tags = fft.rfft(np.array(signals, np.float32))
            for row, spectrum in zip(best, spectra, strict=True):
                np.maximum(row, fft.irfft(of_tags * spectrum, size)[:, :lags].max(0), out=row)
        fit = (best**2).sum(0)
        fit -= uniform_filter1d(fit, RATE_WINDOW_S // LAG_STEP_S)
        peak = int(fit.argmax())
        spread = fit[max(0, peak - 1800) : peak + 1800].std()
        return float(fit[peak] / spread) if spread else 0.0, float(MAX_OFFSET_S - peak * LAG_STEP_S)

    def _signal(self, tag: int, start_s: float, size: int) -> np.ndarray:
        """How likely a confirmation is at each step, against the quarter of an hour around it, in unit variance."""
        signal = self._likelihood(tag, start_s, size)
        signal -= uniform_filter1d(signal, RATE_WINDOW_S // LAG_STEP_S)
        return signal / np.sqrt(uniform_filter1d(signal**2, RATE_WINDOW_S // LAG_STEP_S).clip(0.02))

    def _likelihood(self, tag: int, start_s: float, size: int) -> np.ndarray:
        stops = self._stops
        first, end = np.searchsorted(stops.tag, [tag, tag + 1])
        edges = (np.array([stops.start_s[first:end] - EDGE_S, stops.end_s[first:end] + EDGE_S]) - start_s) / LAG_STEP_S
        firsts, ends = np.ceil(edges).clip(0, size).astype(int)
        steps, stop = members(firsts, ends)
        signal = np.zeros(size, np.float32)
        signal[steps] = np.sqrt(self._rate_hz[first + stop] * SHORTEST_PICK_S)
        return signal


class _WindowTiming(Timing):
    """A confirmation is as likely as there are stops within `reach_s` of it, each counted with its weight."""

    def __init__(self, stops: Stops, weights: np.ndarray, reach_s: float) -> None:
        super().__init__(stops)
        self._reach_s = reach_s
        self._edges_s = (stops.tag[:, None] * TAGS_APART_S + np.c_[stops.start_s, stops.end_s]).ravel()
        self._counts = np.cumsum(np.c_[np.zeros(len(weights)), weights])

    def _count(self, tag: np.ndarray | int, t_s: np.ndarray, reach_s: float) -> np.ndarray:
        before, after = (
            np.interp(tag * TAGS_APART_S + t_s + by_s, self._edges_s, self._counts) for by_s in (-reach_s, reach_s)
        )
        return after - before

    def _tag_scores(self, tags: np.ndarray, t_s: np.ndarray) -> np.ndarray:
        near_hz, usual_hz = (
            self._count(tags[:, None], t_s, reach_s) / (2 * reach_s) for reach_s in (self._reach_s, USUAL_RATE_S / 2)
        )
        return np.log(1 - ON_TIME_SHARE + ON_TIME_SHARE * near_hz / usual_hz.clip(1 / USUAL_RATE_S))

    def _likelihood(self, tag: int, start_s: float, size: int) -> np.ndarray:
        counts = self._count(tag, start_s + LAG_STEP_S * np.arange(size), self._reach_s)
        return counts * max(1, SHORTEST_PICK_S * 2 / self._reach_s)


def timing_for(lines: Lines, stops: Stops) -> Timing:
    """Drop-offs are among the places where people stand the most, and the stops there hold hand-ins, not picks."""
    if not (lines.blur_s or lines.by_hand_ins):
        return Timing(stops)
    standing = stops.sum_around(stops.dwell_s.clip(max=LONGEST_HAND_IN_S))
    busy = (standing / np.quantile(standing, 1 - BUSIEST_SHARE)).clip(max=1) ** 2
    weights = (stops.dwell_s / SHORTEST_PICK_S).clip(max=1) * (busy if lines.by_hand_ins else 1 - busy / 2)
    return _WindowTiming(stops, weights, max(lines.blur_s, HAND_IN_REACH_S))
