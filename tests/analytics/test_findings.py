"""Findings on small simulated sites, from the import to the reports."""

import json
from contextlib import nullcontext
from datetime import UTC, datetime, timedelta
from functools import cache
from zipfile import ZipFile

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from django.core.exceptions import ValidationError

from analytics.alignment import decisions
from analytics.alignment.models import SiteAlignment
from analytics.alignment.upkeep import align_now
from analytics.allocation.models import ShiftWork
from analytics.privacy.archive import archive_of
from analytics.privacy.one_worker import erase
from analytics.undoing.uploads import undo
from footwork.commands import main
from mlcore.simulation.sites import FIRST_DAY_S, SitePlan, simulate_site
from tests.browsing import agreeing, asked
from tests.depot import ignore
from warehouse.health.alerts import alerts_of
from warehouse.jobs.clock import WmsClock
from warehouse.jobs.locations import location_map
from warehouse.layouts.zones import save_zone
from warehouse.members.roles import add_member
from warehouse.periods import ALWAYS
from warehouse.runs.execution import run_to_completion
from warehouse.runs.models import Run
from warehouse.traces.store import read_fixes
from warehouse.workforce.changes import assign_tag, unassign_tag
from warehouse.workforce.consequences import counting
from warehouse.workforce.models import Assignment
from warehouse.workforce.naming import without_stand_ins

PLAN = SitePlan(aisles=6, bays=10, workers=3, silent=0, hours=1)
TURN = 0.94 * np.exp(0.5j)
DAY_S = 86_400
PAGE, API = "/sites/north/findings/", "/api/v1/sites/north/findings/"


@cache
def simulated(seed=7):
    return simulate_site(PLAN, seed)


def add_traces(depot, seed=7, *, day=0, factor=1, offset=0, unit="m"):
    tables = []
    for trace in simulated(seed).traces:
        at = trace.xy @ [1, 1j] * factor + offset
        tables.append(pl.DataFrame({"tag": trace.tag, "time": trace.t_s + day * DAY_S, "x": at.real, "y": at.imag}))
    return depot.add("traces", pl.concat(tables).write_csv(float_precision=3), unit=unit)


def add_jobs(depot, seed=7, *, day=0, clock_s=0):
    lines = simulated(seed).confirmations
    times = (lines.t_s + day * DAY_S + clock_s).astype(int)
    jobs = [f"{day}/{job}" for job in lines.job]
    table = pl.DataFrame({"job": jobs, "worker": lines.user, "location": lines.location, "time": times})
    return depot.add("jobs", table.write_csv())


def add_map(depot, moved=None):
    rows = (f"{code},{x},{y}" for code, (x, y) in (simulated().bins_m | (moved or {})).items())
    return depot.add("locations", "\n".join(["location,x,y", *rows]), unit="m")


def aligned(depot):
    """The findings by kind, once they are current."""
    run = align_now(depot.site, "Test", ignore)
    assert not run or run.errors == []
    found = {}
    for finding in depot.site.findings.all():
        found.setdefault(finding.kind, []).append(finding)
    return found


def accept_all(depot, **choices):
    aligned(depot)
    decisions.accept_sure(depot.site, link_people=True, **choices)
    return aligned(depot)


def states(findings):
    return {each.state for each in findings}


def first_line_error_s(depot, day=0):
    first = depot.site.jobs.filter(code__startswith=f"{day}/").order_by("start")[0]
    return first.start.timestamp() - simulated().confirmations.t_s.min() - day * DAY_S


def map_errors_m(depot):
    true = simulated().bins_m
    rows = location_map(depot.site).select("location", "x", "y").iter_rows()
    return np.array([np.hypot(x - true[code][0], y - true[code][1]) for code, x, y in rows if code in true])


def fix_error_m(depot, day=0):
    trace = simulated().traces[0]
    fixes = read_fixes(depot.site.tags.get(code=trace.tag).pk, depot.site.days(*[DATE + timedelta(day)] * 2))
    return np.abs(fixes.select("x_mm", "y_mm").mean().to_numpy()[0] / 1000 - trace.xy.mean(0)).max()


