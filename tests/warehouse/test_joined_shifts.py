"""Roster rows that are parts of one shift, and rows that only look so."""

import random
from datetime import time, timedelta

import pytest
from django.db import transaction

from analytics.undoing.uploads import undo
from tests.walks import pacing
from warehouse.periods import Period
from warehouse.sites.access import Viewer
from warehouse.workforce import breaks, corrections
from warehouse.workforce.models import IN_FORCE, Assignment, RosterEntry, ShiftPattern
from warehouse.workforce.patterns import save_pattern
from warehouse.workforce.shifts import refresh_shifts
from warehouse.workforce.uncounted import days_to_review, uncounted

EVENING, MORNING = "02 22:00-23:59 T1", "03 00:00-06:00 T1"


def roster(depot, *rows):
    """Each row is a day of March, hours, and perhaps a tag and a team."""
    lines = [f"A,2026-03-{row.replace('-', ',').replace(' ', ',')}" for row in rows]
    return depot.add("roster", "\n".join(["worker,date,start,end,tag,team", *lines]))


def shifts(depot):
    zone = depot.site.zone
    return [
        f"{shift.date:%d} " + breaks.as_text([shift.period, *breaks.restored(shift.breaks)], zone)
        for shift in depot.site.shifts.all()
    ]


@pytest.mark.parametrize("midnight", ["23:59", "23:59:59", "24:00", "00:00"])
def test_night_split_at_midnight_has_the_figures_of_the_whole(depot, midnight):
    depot.traces(depot.walk("T1", "2026-03-02 23:57", minutes=6))
    whole = roster(depot, "02 23:57-00:03 T1")
    figures = depot.figures()
    undo(whole)
    roster(depot, f"02 23:57-{midnight} T1", "03 00:00-00:03 T1")
    assert depot.figures() == figures
    assert depot.distances() == {"A": 360}


@pytest.mark.parametrize("halves", [(EVENING, MORNING), (MORNING, EVENING)])
@pytest.mark.parametrize("undone", [0, 1])
def test_halves_join_across_files_until_one_is_undone(depot, halves, undone):
    uploads = [roster(depot, half) for half in halves]
    assert shifts(depot) == ["02 22:00-06:00"]
    undo(uploads[undone])
    assert shifts(depot) == [halves[1 - undone].removesuffix(" T1")]
    assert depot.site.workers.get().assignments.get().period == depot.site.shifts.get().period


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["02 06:00-10:00", "02 10:30-14:00"], ["02 06:00-14:00, 10:00-10:30"]),
        (["02 06:00-09:00", "02 09:15-12:00", "02 13:00-15:00"], ["02 06:00-15:00, 09:00-09:15, 12:00-13:00"]),
        (["02 22:00-23:59", "03 00:00-02:00", "03 02:30-06:00"], ["02 22:00-06:00, 02:00-02:30"]),
        (["02 22:00-23:45", "03 00:15-06:00"], ["02 22:00-06:00, 23:45-00:15"]),
        (["28 22:00-24:00", "29 00:00-06:00"], ["28 22:00-06:00"]),
        (["02 06:00-14:00", "02 14:00-16:00"], ["02 06:00-16:00"]),
        (["02 22:00-24:00 T1 Picking", "03 00:00-06:00 T2 Packing"], ["02 22:00-06:00"]),
        (["02 06:00-10:00 T1 Picking", "02 10:00-14:00 T1 Packing"], None),
        (["02 06:00-10:00", "02 15:00-19:00"], None),
        (["02 06:00-14:00", "02 14:00-22:00"], None),
        (["02 16:00-00:00", "03 00:00-08:00"], None),
        (["02 14:00-22:00", "03 06:00-14:00"], None),
        (["02 14:00-22:00", EVENING, MORNING], ["02 14:00-22:00", "02 22:00-06:00"]),
        (
            ["02 06:00-10:00", "02 10:30-14:00", "02 14:00-18:00", "02 18:30-22:00"],
            ["02 06:00-14:00, 10:00-10:30", "02 14:00-22:00, 18:00-18:30"],
        ),
    ],
)
def test_which_rows_are_one_shift(depot, rows, expected):
    roster(depot, *rows)
    assert shifts(depot) == (expected or [row[:14] for row in rows])


