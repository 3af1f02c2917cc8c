"""A trace as the network reads it: an even series of hops, with how well each was measured."""

from dataclasses import dataclass

import numpy as np

from mlcore.runs import covered, equal_runs
from mlcore.statuses import STEP_S, Status
from mlcore.traces.doubles import find_doubled
from mlcore.traces.fixes import Fixes
from mlcore.traces.readings import Readings, impossible_hops, knot_of, readings_of, without_hops
from mlcore.traces.silences import find_silences, find_stuck, longest_bridged_s

KEPT_SILENT_STEPS = 4  # on each side of a silence, to show the network where it is
CHANNELS = ("hop_x", "hop_y", "heard", "gap", "fixes", "jitter", "repeats")
STEP_MARGIN_M, BRISK_MPS = 0.5, 2.0
MEDIAN_BEND_PER_NOISE = 2.884  # of the second differences of white noise: sqrt(6 * 2 ln 2)


@dataclass(frozen=True)
class ResampledTrack:
    """`channels` has a column for each of the span's `steps`, which leave out most of every silence."""

    channels: np.ndarray
    steps: np.ndarray
    knots_s: np.ndarray  # when each of those steps starts
    status: np.ndarray  # for the whole span; LONG_RANGE stands for all that is left to the network
    noise_m: float
    rate_hz: float
    doubled_share: float  # of the time heard, in which two tags seem to have had this id

    @property
    def hops_m(self) -> np.ndarray:
        return self.channels[0] + 1j * self.channels[1].astype(float)

    @property
    def heard(self) -> np.ndarray:
        return self.channels[CHANNELS.index("heard")] > 0


def resample_track(fixes: Fixes, start_s: float, length: int) -> ResampledTrack:
    """Resamples at least one fix to `length` half-second steps from `start_s`."""
    t_s = fixes.t_s - start_s
    at_m = without_hops(fixes.at_m, _jumps_between_frames(fixes))
    readings = readings_of(t_s, at_m)
    noise_m = _noise_m(readings)
    bridged_s = longest_bridged_s(t_s)
    silences = find_silences(t_s, fixes.unplaced_s - start_s, bridged_s, readings, noise_m)
    doubled = find_doubled(t_s, at_m)

    status = np.full(length, Status.LONG_RANGE, np.uint8)
    silent = np.zeros(length, bool)
    for found in (find_stuck(t_s, at_m), doubled, silences):
        for first, end, code in zip(knot_of(found.start_s), knot_of(found.end_s), found.status, strict=True):
            if code != Status.STATIONARY or Status.SUSPECT not in status[first : first + 1]:
                status[first:end] = code
            silent[first:end] = True
    first, end = min(int(knot_of(t_s[0])), length - 1), max(int(knot_of(t_s[-1])), 1)
    for edge, edge_s, beside in (slice(first), t_s[0], first), (slice(end, None), length * STEP_S - t_s[-1], end - 1):
        status[edge], silent[edge] = (
            (Status.NO_SIGNAL, True) if edge_s > bridged_s else (status[beside], silent[beside])
        )

    starts, ends = equal_runs(silent)
    long = silent[starts] & (ends - starts > 2 * KEPT_SILENT_STEPS)
    steps = np.flatnonzero(~covered(length, starts[long] + KEPT_SILENT_STEPS, ends[long] - KEPT_SILENT_STEPS))
    # Knots follow the tag's own beat, since a position halfway between two fixes would cut corners.
    knots_s = steps * STEP_S + np.median(readings.t_s - knot_of(readings.t_s) * STEP_S)

    impossible = impossible_hops(readings)
    across = np.searchsorted(readings.t_s, (silences.start_s + silences.end_s) / 2) - 1
    impossible[across[(across >= 0) & (across < len(impossible))]] = True
    channels = _channels(readings, without_hops(readings.at_m, impossible), knots_s)
    channels[CHANNELS.index("heard")] = 1
    channels[CHANNELS.index("repeats")] = np.interp(knots_s, t_s, np.r_[False, at_m[1:] == at_m[:-1]])
    channels[:, silent[steps]] = 0
    heard_s = t_s[-1] - t_s[0] - (silences.end_s - silences.start_s).sum()
    if heard_s <= 0:
        return ResampledTrack(channels, steps, knots_s, status, noise_m, 0.0, 0.0)
    doubled_s = (doubled.end_s - doubled.start_s).sum()
    return ResampledTrack(
        channels, steps, knots_s, status, noise_m, float((len(t_s) - 1) / heard_s), float(doubled_s / heard_s)
    )


def _jumps_between_frames(fixes: Fixes) -> np.ndarray:
    """A floor may have its own coordinates. Where the hop is an ordinary step, the two share theirs."""
    jumps = fixes.frame[1:] != fixes.frame[:-1]
    before = np.flatnonzero(jumps)
    interval_s = np.minimum(fixes.t_s[before + 1] - fixes.t_s[before], 1)
    jumps[before] = np.abs(fixes.at_m[before + 1] - fixes.at_m[before]) > STEP_MARGIN_M + BRISK_MPS * interval_s
    return jumps


def _channels(readings: Readings, at_m: np.ndarray, knots_s: np.ndarray) -> np.ndarray:
    channels = np.zeros((len(CHANNELS), len(knots_s)), np.float32)
    place = np.interp(knots_s, readings.t_s, np.arange(len(at_m)))
    hops_m = np.interp(knots_s + STEP_S, readings.t_s, at_m) - np.interp(knots_s, readings.t_s, at_m)
    nearest = np.rint(place).astype(int)
    gap_s = np.abs(knots_s - readings.t_s[nearest])
    measured = gap_s <= STEP_S / 2
    channels[0], channels[1] = hops_m.real, hops_m.imag
    channels[CHANNELS.index("gap")] = np.log1p(np.minimum(gap_s, 10) / 0.2)
    channels[CHANNELS.index("fixes")] = np.log1p(np.minimum(readings.fixes[nearest], 15)) * measured
    channels[CHANNELS.index("jitter")] = np.log1p(np.minimum(readings.jitter_m[nearest], 5) / 0.02) * measured / 2
    return channels


def _noise_m(readings: Readings) -> float:
    """Along one axis, from how far each reading lies off the line between its neighbours."""
    bends_m = np.abs(np.diff(readings.at_m, 2))
    return float(np.median(bends_m)) / MEDIAN_BEND_PER_NOISE if len(bends_m) > 4 else 0.0
