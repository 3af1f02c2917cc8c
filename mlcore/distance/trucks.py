"""Telling a ride from a walk by the tag on the truck, where speed alone cannot."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mlcore.runs import covered, long_runs, true_runs
from mlcore.statuses import STEP_S, UNOBSERVED, Status

SMOOTHING_S = 1.0
MAX_GAP_S = 10.0
# A truck's tag is on its mast or roof, and a pedestrian truck's operator is at the end of the tiller.
ON_BOARD_M, AT_THE_TILLER_M = 2.4, 3.5
ROLLING_MPS = 0.3
MAX_APART_S = 2.0
MIN_TOGETHER_M = 4.0
MAX_SLIP = 0.4  # how far one may move against the other, as a share of the way
EDGE_STEPS = 3
RESTING_MPS = 0.5
STEADY_M = 0.2  # the standard deviation of a rider's distance from the truck's tag
MIN_STEADY_TRAVEL_M = 10.0
MIN_TAGGED_RIDE_S = 60
DRIVERS_SHARE = 0.75
MANOEUVRING_MPS = 0.95  # faster than anyone works a shelf


@dataclass(frozen=True)
class StepPositions:
    """Where a tag was at the middle of each step, smoothed; NaN where it is not known."""

    at_m: np.ndarray
    floor: np.ndarray

    @classmethod
    def of(cls, t_s: np.ndarray, at_m: np.ndarray, floor: np.ndarray, steps: int) -> "StepPositions":
        """Interpolates fixes that are in time order."""
        from scipy.ndimage import gaussian_filter1d

        if not len(t_s):
            return cls(np.full(steps, np.nan + 0j), np.zeros(steps, int))
        middles_s = (np.arange(steps) + 0.5) * STEP_S
        nearest = np.rint(np.interp(middles_s, t_s, np.arange(len(t_s)))).astype(int)
        x, y = (
            gaussian_filter1d(_median_of_five(np.interp(middles_s, t_s, axis)), SMOOTHING_S / STEP_S / 2)
            for axis in (at_m.real, at_m.imag)
        )
        return cls(np.where(np.abs(t_s[nearest] - middles_s) <= MAX_GAP_S / 2, x + 1j * y, np.nan), floor[nearest])


def _median_of_five(values: np.ndarray) -> np.ndarray:
    """A median filter of width five, several times faster than scipy's."""
    a, b, c, d, e = sliding_window_view(np.pad(values, 2, "symmetric"), len(values))
    low, high = np.maximum(np.minimum(a, b), np.minimum(c, d)), np.minimum(np.maximum(a, b), np.maximum(c, d))
    return np.maximum(np.minimum(low, high), np.minimum(np.maximum(low, high), e))


def moving_with(person: StepPositions, truck: StepPositions, within_m: float) -> np.ndarray:
    """The steps in which the truck rolls and the person keeps their place beside it."""
    steps, offset_m = len(person.at_m), person.at_m - truck.at_m
    near = (np.abs(offset_m) < within_m) & (person.floor == truck.floor)
    if steps < 5 or not near.any():
        return np.zeros(steps, bool)
    near |= ~long_runs(~near, MAX_APART_S / STEP_S + 1)
    speed_mps, own_mps = _speeds_mps(truck.at_m), _speeds_mps(person.at_m)
    starts, ends = true_runs(near & (speed_mps > ROLLING_MPS))
    # By lengths alone, since the offset between the two tags swings round with the truck.
    travelled_m, slip_m = (
        _range_sums(each * STEP_S, starts, ends) for each in (speed_mps, np.abs(speed_mps - own_mps))
    )
    along = slip_m < MAX_SLIP * travelled_m + 0.3
    # Shunting a metre or two counts if they went further together without parting in between.
    stay = np.cumsum(~near)[starts]
    together = along & (np.bincount(stay, travelled_m * along)[stay] >= MIN_TOGETHER_M)
    return covered(steps, starts[together] - 1, ends[together] + 1)


def on_board(person: StepPositions, truck: StepPositions) -> np.ndarray:
    """The steps in which the person rides the truck, and does not just walk the same way beside it.

    A rider is there when it sets off and when it stops, and either rests with it then or keeps one distance from it.
    """
    together = moving_with(person, truck, ON_BOARD_M)
    if not together.any():
        return together
    steps, apart_m = len(together), np.abs(person.at_m - truck.at_m)
    speed_mps, own_mps = _speeds_mps(truck.at_m), _speeds_mps(person.at_m)
    starts, ends = true_runs(speed_mps > ROLLING_MPS)
    near = ~(apart_m > ON_BOARD_M)  # as far as is known

    def at_both_ends(mask: np.ndarray) -> np.ndarray:
        first, last = (
            _range_sums(mask, (edges - EDGE_STEPS).clip(0), (edges + EDGE_STEPS).clip(0, steps)) > 0
            for edges in (starts, ends)
        )
        return (first | (starts == 0)) & (last | (ends == steps))

    known = ~np.isnan(apart_m)
    count, sum_m, sum_m2 = (_range_sums(np.where(known, apart_m**power, 0), starts, ends) for power in range(3))
    steady = sum_m2 * count - sum_m**2 <= (STEADY_M * count) ** 2
    steady &= _range_sums(speed_mps * STEP_S, starts, ends) >= MIN_STEADY_TRAVEL_M
    rides = at_both_ends(near & (own_mps < RESTING_MPS)) | (at_both_ends(near) & steady)
    certain = together & covered(steps, starts[rides] - 1, ends[rides] + 1)
    # Noise hides how some rides begin or end, so the truck's own driver gets the benefit of the doubt.
    is_driver = certain.sum() >= max(MIN_TAGGED_RIDE_S / STEP_S, DRIVERS_SHARE * together.sum())
    return together if is_driver else certain


def _speeds_mps(at_m: np.ndarray) -> np.ndarray:
    return np.nan_to_num(np.pad(np.abs(at_m[4:] - at_m[:-4]), 2, "edge") / (4 * STEP_S))


def _range_sums(values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    running = np.r_[0, np.cumsum(values)]
    return running[ends] - running[starts]


def with_trucks(
    status: np.ndarray,
    step_mm: np.ndarray,
    person: StepPositions,
    ride_on: Iterable[StepPositions],
    walk_behind: Iterable[StepPositions],
    *,
    drives: bool,
) -> np.ndarray:
    """Corrects the statuses by the trucks' tags. A driver who rode no tagged truck is uncertain while travelling."""
    riding, following = np.zeros((2, len(status)), bool)
    for truck in ride_on:
        riding |= on_board(person, truck)
    for truck in walk_behind:
        following |= moving_with(person, truck, AT_THE_TILLER_M)
    status = np.where(riding & ~np.isin(status, UNOBSERVED), np.uint8(Status.RIDING), status)
    status[following & ~riding & (status == Status.RIDING)] = Status.LONG_RANGE
    if drives and riding.sum() * STEP_S < min(MIN_TAGGED_RIDE_S, 0.3 * STEP_S * (status >= Status.LONG_RANGE).sum()):
        quick = (status == Status.SHORT_RANGE) & long_runs(step_mm > MANOEUVRING_MPS * STEP_S * 1000, 3)
        status[((status == Status.LONG_RANGE) | quick) & ~following] = Status.UNCERTAIN
    return status
