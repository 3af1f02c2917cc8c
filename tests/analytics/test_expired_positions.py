"""Undoing, repeating and correcting after retention has deleted the positions."""

from datetime import timedelta

import polars as pl
import pytest
from django.utils import timezone

from analytics.privacy import retention
from analytics.privacy.one_worker import erase
from analytics.undoing.uploads import undo
from tests.browsing import agreeing, asked, fields_of
from tests.depot import Depot, as_csv
from warehouse.traces.models import TagHour, TraceBlock
from warehouse.uploads.models import ExpiredSpan, ShiftSource
from warehouse.workforce.models import Worker

PAGES = "/sites/north/"


@pytest.fixture
def depot(db):
    return Depot("north", "Europe/Berlin", keep_fixes_days=14)


def day(depot, ago=19):
    return depot.site.local_date(timezone.now()) - timedelta(days=ago)


def walk(depot, at="08:00", ago=19, minutes=2):
    return depot.walk("t1", f"{day(depot, ago)} {at}", minutes)


def roster(depot, ago=19):
    return depot.roster(f"ann,{day(depot, ago)} 08:00,{day(depot, ago)} 08:10,t1,,")


def distances(depot):
    return [row["distance_m"] and round(row["distance_m"], -1) for row in depot.report()]


@pytest.mark.parametrize("rostered", [True, False])
def test_file_in_the_wrong_unit_is_undone_and_the_right_one_counts(depot, admin, rostered):
    if rostered:
        roster(depot)
    text = as_csv(walk(depot, minutes=5))
    wrong = depot.add("traces", text, unit="ft")
    assert "older than this site keeps" in " ".join(wrong.notes)
    assert distances(depot) == [90] and not TraceBlock.objects.exists()
    zone_times = f"/api/v1{PAGES}zone-times/?from={day(depot)}&to={day(depot)}"
    assert admin.get(zone_times).json()["results"]
    assert "Undo that import first" in depot.upload("traces", text, unit="m").run.errors[0]
    assert "1 measured shift" in asked(admin.post(f"{PAGES}uploads/{wrong.pk}/undo/"))[0]
    assert "Nothing of it counts" in agreeing(admin, f"{PAGES}uploads/{wrong.pk}/undo/", follow=True).text
    assert distances(depot) == ([None] if rostered else []) and not TagHour.objects.exists()
    assert admin.get(zone_times).json()["results"] == []
    depot.add("traces", text, unit="m")
    assert distances(depot) == [300]


def test_late_file_fills_an_old_shift_that_had_no_data(depot):
    roster(depot)
    assert distances(depot) == [None]
    depot.traces(walk(depot))
    assert distances(depot) == [120]


def test_repeat_changes_nothing_and_keeps_the_figure_when_the_first_is_undone(depot):
    first = depot.traces(walk(depot))
    before = depot.figures()
    repeat = depot.traces(walk(depot))
    assert (repeat.new, repeat.repeated, depot.figures()) == (0, first.new, before)
    undo(first)
    assert depot.figures() == before
    undo(repeat)
    assert depot.figures() == []


def test_expired_fixes_do_not_count_again_for_a_later_wearer(depot):
    first = depot.traces(walk(depot))
    depot.analyse()
    assert "stay as they are" in " ".join(roster(depot).notes)
    again = depot.traces(walk(depot))
    assert "undo each import of these times" in " ".join(again.notes)
    assert sum(filter(None, distances(depot))) == 120
    undo(again), undo(first)
    depot.traces(walk(depot))
    assert depot.distances() == {"ann": 120}


def test_undo_keeps_what_another_file_had_whole_and_says_what_goes_with_it(depot):
    roster(depot)
    early, late = walk(depot), walk(depot, "08:05").with_columns(pl.col("x") + 120)
    first, second, both = depot.traces(early), depot.traces(late), depot.traces(early, late)
    before = depot.figures()
    undo(first)
    assert depot.figures() == before
    undo(both)
    assert "Other files went into 1 measured shift" in both.undo_notes[0]
    assert distances(depot) == [None]
    undo(second)
    depot.traces(late)
    assert distances(depot) == [120]


def test_undo_says_what_it_cannot_take_back(depot, admin):
    rostered, traces = roster(depot), depot.traces(walk(depot))
    depot.analyse()
    page = agreeing(admin, f"{PAGES}uploads/{rostered.pk}/undo/", follow=True).text
    assert "stay as they are" in page and "Nothing of it counts" not in page
    ShiftSource.objects.all().delete(), ExpiredSpan.objects.all().delete()  # as the first release left them
    assert "earlier version" in asked(admin.post(f"{PAGES}uploads/{traces.pk}/undo/"))[0]