def routed_share(depot):
    depot.analyse()
    work = ShiftWork.objects.filter(site=depot.site)
    return sum(each.routed_jobs for each in work) / sum(each.jobs for each in work)


DATE = datetime.fromtimestamp(FIRST_DAY_S, UTC).date()
WORN = {(each.user, each.tag) for each in simulated().worn}


@pytest.fixture
def two_files(depot):
    add_jobs(depot, clock_s=3647)
    add_traces(depot)
    align_now(depot.site, "Test", ignore)


def test_two_files_give_named_pickers_a_map_and_routes(depot, two_files, admin):
    assert abs(first_line_error_s(depot)) <= 3
    assert not without_stand_ins(depot.site.workers.all()).exists() and location_map(depot.site).is_empty()
    assert b"Confirmations explained" in admin.get(PAGE).content

    agreeing(admin, PAGE + "accept/")
    assert not without_stand_ins(depot.site.workers.all()).exists()
    agreeing(admin, PAGE + "accept/", {"link_people": "on"})

    aligned(depot)
    assert set(Assignment.objects.values_list("worker__code", "tag__code")) == WORN
    assert {row["worker"] for row in depot.report()} == {user for user, _ in WORN}
    assert (map_errors_m(depot) < 2).mean() > 0.95 and routed_share(depot) > 0.8
    assert depot.site.log.filter(who="ada", address__contains="3 links of a tag to a person").exists()


def test_accepting_twice_changes_nothing_and_undoing_leaves_nothing(depot, two_files):
    before = depot.figures()
    accept_all(depot)
    accepted = list(depot.site.findings.values()), depot.figures(), depot.site.runs.count()
    assert decisions.accept_sure(depot.site, link_people=True) == []
    assert align_now(depot.site, "Test", ignore) is None
    assert (list(depot.site.findings.values()), depot.site.runs.count()) == (accepted[0], accepted[2])

    decisions.undo_all(depot.site)
    assert depot.figures() == before and not without_stand_ins(depot.site.workers.all()).exists()
    assert location_map(depot.site).is_empty() and not depot.site.aisles.exists()
    accept_all(depot)
    assert depot.figures() == accepted[1]


def test_clock_holds_for_later_jobs_follows_summer_time_and_stays_undone(depot, two_files):
    add_jobs(depot, day=1, clock_s=3647)
    assert abs(first_line_error_s(depot, 1)) <= 3
    add_jobs(depot, day=3, clock_s=7247)
    add_traces(depot, day=3)
    (clock,) = aligned(depot)["clock"]
    assert len(clock.evidence["periods"]) == 2
    assert all(abs(first_line_error_s(depot, day)) <= 3 for day in (0, 1, 3))

    decisions.decline(clock)
    add_traces(depot, day=1)
    assert states(accept_all(depot)["clock"]) == {"declined"}
    assert [first_line_error_s(depot, day) for day in (0, 3)] == [3647, 7247]
    decisions.accept(clock)
    depot.analyse()
    assert abs(first_line_error_s(depot, 3)) <= 3


def test_clock_periods_are_chosen_by_the_stated_time():
    clock = WmsClock([[1000, 10], [2000, -5]])
    assert [clock.corrected_ms(ms) for ms in (0, 1999, 2000)] == [-10, 1989, 2005]


def test_files_that_do_not_belong_together_give_a_sentence(depot, admin):
    assert b"It takes both" in admin.get(PAGE).content
    add_traces(depot)
    add_jobs(depot, seed=8)
    assert aligned(depot) == {}
    assert b"do not belong together" in admin.get(PAGE).content
    assert "do not belong together" in admin.get(API + "status/").json()["reason"]


def test_undoing_the_jobs_takes_back_what_came_of_them(depot, two_files):
    accept_all(depot)
    first, again = depot.site.uploads.get(kind="jobs"), add_jobs(depot, clock_s=3647)
    undo(first)
    assert states(aligned(depot)["wearer"]) == {"applied"}
    undo(again)
    assert aligned(depot) == {}
    assert location_map(depot.site).is_empty() and not without_stand_ins(depot.site.workers.all()).exists()
    add_jobs(depot)
    assert first_line_error_s(depot) == 0


