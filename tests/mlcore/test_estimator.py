import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from mlcore import ModelError, Status, estimate
from mlcore.distance.path import cleaned_path
from mlcore.methods import adaptive
from mlcore.model_file import read_model, shipped_model
from mlcore.simulation.warehouse import ROLES, simulate_shift
from mlcore.training.pretrain import pretrain
from tests.walks import laps, still


@pytest.mark.parametrize("hz", [0.5, 1, 2, 3.3, 10, 100])
def test_walk_is_measured_at_any_rate(hz):
    t_s, xy_m, true_m = laps(hz=hz)
    found = estimate(t_s, xy_m)
    assert found.distance_m == approx(true_m, rel=0.02)
    assert found.distance_low_m < true_m < found.distance_high_m
    assert found.status_seconds["long_range"] > 0.97 * t_s[-1]


def test_very_slow_tag_is_bridged_and_marked_unreliable():
    t_s, xy_m, true_m = laps(hz=0.2)
    found = estimate(t_s, xy_m)
    assert found.distance_m == approx(true_m, rel=0.1)
    assert (found.coverage, found.reliable) == (1, False)


@pytest.mark.parametrize("role", ROLES)
def test_simulated_shift_agrees_with_its_truth(role):
    trace = simulate_shift(3600, seed=5, role=role)
    found = estimate(trace.t_s, trace.xy_m, span_s=(0, 3600))
    assert found.distance_m == approx(trace.distance_m, rel=0.03 if role == "picker" else 0.08)
    assert (found.status == trace.status).mean() > 0.85


def test_place_direction_and_clock_change_nothing():
    t_s, xy_m, _ = laps()
    moved = xy_m @ [[0.6, 0.8], [0.8, -0.6]] + (500_000, 5_400_000)
    assert estimate(t_s + 1.77e9, moved).distance_m == approx(estimate(t_s, xy_m).distance_m, abs=0.05)


def test_long_trace_has_no_seams(monkeypatch):
    trace = simulate_shift(3600, seed=1)
    whole = estimate(trace.t_s, trace.xy_m)
    monkeypatch.setattr(adaptive, "CHUNK_STEPS", 1024)
    assert np.abs(estimate(trace.t_s, trace.xy_m).step_mm - whole.step_mm.astype(int)).max() <= 1


values = st.floats(-60, 60) | st.sampled_from([0.0, np.nan, np.inf, 1e300])


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(0, 20) | st.floats(0, 9000) | st.just(np.nan), values, values), max_size=30))
def test_any_trace_adds_up(rows):
    fixes = np.array(rows).reshape(-1, 3)
    found = estimate(fixes[:, 0], fixes[:, 1:])
    assert sum(found.status_seconds.values()) == len(found.status) / 2
    assert sum(bout.end_s - bout.start_s for bout in found.timeline) == len(found.status) / 2
    assert sum(bout.distance_m for bout in found.timeline) == approx(found.distance_m)
    assert 0 <= found.distance_low_m <= found.distance_m <= found.distance_high_m < np.inf
    assert estimate(fixes[::-1, 0], fixes[::-1, 1:]).timeline == found.timeline


def test_wrong_shapes_and_methods_are_named():
    with pytest.raises(ValueError, match="n pairs of x and y"):
        estimate([0, 1, 2], [[0, 1, 2], [0, 1, 2]])
    with pytest.raises(ValueError, match="Choose from: adaptive"):
        estimate(*still(5), method="magic")
    with pytest.raises(ValueError, match="Check that they are seconds"):
        estimate(np.arange(100) * 5e8, np.ones((100, 2)))


def test_cleaned_path_is_one_point_for_a_still_tag_and_blank_without_signal():
    t_s, xy_m = still(60)
    status = np.repeat([Status.STATIONARY, Status.NO_SIGNAL], 120)
    path = cleaned_path(t_s, xy_m, status, 0)
    assert np.unique(path[:120], axis=0) == approx(np.array([[50, 20]]), abs=0.05)
    assert np.isnan(path[120:]).all()


def test_damaged_or_foreign_model_is_refused():
    data = shipped_model().read_bytes()
    for bad, message in (
        (data[:-1] + bytes([data[-1] ^ 1]), "damaged"),
        (data[:999], "not a whole"),
        (b"x", "not a"),
    ):
        with pytest.raises(ModelError, match=message):
            estimate(*still(5), model=bad)


def test_training_is_decided_by_its_seed():
    first, again = (pretrain(seed=3, updates=4) for _ in range(2))
    assert first.version == again.version != read_model(shipped_model().read_bytes()).version
    assert estimate(*still(5), model=first.to_bytes()).model == first.version


def test_importing_needs_neither_torch_nor_django():
    code = "import sys, mlcore; assert not {'torch', 'scipy', 'django'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", code], check=True)