def test_two_whole_shifts_of_the_pattern_stay_two(depot):
    for name, start, end in ("Early", 6, 12), ("Late", 12, 18):
        save_pattern(ShiftPattern(site=depot.site, name=name, starts_at=time(start), ends_at=time(end)))
    roster(depot, "02 05:55-12:00", "02 12:05-18:00", "03 09:00-12:00", "03 12:30-17:00")
    assert shifts(depot) == ["02 05:55-12:00", "02 12:05-18:00", "03 09:00-17:00, 12:00-12:30"]


def test_later_upload_replaces_only_the_part_that_it_overlaps(depot):
    roster(depot, EVENING, MORNING)
    later = roster(depot, "03 00:00-05:00 T1")
    assert shifts(depot) == ["02 22:00-05:00"]
    undo(later)
    assert shifts(depot) == ["02 22:00-06:00"]


def test_correction_replaces_all_parts(depot):
    roster(depot, EVENING, MORNING)
    shift = depot.site.shifts.get()
    correction = corrections.correct(shift.worker, shift, Period(shift.start, shift.start + timedelta(hours=1)), [])
    assert shifts(depot) == ["02 22:00-23:00"]
    corrections.withdraw(correction)
    assert shifts(depot) == ["02 22:00-06:00"]


def test_frozen_half_stays_and_the_other_is_not_lost(depot):
    roster(depot, EVENING)
    depot.site.shifts.update(frozen=True)
    roster(depot, MORNING)
    assert shifts(depot) == ["02 22:00-23:59", "03 00:00-06:00"]


def test_rows_measured_as_whole_shifts_join_once_they_are_sent_again(depot):
    roster(depot, EVENING, MORNING)
    RosterEntry.objects.update(stands_alone=True)
    refresh_shifts(depot.site, [depot.site.workers.get().pk])
    assert len(shifts(depot)) == 2
    roster(depot, EVENING, MORNING)
    assert shifts(depot) == ["02 22:00-06:00"]


def test_walk_in_a_clocked_break_is_not_left_to_review(depot):
    roster(depot, "02 08:00-08:30 T1", "02 09:00-09:30 T1")
    depot.traces(depot.fixes("T1", "2026-03-02 08:00", pacing(5400, hz=1 / 10)))
    viewer = Viewer(depot.site)
    assert uncounted(viewer, *days_to_review(viewer, None, None)) == []


def random_roster(rng):
    day, hour = rng.choice(["2026-03-02", "2026-03-03"]), rng.choice([0, 2, 4, 18, 20, 22])
    hours = f"{hour}:00-{hour + rng.choice([1, 2])}:00"
    punch = f"worker,tag,time,direction\nA,T1,{day} {hour}:00,{'IN' if hour > 12 else 'OUT'}"
    return rng.choice([punch, *(f"worker,tag,{day}\nA,T1,{cell}" for cell in (hours, hours, "OFF"))])


@pytest.mark.parametrize("seed", range(3))
def test_undone_roster_leaves_no_mark_on_shifts_or_tags(depot, seed):
    rng = random.Random(seed)
    files = [random_roster(rng) for _ in range(7)]
    undone = rng.randrange(len(files))

    def outcome(texts, take_back=None):
        with transaction.atomic():
            uploads = [depot.add("roster", text) for text in texts]
            if take_back is not None:
                undo(uploads[take_back])
            found = shifts(depot), [each.period for each in Assignment.objects.filter(IN_FORCE)]
            transaction.set_rollback(True)
        return found

    assert outcome(files, undone) == outcome(files[:undone] + files[undone + 1 :])