def test_stand_in_with_expired_shifts_is_not_made_twice(depot):
    depot.traces(walk(depot))
    depot.analyse()
    undo(depot.add("workers", "worker,tag\nann,t1"))
    assert list(Worker.objects.values_list("code", flat=True)) == ["t1"]
    assert distances(depot) == [120]


def test_erasure_leaves_no_times_of_expired_positions_but_the_next_wearers(depot):
    roster(depot), depot.roster(f"bob,{day(depot)} 09:00,{day(depot)} 09:10,t1,,")
    depot.traces(walk(depot), walk(depot, "09:00"))
    depot.analyse()
    erase(Worker.objects.get(code="ann"))
    assert depot.distances() == {"bob": 120}
    assert ExpiredSpan.objects.get().start == depot.site.shifts.get().start and TagHour.objects.count() == 1


def test_file_that_arrives_during_an_analysis_is_measured_before_it_expires(depot, monkeypatch):
    def late(lease):
        monkeypatch.undo()
        depot.traces(walk(depot))
        return retention.apply_retention(lease)

    monkeypatch.setattr("analytics.analysis.apply_retention", late)
    depot.analyse()
    assert distances(depot) == [120]


def test_a_shorter_period_says_first_what_goes_and_the_run_says_what_went(depot, admin):
    fixes = depot.traces(walk(depot, ago=10), walk(depot, ago=5), walk(depot, ago=1)).new
    depot.analyse()
    form = fields_of(admin.get(f"{PAGES}privacy/"), "keep_fixes_days")
    assert admin.post(f"{PAGES}privacy/", form | {"keep_fixes_days": 12}).status_code == 302
    form = fields_of(admin.get(f"{PAGES}privacy/"), "keep_fixes_days") | {"keep_fixes_days": 3, "keep_totals_days": 8}
    totals, positions = asked(admin.post(f"{PAGES}privacy/", form))
    assert "1 measured shift" in totals and "the positions of 1 measured shift" in positions
    assert len(depot.report()) == 3
    agreeing(admin, f"{PAGES}privacy/", form)
    assert depot.analyse().summary.endswith(f"Retention deleted {fixes // 3 * 2:,} positions, 1 timeline, 1 shift")
    assert "Retention" not in depot.analyse().summary


def walked_on_floor(depot, admin, team=""):
    depot.analyse()
    rows = admin.get(f"/api/v1{PAGES}zone-times/?from={day(depot)}&to={day(depot)}&team={team}").json()["results"]
    return round(sum(row["distance_m"] for row in rows), -1)


def crew(depot):
    """Ann and Bob are team A, and Cy is team B. Each wears the tag of their name."""
    hours = f"{day(depot)} 08:00,{day(depot)} 08:10"
    depot.roster(*(f"{name},{hours},{name},,{team}" for name, team in (("ann", "A"), ("bob", "A"), ("cy", "B"))))
    return lambda name, minutes: depot.traces(depot.walk(name, f"{day(depot)} 08:00", minutes))


def test_late_file_enters_the_floor_of_an_expired_date_and_leaves_it_when_undone(depot, admin):
    send = crew(depot)
    send("ann", 1)
    assert walked_on_floor(depot, admin) == 60
    wrong = send("bob", 2)
    assert walked_on_floor(depot, admin) == walked_on_floor(depot, admin, "A") == 180
    undo(wrong)
    assert wrong.undo_notes == [] and walked_on_floor(depot, admin) == walked_on_floor(depot, admin, "A") == 60
    send("bob", 3)
    assert walked_on_floor(depot, admin) == 240 and depot.analyse().summary == "Everything was up to date"


def test_undo_takes_an_expired_team_day_off_the_floor_and_says_who_else_goes(depot, admin):
    send = crew(depot)
    ann, _, cy = send("ann", 1), send("bob", 2), send("cy", 4)
    assert walked_on_floor(depot, admin) == 420
    undo(cy)
    assert cy.undo_notes == [] and walked_on_floor(depot, admin) == 180 and walked_on_floor(depot, admin, "B") == 0
    assert "also lose 1 measured shift" in " ".join(asked(admin.post(f"{PAGES}uploads/{ann.pk}/undo/")))
    agreeing(admin, f"{PAGES}uploads/{ann.pk}/undo/")
    assert walked_on_floor(depot, admin) == 0 and depot.distances()["bob"] == 120
