"""Faults that users report against tracking products, as far as they concern the estimator."""

import numpy as np
import pytest
from pytest import approx

from mlcore import estimate
from tests.walks import jittered, laps, still, straight

NEXT_TO_NOTHING_M_PER_HOUR = 20


@pytest.mark.parametrize("hz", [0.2, 0.5, 1, 2, 10, 100])
@pytest.mark.parametrize("noise_m", [0.1, 0.3])
def test_still_tag_walks_next_to_nothing(hz, noise_m):
    found = estimate(*still(3600, hz=hz, noise_m=noise_m))
    assert found.distance_m < NEXT_TO_NOTHING_M_PER_HOUR
    assert found.status_seconds["stationary"] > 3400
    assert found.coverage == 1


@pytest.mark.parametrize("hz", [1, 2, 10])
@pytest.mark.parametrize("apart_m", [0.4, 1, 2])
@pytest.mark.parametrize("every_s", [2, 5])
def test_still_tag_that_flips_between_two_positions_walks_next_to_nothing(hz, apart_m, every_s):
    t_s, xy_m = still(3600, hz=hz, noise_m=0.05)
    xy_m[:, 0] += apart_m * (t_s // every_s % 2)
    assert estimate(t_s, xy_m).distance_m < NEXT_TO_NOTHING_M_PER_HOUR


@pytest.mark.parametrize("hz", [2, 10])
@pytest.mark.parametrize("hold_s", [1, 2])
def test_feed_that_repeats_its_last_fix(hz, hold_s):
    t_s, xy_m, true_m = laps(hz=hz)
    held = xy_m[np.searchsorted(t_s // hold_s, t_s // hold_s)]
    assert estimate(t_s, held).distance_m == approx(true_m, rel=0.05)


@pytest.mark.parametrize("hz", [2, 10])
def test_feed_that_moves_only_after_a_metre(hz):
    t_s, xy_m, true_m = laps(hz=hz)
    for index in range(1, len(xy_m)):
        if np.hypot(*(xy_m[index] - xy_m[index - 1])) < 1:
            xy_m[index] = xy_m[index - 1]
    assert estimate(t_s, xy_m).distance_m == approx(true_m, rel=0.05)


@pytest.mark.parametrize("hz", [2, 10])
@pytest.mark.parametrize("angle", [0, 0.5])
def test_feed_that_rounds_to_a_metre(hz, angle):
    t_s, xy_m, true_m = laps(hz=hz)
    turned = xy_m @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]]
    assert estimate(t_s, turned.round()).distance_m == approx(true_m, rel=0.05)


def test_two_seconds_missing_in_every_ten():
    t_s, xy_m, true_m = laps()
    assert estimate(t_s[t_s % 10 < 8], xy_m[t_s % 10 < 8]).distance_m == approx(true_m, rel=0.05)
    t_s, xy_m = still(3600, noise_m=0.3)
    found = estimate(t_s[t_s % 10 < 8], xy_m[t_s % 10 < 8])
    assert found.distance_m < NEXT_TO_NOTHING_M_PER_HOUR
    assert found.coverage == 1


@pytest.mark.parametrize("sleep_s", [30, 300])
@pytest.mark.parametrize("noise_m", [0.1, 0.3])
def test_tag_that_sleeps_while_its_wearer_stands(sleep_s, noise_m):
    t_s, xy_m = straight(*[(20, 1.2, 1.2), (sleep_s + 3, 0, 0)] * 8, (20, 1.2, 1.2), noise_m=noise_m)
    awake = t_s % (sleep_s + 23) <= 23
    found = estimate(t_s[awake], xy_m[awake])
    assert found.coverage == 1
    assert found.status_seconds["stationary"] >= 8 * sleep_s
    assert found.distance_m == approx(9 * 24, rel=0.05)


@pytest.mark.parametrize("index", [0, 1, 200, -1])
def test_one_fix_far_away_changes_nothing(index):
    t_s, xy_m, _ = laps()
    without = estimate(t_s, xy_m).distance_m
    xy_m[index] += 28, 28
    assert estimate(t_s, xy_m).distance_m == approx(without, abs=1)


@pytest.mark.parametrize("seconds", [1, 3, 5])
def test_burst_of_outliers_changes_little(seconds):
    t_s, xy_m, true_m = laps()
    xy_m[(t_s % 50 > 10) & (t_s % 50 <= 10 + seconds)] += 5, 5
    assert estimate(t_s, xy_m).distance_m == approx(true_m, rel=0.02)


def test_zeros_and_blanks_are_rejected_and_counted():
    t_s, xy_m, _ = laps()
    clean = estimate(t_s, xy_m).distance_m
    xy_m[10:400:20], xy_m[15:400:40], xy_m[300:306, 0] = 0, np.nan, np.inf
    found = estimate(t_s, xy_m)
    assert found.rejected == 20 + 10 + 6
    assert found.distance_m == approx(clean, rel=0.005)


def test_walk_through_the_origin_loses_no_fix():
    t_s = np.arange(41) / 2
    assert estimate(t_s, np.c_[t_s - 10, t_s * 0]).rejected == 0


def test_order_and_repeats_change_nothing():
    t_s, xy_m, _ = laps()
    t_s, xy_m = np.r_[t_s, t_s[50:60]], np.r_[xy_m, xy_m[50:60] + 0.4]
    rows = np.random.default_rng(1).permutation(np.r_[np.arange(len(t_s)), np.arange(100)])
    assert estimate(t_s[rows], xy_m[rows]).timeline == estimate(t_s, xy_m).timeline


def test_ride_on_a_pallet_truck_is_not_walked():
    legs = (60, 1.2, 1.2), (10, 0, 0), (5, 0, 3.5), (600, 3.5, 3.5), (5, 3.5, 0), (10, 0, 0), (60, 1.2, 1.2)
    found = estimate(*straight(*legs))
    assert found.distance_m == approx(144, abs=3)
    assert found.ridden_m == approx(605 * 3.5, rel=0.02)
    assert found.status_seconds["riding"] == approx(610, abs=5)


def test_riding_speed_is_a_setting():
    trace = straight((120, 2, 2))
    assert estimate(*trace).ridden_m == 0
    assert estimate(*trace, riding_speed_mps=1.7).distance_m < 2


@pytest.mark.parametrize(("jump_m", "floors_named"), [(3, True), (60, True), (60, False)])
def test_jump_to_a_mezzanine_is_not_distance(jump_m, floors_named):
    t_s, xy_m, true_m = laps()
    upstairs = t_s > 100
    xy_m[upstairs] += jump_m
    found = estimate(t_s, xy_m, frame=upstairs if floors_named else None)
    assert found.distance_m == approx(true_m, rel=0.015)
    assert found.ridden_m == 0


def test_floor_that_flickers_on_shared_coordinates_loses_no_distance():
    t_s, xy_m, true_m = laps()
    assert estimate(t_s, xy_m, frame=np.arange(len(t_s)) % 2).distance_m == approx(true_m, rel=0.02)


def test_tag_that_repeats_one_coordinate_is_suspect():
    found = estimate(*still(7200, noise_m=0))
    assert found.status_seconds["suspect"] == 7200
    assert found.status_seconds["stationary"] == found.coverage == 0


def test_fixes_from_a_clock_that_lost_its_setting_are_rejected():
    t_s, xy_m, true_m = laps()
    t_s += 1.77e9
    t_s[[5, 9]] = 12, 4.07e9
    found = estimate(t_s, xy_m)
    assert found.rejected == 2
    assert found.distance_m == approx(true_m, rel=0.02)


def test_missing_hours_are_no_signal():
    found = estimate(*still(6.5 * 3600), span_s=(0, 8 * 3600))
    assert found.status_seconds["no_signal"] == 1.5 * 3600
    assert found.coverage == 0.8125


def test_silence_is_no_signal_unless_the_tag_rests_in_one_place():
    def unheard_s(before, after, seconds):
        return estimate(np.r_[before[0], after[0] + 60 + seconds], np.r_[before[1], after[1]]).status_seconds[
            "no_signal"
        ]

    there = straight((60, 1.2, 1.2))
    back = there[0], jittered(there[1][::-1], 0.01, 1)
    assert unheard_s(still(60), still(60), 600) == 0
    assert unheard_s(still(60), still(60), 660) == 660
    assert unheard_s(still(60), still(60, at=(58, 20)), 60) == 60
    assert unheard_s(there, back, 60) == 60
    assert unheard_s(still(60), still(60, at=(58, 20)), 10) == 0
