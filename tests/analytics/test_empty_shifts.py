from datetime import date, timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from analytics.allocation.models import ShiftBreakdown
from analytics.workload import analysis
from analytics.workload.models import ShiftResult, ShiftSeries, ShiftTrack
from footwork.bench.limits import roster
from footwork.bench.sites import forget_results
from warehouse.workforce.models import Shift


def stored_rows():
    tables = ShiftResult, ShiftSeries, ShiftTrack, ShiftBreakdown
    return [[vars(row) | {"_state": 0, "computed_at": 0} for row in table.objects.order_by("pk")] for table in tables]


def nights(day, workers=range(6), pause=""):
    return [f"W{each},{day} 22:00,{day + timedelta(1)} 06:00,T{each},{pause}" for each in workers]


def test_empty_shifts_get_the_rows_that_they_would_get_one_by_one(depot, monkeypatch):
    today, clocks_change = timezone.now().date(), date(2026, 3, 28)
    days = [clocks_change + timedelta(each) for each in (-7, 0, 1)] + [today + timedelta(each) for each in (3, 4)]
    rows = [row for day in days for row in nights(day)] + nights(clocks_change + timedelta(7), pause="23:00-23:30")
    depot.add("roster", "\n".join(["worker,start,end,tag,breaks", *rows]))
    depot.traces(depot.walk("T0", "2026-03-21 23:00"))
    assert Shift.objects.exclude(breaks=[]).count() == 6

    assert depot.analyse().summary == "36 shifts analysed"
    together = stored_rows()
    forget_results()
    monkeypatch.setattr(analysis, "alike_and_empty", lambda *given: [])
    monkeypatch.setattr("analytics.allocation.breakdown.MIN_ALIKE", 1000)
    depot.analyse()

    assert stored_rows() == together
    assert ShiftResult.objects.filter(has_data=True).count() == 1


def test_more_empty_shifts_take_no_more_queries(depot):
    def queries(workers):
        depot.add("roster", roster(workers, 5, 1.7e9).write_csv())
        forget_results()
        with CaptureQueriesContext(connection) as made:
            assert depot.analyse().errors == []
        return len(made)

    assert queries(3) >= queries(30)


def test_fixes_that_come_while_the_sample_is_measured_count_only_for_their_shift(depot, monkeypatch):
    depot.add("roster", "\n".join(["worker,start,end,tag,breaks", *nights(date(2026, 3, 2))]))
    measure = analysis._Analyst.measure

    def with_late_fixes(analyst, shift, until):
        monkeypatch.setattr(analysis._Analyst, "measure", measure)
        depot.traces(depot.walk(shift.worker.code.replace("W", "T"), "2026-03-02 23:00"))
        return measure(analyst, shift, until)

    monkeypatch.setattr(analysis._Analyst, "measure", with_late_fixes)
    depot.analyse()

    assert sorted(ShiftResult.objects.values_list("has_data", flat=True)) == [False] * 5 + [True]
