"""A writer names what changed, and the shift records what follows."""

from datetime import UTC, datetime

import pytest

from warehouse.workforce.causes import Cause

LONG_AGO = datetime(2026, 3, 3, tzinfo=UTC)


@pytest.fixture
def effects_of(depot):
    depot.roster("A,2026-03-02 08:00,2026-03-02 09:00,T1,Ann,Red")

    def effects(write, frozen=False):
        shifts, counters = depot.site.shifts.all(), ("revision", "jobs_revision", "changed_at")
        shifts.update(changed_at=LONG_AGO, frozen=frozen)
        before = shifts.values(*counters).get()
        write(shifts)
        return {name for name, value in shifts.values(*counters).get().items() if value > before[name]}

    return effects


def test_each_cause_has_its_effects(effects_of):
    assert effects_of(lambda shifts: shifts.changed(Cause.FIXES)) == {"revision", "changed_at"}
    assert effects_of(lambda shifts: shifts.changed(Cause.NAMES)) == {"changed_at"}
    assert effects_of(lambda shifts: shifts.changed(Cause.LAYOUT)) == {"jobs_revision"}


def test_frozen_shift_follows_names_but_is_not_measured_again(effects_of):
    assert effects_of(lambda shifts: shifts.changed(Cause.FIXES), frozen=True) == set()
    assert effects_of(lambda shifts: shifts.changed(Cause.NAMES), frozen=True) == {"changed_at"}


def test_writing_a_shifts_own_fields_needs_no_further_call(effects_of):
    assert effects_of(lambda shifts: shifts.update(employer="Agency")) == {"changed_at"}
    assert effects_of(lambda shifts: shifts.update(breaks=[[0, 1]])) == {"revision", "changed_at"}
