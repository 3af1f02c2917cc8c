"""The ledger's stored weeks may save time, and must change nothing else."""

from datetime import date, timedelta

import pytest
from django.utils import timezone

from analytics.ledger.models import LedgerWeek
from analytics.ledger.parts import TALLIES, TOTALS, Part
from analytics.ledger.reading import Ledger
from analytics.privacy.one_worker import erase
from analytics.workload.report import Report
from warehouse.uploads.importing import undo
from warehouse.workforce.changes import save_site
from warehouse.workforce.groups import delete_group
from warehouse.workforce.people import save_worker

JOBS = "job,worker,time,location,type\nJ1,A,2026-03-02 08:01,P1,pick"


@pytest.fixture
def site(depot):
    depot.roster(
        "A,2026-03-02 08:00,2026-03-02 08:02,T1,Ann,Red",
        "B,2026-03-04 08:00,2026-03-04 08:03,T2,Bob,Blue",
        "A,2026-03-10 08:00,2026-03-10 08:02,T1,Ann,Red",
    )
    depot.traces(depot.walk("T1", "2026-03-02 08:00"), depot.walk("T2", "2026-03-04 08:00"))
    depot.add("jobs", JOBS)
    depot.analyse()
    return depot.site


def as_in_the_database(site, shifts):
    return all(
        Ledger(site, shifts).read(part).sort("stamp").equals(part.fetch(site, shifts).sort("stamp"))
        for part in (TOTALS, TALLIES)
    )


def set_site(depot, **values):
    vars(depot.site).update(values)
    save_site(depot.site)


def move_ann(depot):
    ann = depot.site.workers.get(code="A")
    ann.role = depot.site.roles.create(name="Packer")
    save_worker(ann, date(2026, 3, 1))


CHANGES = {
    "late fixes": lambda depot: depot.traces(depot.walk("T1", "2026-03-10 08:00")),
    "another shift": lambda depot: depot.roster("B,2026-03-03 08:00,2026-03-03 08:02,T2,Bob,Blue"),
    "other hours": lambda depot: depot.roster("A,2026-03-02 08:00,2026-03-02 08:01,T1,Ann,Red"),
    "roster undone": lambda depot: undo(depot.site.uploads.get(kind="roster")),
    "more jobs": lambda depot: depot.add("jobs", JOBS.replace("J1,A,2026-03-02", "J2,B,2026-03-04")),
    "jobs undone": lambda depot: undo(depot.site.uploads.get(kind="jobs")),
    "team removed": lambda depot: delete_group(depot.site.teams.get(name="Red")),
    "role changed": move_ann,
    "minimum coverage": lambda depot: set_site(depot, min_coverage_percent=50),
    "pseudonyms": lambda depot: set_site(depot, shows="pseudonyms"),
    "erased": lambda depot: erase(depot.site.workers.get(code="B")),
}


@pytest.mark.parametrize("change", CHANGES)
def test_change_shows_at_once_and_is_copied_by_the_next_analysis(depot, site, change, monkeypatch):
    before = Ledger(site, site.shifts.all()).read(TOTALS).sort("stamp").drop("stamp")
    CHANGES[change](depot)
    assert as_in_the_database(site, site.shifts.all())
    depot.analyse()
    assert as_in_the_database(site, site.shifts.all())
    monkeypatch.delattr(Part, "fetch")
    assert not Ledger(site, site.shifts.all()).read(TOTALS).sort("stamp").drop("stamp").equals(before)


def test_week_yields_only_the_chosen_shifts(site):
    assert as_in_the_database(site, chosen := site.shifts.filter(team__name="Blue"))
    assert [row["worker"] for row in Report(site, chosen, "worker")] == ["B"]


def test_damaged_week_is_passed_over(site):
    assert LedgerWeek.objects.filter(week="2026-03-02").update(data=b"PAR1") == 2
    assert as_in_the_database(site, site.shifts.all())


def test_upcoming_shift_lacks_data_once_it_has_begun(depot, site, monkeypatch):
    start = timezone.now() + timedelta(hours=1)
    depot.roster(f"A,{start.isoformat()},{(start + timedelta(hours=1)).isoformat()},T1,Ann,Red")
    assert depot.report("day")[-1]["shifts_upcoming"] == 1
    monkeypatch.setattr(timezone, "now", lambda: start + timedelta(minutes=1))
    assert list(Report(site, site.shifts.all(), "day"))[-1]["shifts_no_data"] == 1


def test_erased_worker_leaves_the_weeks_at_once(site):
    erase(site.workers.get(code="B"))
    assert {str(each.week) for each in LedgerWeek.objects.all()} == {"2026-03-09"}
