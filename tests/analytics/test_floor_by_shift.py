"""The floor, filtered by the name of a shift."""

from datetime import time, timedelta

import pytest
from django.utils import timezone

from analytics.floor.models import FloorDay
from analytics.privacy.one_worker import erase
from analytics.undoing.uploads import undo
from warehouse.members.roles import add_member
from warehouse.sites.models import Site
from warehouse.workforce.models import ShiftPattern
from warehouse.workforce.patterns import save_pattern

PAGES = "/sites/north/"
CREW = {"ann": ("06", "A", 1), "bob": ("14", "A", 2), "cy": ("14", "B", 4)}  # hour, team, and minutes at 60 m each


@pytest.fixture
def uploads(depot):
    for name, hour in ("Early", 6), ("Late", 14):
        save_pattern(ShiftPattern(site=depot.site, name=name, starts_at=time(hour), ends_at=time(hour + 8)))
    day = depot.site.local_date(timezone.now()) - timedelta(days=19)
    depot.roster(*(f"{who},{day} {at}:00,{day} {at}:10,T{who},,{team}" for who, (at, team, _) in CREW.items()))
    found = {who: depot.traces(depot.walk(f"T{who}", f"{day} {at}:00", long)) for who, (at, _, long) in CREW.items()}
    assert depot.analyse().errors == []
    return found


def walked(client, **filters):
    rows = client.get(f"/api/v1{PAGES}zone-times/", filters).json()["results"]
    return round(sum(row["distance_m"] for row in rows) / 60) * 60


def expire_positions(depot, **settings):
    Site.objects.update(keep_fixes_days=14, **settings)
    assert depot.analyse().errors == [] and not FloorDay.objects.exclude(worker=None).exists()


def test_shifts_add_up_to_the_day_also_for_a_team_or_a_worker(uploads, admin):
    assert [walked(admin), walked(admin, shift="Early"), walked(admin, shift="Late")] == [420, 60, 360]
    assert [walked(admin, team="A"), walked(admin, team="A", shift="Late")] == [180, 120]
    assert [walked(admin, worker="cy", shift="Late"), walked(admin, worker="cy", shift="Early")] == [240, 0]
    for page in "floor/", "floor/zones/":
        response = admin.get(f"{PAGES}{page}?shift=Late")
        assert response.context["download"]["shift"] == "Late" and not response.context["days_left_out"]


def test_manager_of_one_team_gets_only_its_part_of_a_shift(uploads, depot, client):
    add_member(depot.site, "mo", "manager", teams=[depot.site.teams.get(name="A")])
    client.force_login(depot.site.memberships.get().user)
    assert [walked(client), walked(client, shift="Late")] == [180, 120]


def test_erased_worker_leaves_their_shift(uploads, depot, admin):
    erase(depot.site.workers.get(code="bob"))
    depot.analyse()
    assert [walked(admin), walked(admin, shift="Late")] == [300, 240]


def test_shift_outlasts_its_positions_and_follows_a_new_name(uploads, depot, admin):
    expire_positions(depot, min_team_size=1)
    late = ShiftPattern.objects.get(name="Late")
    late.name = "Evening"
    save_pattern(late)
    depot.analyse()
    assert [walked(admin), walked(admin, shift="Evening")] == [420, 360]


def test_shift_of_few_people_expires_with_their_positions(uploads, depot, admin):
    expire_positions(depot)
    assert [walked(admin), walked(admin, team="A"), walked(admin, shift="Early")] == [420, 180, 0]
    assert admin.get(f"/api/v1{PAGES}zone-times/?shift=Early")["Days-Left-Out"] == "1"
    assert "leave out 1 day" in admin.get(f"{PAGES}floor/?shift=Early").text


def test_undo_after_expiry_counts_nothing_twice_and_says_what_is_left_out(uploads, depot, admin):
    expire_positions(depot, min_team_size=1)
    undo(uploads["cy"])
    depot.analyse()
    assert [walked(admin), walked(admin, team="A", shift="Late")] == [180, 120]
    assert admin.get(f"/api/v1{PAGES}zone-times/?shift=Late")["Days-Left-Out"] == "1"


def test_date_that_an_earlier_version_stored_is_split_by_the_next_analysis(uploads, depot, admin):
    FloorDay.objects.filter(kind="part").delete()
    inputs = FloorDay.objects.first().inputs.rpartition(" ")[0]
    FloorDay.objects.update(kind="mixed", shift="", fewest_people=0, inputs=inputs)
    assert [walked(admin), walked(admin, shift="Late")] == [420, 0]
    depot.analyse()
    assert [walked(admin), walked(admin, shift="Late")] == [420, 360]
