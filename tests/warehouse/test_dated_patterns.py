import pytest

from tests.browsing import agreeing, fields_of
from warehouse.workforce.breaks import restored

API = "/api/v1/sites/north/shift-patterns/"
EARLY = {"name": "Early", "starts_at": "06:00", "ends_at": "14:00", "breaks": "10:00-10:15"}


@pytest.fixture
def early(depot, admin):
    depot.roster(*(f"A,2026-03-0{day} 06:00,2026-03-0{day} 14:00,,," for day in (2, 3)))
    return admin.post(API, EARLY).json()["id"]


def break_minutes(depot):
    shifts = depot.site.shifts.order_by("start")
    return [sum(each.length.seconds for each in restored(shift.breaks)) // 60 for shift in shifts]


@pytest.mark.parametrize(
    ("validity", "minutes"),
    [({}, [15, 15]), ({"since": "2026-03-03"}, [15, 30]), ({"correct_past": True}, [30, 30])],
)
@pytest.mark.parametrize("on_the_page", [True, False])
def test_longer_break_holds_from_its_date(depot, admin, early, validity, minutes, on_the_page):
    change, page = {"breaks": "10:00-10:30", **validity}, f"/sites/north/patterns/{early}/"
    if on_the_page:
        agreeing(admin, page, fields_of(admin.get(page), "breaks") | change)
    else:
        admin.patch(f"{API}{early}/", change, "application/json")
    assert break_minutes(depot) == minutes
    assert [(row["id"], row["breaks"]) for row in admin.get(API).json()["results"]] == [(early, "10:00-10:30")]


def test_removed_pattern_keeps_its_past_and_comes_back_as_itself(depot, admin, early):
    admin.post(f"/sites/north/patterns/{early}/delete/")
    assert break_minutes(depot) == [15, 15] and admin.get(API).json()["results"] == []
    assert admin.post(API, EARLY).json()["id"] == early
    admin.delete(f"{API}{early}/?correct_past=true")
    assert break_minutes(depot) == [0, 0] and not depot.site.patterns.exists()


def test_rota_means_the_hours_that_a_shift_had_on_each_day(depot, admin, early):
    admin.patch(f"{API}{early}/", {"starts_at": "07:00", "since": "2026-03-05"}, "application/json")
    depot.add("roster", "worker,2026-03-04,2026-03-05\nB,Early,Early")
    shifts = depot.site.shifts.filter(worker__code="B").order_by("start")
    assert [each.start.astimezone(depot.site.zone).hour for each in shifts] == [6, 7]