def test_undoing_one_days_jobs_takes_back_that_days_links_and_says_so(depot, two_files, admin):
    add_traces(depot, day=1)
    second = add_jobs(depot, day=1, clock_s=3647)
    accept_all(depot)
    depot.analyse()
    assert b"Nothing was left to accept" in admin.post(PAGE + "accept/", {"link_people": "on"}, follow=True).content

    with counting() as consequences:
        undo(second)
    assert consequences.removed == [DATE + timedelta(1)] * len(WORN)
    assert {each.start.date() for each in aligned(depot)["wearer"]} == {DATE}
    assert states(aligned(depot)["wearer"]) == {"applied"}


def test_frame_moves_stored_and_later_fixes_and_scale_needs_confirming(depot):
    add_traces(depot)
    true_m = sorted(row["distance_m"] for row in depot.report())
    undo(depot.site.uploads.get())
    add_traces(depot, factor=TURN, offset=12 - 7j)
    add_jobs(depot)
    add_map(depot)
    before = depot.report()

    found = accept_all(depot)
    assert fix_error_m(depot) < 0.5 and routed_share(depot) > 0.8
    assert sorted(row["distance_m"] for row in depot.report()) == pytest.approx(np.multiply(true_m, 0.94), rel=0.01)
    with pytest.raises(ValidationError, match="true units"):
        decisions.accept(found["scale"][0])

    accept_all(depot, map_is_true=True)
    after = depot.report()
    assert sorted(row["distance_m"] for row in after) == pytest.approx(true_m, rel=0.01)
    widths = [[1 - row["distance_low_m"] / row["distance_m"] for row in rows] for rows in (before, after)]
    assert max(widths[1]) < 0.7 * min(widths[0])

    assert add_traces(depot, factor=TURN, offset=12 - 7j).new == 0
    add_traces(depot, day=1, factor=TURN, offset=12 - 7j)
    assert fix_error_m(depot, 1) < 0.5
    decisions.undo_all(depot.site)
    assert fix_error_m(depot) > 5
    assert [row["distance_m"] for row in depot.report() if row["date"] == DATE] == [row["distance_m"] for row in before]


def test_traces_in_feet_are_measured_in_metres_without_the_maps_scale(depot):
    add_traces(depot, factor=1 / 0.3048)
    add_jobs(depot)
    add_map(depot)
    assert "read in feet" in accept_all(depot)["frame"][0].summary
    assert fix_error_m(depot) < 0.5
    assert all(500 < row["distance_m"] < 3000 and not row["ridden_m"] for row in depot.report())


def test_private_zone_moves_with_the_traces_and_goes_on_hiding_the_same_place(depot):
    add_traces(depot, offset=500)
    add_jobs(depot)
    zone, _ = save_zone(depot.site, "", "Aisle", "private", drawn := [[497, 2], [503, 2], [503, 16], [497, 16]])
    add_map(depot)
    accept_all(depot)
    add_traces(depot, day=1, offset=500)
    fixes = read_fixes(depot.site.tags.first().pk, depot.site.days(*[DATE + timedelta(1)] * 2), private=True)
    assert fixes["x_mm"].has_nulls()
    assert fixes.filter(pl.col("x_mm").abs() < 1900, pl.col("y_mm").is_between(3000, 15_000)).is_empty()
    decisions.undo_all(depot.site)
    assert zone.versions.ever().get().outline["coordinates"][0][:4] == drawn


def test_places_that_do_not_fit_the_entered_aisles_go_to_review(depot):
    add_traces(depot, offset=500)
    add_jobs(depot)
    depot.add("aisles", "x1,y1,x2,y2\n0,0,0,17")
    align_now(depot.site, "Test", ignore)
    assert states(depot.site.findings.filter(kind="locations")) == {"review"}
    depot.add("aisles", "x1,y1,x2,y2\n500,0,500,17\n508,0,508,17")
    add_map(depot)
    align_now(depot.site, "Test", ignore)
    assert "fit the aisles better" in depot.site.findings.get(kind="frame", state="review").conflict


