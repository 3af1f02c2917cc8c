"""The contract that every method keeps."""

import numpy as np
import pytest
from pytest import approx

from mlcore import METHODS, ModelError, Status, estimate
from mlcore.methods.segment_networks import EncoderDecoder
from mlcore.methods.smoothing import in_segments, joined
from mlcore.model_file import Model, read_model, shipped_model
from mlcore.scores import score
from mlcore.simulation.paths import simulated_path
from mlcore.simulation.radio import Radio
from mlcore.training.baselines import fit_baseline
from tests.walks import laps, still, straight

every_method = pytest.mark.parametrize("method", METHODS)


@pytest.fixture(scope="module")
def paths():
    rng = np.random.default_rng(77)
    return [simulated_path(rng, str(number), Radio(jitter_m=0.06), (50, 80), 400) for number in range(10)]


@every_method
def test_measures_a_plain_walk_and_names_its_model(method):
    t_s, xy_m, true_m = laps(noise_m=0.05)
    found = estimate(t_s, xy_m, method=method)
    assert found.distance_m == approx(true_m, rel=0.08)
    assert found.distance_low_m < true_m < found.distance_high_m
    assert found.model.startswith(f"{method}-") and found.status_seconds["long_range"] > 0.8 * t_s[-1]
    assert estimate(t_s[::-1], xy_m[::-1], model=shipped_model(method)).timeline == found.timeline


@every_method
@pytest.mark.parametrize("fixes", [0, 1, 2, 3, 11, 50, 51, 52, 131])
def test_any_length_adds_up(method, fixes):
    t_s, xy_m, _ = laps()
    found = estimate(t_s[:fixes], xy_m[:fixes], method=method)
    assert sum(found.status_seconds.values()) == max(fixes - 1, 0) / 2
    assert sum(bout.distance_m for bout in found.timeline) == approx(found.distance_m)
    assert 0 <= found.distance_low_m <= found.distance_m <= found.distance_high_m < 150


@every_method
def test_silence_and_rides_are_not_walked(method):
    t_s, xy_m = straight((100, 1, 1), (100, 1, 1), (200, 3.5, 3.5), noise_m=0.02)
    heard = (t_s <= 100) | (t_s >= 200)
    found = estimate(t_s[heard], xy_m[heard], method=method)
    assert found.status_seconds["no_signal"] == 100
    assert (found.distance_m, found.ridden_m) == approx((100, 700), rel=0.15)


@pytest.mark.parametrize("method", ["fixed", "cnn-s", "knn-s", "svm-s"])
def test_segment_methods_tell_long_bouts(method, paths):
    found = [(path, estimate(path.t_s, path.xy_m, method=method)) for path in paths]
    assert score(found).f1_by_bout > 0.75
    assert estimate(*still(500, noise_m=0.05), method=method).distance_m < 5
    changes = np.flatnonzero(np.diff(found[0][1].status[:-50])) + 1
    assert len(changes) and not (changes % 50).any()


@pytest.mark.parametrize("method", [name for name in METHODS if name != "adaptive"])
def test_fitted_to_a_few_walks_it_is_no_worse_than_a_sum_of_hops(method, paths):
    options = {"epochs": 15} if method in ("fixed", "cnn-s") else {}
    model = fit_baseline(method, paths[: 8 if method.endswith(("-s", "fixed")) else 2], {}, **options).to_bytes()
    found = estimate(paths[9].t_s, paths[9].xy_m, model=model)
    unsmoothed = estimate(paths[9].t_s, paths[9].xy_m, method="ed")
    assert abs(found.distance_m - paths[9].length_m) <= unsmoothed.distance_m - paths[9].length_m
    assert found.model != estimate([], [], method=method).model


def test_published_network_has_the_papers_kernels():
    weights = read_model(shipped_model("fixed").read_bytes()).weights
    assert [conv.out_channels for conv in EncoderDecoder(weights).network.convs] == [64, 128, 256]
    assert weights["size"].tolist() == [50]


@pytest.mark.parametrize("length", [1, 4, 5, 6, 10, 13])
def test_segments_join_up_again(length):
    assert joined(in_segments(np.arange(length), 5), length).tolist() == list(range(length))


def test_model_of_another_method_is_refused():
    with pytest.raises(ModelError, match="is for the method “fixed”"):
        estimate(*still(5), method="adaptive", model=shipped_model("fixed"))
    mislabelled = Model("adaptive", read_model(shipped_model("fixed").read_bytes()).weights, {})
    with pytest.raises(ModelError, match="not those of the method"):
        estimate(*still(5), model=mislabelled.to_bytes())


@pytest.mark.parametrize("radio", [Radio(jitter_m=1, drift_m=0.3), Radio(hz=0.2)])
def test_hard_trace_is_unreliable_and_its_range_still_holds(radio):
    path = simulated_path(np.random.default_rng(5), "", radio, (5, 40), 1800)
    found = estimate(path.t_s, path.xy_m)
    assert not found.reliable and found.distance_low_m < path.length_m < found.distance_high_m


def test_range_widens_with_noise_and_allows_for_unobserved_time():
    quiet, noisy = (estimate(*laps(noise_m=noise_m)[:2]) for noise_m in (0.03, 0.4))
    assert noisy.distance_high_m - noisy.distance_low_m > quiet.distance_high_m - quiet.distance_low_m
    t_s, xy_m, true_m = laps()
    heard = (t_s < 60) | (t_s > 160)
    found = estimate(t_s[heard], xy_m[heard])
    assert found.distance_m < 0.65 * true_m < true_m < found.distance_high_m
    assert found.status[200] == Status.NO_SIGNAL
