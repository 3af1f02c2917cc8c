"""Links that stall, placeholders, and two tags under one id, beside the sound feeds that resemble them."""

import numpy as np
import pytest
from pytest import approx

from mlcore import estimate
from mlcore.simulation.warehouse import simulate_shift
from mlcore.traces.fixes import usable_fixes
from tests.walks import laps, on_arrival, still, straight

STOP_AND_GO = [(20, 1.2, 1.2), (30, 0, 0)] * 6 + [(20, 1.2, 1.2)]


@pytest.fixture(scope="module")
def picking():
    trace = simulate_shift(1800, seed=2)
    return trace.t_s, trace.xy_m, estimate(trace.t_s, trace.xy_m).distance_m


@pytest.mark.parametrize("apart_s", [0, 0.0003, 0.003, 0.02])
@pytest.mark.parametrize(("stall_s", "every_s"), [(15, 60), (3, 10), (5, 5), (120, 300)])
def test_backlog_that_is_timed_on_arrival_loses_no_distance(picking, stall_s, every_s, apart_s):
    t_s, xy_m, distance_m = picking
    found = estimate(on_arrival(t_s, stall_s, every_s, apart_s), xy_m)
    assert found.distance_m == approx(distance_m, rel=0.02)
    assert (found.ridden_m, found.reliable) == (0, True)
    assert found.coverage > 0.99


@pytest.mark.parametrize("hz", [0.5, 2, 10, 50])
def test_trace_that_begins_with_a_backlog_is_whole_at_any_rate(hz):
    t_s, xy_m, true_m = laps(hz=hz)
    assert estimate(on_arrival(t_s, 15, 60, 0.001), xy_m).distance_m == approx(true_m, rel=0.02)


def test_backlog_with_one_time_may_come_newest_first_or_in_no_order(picking):
    t_s, xy_m, distance_m = picking
    t_s = on_arrival(t_s, 15, 60, 0)
    assert estimate(t_s[::-1], xy_m[::-1]).timeline == estimate(t_s, xy_m).timeline
    by_place, shuffled = np.lexsort((*xy_m.T[::-1], t_s)), np.random.default_rng(0).permutation(len(t_s))
    rebuilt = estimate(t_s[by_place], xy_m[by_place])
    assert rebuilt.distance_m == approx(distance_m, rel=0.04)
    assert estimate(t_s[shuffled], xy_m[shuffled]).timeline == rebuilt.timeline


def test_backlog_of_a_still_tag_is_no_walk():
    t_s, xy_m = still(1200, noise_m=0.2)
    t_s = on_arrival(t_s, 15, 60, 0)
    by_place = np.lexsort((*xy_m.T[::-1], t_s))
    assert estimate(t_s, xy_m).distance_m == estimate(t_s[by_place], xy_m[by_place]).distance_m == 0


def test_what_a_full_buffer_dropped_stays_unobserved():
    t_s, xy_m, true_m = laps()
    kept = (t_s < 60) | (t_s >= 90)
    found = estimate(np.where((t_s >= 90) & (t_s < 105), 105, t_s)[kept], xy_m[kept])
    assert found.status_seconds["no_signal"] == approx(30, abs=1)
    assert found.distance_m == approx(true_m - 30 * 1.2, rel=0.02)


def test_backlog_of_a_tag_that_slows_down_at_rest():
    t_s, xy_m = straight(*STOP_AND_GO, hz=10)
    sent = (t_s % 50 <= 21) | (np.arange(len(t_s)) % 50 == 0)
    found = estimate(on_arrival(t_s[sent], 25, 60, 0.002), xy_m[sent])
    assert found.distance_m == approx(7 * 24, rel=0.03)
    assert found.coverage == 1


@pytest.mark.parametrize("hz", [2, 10, 25, 100])
@pytest.mark.parametrize("at_rest_s", [1, 5, 30])
def test_tag_that_wakes_or_speeds_up_keeps_its_times(hz, at_rest_s):
    t_s, xy_m = straight(*STOP_AND_GO, hz=hz)
    sent = (t_s % 50 <= 21) | (np.arange(len(t_s)) % (hz * at_rest_s) == 0)
    assert (usable_fixes(t_s[sent], xy_m[sent]).t_s == t_s[sent]).all()


def test_real_silence_stays_one_in_a_feed_that_batches_by_the_second():
    t_s, xy_m, true_m = laps(hz=10)
    heard = (t_s < 100) | (t_s >= 130)
    found = estimate(np.floor(t_s[heard]), xy_m[heard])
    assert found.status_seconds["no_signal"] == approx(30, abs=1.5)
    assert found.distance_m == approx(true_m - 30 * 1.2, rel=0.02)


