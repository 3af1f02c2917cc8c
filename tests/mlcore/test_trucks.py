"""Who rides a tagged truck, and who only walks beside it."""

import numpy as np
import pytest

from mlcore.distance.trucks import StepPositions, on_board
from tests.walks import straight

LEG = (20, 0, 0), (30, 1.2, 1.2), (20, 0, 0)


def places(*legs, offset_m=0j, seed=0):
    t_s, xy_m = straight(*legs, seed=seed)
    return StepPositions.of(t_s, xy_m @ [1, 1j] + offset_m, np.zeros(len(t_s), int), len(t_s) - 1)


def ridden_s(person, truck):
    return on_board(person, truck).sum() / 2


@pytest.mark.parametrize("speed_mps", [0.5, 1.2, 3])
def test_ride_at_any_speed(speed_mps):
    legs = (20, 0, 0), (30, speed_mps, speed_mps), (20, 0, 0)
    assert ridden_s(places(*legs, offset_m=1.5j, seed=1), places(*legs)) == pytest.approx(31, abs=2)


def test_rider_who_steps_on_and_off_without_a_pause():
    person = places((70, 1.2, 1.2), offset_m=-24 + 0.8j, seed=1)
    assert ridden_s(person, places(*LEG)) == pytest.approx(31, abs=2)


@pytest.mark.parametrize(
    ("legs", "ahead_m"),
    [
        (((30, 0, 0), (20, 1.2, 1.2), (20, 0, 0)), 12),  # falls in beside it as it passes
        (((20, 0, 0), (20, 1.2, 1.2), (30, 0, 0)), 0),  # stays behind as it rolls on
        (((70, 1.3, 1.3),), -27.5),  # overtakes it slowly
    ],
)
def test_picker_who_walks_beside_a_truck_does_not_ride(legs, ahead_m):
    assert ridden_s(places(*legs, offset_m=ahead_m + 1j, seed=1), places(*LEG)) == 0
