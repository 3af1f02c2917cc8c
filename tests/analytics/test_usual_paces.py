"""The range of a shift that was hardly observed rests on other shifts."""

import pytest
from pytest import approx

from analytics.undoing.uploads import undo
from tests.walks import straight


def work(depot, worker, day, *, walking_s=40, heard_minutes=10):
    """A shift of ten minutes, or of forty if it is heard for less. Each two minutes have a walk at 1 m/s."""
    end = "08:10" if heard_minutes == 10 else "08:40"
    depot.roster(f"{worker},2026-03-0{day} 08:00,2026-03-0{day} {end},T{worker},,")
    trace = straight(*[(walking_s, 1, 1), (120 - walking_s, 0, 0)] * (heard_minutes // 2))
    return depot.traces(depot.fixes(f"T{worker}", f"2026-03-0{day} 08:00", trace))


def partial_shift(depot):
    return next(row for row in depot.report() if row["state"] == "partial")


@pytest.mark.parametrize("others", [[("A", 2), ("A", 3), ("A", 4)], [("B", 5), ("C", 5), ("D", 5)]])
def test_own_earlier_shifts_or_the_roles_narrow_the_range_and_leave_the_distance(depot, others):
    work(depot, "A", 5, heard_minutes=2)
    alone = partial_shift(depot)
    uploads = [work(depot, *each) for each in others]
    known = partial_shift(depot)
    assert known["distance_m"] == alone["distance_m"] == approx(40, abs=4) and not known["stale"]
    assert 800 < known["distance_high_m"] < 1300 < alone["distance_high_m"]
    assert depot.analyse().summary == "Everything was up to date"
    undo(uploads[0])
    assert partial_shift(depot)["distance_high_m"] == alone["distance_high_m"]


def test_two_colleagues_and_later_shifts_tell_nothing(depot):
    work(depot, "A", 5, heard_minutes=2)
    alone = partial_shift(depot)
    for each in ("B", 4), ("B", 5), ("C", 5), ("A", 6), ("A", 7), ("A", 8):
        work(depot, *each)
    assert partial_shift(depot)["distance_high_m"] == alone["distance_high_m"]
