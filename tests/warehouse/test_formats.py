import pytest

from warehouse.units import distance_text
from warehouse.web.formats import change, duration, rough, whole_distance


@pytest.mark.parametrize(
    ("metres", "text"),
    [
        (0, "0 m"),
        (-0.04, "0.0 m"),
        (44.84, "44.8 m"),
        (186.5, "186 m"),
        (999.7, "1.00 km"),
        (9904, "9.90 km"),
        (9998, "10.0 km"),
        (38_734_000, "38,700 km"),
    ],
)
def test_distance_has_three_digits(metres, text):
    assert distance_text(metres, "metres") == text


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(0.5, "0.5 s"), (6.6, "7 s"), (317, "5 min 17 s"), (3562, "59 min"), (3590, "1 h 00 min"), (1_384_980, "385 h")],
)
def test_duration_is_the_coarser_the_longer_it_is(seconds, text):
    assert duration(seconds) == text


@pytest.mark.parametrize(("metres", "text"), [(-0.4, "0 m"), (46.8, "47 m"), (1234, "1.23 km")])
def test_a_jobs_distance_is_in_whole_metres(metres, text):
    assert whole_distance(metres, "metres") == text


@pytest.mark.parametrize(("share", "text"), [(0.004, "0"), (-0.004, "0"), (0.14, "+14"), (-0.02, "\N{MINUS SIGN}2")])
def test_no_change_has_no_sign(share, text):
    assert change(share) == f"{text}\N{NO-BREAK SPACE}%"


@pytest.mark.parametrize(("amount", "text"), [(9.94, "9.9"), (46.53, "47"), (47.46, "47"), (68_649, "68,600")])
def test_estimate_is_rounded_once(amount, text):
    assert rough(amount) == text
