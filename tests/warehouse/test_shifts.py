from datetime import UTC, datetime, time

import pytest
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from analytics.undoing.uploads import undo
from tests.depot import as_csv
from tests.walks import pacing, still
from warehouse.workforce import changes, people
from warehouse.workforce.models import IN_FORCE, Assignment, Shift, ShiftPattern, Worker
from warehouse.workforce.patterns import save_pattern


def shifts(depot):
    rows = depot.site.shifts.order_by("start", "worker__code")
    zone = depot.site.zone
    return [f"{s.worker} {s.start.astimezone(zone):%d %H:%M}-{s.end.astimezone(zone):%H:%M} {s.basis}" for s in rows]


def heard(depot, tag, start, hours):
    return depot.fixes(tag, start, pacing(hours * 3600, hz=1 / 60))


def test_roster_beats_pattern_beats_activity(depot):
    depot.add("assignments", "worker,tag,start\nA,T1,2026-03-01 00:00")
    depot.traces(heard(depot, "T1", "2026-03-02 05:50", 8))
    assert shifts(depot) == ["A 02 05:50-13:50 activity"]
    for name, start, end in ("Early", 6, 14), ("Late", 14, 22), ("Night", 22, 6):
        save_pattern(ShiftPattern(site=depot.site, name=name, starts_at=time(start), ends_at=time(end)))
    assert shifts(depot) == ["A 02 06:00-14:00 pattern"]
    depot.roster("A,2026-03-02 07:00,2026-03-02 13:00")
    assert shifts(depot) == ["A 02 07:00-13:00 roster"]
    assert depot.site.shifts.get().name == "Early"


def test_tag_that_never_rests_is_counted_by_the_day(depot):
    depot.traces(heard(depot, "T1", "2026-03-02 12:00", 40))
    assert shifts(depot) == ["T1 02 12:00-00:00 activity", "T1 03 00:00-00:00 activity", "T1 04 00:00-04:00 activity"]


def test_past_shift_keeps_its_team(depot):
    depot.roster("A,2026-03-02 06:00,2026-03-02 14:00,T1,Ann,Picking")
    depot.roster("A,2026-03-03 06:00,2026-03-03 14:00,T1,Ann,Packing")
    assert [shift.team.name for shift in depot.site.shifts.all()] == ["Picking", "Packing"]


def test_hand_out_ends_the_one_before_whichever_was_recorded_first(depot):
    depot.add("assignments", "worker,tag,start\nB,T1,2026-03-03 00:00")
    depot.add("assignments", "worker,tag,start\nA,T1,2026-03-01 00:00")
    depot.traces(heard(depot, "T1", "2026-03-02 08:00", 1), heard(depot, "T1", "2026-03-03 08:00", 1))
    assert [shift[:4] for shift in shifts(depot)] == ["A 02", "B 03"]
    changes.unassign_tag(Assignment.objects.get(worker__code="B"))
    assert [shift[:4] for shift in shifts(depot)] == ["A 02", "A 03"]


def test_database_refuses_overlaps(depot):
    depot.roster("A,2026-03-02 06:00,2026-03-02 14:00,T1")
    for record in Shift.objects.get(), Assignment.objects.get():
        record.pk, record.roster_entry, record.start = None, None, datetime(2026, 3, 2, 12, tzinfo=UTC)
        with pytest.raises(IntegrityError), transaction.atomic():
            record.save()


def test_edits_that_would_lose_or_misread_data_are_refused(depot):
    depot.roster("A,2026-03-02 06:00,2026-03-02 14:00,T1")
    worker = depot.site.workers.get()
    with pytest.raises(ValidationError, match="has roster rows"):
        people.delete_worker(worker)
    with pytest.raises(ValidationError, match="from when"):
        changes.assign_tag(worker, "T1")
    with pytest.raises(ValidationError, match="already a worker"):
        people.save_worker(Worker(site=depot.site, code="A"))
    depot.site.timezone = "UTC"
    with pytest.raises(ValidationError, match="Undo the imports"):
        changes.save_site(depot.site)


@settings(max_examples=12, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(order=st.permutations(range(6)), undone=st.integers(0, 5))
def test_shifts_follow_from_the_files_that_stand_in_any_order(depot, order, undone):
    files = [
        ("traces", as_csv(heard(depot, "T1", "2026-03-02 06:00", 5))),
        ("traces", as_csv(heard(depot, "T1", "2026-03-02 10:00", 9), heard(depot, "T2", "2026-03-02 21:00", 9))),
        ("traces", as_csv(heard(depot, "T1", "2026-03-03 06:00", 8))),
        ("assignments", "worker,tag,start\nA,T1,2026-03-01 00:00\nC,T2,2026-03-01 00:00"),
        ("roster", "worker,start,end,tag\nB,2026-03-02 14:00,2026-03-02 22:00,T1"),
        ("roster", "worker,start,end\nC,2026-03-02 22:00,2026-03-03 06:00"),
    ]

    def outcome(indices, take_back=None):
        with transaction.atomic():
            uploads = {index: depot.add(*files[index]) for index in indices}
            if take_back is not None:
                undo(uploads[take_back])
            found = shifts(depot)
            transaction.set_rollback(True)
        return found

    assert outcome(order, undone) == outcome([index for index in range(6) if index != undone])


def test_hours_that_fit_no_pattern_keep_all_their_time(depot):
    for name, start, end in ("Early", 6, 14), ("Late", 14, 22):
        save_pattern(ShiftPattern(site=depot.site, name=name, starts_at=time(start), ends_at=time(end)))
    depot.traces(heard(depot, "MID", "2026-03-02 09:30", 8), heard(depot, "TWO", "2026-03-02 06:00", 14))
    assert shifts(depot) == ["TWO 02 06:00-14:00 pattern", "MID 02 09:30-17:30 activity", "TWO 02 14:00-22:00 pattern"]


@pytest.mark.parametrize("at", ["17:30", "20:00"])
def test_blip_after_work_neither_makes_nor_stretches_a_shift(depot, at):
    depot.traces(heard(depot, "T1", "2026-03-02 06:00", 8), depot.fixes("T1", f"2026-03-02 {at}", still(5)))
    assert shifts(depot) == ["T1 02 06:00-14:00 activity"]


def test_assignment_is_corrected_and_removed_with_its_repeats(depot):
    depot.traces(heard(depot, "T1", "2026-03-02 08:00", 1), heard(depot, "T1", "2026-03-03 08:00", 1))
    for end in "", "", "2026-03-02":
        depot.add("assignments", f"worker,tag,start,end\nA,T1,2026-03-01,{end}")
    assert shifts(depot) == ["A 02 08:00-09:00 activity"]
    changes.unassign_tag(Assignment.objects.get(IN_FORCE))
    assert shifts(depot) == ["T1 02 08:00-09:00 activity", "T1 03 08:00-09:00 activity"]


def test_time_outside_any_shift_is_shown(depot, admin):
    depot.roster("A,2026-03-02 06:00,2026-03-02 14:00,T1")
    depot.traces(heard(depot, "T1", "2026-03-02 05:50", 10), heard(depot, "T1", "2026-03-03 06:00", 8))
    notice = admin.get("/sites/north/review/notice/?from=2026-03-02").text
    assert "1 h 50 min of overtime and 8 h 00 min of unclaimed" in notice
