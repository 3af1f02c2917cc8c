"""Motion that looks like a walk and is none, and walks that look like none. All of it is simulated."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

import mlcore
from mlcore import pdr
from mlcore.model_file import read_model, shipped_model
from mlcore.pdr.beside_tag import combined
from mlcore.pdr.estimator import Doubt
from mlcore.pdr.gait import SCREEN_PREFIX
from mlcore.pdr.stride import Carry
from mlcore.simulation import phone, rides
from tests.phones import USUAL, steady

SHIPPED = read_model(shipped_model("pdr-gait").read_bytes())
UNSCREENED = replace(
    SHIPPED, weights={name: each for name, each in SHIPPED.weights.items() if not name.startswith(SCREEN_PREFIX)}
).to_bytes()
T_S = np.arange(6000) / 50


def estimate(acceleration, model=None):
    return pdr.estimate(pdr.recording_of(np.arange(len(acceleration)) / 50, acceleration), model=model)


def wiping():
    return np.c_[4 * np.sin(2 * np.pi * 0.9 * T_S), 0 * T_S, 9.81 + 0 * T_S]


def test_rhythm_that_is_not_counted_makes_a_figure_unreliable_and_widens_its_range():
    walk = steady(60).felt.with_gravity
    found = estimate(np.r_[walk, wiping()])
    assert found.doubt == Doubt.UNEXPLAINED and found.distance_m == pytest.approx(estimate(walk).distance_m, abs=3)
    assert found.distance_high_m > found.distance_m + 120 * 1.3
    shift = combined(mlcore.estimate([0, 2000], [[0, 1], [30, 1]]), [(found, 10)])
    assert not shift.reliable and shift.distance_high_m > found.distance_m + 120 * 1.3


def test_a_little_unexplained_rhythm_in_much_walking_does_not_matter():
    assert estimate(np.r_[steady(300).felt.with_gravity, wiping()[:1000]]).reliable


def test_model_without_a_screen_gives_no_plain_figure_without_gravity():
    log = steady().felt
    assert estimate(log.without_gravity, UNSCREENED).doubt == Doubt.AMBIGUOUS
    assert estimate(log.with_gravity, UNSCREENED).reliable


def test_screen_leaves_a_usual_walk_alone():
    log = steady().felt
    for acceleration in log.with_gravity, log.without_gravity:
        found = estimate(acceleration)
        assert found.reliable and np.array_equal(found.step_mm, estimate(acceleration, UNSCREENED).step_mm)


def test_seat_that_bounces_at_a_walkers_cadence_goes_nowhere():
    noise = np.random.default_rng(0).normal(size=(30_000, 3))
    bounce = signal.sosfiltfilt(signal.butter(2, [1.5, 2.5], "band", fs=50, output="sos"), noise[::-1, 0])
    log = 0.3 * noise + np.outer(9.81 + bounce / bounce.std(), [0, 0, 1])
    assert estimate(log).distance_m < 50 / 6 < estimate(log, UNSCREENED).distance_m


@pytest.mark.parametrize("ride", [rides.simulate_seat, rides.simulate_pedalling])
def test_an_hour_of_riding_counts_at_most_50_m(ride):
    rng = np.random.default_rng(1)
    assert sum(estimate(ride(rng, 360).with_gravity).distance_m for _ in range(20)) <= 50


@pytest.mark.parametrize(
    "how", [{"carry": Carry.SWINGING, "brisk_swing_rad": 0.8}, {"bag_gain": 4}], ids=["arm", "bag"]
)
def test_vigorous_phone_is_measured_by_its_cadence(how):
    walks = [steady(40, 1.5, replace(USUAL, habits=seed, **how), seed) for seed in range(8)]
    new, old = (
        np.abs([pdr.estimate(each.recording, model=model).distance_m / each.length_m - 1 for each in walks])
        for model in (None, UNSCREENED)
    )
    assert new.mean() < 0.08 and new.max() < 0.2 < old.max()


def test_pushing_a_cart_is_walking():
    walk = steady(walker=phone.Walker(habits=1, pushes_cart=True))
    found = pdr.estimate(walk.recording)
    assert found.reliable and found.distance_m == pytest.approx(walk.length_m, rel=0.15)
