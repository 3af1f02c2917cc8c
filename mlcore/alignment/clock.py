"""The WMS's clock to the second, from where in their visits to the bins the confirmations fall."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import softmax

from mlcore.alignment.clock_changes import SUMMER_TIME_S, Offsets
from mlcore.alignment.codes import AGREE_M
from mlcore.alignment.findings import Clock, ClockPeriod
from mlcore.alignment.lines import Lines
from mlcore.alignment.stops import Stops
from mlcore.alignment.votes import SLACK_S

STOPS_AROUND = np.arange(-6, 7)
SEARCH_S = 45.0
MIN_LINES, SURE_LINES, SURE_SHARE = 10, 25, 0.3
EDGE_SHARE = 0.1  # of the visits, which may be confirmed just outside their stop
BUNCHED_S, BUNCHED_RATIO, NARROW_S = 4.0, 0.5, 12.0
TO_LEAVE_S, TO_CONFIRM_S = 1.0, 2.0  # the least that it takes after confirming, and after arriving
CLUSTER_S, CLUSTER_SHARE = 2.0, 0.35
TIME_ZONE_STEP_S, ROUNDING_S = 900.0, 2.0


@dataclass(frozen=True)
class Visits:
    """For the lines whose tag stood at the bin at about their time, when it came, settled and left."""

    line: np.ndarray
    arrived_s: np.ndarray
    settled_s: np.ndarray
    left_s: np.ndarray


def find_visits(lines: Lines, t_s: np.ndarray, tag: np.ndarray, expected_m: np.ndarray, stops: Stops) -> Visits:
    line = np.flatnonzero(lines.is_visit & (tag >= 0) & ~np.isnan(expected_m))
    stop = (stops.latest(tag[line], t_s[line])[:, None] + STOPS_AROUND).clip(0, len(stops.tag) - 1)
    apart_s = np.maximum(stops.start_s[stop] - t_s[line, None], t_s[line, None] - stops.end_s[stop])
    there = (stops.tag[stop] == tag[line, None]) & (np.abs(stops.at_m[stop] - expected_m[line, None]) < AGREE_M)
    there &= apart_s < SEARCH_S + lines.blur_s
    # A visit is a run of stops at the bin, and the one that is nearest in time counts.
    run, rows = np.cumsum(~there, axis=1), np.arange(len(line))
    own = there & (run == run[rows, np.where(there, apart_s, np.inf).argmin(1)][:, None])
    found = own.any(1)
    arrived_s, left_s = np.where(own, stops.start_s[stop], np.inf).min(1), np.where(own, stops.end_s[stop], 0).max(1)
    settled_s = np.where(own, stops.settled_s[stop], 0).max(1)
    return Visits(line[found], arrived_s[found], settled_s[found], left_s[found])


def exact_clock(lines: Lines, rough: Offsets, visits: Visits, followed: np.ndarray) -> tuple[Clock, np.ndarray]:
    """The clock, and each line's likeliest time on the tags' clock. `followed` marks the lines with a tag.

    Periods that differ by whole hours are one setting of the clock, which is judged by all of their lines. Those of a
    setting that too few lines bear out are left out.
    """
    hours, setting_s = np.divmod(rough.offset_s, SUMMER_TIME_S)
    setting, period_of_line = np.unique(setting_s.round(), return_inverse=True)[1], rough.period_of(lines.wms_s)
    witnesses = np.bincount(setting[period_of_line[visits.line]], minlength=len(setting))
    borne_out = np.flatnonzero(witnesses[setting] >= MIN_LINES)
    firsts = borne_out[np.diff(rough.offset_s[borne_out], prepend=np.inf) != 0]
    periods: list[ClockPeriod] = []
    t_s, weights, slack_s = lines.wms_s.copy(), lines.stands_for[visits.line], SLACK_S + lines.blur_s
    for first, end in zip(firsts, np.r_[firsts[1:], len(rough.offset_s)], strict=False):
        in_period = (period_of_line >= (first if periods else 0)) & (period_of_line < end)
        in_setting = setting[period_of_line] == setting[first]
        own = in_setting[visits.line]
        # The setting's smallest offset is the one that is estimated, since a clock that is right is recognised best.
        smallest = np.where(setting == setting[first], np.abs(rough.offset_s), np.inf).argmin()
        extra_s = SUMMER_TIME_S * (hours - hours[smallest])
        wms_s = (lines.wms_s - extra_s[period_of_line])[visits.line]
        least_s, most_s = (wms_s - visits.left_s)[own], (wms_s - visits.arrived_s)[own]
        if lines.blur_s:
            middle_s, offset_s, low_s, high_s = _offset_of_minutes_s(least_s, most_s, lines.blur_s)
        else:
            offset_s, low_s, high_s = _offset_s(least_s, most_s, (wms_s - visits.settled_s)[own])
            middle_s = offset_s
        t_s[in_period] -= middle_s + extra_s[first]
        offset_s, low_s, high_s = (each + float(extra_s[first]) for each in (offset_s, low_s, high_s))
        fits, fits_as_stated = (
            (least_s - slack_s <= each) & (each <= most_s + slack_s) for each in (middle_s, middle_s - offset_s)
        )
        counted = np.where(in_period[visits.line], weights, 0)[own]
        explained, as_stated = (int(counted[each].sum()) for each in (fits, fits_as_stated))
        enough = fits.sum() >= max(SURE_LINES, SURE_SHARE * (in_setting & followed & lines.is_visit).sum())
        sure = bool(enough and not rough.doubtful[first])
        since_s = float(rough.since_s[first] if periods else lines.wms_s.min())
        periods.append(ClockPeriod(since_s, offset_s, low_s, high_s, int(in_period.sum()), explained, as_stated, sure))
    return Clock(periods), t_s


def _offset_of_minutes_s(least_s: np.ndarray, most_s: np.ndarray, blur_s: float) -> tuple[float, float, float, float]:
    """The offset to the middle of the minute that a line was confirmed in, the clock's offset, and its range.

    Measured from the moment of the visit at which people confirm, the lines fill just one minute. Whether the minutes
    were cut or rounded cannot be seen. They are taken as cut, unless rounding makes the offset a whole time zone.
    """
    trials_s = np.median(least_s + most_s) / 2 + np.arange(-2 * SEARCH_S, 2 * SEARCH_S)
    counts, middles_s = [], []
    for share in np.linspace(0, 1, 5):
        offsets_s = np.sort(least_s + TO_LEAVE_S + share * (most_s - TO_CONFIRM_S - least_s - TO_LEAVE_S))
        inside = np.searchsorted(offsets_s, trials_s + blur_s) - np.searchsorted(offsets_s, trials_s - blur_s)
        inside = gaussian_filter1d(inside.astype(float), ROUNDING_S)
        counts.append(inside.max())
        middles_s.append(trials_s[inside.argmax()])
    middle_s = float(round(softmax(counts) @ middles_s))
    error_s = ROUNDING_S + 2 * blur_s / np.sqrt(len(least_s))
    low_s, high_s = min(middles_s) - error_s, max(middles_s) + blur_s + error_s
    zone_s = round(middle_s / TIME_ZONE_STEP_S) * TIME_ZONE_STEP_S
    offset_s = zone_s if low_s <= zone_s <= high_s else middle_s + blur_s
    return middle_s, offset_s, float(np.floor(low_s)), float(np.ceil(high_s))


def _offset_s(least_s: np.ndarray, most_s: np.ndarray, if_settling_s: np.ndarray) -> tuple[float, float, float]:
    """The offset, and the range of those that fit, given the range in which each line falls in its visit.

    Those who confirm as they leave, or as they arrive, give the range a sharp edge. If it has none but is narrow, the
    latest confirmations mark the leaving, since the earliest must still wait for the pick. People who stay on
    for long may confirm as they settle, for which `if_settling_s` has each line's offset.
    """
    trials_s = np.median(least_s + most_s) / 2 + np.arange(-2 * SEARCH_S, 2 * SEARCH_S, 0.25)
    fitting = np.searchsorted(np.sort(least_s), trials_s, "right") - np.searchsorted(np.sort(most_s), trials_s)
    best_s = trials_s[fitting.argmax()]
    on_time = (least_s - SLACK_S <= best_s) & (best_s <= most_s + SLACK_S)
    low_s, inner_low_s = np.quantile(least_s[on_time], [1 - EDGE_SHARE, 0.5])
    high_s, inner_high_s = np.quantile(most_s[on_time], [EDGE_SHARE, 0.5])
    leaving_spread_s, arriving_spread_s = low_s - inner_low_s, inner_high_s - high_s
    middle_s, has_edge = (low_s + high_s) / 2, True
    if leaving_spread_s < min(BUNCHED_S, BUNCHED_RATIO * arriving_spread_s):
        offset_s = min(low_s + TO_LEAVE_S, middle_s)
    elif arriving_spread_s < min(BUNCHED_S, BUNCHED_RATIO * leaving_spread_s):
        offset_s = max(high_s - TO_CONFIRM_S, middle_s)
    elif high_s - low_s <= NARROW_S:
        offset_s = min(low_s + TO_LEAVE_S, middle_s)
    elif (settling_s := _cluster_s(if_settling_s[on_time], low_s, high_s)) is not None:
        offset_s = settling_s
    else:
        offset_s, has_edge = middle_s, False
    low_s, high_s = min(low_s, offset_s - ROUNDING_S), max(high_s, offset_s + ROUNDING_S)
    # Clocks that are set over the network differ by a time zone or not at all.
    zone_s = round(offset_s / TIME_ZONE_STEP_S) * TIME_ZONE_STEP_S
    if abs(zone_s - offset_s) <= ROUNDING_S or (low_s <= zone_s <= high_s and not (has_edge and zone_s)):
        offset_s = zone_s
    return float(round(offset_s)), float(np.floor(low_s)), float(np.ceil(high_s))


def _cluster_s(offsets_s: np.ndarray, low_s: float, high_s: float) -> float | None:
    """The offset in that range on which many of them agree, if there is one."""
    trials_s = np.arange(low_s, high_s)
    near = np.abs(offsets_s - trials_s[:, None]) <= CLUSTER_S
    best = near[near.sum(1).argmax()]
    return float(np.median(offsets_s[best])) if best.mean() >= CLUSTER_SHARE else None