def test_later_files_replace_what_was_learnt_until_they_are_undone(depot):
    add_traces(depot, factor=TURN)
    add_jobs(depot)
    accept_all(depot)
    learnt = location_map(depot.site), depot.site.aisles.at().count()

    mapped = add_map(depot)
    accept_all(depot)
    assert map_errors_m(depot).max() < 1e-9 and routed_share(depot) > 0.8
    aisles = depot.add("aisles", pl.DataFrame(simulated().aisles_m[:, :4], ["x1", "y1", "x2", "y2"]).write_csv())
    aligned(depot)
    assert depot.site.aisles.at(ALWAYS.start).count() == depot.site.aisles.at().count() == aisles.new

    undo(aisles)
    undo(mapped)
    assert "frame" not in aligned(depot)
    assert location_map(depot.site).equals(learnt[0]) and depot.site.aisles.at().count() == learnt[1]


def test_what_was_entered_stays_and_contradictions_go_to_review(depot, admin):
    busiest = pl.Series(simulated().confirmations.location).mode().sort()[0]
    (user, tag), *_ = sorted(WORN)
    add_traces(depot)
    add_jobs(depot)
    add_map(depot, {busiest: (40, 40)})
    entered = assign_tag(depot.site.workers.create(code="ZOE"), tag)

    found = accept_all(depot)
    assert states(found["frame"]) == {"noted"}
    assert [each.subject for each in depot.site.findings.filter(state="review")] == [user, busiest]
    assert list(depot.site.tags.get(code=tag).assignments.all()) == [entered] and map_errors_m(depot).max() > 10
    assert busiest.encode() in admin.get("/sites/north/review/").content

    (misplaced,) = found["misplaced_bin"]
    assert admin.post(f"{API}{misplaced.pk}/accept/").json()["state"] == "applied"
    assert map_errors_m(depot).max() < 2
    contradicted = depot.site.findings.get(subject=user)
    assert admin.post(f"{API}{contradicted.pk}/accept/").status_code == 400


def test_later_roster_overrules_a_link(depot, two_files):
    accept_all(depot)
    (user, tag), (other, _), _ = sorted(WORN)
    depot.roster(f"ZOE,2026-03-02 06:30,2026-03-02 09:00,{tag},Zoe,")
    depot.analyse()
    (held,) = depot.site.tags.get(code=tag).assignments.all()
    assert (held.worker.code, held.period.length) == ("ZOE", timedelta(hours=2.5))
    assert depot.site.findings.get(subject=user).state == "review"
    assert not depot.site.workers.filter(code=user).exists()

    depot.add("workers", f"worker,name,wms user\nE7,Eva,{other}")
    aligned(depot)
    assert depot.site.findings.get(subject=other).assignment.worker.name == "Eva"


def test_link_that_was_removed_by_hand_does_not_come_back(depot, two_files):
    removed = accept_all(depot)["wearer"][0]
    unassign_tag(removed.assignment)
    add_jobs(depot, day=0.5, clock_s=3647)  # so that the day is read again
    found = accept_all(depot)
    assert [each.state for each in found["wearer"] if each.subject == removed.subject] == ["declined"]


def test_nightly_accepts_only_what_was_allowed(depot, two_files, admin):
    def night(day):
        run = Run.objects.create(site=depot.site, kind="analysis", night=DATE + timedelta(day), reason="Nightly")
        run_to_completion(run, ignore)
        return aligned(depot)

    assert states(night(0)["aisles"]) == {"open"}
    admin.post(PAGE + "nightly/", {"accept_layout_nightly": "on"})
    found = night(1)
    assert (states(found["aisles"]), states(found["wearer"])) == ({"applied"}, {"open"})
    admin.patch(API + "status/", {"accept_wearers_nightly": True}, content_type="application/json")
    assert SiteAlignment.of(depot.site).accept_layout_nightly
    assert states(night(2)["wearer"]) == {"applied"}
    assert depot.site.log.filter(who="Footwork", address__contains="3 links").exists()


