"""Figures are declared once, and added up from the stored results."""

from datetime import timedelta
from importlib import import_module

import pytest
from django.db import connection
from django.db.models import Q
from django.db.models.functions import TruncMonth
from django.template import Context, Template
from django.utils import timezone

from analytics.reporting.columns import WORKER_PK, Amount, Column, add_up
from analytics.reporting.figures import Figure
from analytics.reporting.groupings import GROUPINGS, Grouping
from analytics.reporting.jobs import allocation
from analytics.reporting.report import GroupedReport, Report
from analytics.reporting.shift_feed import FeedRow
from analytics.reporting.states import HAS_DATA, ranked
from analytics.reporting.units import COUNT
from analytics.reporting.workload import GroupRow, ShiftRow, Sums, by_group
from analytics.staffing.api import NewPlan
from analytics.staffing.pages import PlanForm
from analytics.workload.models import ShiftResult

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


class WithFixes(Sums):
    fixes = Figure(COUNT, Amount("result__fixes"), "Positions that were read.")


def with_fixes(row_class):
    """As if that declaration stood in `Sums` itself."""
    return type(row_class.__name__, (row_class, WithFixes), {})


@pytest.mark.parametrize("row_class", [ShiftRow, FeedRow])
def test_one_declaration_adds_a_last_column_to_shifts_and_the_feed(site, row_class):
    before, after = (Report(each, site, site.shifts.all()) for each in (row_class, with_fixes(row_class)))
    assert after.header == [*before.header, "fixes"]
    stored = list(site.shifts.values_list("result__fixes", flat=True))
    assert [row[-1] for row in after.file_rows()] == [dict(row)["fixes"] for row in after] == stored


def test_one_declaration_reaches_groups_the_schema_and_page_tables_but_not_team_totals(site):
    row_class, fixes = with_fixes(GroupRow), sum(ShiftResult.objects.values_list("fixes", flat=True))
    report = GroupedReport(row_class, site, site.shifts.all(), GROUPINGS["team"])
    assert report.total().fixes == sum(row.fixes for row in report) == fixes > 0
    assert row_class.serializer()().fields["fixes"].help_text == "Positions that were read."
    table = Template('{% load workload %}{% table row in rows %}{% figures rows "fixes" %}{% endtable %}')
    html = table.render(Context({"rows": [report.total()]}))
    assert ">Fixes<" in html and f">{fixes}<" in html
    totals = GroupedReport(row_class, site, site.shifts.all(), GROUPINGS["team"], team_totals=True)
    assert [(row.fixes, row.shifts) for row in totals] == [(None, 1), (None, 2)]


def test_any_expression_makes_a_grouping(site):
    (march,) = GroupedReport(GroupRow, site, site.shifts.all(), Grouping(Column(TruncMonth("date"))))
    assert (march.shifts, march.workers) == (3, 2)


def test_amounts_that_share_a_condition_add_up_as_each_does_alone(site):
    sound, unreliable, pending = ShiftResult.objects.order_by("pk").values_list("pk", flat=True)
    ShiftResult.objects.update(has_data=True, coverage=1, on_duty_s=60)
    ShiftResult.objects.filter(pk=sound).update(reliable=True, fixes=100)
    ShiftResult.objects.filter(pk=unreliable).update(reliable=False, fixes=7)
    ShiftResult.objects.filter(pk=pending).delete()
    fixes, seconds = "result__fixes", "result__on_duty_s"
    amounts = [Amount(each, where) for where in (None, ranked, HAS_DATA) for each in (fixes, seconds)]
    amounts.append(Amount(fixes, Q(result__reliable=False)))
    for key in WORKER_PK, Column("site"), Column("team"):
        together = {group: sums for group, *sums in add_up(site, site.shifts.all(), amounts, key)}
        alone = [dict(add_up(site, site.shifts.all(), [each], key)) for each in amounts]
        assert together == {group: [each[group] for each in alone] for group in alone[0]}
        assert [sum(each.values()) for each in alone] == [107, 120, 100, 60, 107, 120, 7]


def test_changed_rule_changes_totals_at_once(depot, site, monkeypatch):
    def rates():
        return depot.report("week")[0]["m_per_hour"], allocation(site, site.shifts.all(), "week").total().m_per_hour

    ShiftResult.objects.update(uncertain_mm=1000)
    assert all(rates())
    monkeypatch.setattr("analytics.reporting.states.MAX_UNCERTAIN_SHARE", 0)
    assert rates() == (None, None)


@pytest.mark.parametrize("group_by", GROUPINGS)
def test_total_is_the_same_under_every_grouping(site, group_by):
    for report in by_group, allocation:
        total, by_day = (report(site, site.shifts.all(), each).total() for each in (group_by, "day"))
        assert dict(total) == dict(by_day) and total.workers > 0


@pytest.mark.parametrize("group_by", ["type", "zone"])
def test_types_and_zones_each_hold_every_job_once(site, group_by):
    total, whole = (allocation(site, site.shifts.all(), each).total() for each in (group_by, "worker"))
    assert (total.jobs, total.lines, total.in_jobs_m) == (1, 1, whole.in_jobs_m)


def test_total_of_nothing_has_no_rates(site):
    total = allocation(site, site.shifts.filter(name="None such"), "type").total()
    assert (total.lines, total.m_per_hour, total.spread) == (0, None, None)


def test_upcoming_shift_lacks_data_once_it_has_begun(depot, site, monkeypatch):
    start = timezone.now() + timedelta(hours=1)
    depot.roster(f"A,{start.isoformat()},{(start + timedelta(hours=1)).isoformat()},T1,Ann,Red")
    assert depot.report("day")[-1]["shifts_upcoming"] == 1
    monkeypatch.setattr(timezone, "now", lambda: start + timedelta(minutes=1))
    assert list(by_group(site, site.shifts.all(), "day"))[-1]["shifts_no_data"] == 1


@pytest.mark.parametrize(("most_m", "is_valid"), [(0.5, False), (1, True), (1e7, True), (1.1e7, False)])
def test_plans_have_the_same_limits_on_the_page_and_in_the_api(depot, rf, most_m, is_valid):
    page = PlanForm(rf.post("/", {"most": most_m / 1000, "relief": "light"}).POST, depot.site, [], [])
    assert page.is_valid() == NewPlan(data={"date": "2026-03-02", "max_m": most_m}).is_valid() == is_valid


def test_upgrade_drops_the_ledgers_table(db):
    (drop,) = import_module("analytics.workload.migrations.0009_no_ledger").Migration.operations
    connection.cursor().execute("CREATE TABLE ledger_ledgerweek (id integer)")
    connection.cursor().execute(drop.sql)
    assert "ledger_ledgerweek" not in connection.introspection.table_names()
