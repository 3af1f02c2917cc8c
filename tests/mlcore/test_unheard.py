"""Ranges for time that nothing observed, and for a scale that nobody calibrated."""

import numpy as np
import pytest
from pytest import approx

from mlcore import Status, estimate
from mlcore.distance.errors import Calibration, Errors
from mlcore.distance.unheard import ANYONES_PACE, Pace, with_unheard_walk
from mlcore.evaluation.gaps import range_ends, simulated_shifts
from tests.walks import laps

HOUR = 7200
WORK = np.resize(np.repeat([Status.LONG_RANGE, Status.STATIONARY], 60), HOUR)  # 1,800 m at 1 m/s


def added_m(*hours, usual=ANYONES_PACE):
    status = np.concatenate([np.broadcast_to(each, HOUR) for each in hours]).astype(np.uint8)
    errors = with_unheard_walk(Errors(0, 0), status, 500 * (status == Status.LONG_RANGE), usual)
    return errors.unobserved_low_m, errors.unobserved_m


@pytest.mark.parametrize("role", ["picker", "packer"])
def test_range_of_a_shift_with_a_quarter_unheard_holds_the_truth_and_ends_near_it(role):
    low, high = range_ends(simulated_shifts(role, range(20, 23)), 0.25, 3, np.random.default_rng(0)).T
    assert np.mean((low < 1) & (high > 1)) >= 0.9 and np.median(high) < 1.15


def test_unheard_hours_between_heard_ones_raise_both_ends_but_one_may_be_a_break():
    least_m, most_m = added_m(WORK, WORK, WORK, *[Status.NO_SIGNAL] * 3, WORK, WORK)
    assert 1800 < least_m < 2 * 1800 and 3 * 1800 < most_m < 4 * 1800


@pytest.mark.parametrize(
    "hours",
    [
        (WORK, WORK, Status.NO_SIGNAL, Status.NO_SIGNAL),
        (Status.NO_SIGNAL, Status.NO_SIGNAL, WORK, WORK),
        (WORK, Status.PARKED, Status.PARKED, WORK),
    ],
)
def test_someone_may_have_been_absent_at_either_end_or_while_their_tag_lay_somewhere(hours):
    least_m, most_m = added_m(*hours)
    assert least_m == 0 and 2 * 1800 < most_m < 3 * 1800


def test_breaks_add_nothing_and_nobody_walks_more_than_nonstop():
    assert added_m(WORK, Status.OFF_DUTY, WORK) == (0, 0)
    assert added_m(Status.NO_SIGNAL, usual=Pace(1, 1))[1] == approx(1.4 * 3600)


@pytest.mark.parametrize("scale", [0.92, 1.09])
def test_uncalibrated_range_allows_for_an_installation_whose_metre_is_off(scale):
    t_s, xy_m, true_m = laps()
    found = estimate(t_s, xy_m * scale)
    assert found.distance_low_m < true_m < found.distance_high_m


def test_small_room_widens_only_an_uncalibrated_range():
    assert Calibration().over(5).scale_error > Calibration().over(80).scale_error == approx(0.06, abs=0.001)
    assert Calibration(1.02, 0.01).over(5) == Calibration(1.02, 0.01)
