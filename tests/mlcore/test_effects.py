import numpy as np
import pytest

from mlcore.effects import effect_at_equal_work
from mlcore.evaluation.effects import CASES, claims, simulated_effect
from mlcore.simulation.seasons import Season


def effect_of(days, after_from, metres_per_line):
    day, worker = np.divmod(np.arange(3 * days), 3)
    lines, after = 100 + 7 * (np.arange(len(day)) % 5) - 30 * (day >= after_from), day >= after_from
    metres = lines * np.where(after, metres_per_line, 10) * (1 + worker / 10)
    return effect_at_equal_work(metres, lines[:, None], lines, worker, day, after)


def test_less_work_at_the_same_cost_is_no_effect():
    assert effect_of(10, 5, 10).change == pytest.approx(0, abs=1e-3)


def test_effect_is_the_change_in_the_cost_of_the_same_work():
    effect = effect_of(10, 5, 9)
    assert effect.change == pytest.approx(-0.1, abs=1e-3)
    assert effect.is_clear
    assert effect.expected == pytest.approx(effect.actual / 0.9, rel=2e-3)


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