@pytest.mark.parametrize("hz", [1, 2, 10])
@pytest.mark.parametrize("seconds", [10, 30])
@pytest.mark.parametrize("value", [(-1, -1), (9999, 9999), (50, 20), "last"])
def test_placeholder_is_unobserved(value, seconds, hz):
    t_s, xy_m, true_m = laps(hz=hz)
    lost = (t_s % 100 >= 40) & (t_s % 100 < 40 + seconds) & (t_s < 200)
    xy_m[lost] = xy_m[np.searchsorted(t_s, t_s[lost] // 100 * 100 + 40)] if value == "last" else value
    found = estimate(t_s, xy_m)
    assert found.status_seconds["no_signal"] == approx(lost.sum() / hz, abs=3.5)
    assert (found.ridden_m, found.rejected) == (0, lost.sum())
    assert found.distance_low_m < true_m < found.distance_high_m


def test_placeholder_at_either_end_is_unobserved():
    t_s, xy_m, _ = laps()
    xy_m[:60] = xy_m[-60:] = -1
    assert estimate(t_s, xy_m).status_seconds["no_signal"] == approx(60, abs=1)


def test_stand_between_two_placeholders_is_kept_though_it_repeats_too():
    t_s, xy_m = straight((20, 1.2, 1.2), (150, 0, 0), (20, 1.2, 1.2), noise_m=0)
    xy_m[((t_s >= 50) & (t_s < 80)) | ((t_s >= 110) & (t_s < 140))] = 30, 23
    found = estimate(t_s, xy_m)
    assert found.status_seconds["no_signal"] == approx(60, abs=2)
    assert found.status_seconds["stationary"] == approx(90, abs=3)


@pytest.mark.parametrize("hz", [0.5, 2, 10])
@pytest.mark.parametrize("feed", ["filtered", "grid", "deadband", "locked", "held", "outliers"])
def test_stand_that_repeats_its_position_is_no_placeholder(feed, hz):
    t_s, xy_m = straight(*STOP_AND_GO, hz=hz, noise_m=0)
    if feed == "grid":
        xy_m = (xy_m / 2).round() * 2
    if feed == "held":
        xy_m = xy_m[np.searchsorted(t_s // 5, t_s // 5)]
    if feed == "outliers":
        xy_m[(t_s % 50 > 25) & (t_s % 50 < 45) & (t_s % 10 < 2)] += 0, 8
    for index in range(1, len(t_s)):
        held_within_m = {"deadband": 2, "locked": 3 if t_s[index] % 50 < 4 else 0}.get(feed, 0)
        if np.hypot(*(xy_m[index] - xy_m[index - 1])) < held_within_m:
            xy_m[index] = xy_m[index - 1]
    found = estimate(t_s, xy_m)
    assert (found.rejected, found.coverage) == (0, 1)


@pytest.mark.parametrize(("hz", "other_hz"), [(2, 2), (0.5, 0.5), (10, 10), (10, 1)])
@pytest.mark.parametrize("later_s", [0, 0.05, 0.25])
@pytest.mark.parametrize("other", ["beside", "still"])
def test_two_tags_under_one_id_are_unreliable(other, later_s, hz, other_hz):
    t_s, xy_m, _ = laps(hz=hz)
    other_s, other_m = laps(hz=other_hz, seed=1)[:2] if other == "beside" else still(250, hz=other_hz, at=(50, 25))
    found = estimate(np.r_[t_s, other_s + later_s], np.r_[xy_m, np.add(other_m, (0, 12))])
    assert not found.reliable
    assert found.status_seconds["suspect"] > 200


def test_second_tag_for_a_minute_costs_only_that_minute():
    t_s, xy_m, true_m = laps(30)
    found = estimate(np.r_[t_s, t_s[200:320] + 0.2], np.r_[xy_m, np.add(xy_m[200:320], (0, 12))])
    assert found.reliable and found.status_seconds["suspect"] == approx(60, abs=2)
    assert found.distance_low_m < true_m < found.distance_high_m


def test_frequent_outliers_are_not_a_second_tag():
    t_s, xy_m, true_m = laps(hz=10)
    rng = np.random.default_rng(0)
    wild = rng.random(len(t_s)) < 0.05
    xy_m[wild] += rng.normal(0, 10, (wild.sum(), 2))
    found = estimate(t_s, xy_m)
    assert (found.coverage, found.reliable) == (1, True)
    assert found.distance_m == approx(true_m, rel=0.02)
