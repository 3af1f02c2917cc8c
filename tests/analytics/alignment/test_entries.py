"""What people entered wins over findings."""

from datetime import timedelta

import polars as pl

from analytics.alignment.upkeep import align_now
from analytics.undoing.uploads import undo
from tests.aligning import (
    API,
    TURN,
    WORN,
    accept_all,
    add_jobs,
    add_map,
    add_traces,
    aligned,
    map_errors_m,
    routed_share,
    simulated,
    states,
)
from tests.depot import ignore
from warehouse.jobs.locations import location_map
from warehouse.periods import ALWAYS
from warehouse.workforce.changes import assign_tag, unassign_tag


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
