from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from mlcore import estimate
from mlcore.labelled import LabelledPath
from mlcore.scores import confusion_matrix, macro_scores
from mlcore.simulation.paths import simulated_path
from mlcore.simulation.radio import Radio
from mlcore.training import site
from mlcore.training.calibration import UnfitPaths
from tests.walks import along, laps


def measured(count, scale=1.0):
    walks = (along([(5, 5), (35 + seed, 5), (35 + seed, 20)], seed=seed) for seed in range(count))
    return [LabelledPath(f"w{n}", t_s, xy_m * scale, true_m) for n, (t_s, xy_m, true_m) in enumerate(walks)]


def test_lengths_alone_correct_the_scale_and_narrow_the_range():
    paths = measured(8, scale=1.08)
    paths[2] = replace(paths[2], length_m=paths[2].length_m * 10)  # mistyped
    trained = site.train(paths)
    t_s, xy_m, true_m = laps()
    before, after = (estimate(t_s, xy_m * 1.08, model=model) for model in (None, trained.model.to_bytes()))
    assert (before.distance_m, after.distance_m) == approx((true_m * 1.08, true_m), rel=0.01)
    assert after.distance_low_m < true_m < after.distance_high_m
    assert after.distance_high_m - after.distance_low_m < (before.distance_high_m - before.distance_low_m) / 3
    assert (trained.model.provenance["fine_tuned"], trained.model.provenance["left_out"]) == (False, "w2")


def test_one_route_however_often_walked_leaves_a_wider_range_than_several():
    def one_route(seed):
        t_s, xy_m, true_m = along([(5, 5), (35, 5), (35, 20)], seed=seed)
        return LabelledPath("", t_s, xy_m, true_m)

    one, several = (site.train(paths).model.calibration for paths in (list(map(one_route, range(8))), measured(8)))
    assert one.scale_error > 0.015 > 2 * several.scale_error


def test_statuses_that_show_only_walking_teach_nothing():
    walks = (laps(seed=seed) for seed in range(6))
    paths = [LabelledPath("", t_s, xy_m, true_m, np.full(len(t_s), 4)) for t_s, xy_m, true_m in walks]
    assert not site.train(paths).model.provenance["fine_tuned"]


def test_order_and_repeats_of_paths_change_nothing():
    paths = measured(4)
    assert site.train(paths).model.version == site.train([*paths[::-1], paths[0]]).model.version


def test_statuses_and_true_positions_are_learnt_from_and_routes_held_out_whole(monkeypatch):
    monkeypatch.setattr(site, "MAX_COMPARED_STEPS", 0)
    rng = np.random.default_rng(3)
    paths = [replace(simulated_path(rng, "", Radio(), (30, 45), 150), route=str(n % 4)) for n in range(8)]
    shares = []
    trained = site.train(paths, watch=shares.append)
    (new, own), (current, _), *rivals = trained.scores
    assert (new, current, len(rivals)) == ("New model", "Current model", 10)
    assert own.walks == 2 and own.mean_error < 0.04 and own.f1_by_fix > 0.75
    assert trained.model.provenance["fine_tuned"] and trained.model.provenance["training_paths"] == 6
    assert len(shares) > 20 and shares == sorted(shares)


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        ([replace(path, length_m=path.length_m * (1 + n % 2 / 2)) for n, path in enumerate(measured(4))], "too far"),
        (measured(2), "at least 3 walks"),
        ([replace(path, length_m=None) for path in measured(5)], "there are 0"),
        ([replace(path, length_m=path.length_m / 0.3048) for path in measured(5)], "Check their units"),
    ],
)
def test_unfit_paths_get_a_message_that_says_what_to_do(paths, message):
    with pytest.raises(UnfitPaths, match=message):
        site.train(paths)


def test_scores_agree_with_scikit_learn():
    from sklearn.metrics import precision_recall_fscore_support

    rng = np.random.default_rng(0)
    true, told = rng.integers(1, 5, 300), rng.integers(0, 7, 300)
    expected = precision_recall_fscore_support(true, told, labels=[1, 2, 3, 4], average="macro")[:3]
    assert macro_scores(confusion_matrix(zip(true, told, strict=True))) == approx(expected)
