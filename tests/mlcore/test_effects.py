import numpy as np
import pytest

from mlcore.effects import effect_at_equal_work, expected_without_change
from mlcore.evaluation import report
from mlcore.evaluation.effects import CASES, claims, simulated_effect
from mlcore.simulation.seasons import Season


def shifts_of(days, after_from, metres_per_line):
    day, worker = np.divmod(np.arange(3 * days), 3)
    lines, after = 100 + 7 * (np.arange(len(day)) % 5) - 30 * (day >= after_from), day >= after_from
    metres = lines * np.where(after, metres_per_line, 10) * (1 + worker / 10)
    return metres, lines[:, None], lines, worker, day, after


def effect_of(days, after_from, metres_per_line):
    return effect_at_equal_work(*shifts_of(days, after_from, metres_per_line))


def test_expected_is_what_the_same_worker_and_work_took_before():
    metres, *others, after = shifts_of(10, 5, 9)
    metres[0] = 0
    expected = expected_without_change(metres, *others, after)
    assert np.isnan(expected[0])
    assert expected[1:] == pytest.approx(np.where(after, metres / 0.9, metres)[1:], rel=2e-3)


def test_nothing_is_expected_without_shifts_on_both_sides():
    assert np.isnan(expected_without_change(*shifts_of(5, 5, 9))).all()


def test_evaluation_lists_every_case(tmp_path):
    html = report.evaluation(tmp_path, ["effects"], lambda share: None, quick=True)
    assert all(f"<td>{case}</td>" in html for case in CASES)


def test_less_work_at_the_same_cost_is_no_effect():
    assert effect_of(10, 5, 10).change == pytest.approx(0, abs=1e-3)


def test_effect_is_the_change_in_the_cost_of_the_same_work():
    effect = effect_of(10, 5, 8)
    assert effect.change == pytest.approx(-0.2, abs=1e-3)
    assert effect.is_clear
    assert effect.expected == pytest.approx(effect.actual / 0.8, rel=2e-3)


def test_work_that_only_ever_changed_with_the_change_proves_nothing():
    day, worker = np.divmod(np.arange(60), 3)
    lines = np.where(after := day >= 10, 80, 100)
    metres = 10 * lines * np.random.default_rng(0).lognormal(0, 0.002, 60)
    effect = effect_at_equal_work(metres, np.c_[np.ones(60), lines], lines, worker, day, after)
    assert abs(effect.change) < 0.01 and effect.low < -0.2


def test_two_days_after_a_change_are_too_few():
    assert effect_of(10, 8, 5) is None


def test_a_wholly_new_crew_proves_little():
    same, new = (simulated_effect(Season(weeks=2, new_workers=share), seed=0) for share in (0, 1))
    assert new.high - new.low > 2 * (same.high - same.low)


@pytest.mark.parametrize("case", ["a fifth less volume", "orders a third smaller", "half the demand for far goods"])
def test_other_work_is_seldom_taken_for_an_effect(case):
    assert claims(CASES[case], range(10)).claimed <= 0.1


def test_five_per_cent_is_found_within_two_weeks():
    found = claims(CASES["5 % less walking"], range(10))
    assert found.claimed >= 0.9
    assert found.mean_change == pytest.approx(-0.05, abs=0.01)