def test_shifted_frame_raises_an_alert_and_can_be_moved_back(depot, two_files):
    def alerts():
        return [each.text for each in alerts_of(depot.site, datetime.now(UTC))]

    add_jobs(depot, day=1, clock_s=3647)
    add_traces(depot, day=1)
    assert "frame_shift" not in aligned(depot) and alerts() == []
    add_jobs(depot, day=2, clock_s=3647)
    shifted = add_traces(depot, day=2, offset=3 + 2j)
    (shift,) = accept_all(depot)["frame_shift"]
    assert "anchor may have been moved" in alerts()[0]

    decisions.accept(shift)
    assert alerts() == [] and max(fix_error_m(depot, day) for day in range(3)) < 0.3
    undo(shifted)
    add_traces(depot, day=2)
    depot.analyse()
    assert alerts() == [] and fix_error_m(depot, 2) < 0.01


def test_erasure_and_retention_leave_no_name(depot, two_files):
    def stored():
        return json.dumps([*depot.site.findings.values(), *SiteAlignment.objects.values()], default=str)

    (user, _), (other, _), _ = sorted(WORN)
    accept_all(depot)
    assert b"wore tag" in ZipFile(archive_of(depot.site.workers.get(code=user))).read("findings.csv")
    erase(depot.site.workers.get(code=user))
    assert user not in stored()
    aligned(depot)
    assert user not in stored() and other in stored()

    depot.site.keep_fixes_days = 30
    depot.site.save()
    figures = depot.figures()
    assert other in stored()
    depot.site.keep_timelines_days = 30
    depot.site.save()
    assert depot.figures() == figures and other not in stored()
    aligned(depot)
    assert len(location_map(depot.site)) and without_stand_ins(depot.site.workers.all()).count() == 2


def test_link_stays_once_its_positions_have_expired(depot, two_files):
    link = accept_all(depot)["wearer"][0]
    depot.site.keep_fixes_days = 30
    depot.site.save()
    depot.analyse()
    with pytest.raises(ValidationError, match="expired"):
        decisions.decline(link)
    assert "wearer" not in {each.kind for each in decisions.undo_all(depot.site)}
    undo(depot.site.uploads.get(kind="jobs"))
    assert sorted(row["worker"] for row in depot.report()) == sorted(user for user, _ in WORN)


def test_only_admins_see_findings_and_no_count_stands_beside_a_name(depot, two_files, admin):
    wearer = admin.get(API + "?kind=wearer").json()["results"][0]
    assert all(0 <= value <= 1 for value in wearer["evidence"].values())
    assert admin.post(API + "accept-all/?dry_run=true", {"link_people": True}).json()["dry_run"]
    assert states(aligned(depot)["wearer"]) == {"open"}
    add_member(depot.site, "max", "manager")
    admin.force_login(depot.site.memberships.get(role="manager").user)
    assert admin.get(API).status_code == admin.get(PAGE).status_code == 403


def test_undoing_a_link_asks_first(depot, two_files, admin):
    wearer = accept_all(depot)["wearer"][0]
    depot.analyse()
    removal, what_is_kept = asked(admin.post(f"{PAGE}{wearer.pk}/undo/"))
    assert "measured shift" in removal and "go by their tags again" in what_is_kept
    assert states(aligned(depot)["wearer"]) == {"applied"}


def test_command_lists_accepts_and_undoes(depot, monkeypatch):
    def align(*options):
        result = CliRunner().invoke(main, ["align", "--site", "north", "--json", *options], catch_exceptions=False)
        return {(each["kind"], each["state"]) for each in json.loads(result.stdout) if each["sure"] and each["summary"]}

    monkeypatch.setattr("footwork.commands.align.database", nullcontext)
    assert align() == set()
    add_traces(depot, factor=TURN)
    add_jobs(depot, clock_s=-7200)
    add_map(depot)
    listed = align()
    assert {("clock", "applied"), ("wearer", "open"), ("frame", "open")} <= listed
    assert {kind for kind, state in align("--accept") if state == "open"} == {"scale"}
    assert depot.site.log.filter(address__contains="3 links").exists()
    assert align("--undo") == listed
