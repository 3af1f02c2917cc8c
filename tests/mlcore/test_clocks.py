import numpy as np
import pytest
from pytest import approx

from mlcore.clocks import without_restarts

MINUTE_S = np.arange(600) / 10


@pytest.mark.parametrize("first_s", [0, 5000])
def test_parts_follow_each_other_in_the_order_of_their_rows(first_s):
    t_s = np.r_[first_s + MINUTE_S, MINUTE_S[:200], MINUTE_S]
    assert without_restarts(t_s) == approx(first_s + np.arange(1400) / 10)


@pytest.mark.parametrize(
    "t_s",
    [
        MINUTE_S[::-1],
        np.random.default_rng(0).permutation(MINUTE_S),
        np.roll(MINUTE_S, 200),
        np.where(np.arange(600) == 300, 0, MINUTE_S),
        np.where(np.arange(600) == 5, 9e9, MINUTE_S),
        np.r_[MINUTE_S, MINUTE_S] + 1.77e9,
    ],
    ids=["reversed", "shuffled", "parts swapped", "a stray zero", "a stray date", "dated"],
)
def test_other_disorder_is_no_restart(t_s):
    assert (without_restarts(t_s) == t_s).all()


def test_rows_that_were_pasted_twice_stay_repeats():
    t_s, values = np.r_[MINUTE_S, MINUTE_S], np.tile(np.random.default_rng(0).random((600, 3)), (2, 1))
    assert (without_restarts(t_s, values) == t_s).all()
