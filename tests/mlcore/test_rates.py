import numpy as np
import pytest

from mlcore.rates import log_ratio_margins


def period(rng, days, volume, rate=1.0):
    """2,000 amounts, whose luck carries over from day to day."""
    work, luck = volume * rng.uniform(0.6, 1.4, days), rng.normal(0, 0.05, (days + 1, 2000))
    return rate * work[:, None] * np.exp(luck[1:] + 0.37 * luck[:-1]), work


def clear_share(now, then):
    log_ratio = np.log(now[0].sum(0) / now[1].sum() / (then[0].sum(0) / then[1].sum()))
    return np.mean(np.abs(log_ratio) > log_ratio_margins(*now, *then))


@pytest.mark.parametrize("days", [(3, 3), (5, 5), (5, 20), (20, 20)])
def test_less_work_is_taken_for_a_change_at_most_one_time_in_ten(days):
    rng = np.random.default_rng(0)
    assert 0.03 < clear_share(period(rng, days[0], 80), period(rng, days[1], 100)) < 0.11


def test_true_change_is_found():
    rng = np.random.default_rng(0)
    assert clear_share(period(rng, 10, 80, rate=0.88), period(rng, 10, 100)) > 0.95


def test_two_days_give_no_margin():
    amounts, work = np.array([[1.0, 1], [2, 1], [1, 0]]), np.ones(3)
    assert np.isnan(log_ratio_margins(amounts, work, amounts, work)).tolist() == [False, True]
    assert np.isnan(log_ratio_margins(amounts[:2], work[:2], amounts, work)).all()
