"""All walks here are simulated."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import signal
from scipy.spatial.transform import Rotation

import mlcore
from mlcore import ModelError, pdr
from mlcore.methods import PHONE_METHODS
from mlcore.model_file import shipped_model
from mlcore.pdr import gps, published
from mlcore.pdr.beside_tag import clock_offset
from mlcore.pdr.stride import Carry
from mlcore.training.phones import transfer
from mlcore.training.phones.personal import personalise
from mlcore.training.phones.suitability import UnfitRecording, beats_base, labelled_walking_s
from tests.phones import SMALL, USUAL, moving, steady, stop_and_go
from tests.walks import jittered


def taught(walk):
    return replace(walk.recording, length_m=walk.length_m)


@pytest.mark.parametrize("method", PHONE_METHODS)
def test_every_method_tells_a_walk_from_a_rest_and_adds_up(method):
    walk = steady()
    rest = np.tile(walk.felt.with_gravity.mean(0), (2000, 1))
    recording = pdr.recording_of(np.arange(6000) / 50, np.r_[walk.felt.with_gravity, rest])
    found = pdr.estimate(recording, model=shipped_model(method))
    assert found.distance_m == pytest.approx(walk.length_m, rel=0.3) and not found.step_mm[170:].any()
    assert sum(bout.distance_m for bout in found.timeline) == pytest.approx(found.distance_m)
    assert {bout.status for bout in found.timeline} == {"on_foot", "in_place"}
    assert sum(found.status_seconds.values()) == 120


@pytest.mark.parametrize("carry", list(Carry)[:4])
@pytest.mark.parametrize("gravity", ["with_gravity", "without_gravity"])
def test_any_position_with_or_without_gravity(carry, gravity):
    walk = moving(stop_and_go(300), replace(USUAL, carry=carry))
    found = pdr.estimate(pdr.recording_of(walk.felt.t_s, getattr(walk.felt, gravity)))
    assert found.distance_m == pytest.approx(walk.length_m, rel=0.15)
    assert found.distance_low_m < walk.length_m < found.distance_high_m


def test_orientation_and_rate_do_not_matter():
    fastest = signal.resample_poly(steady(walker=SMALL).felt.with_gravity, 4, 1, axis=0, padtype="line")
    t_s = np.arange(len(fastest)) / 200
    logs = [(t_s[::every], fastest[::every]) for every in (1, 2, 4, 10)]
    logs += [(t_s, -fastest), (t_s, Rotation.from_rotvec([1, 2, 3]).apply(fastest))]
    metres = [pdr.estimate(pdr.recording_of(*log)).distance_m for log in logs]
    assert max(metres) < 1.02 * min(metres)


def test_busy_hands_go_nowhere():
    assert sum(pdr.estimate(moving(np.zeros(600), seed=seed).recording).distance_m for seed in range(12)) < 20


def test_gap_and_phone_left_lying_are_unobserved():
    walk = steady(60).felt
    lying = np.random.default_rng(0).normal([0, 0, 9.81], 0.01, (50 * 1000, 3))
    t_s = np.r_[walk.t_s, 100 + np.arange(len(lying)) / 50]
    found = pdr.estimate(pdr.recording_of(t_s, np.r_[walk.with_gravity, lying]))
    assert found.status_seconds["no_signal"] == pytest.approx(1040, abs=3)


def test_model_taught_at_usual_pace_holds_at_others():
    model = personalise([taught(steady(walker=SMALL, seed=seed)) for seed in range(3)])
    assert model.provenance["held_out_error"] < 0.03 < 0.08 < model.provenance["base_error"]
    for speed_mps in 0.9, 1.7:
        walk = steady(speed_mps=speed_mps, walker=SMALL, seed=9)
        found, base = (pdr.estimate(walk.recording, model=each) for each in (model.to_bytes(), None))
        assert found.distance_m == pytest.approx(walk.length_m, rel=0.06)
        assert found.errors.shared_m < base.errors.shared_m / 2


def test_order_repeats_and_one_wrong_length_do_not_sway_a_model():
    walks = [taught(steady(walker=SMALL, seed=seed)) for seed in range(5)]
    model = personalise(walks)
    assert personalise([*walks[::-1], walks[0]]).version == model.version
    swayed = personalise([*walks, replace(taught(steady(walker=SMALL, seed=7)), length_m=170)])
    before, after = (pdr.estimate(walks[0], model=each.to_bytes()).distance_m for each in (model, swayed))
    assert after == pytest.approx(before, rel=0.02)


@pytest.mark.parametrize(
    ("scales", "expected"), [((1.1, 1.11, 1.09), True), ((1.015,) * 3, False), ((1.08, 1.2, 1.14), False)]
)
def test_model_beats_the_base_only_by_a_gain_that_is_large_and_consistent(scales, expected):
    walks = [steady(seed=seed).recording for seed in range(3)]
    about = personalise(
        [
            replace(each, length_m=pdr.estimate(each).distance_m * scale)
            for each, scale in zip(walks, scales, strict=True)
        ]
    ).provenance
    assert about["held_out_error"] < about["base_error"] and beats_base(about) == expected


def test_rides_and_lost_fixes_teach_nothing():
    walk = moving(np.r_[np.full(400, 1.3), np.zeros(200)], SMALL)
    speed_mps = walk.speed_mps.copy()
    speed_mps[450:], speed_mps[100:130] = 2.5, 0
    model = personalise([replace(walk.recording, speed_mps=speed_mps)]).to_bytes()
    assert pdr.estimate(walk.recording, model=model).distance_m == pytest.approx(walk.length_m, rel=0.02)


@pytest.mark.parametrize(
    ("recording", "reason"),
    [
        (lambda: replace(moving(np.zeros(120)).recording, length_m=50), "hardly any walking"),
        (lambda: steady().recording, "no usable GPS"),
        (lambda: replace(steady().recording, length_m=340), "would make it 340 m"),
    ],
)
def test_recording_that_cannot_teach_says_why(recording, reason):
    with pytest.raises(UnfitRecording, match=reason):
        labelled_walking_s(made := recording(), pdr.estimate(made))


@pytest.mark.parametrize(
    ("own_mps", "uncertainty_m", "expected"), [(1.3, 4, 1.4), (np.nan, 4, 1.4), (0, 4, 1.4), (1.3, 60, np.nan)]
)
def test_straight_chords_set_the_scale_of_gps_speeds(own_mps, uncertainty_m, expected):
    t_s = np.arange(120.0)
    north, east = np.degrees(jittered(np.c_[1.4 * t_s, 0 * t_s], 0.3, 0).T / 6_371_000)
    fixes = np.c_[t_s, np.full(120, own_mps), 10 + north, 20 + east, np.full(120, uncertainty_m)]
    assert gps.speeds_of(fixes, 240)[30:200].mean() == pytest.approx(expected, rel=0.01, nan_ok=True)


def tag_of(speed_mps):
    x_m = np.r_[0, np.cumsum(speed_mps) / 2]
    return mlcore.estimate(np.arange(len(x_m)) / 2, jittered(np.c_[x_m, 0 * x_m + 9], 0.1, 0))


def test_clocks_are_aligned_by_stops_and_starts_or_not_at_all():
    speed_mps = stop_and_go(900)
    phone = pdr.estimate(moving(speed_mps[400:1000]).recording)
    assert abs(clock_offset(tag_of(speed_mps), phone, 400 - 250) - 250) <= 1
    assert clock_offset(tag_of(stop_and_go(900, seed=1)), phone, 400) is None
    assert clock_offset(tag_of(np.full(1800, 1.3)), pdr.estimate(steady(300).recording), 400) is None


def test_tag_and_phone_models_are_not_mistaken_for_each_other():
    with pytest.raises(ModelError, match="for tags' positions, not"):
        pdr.estimate(steady(10).recording, model=shipped_model())
    with pytest.raises(ModelError, match="for a phone's recordings, not"):
        mlcore.estimate([0, 1], [[0, 1], [1, 1]], model=shipped_model("pdr-gait"))


def test_published_augmentation_fills_and_balances_other_speeds():
    windows = transfer.labelled_windows([taught(steady(200))])
    more = transfer.augmented(np.random.default_rng(0), windows, published.CLASSES)
    counts = np.bincount(published.class_of(more.speed_mps, published.CLASSES))
    assert (counts == counts.max()).sum() >= 8
    assert more[more.speed_mps > 2].values.std() > 2 * more[more.speed_mps < 0.9].values.std()


def test_published_fine_tuning_leaves_the_early_layers_alone():
    base = published.AlexNet()
    tuned = transfer.fine_tuned(base, transfer.labelled_windows([taught(steady())]), epochs=1)
    changed = {
        name.split(".")[0] for name, values in tuned.state_dict().items() if not values.equal(base.state_dict()[name])
    }
    assert changed == {"late"}
