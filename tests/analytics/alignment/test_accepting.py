"""From two files to accepted findings: on the page, in the API, by the command and at night."""

import json
from contextlib import nullcontext
from datetime import timedelta

from click.testing import CliRunner

from analytics.alignment import decisions
from analytics.alignment.models import SiteAlignment
from analytics.alignment.upkeep import align_now
from footwork.commands import main
from tests.aligning import (
    API,
    DATE,
    PAGE,
    TURN,
    WORN,
    accept_all,
    add_jobs,
    add_map,
    add_traces,
    aligned,
    first_line_error_s,
    map_errors_m,
    routed_share,
    states,
)
from tests.browsing import agreeing, asked
from tests.depot import ignore
from warehouse.jobs.locations import location_map
from warehouse.runs.execution import run_to_completion
from warehouse.runs.models import Run
from warehouse.workforce.models import Assignment
from warehouse.workforce.naming import without_stand_ins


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


def test_files_that_do_not_belong_together_give_a_sentence(depot, admin):
    assert b"It takes both" in admin.get(PAGE).content
    add_traces(depot)
    add_jobs(depot, seed=8)
    assert aligned(depot) == {}
    assert b"do not belong together" in admin.get(PAGE).content
    assert "do not belong together" in admin.get(API + "status/").json()["reason"]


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


def test_undoing_a_link_asks_first(depot, two_files, admin):
    wearer = accept_all(depot)["wearer"][0]
    depot.analyse()
    removal, what_is_kept = asked(admin.post(f"{PAGE}{wearer.pk}/undo/"))
    assert "measured shift" in removal and "go by their tags again" in what_is_kept
    assert states(aligned(depot)["wearer"]) == {"applied"}


def test_routes_point_to_the_links_that_they_wait_for(depot, two_files, admin):
    assert b"accept the links" in admin.get("/sites/north/jobs/routes/").content
    accept_all(depot)
    assert b"accept the links" not in admin.get("/sites/north/jobs/routes/").content
